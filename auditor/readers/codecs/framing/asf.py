"""WMA and WMV: packets of one size, whose number the header states."""

from auditor.readers.codecs.description import corrupt, cut_short
from auditor.readers.codecs.framing.source import Source

_PROPERTIES = b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11"
_PICTURE_TRACK = b"\xc0\xef\x19\xbc\x4d\x5b\xcf\x11"
_BYTES_BEFORE_THE_PACKETS = 50
_HEADER_BYTES_SEARCHED = 1 << 20


def check(source: Source, start: int) -> None:
    """Checks that no packet is missing or zeroed. FFmpeg would skip those silently."""
    header_size = int.from_bytes(source.at(start + 16, 8), "little")
    properties = source.at(start, min(header_size, _HEADER_BYTES_SEARCHED)).partition(_PROPERTIES)[2]
    count, size = int.from_bytes(properties[48:56], "little"), int.from_bytes(properties[84:88], "little")
    first = start + header_size + _BYTES_BEFORE_THE_PACKETS
    if not size or properties[80] & 1:  # a broadcast states no number
        return
    if first + count * size > source.size:
        raise cut_short(source.size, f"before the last of its {count} packets")
    for at in range(first, first + count * size, size):
        if not any(source.at(at, 8)):
            raise corrupt("has zeros in place of a packet", at)


def has_picture(source: Source) -> bool:
    return _PICTURE_TRACK in source.at(0, 1 << 16)
