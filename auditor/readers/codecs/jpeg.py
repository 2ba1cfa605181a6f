"""JPEG. Our C code verifies most files; libjpeg-turbo, with its warnings fatal, checks the rest."""

import re
import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from auditor.core.damage import Damage
from auditor.core.text import brief
from auditor.readers.codecs.description import VARIED, Picture, Undecoded, check_pixels, cut_short, undecodable

NOT_WALKED, SOUND, BROKEN = range(3)  # as _walk.c numbers them


def _without_the_kernel(data: bytes, /) -> tuple[int, int, int, int]:
    return NOT_WALKED, 0, 0, 0


try:
    from auditor.readers.codecs import _walk

    walk, _header = _walk.walk, _walk.header
except ImportError:
    walk = _header = _without_the_kernel

_BASELINE, _EXTENDED, _PROGRESSIVE, _LOSSLESS, _TABLES = range(0xC0, 0xC5)
_START, _END, _SCAN = range(0xD8, 0xDB)
_FRAMES = frozenset(range(0xC0, 0xD0)) - {_TABLES, 0xC8, 0xCC}
_NOTES = frozenset({*range(0xE0, 0xF0), 0xFE})  # metadata and comments
_MARKER = re.compile(rb"\xff([^\0\x01\xd0-\xd7\xff])")  # except those that occur inside a scan
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0x(\w\w)")
_UNKNOWN_SAMPLING = "Could not determine subsampling"
_SHORT_JUNK = 8  # bytes that some encoders leave before a marker
_HOLE = bytes(256)
_LONG_PADDING = re.compile(rb"(?<!\0)(\0{200})\0++(?=\xff[^\0]|\Z)")
_MOST_PADDED_SCANS = 64
_PIXELS_PER_BYTE_IF_CONSTANT, _BYTES_OF_FIRST_BLOCKS, _KINDS_OF_BYTE_IF_CONSTANT = 16, 64, 40
_ENDS_OF_BLOCKS = range(0, 0xF0, 0x10)


class _Segment(NamedTuple):
    marker: int
    body: bytes
    tail: bytes  # up to the next marker: a scan's codes, or junk


class _Inconclusive(Exception):
    """libjpeg-turbo cannot tell, or stopped at what may be harmless. Names the kind of JPEG."""


def _cut(data: bytes) -> Damage:
    return cut_short(len(data), "before the end of the JPEG image")


def _headers(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Each marker of the first picture, with the span of its body. An embedded thumbnail has markers of its own."""
    end = 2
    while found := _MARKER.search(data, end):
        marker, start = found[1][0], found.end() + 2
        length = 0 if marker in (_START, _END) else max(2, int.from_bytes(data[start - 2 : start]))
        end = found.end() + length
        yield marker, start, end
        if marker == _END:
            return
    raise _cut(data)


def _picture_of(frame: bytes) -> Picture:
    return Picture(*struct.unpack_from(">xHHB", frame)) if len(frame) >= 6 else Picture()


def outline(data: bytes) -> Picture:
    """Reads the size from the header. Raises Damage if the end marker is missing."""
    scan, height, width, inks = _header(data)
    if scan and data.rfind(b"\xff\xd9", scan) >= 0:
        return Picture(height, width, inks)
    picture = Picture()
    for marker, start, end in _headers(data):
        if marker in _FRAMES:
            picture = _picture_of(data[start:end])
        elif marker == _SCAN and data.rfind(b"\xff\xd9", start) >= 0:
            return picture
    raise _cut(data)


def describe(data: bytes) -> Picture:
    """Verifies the whole JPEG, and returns its size. Raises Damage or Undecoded."""
    verdict, height, width, inks = walk(data)
    check_pixels(height * width)
    if verdict == SOUND:
        return Picture(height, width, inks, _content(data, memoryview(data)[_header(data)[0] :], height * width))
    picture, segments = outline(data), _segments(data)
    check_pixels(picture.height * picture.width)
    frame = next((each for each in segments if each.marker in _FRAMES), None)
    if frame and (frame.marker == _LOSSLESS or (frame.marker != _BASELINE and frame.body.startswith(b"\x0c"))):
        raise Undecoded("a lossless or 12-bit JPEG, which TensorFlow does not read")
    if frame and frame.marker in (_BASELINE, _EXTENDED):
        segments = [_as_sequential(each) for each in segments]
    if frame and frame.marker in (_BASELINE, _EXTENDED, _PROGRESSIVE):
        segments = _without_long_padding(segments)
    try:
        _decode(segments)
    except _Inconclusive as kind:
        if verdict == BROKEN:
            raise undecodable("does not decode as JPEG: its picture data is damaged.") from None
        from auditor.readers.codecs import pillow

        pillow.describe(data, "JPEG")
        raise Undecoded(f"{kind}, in which libjpeg-turbo cannot look for damage") from None
    codes = b"".join(each.tail for each in segments)
    return picture._replace(content=_content(data, codes, picture.height * picture.width))


def _content(data: bytes, codes: bytes | memoryview, pixels: int) -> int:
    """Only a picture whose codes are few, and of few kinds, is decoded to see if it has one colour."""
    if len(codes) > pixels // _PIXELS_PER_BYTE_IF_CONSTANT + _BYTES_OF_FIRST_BLOCKS:
        return VARIED
    if len(set(codes[:: len(codes) // 128 + 1])) > _KINDS_OF_BYTE_IF_CONSTANT:
        return VARIED
    from auditor.readers.codecs import pillow

    return pillow.content(data, "JPEG")


def _segments(data: bytes) -> list[_Segment]:
    """The segments, without metadata and junk before the first scan: libjpeg-turbo stops at any warning."""
    spans = list(_headers(data))
    segments, scanning = [], False
    for (marker, start, end), (_, next_start, _) in pairwise(spans):
        scanning = scanning or marker == _SCAN
        if marker not in _NOTES and int.from_bytes(data[start - 2 : start]) < 2:
            raise undecodable("does not decode as JPEG: a part of its header has no length.")
        if scanning or marker not in _NOTES:
            tail = data[end : next_start - 4].rstrip(b"\xff") if scanning else b""
            segments.append(_Segment(marker, data[start:end], tail))
    return segments


def _as_sequential(segment: _Segment) -> _Segment:
    """Corrects what some phones write in a scan's header, which no decoder uses."""
    return segment._replace(body=segment.body[:-3] + b"\x00\x3f\x00") if segment.marker == _SCAN else segment


def _without_long_padding(segments: Sequence[_Segment]) -> list[_Segment]:
    """Trims padding, and raises Damage at other runs of zeros: they are valid codes, and may even decode cleanly."""
    kept = list[_Segment]()
    for marker, body, tail in segments:
        if marker == _SCAN and _HOLE in tail and not _may_be_flat(kept, body):
            tail = _LONG_PADDING.sub(rb"\1", tail)
            if _HOLE in tail:
                raise undecodable("has a run of zeros in its JPEG data, as a lost block of a disk leaves.")
        kept.append(_Segment(marker, body, tail))
    return kept


def _may_be_flat(before: Sequence[_Segment], scan: bytes) -> bool:
    """Whether the scan has no AC codes, or its first table gives zeros to the end of a block."""
    if len(scan) < 6 or not scan[-2]:
        return True
    first_symbols = {}
    for tables in (each.body for each in before if each.marker == _TABLES):
        while len(tables) > 17:
            first_symbols[tables[0]] = tables[17]
            tables = tables[17 + sum(tables[1:17]) :]
    return first_symbols.get(0x10 | scan[2] & 15) in _ENDS_OF_BLOCKS


def _complaint(segments: Sequence[_Segment]) -> str | None:
    import simplejpeg

    parts = (struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body + tail for marker, body, tail in segments)
    try:  # in grey at an eighth of the size, which reads every code and makes few pixels
        simplejpeg.decode_jpeg(b"\xff\xd8%b\xff\xd9" % b"".join(parts), "GRAY", min_height=1, min_width=1)
    except ValueError as error:
        return str(error)
    except KeyError:  # a sampling that simplejpeg has no name for
        return _UNKNOWN_SAMPLING
    return None


def _decode(segments: list[_Segment]) -> None:
    """Decodes with libjpeg-turbo, removing padding and retrying while that is what it warns of."""
    for _ in range(_MOST_PADDED_SCANS):
        if (complaint := _complaint(segments)) is None:
            return
        if _UNKNOWN_SAMPLING in complaint:
            raise _Inconclusive("a JPEG with a rare sampling")
        if not (left_over := _LEFT_OVER.search(complaint)):
            break
        count, marker = int(left_over[1]), int(left_over[2], 16)
        if marker == _END and (count <= _SHORT_JUNK or _ends_in_padding(segments[-1].tail, count)):
            return
        if _may_pad_its_restarts(segments, count):
            raise _Inconclusive("a JPEG with padding before its restart markers")
        scans = (at for at, each in enumerate(segments[1:]) if each.marker == marker)
        if (padded := next((at for at in scans if _ends_in_padding(segments[at].tail, count)), None)) is None:
            break
        segments[padded] = segments[padded]._replace(tail=segments[padded].tail[:-count])
    cause = re.sub(r"^(\w+\(\): )?(Corrupt JPEG data: )?", "", str(complaint))
    raise undecodable(f"does not decode as JPEG: {brief(cause, 150)}.")


def _ends_in_padding(codes: bytes, count: int) -> bool:
    return len(codes) >= count and not codes[-count:].strip(b"\0\xff")


def _may_pad_its_restarts(segments: Sequence[_Segment], count: int) -> bool:
    """Whether the extra bytes may be padding before restart markers. libjpeg sums them over several markers."""
    intervals = [codes for each in segments for codes in _RESTART.split(each.tail)[:-1]]
    is_short = bool(intervals) and count <= max(_SHORT_JUNK, len(intervals))
    return is_short or any(_ends_in_padding(codes, min(count, _SHORT_JUNK)) for codes in intervals)
