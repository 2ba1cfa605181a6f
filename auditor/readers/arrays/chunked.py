"""Arrays that are stored in chunks, as HDF5's and Zarr's are. Every chunk is read, a few at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_EXPANDED_BYTES, MAX_EXPANSION, MAX_RECORD_BYTES, most_unpacked_bytes
from auditor.core.vocabulary import Code
from auditor.readers.arrays import array_columns
from auditor.readers.arrays.regions import Region, pieces
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES, Block, Table

_REGION_BYTES = 4 * BLOCK_BYTES
_MOST_CHUNKS = 1024  # in a region
_WIDEST_BAND = 64 * BLOCK_BYTES  # bytes. A larger row of chunks is assembled only if a feature asks for it
_NARROWED_TO = 16  # parts at each step of locating damage
_ROWS_SAMPLED = 512
_MOST_ROWS = 1 << 16


@dataclass
class Chunked:
    name: str
    file: str  # for findings
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    chunks: tuple[int, ...]  # the least that is worth reading at once
    item_bytes: int
    read: Callable[[Region], Any]  # raises Damage
    blame: Callable[[Region, Damage], None]  # reports damage, once it is located
    to_verify: Callable[[int, int], Iterable[Region]] | None = None  # the regions to read, if not all
    has_values: bool = True  # False if we lack its decoder

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.item_bytes

    def regions(self, start: int, stop: int) -> Iterator[Region]:
        """Yields regions of whole chunks that cover these rows. `start` must be a chunk's first row."""
        return self.regions_in([(start, stop), *((0, each) for each in self.shape[1:])] if self.shape else [])

    def regions_in(self, bounds: Sequence[tuple[int, int]]) -> Iterator[Region]:
        steps = list(self.chunks)
        room = _REGION_BYTES // max(1, math.prod(steps) * self.item_bytes)
        room = max(1, room if math.prod(steps) == 1 else min(room, _MOST_CHUNKS))
        for axis in reversed(range(len(steps))):
            times = max(1, min(room, -((bounds[axis][0] - bounds[axis][1]) // steps[axis])))
            steps[axis], room = steps[axis] * times, room // times
        if all(low < high for low, high in bounds):
            yield from pieces(bounds, steps)


def require_small_chunks(name: str, chunks: Sequence[int], item_bytes: int) -> None:
    if math.prod(chunks) * item_bytes > MAX_RECORD_BYTES:
        raise too_large(f"chunks in `{name}`", MAX_RECORD_BYTES)


def _parts(reading: Reading, array: Chunked, region: Region) -> Iterator[tuple[Region, Any]]:
    """Yields the region with its values. A damaged one is split into runs of rows, with None for the damaged runs."""
    reading.progress(0)
    try:
        values = array.read(region)
    except Damage as damage:
        if damage.code not in (Code.FILE_CORRUPT, Code.UNREADABLE):
            raise
        rows, height = range(region[0].start, region[0].stop) if region else range(0), (array.chunks or (1,))[0]
        step = height * -(-len(rows) // (height * _NARROWED_TO))
        if len(rows) <= height:
            array.blame(region, damage)
            yield region, None
            return
        for start in rows[::step]:
            yield from _parts(reading, array, (slice(start, min(start + step, rows.stop)), *region[1:]))
    else:
        yield region, values


def verify(reading: Reading, array: Chunked, start: int = 0, stop: int | None = None) -> list[range]:
    """Returns the rows that are damaged."""
    stop = (array.shape or (1,))[0] if stop is None else stop
    damaged = list[range]()
    for region in () if reading.options.sampling else (array.to_verify or array.regions)(start, stop):
        lost = (part for part, values in _parts(reading, array, region) if values is None)
        damaged += (range(part[0].start, part[0].stop) if part else range(1) for part in lost)
    return damaged


class _Cursor:
    """Hands out an array's rows in order, and reads each chunk once."""

    def __init__(self, reading: Reading, array: Chunked, rows: range, damaged: list[range]) -> None:
        self._reading, self._array, self._damaged = reading, array, damaged
        self._next, self._stop = rows.start, rows.stop
        self._held = np.zeros((0, *array.shape[1:]), array.dtype)

    def _band(self, wanted: int) -> Any:
        array, start = self._array, self._next
        self._next = min(self._stop, start + -(-wanted // array.chunks[0]) * array.chunks[0])
        band = np.zeros((self._next - start, *array.shape[1:]), array.dtype)
        parts = (each for region in array.regions(start, self._next) for each in _parts(self._reading, array, region))
        for region, values in parts:
            if values is None:
                self._damaged.append(range(region[0].start, region[0].stop))
            else:
                band[(slice(region[0].start - start, region[0].stop - start), *region[1:])] = values
        return band

    def take(self, count: int) -> Any:
        if len(self._held) < count:
            band = self._band(count - len(self._held))
            self._held = np.concatenate([self._held, band]) if len(self._held) else band
        taken, self._held = self._held[:count], self._held[count:]
        return taken


def _is_declared(reading: Reading, array: Chunked) -> bool:
    return any(f"{each}/".startswith(f"{array.name}/") for each in reading.options.names)


def _is_wanted(reading: Reading, array: Chunked, band_rows: int, rows: int) -> bool:
    """Whether to yield the array's values. Raises Damage if it is declared but too large."""
    declared = _is_declared(reading, array)
    if not (reading.options.records and array.has_values):
        return False
    most = most_unpacked_bytes(reading.shard.size)
    if declared and band_rows * array.row_bytes > MAX_RECORD_BYTES:
        raise too_large(f"rows of chunks in `{array.name}`", MAX_RECORD_BYTES)
    if declared and rows * array.row_bytes > most:
        raise too_large(f"values in `{array.name}` that grow over {MAX_EXPANSION} times, and so", most)
    return declared or (band_rows * array.row_bytes <= _WIDEST_BAND and rows * array.row_bytes <= most)


def _sound_runs(rows: range, damaged: Iterable[range]) -> Iterator[range]:
    at = rows.start
    for gap in sorted((each for each in damaged if each.stop > rows.start), key=lambda each: each.start):
        if at < min(gap.start, rows.stop):
            yield range(at, min(gap.start, rows.stop))
        at = max(at, gap.stop)
    if at < rows.stop:
        yield range(at, rows.stop)


def read_rows(reading: Reading, arrays: Sequence[Chunked], rows: range, file: str) -> Iterator[Block]:
    """Each row is a record, and counts if it is sound in every array."""
    if rows.stop - rows.start > most_unpacked_bytes(reading.shard.size):
        raise too_large(f"{rows.stop - rows.start} rows, nearly all unwritten, and so is", MAX_EXPANDED_BYTES)
    wanted = [each for each in arrays if _is_wanted(reading, each, min(each.chunks[0], len(rows)), len(rows))]
    others = (each for each in arrays if not any(each is own for own in wanted))
    damaged = [gap for each in others for gap in verify(reading, each, rows.start, rows.stop)]
    if not reading.options.records:
        reading.records += sum(map(len, _sound_runs(rows, damaged)))
        return
    cursors = {each.name: _Cursor(reading, each, rows, damaged) for each in wanted}
    most = _ROWS_SAMPLED if reading.options.sampling else _MOST_ROWS
    step = max(1, min(most, _REGION_BYTES // (1 + sum(each.row_bytes for each in wanted))))
    for start in rows[::step]:
        window = range(start, min(start + step, rows.stop))
        values = {name: cursor.take(len(window)) for name, cursor in cursors.items()}
        for run in _sound_runs(window, damaged):
            own = slice(run.start - start, run.stop - start)
            reading.records += len(run)
            yield Table(
                file, run.start, len(run), {name: array_columns.of_array(each[own]) for name, each in values.items()}
            )
        damaged[:] = [each for each in damaged if each.stop > window.stop]


def _whole(reading: Reading, array: Chunked) -> Any:
    """All of the array's values, or None if it is damaged."""
    if not array.shape:
        ((_, value),) = _parts(reading, array, ())
        return None if value is None else np.asarray(value, array.dtype)
    damaged = list[range]()
    values = _Cursor(reading, array, range(array.shape[0]), damaged).take(array.shape[0])
    return None if damaged else values


def read_as_one(reading: Reading, arrays: Iterable[Chunked], file: str) -> Iterator[Block]:
    """Reads the arrays as one record, which has the feature `file` and those that are declared."""
    columns, is_sound = {"file": np.array([file.encode(errors="replace")])}, True
    for array in arrays:
        rows = (array.shape or (1,))[0]
        if not (_is_declared(reading, array) and _is_wanted(reading, array, rows, rows)):
            is_sound &= not verify(reading, array)
        elif (values := _whole(reading, array)) is None:
            is_sound = False
        else:
            columns[array.name] = array_columns.of_array(values[np.newaxis])
    reading.records += is_sound
    if is_sound and reading.options.records:
        yield Table(file, 0, 1, columns)


def without_decoder(reading: Reading, array: Chunked, why: str, advice: str | None) -> Chunked:
    """Marks an array as counted but not decoded. `why` continues a sentence that starts with the array's name."""
    what = f"has the array `{array.name}`, which {why}, so its values were not checked."
    if _is_declared(reading, array) and reading.options.records:
        raise Damage(Code.AMBIGUOUS, what, advice)
    reading.report(Code.ODDITY, array.file, what, advice=advice)
    array.has_values, array.to_verify = False, lambda start, stop: ()
    return array


def schema_of(arrays: Sequence[Chunked]) -> tuple[str, ...]:
    """Describes the arrays without lengths, which vary in medical scans, or a lone array's name, often its file's."""

    def described(array: Chunked) -> str:
        kind = "text" if array.dtype.kind in "SUT" else "fields" if array.dtype.names else array.dtype.name
        return f"{array.name if len(arrays) > 1 else 'a lone array'}: {kind}, {len(array.shape)}-D"

    return tuple(sorted(map(described, arrays)))
