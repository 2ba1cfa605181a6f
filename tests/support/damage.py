"""What happens to files."""

import fcntl
import os
import signal
import struct
from contextlib import contextmanager

from tests.support.writers import framed


def cut(path, keep):
    path.write_bytes(path.read_bytes()[:keep])


def overwrite(path, offset, content):
    """As a failing disk does it: size and time stay. Only `ignore_ctime` hides that the inode has changed."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def flip(path, offset, mask=0x10):
    overwrite(path, offset, bytes([path.read_bytes()[offset] ^ mask]))


def offset_of(path, record):
    content, at = path.read_bytes(), 0
    for _ in range(record):
        at += 16 + struct.unpack_from("<Q", content, at)[0]
    return at


def keep_records(path, count):
    """In one step, so that a daemon never sees half of it."""
    spare = path.with_name(".spare")
    spare.write_bytes(path.read_bytes()[: offset_of(path, count)])
    spare.replace(path)


def relabel(path):
    """Changes the last byte of the first record, and mends its checksum."""
    payload = path.read_bytes()[12 : offset_of(path, 1) - 4]
    overwrite(path, 0, framed([payload[:-1] + bytes([payload[-1] ^ 1])]))


def edit(path):
    """A change that is meant, and so has a new time."""
    relabel(path)
    path.touch()


@contextmanager
def hanging(path):
    """While we hold a lease on the file, every other process hangs in opening it."""
    previous = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with open(path, "r+b") as file:
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        yield lambda: fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK
    signal.signal(signal.SIGIO, previous)
