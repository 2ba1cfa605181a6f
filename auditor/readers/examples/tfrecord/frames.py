"""TFRecord framing: a length, its checksum, the payload, its checksum."""

import re
import struct
from array import array

HEADER = 12
OVERHEAD = 16
Buffer = bytes | bytearray

# The upper half of a real length is zero, and the checksum behind it is not.
_LENGTH_END = re.compile(rb"(?=\0{4}(?!\0{4}))")


def _masked(crc: int) -> bytes:
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def checksum(data: Buffer | memoryview) -> bytes:
    from crc32c import crc32c  # slow to import, and with the kernel needed only for damage

    return _masked(crc32c(data))


def frame(payload: bytes) -> bytes:
    length = struct.pack("<Q", len(payload))
    return length + checksum(length) + payload + checksum(payload)


def _header_checksum(length: Buffer) -> bytes:
    """`checksum` for eight bytes, in pure Python, so that valid files never wait for the crc32c import."""
    crc = 0xFFFFFFFF ^ int.from_bytes(length, "little")
    for _ in range(64):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return _masked(crc ^ 0xFFFFFFFF)


def length_at(buffer: Buffer, at: int) -> int | None:
    """The payload's length, if a header with a right checksum starts here."""
    length = buffer[at : at + 8]
    return int.from_bytes(length, "little") if _header_checksum(length) == buffer[at + 8 : at + HEADER] else None


def find_header(buffer: Buffer, start: int, end: int) -> int | None:
    for match in _LENGTH_END.finditer(buffer, start + 4, end):
        at = match.start() - 4
        if at + HEADER <= end and checksum(buffer[at : at + 8]) == buffer[at + 8 : at + HEADER]:
            return at
    return None


def scan_in_python(buffer: Buffer, start: int, end: int, locate: bool, /) -> tuple[int, int, bytes]:
    """Counts the sound frames from `start`. Also returns where they stop and, as int64s, where each begins."""
    starts, at = array("q"), start
    with memoryview(buffer) as view:
        while end - at >= OVERHEAD and checksum(view[at : at + 8]) == view[at + 8 : at + HEADER]:
            stop = at + OVERHEAD + int.from_bytes(view[at : at + 8], "little")
            if stop > end or checksum(view[at + HEADER : stop - 4]) != view[stop - 4 : stop]:
                break
            starts.append(at)
            at = stop
    return len(starts), at, starts.tobytes() if locate else b""


try:
    from auditor.readers.examples.tfrecord import _kernel

    scan, SCANNER = _kernel.scan, f"native ({_kernel.instruction})"
except ImportError:
    scan, SCANNER = scan_in_python, "python"
