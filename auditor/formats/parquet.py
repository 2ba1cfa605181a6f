"""Parquet. Every page is decompressed and decoded, since few writers store checksums."""

from collections.abc import Iterator
from typing import Any

import pyarrow.parquet as pq

from auditor.formats.arrow_batches import as_block, describe
from auditor.formats.blocks import MAX_BLOCK_BYTES, Block
from auditor.formats.reading import RESTORE, Damage, Reading, library_errors, too_large
from auditor.formats.signatures import HEAD_BYTES, not_a
from auditor.model.limits import MAX_RECORD_BYTES
from auditor.model.vocabulary import Code
from auditor.storage.stream import Stream

_MAGIC = b"PAR1"
_MOST_ROWS = 1 << 14
_WHOLE_GROUP_BYTES = 128 << 20  # up to here a row group is fetched in file order, so its bytes are read once


def read(reading: Reading) -> Iterator[Block]:
    with reading.opened(reading.shard.files[0]) as stream:
        if stream:
            with library_errors("its footer"):
                file = _open(stream)
                reading.schema = describe(file.schema_arrow)
                groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            first = 0
            for index, group in enumerate(groups):
                try:
                    yield from _row_group(reading, file, index, first)
                except Damage as damage:
                    damage.record = first
                    reading.damaged(stream.entry.name, damage)
                first += group.num_rows
            if first != file.metadata.num_rows:
                what = f"has {first} rows in its row groups, but its footer says {file.metadata.num_rows}. {RESTORE}"
                reading.fault(Code.SHARD_SIZE_MISMATCH, stream.entry.name, what)


def _open(stream: Stream) -> Any:
    head = stream.head(HEAD_BYTES)
    if head.startswith(b"PARE"):
        raise Damage(Code.UNREADABLE, "is encrypted. Set `format: files` to guard its bytes alone.")
    if not _MAGIC.startswith(head[:4]):
        raise Damage(*not_a("a Parquet file", head))
    stream.seek(max(4, stream.size - 4))
    if stream.read(4) != _MAGIC:
        what = f"ends at byte {stream.size} without a Parquet footer. {RESTORE}"
        raise Damage(Code.FILE_TRUNCATED, what, offset=stream.size)
    options = {"page_checksum_verification": True, "pre_buffer": False}
    file = pq.ParquetFile(stream, **options)
    sizes = (file.metadata.row_group(index).total_byte_size for index in range(file.num_row_groups))
    if max(sizes, default=0) > _WHOLE_GROUP_BYTES:
        return pq.ParquetFile(stream, metadata=file.metadata, buffer_size=1 << 20, **options)
    return file


def _row_group(reading: Reading, file: Any, index: int, first: int) -> Iterator[Block]:
    group, rows = file.metadata.row_group(index), 0
    row_bytes = max(0, group.total_byte_size) // max(1, group.num_rows) + 1
    if row_bytes > MAX_RECORD_BYTES:
        raise too_large("rows", MAX_RECORD_BYTES)
    step = max(1, min(_MOST_ROWS, MAX_BLOCK_BYTES // row_bytes))
    with library_errors(f"row group {index}"):
        for batch in file.iter_batches(step, row_groups=[index], use_threads=False):
            batch.validate(full=True)
            block = as_block(reading, first + rows, batch) if reading.options.records else None
            rows += batch.num_rows
            reading.records += batch.num_rows
            reading.progress(0)
            if block:
                yield block
    if rows != group.num_rows:  # a damaged page header loses rows without an error
        what = f"gave {rows} rows in row group {index}, but its footer says {group.num_rows}. {RESTORE}"
        reading.fault(Code.SHARD_SIZE_MISMATCH, reading.shard.name, what, first)
