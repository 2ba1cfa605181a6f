"""Sparse tar members, as GNU tar and bsdtar write files with holes: a map, and only the pieces between the holes."""

import re
from collections.abc import Sequence

_PAX_OFFSET_OR_LENGTH = re.compile(rb"\d+ GNU\.sparse\.(?:offset|numbytes)=(\d+)\n")
_ENTRY = 12


def _number(field: bytes) -> int:
    return int.from_bytes(field[1:]) if field[:1] == b"\x80" else int(field.strip(b" \0") or b"0", 8)


def gnu_map(entries: bytes) -> list[int]:
    """Parses alternating offsets and lengths from the old GNU format's headers."""
    return [_number(entries[at : at + _ENTRY]) for at in range(0, len(entries), _ENTRY)]


def pax_map(header: bytes) -> list[bytes]:
    """Alternating offsets and lengths from a version 0.0 extended header, whose keys repeat."""
    return _PAX_OFFSET_OR_LENGTH.findall(header)


def leading_map(data: bytes, block: int) -> tuple[list[int], bytes]:
    """Splits version 1.0 data into its map and its pieces. The map comes first, as lines padded to a whole block."""
    count = int(data[:32].partition(b"\n")[0])
    *lines, rest = data.split(b"\n", 2 * count + 1)
    return [int(line) for line in lines[1:]], rest[-(len(data) - len(rest)) % block :]


def filled(pieces: bytes, spans: Sequence[int], size: int) -> bytes:
    """The file with its holes. Raises ValueError if the map does not fit."""
    parts, taken, end = [], 0, 0
    for offset, length in zip(spans[::2], spans[1::2], strict=True):
        if length:
            if offset < end or offset + length > size:
                raise ValueError("its pieces overlap, or lie past its end")
            parts += [bytes(offset - end), pieces[taken : taken + length]]
            taken, end = taken + length, offset + length
    if taken != len(pieces):
        raise ValueError(f"it lists {taken} bytes, and {len(pieces)} are stored")
    return b"".join([*parts, bytes(size - end)])
