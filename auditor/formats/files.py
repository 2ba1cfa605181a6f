"""Any tree: one opaque record for each file."""

from collections.abc import Iterator

from auditor.formats.blocks import Block, Position, Rows
from auditor.formats.reading import Reading, too_large
from auditor.model.limits import MAX_RECORD_BYTES


def read(reading: Reading) -> Iterator[Block]:
    rows, options = Rows(reading.options.batch_size), reading.options
    for entry in reading.shard.files:
        record = None
        with reading.opened(entry) as stream:
            if stream and options.records and options.contents:
                if stream.size > MAX_RECORD_BYTES:
                    raise too_large("a record", MAX_RECORD_BYTES, skipped=True)
                record = stream.read()
            elif stream:
                record = b""
        if record is not None and (digest := reading.digest_of(entry.name)):
            reading.records += 1
            record = record if options.contents else digest.encode()
            if options.records and rows.add({"record": record}, Position(entry.name, None, None), len(record)):
                yield from rows.flush()
    yield from rows.flush()
