"""How closely a run looked at each file."""

from collections.abc import Mapping
from enum import StrEnum


class Level(StrEnum):
    DECODED = "decoded"
    PARSED = "parsed"
    DIGESTED = "digested"
    LISTED = "listed"
    UNGUARDED = "unguarded"
    IGNORED = "ignored"


Coverage = Mapping[str, Mapping[str, int]]
"""For each level, its `files` and `bytes`."""


class Tally:
    def __init__(self, start: Coverage | None = None) -> None:
        self.coverage = {str(level): dict(start[level]) if start else {"files": 0, "bytes": 0} for level in Level}

    def add(self, level: Level, size: int, files: int = 1) -> None:
        self.coverage[level]["files"] += files
        self.coverage[level]["bytes"] += size


def bytes_read(coverage: Coverage | None) -> int:
    return sum(coverage[level]["bytes"] for level in (Level.DECODED, Level.PARSED, Level.DIGESTED)) if coverage else 0
