"""Arrow IPC, as a file or as a stream."""

from collections.abc import Iterator

import pyarrow as pa

from auditor.core.damage import Damage, library_errors, library_items
from auditor.core.vocabulary import Code
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.arrow_schema import describe
from auditor.readers.records.blocks import Block
from auditor.readers.tables.arrow_batches import Batches, check_is_one_file, verified
from auditor.storage.stream import Stream

_MAGIC = b"ARROW1"
_CONTINUATION = b"\xff" * 4


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    head = stream.head(HEAD_BYTES)
    if head.startswith(b"FEA1"):
        raise Damage(Code.UNREADABLE, "is Feather version 1.", "Write it as version 2, or set `format: files`.")
    if head.startswith(_MAGIC):
        yield from _file(reading, stream)
    elif head.startswith(_CONTINUATION) or (any(head) and not reading.other_type(head)):  # old streams have no magic
        yield from _stream(reading, stream)
    else:
        raise reading.not_a("an Arrow file or stream", head)


def _file(reading: Reading, stream: Stream) -> Iterator[Block]:
    stream.seek(max(len(_MAGIC), stream.size - len(_MAGIC)))
    if stream.read() != _MAGIC:
        what = f"ends at byte {stream.size} without an Arrow footer."
        raise Damage(Code.FILE_TRUNCATED, what, offset=stream.size)
    with library_errors("its footer"):
        reader = pa.ipc.open_file(stream, options=pa.ipc.IpcReadOptions(use_threads=False))
    reading.schema, batches = describe(reader.schema), Batches(reading)
    for index in range(reader.num_record_batches):
        try:
            with library_errors(f"batch {index}"):
                batch = reader.get_batch(index)
            yield from batches.blocks(verified(batch, f"batch {index}"), reading.records)
        except Damage as damage:
            damage.record = reading.records
            if damage.code is not Code.FILE_CORRUPT:
                raise
            reading.damaged(stream.entry.name, damage)
    check_is_one_file(stream, stream.tell() if reader.num_record_batches else 0, _MAGIC)


def _stream(reading: Reading, stream: Stream) -> Iterator[Block]:
    sound_until = 0
    try:
        with library_errors("its schema"):
            reader = pa.ipc.open_stream(stream, options=pa.ipc.IpcReadOptions(use_threads=False))
        reading.schema, batches = describe(reader.schema), Batches(reading)
        sound_until = stream.tell()
        for batch in library_items("a batch", reader):
            sound_until = stream.tell()
            yield from batches.blocks(verified(batch, "a batch"), reading.records)
    except Damage as damage:
        if damage.code is Code.FILE_CORRUPT and sound_until < stream.size <= stream.tell():
            what = f"ends at byte {stream.size}, inside the message at byte {sound_until}."
            damage = Damage(Code.FILE_TRUNCATED, what, complete=True)
        damage.record, damage.offset = reading.records, sound_until
        raise damage from None
    if stream.tell() < stream.size:
        what = f"has an end-of-stream marker before byte {stream.tell()}, and more bytes after it."
        raise Damage(Code.FILE_CORRUPT, what, record=reading.records, offset=stream.tell())
    if sound_until == stream.size:
        reading.lacks_end_marker(stream.entry.name, "Arrow's end-of-stream marker", stream.size)
