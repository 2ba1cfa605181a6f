"""MP3 and raw AAC: frames that follow each other, with tags around them and no container."""

import re
from collections.abc import Callable
from functools import lru_cache

from auditor.readers.codecs.description import corrupt, cut_short
from auditor.readers.codecs.framing.source import Source

FrameLength = Callable[[bytes], int]
"""Gives a frame's length from its first bytes, or 0 if they are not a header."""

_HEADER_BYTES = 6
_IN_A_ROW = 4  # enough headers to rule out a chance match
_SEARCHED = 1 << 16
_ZEROS_OF_A_HOLE = 4096
_SYNC = re.compile(rb"\xff(?=[\xe2-\xfe])")
_TAG = re.compile(rb"ID3[\2-\4]\0(.)([\0-\x7f]{4})", re.S)
_SHORT_TAG_BYTES = 128
_COUNT = re.compile(rb"(?:Xing|Info)\0\0\0[\1\3\5\7\x09\x0b\x0d\x0f](.{4})|VBRI\0\x01.{8}(.{4})", re.S)
_LOW_RATES = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
_KILOBITS = {  # by whether it is MPEG-1, and its layer
    (True, 3): (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    (True, 2): (0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 0),
    (False, 3): _LOW_RATES,
    (False, 2): _LOW_RATES,
}


@lru_cache(maxsize=256)
def _mp3_length(start: bytes) -> int:
    if len(start) < 3 or not _SYNC.match(start):
        return 0
    version, layer, rate = start[1] >> 3 & 3, 4 - (start[1] >> 1 & 3), start[2] >> 2 & 3
    if (
        version == 1
        or rate == 3
        or layer not in (2, 3)
        or not (kilobits := _KILOBITS[version == 3, layer][start[2] >> 4])
    ):
        return 0
    hertz = (44100, 48000, 32000)[rate] // {3: 1, 2: 2, 0: 4}[version]
    samples = 576 if layer == 3 and version != 3 else 1152
    return samples * kilobits * 125 // hertz + (start[2] >> 1 & 1)


def mp3_length(head: bytes) -> int:
    return _mp3_length(head[:3])


def aac_length(head: bytes) -> int:
    if len(head) < _HEADER_BYTES or head[0] != 0xFF or head[1] & 0xF6 != 0xF0 or head[2] >> 2 & 15 > 12:
        return 0
    length = int.from_bytes(head[3:6]) >> 5 & 0x1FFF
    return length if length > 7 else 0


def past_tags(source: Source, at: int) -> int:
    """The offset after any ID3 tags, which may precede any kind of sound."""
    while tag := _TAG.match(source.at(at, 10)):
        length = sum(byte << shift for byte, shift in zip(tag[2], (21, 14, 7, 0), strict=True))
        at += length + (20 if tag[1][0] & 0x10 else 10)
    return at


def starts_frames(source: Source, at: int, length_of: FrameLength) -> bool:
    """Whether several frames of one kind follow, or fewer that fill the file."""
    first = source.at(at, _HEADER_BYTES)
    for _ in range(_IN_A_ROW):
        head = source.at(at, _HEADER_BYTES)
        if not (length := length_of(head)) or head[1] | 1 != first[1] | 1:
            return False
        if (at := at + length) == source.size or _COUNT.search(source.at(at - length, 60)):
            return True
    return True


def _next_frame(source: Source, start: int, length_of: FrameLength, window: int = _SEARCHED) -> int | None:
    places = (start + found.start() for found in _SYNC.finditer(source.at(start, window + 1)))
    return next((at for at in places if starts_frames(source, at, length_of)), None)


def first_frame(source: Source, start: int, length_of: FrameLength) -> int | None:
    """Searches for the first frame: a tag may be padded, and a recorded broadcast may begin mid-frame."""
    return _next_frame(source, start, length_of, _SEARCHED if start else _ZEROS_OF_A_HOLE)


def check(length_of: FrameLength, source: Source, start: int) -> None:
    header = _COUNT.search(source.at(start, 60))
    promised = int.from_bytes(header[1] or header[2]) if header else None
    at, frames = start, 0
    while head := source.at(at, _HEADER_BYTES):
        if (length := length_of(head)) and at + length <= source.size:
            at, frames = at + length, frames + 1
        elif head.startswith(b"TAG"):  # of files that were joined
            at += _SHORT_TAG_BYTES
        elif (after := past_tags(source, at)) > at:
            at = after
        else:
            break
    if any(_next_frame(source, rest, length_of) is not None for rest in range(at, source.size, _SEARCHED)):
        raise corrupt("has bytes that are no frame of sound", at)
    if promised and frames < promised:
        raise cut_short(at, f"after {frames} of the {promised} frames that its header lists")
    may_go_on = not promised or frames == promised  # most writers do not count the frame with the header
    if may_go_on and (length_of(head) or (head.startswith(b"\xff") and len(head) < _HEADER_BYTES)):
        raise cut_short(source.size, "inside a frame of sound")
    if not promised and source.at(at, _ZEROS_OF_A_HOLE) == bytes(_ZEROS_OF_A_HOLE):
        raise corrupt("has only zeros after its sound breaks off", at)
