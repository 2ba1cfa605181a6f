"""A run of a store's rows, or some chunks of one array."""

import json
import math
import re
import warnings
import zlib
from collections.abc import Iterator
from lzma import LZMAError
from typing import Any

import numpy as np
import zarr
from zarr.storage import StorePath

from auditor.core.damage import Damage, library_errors
from auditor.core.errors import Unreadable
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.text import brief
from auditor.core.vocabulary import Code
from auditor.layouts.arrays.zarr.bounds import with_bounds
from auditor.layouts.arrays.zarr.chunk_store import ArrayStore, ChunkFiles
from auditor.layouts.arrays.zarr.layout import Part
from auditor.layouts.arrays.zarr.metadata import Described
from auditor.readers.arrays import chunked
from auditor.readers.arrays.chunked import Chunked
from auditor.readers.arrays.regions import Region, pieces
from auditor.readers.arrays.unpacking import most_for
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block

_REJECTIONS = (RuntimeError, zlib.error, LZMAError, IndexError, OverflowError, SystemError)
_PICKLE = re.compile(r'"(id|name)": "(numcodecs\.)?pickle"')
_LEAST_FOR_A_VALUE = 1024  # bytes, where its length varies


class Source:
    def __init__(self, reading: Reading, files: ChunkFiles, described: Described) -> None:
        self._reading, self._files, self._described = reading, files, described
        self._own = {place: name for name in files.entries if (place := described.place_of(name)) is not None}
        self._array: Any = None
        self._blamed: set[str] = set()

    def chunked(self) -> Chunked:
        each = self._described
        made = Chunked(each.name, each.file, each.shape, np.dtype("u1"), each.steps, 1, self._read, self._blame)
        if _PICKLE.search(each.document):
            return self._undecoded(made, "holds pickles, and loading them can run code")
        try:
            self._open()
        except Exception as error:  # whatever the library does not know
            return self._undecoded(made, f"cannot be decoded here ({brief(error, 150)})")
        made.dtype, made.chunks = self._array.dtype, tuple(size or 1 for size in self._array.chunks)
        made.item_bytes = _LEAST_FOR_A_VALUE if made.dtype.kind in "OT" else made.dtype.itemsize
        chunked.require_small_chunks(each.name, made.chunks, made.dtype.itemsize)
        made.to_verify = lambda start, stop: self._stored(made, start, stop)
        return made

    def fill_value(self) -> Any:
        return 0 if self._array.fill_value is None else self._array.fill_value

    def _open(self) -> None:
        document, folder = json.loads(self._described.document), self._described.file.rpartition("/")[0]
        store = StorePath(ArrayStore(self._files, f"{folder}/" if folder else ""))
        with warnings.catch_warnings(action="ignore"):
            dtype = zarr.Array.from_dict(store, document).dtype
            varies = dtype.kind in "OT"
            most = MAX_RECORD_BYTES if varies else most_for(math.prod(self._described.steps) * dtype.itemsize)
            self._array = zarr.Array.from_dict(store, with_bounds(document, most))

    def _undecoded(self, array: Chunked, why: str) -> Chunked:
        self._reading.unparsed += self._own.values()
        return chunked.without_decoder(self._reading, array, why, None)

    def _stored(self, array: Chunked, start: int, stop: int) -> Iterator[Region]:
        """The regions that this shard has files for."""
        each = self._described
        if not each.shape:
            yield from [()] * len(self._own)
            return
        if len(self._own) >= -((start - stop) // each.steps[0]) * math.prod(each.grid[1:]):
            yield from array.regions(start, stop)
            return
        for place in self._own:
            ends = zip(place, each.steps, each.shape, strict=True)
            yield from array.regions_in([(at * step, min((at + 1) * step, end)) for at, step, end in ends])

    def _read(self, region: Region) -> Any:
        try:
            with library_errors(f"a chunk of `{self._described.name}`", also=_REJECTIONS):
                return self._array[region]
        except Unreadable as error:
            raise Damage(Code.UNREADABLE, f"cannot be read: {error}.", None) from None

    def _blame(self, region: Region, _: Damage) -> None:
        """Finds which files of a failed region are damaged, by reading each one separately."""
        self._reading.complete, steps = False, self._described.steps
        for piece in pieces([(each.start, each.stop) for each in region], steps):
            place = tuple(each.start // step for each, step in zip(piece, steps, strict=True))
            name = self._own.get(place, self._described.file)
            try:
                self._read(piece)
            except Damage as damage:
                damage.record = piece[0].start if piece else None
                if name not in self._files.unusable and name not in self._blamed:
                    self._reading.damaged(name, damage)
                self._blamed.add(name)


def read(reading: Reading) -> Iterator[Block]:
    part: Part = reading.shard.context
    files = ChunkFiles(reading)
    with reading.reporting(part.arrays[0].file):
        arrays = [Source(reading, files, each).chunked() for each in part.arrays]
        if part.is_the_record:
            yield from chunked.read_as_one(reading, arrays, part.store)
        elif part.rows is not None:
            reading.schema = chunked.schema_of(arrays)
            yield from chunked.read_rows(reading, arrays, part.rows, part.store)
        else:
            chunked.verify(reading, arrays[0])
    files.digest_the_rest()
