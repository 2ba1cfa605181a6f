"""The seam between a dataset's files and where they live."""

import os
from collections.abc import Callable
from typing import Protocol

from auditor.model.plan import Entry, Listing

Progress = Callable[[int], None]
"""Told how many bytes were just read; 0 is a sign of life. It may block, to hold a rate."""

SKIPPED_FOLDERS = frozenset({".git", ".snapshot", ".zfs"})


class Unavailable(Exception):
    """The dataset's path is not there."""


class Unreadable(Exception):
    """We could not look, which says nothing of the data. Not an OSError, which libraries raise for damage."""


class RawFile(Protocol):
    def read_at(self, offset: int, into: memoryview) -> int: ...

    def close(self) -> None: ...


class Tree(Protocol):
    def list(self, progress: Progress) -> Listing: ...

    def stat(self, name: str) -> Entry: ...

    def open(self, entry: Entry, *, uncached: bool = False) -> RawFile: ...

    def local_path(self, name: str) -> str | None: ...


def is_remote(path: str) -> bool:
    return "://" in path


def absolute(path: str, start: str = "") -> str:
    """Works on the text alone, since the path may lie on a mount that hangs."""
    path = path.removeprefix("file://")
    return path.rstrip("/") if is_remote(path) else os.path.abspath(os.path.join(start, path))


def tree_at(path: str) -> Tree:
    if is_remote(path):
        from auditor.storage.remote import RemoteTree

        return RemoteTree(path)
    from auditor.storage.local import LocalTree

    return LocalTree(path)


def unwatched(size: int) -> None:
    """The progress of a read that nobody waits for."""
