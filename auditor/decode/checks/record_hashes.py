"""A hash for each record, equal for equal content whatever the order of its features."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from auditor.decode.checks import hashes
from auditor.decode.checks.hashes import Hashes
from auditor.readers.records import example
from auditor.readers.records.blocks import Block, Payloads, Table
from auditor.readers.records.columns import Values, is_arrow
from auditor.readers.records.nested import cells_inside_lists
from auditor.readers.records.table_columns import stored_column

Hashed = tuple[Hashes, Values]
"""For each row, a hash and whether there was anything to hash."""


def record_hashes(block: Block, by: Sequence[str], *, opaque: bool) -> Hashed:
    if isinstance(block, Table):
        return _of_table(block, by)
    if opaque:
        return hashes.of_bytes(block.payloads()), np.full(len(block), not by or "record" in by)
    return _of_examples(block, by)


def _of_examples(block: Payloads, by: Sequence[str]) -> Hashed:
    forms = forms_of(block, by)
    return hashes.of_bytes(forms), np.ones(len(forms), bool) if all(forms) else np.array(list(map(bool, forms)))


def compared_columns(table: Table, by: Sequence[str]) -> dict[str, Any]:
    nested = [name for name in table.columns if any(name.startswith(f"{wanted}/") for wanted in by)]
    stored = {name: stored_column(table, name) for name in sorted({*by, *nested} or table.columns)}
    for name in (name for name, column in stored.items() if column is None):
        if cells := cells_inside_lists(table, name):
            stored[name] = [cells.get(row) for row in range(len(table))]
    return {name: column for name, column in stored.items() if column is not None}


def _of_table(table: Table, by: Sequence[str]) -> Hashed:
    total, filled = np.zeros((len(table), 2), np.uint64), np.full(len(table), not by)
    for name, column in compared_columns(table, by).items():
        rows, own = _of_column(column)
        total[rows] += hashes.mixed(own, hashes.of_bytes([b"%a" % name]))
        filled[rows] = True
    return total, filled


def _of_column(column: Any) -> tuple[Any, Hashes]:
    """The rows that have a value, and the hashes of those."""
    if is_arrow(column):
        if not column.null_count:
            return slice(None), _of_arrow(column)
        return np.flatnonzero(column.is_valid().to_numpy(zero_copy_only=False)), _of_arrow(column.drop_null())
    if isinstance(column, np.ndarray):
        return slice(None), _of_cells(cells_of(column))
    cells = getattr(column, "cells", None) or dict(enumerate(column))
    rows = [row for row, cell in cells.items() if cell is not None]
    return np.array(rows, np.int64), _of_cells([cells[row] for row in rows])


def cells_of(column: Any) -> list[Any]:
    """A column as a Python list. Each row of a numeric NumPy array becomes its bytes."""
    if isinstance(column, np.ndarray) and column.dtype.kind not in "SUO":
        native = np.ascontiguousarray(column, column.dtype.newbyteorder("="))
        size = native.nbytes // (len(native) or 1)
        return np.frombuffer(native.tobytes(), f"V{size}").tolist() if size else [b""] * len(native)
    if not is_arrow(column):
        return column.tolist() if isinstance(column, np.ndarray) else list(column)
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # dates that Python cannot hold
        import pyarrow as pa

        return [pa.record_batch([column.take([row])], ["v"]).serialize().to_pybytes() for row in range(len(column))]


def _sorted_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return sorted((key, _sorted_keys(item)) for key, item in value.items())
    return [_sorted_keys(item) for item in value] if isinstance(value, list) else value


def _of_cells(cells: Sequence[Any]) -> Hashes:
    return hashes.of_bytes(map(_as_bytes, cells))


def _as_bytes(cell: Any) -> bytes:
    """Text is hashed as Arrow holds it, since one file may have blocks of both kinds."""
    if isinstance(cell, str):
        return cell.encode(errors="surrogatepass")
    return cell if isinstance(cell, bytes) else b"\xff%a" % (_sorted_keys(cell),)


def _of_arrow(column: Any) -> Hashes:
    """Hashes an Arrow array without nulls. The width and encoding of its type do not affect the hashes."""
    import pyarrow as pa

    from auditor.readers.records.arrow_schema import is_list

    kind = column.type
    if pa.types.is_dictionary(kind):
        return _of_arrow(column.dictionary_decode())
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return hashes.of_words(column.to_numpy(zero_copy_only=False).astype(np.int64), b"int")
    if pa.types.is_floating(kind):
        numbers = column.to_numpy(zero_copy_only=False).astype(np.float64)
        return hashes.of_words(np.where(np.isnan(numbers), np.nan, numbers), b"float")
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _of_times(column.to_numpy(zero_copy_only=False))
    if "string" in str(kind).partition("<")[0] or "binary" in str(kind).partition("<")[0]:
        return hashes.of_bytes(column.cast(pa.large_binary()).to_numpy(zero_copy_only=False))
    return _of_lists(column) if is_list(kind) else _of_cells(cells_of(column))


def _of_times(times: Values) -> Hashes:
    seconds = times.astype("datetime64[s]")
    return hashes.of_words(seconds, b"seconds") + hashes.of_words((times - seconds).astype("timedelta64[ns]"), b"rest")


def _of_lists(column: Any) -> Hashes:
    import pyarrow.compute as pc

    lengths, items = pc.list_value_length(column).to_numpy().astype(np.int64), column.flatten()
    ends, each = np.cumsum(lengths), np.zeros((len(items), 2), np.uint64)
    rows, filled = _of_column(items)
    each[rows] = filled
    places = hashes.of_words(np.arange(len(items)) - np.repeat(ends - lengths, lengths), b"place")
    sums = np.zeros((len(items) + 1, 2), np.uint64)
    np.cumsum(hashes.mixed(each, places), axis=0, out=sums[1:])
    return hashes.mixed(sums[ends] - sums[ends - lengths], hashes.of_words(lengths, b"length"))


def _with_length(value: bytes) -> bytes:
    return len(value).to_bytes(4, "little") + value


def form_in_python(payload: bytes, names: Sequence[str]) -> bytes:
    message = example.parse(payload)
    if not (message and (message.context.named or message.lists.named)):
        return b"\0" + payload if not names or "record" in names else b""
    return b"".join(
        part + _with_length(name.encode()) + _with_length(holder[name].SerializeToString())
        for part, holder in ((b"\1", message.context.named), (b"\2", message.lists.named))
        for name in sorted(holder)
        if not names or name in names
    )


def forms_of(block: Payloads, names: Sequence[str]) -> list[bytes]:
    """Each record's canonical form, of the named features or all. It is empty if the record has none of them."""
    try:
        from auditor.readers.records import _fields
    except ImportError:
        return [form_in_python(payload, names) for payload in block.payloads()]
    forms = _fields.forms(block.buffer, *block.spans(), tuple(name.encode(errors="replace") for name in names))
    if None not in forms:
        return cast(list[bytes], forms)
    pairs = zip(forms, block.payloads(), strict=True)
    return [form_in_python(payload, names) if form is None else form for form, payload in pairs]
