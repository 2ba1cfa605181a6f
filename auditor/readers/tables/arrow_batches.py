"""What Parquet and Arrow share: record batches as tables of a bounded size."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.core.damage import Damage, library_errors, too_large
from auditor.core.limits import MAX_EXPANSION, MAX_RECORD_BYTES, most_unpacked_bytes
from auditor.core.vocabulary import Code
from auditor.readers.reading import Reading
from auditor.readers.records.arrow_schema import is_list, is_row_number
from auditor.readers.records.blocks import MAX_BLOCK_BYTES, Block, Payloads, Spelled, Table
from auditor.storage.stream import Stream

MOST_ROWS = 1 << 17
_SMALL_GROWTH = 4  # up to here, an upper bound will do
_SEARCHED_AT_ONCE = 1 << 20
_LENGTH_BYTES = 4  # a footer ends with its length
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def _is_bytes(kind: Any) -> bool:
    return str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary")


def _lengths(texts: Any) -> Any:
    """Each value's length in bytes. Arrow has no kernel for views, but each view starts with its length."""
    if not str(texts.type).endswith("_view"):
        return pc.binary_length(texts)
    views = np.frombuffer(texts.buffers()[1] or b"", np.uint32, 4 * (texts.offset + len(texts)))
    return pa.array(views[4 * texts.offset :: 4], mask=texts.is_null().to_numpy(zero_copy_only=False))


def _decoded_bytes(column: Any) -> int:
    """A column's size once decoded, when rows that share a value through a dictionary or views each get a copy."""
    if not _is_coded(kind := column.type):
        return int(column.nbytes)
    if pa.types.is_dictionary(kind) and _is_bytes(kind.value_type):
        lengths = _lengths(column.dictionary)
        if (longest := pc.max(lengths).as_py() or 0) * len(column) <= _SMALL_GROWTH * column.nbytes:
            return int(longest * len(column))
        return int(lengths.take(column.indices).sum().as_py() or 0)
    if _is_bytes(kind):  # views
        return int(_lengths(column).sum().as_py() or 0)
    if is_list(kind) or pa.types.is_struct(kind):
        return sum(map(_decoded_bytes, [column.flatten()] if is_list(kind) else column.flatten()))
    return int(column.nbytes)


@lru_cache(maxsize=4096)
def _is_coded(kind: Any) -> bool:
    return "dictionary" in str(kind) or "_view" in str(kind)


def _without_views(kind: Any) -> Any:
    """The type with its views replaced by plain types. Polars writes text as views, which Arrow barely supports."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([each.with_type(_without_views(each.type)) for each in kind])
    if is_list(kind):
        item = kind.value_field.with_type(_without_views(kind.value_type))
        return pa.large_list(item) if pa.types.is_large_list(kind) else pa.list_(item, getattr(kind, "list_size", -1))
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


class Verified(NamedTuple):
    batch: Any
    size: int  # in bytes, once decoded

    def slices(self) -> Iterator[tuple[int, Any]]:
        """Parts of a bounded size, each with its first row."""
        if self.size > MAX_RECORD_BYTES * self.batch.num_rows > 0:
            raise too_large("rows", MAX_RECORD_BYTES)
        step = max(1, min(MOST_ROWS, MAX_BLOCK_BYTES * self.batch.num_rows // (self.size + 1)))
        return ((start, self.batch.slice(start, step)) for start in range(0, self.batch.num_rows, step))


def verified(batch: Any, what: str) -> Verified:
    with library_errors(what):
        batch.validate(full=True)
    return Verified(batch, sum(map(_decoded_bytes, batch.columns)))


def check_is_one_file(stream: Stream, end: int, magic: bytes) -> None:
    """Raises Damage if the rows that end at `end` are followed by the end of one file and the start of another.

    Where joined files are laid out alike, the last one's footer fits the first one's rows, and all decodes.
    """
    if stream.size < 2 * end:  # there is no room for the rows of a second file
        return
    stream.seek(end)
    data = b""
    while more := stream.read(_SEARCHED_AT_ONCE):
        data = data[-_LENGTH_BYTES - 2 * len(magic) :] + more
        for joint in re.compile(2 * magic).finditer(data, _LENGTH_BYTES):
            at = stream.tell() - len(data) + joint.start() + len(magic)
            footer_length = int.from_bytes(data[joint.start() - _LENGTH_BYTES : joint.start()], "little")
            if 0 < footer_length < at:  # or else it is a value in a footer that spells the magic
                what = f"has another file joined on at byte {at}. Loaders cannot read both."
                raise Damage(Code.FILE_CORRUPT, what, "Keep them as files of their own.", offset=at)


class Batches:
    """Counts one file's batches, and hands them on."""

    def __init__(
        self,
        reading: Reading,
        inspect: Callable[[Any, int], None] | None = None,
        select: Callable[[Any, int], Any] | None = None,
    ) -> None:
        self._reading, self._inspect, self._select, self._decoded = reading, inspect, select, 0
        self._limit = most_unpacked_bytes(reading.shard.size)
        self.needs_values = bool(reading.options.records or inspect or select)

    def blocks(self, sound: Verified, first: int) -> Iterator[Block]:
        self._decoded += sound.size
        if self._decoded > self._limit:
            raise too_large(f"values that grow over {MAX_EXPANSION} times when they are decoded, and so", self._limit)
        if self._inspect:
            self._inspect(sound.batch, first)
        if self._select:
            batch = self._select(sound.batch, first)
            sound = Verified(batch, sum(map(_decoded_bytes, batch.columns)))
        if not self._reading.options.records:
            self._reading.records += sound.batch.num_rows
            return
        for start, part in sound.slices():
            block = _as_block(self._reading, first + start, part)
            self._reading.records += len(block)
            yield block


def _is_media(kind: Any) -> bool:
    """Whether the type is Hugging Face's struct for an image or a sound: its bytes and its former path."""
    return bool(pa.types.is_struct(kind) and {field.name for field in kind} == {"bytes", "path"})


def _may_stay_coded(column: Any) -> bool:
    """Whether the column is a dictionary of texts that is quicker to check as it is."""
    if not (pa.types.is_dictionary(column.type) and column.type.value_type == pa.string()):
        return False
    return len(column.dictionary) <= len(column) and not column.dictionary.null_count


def flattened(name: str, column: Any, *, coded: bool = False) -> Iterator[tuple[str, Any]]:
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    if _is_coded(column.type) and "_view" in str(column.type):
        column = column.cast(_without_views(column.type))
    if pa.types.is_dictionary(column.type) and not (coded and _may_stay_coded(column)):
        column = column.dictionary_decode()
    kind = column.type
    if _is_media(kind):
        yield name, column.flatten()[kind.get_field_index("bytes")]
    elif pa.types.is_struct(kind):
        for field, child in zip(kind, column.flatten(), strict=True):
            yield from flattened(f"{name}/{field.name}", child)
    elif (pa.types.is_list(kind) or pa.types.is_large_list(kind)) and pa.types.is_struct(kind.value_type):
        offsets = column.offsets.to_numpy()
        for child_name, child in flattened(name, column.values[offsets[0] : offsets[-1]]):
            yield child_name, type(column).from_arrays(pa.array(offsets - offsets[0]), child, mask=column.is_null())
    else:
        yield name, column


def _as_block(reading: Reading, first: int, batch: Any) -> Block:
    file = reading.shard.name
    if wanted := reading.options.payload_column:
        if wanted not in batch.schema.names:
            raise Damage(Code.SCHEMA_MISMATCH, f"has no column `{wanted}`, in which its records should be.", None)
        return Payloads.of(file, first, [payload or b"" for payload in batch.column(wanted).to_pylist()])
    fields = zip(batch.schema, batch.columns, strict=True)
    named = (
        (each.name, column) for each, column in fields if each.name in reading.options.names or not is_row_number(each)
    )
    columns = dict(
        pair for name, column in named for pair in flattened(name, column, coded=not reading.options.sampling)
    )
    for part in file.split("/")[:-1]:  # a partition's folder holds its column
        key, _, value = map(unquote, part.partition("="))
        if "=" in part and key in reading.options.names and key not in columns:
            columns[key] = [None if value == _NULL_PARTITION else Spelled(value)] * batch.num_rows
    return Table(file, first, batch.num_rows, columns)
