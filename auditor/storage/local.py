"""Files on a mounted file system."""

import contextlib
import errno
import os
import stat

from auditor.model.plan import Entry, Listing
from auditor.storage.tree import SKIPPED_FOLDERS, Progress, Unavailable, Unreadable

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


class LocalTree:
    def __init__(self, root: str) -> None:
        self._root = root

    def list(self, progress: Progress) -> Listing:
        try:
            status = os.stat(self._root)
            if not stat.S_ISDIR(status.st_mode):
                return Listing((_entry(os.path.basename(self._root), status),), single_file=True)
            return self._walk(status, progress)
        except OSError as error:
            raise (Unavailable if error.errno in _GONE + _MOUNT_DOWN else Unreadable)(error.strerror) from error

    def _walk(self, root: os.stat_result, progress: Progress) -> Listing:
        """Follows links, as loaders do. Unlike os.walk, it reports the folders that it cannot enter."""
        entries: list[Entry] = []
        folders: list[str] = []
        unreadable: dict[str, str] = {}
        pending = [("", frozenset({(root.st_dev, root.st_ino)}))]
        while pending:
            prefix, ancestors = pending.pop()
            try:
                children = []
                with os.scandir(os.path.join(self._root, prefix)) as scan:
                    for child in scan:
                        children.append(child.name)
                        progress(0)
            except OSError as error:
                if not prefix:
                    raise
                unreadable[prefix[:-1]] = str(error.strerror)
                continue
            for name in (prefix + child for child in children if child not in SKIPPED_FOLDERS):
                progress(0)
                path = os.path.join(self._root, name)
                try:
                    status = os.stat(path)
                except OSError as error:
                    if error.errno not in _GONE:
                        unreadable[name] = str(error.strerror)
                        entries.append(Entry(name, kind="unreadable"))
                    elif os.path.islink(path):
                        entries.append(Entry(name, kind="dangling"))
                    continue
                if not stat.S_ISDIR(status.st_mode):
                    entries.append(_entry(name, status))
                elif (identity := (status.st_dev, status.st_ino)) not in ancestors:
                    folders.append(name)
                    pending.append((name + "/", ancestors | {identity}))
        return Listing(tuple(sorted(entries)), tuple(sorted(folders)), unreadable)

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
