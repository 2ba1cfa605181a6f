"""Parses pieces of JSON with Arrow, where that surely agrees with the careful reader.

Arrow is always given a schema, which is learnt from the records. That bounds its depth and its memory, and keeps it
from taking text for times.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json
from pydantic_core import from_json

from auditor.core.limits import MAX_NESTING
from auditor.readers.text.pieces import Vouched
from auditor.readers.text.quick_lines import count_of, has_whole_lines

_FIRST_LOOK_BYTES = 1 << 14
_FEW_FIELDS = 16
_CELLS_PER_BYTE = 4  # absent fields take room in Arrow, and none in JSON
_ONLY_ARROW_TAKES = re.compile(rb"Inf(?!inity)[\s,\]}]|-NaN")
_EXACT_IN_A_FLOAT = 1 << 53
_REJECTIONS = (ValueError, TypeError, OverflowError, pa.ArrowException)


def _leaves(kind: Any, depth: int = 1) -> int:
    """Counts a type's fields. Raises ValueError for one that the careful reader must see."""
    if depth > MAX_NESTING:
        raise ValueError("it may nest too deep")
    if pa.types.is_struct(kind):
        if any("/" in each.name for each in kind):
            raise ValueError("a key may be taken for a nested one")
        return 1 + sum(_leaves(each.type, depth + 1) for each in kind)
    return 1 + _leaves(kind.value_type, depth + 1) if pa.types.is_list(kind) else 1


def _floats(array: Any) -> Iterator[Any]:
    if pa.types.is_struct(array.type):
        yield from (each for at in range(array.type.num_fields) for each in _floats(array.field(at)))
    elif pa.types.is_list(array.type):
        yield from _floats(array.values)
    elif pa.types.is_floating(array.type):
        yield (array.drop_null() if array.null_count else array).to_numpy()  # `drop_null` costs an import


def _columns(records: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Names nested fields with slashes, as `flat_row` does."""
    for field, child in zip(records.type, records.flatten(), strict=True):
        if pa.types.is_struct(field.type):
            yield from _columns(child, f"{prefix}{field.name}/")
        else:
            yield prefix + field.name, child


class JsonParser:
    """Of one file. Its threads share the schema, and any of them may widen it."""

    def __init__(self, *, with_values: bool) -> None:
        self._with_values = with_values
        self._record: Any = None  # the type of the records so far
        self._failures = 0

    def of_lines(self, piece: bytearray) -> Vouched | None:
        """No value can span a line feed that stands between `}` and `{`. So each line has one record, or more."""
        if not has_whole_lines(piece):
            return None
        codes = np.frombuffer(piece, np.uint8)
        ends = np.flatnonzero(codes == ord("\n"))
        lines = len(ends)
        starts, ends = np.append(0, ends[:-1] + 1), ends - (codes[ends - 1] == ord("\r"))
        starts, ends = starts[starts < ends], ends[starts < ends]
        if (codes[starts] != ord("{")).any() or (codes[ends - 1] != ord("}")).any():
            return None
        spans = np.stack([starts, ends], axis=1)
        records = self._records(piece, lambda size: [from_json(piece[at:end]) for at, end in spans[starts < size]])
        return self._vouched(records, lines) if records is not None and len(records) == len(starts) else None

    def of_elements(self, piece: bytearray) -> Vouched | None:
        """The piece has elements of an array, each followed by a comma."""
        listed = b"".join((b'{"":[', memoryview(piece)[: piece.rfind(b",")], b"]}"))
        records = self._records(listed, lambda size: from_json(listed[:size], allow_partial=True)[""], is_listed=True)
        continuing = 0 if piece.isascii() else np.count_nonzero(np.frombuffer(piece, np.int8) < -64)
        return None if records is None else self._vouched(records, len(piece) - int(continuing))

    def _vouched(self, records: Any, length: int) -> Vouched:
        return Vouched(len(records), length, dict(_columns(records)) if self._with_values else {})

    def _records(self, data: Any, values: Callable[[int], list[Any]], *, is_listed: bool = False) -> Any:
        """`values` parses the records in some first bytes, to learn from. None if no schema fits."""
        if 0 in data:
            return None
        if (known := self._record) is not None:
            with suppress(*_REJECTIONS):
                return _parsed(data, known, is_listed)
        self._failures += 1
        may_learn = self._failures.bit_count() == 1  # that is slow, so it is tried ever more seldom
        for size in (_FIRST_LOOK_BYTES, len(data)) if may_learn else ():
            with suppress(*_REJECTIONS):
                records = _parsed(data, learnt := _widened(known, pa.infer_type(values(size))), is_listed)
                self._record, self._failures = learnt, 0
                return records
        return None


def _widened(known: Any, seen: Any) -> Any:
    with suppress(*_REJECTIONS):
        return pa.struct(pa.unify_schemas([pa.schema(known), pa.schema(seen)], promote_options="permissive"))
    return seen


def _parsed(data: Any, record: Any, is_listed: bool) -> Any:
    """The records, as an array of structs. Raises one of the rejections."""
    if not pa.types.is_struct(record):
        raise TypeError("the records are no objects")
    if (fields := _leaves(record)) > _FEW_FIELDS:
        if fields * (count_of(b"{", data) + data.count(b"null")) > _CELLS_PER_BYTE * len(data):
            raise ValueError("the records have few of the fields")
    schema = pa.schema([("", pa.list_(record))] if is_listed else record)
    table = json.read_json(
        pa.BufferReader(data),
        json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
    )
    table.validate(full=True)
    (batch,) = table.to_batches()
    records = batch.column(0).values if is_listed else batch.to_struct_array()
    if is_listed and (len(batch) != 1 or records.null_count):
        raise ValueError("the elements are no objects")
    for values in _floats(records):
        finite = values if np.isfinite(values).all() else values[np.isfinite(values)]
        if len(finite) < len(values) and _ONLY_ARROW_TAKES.search(data):
            raise ValueError("Python's parser knows no such number")
        if np.abs(finite).max(initial=0) >= _EXACT_IN_A_FLOAT:
            raise ValueError("an integer may have been rounded")
    return records
