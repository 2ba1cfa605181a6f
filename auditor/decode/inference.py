"""Infers a split's schema from a sample of its records, without TensorFlow."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Literal

import numpy as np

from auditor.core.limits import MAX_FEATURES
from auditor.core.plan import Decoding
from auditor.core.spec import FeatureSpec, FeatureType, Shape
from auditor.decode.checks.conversations.forms import conversations_in
from auditor.readers.codecs.kinds import are_mostly_images, medium_by_name, medium_of_recordings
from auditor.readers.records import example
from auditor.readers.records.blocks import Block, Payloads, Sparse, Table, flat_row
from auditor.readers.records.cells import NO_VALUE
from auditor.readers.records.columns import arrow_leaf, is_arrow
from auditor.readers.records.nested import named_bytes

SAMPLE_RECORDS = 512
_ENOUGH_ALIKE = 16
_MOST_DIMENSIONS = 8
_TYPES: dict[type, FeatureType] = {bool: "int", int: "int", float: "float", str: "string", bytes: "bytes"}
_INTEGER = re.compile(r"\s*-?(0|[1-9]\d{0,17})\s*")
_DECIMAL = re.compile(r"\s*-?((\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?|nan|NaN|inf|Inf)\s*")


def infer(blocks: Sequence[Block]) -> Decoding | None:
    """Infers the schema by majority, since the sample may hold the very damage that we are looking for."""
    decoding = _of_features(blocks)
    if not decoding or decoding.records == "opaque":
        return decoding
    return replace(decoding, conversations=conversations_in(blocks))


def _of_features(blocks: Sequence[Block]) -> Decoding | None:
    tables = [block for block in blocks if isinstance(block, Table)]
    if tables:
        names = list(dict.fromkeys(name for table in tables for name in table.columns))
        specs = (spec for name in names[:MAX_FEATURES] for spec in _of_column(name, tables))
        nested = (spec for name in names[:MAX_FEATURES] for spec in _inside_lists(name, tables))
        constant = tuple(name for name in names[:MAX_FEATURES] if _is_constant(_first_cells(name, tables)))
        return replace(_decoding("table", specs, names), constant=constant, nested=tuple(islice(nested, MAX_FEATURES)))
    payloads = [each for block in blocks if isinstance(block, Payloads) for each in block.payloads(SAMPLE_RECORDS)]
    if not payloads:
        return None
    messages = [message for message in map(example.parse, payloads) if message and example.is_exact(message)]
    if 2 * len(messages) < len(payloads):
        record = FeatureSpec("record", _bytes_type(payloads), declared=False)
        return _decoding("opaque", _with_recording(record, payloads), ())
    rows = [example.features_of(message) for message in messages]
    names = sorted({name for row in rows for name in row})
    columns = ((name, [_unwrapped(row.get(name)) for row in rows]) for name in names[:MAX_FEATURES])
    specs = (spec for name, cells in columns for spec in _with_recording(_of_cells(name, cells, True), cells))
    has_lists = any(message.lists.named for message in messages)
    constant = tuple(name for name in names[:MAX_FEATURES] if _is_constant([row.get(name) for row in rows]))
    return replace(_decoding("sequence" if has_lists else "example", specs, names), constant=constant)


def _first_cells(name: str, tables: Sequence[Table]) -> list[Any]:
    columns = (table.columns.get(name, ()) for table in tables)
    return [cell for each in columns if not isinstance(each, np.ndarray) for cell in islice(each, 2 * _ENOUGH_ALIKE)]


def _is_constant(cells: Sequence[Any]) -> bool:
    return len(cells) >= _ENOUGH_ALIKE and all(cell == cells[0] for cell in cells)


def _decoding(
    records: Literal["opaque", "example", "sequence", "table"], specs: Iterable[FeatureSpec], names: Sequence[str]
) -> Decoding:
    features, recordings = list[FeatureSpec](), list[FeatureSpec]()
    for spec in specs:
        (recordings if spec.type in ("audio", "video") else features).append(spec)
    return Decoding(
        records, tuple(features), columns=len(names), recordings=tuple(recordings), names=tuple(names[:MAX_FEATURES])
    )


def _with_recording(spec: FeatureSpec | None, cells: Sequence[Any], *, textual: bool = False) -> Iterator[FeatureSpec]:
    """Yields the spec, and for sound or video a second one that says how to check it. Training code gets bytes."""
    if spec:
        yield spec
    if spec and spec.type == "bytes":
        values = [value for cell in cells for _, value in named_bytes(spec.name, cell)][:SAMPLE_RECORDS]
        if medium := (medium_by_name(spec.name) if textual else None) or medium_of_recordings(values):
            optional = spec.optional or _are_placeholders(values)
            yield FeatureSpec(spec.name, medium, optional=optional, declared=False, many=bool(spec.shape))


def _are_placeholders(items: list[Any]) -> bool:
    """Whether so many values are empty that they must be placeholders, not damage."""
    return 4 * items.count(b"") > len(items)


def _unwrapped(stored: example.Stored | None) -> Any:
    if stored is None:
        return None
    if stored.steps:
        return (
            _Steps(step[0] for step in stored.values)
            if all(len(step) == 1 for step in stored.values)
            else _Steps(stored.values)
        )
    return stored.values


class _Steps(list[Any]):
    """A list whose length is never taken for fixed."""


def _bytes_type(values: Iterable[bytes]) -> FeatureType:
    return "image" if are_mostly_images(values) else "bytes"


def _of_cells(name: str, cells: Sequence[Any], flat: bool = False) -> FeatureSpec | None:
    items = [cell for cell in cells if cell is not None]
    shape: list[int | None] = []
    while len(shape) < _MOST_DIMENSIONS and (lists := [item for item in items if isinstance(item, list)]):
        if 2 * len(lists) < len(items):
            break
        lengths = {None if isinstance(item, _Steps) else len(item) for item in lists}
        shape.append(lengths.pop() if len(lengths) == 1 else None)
        items = [child for item in lists for child in item[:SAMPLE_RECORDS]]
    kinds = Counter(_TYPES.get(type(item)) for item in items)
    kind = kinds.most_common(1)[0][0] if kinds else None
    if kind is None:
        return None
    if kind == "int" and kinds["float"] and not flat:
        kind = "float"
    if kind == "bytes":
        kind = _bytes_type(item for item in items if isinstance(item, bytes))
    blanks = kind == "image" and _are_placeholders(items)
    return _spec(name, kind, () if flat and shape == [1] else tuple(shape), blanks or None in cells)


def _spec(name: str, kind: FeatureType, shape: Shape, optional: bool, dtype: str | None = None) -> FeatureSpec:
    if kind == "image" and len(shape) < 2:
        return FeatureSpec(name, kind, optional=optional, declared=False, many=bool(shape))
    return FeatureSpec(
        name, "bytes" if kind == "image" else kind, shape, optional=optional, declared=False, dtype=dtype
    )


def _of_text(name: str, cells: Sequence[Any]) -> FeatureSpec:
    optional = None in cells or "" in cells
    filled = [cell for cell in cells if cell]
    if filled and isinstance(filled[0], bytes):
        if medium_by_name(name) == "image" or _bytes_type(filled) == "image":
            return _spec(name, "image", (), optional)
        if max(map(len, filled)) > 32:
            return _spec(name, "bytes", (), optional)
        filled = [cell.decode("latin-1") for cell in filled]
    values = [cell for cell in filled if cell.strip() not in NO_VALUE]
    if values and all(_INTEGER.fullmatch(cell) for cell in values):
        return _spec(name, "int", (), optional or len(values) < len(filled))
    if values and all(len(cell) < 64 and (_INTEGER.fullmatch(cell) or _DECIMAL.fullmatch(cell)) for cell in values):
        return _spec(name, "float", (), optional or len(values) < len(filled))
    return _spec(name, "bytes" if any(isinstance(cell, bytes) for cell in cells) else "string", (), optional)


def _of_array(name: str, array: Any) -> Iterator[FeatureSpec]:
    for field in array.dtype.names or ():
        yield from _of_array(f"{name}/{field}", array[field])
    kinds: dict[str, FeatureType] = {"b": "int", "i": "int", "u": "int", "f": "float", "U": "string", "S": "bytes"}
    if (kind := kinds.get(array.dtype.kind)) and array.dtype.name != "float128":
        yield _spec(name, kind, array.shape[1:], False, array.dtype.name if kind in ("int", "float") else None)


def _inside_lists(name: str, tables: Sequence[Table]) -> Iterator[FeatureSpec]:
    """Yields the fields that the first mapping in a list has, such as `messages/role`. Lists may have any length."""
    columns = (table.columns.get(name) for table in tables)
    cells = [cell for each in columns if isinstance(each, Sparse) for cell in islice(each, SAMPLE_RECORDS)]
    rows = [flat_row(item) for cell in cells if isinstance(cell, list) for item in cell if isinstance(item, dict)]
    for key in rows[0] if rows else ():
        values = [row.get(key) for row in rows]
        if (inner := _of_cells(key, values)) and not inner.is_media:
            shape = (None,) * (1 + len(inner.shape))
            yield replace(inner, name=f"{name}/{key}", shape=shape, optional=None in cells or None in values)


def _of_column(name: str, tables: Sequence[Table]) -> Iterator[FeatureSpec]:
    first = next(table.columns[name] for table in tables if name in table.columns)
    if isinstance(first, np.ndarray):
        arrays = (each for table in tables if isinstance(each := table.columns.get(name), np.ndarray))
        shapes = {each.shape[1:] for each in arrays if each.ndim == first.ndim}
        shape = tuple(lengths[0] if len(set(lengths)) == 1 else None for lengths in zip(*shapes, strict=True))
        yield from (replace(each, shape=(*shape, *each.shape[len(shape) :])) for each in _of_array(name, first))
        return
    arrow = is_arrow(first)
    if arrow and arrow_leaf(first.type)[0] is None:
        return
    cells: list[Any] = []
    for table in tables:
        column = table.columns.get(name, [None])
        if not is_arrow(column):
            cells += list(column)[:SAMPLE_RECORDS]
        elif arrow_leaf(column.type)[0]:
            cells += column[: max(8, min(SAMPLE_RECORDS, (1 << 20) * len(column) // (column.nbytes + 1)))].to_pylist()
            if column.null_count:
                cells.append(None)
    if spec := _of_text(name, cells) if tables[0].textual else _of_cells(name, cells):
        wide = arrow and spec.type == "float" and "double" in str(first.type)
        yield from _with_recording(replace(spec, dtype="float64") if wide else spec, cells, textual=tables[0].textual)
