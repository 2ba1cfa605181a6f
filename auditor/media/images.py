"""What can be said of an image file without decoding it."""

import re
import struct
import zlib
from typing import NamedTuple

from auditor.model.damage import Damage
from auditor.model.limits import MAX_PIXELS, MAX_PIXELS_OF_ALL_FRAMES
from auditor.model.vocabulary import Code

CMYK = 4  # as a number of stored channels
EXTENSIONS = {
    "jpg": "JPEG", "jpeg": "JPEG", "jpe": "JPEG", "jfif": "JPEG", "png": "PNG", "gif": "GIF", "webp": "WebP",
    "bmp": "BMP", "tif": "TIFF", "tiff": "TIFF", "ppm": "PPM", "pgm": "PPM", "pbm": "PPM", "avif": "AVIF",
    "jp2": "JPEG2000",
}  # fmt: skip

_IMAGES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "GIF": rb"GIF8[79]a",
    "WebP": rb"RIFF....WEBP",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "PPM": rb"P[1-6]\s+(?:#[^\n]*\n\s*)*\d+\s+\d+\s",
    "AVIF": rb"....ftypavi[fs]",
    "JPEG2000": rb"\0\0\0\x0cjP  \r\n",
}
_IMAGE = re.compile(b"|".join(b"(?P<%b>%b)" % (name.encode(), magic) for name, magic in _IMAGES.items()), re.S)
_MARKER = re.compile(rb"\xff([^\0\x01\xd0-\xd8\xff])")
_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_BASELINE, _LOSSLESS, _START_OF_SCAN = 0xC0, 0xC3, 0xDA


class Outline(NamedTuple):
    pixels: int = 0
    cmyk: bool = False
    rare_coding: bool = False  # a valid JPEG that the usual decoders do not take


class Undecoded(Exception):
    """Names a kind of image that may be sound, and for which there is no decoder here."""


def image_type(head: bytes) -> str | None:
    match = _IMAGE.match(head)
    return match.lastgroup if match else None


def too_many_pixels(pixels: int) -> Damage:
    what = f"has {pixels} pixels, more than the limit of {MAX_PIXELS}, so it was not decoded."
    return Damage(Code.LIMIT_EXCEEDED, what, "Declare it as `type: bytes`, or set `format: files`.")


def too_many_frames() -> Undecoded:
    return Undecoded(f"an image whose frames have more than {MAX_PIXELS_OF_ALL_FRAMES} pixels together")


def _cut(data: bytes, kind: str) -> Damage:
    what = f"ends at byte {len(data)}, before the end of the {kind} image."
    return Damage(Code.FILE_TRUNCATED, what, offset=len(data), complete=True)


def _jpeg(data: bytes) -> Outline:
    """Skips the segments, since an embedded thumbnail has an end marker of its own."""
    at, outline = 2, Outline()
    while marker := _MARKER.search(data, at):
        at = marker.end()
        if marker[1][0] == _START_OF_SCAN:
            if data.rfind(b"\xff\xd9", at) < 0:
                break
            return outline
        if marker[1][0] in _FRAME_MARKERS and at + 8 <= len(data):
            bits, height, width, components = struct.unpack_from(">BHHB", data, at + 2)
            rare = marker[1][0] == _LOSSLESS or (bits == 12 and marker[1][0] != _BASELINE)
            outline = Outline(height * width, components == 4, rare)
        at += int.from_bytes(data[at : at + 2])
    raise _cut(data, "JPEG")


def _png(data: bytes) -> Outline:
    at, view = 8, memoryview(data)
    while (end := at + 12 + int.from_bytes(data[at : at + 4])) <= len(data):
        kind = data[at + 4 : at + 8]
        # Decoders pass over a bad checksum in a chunk that is optional, which a lower-case letter marks.
        if zlib.crc32(view[at + 4 : end - 4]) != int.from_bytes(data[end - 4 : end]) and not kind[:1].islower():
            what = f"fails a PNG checksum in the chunk at byte {at}."
            raise Damage(Code.FILE_CORRUPT, what, offset=at, complete=True)
        if kind == b"IEND":
            return Outline(int.from_bytes(data[16:20]) * int.from_bytes(data[20:24]))
        at = end
    raise _cut(data, "PNG")


def outline_of(data: bytes, kind: str) -> Outline:
    """Raises Damage if the framing is broken."""
    if kind == "JPEG":
        return _jpeg(data)
    if kind == "PNG":
        return _png(data)
    if kind == "WebP" and len(data) < 8 + int.from_bytes(data[4:8], "little"):
        raise _cut(data, kind)
    return Outline()
