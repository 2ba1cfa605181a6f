"""A dataset's files, wherever they live."""

from collections.abc import Callable
from typing import Protocol

from auditor.model.plan import Entry, Listing

Progress = Callable[[int], None]
"""Told how many bytes were just read; 0 is a sign of life. It may block, to hold a rate."""

SKIPPED_FOLDERS = frozenset({".git", ".snapshot", ".zfs"})


class RawFile(Protocol):
    def read_at(self, offset: int, into: memoryview) -> int: ...

    def close(self) -> None: ...


class Tree(Protocol):
    def list(self, progress: Progress) -> Listing: ...

    def stat(self, name: str) -> Entry: ...

    def open(self, entry: Entry, *, uncached: bool = False) -> RawFile: ...

    def local_path(self, name: str) -> str | None: ...


def unwatched(size: int) -> None:
    """The progress of a read that nobody waits for."""
