"""The words that name splits."""

import re

_WORDS = ("training", "train", "testing", "test", "validation", "valid", "val", "evaluation", "eval", "dev", "t10k")
SPLIT_WORD = re.compile(rf"(?<![^\W\d_])({'|'.join(_WORDS)})(?=(?:set)?(?![^\W\d_]))", re.I)


def is_training(split: str) -> bool:
    return "train" in split.lower()


def may_lack_labels(split: str) -> bool:
    """True for test-like splits, whose labels competitions withhold."""
    return bool(re.search(r"test|unlabel|challenge", split, re.I))
