"""How many tokens a vocabulary has."""

from typing import NamedTuple


class Vocabulary(NamedTuple):
    size: int
    file: str  # that says so
