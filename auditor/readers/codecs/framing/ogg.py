"""Ogg: numbered pages with checksums, and usually a marked last page for each stream."""

import struct

from isal import isal_zlib

from auditor.readers.codecs.description import corrupt, cut_short
from auditor.readers.codecs.framing.source import Source

_HEADER = struct.Struct("<4sxB8xIIIB")
_MAGIC = b"OggS"
_LAST_PAGE = 4
_LONGEST_PAGE = 1 << 16
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def _checksum(page: bytes) -> int:
    """Ogg's CRC, which is zlib's with every bit order reversed and without its inversions."""
    mirrored = isal_zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_MIRRORED))


def check(source: Source, start: int) -> None:
    at, open_streams = start, dict[int, int]()  # with the number of each one's next page
    while (open_streams and at < source.size) or source.at(at, 4) == _MAGIC:  # tags may follow the last page
        head = source.at(at, _HEADER.size + 255)
        if len(head) < _HEADER.size:
            raise cut_short(source.size, "inside an Ogg page")
        magic, flags, stream, number, checksum, count = _HEADER.unpack_from(head)
        if magic != _MAGIC:
            raise corrupt("has no Ogg page", at)
        length = _HEADER.size + count + sum(head[_HEADER.size :][:count])
        if len(page := source.at(at, length)) < length:
            raise cut_short(source.size, "inside an Ogg page")
        if _checksum(page[:22] + bytes(4) + page[26:]) != checksum:
            raise corrupt("fails its checksum in the Ogg page", at)
        if open_streams.pop(stream, number) != number:
            raise corrupt("has lost an Ogg page", at)
        if not flags & _LAST_PAGE:
            open_streams[stream] = number + 1
        at += length


def lacks_end_mark(source: Source) -> bool:
    """Whether the last page lacks the end mark, as after a cut between pages, but also `ffmpeg -f segment`."""
    tail = source.at(max(0, source.size - _LONGEST_PAGE), _LONGEST_PAGE)
    flags = tail.rpartition(_MAGIC + b"\0")[2][:1]
    return bool(flags) and not flags[0] & _LAST_PAGE


def has_picture(source: Source) -> bool:
    head = source.at(0, 4096)
    return b"\x80theora" in head or b"OVP80" in head
