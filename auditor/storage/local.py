"""Files on a mounted file system."""

import contextlib
import errno
import os
import stat

from auditor.core.errors import Unavailable, Unreadable
from auditor.core.listing import Entries, Listing
from auditor.core.plan import Entry
from auditor.storage.local_walk import GONE, entry_of, listing_of
from auditor.storage.tree import Progress

_MOUNT_DOWN = (errno.ESTALE, errno.ENOTCONN, errno.EHOSTDOWN, errno.ENODEV)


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

    def first_bytes(self, size: int) -> bytes:
        try:
            return os.pread(self._descriptor, size, 0)
        except OSError as error:
            raise Unreadable(error.strerror) from error

    def close(self) -> None:
        os.close(self._descriptor)


class LocalTree:
    def __init__(self, root: str) -> None:
        self._root, self._prefix = root, os.path.join(root, "")

    def list(self, progress: Progress) -> Listing:
        try:
            status = os.stat(self._root)
            if not stat.S_ISDIR(status.st_mode):
                return Listing(Entries.of([entry_of(os.path.basename(self._root), status)]), single_file=True)
            return listing_of(self._root, progress)
        except OSError as error:
            raise (Unavailable if error.errno in GONE + _MOUNT_DOWN else Unreadable)(error.strerror) from error

    def stat(self, name: str) -> Entry:
        try:
            return entry_of(name, os.stat(self.local_path(name)))
        except ValueError:  # damaged metadata may hold a name that no file can have
            return Entry(name, kind="dangling")
        except OSError as error:
            if error.errno in GONE:
                return Entry(name, kind="dangling")
            raise Unreadable(error.strerror) from error

    def open(self, entry: Entry, *, uncached: bool = False) -> LocalFile:
        return LocalFile(self.local_path(entry.name), uncached)

    def local_path(self, name: str) -> str:
        return self._prefix + name
