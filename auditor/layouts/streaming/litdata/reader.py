"""One LitData chunk: plain samples, runs of them in Zstandard frames, or an Arrow table at its end."""

import struct
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from auditor.core.damage import Damage, library_errors, too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.vocabulary import Code
from auditor.layouts.streaming import offset_table
from auditor.layouts.streaming.litdata.codecs import codec_of, flat_type
from auditor.layouts.streaming.litdata.index import Written
from auditor.layouts.streaming.offset_table import Sample
from auditor.readers.compression import Content, decompressor_for
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block
from auditor.readers.tables.arrow_batches import verified
from auditor.storage.stream import Stream

_FRAMED = struct.Struct("<8s4xIII")
_FRAMED_MAGIC = b"LDFZ01\0\0"
_FRAME = struct.Struct("<IIQII")
_ARROW_MAGIC = b"LDARW01\0"
_ARROW_START = b"ARROW1"


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    written: Written = reading.shard.context
    content = Content(stream, written.codec)
    if content.peek(len(_FRAMED_MAGIC)) == _FRAMED_MAGIC:
        yield from _decoded(reading, written, _in_frames(content))
        return
    offsets = offset_table.header_of(reading, content, "a LitData chunk")
    if offsets[0] != content.tell():
        raise Damage(Code.FILE_CORRUPT, "has a first sample that does not follow its table of offsets.", record=0)
    if offsets[0] == offsets[-1] and content.peek(len(_ARROW_START)) == _ARROW_START:
        yield from _table(reading, content, len(offsets) - 1)
        return
    _compare_tokens(reading, written, int(offsets[-1] - offsets[0]))
    yield from _decoded(reading, written, _plain(reading, content, offsets, written))


def _decoded(reading: Reading, written: Written, samples: Iterable[Sample]) -> Iterator[Block]:
    fields = written.fields if written.has_sizes else written.fields[:1]
    sized = partial(offset_table.fields_of, sizes=[None] * len(fields))
    decoders = {name: codec_of(encoding) for name, encoding in fields}
    return offset_table.read_samples(reading, samples, sized if written.has_sizes else lambda data: [data], decoders)


def _compare_tokens(reading: Reading, written: Written, size: int) -> None:
    if written.tokens is None or written.samples_are_packed or not (dtype := flat_type(written.fields[0][1])):
        return
    if (found := size // np.dtype(dtype).itemsize) != written.tokens:
        what = f"has {found} tokens, but the index says {written.tokens}."
        reading.report(Code.SHARD_SIZE_MISMATCH, reading.shard.name, what, advice="Restore it.")


def _unpacked(data: bytes, number: int, size: int | None = None) -> bytes:
    decompressor, rejection = decompressor_for("zstd")
    with library_errors(f"the Zstandard frame of sample {number}", also=(rejection,)):
        plain: bytes = decompressor.decompress(data, MAX_RECORD_BYTES)
    if len(plain) == MAX_RECORD_BYTES:
        raise too_large("a frame", MAX_RECORD_BYTES, record=number)
    if not decompressor.eof or decompressor.unused_data or size not in (None, len(plain)):
        raise Damage(Code.FILE_CORRUPT, f"has a Zstandard frame of the wrong length at sample {number}.", record=number)
    return plain


def _plain(reading: Reading, content: Content, offsets: Any, written: Written) -> Iterator[Sample]:
    for number, (offset, data) in enumerate(offset_table.samples_at(content, offsets)):
        yield offset, _unpacked(data, number) if written.samples_are_packed else data
    if content.peek(len(_ARROW_START)) != _ARROW_START:
        offset_table.require_end(content)
        return
    for _ in _table(reading.aside(), content, len(offsets) - 1):  # it holds the same samples again
        pass


def _in_frames(content: Content) -> Iterator[Sample]:
    if len(head := content.take(_FRAMED.size)) < _FRAMED.size:
        raise content.cut_short("inside its header", None, 0)
    _, count, in_each, frames = _FRAMED.unpack(head)
    if not in_each or frames != -(-count // in_each):
        raise Damage(Code.FILE_CORRUPT, "states numbers of samples and frames that do not fit.", offset=0)
    offsets = offset_table.offsets_in(content, count)
    if len(table := content.take(frames * _FRAME.size)) < frames * _FRAME.size:
        raise content.cut_short("inside its table of frames", None, 0)
    for due, (first, held, offset, packed, size) in zip(
        range(0, count, in_each), _FRAME.iter_unpack(table), strict=True
    ):
        ends = (offsets[due : due + in_each + 1] - offsets[due]).tolist()
        if (first, held, offset, size) != (due, len(ends) - 1, content.tell(), ends[-1]):
            raise Damage(Code.FILE_CORRUPT, "has damage in its table of frames.", record=due)
        if len(data := content.take(packed)) < packed:
            raise content.cut_short(f"inside the frame of sample {due}", due, offset)
        plain = _unpacked(data, due, size)
        yield from ((offset, plain[start:end]) for start, end in pairwise(ends))
    offset_table.require_end(content)


def _table(reading: Reading, content: Content, count: int) -> Iterator[Block]:
    import pyarrow as pa

    from auditor.readers.tables.arrow_batches import Batches

    data = content.take(MAX_RECORD_BYTES)
    if content.peek(1):
        raise too_large("a table", MAX_RECORD_BYTES)
    if not data.endswith(_ARROW_MAGIC):
        raise content.cut_short("without the end of its table", None, content.tell())
    content.check_end()
    size = len(data) - len(_ARROW_MAGIC) - 4
    if int.from_bytes(data[size : size + 4], "little") != size:
        raise Damage(Code.FILE_CORRUPT, "states a wrong length for its table.")
    with library_errors("its table"):
        file = pa.ipc.open_file(pa.py_buffer(data)[:size], options=pa.ipc.IpcReadOptions(use_threads=False))
    batches = Batches(reading)
    for index in range(file.num_record_batches):
        with library_errors("its table"):
            batch = file.get_batch(index)
        yield from batches.blocks(verified(batch, "its table"), reading.records)
    if reading.records != count:
        raise Damage(Code.FILE_CORRUPT, f"has {reading.records} rows in its table, but its header says {count}.")
