"""Temporary folders that are cleaned up even after a kill: owners lock theirs, and unlocked ones are removed."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "auditor-scratch-"
_LOCK = ".owner"


def no_room(error: BaseException) -> str | None:
    """A message if the error means that TMPDIR, the only place an audit writes to, is full. Otherwise None."""
    if not isinstance(error, OSError):
        return None
    if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and "usable temporary" not in str(error):
        return None
    folder = tempfile.tempdir or os.environ.get("TMPDIR") or "/tmp"
    return f"there is no room in {folder} ({error.strerror}). Free some, or set TMPDIR to another folder"


def own_folders(prefix: str) -> list[Path]:
    """This user's folders in TMPDIR that start with the prefix."""
    found = []
    for path in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        with suppress(OSError):
            if path.lstat().st_uid == os.getuid() and not path.is_symlink():
                found.append(path)
    return found


def sweep() -> None:
    for folder in own_folders(_PREFIX):
        with suppress(OSError), open(folder / _LOCK, "r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_folder() -> Iterator[str]:
    sweep()
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder,
        open(Path(folder, f"{_LOCK}.new"), "wb") as lock,
    ):
        with suppress(OSError):  # without lock support, the folder is never swept
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.rename(lock.name, Path(folder, _LOCK))  # only now, so that a sweep never finds it unlocked
        yield folder
