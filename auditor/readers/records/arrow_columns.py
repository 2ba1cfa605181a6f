"""Arrow's arrays as features, without a Python object for each cell."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.core.spec import FeatureSpec
from auditor.readers.records import spelled
from auditor.readers.records.arrow_schema import is_list
from auditor.readers.records.blocks import Table
from auditor.readers.records.columns import Column, Values, all_misfit, arrow_leaf, carrier, from_cells

_EXACT_IN_A_FLOAT = 1 << 53


def is_valid(array: Any) -> Values:
    return array.is_valid().to_numpy(zero_copy_only=False) if array.null_count else np.ones(len(array), bool)


def column_of(table: Table, stored: Any, spec: FeatureSpec, lengths: bool) -> Column | None:
    """None if the cells must be looked at one by one."""
    if table.textual:
        return _of_spelled(table, stored, spec, lengths)
    if stored is None and (stored := _inside_lists(table, spec)) is None:
        return None
    if stored.null_count == len(stored):
        return None if table.of_json else from_cells([None] * len(stored), spec)
    accepted = {"int": ["int"], "float": ["int", "float"]}.get(
        spec.type, ["bytes"] if spec.is_media else ["string", "bytes"]
    )
    if arrow_leaf(stored.type)[0] in accepted:
        return _of_plain(stored, spec, lengths)
    if table.of_json or _is_untyped(stored.type):
        return None
    kind = stored.type.value_type if pa.types.is_dictionary(stored.type) else stored.type
    return all_misfit(len(stored), spec, f"is stored as {kind}, not as {spec.type}")


def _is_untyped(kind: Any) -> bool:
    """Whether it has only empty lists or nulls, so that its writer could not know the type."""
    return _is_untyped(kind.value_type) if is_list(kind) else bool(pa.types.is_null(kind))


def _inside_lists(table: Table, spec: FeatureSpec) -> Any:
    """A declared field of the mappings in a list, such as `messages/role`."""
    outer, _, inner = spec.name.rpartition("/")
    lists = table.columns.get(outer) if spec.declared and spec.value_shape else None
    if lists is None or not (is_list(lists.type) and pa.types.is_struct(lists.type.value_type)):
        return None
    if (at := lists.type.value_type.get_field_index(inner)) < 0:
        return None
    return pa.ListArray.from_arrays(lists.offsets, lists.values.flatten()[at], mask=lists.is_null())


def _of_plain(column: Any, spec: FeatureSpec, lengths: bool) -> Column | None:
    stored, nesting = arrow_leaf(column.type)
    if len(nesting) != len(spec.value_shape):
        return None
    levels, items = [is_valid(column).view(np.int8)], column.drop_null() if column.null_count else column
    for wanted in spec.value_shape:
        if items.null_count:
            return None
        levels.append(pc.list_value_length(items).to_numpy().astype(np.int64))
        if wanted is not None and (levels[-1] != wanted).any():
            return None
        items = items.flatten()
    if items.null_count or (items.type == pa.uint64() and (items.to_numpy() >> 63).any()):
        return None
    if stored in ("string", "bytes"):
        return Column(_texts(items, lengths), levels, texts=None if spec.is_media else lambda: items)
    return Column(items.to_numpy(zero_copy_only=False).astype(carrier(spec), copy=False), levels)


def _texts(items: Any, lengths: bool) -> Any:
    if pa.types.is_dictionary(items.type):
        return _texts(items.dictionary, lengths).take(items.indices.to_numpy())
    return (pc.binary_length(items) if lengths else items.cast(pa.large_binary())).to_numpy(zero_copy_only=False)


def _of_spelled(table: Table, texts: Any, spec: FeatureSpec, lengths: bool) -> Column | None:
    if spec.value_shape or spec.is_media:
        return None
    if spec.type not in ("int", "float"):
        if not spec.optional or (filled := _texts(texts, lengths=True) > 0).all():
            return _of_plain(texts, spec, lengths)
        column = _of_plain(texts.filter(filled), spec, lengths)
        return column and Column(column.values, [filled.view(np.int8)], texts=column.texts)
    values, present = np.zeros(len(texts), carrier(spec)), np.zeros(len(texts), bool)
    if (numbers := table.numbers.get(spec.name)) is not None:
        values, present = (numbers.fill_null(0) if numbers.null_count else numbers).to_numpy(), is_valid(numbers)
        if spec.type == "int" and values.dtype.kind == "f":
            present = present & (np.abs(values) < _EXACT_IN_A_FLOAT) & (values == np.trunc(values))
            values = np.where(present, values, 0)
    if present.all():
        return Column(values.astype(carrier(spec), copy=False), [present.view(np.int8)])
    rest = np.flatnonzero(~present)
    cells, which = spelled.distinct(texts.take(rest))
    each = from_cells(cells.to_pylist(), spec, textual=True, decimal_comma=table.decimal_comma)
    of_cells, values = np.zeros(len(cells), carrier(spec)), values.astype(carrier(spec))
    of_cells[each.levels[0] > 0] = each.values
    values[rest], present[rest] = of_cells[which], each.levels[0][which] > 0
    unfit = np.flatnonzero(np.isin(which, list(each.misfits)))
    misfits = dict(zip(rest[unfit].tolist(), map(each.misfits.__getitem__, which[unfit].tolist()), strict=True))
    return Column(values[present], [present.view(np.int8)], misfits)
