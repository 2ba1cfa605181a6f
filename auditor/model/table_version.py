"""The state of a table whose own log says which of its files count."""

from typing import NamedTuple


class TableVersion(NamedTuple):
    number: int
    file: str  # that describes this version
    bookkeeping: str  # a pattern for the names, inside the table's folder, of the files that come and go with versions
    rows: int | None = None  # as the log states them
    last_loss: int = -1  # the newest version that is known to have taken rows away
    loss: str = ""  # what that one did
