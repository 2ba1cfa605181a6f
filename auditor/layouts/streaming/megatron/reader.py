"""Reads one .idx/.bin pair. The index is read in runs, since it may be larger than memory."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from auditor.core.damage import Damage, too_large, unsupported
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.vocabulary import Code
from auditor.layouts.streaming.megatron import MAGIC
from auditor.readers.arrays import array_columns, token_ids
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES, Block, Table
from auditor.storage.stream import Stream

_HEADER = struct.Struct("<9sQBQQ")
_FAIRSEQ_HEADER_BYTES = _HEADER.size - 8  # it lists no documents
_DTYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", 6: "<f8", 7: "<f4", 8: "<u2", 9: "<u4", 10: "<u8"}
_ZEROS_OF_NO_TEXT = 4096
_RUN = 1 << 18


class _Index:
    """A Megatron .idx file. Its methods raise Damage."""

    def __init__(self, reading: Reading, stream: Stream) -> None:
        self._stream, head = stream, stream.head(HEAD_BYTES)
        if head.startswith(b"TNTIDX"):
            raise unsupported("is an index of the kind that came before Megatron's present one")
        if not MAGIC.startswith(head[: len(MAGIC)]):
            raise reading.not_a("a Megatron index", head)
        _, version, kind, self.count, self._documents = _HEADER.unpack_from(head.ljust(_HEADER.size, b"\0"))
        self._start = _HEADER.size
        if stream.size == _FAIRSEQ_HEADER_BYTES + 12 * self.count:
            self._start, self._documents = _FAIRSEQ_HEADER_BYTES, 0
        due = self._start + 12 * self.count + 8 * self._documents
        if stream.size < due:
            what = f"ends at byte {stream.size}, but its header needs {due}."
            raise Damage(Code.FILE_TRUNCATED, what, offset=stream.size)
        if stream.size not in (due, due + self.count):  # one for several modalities has a byte more for each sequence
            raise Damage(Code.FILE_CORRUPT, f"has more bytes than its header promises, from byte {due}.", offset=due)
        if version != 1 or kind not in _DTYPES:
            raise Damage(Code.FILE_CORRUPT, f"states the unknown version {version} or type {kind}.", offset=len(MAGIC))
        self.dtype = np.dtype(_DTYPES[kind])

    def _run(self, start: int, dtype: str, first: int, count: int) -> Any:
        width = np.dtype(dtype).itemsize
        self._stream.seek(start + first * width)
        return np.frombuffer(self._stream.read(min(_RUN, count - first) * width), dtype).astype(np.int64)

    def lengths(self) -> Iterator[Any]:
        for first in range(0, self.count, _RUN):
            yield self._run(self._start, "<i4", first, self.count)

    def checked_size(self) -> int:
        """Checks the index, and returns the size that the .bin file must have."""
        end = 0
        for first, lengths in zip(range(0, self.count, _RUN), self.lengths(), strict=True):
            ends = end + np.cumsum(lengths) * self.dtype.itemsize
            pointers = self._run(self._start + 4 * self.count, "<i8", first, self.count)
            if len(wrong := np.flatnonzero((lengths < 0) | (pointers != ends - lengths * self.dtype.itemsize))):
                at = int(wrong[0])
                what = f"puts sequence {first + at} at byte {pointers[at]}, which does not follow from the lengths."
                raise Damage(Code.FILE_CORRUPT, what, record=first + at)
            end = int(ends[-1])
        before = 0
        for first in range(0, self._documents, _RUN):
            starts = self._run(self._start + 12 * self.count, "<i8", first, self._documents)
            if (np.diff(starts, prepend=before) < 0).any() or not 0 <= starts.min() <= starts.max() <= self.count:
                raise Damage(Code.FILE_CORRUPT, "has documents that run backwards, or past the last sequence.")
            before = int(starts[-1])
        if self._documents and before != self.count:
            raise Damage(Code.FILE_CORRUPT, f"ends its last document at sequence {before} of {self.count}.")
        return end


def _batches(lengths: Any, most: int) -> Iterator[Any]:
    ends, start = np.cumsum(lengths), 0
    while start < len(lengths):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] - lengths[start] + most, "right")))
        yield lengths[start:stop]
        start = stop


def _record_at(first: int, ends: Any, tokens: Any) -> Any:
    return first + np.searchsorted(ends, tokens, "right")


def _sequences(reading: Reading, index: _Index, tokens: Stream) -> Iterator[Block]:
    name, width, vocabulary = tokens.entry.name, index.dtype.itemsize, reading.shard.context
    for batch in (each for run in index.lengths() for each in _batches(run, BLOCK_BYTES // width)):
        ends, first = np.cumsum(batch), reading.records
        whole = int(np.searchsorted(ends, (tokens.size - tokens.tell()) // width, "right"))
        if (size := int(ends[whole - 1]) * width if whole else 0) > MAX_RECORD_BYTES:
            raise too_large("a sequence", MAX_RECORD_BYTES, record=first)
        ids = np.frombuffer(tokens.read(size), index.dtype)
        token_ids.check(reading, name, ids, vocabulary, partial(_record_at, first, ends))
        reading.records += whole
        if reading.options.records and whole:
            yield Table(name, first, whole, {"tokens": array_columns.as_lists(ids, batch[:whole])})
        if whole < len(batch):
            return


def read(reading: Reading) -> Iterator[Block]:
    with ExitStack() as stack:
        streams = {each.name[-4:]: stack.enter_context(reading.opened(each)) for each in reading.shard.files}
        listed, tokens = streams.get(".idx"), streams.get(".bin")
        try:
            index = _Index(reading, listed) if listed else None
            due = index.checked_size() if index else 0
        except Damage as damage:
            reading.damaged(reading.shard.name, damage)
            return
        if not (index and tokens):
            reading.complete = False
            return
        if len(head := tokens.head(_ZEROS_OF_NO_TEXT)) == _ZEROS_OF_NO_TEXT and not any(head):
            raise reading.not_a("a file of tokens", head)
        yield from _sequences(reading, index, tokens)
        if tokens.size < due:
            what = f"ends at byte {tokens.size}, but its index needs {due}."
            raise Damage(Code.FILE_TRUNCATED, what, record=reading.records, offset=tokens.size, complete=True)
        if tokens.size > due:
            raise Damage(
                Code.FILE_CORRUPT, f"has more bytes than its index lists, from byte {due}.", offset=due, complete=True
            )
