"""Matroska and WebM: elements that state their lengths, unless they were recorded live."""

import re

from isal import isal_zlib

from auditor.readers.codecs.description import corrupt, cut_short
from auditor.readers.codecs.framing.source import Source

_SEGMENT, _CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
_CHECKSUM = b"\xbf\x84"
_SOUND_TRACK, _PICTURE_TRACK = (re.compile(rb"\x86[\x85-\xbf]%b_[A-Z]" % letter) for letter in (b"A", b"V"))


def _element(source: Source, at: int) -> tuple[bytes, int, int | None]:
    """An element's id, and the start and end of its content. A number's first set bit gives its length in bytes."""
    head = source.at(at, 12)
    split = 9 - head[0].bit_length()
    if split > 4 or head[split : split + 1] == b"\0":
        raise corrupt("has no Matroska element", at)
    if len(head) <= split or len(head) < split + (width := 9 - head[split].bit_length()):
        raise cut_short(source.size, "inside an element")
    unknown = (1 << 7 * width) - 1
    length, start = int.from_bytes(head[split : split + width]) & unknown, at + split + width
    if length != unknown and start + length > source.size:
        raise cut_short(source.size, f"{start + length - source.size} bytes before the end of an element")
    return head[:split], start, None if length == unknown else start + length


def check(source: Source, start: int) -> None:
    at, limit = start, source.size
    while at < limit:
        name, content, end = _element(source, at)
        if name == _SEGMENT:
            at, limit = content, end or limit
        elif end is None or (name == _CLUSTER and not _is_vouched_for(source, content, end)):
            at = content
        else:
            at = end


def _is_vouched_for(source: Source, start: int, end: int) -> bool:
    """Verifies a cluster's checksum, and returns whether it has one. FFmpeg writes them, but never checks them."""
    if not (head := source.at(start, 6)).startswith(_CHECKSUM):
        return False
    checksum = 0
    for piece in source.pieces(start + 6, end):
        checksum = isal_zlib.crc32(piece, checksum)
    if checksum != int.from_bytes(head[2:], "little"):
        raise corrupt("fails its checksum in the cluster", start)
    return True


def has_picture(source: Source) -> bool:
    """Whether there is a video track. Also true if no track is found."""
    head = source.at(0, 1 << 16).partition(_CLUSTER)[0]
    return bool(_PICTURE_TRACK.search(head) or not _SOUND_TRACK.search(head))
