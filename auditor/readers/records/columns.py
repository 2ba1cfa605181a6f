"""One feature of many records in a single form, whatever the format stored."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from auditor.core.damage import Damage
from auditor.core.spec import FeatureSpec
from auditor.core.text import shape_text
from auditor.readers.records.cells import Misfit, flattened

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
    may_be_blank: bool = True  # TensorFlow tells, since copying its texts out is slow

    def lengths(self) -> Values:
        """For each record, how many values it has."""
        lengths = self.levels[-1]
        for outer in reversed(self.levels[:-1]):
            if len(outer) != len(lengths) or (outer != 1).any():
                lengths = sums_of(lengths, np.cumsum(outer))
        return lengths

    def owners(self) -> Values:
        """For each value, the row of its record."""
        rows = np.arange(len(self.levels[0]))
        for lengths in self.levels:
            rows = np.repeat(rows, lengths)
        return rows


def sums_of(values: Values, ends: Values) -> Values:
    """The sum of each run of values, given where the runs end."""
    totals = np.concatenate([[0], values.cumsum()])[np.concatenate([[0], ends])]
    return np.asarray(totals[1:] - totals[:-1])


def carrier(spec: FeatureSpec) -> Any:
    """The type that holds every value of the feature exactly."""
    return {"int": np.int64, "float": np.float64}.get(spec.type, object)


def _from_plain_cells(cells: Sequence[Any], spec: FeatureSpec) -> Column | None:
    """Converts at once a column whose cells all have the feature's own type, or are absent."""
    values = [cell for cell in cells if cell is not None]
    kinds, own_kind = set(map(type, values)), {"int": int, "float": float}.get(spec.type, bytes)
    if kinds == {str} and spec.type in ("string", "bytes"):
        values = [each.encode("utf-8", "surrogatepass") for each in values]
    elif kinds != {own_kind}:
        return None
    try:
        return Column(np.array(values, carrier(spec)), [np.array([cell is not None for cell in cells], np.int64)])
    except OverflowError:
        return None


def from_cells(cells: Sequence[Any], spec: FeatureSpec, textual: bool = False, decimal_comma: bool = False) -> Column:
    if not (textual or spec.value_shape) and (column := _from_plain_cells(cells, spec)):
        return column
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


def all_misfit(rows: int, spec: FeatureSpec, why: str) -> Column:
    column = from_cells([None] * rows, spec)
    column.misfits = dict.fromkeys(range(rows), why)
    return column


def from_array(array: Values, spec: FeatureSpec) -> Column:
    shape, stored = spec.value_shape, array.shape[1:]
    if array.dtype.kind not in {"int": "biu", "float": "biuf"}.get(spec.type, "SUO"):
        return all_misfit(len(array), spec, f"holds {array.dtype.name} values, not {spec.type}")
    if len(shape) != len(stored) or any(wanted not in (None, seen) for wanted, seen in zip(shape, stored, strict=True)):
        return all_misfit(len(array), spec, f"has the shape {shape_text(stored)}, not {shape_text(shape)}")
    if array.dtype.kind in "SU" or (array.dtype == np.uint64 and spec.type == "int" and (array >> 63).any()):
        return from_cells(array.tolist(), spec)
    levels = [np.full(math.prod(array.shape[:at]), array.shape[at]) for at in range(1, array.ndim)]
    return Column(array.astype(carrier(spec), copy=False).ravel(), [np.ones(len(array), np.int64), *levels])


def is_arrow(column: Any) -> bool:
    """Does not import pyarrow, which another thread may be half way through importing."""
    return isinstance(column, getattr(sys.modules.get("pyarrow"), "Array", ()))


def arrow_leaf(kind: Any) -> tuple[str | None, list[int | None]]:
    """The feature type of an Arrow type's innermost values, if they have one, and the lists around them."""
    import pyarrow as pa

    shape: list[int | None] = []
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    while pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        shape.append(getattr(kind, "list_size", None))
        kind = kind.value_type
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return "int", shape
    if pa.types.is_floating(kind):
        return "float", shape
    name = str(kind).partition("[")[0].removeprefix("large_").removeprefix("fixed_size_").removesuffix("_view")
    return {"string": "string", "binary": "bytes"}.get(name), shape


@dataclass
class Decoded:
    """A decoded block. Media columns end up holding descriptions. `lost` has the rows that do not count, and why."""

    columns: dict[str, Column] = field(default_factory=dict)
    lost: dict[int, Damage] = field(default_factory=dict)
    undecoded: dict[int, str] = field(default_factory=dict)  # rows that count, although we have no decoder for them
