"""Lists a folder of a mounted file system, and all below it."""

import errno
import os
import stat
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import chain, compress, islice
from operator import not_
from pathlib import PurePath
from typing import Literal

from auditor.core.listing import Entries, Listing
from auditor.core.plan import Entry
from auditor.storage.tree import SKIPPED_FOLDERS, Progress

try:
    from auditor.storage import _regular
except ImportError:
    _regular = None  # type: ignore[assignment]

GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_NAMES_AT_ONCE = 128
_THREADS = 4  # on a network, each stat waits for the server

Batch = Sequence[Sequence[object]]
"""Files, each with the fields of an Entry."""
Gatekeeper = Callable[[str, str], bool]
"""Takes a folder's name and real path, and returns whether to enter it."""


def entry_of(name: str, status: os.stat_result) -> Entry:
    kind: Literal["file", "special"] = "file" if stat.S_ISREG(status.st_mode) else "special"
    return Entry(name, status.st_size, status.st_mtime_ns, kind, status.st_ctime_ns)


def _sizes_and_times(folder: int, names: Sequence[str]) -> Sequence[tuple[int, int, int] | None]:
    """The size and times of each regular file, else None. Without the C extension all are None, and checked later."""
    if _regular is None:
        return [None] * len(names)
    return _regular.sizes_and_times(folder, os.fsencode("\0".join(names)))


def listing_of(root: str, progress: Progress, enters: Gatekeeper = lambda name, real: True) -> Listing:
    with ThreadPoolExecutor(_THREADS) as threads:
        return _Walk(root, progress, threads).listing(enters)


class _Walk:
    """Follows links, as loaders do, but enters each folder once. Unlike os.walk, it reports where it cannot look."""

    def __init__(self, root: str, progress: Progress, threads: Executor) -> None:
        self._root, self._progress, self._threads = root, progress, threads
        self._unreadable: dict[str, str] = {}
        self._links: dict[str, str] = {}
        self._upward: list[str] = []
        self._names: dict[str, str] = {}  # of the folders, by their real paths
        self._pending = deque([("", os.path.realpath(root))])
        self._above = {str(each) for path in (root, self._pending[0][1]) for each in PurePath(path).parents}
        self._above |= {os.path.realpath(each) for each in self._above}

    def listing(self, enters: Gatekeeper) -> Listing:
        entries = Entries.of(chain.from_iterable(self._batches(enters)))
        folders, upward = tuple(sorted(filter(None, self._names.values()))), tuple(sorted(self._upward))
        return Listing(entries, folders, self._unreadable, links=dict(sorted(self._links.items())), upward=upward)

    def _batches(self, enters: Gatekeeper) -> Iterator[Batch]:
        while self._pending:
            name, real = self._pending.popleft()
            if not enters(name, real):
                continue
            if real in self._names:
                self._links[name] = self._names[real]
            elif name and real in self._above:
                self._upward.append(name)
            else:
                self._names[real] = name
                yield from self._enter(name, real)

    def _enter(self, folder: str, real: str) -> Iterator[Batch]:
        prefix, others = f"{folder}/" if folder else "", list[str]()
        try:
            yield from self._regular_files(prefix, others)
        except OSError as error:
            if not folder:
                raise
            self._unreadable[folder] = str(error.strerror)
            return
        entries = list[Entry]()
        for child in (each for each in others if self._is_folder(prefix + each, entries)):
            if child in SKIPPED_FOLDERS:
                continue
            if os.path.islink(path := os.path.join(self._root, prefix + child)):
                self._pending.append((prefix + child, os.path.realpath(path)))  # last, so a folder keeps its own name
            else:
                self._pending.appendleft((prefix + child, os.path.join(real, child)))
        yield entries

    def _regular_files(self, prefix: str, others: list[str]) -> Iterator[Batch]:
        """Yields a folder's regular files, and adds the names of all else to `others`."""
        descriptor = os.open(os.path.join(self._root, prefix), os.O_RDONLY | os.O_DIRECTORY)
        try:
            batches = self._batches_of_names(descriptor)
            each_of = self._threads.map if len(batches) > 1 else map
            for names, seen in zip(batches, each_of(partial(_sizes_and_times, descriptor), batches), strict=True):
                self._progress(0)
                others += compress(names, map(not_, seen))
                found = zip(names, seen, strict=True)
                yield [(prefix + name, facts[0], facts[1], "file", facts[2]) for name, facts in found if facts]
        finally:
            os.close(descriptor)

    def _batches_of_names(self, folder: int) -> list[list[str]]:
        names = list[str]()
        with os.scandir(folder) as scan:
            while more := [each.name for each in islice(scan, _NAMES_AT_ONCE)]:
                names += more
                self._progress(0)
        names.sort()
        return [names[start : start + _NAMES_AT_ONCE] for start in range(0, len(names), _NAMES_AT_ONCE)]

    def _is_folder(self, name: str, entries: list[Entry]) -> bool:
        """True for a folder. Anything else is added to `entries`."""
        self._progress(0)
        path = os.path.join(self._root, name)
        try:
            status = os.stat(path)
        except OSError as error:
            if error.errno not in GONE:
                self._unreadable[name] = str(error.strerror)
                entries.append(Entry(name, kind="unreadable"))
            elif os.path.islink(path):
                entries.append(Entry(name, kind="dangling"))
            return False
        if not stat.S_ISDIR(status.st_mode):
            entries.append(entry_of(name, status))
        return stat.S_ISDIR(status.st_mode)
