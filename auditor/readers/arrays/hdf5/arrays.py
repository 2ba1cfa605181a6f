"""One HDF5 array, as chunks to be read."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import h5py
import numpy as np

from auditor.core.damage import Damage
from auditor.core.plan import Entry
from auditor.core.vocabulary import Code
from auditor.readers.arrays import chunked, unpacking
from auditor.readers.arrays.chunked import Chunked
from auditor.readers.arrays.hdf5 import links
from auditor.readers.arrays.hdf5.files import hdf5_errors
from auditor.readers.arrays.regions import Region, pieces
from auditor.readers.reading import Reading

_LEAST_FOR_A_VALUE = 64  # bytes, where its length varies
_CODECS = {1: "zlib", 4: "szip", 307: "bz2", 32001: "blosc", 32004: "hdf5-lz4", 32015: "zstd"}  # by filter
_HARMLESS_BYTES = 256 << 20  # a chunk that cannot unpack to more is not worth unpacking twice
_INSTALL = "Install dataset-auditor's `hdf5` extra, which has the usual filters."
_UNWRITTEN = "Loaders get the fill value there. Check that its writer finished."


def _size_of_holder(array: Any) -> int:
    """The size of the file that holds the array. Behind a link, that is not the file being read."""
    return int(h5py.h5i.get_file_id(array.id).get_filesize())


def _shifted(piece: Region, origin: Iterable[int]) -> Region:
    return tuple(slice(each.start - at, each.stop - at) for each, at in zip(piece, origin, strict=True))


class _Source:
    def __init__(self, reading: Reading, file: Entry, name: str, array: Any, filters: list[int]) -> None:
        self._reading, self._file, self._name, self._array = reading, file, name, array
        text = h5py.check_string_dtype(array.dtype)
        self._is_text = bool(text and text.length is None and text.encoding == "utf-8")
        self._filters = filters  # in the order of encoding
        self._unchecked: set[tuple[int, ...]] = set()  # starts of chunks that may unpack to too much

    def _chunks_in(self, region: Region) -> Iterator[tuple[tuple[int, ...], Region]]:
        """Yields the start of each chunk in the region, and its part of the region."""
        steps = self._array.chunks
        for piece in pieces([(each.start, each.stop) for each in region], steps):
            yield tuple(each.start - each.start % step for each, step in zip(piece, steps, strict=True)), piece

    def _inflated(self, region: Region) -> Any:
        """Inflates gzip-only numeric chunks, to avoid unpacking them twice. None leaves the region to the library."""
        dtype, steps = self._array.dtype, self._array.chunks
        if self._filters != [h5py.h5z.FILTER_DEFLATE] or dtype.kind not in "iuf":
            return None
        if self._array.id.get_type() != h5py.h5t.py_create(dtype):  # the library would convert the stored bytes
            return None
        size, values = math.prod(steps) * dtype.itemsize, np.empty([each.stop - each.start for each in region], dtype)
        for start, piece in self._chunks_in(region):
            skipped, data = self._array.id.read_direct_chunk(start) if start in self._unchecked else (True, b"")
            if skipped or not (whole := unpacking.inflated(data, size)):
                return None
            chunk = np.frombuffer(whole, dtype).reshape(steps)
            values[_shifted(piece, (each.start for each in region))] = chunk[_shifted(piece, start)]
        return values

    def _require_bounded(self, region: Region) -> None:
        """Raises if a chunk unpacks to far more than its shape holds. The library would unpack all of it."""
        most = unpacking.most_for(math.prod(self._array.chunks) * self._array.dtype.itemsize)
        for start, _ in self._chunks_in(region):
            if start in self._unchecked:
                skipped, data = self._array.id.read_direct_chunk(start)
                used = (each for at, each in enumerate(self._filters) if each in _CODECS and not skipped >> at & 1)
                if (codecs := [_CODECS[each] for each in used][::-1]) and unpacking.unpacks_past(codecs, data, most):
                    raise ValueError("a chunk unpacks to far more than its shape holds")
                self._unchecked.remove(start)

    def _harmless_size(self) -> float:
        """The largest stored size that needs no check. Deflate's ratio is bounded, and it never doubles its input."""
        if not (codecs := [_CODECS[each] for each in self._filters if each in _CODECS]):
            return math.inf
        plausible = 2 * math.prod(self._array.chunks) * self._array.dtype.itemsize + 64
        return min(plausible, _HARMLESS_BYTES / unpacking.MOST_DEFLATE_EXPANSION) if codecs == ["zlib"] else 0

    def read(self, region: Region) -> Any:
        rows = f", rows {region[0].start} to {region[0].stop - 1}" if region else ""
        with hdf5_errors(f"`{self._name}`{rows}"):
            if self._unchecked:
                if (values := self._inflated(region)) is not None:
                    return values
                self._require_bounded(region)
            return (self._array.asstr(errors="surrogateescape") if self._is_text else self._array)[region]

    def blame(self, region: Region, damage: Damage) -> None:
        damage.record = region[0].start if region else None
        self._reading.damaged(self._file.name, damage)

    def _require_inside(self, start: int, size: int) -> None:
        if start + size > _size_of_holder(self._array):
            raise Damage(Code.FILE_CORRUPT, f"places values of `{self._name}` past its own end, at byte {start}.")

    def check_plain_storage(self) -> bool:
        """Checks an array that is not chunked. Returns whether its values were written."""
        with hdf5_errors(f"the description of `{self._name}`"):
            start, size = self._array.id.get_offset(), self._array.id.get_storage_size()
            is_axis = "CLASS" in self._array.attrs  # NetCDF keeps a dimension as an array without values
        self._require_inside(start or 0, size)
        if self._array.size and not (size or is_axis):
            self._reading.report(Code.ODDITY, self._file.name, f"has no values in `{self._name}`.", advice=_UNWRITTEN)
        return bool(size)

    def check_chunks(self) -> list[tuple[int, ...]] | None:
        """Walks the chunk index. Returns the starts of the written chunks, or None if all were written."""
        array, count, end, harmless = self._array, 0, 0, self._harmless_size()
        due = math.prod(-(-length // step) for length, step in zip(array.shape, array.chunks, strict=True))

        def note(chunk: Any) -> None:
            nonlocal count, end
            count, end = count + 1, max(end, (chunk.byte_offset or 0) + chunk.size)
            if chunk.size > harmless:
                self._unchecked.add(chunk.chunk_offset)
            self._reading.progress(0)

        with hdf5_errors(f"the index of `{self._name}`"):
            array.id.chunk_iter(note)
        self._require_inside(end, 0)
        if count >= due:
            return None
        what = f"has only {count} of the {due} chunks of `{self._name}`: the others were never written."
        self._reading.report(Code.ODDITY, self._file.name, what, advice=_UNWRITTEN)
        starts = list[tuple[int, ...]]()
        with hdf5_errors(f"the index of `{self._name}`"):
            array.id.chunk_iter(lambda chunk: starts.append(chunk.chunk_offset))
        return starts

    def chunks_at(self, starts: list[tuple[int, ...]], first: int, stop: int) -> Iterator[Region]:
        ends = (stop, *self._array.shape[1:])
        for start in starts:
            if start[0] >= first and all(at < end for at, end in zip(start, ends, strict=True)):
                yield tuple(
                    slice(at, min(at + step, end))
                    for at, step, end in zip(start, self._array.chunks, ends, strict=True)
                )


def _check_raw_files(reading: Reading, file: Entry, name: str, array: Any) -> None:
    left = array.nbytes
    for path, offset, size in array.external:
        wanted, left = min(size, left), left - min(size, left)
        if wanted and (found := links.located(reading, file.name, name, path)) and found[1].size < offset + wanted:
            what = f"ends at byte {found[1].size}, but `{name}` in {file.name} needs {offset + wanted}."
            reading.damaged(found[1].name, Damage(Code.FILE_TRUNCATED, what))


def _undecoded(reading: Reading, array: Chunked, why: str, advice: str | None = None) -> Chunked:
    reading.unparsed.append(array.file)
    return chunked.without_decoder(reading, array, why, advice)


def chunked_of(reading: Reading, file: Entry, name: str, array: Any) -> Chunked:
    """Wraps an HDF5 dataset as a Chunked. Raises Damage."""
    with hdf5_errors(f"the description of `{name}`"):
        shape, layout = array.shape, array.id.get_create_plist()
        filters = [layout.get_filter(at)[0] for at in range(layout.get_nfilters())]
        stored_chunks, is_virtual, is_outside = array.chunks, array.is_virtual, bool(array.external)
        try:
            dtype = array.dtype
        except TypeError:
            dtype = None
    if dtype is None:
        nothing = Chunked(name, file.name, shape, np.dtype("u1"), (1,) * len(shape), 1, lambda _: None, lambda *_: None)
        return _undecoded(reading, nothing, "is of a type that NumPy lacks")
    source = _Source(reading, file, name, array, filters)
    varies = dtype.hasobject
    item_bytes = max(_LEAST_FOR_A_VALUE, _size_of_holder(array) // max(1, array.size)) if varies else dtype.itemsize
    chunks = stored_chunks if filters and stored_chunks and not varies else (1,) * len(shape)
    made = Chunked(name, file.name, shape, dtype, chunks, item_bytes, source.read, source.blame)
    if is_outside:
        _check_raw_files(reading, file, name, array)
        return _undecoded(reading, made, "is kept in a raw file of its own")
    if is_virtual or (reading.options.sampling and not filters):
        starts = None
    else:
        starts = source.check_chunks() if stored_chunks else None if source.check_plain_storage() else []
    if lacking := [each for each in filters if not h5py.h5z.filter_avail(each)]:
        return _undecoded(reading, made, f"needs the filter {lacking[0]}", _INSTALL)
    chunked.require_small_chunks(name, stored_chunks if filters and stored_chunks else (), dtype.itemsize)
    if not (filters or varies or is_virtual):  # any bytes are values, and the digest reads them
        made.to_verify = lambda first, stop: ()
    elif starts is not None:
        made.to_verify = lambda first, stop: source.chunks_at(starts, first, stop)
    made.has_values = h5py.check_ref_dtype(dtype) is None and not (varies and dtype.names) and not dtype.subdtype
    return made
