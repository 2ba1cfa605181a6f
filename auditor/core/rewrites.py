"""Under `append`, some files are rewritten by each append. They must keep the rows that they had."""

import json
from typing import NamedTuple

from blake3 import blake3

from auditor.core.plan import Shard
from auditor.core.snapshot import FileState
from auditor.core.text import raw

OPAQUE = b"opaque"
"""Stands for the row hashes of a file that cannot be read as rows."""

Bounds = list[tuple[int, int]]
IN_PLACE, MOVABLE = b"p", b"m"
"""The first byte of a file's row hashes: whether rows are identified by position. The hashes follow in order."""


def of_blank_chunk(bounds: Bounds) -> bytes:
    """The row hashes of an array chunk that held only the fill value, and so had no file."""
    return json.dumps([bounds, None]).encode()


def rows_key(state: FileState) -> str:
    """The key under which a file's row hashes are stored."""
    return blake3(raw(f"{state.digest} {state.name}")).hexdigest(16)


class RowsRequest(NamedTuple):
    shard: Shard  # holds just the one file
    lists_records: bool
    has_changed: bool  # or else it is new, or its rows were never hashed
    old_rows: bytes | None


class Rows(NamedTuple):
    """A file's current row hashes. `lost` and `had` count its former rows, if those could be compared."""

    hashes: bytes
    lost: int | None = None
    had: int | None = None
    have_moved: bool = False


class Rewrite(NamedTuple):
    """A file that differs from the baseline's, with what a second read found of its rows."""

    rows: Rows | None = None  # None if its rows are not hashed
    left_behind: str | None = None  # a file whose rows lined up with this one's by position, and have not moved
    was_opaque: bool | None = None  # None if the baseline does not know its rows
