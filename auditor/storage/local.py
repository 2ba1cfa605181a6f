"""Files on a mounted file system."""

import contextlib
import errno
import os
import stat
from collections import deque
from pathlib import PurePath

from auditor.model.errors import Unavailable, Unreadable
from auditor.model.plan import Entry, Listing
from auditor.storage.tree import SKIPPED_FOLDERS, Progress

_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_MOUNT_DOWN = (errno.ESTALE, errno.ENOTCONN, errno.EHOSTDOWN, errno.ENODEV)


def _entry(name: str, status: os.stat_result) -> Entry:
    return Entry(name, status.st_size, status.st_mtime_ns, "file" if stat.S_ISREG(status.st_mode) else "special")


class LocalFile:
    def __init__(self, path: str, uncached: bool) -> None:
        try:
            try:  # without O_NONBLOCK, a file that became a named pipe would hang the open
                self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            except BlockingIOError:  # a file server holds a lease, and is now giving it up
                self._descriptor = os.open(path, os.O_RDONLY)
        except OSError as error:
            raise Unreadable(error.strerror) from error
        if uncached and hasattr(os, "posix_fadvise"):
            with contextlib.suppress(OSError):
                os.posix_fadvise(self._descriptor, 0, 0, os.POSIX_FADV_DONTNEED)

    def read_at(self, offset: int, into: memoryview) -> int:
        try:
            return os.preadv(self._descriptor, [into], offset)
        except OSError as error:
            raise Unreadable(f"{error.strerror} at byte {offset}") from error

    def close(self) -> None:
        os.close(self._descriptor)


class _Walk:
    """Follows links, as loaders do, but enters each folder once. Unlike os.walk, it reports where it cannot look."""

    def __init__(self, root: str, progress: Progress) -> None:
        self._root, self._progress = root, progress
        self._entries: list[Entry] = []
        self._unreadable: dict[str, str] = {}
        self._links: dict[str, str] = {}
        self._upward: list[str] = []
        self._names: dict[str, str] = {}  # of the folders, by their real paths
        self._pending = deque([("", os.path.realpath(root))])
        self._above = {str(each) for path in (root, self._pending[0][1]) for each in PurePath(path).parents}
        self._above |= {os.path.realpath(each) for each in self._above}

    def listing(self) -> Listing:
        while self._pending:
            name, real = self._pending.popleft()
            if real in self._names:
                self._links[name] = self._names[real]
            elif name and real in self._above:
                self._upward.append(name)
            else:
                self._names[real] = name
                self._enter(name, real)
        folders = tuple(sorted(filter(None, self._names.values())))
        entries, upward = tuple(sorted(self._entries)), tuple(sorted(self._upward))
        return Listing(entries, folders, self._unreadable, links=dict(sorted(self._links.items())), upward=upward)

    def _enter(self, folder: str, real: str) -> None:
        children = []
        try:
            with os.scandir(os.path.join(self._root, folder)) as scan:
                for found in scan:
                    children.append(found.name)
                    self._progress(0)
        except OSError as error:
            if not folder:
                raise
            self._unreadable[folder] = str(error.strerror)
            return
        for child in sorted(children):
            self._progress(0)
            name = f"{folder}/{child}" if folder else child
            if not self._is_folder(name) or child in SKIPPED_FOLDERS:
                continue
            if os.path.islink(path := os.path.join(self._root, name)):  # last, so that a folder keeps its own name
                self._pending.append((name, os.path.realpath(path)))
            else:
                self._pending.appendleft((name, os.path.join(real, child)))

    def _is_folder(self, name: str) -> bool:
        """Anything else is entered in the listing."""
        path = os.path.join(self._root, name)
        try:
            status = os.stat(path)
        except OSError as error:
            if error.errno not in _GONE:
                self._unreadable[name] = str(error.strerror)
                self._entries.append(Entry(name, kind="unreadable"))
            elif os.path.islink(path):
                self._entries.append(Entry(name, kind="dangling"))
            return False
        if not stat.S_ISDIR(status.st_mode):
            self._entries.append(_entry(name, status))
        return stat.S_ISDIR(status.st_mode)


class LocalTree:
    def __init__(self, root: str) -> None:
        self._root = root

    def list(self, progress: Progress) -> Listing:
        try:
            status = os.stat(self._root)
            if not stat.S_ISDIR(status.st_mode):
                return Listing((_entry(os.path.basename(self._root), status),), single_file=True)
            return _Walk(self._root, progress).listing()
        except OSError as error:
            raise (Unavailable if error.errno in _GONE + _MOUNT_DOWN else Unreadable)(error.strerror) from error

    def stat(self, name: str) -> Entry:
        try:
            return _entry(name, os.stat(self.local_path(name)))
        except OSError as error:
            if error.errno in _GONE:
                return Entry(name, kind="dangling")
            raise Unreadable(error.strerror) from error

    def open(self, entry: Entry, *, uncached: bool = False) -> LocalFile:
        return LocalFile(self.local_path(entry.name), uncached)

    def local_path(self, name: str) -> str:
        return os.path.join(self._root, name)
