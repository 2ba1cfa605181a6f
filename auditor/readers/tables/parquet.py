"""Parquet. Every page is decompressed and decoded, since few writers store checksums."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from auditor.core.damage import RESTORE, Damage, library_errors, library_items, too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.vocabulary import Code
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.arrow_schema import describe, is_row_number
from auditor.readers.records.blocks import MAX_BLOCK_BYTES, Block
from auditor.readers.tables.arrow_batches import Batches
from auditor.storage.stream import Stream

_MAGIC = b"PAR1"
_SIGNATURE_BYTES = 28  # that follow a plain footer where columns are encrypted
_BYTES_ALONE = "Set `format: files` to guard its bytes alone."
_MOST_ROWS = 1 << 14
_WORST_BATCH_BYTES = 256 << 20  # if every row held the longest value of each dictionary
_USUAL_PAGE_BYTES = 1 << 20
_WHOLE_GROUP_BYTES = 128 << 20  # up to here a row group is fetched in file order, so its bytes are read once

Inspect = Callable[[Any, int], None]
"""Called with each batch and the number of its first row."""

Select = Callable[[Any, int], Any]
"""Called like Inspect, and returns the rows that count."""


class _Pooled:
    """Reads into pyarrow's pooled memory, which avoids clearing and copying bytes. pyarrow prefers `read_buffer`."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def read_buffer(self, size: int) -> Any:
        buffer = pa.allocate_buffer(max(0, min(size, self._stream.size - self._stream.tell())))
        return buffer.slice(0, self._stream.readinto(buffer) if buffer.size else 0)


def read(reading: Reading, inspect: Inspect | None = None, select: Select | None = None) -> Iterator[Block]:
    with reading.opened(reading.shard.files[0]) as stream:
        if stream:
            with library_errors("its footer"):
                file = _open(reading, stream)
                schema = file.schema_arrow
                groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            reading.schema, batches, first = describe(schema), Batches(reading, inspect, select), 0
            for index, group in enumerate(groups):
                try:
                    yield from _row_group(reading, stream, file, index, first, batches)
                except Damage as damage:
                    damage.record = first
                    if damage.code is not Code.FILE_CORRUPT:
                        raise
                    reading.damaged(stream.entry.name, damage)
                first += group.num_rows
            if first != file.metadata.num_rows:
                what = f"has {first} rows in its row groups, but its footer says {file.metadata.num_rows}."
                reading.report(Code.SHARD_SIZE_MISMATCH, stream.entry.name, what, advice=RESTORE)


def rows_of(reading: Reading, stream: Stream) -> Iterator[dict[str, Any]]:
    """Yields the rows as Python values. Raises Damage."""
    with library_errors("it", also=(OverflowError,)):
        file = _open(reading, stream)
        wanted = [field.name for field in file.schema_arrow if not is_row_number(field)]
        for index in range(file.num_row_groups):
            for batch in file.iter_batches(_rows_at_once(stream, file, index), [index], wanted, use_threads=False):
                reading.progress(0)
                yield from batch.to_pylist()


def _open(reading: Reading, stream: Stream) -> Any:
    head = stream.head(HEAD_BYTES)
    if head.startswith(b"PARE"):
        raise Damage(Code.UNREADABLE, "is encrypted.", _BYTES_ALONE)
    if not _MAGIC.startswith(head[:4]):
        raise reading.not_a("a Parquet file", head)
    stream.seek(max(4, stream.size - 4))
    if stream.read(4) != _MAGIC:
        what = f"ends at byte {stream.size} without a Parquet footer."
        raise Damage(Code.FILE_TRUNCATED, what, offset=stream.size)
    options = {"page_checksum_verification": True, "pre_buffer": False}
    file = pq.ParquetFile(_Pooled(stream), **options)
    stream.seek(stream.size - 8)
    if int.from_bytes(stream.read(4), "little") == file.metadata.serialized_size + _SIGNATURE_BYTES:
        # pyarrow would abort the process on reading an encrypted column.
        raise Damage(Code.UNREADABLE, "has encrypted columns.", _BYTES_ALONE)
    sizes = (file.metadata.row_group(index).total_byte_size for index in range(file.num_row_groups))
    if max(sizes, default=0) > _WHOLE_GROUP_BYTES:
        return pq.ParquetFile(stream, metadata=file.metadata, buffer_size=1 << 20, **options)
    return file


def _longest_in_dictionary(stream: Stream, file: Any, index: int, path: str) -> int:
    import pyarrow.compute as pc

    options = {"read_dictionary": [path], "buffer_size": 1 << 16, "pre_buffer": False}
    firsts = pq.ParquetFile(stream, metadata=file.metadata, **options).iter_batches(1, [index], [path], False)
    pending, longest = [column for batch in islice(firsts, 1) for column in batch.columns], 0
    while pending:
        column = pending.pop()
        if pa.types.is_dictionary(column.type):
            longest = max(longest, pc.max(pc.binary_length(column.dictionary)).as_py() or 0)
        elif pa.types.is_struct(column.type):
            pending += column.flatten()
        elif hasattr(column, "values"):
            pending.append(column.values)
    return longest


def _widest_value(stream: Stream, file: Any, index: int, at: int) -> int:
    """How large one value of a column can become, where its stored size says nothing of that."""
    chunk, column = file.metadata.row_group(index).column(at), file.schema.column(at)
    if column.physical_type != "BYTE_ARRAY":
        return max(8, column.length)
    if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each value may repeat the one before it
        return min(int(chunk.total_uncompressed_size), _USUAL_PAGE_BYTES) // 8
    if chunk.total_uncompressed_size * _MOST_ROWS <= _WORST_BATCH_BYTES:
        return int(chunk.total_uncompressed_size)
    if not any("DICTIONARY" in each for each in chunk.encodings):
        return 8
    dictionary = chunk.data_page_offset - chunk.dictionary_page_offset if chunk.has_dictionary_page else 0
    # Reading the dictionary costs a second read. Skip it if the writer abandoned it, since then few values repeat.
    gave_up = _USUAL_PAGE_BYTES // 8 <= dictionary <= chunk.total_compressed_size // 3
    return 8 if gave_up else _longest_in_dictionary(stream, file, index, chunk.path_in_schema)


def _rows_at_once(stream: Stream, file: Any, index: int) -> int:
    group = file.metadata.row_group(index)
    rows = max(1, group.num_rows)
    row_bytes = max(0, group.total_byte_size) // rows + 1
    values = [group.column(at).num_values // rows + 1 for at in range(group.num_columns)]
    if max(row_bytes, 8 * sum(values)) > MAX_RECORD_BYTES:
        raise too_large("rows", MAX_RECORD_BYTES)
    with library_errors(f"row group {index}"):
        worst = sum(count * _widest_value(stream, file, index, at) for at, count in enumerate(values))
    return max(1, min(_MOST_ROWS, MAX_BLOCK_BYTES // row_bytes, _WORST_BATCH_BYTES // max(1, worst)))


def _row_group(
    reading: Reading, stream: Stream, file: Any, index: int, first: int, batches: Batches
) -> Iterator[Block]:
    group, rows, what = file.metadata.row_group(index), 0, f"row group {index}"
    step = _rows_at_once(stream, file, index)
    with library_errors(what):
        decoded = file.iter_batches(step, row_groups=[index], use_threads=False)
    for batch in library_items(what, decoded):
        yield from batches.blocks(batch, first + rows, what)
        rows += batch.num_rows
        reading.progress(0)
    if rows != group.num_rows:  # a damaged page header loses rows without an error
        what = f"gave {rows} rows in row group {index}, but its footer says {group.num_rows}."
        reading.report(Code.SHARD_SIZE_MISMATCH, reading.shard.name, what, first, advice=RESTORE)
