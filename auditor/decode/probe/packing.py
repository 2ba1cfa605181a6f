"""Turns parts into plain values. An array becomes a tuple of its type, its shape and its contents."""

from __future__ import annotations

import ctypes
import math
import re
import struct
import sys
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from .structure import DEEPEST, PLAIN, Parts, Transposed, fields_of, is_array

_LARGE_BYTES = 1 << 14
_FEW_VALUES = 16  # in a record, as labels have, whose classes are counted
_ANY = (-math.inf, math.inf)
_OF_TORCH = {
    "bool": "?", "uint8": "u1", "uint16": "u2", "uint32": "u4", "uint64": "u8", "int8": "i1", "int16": "i2",
    "int32": "i4", "int64": "i8", "float16": "f2", "float32": "f4", "float64": "f8", "complex64": "c8",
    "complex128": "c16",
}  # fmt: skip
_OF_PYTHON = {int: "q", float: "d"}
_IN_ONE_THREAD = 1 << 15  # for more values PyTorch wakes its threads, which then spin on the loader's cores
_WITHOUT_EXTREMES = ("u2", "u4", "u8", "c8", "c16")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


class Packer:
    """Copying large arrays would cost more than loading them, so a sound one is sent as its least and greatest value.

    `bounds` has the declared range of features, or None for one whose every value must be seen.
    """

    def __init__(self, bounds: Mapping[str, tuple[float, float] | None], *, batched: bool, with_digests: bool) -> None:
        self._declared, self._batched, self._with_digests = bounds, batched, with_digests
        self._bounds: dict[str, tuple[float, float] | None] = {}
        self._types: dict[Any, str | None] = {}

    def packed(self, parts: Parts) -> Parts:
        return {name: each if type(each) in PLAIN else self._value(name, each, 0) for name, each in parts.items()}

    def _value(self, name: str | None, value: Any, depth: int) -> Any:
        """Only an array that has a `name` is summed up."""
        if type(value) is list and (numbers := _numbers(value)):
            return numbers
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor):
            return self._tensor(name, value)
        if torch and isinstance(value, Transposed):
            return self._tensor(name, torch.stack(value, 1))
        if type(value) in PLAIN or depth > DEEPEST:
            return value if type(value) in PLAIN else None
        if isinstance(value, (list, tuple)):
            if PLAIN.issuperset(map(type, value)):
                return list(value)
            are_records = self._batched and not depth  # the arrays inside one record are checked together
            return [self._value(name if are_records else None, each, depth + 1) for each in value]
        if hasattr(value, "getbands"):  # Pillow's. Its pixels may not have been decoded yet
            shape, digest = (value.height, value.width, len(value.getbands())), self._with_digests and value.tobytes()
            return "u1", shape, (None, None, zlib.crc32(digest or b""))
        if is_array(value):
            return self._array(name, value, depth)
        if fields := fields_of(value):
            return {str(key): self._value(None, each, depth + 1) for key, each in fields}
        if isinstance(value, (bytearray, memoryview)):
            return bytes(value)
        return _ADDRESS.sub("", str(sorted(map(repr, value)) if isinstance(value, (set, frozenset)) else value))

    def _tensor(self, name: str | None, tensor: Any) -> Any:
        """It needs no NumPy, which PyTorch does not bring."""
        if tensor.dtype not in self._types:
            self._types[tensor.dtype] = _OF_TORCH.get(str(tensor.dtype).rpartition(".")[2])
        kind = self._types[tensor.dtype]
        if not (kind and tensor.is_cpu and tensor.layout is sys.modules["torch"].strided):
            tensor = tensor.to_dense().cpu() if kind else tensor.to_dense().cpu().float()
        kind, shape, size = kind or "f4", tuple(tensor.shape), tensor.numel() * tensor.element_size()
        extremes = None
        if size >= _LARGE_BYTES and kind not in _WITHOUT_EXTREMES and (bounds := self._bounds_of(name, shape)):
            flat = tensor.reshape(-1)
            pieces = (flat[start : start + _IN_ONE_THREAD] for start in range(0, len(flat), _IN_ONE_THREAD))
            extremes = _within(bounds, [each.item() for piece in pieces for each in piece.aminmax()])
        if extremes and not self._with_digests:
            return kind, shape, (*extremes, 0)
        tensor = tensor.contiguous()
        data = ctypes.string_at(tensor.data_ptr(), size) if size else b""
        return kind, shape, (*extremes, zlib.crc32(data)) if extremes else data

    def _array(self, name: str | None, value: Any, depth: int) -> Any:
        import numpy as np

        array = np.asarray(value)
        if array.dtype.name.startswith(("bfloat", "float8")):
            array = array.astype(np.float32)
        if array.dtype.kind not in "biufc":
            return self._value(None, array.tolist(), depth + 1)
        is_large = array.nbytes >= _LARGE_BYTES and array.dtype.kind != "c"
        if is_large and (bounds := self._bounds_of(name, array.shape)):
            if extremes := _within(bounds, [array.min().item(), array.max().item()]):
                digest = zlib.crc32(np.ascontiguousarray(array).data) if self._with_digests else 0
                return array.dtype.str, array.shape, (*extremes, digest)
        return array.dtype.str, array.shape, array.tobytes()

    def _bounds_of(self, name: str | None, shape: tuple[int, ...]) -> tuple[float, float] | None:
        if name is None or (math.prod(shape[1:]) <= _FEW_VALUES and self._batched):
            return None
        if name not in self._bounds:
            fitting = [each for feature, each in self._declared.items() if f"/{name}".endswith(f"/{feature}")]
            self._bounds[name] = None if fitting[1:] else next(iter(fitting), _ANY)
        return self._bounds[name]


def _within(bounds: tuple[float, float], extremes: list[float]) -> tuple[float, float] | None:
    least, most = min(extremes), max(extremes)
    return (least, most) if all(map(math.isfinite, extremes)) and bounds[0] <= least and most <= bounds[1] else None


def _numbers(values: Sequence[Any]) -> tuple[str, tuple[int], bytes] | None:
    """A list of numbers as an array, which is several times as quick to send and to check."""
    kind = _OF_PYTHON.get(type(values[0])) if values else None
    try:
        return (kind, (len(values),), struct.pack(f"{len(values)}{kind}", *values)) if kind else None
    except (struct.error, OverflowError):
        return None
