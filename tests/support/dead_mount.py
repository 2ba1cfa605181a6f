"""A real mount whose server takes requests and never answers, so that its readers cannot be killed."""

import ctypes
import os
import struct
import threading
from contextlib import contextmanager, suppress
from select import select

import pytest

_LIBC = ctypes.CDLL(None, use_errno=True)
_DETACH = 2


def _swallow(device, over):
    """Answers FUSE's greeting, as protocol 7.22 with no features, and nothing after it."""
    unique = struct.unpack_from("<IIQ", os.read(device, 1 << 20))[2]
    os.write(device, struct.pack("<IiQ", 40, 0, unique) + struct.pack("<IIIIHHI", 7, 22, 0, 0, 0, 0, 4096))
    while not over.is_set():
        if select([device], [], [], 0.1)[0]:
            with suppress(OSError):
                os.read(device, 1 << 20)


@contextmanager
def dead_mount(folder):
    """The test's own process must not look inside it."""
    try:
        device = os.open("/dev/fuse", os.O_RDWR | os.O_NONBLOCK)
    except OSError:
        pytest.skip("this machine has no FUSE")
    options = f"fd={device},rootmode=40000,user_id={os.getuid()},group_id={os.getgid()}"
    if _LIBC.mount(b"dead", bytes(folder), b"fuse", 0, options.encode()):
        os.close(device)
        pytest.skip("this user may not mount")
    over = threading.Event()
    server = threading.Thread(target=_swallow, args=(device, over))
    server.start()
    try:
        yield
    finally:
        over.set()
        server.join()
        _LIBC.umount2(bytes(folder), _DETACH)
        os.close(device)  # which ends every request
