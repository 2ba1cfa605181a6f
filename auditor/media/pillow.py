"""Images that Pillow decodes: the types that TensorFlow lacks, and every frame after the first."""

import io
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
from PIL import Image, UnidentifiedImageError, features

from auditor.media.images import Undecoded, too_many_frames, too_many_pixels
from auditor.model.damage import Damage
from auditor.model.limits import MAX_PIXELS, MAX_PIXELS_OF_ALL_FRAMES
from auditor.model.text import brief
from auditor.model.vocabulary import Code

_OPTIONAL_CODECS = {"AVIF": "avif", "JPEG2000": "jpg_2000", "WebP": "webp"}
_REJECTIONS = (OSError, ValueError, SyntaxError, EOFError, struct.error, RuntimeError)
_FRAME_HEADER_REJECTIONS = (*_REJECTIONS, TypeError, IndexError, KeyError, UserWarning)
_CUT_TIFF_PAGE = "Corrupt EXIF data|Truncated File Read"  # Pillow only warns, and takes that page for the last
_NO_DECODER = re.compile(r"decoder \w+ not available|Unsupported BMP compression \([45]\)")  # JPEG or PNG inside


class NotForPillow(Damage):
    """Pillow cannot open it, which for a TIFF says little."""


@contextmanager
def _opened(encoded: bytes, kind: str) -> Iterator[Any]:
    if kind in _OPTIONAL_CODECS and not features.check(_OPTIONAL_CODECS[kind]):
        raise Undecoded(f"a {kind} image, which this build of Pillow does not read")
    Image.MAX_IMAGE_PIXELS = None
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(encoded)) as image:
            _check_size(image)
            yield image
    except UnidentifiedImageError:
        raise NotForPillow(Code.RECORD_UNDECODABLE, "does not decode: its header is damaged.") from None
    except _REJECTIONS as error:
        if _NO_DECODER.search(str(error)):
            raise Undecoded(f"a {kind} image that Pillow does not read ({brief(error, 100)})") from None
        raise Damage(Code.RECORD_UNDECODABLE, f"does not decode: {brief(error, 150)}.") from None


def _check_size(image: Any) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise too_many_pixels(image.width * image.height)


def check_header(encoded: bytes, kind: str) -> None:
    with _opened(encoded, kind):
        return


def pixels(encoded: bytes, kind: str, channels: int) -> Any:
    """Of the first frame."""
    with _opened(encoded, kind) as image:
        image.load()
        plain = image.getchannel(0) if image.mode == "LAB" else image  # it has no conversion
        return np.atleast_3d(np.asarray(plain.convert(("L", "LA", "RGB", "RGBA")[channels - 1])))


def check_later_frames(encoded: bytes, kind: str) -> None:
    """The rest of an animation, or of a stack of pages."""
    with _opened(encoded, kind) as image:
        warnings.filterwarnings("error", _CUT_TIFF_PAGE)
        total = 0
        for frame in count(1):
            try:
                image.seek(frame)
            except EOFError:
                return
            except _FRAME_HEADER_REJECTIONS:
                raise NotForPillow(Code.RECORD_UNDECODABLE, f"does not decode: frame {frame} is damaged.") from None
            _check_size(image)
            if (total := total + image.width * image.height) > MAX_PIXELS_OF_ALL_FRAMES:
                raise too_many_frames()
            image.load()
