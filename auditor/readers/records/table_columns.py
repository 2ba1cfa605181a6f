"""A table's column as a feature. Whole arrays are converted where that is plain, and cells where it is not."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from auditor.core.spec import FeatureSpec
from auditor.readers.records.blocks import Table
from auditor.readers.records.columns import Column, Values, from_array, from_cells, is_arrow
from auditor.readers.records.nested import cells_inside_lists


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


def column_of(table: Table, spec: FeatureSpec, *, lengths: bool = False) -> Column:
    """With `lengths`, the caller needs only the lengths of texts, so Arrow's are not made into Python's."""
    stored = stored_column(table, spec.name)
    if isinstance(stored, np.ndarray):
        return from_array(stored, spec)
    if is_arrow(stored) or table.of_json:
        from auditor.readers.records import arrow_columns

        if column := arrow_columns.column_of(table, stored, spec, lengths):
            return column
        stored = stored if stored is None else stored.to_pylist()
    cells: Sequence[Any] = [None] * len(table) if stored is None else stored
    if spec.declared and (nested := cells_inside_lists(table, spec.name)):
        # Some writers put an empty list for an empty mapping.
        nested = {row: cell for row, cell in nested.items() if cell or spec.value_shape}
        cells = [nested.get(row, cell) for row, cell in enumerate(cells)]
    return from_cells(cells, spec, table.textual, table.decimal_comma)
