"""What a baseline remembers of stores that change in place."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TableVersion:
    """One version of a table whose own log says which files belong to it."""

    number: int
    file: str  # the file that describes this version
    digest: str  # of that file
    bookkeeping: str  # a pattern for the names, inside the table's folder, of the files that come and go with versions
    rows: int | None = None  # as the log states them
    split: str | None = None  # the split that the table lies in, if any
    identity: str = ""  # the id that a table gets when it is created
    last_loss: int = -1  # the newest version that is known to have taken rows away
    loss: str = ""  # what that version did
    is_rewritten: bool = False  # the version that last passed is no longer part of its history
    has_gap: bool = False  # the log no longer covers every version since the one that last passed
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class ArrayState:
    """The shape and layout of a chunked array, from its metadata file."""

    shape: tuple[int, ...]
    form: str  # a digest of the other metadata that gives the chunks their meaning
    steps: tuple[int, ...] = ()  # the extent of one file along each axis
