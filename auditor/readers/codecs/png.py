"""PNG, by libpng's rules and without making pixels."""

import struct
from collections.abc import Iterable
from itertools import groupby

from isal import igzip_lib, isal_zlib

from auditor.core.damage import Damage
from auditor.readers.codecs.description import Picture, check_pixels, corrupt, cut_short, undecodable

_CHUNK = struct.Struct(">I4s")
_HEADER = struct.Struct(">IIBBBBB")
_PALETTE = 3
_BITS_PER_PIXEL = {  # by colour type and depth
    (colour, depth): samples * depth
    for colour, samples, depths in (
        (0, 1, (1, 2, 4, 8, 16)), (2, 3, (8, 16)), (_PALETTE, 1, (1, 2, 4, 8)), (4, 2, (8, 16)), (6, 4, (8, 16)),
    )
    for depth in depths
}  # fmt: skip
_LONGEST_SIDE = 1_000_000  # for libpng
_PLAIN = [b"IHDR", b"IDAT"]
_ANIMATION = (b"acTL", b"fcTL", b"fdAT")
# Each pass's first column and row, and its steps across and down.
_INTERLACED = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_FILTERS = bytes(range(5))
_BYTES_AT_ONCE = 1 << 20
_MOST_SPARE_BYTES = 64 << 20


def _chunks(data: bytes) -> tuple[list[bytes], list[memoryview]]:
    """The chunks' names and bodies, up to the end marker. Verifies their checksums."""
    at, view, names, bodies = 8, memoryview(data), list[bytes](), list[memoryview]()
    while at + 12 <= len(data):
        length, name = _CHUNK.unpack_from(data, at)
        if (end := at + 8 + length) + 4 > len(data):
            break
        # Decoders pass over a bad checksum in a chunk that is optional, which a lower-case letter marks.
        if isal_zlib.crc32(view[at + 4 : end]) != int.from_bytes(data[end : end + 4]):
            if not name[:1].islower() or name in _ANIMATION:
                raise corrupt("fails a PNG checksum in the chunk", at)
        if name == b"IEND":
            return names, bodies
        names.append(name)
        bodies.append(view[at + 8 : end])
        at = end + 4
    raise cut_short(len(data), "before the end of the PNG image")


def outline(data: bytes) -> Picture:
    """Verifies the checksums, and reads the size from the header."""
    _chunks(data)
    return Picture(int.from_bytes(data[20:24]), int.from_bytes(data[16:20]))


def _invalid(cause: str) -> Damage:
    return undecodable(f"does not decode as PNG: {cause}.")


def describe(data: bytes) -> Picture:
    """Verifies the whole PNG, and returns its size. Raises Damage or Undecoded."""
    names, bodies = _chunks(data)
    if not names or names[0] != b"IHDR" or len(bodies[0]) != _HEADER.size:
        raise _invalid("it does not start with its header")
    width, height, depth, colour, compression, filtering, interlace = _HEADER.unpack(bodies[0])
    check_pixels(width * height)
    bits = _BITS_PER_PIXEL.get((colour, depth))
    if not (bits and width and height) or compression or filtering or interlace > 1:
        raise _invalid("its header is invalid")
    if width > _LONGEST_SIDE or height > _LONGEST_SIDE:
        raise _invalid(f"libpng takes no side longer than {_LONGEST_SIDE} pixels")
    compressed = bodies[1] if names == _PLAIN and colour != _PALETTE else _compressed(names, bodies, colour)
    if interlace:
        sizes = ((len(range(y, height, down)), len(range(x, width, across))) for x, y, across, down in _INTERLACED)
        are_alike = _inflate(compressed, ((rows, columns * bits) for rows, columns in sizes if columns))
    else:
        are_alike = _inflate(compressed, ((height, width * bits),))
    if not (are_alike or b"acTL" in names):
        return Picture(height, width)
    from auditor.readers.codecs import pillow

    content = pillow.describe(data, "PNG").content if b"acTL" in names else pillow.content(data, "PNG")
    return Picture(height, width, content=content)


def _compressed(names: list[bytes], bodies: list[memoryview], colour: int) -> bytes:
    """The first run of picture data, if the chunks around it are in order."""
    if b"IDAT" not in names:
        raise _invalid("it has no picture data")
    for name in names[1:]:
        if not name.isalpha() or (name[:1].isupper() and name not in (b"IDAT", b"PLTE")):
            raise _invalid(f"it has a chunk that does not belong, {name.decode('latin-1')!a}")
    first = names.index(b"IDAT")
    if colour == _PALETTE:
        lengths = [len(body) for name, body in zip(names, bodies, strict=True) if name == b"PLTE"]
        if len(lengths) != 1 or b"PLTE" not in names[:first] or lengths[0] not in range(3, 769, 3):
            raise _invalid("its palette is absent or invalid")
    _, run = next(groupby(names[first:]))
    return b"".join(bodies[first : first + len(list(run))])


def _inflate(compressed: bytes | memoryview, passes: Iterable[tuple[int, int]]) -> bool:
    """Inflates the picture data, and checks each row's filter byte. `passes` are (rows, bits per row) pairs.

    Returns whether the rows after the first are alike, as in a picture of one colour.
    """
    inflater, are_alike = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB), True
    try:
        for rows, bits in passes:
            stride = 1 + (bits + 7) // 8
            while rows:
                count = min(rows, _BYTES_AT_ONCE // stride + 1)
                lines = b"" if inflater.eof else inflater.decompress(compressed, count * stride)
                if len(lines) < count * stride:
                    raise _invalid("it has fewer rows than its header says")
                if lines[::stride].translate(None, _FILTERS):
                    raise _invalid("a row has an unknown filter")
                are_alike = are_alike and lines.endswith(memoryview(lines)[stride:-stride])
                rows, compressed = rows - count, b""
        for _ in range(_MOST_SPARE_BYTES // _BYTES_AT_ONCE):  # decoders forgive spare rows, if they end
            if inflater.eof or not inflater.decompress(b"", _BYTES_AT_ONCE):
                break
        if not inflater.eof:
            raise _invalid("its compressed data has no end")
    except igzip_lib.IsalError:  # type: ignore[misc]  # its stub has it as an instance
        raise _invalid("its compressed data is damaged") from None
    return are_alike
