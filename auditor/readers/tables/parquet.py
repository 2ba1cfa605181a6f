"""Parquet. Every page is decompressed and decoded, since few writers store checksums."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow.parquet as pq

from auditor.core.damage import RESTORE, Damage, library_errors
from auditor.core.vocabulary import Code
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.arrow_schema import describe, is_row_number
from auditor.readers.records.blocks import Block
from auditor.readers.records.columns import arrow_leaf
from auditor.readers.tables.arrow_batches import Batches, Verified, check_is_one_file
from auditor.readers.tables.row_groups import RowGroups
from auditor.storage.stream import Stream

_MAGIC = b"PAR1"
_SIGNATURE_BYTES = 28  # that follow a plain footer where columns are encrypted
_BYTES_ALONE = "Set `format: files` to guard its bytes alone."

Inspect = Callable[[Any, int], None]
"""Called with each batch and the number of its first row."""

Select = Callable[[Any, int], Any]
"""Called like Inspect, and returns the rows that count."""


def read(reading: Reading, inspect: Inspect | None = None, select: Select | None = None) -> Iterator[Block]:
    with reading.opened(reading.shard.files[0]) as stream:
        if stream:
            with library_errors("its footer"):
                file = _open(reading, stream)
                schema = file.schema_arrow
                groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            reading.schema, batches, first = describe(schema), Batches(reading, inspect, select), 0
            row_groups = RowGroups(stream, file, sampling=reading.options.sampling)
            decoded = row_groups.every(reading.threads, with_values=batches.needs_values)
            for index, (group, own) in enumerate(zip(groups, decoded, strict=True)):
                try:
                    yield from _row_group(reading, index, group.num_rows, own, first, batches)
                except Damage as damage:
                    damage.record = first
                    if damage.code is not Code.FILE_CORRUPT:
                        raise
                    reading.damaged(stream.entry.name, damage)
                first += group.num_rows
            if first != file.metadata.num_rows:
                what = f"has {first} rows in its row groups, but its footer says {file.metadata.num_rows}."
                reading.report(Code.SHARD_SIZE_MISMATCH, stream.entry.name, what, advice=RESTORE)
            check_is_one_file(stream, max((each.stop for each in row_groups.spans), default=0), _MAGIC)


def rows_of(reading: Reading, stream: Stream, *, vectors: bool = True) -> Iterator[dict[str, Any]]:
    """Yields the rows as Python values, of which `vectors` are the costly ones. Raises Damage."""
    with library_errors("it", also=(OverflowError,)):
        file = _open(reading, stream)
        fields = (pair for pair in enumerate(file.schema_arrow) if vectors or not _is_a_vector(pair[1].type))
        wanted = [at for at, field in fields if not is_row_number(field)]
        for batches in RowGroups(stream, file).every(1, with_values=True):
            for _, part in (pair for each in batches for pair in each.slices()):
                reading.progress(0)
                yield from part.select(wanted).to_pylist()


def _is_a_vector(kind: Any) -> bool:
    leaf, lists = arrow_leaf(kind)
    return leaf in ("int", "float") and bool(lists)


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
    file = pq.ParquetFile(stream)
    stream.seek(stream.size - 8)
    if int.from_bytes(stream.read(4), "little") == file.metadata.serialized_size + _SIGNATURE_BYTES:
        # pyarrow would abort the process on reading an encrypted column.
        raise Damage(Code.UNREADABLE, "has encrypted columns.", _BYTES_ALONE)
    return file


def _row_group(
    reading: Reading, index: int, stated: int, own: Iterator[Verified], first: int, batches: Batches
) -> Iterator[Block]:
    rows = 0
    for each in own:
        yield from batches.blocks(each, first + rows)
        rows += each.batch.num_rows
        reading.progress(0)
    if rows != stated:  # a damaged page header loses rows without an error
        what = f"gave {rows} rows in row group {index}, but its footer says {stated}."
        reading.report(Code.SHARD_SIZE_MISMATCH, reading.shard.name, what, first, advice=RESTORE)
