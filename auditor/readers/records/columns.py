"""One feature of many records in a single form, whatever the format stored."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from auditor.core.damage import Damage
from auditor.core.spec import FeatureSpec
from auditor.core.text import shape_text
from auditor.readers.records.blocks import Table
from auditor.readers.records.cells import Misfit, flattened
from auditor.readers.records.nested import cells_inside_lists

Values = np.ndarray[Any, Any]


@dataclass
class Column:
    """Flat values, and the lengths that nest them.

    `levels[0]` is 1 for each record that has the feature and 0 for the others. Each further level gives the lengths
    of one dimension. A record whose value does not fit is in `misfits` and counts as not having the feature.
    """

    values: Values
    levels: list[Values]
    misfits: dict[int, str] = field(default_factory=dict)
    texts: Callable[[], Any] | None = None  # gives Arrow's texts, or those whose lengths are in `values`
    with_nulls: Sequence[int] = ()  # the rows that had a null inside a list

    def lengths(self) -> Values:
        """For each record, how many values it has."""
        lengths = self.levels[-1]
        for outer in reversed(self.levels[:-1]):
            if len(outer) != len(lengths) or (outer != 1).any():
                ends = np.concatenate([[0], np.cumsum(lengths)])[np.cumsum(outer)]
                lengths = np.diff(ends, prepend=0)
        return lengths

    def owners(self) -> Values:
        """For each value, the row of its record."""
        rows = np.arange(len(self.levels[0]))
        for lengths in self.levels:
            rows = np.repeat(rows, lengths)
        return rows


def carrier(spec: FeatureSpec) -> Any:
    """The type that holds every value of the feature exactly."""
    return {"int": np.int64, "float": np.float64}.get(spec.type, object)


def from_cells(cells: Iterable[Any], spec: FeatureSpec, textual: bool = False, decimal_comma: bool = False) -> Column:
    values: list[Any] = []
    levels: list[list[int]] = [[] for _ in range(len(spec.value_shape) + 1)]
    misfits, with_nulls = {}, []
    for row, cell in enumerate(cells):
        try:
            flat = flattened(cell, spec, textual, decimal_comma)
        except Misfit as misfit:
            flat, misfits[row] = None, str(misfit)
        levels[0].append(flat is not None)
        if flat:
            values += flat[0]
            for level, lengths in zip(levels[1:], flat[1], strict=True):
                level += lengths
            if flat[2]:
                with_nulls.append(row)
    arrays = [np.array(level, np.int64) for level in levels]
    return Column(np.array(values, carrier(spec)), arrays, misfits, with_nulls=with_nulls)


def from_counts(values: Values, counts: Values, spec: FeatureSpec) -> Column | None:
    """Builds a column from TensorFlow's Example parser. None if some record's count does not fit the shape."""
    shape = spec.value_shape
    fixed = math.prod(length for length in shape if length is not None)
    if not fixed or (counts % fixed if None in shape else (counts != fixed) & (counts != 0)).any():
        return None
    present = np.ones(len(counts), np.int64) if None in shape else (counts > 0).astype(np.int64)
    levels, free, repeats = [present], counts // fixed, present
    for at, length in enumerate(shape):
        if length is None and None not in shape[:at]:
            levels.append(np.repeat(free, repeats))
            repeats = repeats * free
        else:
            levels.append(np.full(int(repeats.sum()), length or 1))
            repeats = repeats * (length or 1)
    return Column(values, levels)


def _all_misfit(rows: int, spec: FeatureSpec, why: str) -> Column:
    column = from_cells([None] * rows, spec)
    column.misfits = dict.fromkeys(range(rows), why)
    return column


def from_array(array: Values, spec: FeatureSpec) -> Column:
    shape, stored = spec.value_shape, array.shape[1:]
    if array.dtype.kind not in {"int": "biu", "float": "biuf"}.get(spec.type, "SUO"):
        return _all_misfit(len(array), spec, f"holds {array.dtype.name} values, not {spec.type}")
    if len(shape) != len(stored) or any(wanted not in (None, seen) for wanted, seen in zip(shape, stored, strict=True)):
        return _all_misfit(len(array), spec, f"has the shape {shape_text(stored)}, not {shape_text(shape)}")
    if array.dtype.kind in "SU" or (array.dtype == np.uint64 and spec.type == "int" and (array >> 63).any()):
        return from_cells(array.tolist(), spec)
    levels = [np.full(math.prod(array.shape[:at]), array.shape[at]) for at in range(1, array.ndim)]
    return Column(array.astype(carrier(spec), copy=False).ravel(), [np.ones(len(array), np.int64), *levels])


def is_arrow(column: Any) -> bool:
    return "pyarrow" in sys.modules and isinstance(column, sys.modules["pyarrow"].Array)


def arrow_leaf(kind: Any) -> tuple[str | None, list[int | None]]:
    """The feature type of an Arrow type's innermost values, if they have one, and the lists around them."""
    import pyarrow as pa

    shape: list[int | None] = []
    while pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        shape.append(getattr(kind, "list_size", None))
        kind = kind.value_type
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return "int", shape
    if pa.types.is_floating(kind):
        return "float", shape
    name = str(kind).partition("[")[0].removeprefix("large_").removeprefix("fixed_size_").removesuffix("_view")
    return {"string": "string", "binary": "bytes"}.get(name), shape


def _from_arrow(column: Any, spec: FeatureSpec) -> Column:
    import pyarrow as pa

    stored, nesting = arrow_leaf(column.type)
    accepted = {"int": ["int"], "float": ["int", "float"]}.get(
        spec.type, ["bytes"] if spec.is_media else ["string", "bytes"]
    )
    if column.null_count == len(column):
        return from_cells([None] * len(column), spec)
    if stored not in accepted:
        return _all_misfit(len(column), spec, f"is stored as {column.type}, not as {spec.type}")
    levels, items = [column.is_valid().to_numpy(zero_copy_only=False).astype(np.int64)], column
    plain = len(nesting) == len(spec.value_shape)
    if plain:
        items = column.drop_null()
    for wanted in spec.value_shape:
        if plain := plain and not items.null_count:
            levels.append(pa.compute.list_value_length(items).to_numpy().astype(np.int64))
            plain, items = wanted is None or bool((levels[-1] == wanted).all()), items.flatten()
    if not plain or items.null_count or (items.type == pa.uint64() and (items.to_numpy() >> 63).any()):
        return from_cells(column.to_pylist(), spec)
    if stored in ("string", "bytes"):
        texts = items.cast(pa.large_binary())
        return Column(texts.to_numpy(zero_copy_only=False), levels, texts=None if spec.is_media else lambda: texts)
    return Column(items.to_numpy(zero_copy_only=False).astype(carrier(spec), copy=False), levels)


def stored_column(table: Table, name: str) -> Any:
    """Looks up a column by name. A field of a structured NumPy array is named like a nested one, as `a/b`."""
    if name in table.columns:
        return table.columns[name]
    for role, column in table.columns.items():
        if isinstance(column, np.ndarray) and (found := _field(column, name.removeprefix(f"{role}/"))) is not None:
            return found
    return None


def _field(array: Values, path: str) -> Any:
    for name in array.dtype.names or ():
        if path == name:
            return array[name]
        if path.startswith(f"{name}/"):
            return _field(array[name], path.removeprefix(f"{name}/"))
    return None


def column_of(table: Table, spec: FeatureSpec) -> Column:
    stored = stored_column(table, spec.name)
    if isinstance(stored, np.ndarray):
        return from_array(stored, spec)
    if is_arrow(stored):
        import pyarrow.compute  # noqa: F401

        return _from_arrow(stored, spec)
    cells = [None] * len(table) if stored is None else stored
    if spec.declared and (nested := cells_inside_lists(table, spec.name)):
        # Some writers put an empty list for an empty mapping.
        nested = {row: cell for row, cell in nested.items() if cell or spec.value_shape}
        cells = [nested.get(row, cell) for row, cell in enumerate(cells)]
    return from_cells(cells, spec, table.textual, table.decimal_comma)


@dataclass
class Decoded:
    """A decoded block. Media columns end up holding descriptions. `lost` has the rows that do not count, and why."""

    columns: dict[str, Column] = field(default_factory=dict)
    lost: dict[int, Damage] = field(default_factory=dict)
    undecoded: dict[int, str] = field(default_factory=dict)  # rows that count, although we have no decoder for them
