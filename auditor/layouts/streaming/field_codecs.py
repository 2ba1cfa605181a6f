"""The encodings of a field that MDS and LitData share. Each raises ValueError or struct.error."""

import io
import struct
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from auditor.core.limits import MAX_PIXELS
from auditor.readers.codecs import images
from auditor.readers.text import json_values

Codec = Callable[[bytes], Any]
_MODES_OF_PNG = ("1", "L", "LA", "RGB", "RGBA")


def number(dtype: str) -> Codec:
    return lambda data: np.frombuffer(data, dtype).item()


def from_json(data: bytes) -> Any:
    try:
        return json_values.parse(data.decode())
    except json_values.TooLarge as error:
        raise ValueError(f"it {error}") from None


def image(data: bytes) -> bytes:
    if not images.image_type(data):
        raise ValueError("it is no image of a known type")
    return data


def raw_image(data: bytes) -> bytes:
    """Converts raw pixels, after their width, height and mode, to a PNG, so that they are checked like any image."""
    from PIL import Image, ImageMode

    width, height, length = struct.unpack_from("<3I", data)
    mode, pixels = data[12 : 12 + length].decode(), data[12 + length :]
    described = ImageMode.getmode(mode)
    row = -(-width // 8) if mode == "1" else width * len(described.bands) * np.dtype(described.typestr).itemsize
    if row * height != len(pixels) or not 0 < width * height <= MAX_PIXELS:
        raise ValueError(f"{len(pixels)} bytes are no {mode} image of {width} by {height}")
    picture, out = Image.frombytes("L" if mode == "P" else mode, (width, height), pixels), io.BytesIO()
    (picture if picture.mode in _MODES_OF_PNG else picture.convert("RGB")).save(out, "PNG", compress_level=0)
    return out.getvalue()


def list_of(each: Codec, skipped: int = 0) -> Codec:
    """A codec for a list that is stored as a count, that many sizes, and the items."""

    def decode(data: bytes) -> list[Any]:
        (count,) = struct.unpack_from("<I", data, skipped)
        sizes = np.frombuffer(data, "<u4", count, skipped + 4).tolist()
        ends = list(accumulate(sizes, initial=skipped + 4 + 4 * count))
        if ends[-1] != len(data):
            raise ValueError(f"its items add up to {ends[-1]} bytes, and it has {len(data)}")
        return [each(data[start:end]) for start, end in pairwise(ends)]

    return decode
