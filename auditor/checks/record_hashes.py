"""A hash for each record, equal for equal content whatever the order of its features."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np

from auditor.records import example
from auditor.records.blocks import Block, Payloads, Table
from auditor.records.columns import is_arrow, stored_column

HASH_BYTES = 16


def record_hashes(block: Block, by: Sequence[str], *, opaque: bool) -> list[bytes | None]:
    """None for a record that has none of the features in `by`."""
    forms = _of_payloads(block, by, opaque) if isinstance(block, Payloads) else _of_table(block, by)
    return [None if form is None else blake2b(form, digest_size=HASH_BYTES).digest() for form in forms]


def _of_payloads(block: Payloads, by: Sequence[str], opaque: bool) -> Iterator[bytes | None]:
    for payload in block.payloads():
        message = None if opaque else example.parse(payload)
        if message is None:
            yield payload if not by or "record" in by else None
        elif not by:
            yield message.SerializeToString(deterministic=True)
        else:
            holders = (message.context.named, message.lists.named)
            named = [(name, holder[name].SerializeToString()) for name in by for holder in holders if name in holder]
            yield _joined(named)


def _joined(named: Sequence[tuple[str, bytes]]) -> bytes | None:
    return b"".join(b"%a%d:%b" % (name, len(value), value) for name, value in named) or None


def _sorted_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return sorted((key, _sorted_keys(item)) for key, item in value.items())
    return [_sorted_keys(item) for item in value] if isinstance(value, list) else value


def _cells(column: Any) -> list[bytes | None]:
    if isinstance(column, np.ndarray):
        if column.dtype.kind not in "SU":
            native = column.astype(column.dtype.newbyteorder("="), copy=False)
            return [native[row : row + 1].tobytes() for row in range(len(native))]
        column = column.tolist()
    elif is_arrow(column):
        try:
            column = column.to_pylist()
        except (OverflowError, ValueError):  # dates that Python cannot hold
            import pyarrow as pa

            column = [
                pa.record_batch([column.take([row])], ["v"]).serialize().to_pybytes() for row in range(len(column))
            ]
    return [cell if cell is None or isinstance(cell, bytes) else b"%a" % (_sorted_keys(cell),) for cell in column]


def _of_table(table: Table, by: Sequence[str]) -> Iterator[bytes | None]:
    nested = [name for name in table.columns if any(name.startswith(f"{wanted}/") for wanted in by)]
    stored = {name: stored_column(table, name) for name in sorted({*by, *nested} or table.columns)}
    columns = {name: _cells(column) for name, column in stored.items() if column is not None}
    for row in range(len(table)):
        named = [(name, cell) for name, cells in columns.items() if (cell := cells[row]) is not None]
        yield _joined(named) or (None if by else b"")
