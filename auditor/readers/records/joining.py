"""Joins small Arrow tables that follow each other, since each column of a block costs the checks some calls."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from auditor.readers.records.blocks import Block, Table
from auditor.readers.records.columns import is_arrow

_SMALL_BYTES_PER_COLUMN = 1 << 16
_JOINED_BYTES = 4 << 20


def _size_if_small(table: Table) -> int:
    """0 unless the table may be joined."""
    if table.positions or table.textual or table.of_json or not all(map(is_arrow, table.columns.values())):
        return 0
    size = sum(each.get_total_buffer_size() for each in table.columns.values())
    return size if size < min(_JOINED_BYTES // 2, _SMALL_BYTES_PER_COLUMN * len(table.columns)) else 0


def _follows(table: Table, last: Table) -> bool:
    types = [[(name, column.type) for name, column in each.columns.items()] for each in (table, last)]
    return (table.file, table.first) == (last.file, last.first + last.rows) and types[0] == types[1]


def _as_one(tables: list[Table]) -> list[Table]:
    """Bytes stay apart, since each block's first values say whether they are media. Dictionaries might overflow."""
    kinds = (str(each.type) for table in tables[:1] for each in table.columns.values())
    if len(tables) < 2 or any("binary" in kind or ("dictionary" in kind and "int32" not in kind) for kind in kinds):
        return tables
    import pyarrow as pa

    columns = {name: pa.concat_arrays([each.columns[name] for each in tables]) for name in tables[0].columns}
    return [replace(tables[0], rows=sum(map(len, tables)), columns=columns)]


def joined(blocks: Iterable[Block]) -> Iterator[Block]:
    held, total = list[Table](), 0
    for block in blocks:
        size = _size_if_small(block) if isinstance(block, Table) else 0
        if held and not (size and isinstance(block, Table) and total < _JOINED_BYTES and _follows(block, held[-1])):
            yield from _as_one(held)
            held, total = [], 0
        if size and isinstance(block, Table):
            held.append(block)
            total += size
        else:
            yield block
    yield from _as_one(held)
