"""ArrayRecord. Its library takes only a path, so the digest needs a pass of its own."""

from collections.abc import Iterator
from typing import Any

from array_record.python.array_record_module import ArrayRecordReader

from auditor.core.damage import RESTORE, Damage, library_errors, too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.text import brief, raw
from auditor.core.vocabulary import Code
from auditor.readers.examples.types import ArrayRecord
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.local_copy import on_disk
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES, Block, Payloads
from auditor.storage.stream import Stream

_FILE_BLOCK = 1 << 16  # every file is padded to a whole number of these


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    if not ArrayRecord().starts_like(head := stream.head(HEAD_BYTES)):
        raise reading.not_a("an ArrayRecord file", head)
    with on_disk(reading, stream) as path:
        code = Code.FILE_TRUNCATED if stream.size % _FILE_BLOCK else Code.FILE_CORRUPT
        with library_errors("its index, which is at the end", code, also=(RuntimeError,)):
            reader = ArrayRecordReader(raw(path), "readahead_buffer_size:0,max_parallelism:0")
            if not reader.ok():  # a cut file would otherwise report 0 records
                raise Damage(Code.FILE_TRUNCATED, "has no valid index at its end.")
        yield from _records(reading, reader, stream)


def _records(reading: Reading, reader: Any, stream: Stream) -> Iterator[Block]:
    total, first, step = reader.num_records(), 0, 16
    while first < total:
        stop = min(total, first + step)
        try:
            payloads = reader.read(first, stop)
        except RuntimeError as error:
            if stop - first > 1:
                step = 1
                continue
            what = f"has damage in record {first}: {brief(error)}."
            reading.report(Code.FILE_CORRUPT, stream.entry.name, what, first, advice=RESTORE)
            payloads = []
        size = sum(map(len, payloads))
        if size > MAX_RECORD_BYTES and max(map(len, payloads)) > MAX_RECORD_BYTES:
            raise too_large("a record", MAX_RECORD_BYTES, record=first)
        reading.records += len(payloads)
        reading.progress(0)
        if payloads and reading.options.records:
            yield Payloads.of(stream.entry.name, first, payloads)
        first = stop
        step = max(1, min(2 * len(payloads), 4 * BLOCK_BYTES * len(payloads) // (size + 1), 1 << 16))
