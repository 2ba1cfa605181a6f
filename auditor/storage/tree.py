"""A dataset's files, wherever they live."""

from collections.abc import Callable
from typing import Protocol

from auditor.core.listing import Listing
from auditor.core.plan import Entry

Progress = Callable[[int], None]
"""A callback that gets the number of bytes just read; 0 is a heartbeat. It may block, to limit the rate."""

SKIPPED_FOLDERS = frozenset({".git", ".snapshot", ".zfs"})


class RawFile(Protocol):
    def read_at(self, offset: int, into: memoryview) -> int: ...

    def first_bytes(self, size: int) -> bytes: ...

    def close(self) -> None: ...


class Tree(Protocol):
    def list(self, progress: Progress) -> Listing: ...

    def stat(self, name: str) -> Entry: ...

    def open(self, entry: Entry, *, uncached: bool = False) -> RawFile: ...

    def local_path(self, name: str) -> str | None: ...


def unwatched(size: int) -> None:
    """A progress callback that does nothing."""


class Subtree:
    """One folder of a tree."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree, self._folder = tree, folder

    def _whole(self, name: str) -> str:
        return f"{self._folder}/{name}" if self._folder else name

    def list(self, progress: Progress) -> Listing:
        return self._tree.list(progress).inside(self._folder)

    def stat(self, name: str) -> Entry:
        return self._tree.stat(self._whole(name))._replace(name=name)

    def open(self, entry: Entry, *, uncached: bool = False) -> RawFile:
        return self._tree.open(entry._replace(name=self._whole(entry.name)), uncached=uncached)

    def local_path(self, name: str) -> str | None:
        return self._tree.local_path(self._whole(name))


class HeldFile(Subtree):
    """A tree in which one file has been read already."""

    def __init__(self, tree: Tree, name: str, data: bytes) -> None:
        super().__init__(tree, "")
        self._name, self._data = name, memoryview(data)

    def open(self, entry: Entry, *, uncached: bool = False) -> RawFile:
        return self if entry.name == self._name else super().open(entry, uncached=uncached)

    def read_at(self, offset: int, into: memoryview) -> int:
        piece = self._data[offset : offset + len(into)]
        into[: len(piece)] = piece
        return len(piece)

    def first_bytes(self, size: int) -> bytes:
        return bytes(self._data[:size])

    def close(self) -> None:
        pass
