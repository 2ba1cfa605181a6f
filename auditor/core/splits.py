"""The words that name splits."""

import re

_USUAL = ("training", "train", "testing", "test", "validation", "valid", "val", "evaluation", "eval", "dev", "t10k")
_OF_CORPORA = ("vali", "devel", "devtest", r"(?<=\.)test[ab]", r"(?:newstest|newsdev|tst)\d{4}")
_WORDS = (*_USUAL, *_OF_CORPORA)
SPLIT_WORD = re.compile(rf"(?<![^\W\d_])({'|'.join(_WORDS)})(?=(?:set)?(?![^\W\d_]))", re.I)


def is_training(split: str) -> bool:
    return "train" in split.lower()


def may_lack_labels(split: str) -> bool:
    """True for test-like splits, whose labels competitions withhold."""
    return bool(re.search(r"test|unlabel|challenge", split, re.I))
