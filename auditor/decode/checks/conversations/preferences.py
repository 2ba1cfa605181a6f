"""Pairs in which the chosen answer is the rejected one."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.decode.checks.conversations.cells import parts_of, values_of
from auditor.decode.checks.conversations.forms import rejected_of
from auditor.readers.records.blocks import Table
from auditor.readers.records.columns import Values, is_arrow, sums_of


def equal_rows(table: Table, chosen: str) -> Values:
    sides = parts_of(table, chosen), parts_of(table, rejected_of(chosen))
    rows = np.arange(len(table) if all(sides) else 0)
    if len(rows) and all(is_arrow(column) for side in sides for column in side.values()):
        one, other = (sum(map(_text_bytes, side.values())) for side in sides)
        rows = np.flatnonzero((one == other) & (one > 0))  # only these need Python's objects
    if not len(rows):
        return rows
    pairs = zip(*(values_of(side, rows.tolist()) for side in sides), strict=True)
    return rows[[one == other and _has_text(one) for one, other in pairs]]


def _has_text(value: Any) -> bool:
    """A rating or a class may well be the same."""
    if isinstance(value, dict | list):
        return any(map(_has_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | bytes) and bool(value)


def _text_bytes(column: Any) -> Values:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _text_bytes(column.dictionary_decode())
    if kind in (pa.string(), pa.large_string()):
        return np.asarray(pc.binary_length(column).fill_null(0).to_numpy(), np.int64)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return sums_of(_text_bytes(column.flatten()), np.cumsum(pc.list_value_length(column).fill_null(0).to_numpy()))
    children = column.flatten() if pa.types.is_struct(kind) else ()
    return sum(map(_text_bytes, children), np.zeros(len(column), np.int64))
