"""The shards of MDS and LitData: a count, an offset for each sample and one for the end, and the samples."""

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from auditor.core.damage import RESTORE, Damage, too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.text import quoted
from auditor.core.vocabulary import Code
from auditor.readers.arrays import array_columns
from auditor.readers.compression import Content
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Position, Rows, flat_row

Sample = tuple[int | None, bytes]
"""A sample's offset in the file (None if that is compressed) and its bytes."""

_MOST_SAMPLES = 1 << 25
_STEP = 1 << 16
_NOT_A_VALUE = (ValueError, struct.error, LookupError, OverflowError, RecursionError)


def offsets_in(content: Content, count: int) -> Any:
    """Reads `count` + 1 offsets, and checks that they never decrease."""
    if count > _MOST_SAMPLES:
        raise Damage(Code.FILE_CORRUPT, f"states an impossible number of samples, {count}.", offset=0)
    if len(table := content.take(4 * count + 4)) < 4 * count + 4:
        raise content.cut_short("inside its table of offsets", None, 0)
    offsets = np.frombuffer(table, "<u4")
    if len(falling := np.flatnonzero(offsets[1:] < offsets[:-1])):
        raise Damage(Code.FILE_CORRUPT, "has offsets that run backwards.", record=int(falling[0]))
    return offsets


def header_of(reading: Reading, content: Content, expected: str) -> Any:
    """Reads the header and returns the offsets, leaving `content` just past their table."""
    head = content.peek(HEAD_BYTES)
    if head and (not any(head) or (reading.other_type(head) and b"\0" not in head[:4])):
        raise reading.not_a(expected, head, offset=0)
    if len(start := content.take(4)) < 4:
        raise content.cut_short("inside its header", None, 0)
    offsets = offsets_in(content, int.from_bytes(start, "little"))
    if offsets[0] < content.tell():
        raise Damage(Code.FILE_CORRUPT, "has a first sample that starts inside its table of offsets.", record=0)
    return offsets


def samples_at(content: Content, offsets: Any) -> Iterator[Sample]:
    """Yields each sample. `content` must be at the start of the first."""
    runs = (offsets[at : at + _STEP + 1].tolist() for at in range(0, len(offsets) - 1, _STEP))
    for number, (start, end) in enumerate(pair for run in runs for pair in pairwise(run)):
        if content.size is not None and end > content.size:
            content.skip(content.size)
            raise content.cut_short(f"inside sample {number}", number, start)
        if end - start > MAX_RECORD_BYTES:
            raise too_large("a sample", MAX_RECORD_BYTES, record=number)
        if len(data := content.take(end - start)) < end - start:
            raise content.cut_short(f"inside sample {number}", number, start)
        yield None if content.codec else start, data


def require_end(content: Content) -> None:
    if content.peek(1):
        raise Damage(
            Code.FILE_CORRUPT, f"has more bytes after its last sample, from byte {content.tell()}.", complete=True
        )
    content.check_end()


def to_the_end(content: Content, offsets: Any) -> Iterator[Sample]:
    """Yields each sample, and checks that nothing follows the last."""
    yield from samples_at(content, offsets)
    require_end(content)


def fields_of(data: bytes, sizes: Sequence[int | None]) -> list[bytes]:
    """Splits a sample, which starts with the sizes of its variable-size fields. Raises ValueError or struct.error."""
    free = sizes.count(None)
    stated = iter(struct.unpack_from(f"<{free}I", data))
    ends = list(accumulate((next(stated) if size is None else size for size in sizes), initial=4 * free))
    if ends[-1] != len(data):
        raise ValueError(f"its fields add up to {ends[-1]} bytes, and it has {len(data)}")
    return [data[start:end] for start, end in pairwise(ends)]


def read_samples(
    reading: Reading,
    samples: Iterable[Sample],
    cut_up: Callable[[bytes], Sequence[bytes]],
    decoders: Mapping[str, Callable[[bytes], Any]],
) -> Iterator[Block]:
    """Splits each sample into fields, and decodes them only if the options ask for records."""
    rows, file = Rows(reading.options.batch_size), reading.shard.name
    with reading.reporting(file):
        for number, (offset, data) in enumerate(samples):
            code, place, row = Code.FILE_CORRUPT, "", {}
            try:
                fields = cut_up(data)
                for (name, decode), field in (
                    zip(decoders.items(), fields, strict=True) if reading.options.records else ()
                ):
                    code, place = Code.RECORD_UNDECODABLE, f" in `{name}`"
                    row[name] = decode(field)
            except _NOT_A_VALUE as error:
                what = f"has damage in sample {number}{place}: {quoted(error, 150)}."
                reading.report(code, file, what, number, offset, advice=RESTORE)
                continue
            reading.records += 1
            if reading.options.records:
                yield from map(
                    array_columns.with_arrays, rows.add(flat_row(row), Position(file, number, offset), len(data))
                )
    yield from map(array_columns.with_arrays, rows.flush())
