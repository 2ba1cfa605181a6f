"""Decodes a Parquet file's row groups, in batches of a bounded size and several groups at once."""

import io
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from auditor.core.damage import Damage, library_errors, library_items, too_large
from auditor.core.limits import MAX_EXPANDED_BYTES, MAX_RECORD_BYTES
from auditor.core.threads import LEAST_BYTES_FOR_A_THREAD, in_order
from auditor.readers.records.blocks import MAX_BLOCK_BYTES
from auditor.readers.tables.arrow_batches import MOST_ROWS, Verified, verified
from auditor.storage.stream import Stream

_WORST_BATCH_BYTES = 256 << 20  # if every row held the longest value that it can
_WORST_VARIED_BYTES = 8 << 30
_ROWS_SAMPLED = 1 << 14
_SAMPLE_BUFFER_BYTES = 1 << 16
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
    if values * chunk.total_uncompressed_size <= _USUAL_PAGE_BYTES:
        return False
    gave_up = _USUAL_PAGE_BYTES // 8 <= dictionary <= size // 3  # its writer saw that few values repeat
    are_varied = min(dictionary, size - dictionary) >= values  # repeats would take less than a byte each
    return not (gave_up or (are_varied and values * chunk.total_uncompressed_size <= _WORST_VARIED_BYTES))


def _longest_in_dictionaries(column: Any) -> int:
    if pa.types.is_dictionary(column.type):
        return int(pc.max(pc.binary_length(column.dictionary)).as_py() or 0)
    if pa.types.is_struct(column.type):
        return max(map(_longest_in_dictionaries, column.flatten()), default=0)
    return _longest_in_dictionaries(column.values) if hasattr(column, "values") else 0


class RowGroups:
    def __init__(self, stream: Stream, file: Any, *, sampling: bool = False) -> None:
        self._stream, self._metadata, self._sampling = stream, file.metadata, sampling
        self._lengths = [column.length for column in file.schema]  # of values of a fixed length
        # Arrow's dictionaries can be invalid inside structs and lists.
        self._are_flat = [column.path == column.name and not column.max_repetition_level for column in file.schema]

    def _chunks(self, index: int) -> list[Any]:
        group = self._metadata.row_group(index)
        return list(map(group.column, range(group.num_columns)))

    def _file(self, source: _Held | None, coded: list[int]) -> Any:
        """Texts that are `coded` come as dictionaries, so their size is known before they take the room."""
        return pq.ParquetFile(
            source or self._stream,
            metadata=self._metadata,
            read_dictionary=coded,
            buffer_size=0 if source else _SAMPLE_BUFFER_BYTES if self._sampling else _USUAL_PAGE_BYTES,
            page_checksum_verification=True,
            pre_buffer=False,
        )

    def _widest_value(self, source: _Held | None, index: int, at: int, chunk: Any) -> int:
        """How large one value of a column can become, where its stored size says nothing of that."""
        size = int(chunk.total_uncompressed_size)
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each value may repeat the one before it
            return max(self._lengths[at], min(size, _USUAL_PAGE_BYTES) // 8)
        if self._are_flat[at] or not _repeats_values(chunk):
            return int(self._lengths[at])
        if size * chunk.num_values <= _WORST_BATCH_BYTES:
            return size
        firsts = self._file(source, [at]).iter_batches(1, [index], [chunk.path_in_schema], use_threads=False)
        return max((_longest_in_dictionaries(each) for batch in islice(firsts, 1) for each in batch.columns), default=0)

    def _rows_at_once(self, source: _Held | None, index: int, chunks: list[Any], coded: list[int]) -> int:
        rows = max(1, self._metadata.row_group(index).num_rows)
        sizes = [max(0, each.total_uncompressed_size) for each in chunks]
        values = [each.num_values // rows + 1 for each in chunks]
        if max(sum(sizes) // rows, 8 * sum(values)) > MAX_RECORD_BYTES:
            raise too_large("rows", MAX_RECORD_BYTES)
        for at in coded:  # every batch gets the whole dictionary, so few are better
            sizes[at] -= sizes[at] * _dictionary_bytes(chunks[at]) // max(1, chunks[at].total_compressed_size)
        worst = sum(values[at] * max(8, self._widest_value(source, index, at, each)) for at, each in enumerate(chunks))
        most = _ROWS_SAMPLED if self._sampling else MOST_ROWS
        return max(1, min(most, MAX_BLOCK_BYTES // max(1, sum(sizes) // rows + 1), _WORST_BATCH_BYTES // max(1, worst)))

    def _batches(self, index: int, source: _Held | None = None) -> Iterator[Verified]:
        with library_errors(what := f"row group {index}"):
            chunks = self._chunks(index)
            coded = [at for at, chunk in enumerate(chunks) if self._are_flat[at] and _repeats_values(chunk)]
            step = self._rows_at_once(source, index, chunks, coded)
            decoded = self._file(source, coded).iter_batches(step, [index], use_threads=False)
        for batch in library_items(what, decoded):
            yield verified(batch, what)

    def _span(self, index: int) -> range:
        chunks = self._chunks(index)
        starts = [min(each.data_page_offset, each.dictionary_page_offset or each.data_page_offset) for each in chunks]
        ends = (start + each.total_compressed_size for start, each in zip(starts, chunks, strict=True))
        return range(max(0, min(starts, default=0)), min(max(ends, default=0), self._stream.size))

    def _held(self, span: range) -> _Held | None:
        if self._sampling:
            return None
        self._stream.digest_up_to(span.start)  # the last group may have been read column by column
        if not 0 < len(span) <= _WHOLE_GROUP_BYTES:
            return None
        self._stream.seek(span.start)
        data = pa.allocate_buffer(len(span))
        return _Held(span.start, data.slice(0, self._stream.readinto(data)), self._stream.size)

    def _begun(self, with_values: bool, group: tuple[int, _Held | None]) -> Iterator[Verified]:
        """Decodes a group that is held, as far as there is room. The caller of the result decodes the rest."""
        (index, source), done, room = group, [], _DECODED_AHEAD_BYTES if with_values else MAX_EXPANDED_BYTES
        if source:
            with suppress(Damage):  # it is explained by decoding the group again, from the stream
                for each in (rest := self._batches(index, source)):
                    done.append(each if with_values else each._replace(batch=each.batch.select([])))
                    if (room := room - each.size) < 0:
                        break
                return chain(done, rest)
        return self._batches(index)

    @cached_property
    def spans(self) -> list[range]:
        """Where each group lies in the file."""
        with library_errors("its footer"):
            return list(map(self._span, range(self._metadata.num_row_groups)))

    def every(self, threads: int, *, with_values: bool) -> Iterator[Iterator[Verified]]:
        """Each group's batches, in order. Taking them raises Damage."""
        largest = max([1, *map(len, self.spans)])
        threads = min(threads, _AHEAD_BYTES // largest) if largest >= LEAST_BYTES_FOR_A_THREAD else 1
        return in_order(partial(self._begun, with_values), enumerate(map(self._held, self.spans)), threads)
