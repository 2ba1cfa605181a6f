"""How LitData stores each kind of field. Pickles, files and kinds that are unknown here stay bytes."""

import struct
from functools import partial
from typing import Any

import numpy as np

from auditor.layouts.streaming import field_codecs
from auditor.layouts.streaming.field_codecs import Codec

# By their number. NumPy has no bfloat16, so its bits stand in for it.
_OF_NUMPY = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16", "?")
_OF_TORCH = (
    "f4", "f4", "f8", "f8", "c8", "c8", "c16", "c16", "f2", "f2", "u2", "u1", "i1", "i2", "i2", "i4", "i4", "i8", "i8",
    "?", "u2",
)  # fmt: skip


def _array(data: bytes) -> Any:
    kind, axes = struct.unpack_from("<II", data)
    if kind >= len(_OF_NUMPY):
        return data
    shape = np.frombuffer(data, "<u4", axes, 8).tolist()
    return np.frombuffer(data, _OF_NUMPY[kind], offset=8 + 4 * axes).reshape(shape)


def _tensor(data: bytes) -> Any:
    """Decodes a tensor. Older writers put the header in little-endian order."""
    order = ">" if any(data[3:4] + data[7:8]) else "<"
    kind, axes = struct.unpack_from(f"{order}II", data)
    shape = np.frombuffer(data, f"{order}u4", axes, 8).tolist()
    values = np.frombuffer(data, _OF_TORCH[kind], offset=8 + 4 * axes).reshape(shape)
    return values if shape else values.item()


_CODECS: dict[str, Codec] = {
    "str": bytes.decode,
    "text": bytes.decode,
    "bool": field_codecs.number("?"),
    "int": field_codecs.number("<i8"),
    "float": field_codecs.number("<f8"),
    "pil": field_codecs.raw_image,
    "jpeg": field_codecs.image,
    "jpeg_array": field_codecs.list_of(field_codecs.image),
    "numpy": _array,
    "tensor": _tensor,
}


def flat_type(encoding: str) -> str | None:
    """The dtype of an array that is stored without a header."""
    kind, _, number = encoding.partition(":")
    types = {"no_header_numpy": _OF_NUMPY, "no_header_tensor": _OF_TORCH}.get(kind, ())
    return types[int(number)] if number.isdecimal() and int(number) < len(types) else None


def codec_of(encoding: str) -> Codec:
    if dtype := flat_type(encoding):
        return partial(np.frombuffer, dtype=dtype)
    return _CODECS.get(encoding, bytes)
