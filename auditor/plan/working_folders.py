"""The names by which scratch space, the output of training and DVC's stores are told from datasets."""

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
_OF_A_MODEL = re.compile(
    r"""
    .*(config|results|metrics|state|args|params|tokenizer|vocab|tokens|index|summary).*\.(json|txt)
    | .*(model|adapter|scheduler|scaler|rng_state|training_args).*\.(bin|pt|pth|safetensors)
    | merges\.txt | .*\.(ya?ml|model)
    """,
    re.I | re.X,
)
_STORED_BY_HASH = re.compile(r"(files/md5/)?[0-9a-f]{2}/[0-9a-f]{30}(\.dir)?|runs/[0-9a-f]{2}/[0-9a-f]{64}/\w+")


def is_scratch(folder: str) -> bool:
    return bool(_SCRATCH.fullmatch(folder))


def is_of_training(folder: str) -> bool:
    return bool(_OF_TRAINING.fullmatch(folder))


def may_be_of_training(folder: str) -> bool:
    return bool(_MAY_BE_OF_TRAINING.fullmatch(folder))


def is_checkpoint(name: str) -> bool:
    """Whether a file or folder is one that a training run leaves."""
    return bool(_CHECKPOINT.fullmatch(name))


def is_of_a_model(name: str) -> bool:
    """Whether a file is a checkpoint, or what is saved beside one."""
    return is_checkpoint(name) or bool(_OF_A_MODEL.fullmatch(name))


def is_stored_by_dvc(name: str) -> bool:
    return bool(_STORED_BY_HASH.fullmatch(name))
