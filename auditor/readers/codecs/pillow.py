"""The types of image that Pillow decodes for us, with every frame."""

import io
import re
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count, repeat
from typing import Any

import numpy as np
from isal import igzip_lib
from PIL import Image, UnidentifiedImageError, features

from auditor.core.damage import Damage
from auditor.core.labels import MOST_MASK_VALUES, Measure
from auditor.core.limits import MAX_PIXELS_OF_ALL_FRAMES
from auditor.core.text import brief
from auditor.core.vocabulary import Code
from auditor.readers.codecs.description import (
    CONSTANT,
    VARIED,
    Picture,
    Undecoded,
    check_pixels,
    content_of,
    too_many_frames,
    undecodable,
)

_OPTIONAL_CODECS = {"AVIF": "avif", "JPEG2000": "jpg_2000", "WebP": "webp"}
_REJECTIONS = (OSError, ValueError, SyntaxError, EOFError, struct.error, RuntimeError)
_FRAME_HEADER_REJECTIONS = (*_REJECTIONS, TypeError, IndexError, KeyError, UserWarning)
_CUT_TIFF_PAGE = "Corrupt EXIF data|Truncated File Read"  # Pillow only warns, and takes that page for the last
_NO_DECODER = re.compile(r"decoder \w+ not available|Unsupported BMP compression \([45]\)")  # JPEG or PNG inside
_STRIPS_AND_TILES = ((273, 279), (324, 325))  # the tags of their offsets and lengths
_MOST_MEGABYTES_OF_A_STRIP = 2048
_FINEST_SIDE = 256
_ORIENTATION, _QUARTER_TURNS = 274, (5, 6, 7, 8)
_WARNING_FILTERS = threading.Lock()  # warning filters are process-wide, and images are decoded in threads


class NotForPillow(Damage):
    """Pillow cannot open the image. A TIFF may still be valid."""


@contextmanager
def _opened(encoded: bytes, kind: str) -> Iterator[Any]:
    if kind in _OPTIONAL_CODECS and not features.check(_OPTIONAL_CODECS[kind]):
        raise Undecoded(f"a {kind} image, which this build of Pillow does not read")
    Image.MAX_IMAGE_PIXELS = None
    try:
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(encoded))
        with image:
            check_pixels(image.width * image.height)
            yield image
    except UnidentifiedImageError:
        raise NotForPillow(Code.RECORD_UNDECODABLE, "does not decode: its header is damaged.") from None
    except _REJECTIONS as error:
        if _NO_DECODER.search(str(error)):
            raise Undecoded(f"a {kind} image that Pillow does not read ({brief(error, 100)})") from None
        raise undecodable(f"does not decode as {kind}: {brief(error, 150)}.") from None


def pixels(encoded: bytes, kind: str, channels: int) -> Any:
    """The pixels of the first frame."""
    with _opened(encoded, kind) as image:
        image.load()
        if image.mode.startswith("I;16") or (image.mode, kind) == ("I", "PPM"):  # Pillow would clip, not scale
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        elif image.mode in ("I", "F"):
            raise Undecoded("an image whose values have no range that 8 bits could stand for")
        plain = image.getchannel(0) if image.mode == "LAB" else image  # Pillow cannot convert LAB
        return np.atleast_3d(np.asarray(plain.convert(("L", "LA", "RGB", "RGBA")[channels - 1])))


def thumbnail(encoded: bytes, kind: str, side: int) -> tuple[Any, int]:
    """A grey square of the first frame, in levels from 0 to 255, and the image's longer side.

    A JPEG is decoded only as finely as that needs.
    """
    with _opened(encoded, kind) as image:
        longest = max(image.size)
        box = (image.draft("L", (2 * side, 2 * side)) or (None, None))[1]
        image.info.pop("transparency", None)  # a conversion would warn of it
        if image.mode.startswith(("I", "F")):
            levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
            grey = Image.fromarray(levels / (np.abs(levels).max() or 1) * 255)
        else:
            grey = image.getchannel(0) if image.mode == "LAB" else image.convert("L")
        if "A" in image.getbands() and len(set(grey.getextrema())) == 1:  # a drawing in one colour
            grey = image.getchannel("A")
        small = grey.resize((4 * side, 4 * side), Image.Resampling.BOX, box)
        return np.asarray(small.convert("F").resize((side, side), Image.Resampling.BILINEAR)), longest


def measure(encoded: bytes, kind: str) -> Measure | None:
    """The size from the header alone. None if that is damaged, which `describe` reports."""
    with suppress(Damage, Undecoded), _opened(encoded, kind) as image:
        turned = False
        with suppress(*_FRAME_HEADER_REJECTIONS), _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
            turned = image.getexif().get(_ORIENTATION) in _QUARTER_TURNS
        return Measure(image.width, image.height, turned)
    return None


def mask_values(encoded: bytes, kind: str) -> tuple[int, ...] | None:
    """As `Measure.values`. None if the image does not decode, or has no classes."""
    with suppress(Damage, Undecoded), _opened(encoded, kind) as image:
        if kind == "JPEG" or image.mode == "F":
            return None
        if len(image.getbands()) == 1:
            pixels = np.asarray(image.convert("L") if image.mode == "1" else image).ravel()
            ends_of_runs = np.append(pixels[np.flatnonzero(pixels[1:] != pixels[:-1])], pixels[-1])
            distinct = np.flatnonzero(np.bincount(ends_of_runs)) if pixels.itemsize == 1 else np.unique(ends_of_runs)
            values = distinct[: MOST_MASK_VALUES + 1].tolist()
        else:
            colours = (image if image.mode == "RGB" else image.convert("RGB")).getcolors(MOST_MASK_VALUES)
            values = sorted(_as_number(colour) for _, colour in colours or ())
        return tuple(values) if len(values) <= MOST_MASK_VALUES else ()
    return None


def _as_number(colour: tuple[int, ...]) -> int:
    """Grey is its level, whatever the mode."""
    return colour[0] if len(set(colour)) == 1 else -int.from_bytes(bytes(colour))


def describe(encoded: bytes, kind: str) -> Picture:
    """Decodes every frame of an animation, or page of a stack. Raises Damage or Undecoded."""
    with _opened(encoded, kind) as image:
        _load(image, encoded)
        first, total = Picture(image.height, image.width, content=_content(image)), 0
        for frame in count(1):
            if not _turned_to(image, frame):
                break
            check_pixels(image.width * image.height)
            if (total := total + image.width * image.height) > MAX_PIXELS_OF_ALL_FRAMES:
                raise too_many_frames()
            _load(image, encoded)
            if first.content == CONSTANT:
                first = first._replace(content=_content(image))
    return first


def content(encoded: bytes, kind: str) -> int:
    """Of an image that has been verified. A JPEG is decoded only as finely as that needs."""
    with suppress(Damage, Undecoded), _opened(encoded, kind) as image:
        image.draft(None, (_FINEST_SIDE, _FINEST_SIDE))
        return _content(image)
    return VARIED


def _content(image: Any) -> int:
    width, height = image.size
    probes = {image.getpixel((width * at // 8, height * at // 8)) for at in range(8)} if width and height else ()
    if len(probes) != 1 and image.mode != "F":
        return VARIED
    return content_of(np.asarray(image).reshape(width * height, -1))


def _load(image: Any, encoded: bytes) -> None:
    """Decodes a frame, and verifies a TIFF's deflate checksums: libtiff stops before them once it has enough rows."""
    image.load()
    if image.info.get("compression") in ("tiff_adobe_deflate", "tiff_deflate"):
        for offsets, lengths in _STRIPS_AND_TILES:
            for start, length in zip(image.tag_v2.get(offsets, ()), image.tag_v2.get(lengths, ()), strict=False):
                if length and not _inflates(memoryview(encoded)[start : start + length]):
                    raise undecodable(f"does not decode as TIFF: its compressed data at byte {start} is damaged.")


def _inflates(compressed: memoryview) -> bool:
    inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
    with suppress(igzip_lib.IsalError):  # type: ignore[arg-type]  # its stub has it as an instance
        for piece in chain([compressed], repeat(b"", _MOST_MEGABYTES_OF_A_STRIP)):
            if not inflater.decompress(piece, 1 << 20) or inflater.eof:
                break
    return inflater.eof


def _turned_to(image: Any, frame: int) -> bool:
    """Seeks to a frame. Returns False past the last one."""
    try:
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("error", _CUT_TIFF_PAGE)
            image.seek(frame)
    except EOFError:
        return False
    except _FRAME_HEADER_REJECTIONS:
        raise NotForPillow(Code.RECORD_UNDECODABLE, f"does not decode: frame {frame} is damaged.") from None
    return True
