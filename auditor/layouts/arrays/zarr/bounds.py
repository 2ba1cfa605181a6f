"""Guards against decompression bombs: puts a size check before each codec that trusts a chunk's stated size."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

import numcodecs
from zarr.abc.codec import BytesBytesCodec
from zarr.registry import register_codec

from auditor.core.damage import too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.readers.arrays import unpacking

_NAME = "dataset-auditor.bound"
_COUNTED = ("vlen-utf8", "vlen-bytes", "vlen-array")  # a number of values, then each with its length
_BLOSC_LENGTH = struct.Struct("<12xI")


def _check(codec: str, most: int, data: bytes) -> None:
    if codec in _COUNTED:
        if 4 * int.from_bytes(data[:4], "little") > len(data):
            raise ValueError("it states more values than it has room for")
    elif codec == "blosc" and _BLOSC_LENGTH.unpack_from(data[:16].ljust(16, b"\xff"))[0] > len(data):
        raise ValueError(f"it has {len(data)} bytes, which is not what its Blosc header says")  # Blosc would read on
    elif unpacking.unpacks_past([codec], data, most):
        if most == MAX_RECORD_BYTES:
            raise too_large("a chunk", most)
        raise ValueError("it unpacks to far more than its shape holds")


@dataclass(frozen=True)
class _Bound(BytesBytesCodec):
    codec: str
    most: int
    is_fixed_size = False

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        return cls(**data["configuration"])

    async def _decode_single(self, chunk_data: Any, chunk_spec: Any) -> Any:
        _check(self.codec, self.most, chunk_data.to_bytes())
        return chunk_data

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: Any) -> int:
        return input_byte_length


@dataclass(frozen=True)
class _OlderBound:
    """The size check for Zarr 2, whose codecs have another interface."""

    codec: str
    most: int
    codec_id = _NAME

    @classmethod
    def from_config(cls, config: Any) -> Self:
        return cls(**config)

    def get_config(self) -> dict[str, Any]:
        return {"id": _NAME, **asdict(self)}

    def decode(self, data: Any, out: Any = None) -> Any:
        _check(self.codec, self.most, bytes(data))
        return data

    encode = decode


register_codec(_NAME, _Bound)
numcodecs.register_codec(_OlderBound)


def _bounded(codecs: Iterable[dict[str, Any]], most: int) -> Iterator[dict[str, Any]]:
    """Adds a size check after each codec that needs one. Decoding runs backwards, so the check comes first."""
    for each in codecs:
        codec = str(each.get("id") or each["name"]).removeprefix("numcodecs.")
        if codec == "sharding_indexed":
            inner = list(_bounded(each["configuration"]["codecs"], most))
            each = each | {"configuration": each["configuration"] | {"codecs": inner}}
        yield each
        if codec in unpacking.CODECS or codec in _COUNTED:
            settings = {"codec": codec, "most": most}
            yield {"id": _NAME, **settings} if "id" in each else {"name": _NAME, "configuration": settings}


def with_bounds(document: dict[str, Any], most: int) -> dict[str, Any]:
    """An array's metadata, under which no chunk unpacks to more than `most` bytes."""
    if "codecs" in document:
        return document | {"codecs": list(_bounded(document["codecs"], most))}
    codecs = filter(None, (*(document.get("filters") or ()), document["compressor"]))
    return document | {"filters": list(_bounded(codecs, most)) or None, "compressor": None}
