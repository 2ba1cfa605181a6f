"""What the quick parsers ask of a piece's bytes."""

import codecs
from typing import Any

import numpy as np
import pyarrow as pa


def count_of(byte: bytes, data: Any) -> int:
    """Several times as quick as `bytes.count`, and other threads run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))


def as_utf8(piece: bytearray, encoding: str) -> bytes | bytearray | None:
    """None if it is not in that encoding, or has NUL bytes, or a line that starts with a byte order mark."""
    if 0 in piece or piece.startswith(codecs.BOM_UTF8) or (0xEF in piece and b"\n" + codecs.BOM_UTF8 in piece):
        return None
    if encoding.startswith("utf-8"):
        return piece if _is_utf8(piece) else None
    try:
        return piece.decode(encoding).encode()
    except UnicodeError:
        return None


def _is_utf8(piece: bytearray) -> bool:
    ends = pa.py_buffer(np.array([0, len(piece)], np.int64))
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(piece)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def characters_beyond_ascii(piece: bytearray) -> int | None:
    """None if the piece is not UTF-8."""
    return int(np.count_nonzero(np.frombuffer(piece, np.uint8) >= 0xC0)) if _is_utf8(piece) else None


def has_whole_lines(data: Any) -> bool:
    """Whether every line ends with a line feed."""
    codes = np.frombuffer(data, np.uint8)
    return data[-1:] == b"\n" and not (b"\r" in data and ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any())
