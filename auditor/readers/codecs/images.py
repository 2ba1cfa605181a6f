"""Detects an image's type, and chooses the code that checks it."""

import re
from contextlib import suppress

from auditor.core.damage import Damage
from auditor.core.vocabulary import Code
from auditor.readers.codecs import jpeg, png
from auditor.readers.codecs.description import CONSTANT, Picture, Undecoded, cut_short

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
_SIGNATURE_BYTES = 512


def image_type(data: bytes) -> str | None:
    match = _IMAGE.match(data, 0, _SIGNATURE_BYTES)
    return match.lastgroup if match else None


def outline(data: bytes, kind: str) -> Picture:
    """Describes an image without decoding it. Raises Damage if the framing is broken."""
    if kind == "JPEG":
        return jpeg.outline(data)
    if kind == "PNG":
        return png.outline(data)
    if kind == "WebP" and len(data) < 8 + int.from_bytes(data[4:8], "little"):
        raise cut_short(len(data), "before the end of the WebP image")
    return Picture()


def describe(data: bytes, kind: str) -> Picture:
    """Verifies the whole image, and returns its size. Raises Damage or Undecoded."""
    if kind == "JPEG":
        return jpeg.describe(data)
    if kind == "PNG":
        return png.describe(data)
    from auditor.readers.codecs import pillow

    try:
        picture = pillow.describe(data, kind)
        return _in_every_bit(data, picture) if kind == "TIFF" and picture.content == CONSTANT else picture
    except Damage as damage:
        if kind != "TIFF" or damage.code is not Code.RECORD_UNDECODABLE:
            raise
        failure = damage
    from auditor.readers.codecs import tiff

    try:
        return tiff.describe(data)
    except (Undecoded, Damage):
        if isinstance(failure, pillow.NotForPillow):
            raise
        raise failure from None  # Pillow has the codec, and met damage


def _in_every_bit(data: bytes, picture: Picture) -> Picture:
    """Pillow keeps only the upper 8 bits of a colour, so a dark TIFF may look constant to it."""
    from auditor.readers.codecs import tiff

    with suppress(Undecoded, Damage):
        return tiff.describe(data)
    return picture
