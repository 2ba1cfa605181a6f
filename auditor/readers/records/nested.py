"""Fields inside lists of mappings. As in Arrow, `boxes/x` is the list of each box's `x`."""

from collections.abc import Iterator
from typing import Any

from auditor.readers.records.blocks import Sparse, Table, flat_row


def _inside(value: Any, path: str) -> Any:
    if isinstance(value, list):
        found = [_inside(item, path) for item in value]
        return None if found and all(each is None for each in found) else found
    if not isinstance(value, dict):
        return None
    fields = flat_row(value)
    if path in fields:
        return fields[path]
    outer = next((name for name in fields if path.startswith(f"{name}/")), None)
    return None if outer is None else _inside(fields[outer], path.removeprefix(f"{outer}/"))


def cells_inside_lists(table: Table, name: str) -> dict[int, Any]:
    """Maps each row that has the field inside a list to the field's value."""
    found: dict[int, Any] = {}
    for at in (at for at, letter in enumerate(name) if letter == "/"):
        column: Any = table.columns.get(name[:at])
        if isinstance(column, Sparse) or (table.of_json and column is not None):
            cells = column.cells.items() if isinstance(column, Sparse) else enumerate(column.to_pylist())
            inner = {row: _inside(cell, name[at + 1 :]) for row, cell in cells}
            found |= {row: cell for row, cell in inner.items() if cell is not None}
    return found


def named_bytes(name: str, value: Any) -> Iterator[tuple[str, bytes]]:
    """Yields every bytes value inside the value, with the name of its field."""
    if isinstance(value, bytes):
        yield name, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from named_bytes(f"{name}/{key}", item)
    elif isinstance(value, list) and value and not isinstance(value[0], int | float):
        for item in value:
            yield from named_bytes(name, item)
