"""Lists a folder of a mounted file system, and all below it."""

import errno
import os
import stat
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import islice
from operator import itemgetter
from pathlib import PurePath

from auditor.core.plan import Entry, Listing
from auditor.storage.tree import SKIPPED_FOLDERS, Progress

try:
    from auditor.storage import _regular
except ImportError:
    _regular = None  # type: ignore[assignment]

GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_NAMES_AT_ONCE = 128
_SIZES_SHARED = 1 << 18  # smaller ones repeat in a large dataset, so one object serves all the files of a size
_THREADS = 4  # on a network, each stat waits for the server

Gatekeeper = Callable[[str, str], bool]
"""Takes a folder's name and real path, and returns whether to enter it."""


def entry_of(name: str, status: os.stat_result) -> Entry:
    kind = "file" if stat.S_ISREG(status.st_mode) else "special"
    fields = name, status.st_size, status.st_mtime_ns, kind, status.st_ctime_ns
    return tuple.__new__(Entry, fields)  # twice as quick as Entry()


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
        self._entries: list[Entry] = []
        self._sizes: dict[int, int] = {}
        self._unreadable: dict[str, str] = {}
        self._links: dict[str, str] = {}
        self._upward: list[str] = []
        self._names: dict[str, str] = {}  # of the folders, by their real paths
        self._pending = deque([("", os.path.realpath(root))])
        self._above = {str(each) for path in (root, self._pending[0][1]) for each in PurePath(path).parents}
        self._above |= {os.path.realpath(each) for each in self._above}

    def listing(self, enters: Gatekeeper) -> Listing:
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
                self._enter(name, real)
        folders = tuple(sorted(filter(None, self._names.values())))
        entries, upward = tuple(sorted(self._entries, key=itemgetter(0))), tuple(sorted(self._upward))
        return Listing(entries, folders, self._unreadable, links=dict(sorted(self._links.items())), upward=upward)

    def _enter(self, folder: str, real: str) -> None:
        prefix = f"{folder}/" if folder else ""
        try:
            inner = self._take_files(prefix)
        except OSError as error:
            if not folder:
                raise
            self._unreadable[folder] = str(error.strerror)
            return
        for child in (each for each in inner if each not in SKIPPED_FOLDERS):
            if os.path.islink(path := os.path.join(self._root, prefix + child)):
                self._pending.append((prefix + child, os.path.realpath(path)))  # last, so a folder keeps its own name
            else:
                self._pending.appendleft((prefix + child, os.path.join(real, child)))

    def _take_files(self, prefix: str) -> list[str]:
        """Adds a folder's files to the listing, and returns the names of its subfolders."""
        descriptor, others = os.open(os.path.join(self._root, prefix), os.O_RDONLY | os.O_DIRECTORY), []
        try:
            batches = self._batches_of_names(descriptor)
            each_of = self._threads.map if len(batches) > 1 else map
            for names, seen in zip(batches, each_of(partial(_sizes_and_times, descriptor), batches), strict=True):
                self._progress(0)
                for name, facts in zip(names, seen, strict=True):
                    if facts:
                        size = self._sizes.setdefault(facts[0], facts[0]) if facts[0] < _SIZES_SHARED else facts[0]
                        self._entries.append(tuple.__new__(Entry, (prefix + name, size, facts[1], "file", facts[2])))
                    else:
                        others.append(name)
        finally:
            os.close(descriptor)
        return [name for name in others if self._is_folder(prefix + name)]

    def _batches_of_names(self, folder: int) -> list[list[str]]:
        names = list[str]()
        with os.scandir(folder) as scan:
            while more := [each.name for each in islice(scan, _NAMES_AT_ONCE)]:
                names += more
                self._progress(0)
        names.sort()
        return [names[start : start + _NAMES_AT_ONCE] for start in range(0, len(names), _NAMES_AT_ONCE)]

    def _is_folder(self, name: str) -> bool:
        """True for a folder. Anything else is added to the listing."""
        self._progress(0)
        path = os.path.join(self._root, name)
        try:
            status = os.stat(path)
        except OSError as error:
            if error.errno not in GONE:
                self._unreadable[name] = str(error.strerror)
                self._entries.append(Entry(name, kind="unreadable"))
            elif os.path.islink(path):
                self._entries.append(Entry(name, kind="dangling"))
            return False
        if not stat.S_ISDIR(status.st_mode):
            self._entries.append(entry_of(name, status))
        return stat.S_ISDIR(status.st_mode)
