"""The names by which scratch space and the output of training runs are told from datasets."""

import re

_SCRATCH = re.compile(r"scratch|tmp|trash|venv|node_modules", re.I)
_OF_TRAINING = re.compile(r"(checkpoint|ckpt)s?([-_]?\d+)?|wandb|mlruns|lightning_logs", re.I)
_MAY_BE_OF_TRAINING = re.compile(r"runs|outputs?|experiments|results|logs|models|saves", re.I)
_CHECKPOINT = re.compile(
    r"""
    .*\.ckpt([.-].*)? | ckpt-\d+\..* | checkpoint-\d+ | events\.out\.tfevents\..* | trainer_state\.json
    | (.*[-_])?(checkpoint|ckpt|epoch|last|latest|best|optimizer)([-_=.\d].*)?\.(pt|pth|pth\.tar|safetensors)
    """,
    re.I | re.X,
)


def is_scratch(folder: str) -> bool:
    return bool(_SCRATCH.fullmatch(folder))


def is_of_training(folder: str) -> bool:
    return bool(_OF_TRAINING.fullmatch(folder))


def may_be_of_training(folder: str) -> bool:
    return bool(_MAY_BE_OF_TRAINING.fullmatch(folder))


def is_checkpoint(name: str) -> bool:
    """Whether a file or folder is one that a training run leaves."""
    return bool(_CHECKPOINT.fullmatch(name))
