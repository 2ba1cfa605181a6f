"""Arrays whose rows belong together, such as inputs and labels, read in step."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from auditor.core.damage import Damage, library_errors, too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.plan import Array
from auditor.core.vocabulary import Code
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES, MAX_BLOCK_BYTES, Block, Table
from auditor.storage.stream import Stream


@dataclass
class OpenArray:
    """An array whose header has been read. `take` gives its next bytes, and fewer only where they end."""

    role: str
    file: str
    label: str  # for messages: the file, or a member of it
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    take: Callable[[int], bytes]
    seek: Callable[[int], object] | None = None  # given for column-major data; counts from the first value
    errors: tuple[type[Exception], ...] = ()  # what `take` raises for bad input
    done: int = 0
    broken: bool = False

    @property
    def rows(self) -> int:
        return self.shape[0] if self.shape else 1

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize

    def read(self, size: int, at: int | None = None) -> bytes:
        with library_errors(f"its data{self.label}", also=self.errors):
            if self.seek and at is not None:
                self.seek(at)
            return self.take(size)

    def next_rows(self, count: int, decode: bool) -> tuple[int, Any]:
        count = min(count, self.rows - self.done)
        if self.seek and decode and self.row_bytes:
            return self._next_of_each_column(count)
        data = self.read(count * self.row_bytes)
        count = len(data) // self.row_bytes if self.row_bytes else count
        if not decode:
            return count, None
        return count, np.ndarray((count, *self.shape[1:]), self.dtype, data)

    def _next_of_each_column(self, count: int) -> tuple[int, Any]:
        width, pieces = self.dtype.itemsize, []
        if count == self.rows:
            pieces.append(self.read(count * self.row_bytes))
        for column in range(0 if pieces else self.row_bytes // width):
            pieces.append(self.read(count * width, at=(column * self.rows + self.done) * width))
        if len(data := b"".join(pieces)) < count * self.row_bytes:
            return 0, None
        return count, np.ndarray((count, *self.shape[1:]), self.dtype, data, order="F")


def read_arrays(reading: Reading, source_of: Callable[[Reading, Stream, Array], OpenArray]) -> Iterator[Block]:
    """Reads a shard's arrays in step. One without a role is only checked: it has no row for each record."""
    arrays = reading.shard.arrays or (Array("array", reading.shard.name),)
    with ExitStack() as stack:
        streams = {entry.name: stack.enter_context(reading.opened(entry)) for entry in reading.shard.files}
        sources = []
        for array in arrays:
            if stream := streams[array.file]:
                with reading.reporting(array.file):
                    sources.append(source_of(reading, stream, array))
        rows = [source for source in sources if source.role]
        yield from _read_in_step(reading, rows, counted=len(rows) == sum(bool(array.role) for array in arrays))
        for extra in (source for source in sources if not source.role):
            yield from _read_in_step(reading, [extra], counted=False)


def _read_in_step(reading: Reading, sources: Sequence[OpenArray], *, counted: bool) -> Iterator[Block]:
    """Reads every source to its end. A record is a row that all of them have."""
    if not sources:
        return
    decode = reading.options.records and counted
    row_bytes = sum(source.row_bytes for source in sources)
    if row_bytes > MAX_RECORD_BYTES:
        reading.damaged(sources[0].file, too_large("rows", MAX_RECORD_BYTES))
        return
    if counted:
        _compare(reading, sources)
    budget = 8 * MAX_BLOCK_BYTES if decode and any(source.seek for source in sources) else 4 * BLOCK_BYTES
    step, first = max(1, budget // max(row_bytes, 16)), 0
    while any(not source.broken and source.done < source.rows for source in sources):
        pieces = [_advance(reading, source, step, decode) for source in sources]
        count = min(count for count, _ in pieces)
        reading.records += count if counted else 0
        if count and decode:
            columns = {source.role: array[:count] for source, (_, array) in zip(sources, pieces, strict=True)}
            yield Table(sources[0].file, first, count, columns)
        first += count
    for source in sources:
        _expect_end(reading, source)


def _described(name: str, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Iterator[str]:
    """Describes an array's type and shape, a structured one field by field: its own name gives only its width."""
    for field in sorted(dtype.names or ()):
        yield from _described(f"{name}/{field}", dtype[field].base, (*shape, *dtype[field].shape))
    if not dtype.names:
        yield f"{name}: {'text' if dtype.kind in 'SU' else dtype.name} {list(shape)}"


def _compare(reading: Reading, sources: Sequence[OpenArray]) -> None:
    reading.schema = tuple(text for each in sources for text in _described(each.role, each.dtype, each.shape[1:]))
    for source in sources[1:]:
        if source.rows != sources[0].rows:
            what = f"has {source.rows} rows{source.label}, but its companion `{sources[0].role}` has {sources[0].rows}."
            reading.report(Code.SHARD_SIZE_MISMATCH, source.file, what, advice="Restore the one that is wrong.")


def _advance(reading: Reading, source: OpenArray, step: int, decode: bool) -> tuple[int, Any]:
    wanted, count, array = min(step, source.rows - source.done), 0, None
    if source.broken or not wanted:
        return 0, None
    try:
        count, array = source.next_rows(wanted, decode)
        source.done += count
        if count < wanted:
            what = f"ends after {source.done} of the {source.rows} rows that its header promises{source.label}."
            raise Damage(Code.FILE_TRUNCATED, what, complete=True)
    except Damage as damage:
        source.broken, damage.record = True, source.done
        reading.damaged(source.file, damage)
    return count, array


def _expect_end(reading: Reading, source: OpenArray) -> None:
    """Reports extra bytes. Reading to the very end also makes zip and gzip verify their checksums."""
    with reading.reporting(source.file):
        if not source.broken and source.read(1):
            what = f"has more bytes than its header promises{source.label}."
            raise Damage(Code.FILE_CORRUPT, what, record=source.rows)
