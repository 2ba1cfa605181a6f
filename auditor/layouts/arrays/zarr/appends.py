"""What an append must leave as it was: the values that a chunk held before it filled up, and the attributes."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from blake3 import blake3

from auditor.core.damage import unsupported
from auditor.core.rewrites import OPAQUE, Rows
from auditor.layouts.arrays.zarr.chunk_store import ChunkFiles
from auditor.layouts.arrays.zarr.reader import Source
from auditor.readers import row_hashes
from auditor.readers.arrays.chunked import Chunked
from auditor.readers.arrays.regions import pieces
from auditor.readers.compression import content_of
from auditor.readers.reading import Reading
from auditor.readers.text.json_stream import JsonStream
from auditor.storage.stream import Stream


def of_attributes(stream: Stream, before: bytes | None) -> Rows:
    """Hashes only the attributes: another rule checks the rest of an array's metadata."""
    document = JsonStream(content_of(stream)).value()
    if isinstance(document, dict) and stream.entry.name.endswith("zarr.json"):
        document = document.get("attributes")
    return row_hashes.compared(row_hashes.of_member("attributes", document), before)


def _digest(reading: Reading, array: Chunked, bounds: Sequence[tuple[int, int]], fill: Any = None) -> str:
    """A digest of the array's values within `bounds`, or of `fill` repeated over that region."""
    digest = blake3()
    for region in pieces(bounds, array.chunks):
        shape = [each.stop - each.start for each in region]
        values = array.read(region) if fill is None else np.full(shape, fill, array.dtype)
        digest.update(ascii(values.tolist()).encode() if array.dtype.kind in "OT" else np.asarray(values).tobytes())
        reading.progress(0)
    return digest.hexdigest(16)


def of_chunk(reading: Reading, before: bytes | None) -> Rows:
    """Describes a chunk as one row, its bounds and a digest, and compares that with `before`. Raises Damage."""
    described, place = next(
        (each, place)
        for each in reading.shard.context.arrays
        if (place := each.place_of(reading.shard.name)) is not None
    )
    array = (source := Source(reading, ChunkFiles(reading), described)).chunked()
    if not array.has_values:
        raise unsupported("cannot be decoded")
    ends = zip(place, described.steps, described.shape, strict=True)
    bounds = [(at * step, min((at + 1) * step, end)) for at, step, end in ends]
    now = json.dumps([bounds, _digest(reading, array, bounds)]).encode()
    if before is None or before == OPAQUE:
        return Rows(now)
    old_bounds, old_digest = json.loads(before)
    fits = len(old_bounds) == len(bounds) and all(
        a == c and b <= d for (a, b), (c, d) in zip(old_bounds, bounds, strict=True)
    )
    old_digest = old_digest or _digest(reading, array, old_bounds, source.fill_value())
    return Rows(now, int(not (fits and _digest(reading, array, old_bounds) == old_digest)))
