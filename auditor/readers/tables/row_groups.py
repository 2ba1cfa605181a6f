"""Decodes a Parquet file's row groups, in batches of a bounded size and several groups at once."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from auditor.core.damage import Damage, library_errors, library_items, too_large
from auditor.core.limits import MAX_EXPANDED_BYTES, MAX_RECORD_BYTES
from auditor.core.threads import in_order
from auditor.readers.records.blocks import MAX_BLOCK_BYTES
from auditor.readers.tables.arrow_batches import MOST_ROWS, Verified, verified
from auditor.storage.stream import Stream

_WORST_BATCH_BYTES = 256 << 20  # if every row held the longest value that it can
_WORST_VARIED_BYTES = 8 << 30
_USUAL_PAGE_BYTES = 1 << 20
_WHOLE_GROUP_BYTES = 128 << 20  # up to here a row group is read at once, so its bytes leave storage once
_AHEAD_BYTES = 256 << 20  # of the groups in work, as they are stored
_DECODED_AHEAD_BYTES = 64 << 20  # of each


class _Held(io.RawIOBase):
    """A file of which only one row group is at hand, so that a thread can decode it without the stream."""

    def __init__(self, start: int, data: Any, size: int) -> None:
        self._start, self._data, self._size, self._position = start, data, size, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read_buffer(self, size: int) -> Any:
        """pyarrow prefers this to `read`, and copies nothing."""
        at = self._position - self._start
        if not 0 <= at <= self._data.size - size:
            raise OSError("a page lies outside its row group")
        self._position += size
        return self._data.slice(at, size)


def _dictionary_bytes(chunk: Any) -> int:
    return int(chunk.data_page_offset - chunk.dictionary_page_offset) if chunk.has_dictionary_page else 0


def _repeats_values(chunk: Any) -> bool:
    """Whether a few bytes of the chunk may stand for a long text."""
    if chunk.physical_type != "BYTE_ARRAY" or not any("DICTIONARY" in each for each in chunk.encodings):
        return False
    dictionary, size, values = _dictionary_bytes(chunk), chunk.total_compressed_size, chunk.num_values
    gave_up = _USUAL_PAGE_BYTES // 8 <= dictionary <= size // 3  # its writer saw that few values repeat
    are_varied = min(dictionary, size - dictionary) >= values  # repeats would take less than a byte each
    return not (gave_up or (are_varied and values * chunk.total_uncompressed_size <= _WORST_VARIED_BYTES))


class RowGroups:
    def __init__(self, stream: Stream, file: Any) -> None:
        self._stream, self._metadata = stream, file.metadata
        self._lengths = [column.length for column in file.schema]  # of values of a fixed length

    def _chunks(self, index: int) -> list[Any]:
        group = self._metadata.row_group(index)
        return list(map(group.column, range(group.num_columns)))

    def _rows_at_once(self, index: int, chunks: list[Any], coded: list[int]) -> int:
        rows, stored, values, worst = max(1, self._metadata.row_group(index).num_rows), 0, 0, 0
        for chunk, length in zip(chunks, self._lengths, strict=False):
            size, widest = max(0, chunk.total_uncompressed_size), max(8, length)
            if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each value may repeat the one before it
                widest = max(widest, min(size, _USUAL_PAGE_BYTES) // 8)
            count = chunk.num_values // rows + 1
            stored, values, worst = stored + size, values + count, worst + count * widest
        if max(stored // rows, 8 * values) > MAX_RECORD_BYTES:
            raise too_large("rows", MAX_RECORD_BYTES)
        for chunk in (chunks[at] for at in coded):  # every batch gets the whole dictionary, so few are better
            share = min(1, max(0, _dictionary_bytes(chunk)) / max(1, chunk.total_compressed_size))
            stored -= int(share * max(0, chunk.total_uncompressed_size))
        return max(1, min(MOST_ROWS, MAX_BLOCK_BYTES // (stored // rows + 1), _WORST_BATCH_BYTES // max(1, worst)))

    def batches(self, index: int, source: _Held | None = None) -> Iterator[Verified]:
        """Raises Damage. Texts that repeat come as dictionaries, so their size is known before they take the room."""
        with library_errors(what := f"row group {index}"):
            chunks = self._chunks(index)
            coded = [at for at, chunk in enumerate(chunks) if _repeats_values(chunk)]
            file = pq.ParquetFile(
                source or self._stream,
                metadata=self._metadata,
                read_dictionary=coded,
                buffer_size=0 if source else _USUAL_PAGE_BYTES,
                page_checksum_verification=True,
                pre_buffer=False,
            )
            decoded = file.iter_batches(self._rows_at_once(index, chunks, coded), [index], use_threads=False)
        return (verified(batch, what) for batch in library_items(what, decoded))

    def _span(self, index: int) -> range:
        chunks = self._chunks(index)
        starts = [min(each.data_page_offset, each.dictionary_page_offset or each.data_page_offset) for each in chunks]
        ends = (start + each.total_compressed_size for start, each in zip(starts, chunks, strict=True))
        return range(max(0, min(starts, default=0)), min(max(ends, default=0), self._stream.size))

    def _held(self, span: range) -> _Held | None:
        if not 0 < len(span) <= _WHOLE_GROUP_BYTES:
            return None
        self._stream.seek(span.start)
        data = pa.allocate_buffer(len(span))
        return _Held(span.start, data.slice(0, self._stream.readinto(data)), self._stream.size)

    def every(self, threads: int, *, with_values: bool) -> Iterator[Iterator[Verified]]:
        """Each group's batches, in order."""

        def begun(pair: tuple[int, _Held | None]) -> Iterator[Verified] | None:
            (index, source), done, size = pair, [], 0
            with suppress(Damage):  # it is explained by decoding the group again, from the stream
                for each in (rest := self.batches(index, source)) if source else ():
                    done.append(each if with_values else each._replace(batch=each.batch.select([])))
                    if (size := size + each.size) > (_DECODED_AHEAD_BYTES if with_values else MAX_EXPANDED_BYTES):
                        break
                return chain(done, rest) if source else None
            return None

        def again(index: int) -> Iterator[Verified]:
            yield from self.batches(index)

        with library_errors("its footer"):
            spans = list(map(self._span, range(self._metadata.num_row_groups)))
        threads = min(threads, _AHEAD_BYTES // max([1, *map(len, spans)]))
        for index, batches in enumerate(in_order(begun, enumerate(map(self._held, spans)), threads)):
            yield batches or again(index)
