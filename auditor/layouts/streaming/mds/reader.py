"""One MDS shard."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from auditor.core.damage import Damage
from auditor.core.limits import MAX_METADATA_BYTES
from auditor.core.vocabulary import Code
from auditor.layouts.streaming import field_codecs, offset_table
from auditor.layouts.streaming.field_codecs import Codec, image, list_of, raw_image
from auditor.layouts.streaming.mds.index import Written, columns_of
from auditor.plan.survey import MALFORMED
from auditor.readers.compression import Content
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block
from auditor.storage.stream import Stream

_DTYPES = {
    8: "uint8", 9: "int8", 16: "uint16", 17: "int16", 18: "float16", 32: "uint32", 33: "int32", 34: "float32",
    64: "uint64", 65: "int64", 66: "float64",
}  # fmt: skip
_CODECS: dict[str, Codec] = {
    **{each: field_codecs.number(each) for each in _DTYPES.values()},
    "int": field_codecs.number("int64"),
    "str": bytes.decode,
    "str_int": int,
    "str_float": float,
    "str_decimal": float,
    "json": field_codecs.from_json,
    "pil": raw_image,
    "jpeg": image,
    "png": image,
    "jpeg_array": list_of(image),
    "jpegarray": list_of(image),
    "list[pil]": list_of(raw_image, 4),
    "list[jpeg]": list_of(image, 4),
    "list[png]": list_of(image, 4),
}


def _array(encoding: str, data: bytes) -> Any:
    """Decodes an array. Its dtype and shape precede the values, unless the encoding states them."""
    dtype, _, sides = encoding.partition(":")[2].partition(":")
    at = 0 if dtype else 1
    if dtype not in ("", *_DTYPES.values()):
        raise ValueError(f"its type is {dtype}")
    if sides:
        shape = [int(each) for each in sides.split(",")]
    else:
        axes, width = data[at] >> 2, 1 << (data[at] & 3)
        shape, at = np.frombuffer(data, f"<u{width}", axes, at + 1).tolist(), at + 1 + axes * width
    return np.frombuffer(data, dtype or _DTYPES[data[0]], offset=at).reshape(shape)


def _codec(encoding: str) -> Codec:
    """The decoder for an encoding. Pickles and custom encodings stay bytes."""
    if encoding.partition(":")[0] == "ndarray":
        return partial(_array, encoding)
    return _CODECS.get(encoding, bytes)


def _require_description(content: Content, size: int, written: Written) -> None:
    """Checks that the shard's own description of its columns matches the index."""
    if len(text := content.take(min(size, MAX_METADATA_BYTES))) < size and not content.peek(1):
        raise content.cut_short("before its first sample", None, 0)
    try:
        own = columns_of(json.loads(text))
    except MALFORMED:
        raise Damage(Code.FILE_CORRUPT, "has damage in the description of its columns.") from None
    if own != written.columns:
        raise Damage(Code.FILE_CORRUPT, "describes other columns than the index does.")


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    written: Written = reading.shard.context
    reading.schema = tuple(f"{each.name}: {each.encoding}" for each in written.columns)
    content = Content(stream, written.codec)
    offsets = offset_table.header_of(reading, content, "an MDS shard")
    _require_description(content, int(offsets[0]) - content.tell(), written)
    cut_up = partial(offset_table.fields_of, sizes=[each.size for each in written.columns])
    decoders = {each.name: _codec(each.encoding) for each in written.columns}
    yield from offset_table.read_samples(reading, offset_table.to_the_end(content, offsets), cut_up, decoders)
