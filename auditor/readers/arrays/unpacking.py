"""How large a compressed chunk becomes. Zarr's and HDF5's libraries allocate whatever its bytes ask for."""

import struct
from collections.abc import Sequence

from auditor.core.limits import MAX_RECORD_BYTES
from auditor.readers.compression import decompressor_for, zstd_module

MOST_DEFLATE_EXPANSION = 1032
_STREAMED = {"zlib": "zlib", "gzip": "gzip", "zstd": "zstd", "bz2": "bz2", "lzma": "xz"}
_STATED_SIZE = {"blosc": "<4xI", "lz4": "<I", "szip": "<I", "hdf5-lz4": ">Q"}
CODECS = frozenset({*_STREAMED, *_STATED_SIZE})
_STEP = 1 << 20


def most_for(chunk_bytes: int) -> int:
    """The most bytes that a chunk may unpack to, with room for a filter that widens the values."""
    return min(MAX_RECORD_BYTES, 8 * chunk_bytes + (1 << 16))


def unpacks_past(codecs: Sequence[str], data: bytes, most: int) -> bool:
    """Whether the data unpacks past `most` bytes, with `codecs` in decoding order. The library rejects bad data."""
    codec, *inner = codecs
    if layout := _STATED_SIZE.get(codec):
        return len(data) >= struct.calcsize(layout) and struct.unpack_from(layout, data)[0] > most
    if not inner and _surely_fits(codec, data, most):
        return False
    size, pieces = 0, list[bytes]()
    while data:  # a member or a frame at a time
        decompressor, rejection = decompressor_for(_STREAMED[codec])
        try:
            while not decompressor.eof and ((piece := decompressor.decompress(data, _STEP)) or data):
                data, size = b"", size + len(piece)
                if size > most:
                    return True
                pieces += [piece] if inner else []
        except rejection:
            break
        data = decompressor.unused_data.lstrip(b"\0") if decompressor.eof else b""
    return bool(inner) and unpacks_past(inner, b"".join(pieces), most)


def inflated(data: bytes, size: int) -> bytes | None:
    """Decompresses a zlib stream. None unless it is valid and holds exactly `size` bytes."""
    decompressor, rejection = decompressor_for("zlib")
    try:
        whole: bytes = decompressor.decompress(data, size + 1)
    except rejection:
        return None
    return whole if decompressor.eof and len(whole) == size else None


def _surely_fits(codec: str, data: bytes, most: int) -> bool:
    if codec != "zstd":
        return codec in ("zlib", "gzip") and MOST_DEFLATE_EXPANSION * len(data) <= most
    zstd = zstd_module()
    try:
        stated = zstd.get_frame_info(data).decompressed_size
        return stated is not None and stated <= most and zstd.get_frame_size(data) == len(data)
    except zstd.ZstdError:
        return False
