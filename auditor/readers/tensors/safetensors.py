"""A header in JSON, and tensors that fill the rest without a gap. The library would map the file."""

import json
import math
from typing import Any, NamedTuple

from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_PROFILED_TENSORS, MAX_VALUES
from auditor.core.observation import absorb_into
from auditor.core.text import brief, field_name
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, unpacked
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

_MOST_HEADER_BYTES = 100_000_000  # as in the library
_STEP = 1 << 20
_NUMBERS = {
    "BOOL": "u1", "U8": "u1", "I8": "i1", "U16": "<u2", "I16": "<i2", "U32": "<u4", "I32": "<i4", "U64": "<u8",
    "I64": "<i8", "F32": "<f4", "F64": "<f8",
}  # fmt: skip
_SHORT_FLOATS = {
    "F16": "float16", "BF16": "bfloat16", "F8_E4M3": "float8_e4m3fn", "F8_E5M2": "float8_e5m2",
    "F8_E4M3FNUZ": "float8_e4m3fnuz", "F8_E5M2FNUZ": "float8_e5m2fnuz", "F8_E8M0": "float8_e8m0fnu",
}  # fmt: skip
_OTHERS = ("C64", "F4", "F6_E2M3", "F6_E3M2")
_BITS = {
    name: 8 if name == "BOOL" else int(name.partition("_")[0].lstrip("BCFIU"))
    for name in (*_NUMBERS, *_SHORT_FLOATS, *_OTHERS)
}
_MOST_AXES = 64


class _Tensor(NamedTuple):
    start: int
    end: int
    name: str
    dtype: str


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content:
        tensors = _tensors(content)
        promised = content.tell() + (tensors[-1].end if tensors else 0)
        where = f"but its header promises {promised}"
        for at, tensor in enumerate(tensors):
            if reading.options.examine and at < MAX_PROFILED_TENSORS and tensor.dtype in (*_NUMBERS, *_SHORT_FLOATS):
                for start in range(tensor.start, tensor.end, _STEP):
                    _profile(reading, tensor, content.exactly(min(_STEP, tensor.end - start), where))
            else:
                content.pass_over(tensor.end - tensor.start, where)
        if content.take(1):
            raise Damage(Code.FILE_CORRUPT, f"has stray bytes from byte {promised}.", offset=promised)


def _tensors(content: Content) -> list[_Tensor]:
    size = int.from_bytes(content.exactly(8, "inside its header"), "little")
    if size > (content.size or size):
        raise Damage(Code.FILE_TRUNCATED, f"has {content.size} bytes, but states {size} for its header alone.")
    if size > _MOST_HEADER_BYTES:
        raise too_large("a header", _MOST_HEADER_BYTES)
    text = content.exactly(size, "inside its header")
    try:
        if text.count(b"[") + text.count(b"{") > MAX_VALUES:  # more than tensors would leave room for
            raise ValueError
        header = json.loads(text.decode())
        tensors = sorted(_tensor(name, each) for name, each in header.items() if name != "__metadata__")
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise Damage(Code.FILE_CORRUPT, "has a header that is not JSON, or does not describe tensors.") from None
    for tensor, end in zip(tensors, (0, *(each.end for each in tensors)), strict=False):
        if tensor.start != end:
            raise Damage(Code.FILE_CORRUPT, f"has a gap or an overlap before the tensor {field_name(tensor.name)}.")
    return tensors


def _tensor(name: str, stated: Any) -> _Tensor:
    (start, end), shape, dtype = stated["data_offsets"], stated["shape"], stated["dtype"]
    if len(shape) > _MOST_AXES or not all(type(each) is int and each >= 0 for each in (start, end, *shape)):
        raise ValueError
    if 8 * (end - start) != math.prod(shape) * _BITS[dtype]:
        raise Damage(Code.FILE_CORRUPT, f"gives the tensor {field_name(name)} another size than its shape needs.")
    return _Tensor(start, end, name, dtype)


def _profile(reading: Reading, tensor: _Tensor, data: bytes) -> None:
    import ml_dtypes  # noqa: F401  # it gives NumPy the short floats
    import numpy as np

    from auditor.readers.arrays.summaries import summary_of_numbers

    values = np.frombuffer(data, _NUMBERS.get(tensor.dtype) or _SHORT_FLOATS[tensor.dtype])
    summary = summary_of_numbers(values.astype(np.float32) if tensor.dtype in _SHORT_FLOATS else values)
    name = brief(tensor.name.encode(errors="replace").decode(), 200)
    absorb_into(reading.profile, {name: summary}, most=MAX_PROFILED_TENSORS)
