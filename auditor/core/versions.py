"""What a baseline remembers of stores that change in place."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TableVersion:
    """Of a table whose own log says which of its files count."""

    number: int
    file: str  # that describes this version
    digest: str  # of that file
    bookkeeping: str  # a pattern for the names, inside the table's folder, of the files that come and go with versions
    rows: int | None = None  # as the log states them
    split: str | None = None  # if it lies in one
    identity: str = ""  # that a table gets when it is made
    last_loss: int = -1  # the newest version that is known to have taken rows away
    loss: str = ""  # what that one did
    is_rewritten: bool = False  # the version that last passed is no longer part of its history
    has_gap: bool = False  # the log no longer tells of every version since that one
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class ArrayState:
    """Of an array whose metadata file gives its chunks their meaning."""

    shape: tuple[int, ...]
    form: str  # a digest of all else that does
    steps: tuple[int, ...] = ()  # what one file covers
