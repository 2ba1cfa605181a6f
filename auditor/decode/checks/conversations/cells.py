"""A field's values as Python's lists and mappings, however a container stores them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from auditor.readers.records import example
from auditor.readers.records.blocks import Block, Sparse, Table, flat_row
from auditor.readers.records.columns import is_arrow

Rows = Sequence[int] | slice
_EVERY = slice(None)
_TIMES = re.compile(r"(\w*list<\w+: )*(timestamp|time|date|duration)\d*\[.*")


def _columns_of(rows: Sequence[Mapping[str, Any]]) -> dict[str, Sparse]:
    columns = defaultdict[str, Sparse](lambda: Sparse(len(rows)))
    for at, row in enumerate(rows):
        for name, value in row.items():
            columns[name].cells[at] = value
    return dict(columns)


def _plain(stored: example.Stored | None, *, is_listed: bool) -> Any:
    values = (
        [step[0] if step else None for step in stored.values] if stored and stored.steps else stored and stored.values
    )
    values = [each.decode(errors="replace") if isinstance(each, bytes) else each for each in values or ()]
    return values if is_listed or len(values) != 1 else values[0]


def as_table(block: Block, most: int | None = None) -> Table:
    """An Example has lists only, so a field of turns is a list for each of their keys, such as `messages/role`."""
    if isinstance(block, Table):
        return block
    messages = map(example.parse, block.payloads(most))
    features = (example.features_of(each).items() if each else () for each in messages)
    rows = [{name: _plain(stored, is_listed="/" in name) for name, stored in each} for each in features]
    return Table(block.file, block.first, len(rows), _columns_of(rows))


def _parsed(name: str, text: Any) -> dict[str, Any]:
    try:
        value = json.loads(text) if text else None
    except (ValueError, TypeError, RecursionError):
        value = text
    return flat_row({name: value})


def with_json_parsed(table: Table, names: Iterable[str], rows: slice = _EVERY) -> Table:
    columns = dict(table.columns)
    for name in (each for each in names if each in columns):
        columns |= _columns_of([_parsed(name, each) for each in cells_of(columns.pop(name), rows)])
    return replace(table, columns=columns)


def has_lists(column: Any) -> bool:
    """Of Arrow's column. Its maps are lists by their class, but lack their functions."""
    return str(column.type).startswith(("list<", "large_list<", "fixed_size_list<"))


def cells_of(column: Any, rows: Rows = _EVERY) -> list[Any]:
    if is_arrow(column):
        return list((column[rows] if isinstance(rows, slice) else column.take(rows)).to_pylist())
    if isinstance(column, np.ndarray):
        return list(column[rows].tolist())
    if isinstance(rows, slice):
        return list(islice(column, rows.stop))
    return list(map(column.cells.get if isinstance(column, Sparse) else column.__getitem__, rows))


def parts_of(table: Table, field: str) -> dict[str, Any]:
    """The columns that a field is stored in, by what their names add to its own."""
    own = (name for name in table.columns if name == field or name.startswith(f"{field}/"))
    return {name[len(field) + 1 :]: column for name in own if not _is_of_times(column := table.columns[name])}


def _is_of_times(column: Any) -> bool:
    """Python cannot hold all of those, and no check needs them."""
    return is_arrow(column) and bool(_TIMES.fullmatch(str(column.type)))


def values_of(parts: Mapping[str, Any], rows: Rows = _EVERY) -> list[Any]:
    """The field's value in each row. A list for each key, as Parquet has it, becomes a list of mappings."""
    if parts.keys() == {""}:
        return cells_of(parts[""], rows)
    columns = (cells_of(each, rows) for each in parts.values())
    return [_nested(dict(zip(parts, cells, strict=True))) for cells in zip(*columns, strict=True)]


def _nested(cells: Mapping[str, Any]) -> Any:
    if "" in cells and (cells[""] is not None or len(cells) == 1):
        return cells[""]
    if not (cells := {path: cell for path, cell in cells.items() if cell is not None}):
        return None
    if all(isinstance(each, list) for each in cells.values()) and len(set(map(len, cells.values()))) == 1:
        return [_nested(dict(zip(cells, items, strict=True))) for items in zip(*cells.values(), strict=True)]
    keys = defaultdict[str, dict[str, Any]](dict)
    for path, cell in cells.items():
        key, _, rest = path.partition("/")
        keys[key][rest] = cell
    return {key: _nested(own) for key, own in keys.items()}
