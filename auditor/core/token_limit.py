"""How many tokens a vocabulary has."""

from typing import NamedTuple


class Vocabulary(NamedTuple):
    size: int
    file: str  # the file that states the size
