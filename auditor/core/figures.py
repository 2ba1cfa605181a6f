"""Chart data stored with each run, so that pages never have to read a listing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.core.vocabulary import Severity

SOUND = "sound"
MARKS = {  # a file's possible states, worst first
    "missing": Severity.ERROR,
    "damaged": Severity.ERROR,
    "changed": Severity.ERROR,
    "added": Severity.ERROR,
    "unusual": Severity.ERROR,  # the file is in an unusual partition
    "unread": Severity.BLOCKED,
    "warning": Severity.WARNING,
}


def worst(*states: str) -> str:
    return min(states, key=(*MARKS, SOUND).index)


class Cell(NamedTuple):
    file: str
    size: int | None  # None if it is not there
    state: str  # SOUND, or one of the marks


@dataclass(frozen=True)
class FileMap:
    files: int  # how many are present
    marked: Mapping[str, int]
    cells: tuple[Cell, ...] = ()  # empty if there would be too many


class Bar(NamedTuple):
    """One period of a feed."""

    period: str
    state: str  # usual, unusual, provisional, missing, late, excused, or idle where nothing is expected
    files: int = 0
    records: int | None = None


@dataclass(frozen=True)
class Series:
    split: str | None
    bars: tuple[Bar, ...]
    earlier_gaps: int = 0


@dataclass(frozen=True)
class Figures:
    maps: Mapping[str, FileMap] = field(default_factory=dict)  # by split
    feeds: tuple[Series, ...] = ()
