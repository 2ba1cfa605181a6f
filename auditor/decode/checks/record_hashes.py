"""A hash for each record, equal for equal content whatever the order of its features."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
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
    total, filled = _of_fields(compared_columns(table, by).items(), len(table))
    return total, filled | (not by)


def _of_fields(fields: Iterable[tuple[str, Any]], length: int) -> Hashed:
    total, filled = np.zeros((length, 2), np.uint64), np.zeros(length, bool)
    for name, column in fields:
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


def _of_cells(cells: Sequence[Any]) -> Hashes:
    """Hashes Python's values as `_of_arrow` does Arrow's, since a split or a file may have both."""
    kinds = list(map(type, cells))
    if len(present := set(kinds)) == 1:
        return _of_alike(cells, present.pop())
    found = np.zeros((len(cells), 2), np.uint64)
    for kind in present:
        rows = [row for row, each in enumerate(kinds) if each is kind]
        found[rows] = _of_alike([cells[row] for row in rows], kind)
    return found


def _of_alike(cells: Sequence[Any], kind: type) -> Hashes:
    if issubclass(kind, str | bytes):
        return hashes.of_bytes(cells if kind is bytes else (each.encode(errors="surrogatepass") for each in cells))
    if kind is list:
        return _of_lists(np.fromiter(map(len, cells), np.int64), list(chain.from_iterable(cells)))
    if kind is dict:
        return _of_mappings(cells)
    if kind is float:
        return _of_floats(np.array(cells))
    if kind not in (int, bool):
        return hashes.of_bytes(b"\xff%a" % (each,) for each in cells)
    with suppress(OverflowError):
        return hashes.of_words(np.array(cells, np.int64), b"int")
    return _of_cells([each if -1 << 63 <= each < 1 << 63 else (each,) for each in cells])


def _of_mappings(mappings: Sequence[dict[Any, Any]]) -> Hashes:
    items = [(row, key, value) for row, each in enumerate(mappings) for key, value in each.items() if value is not None]
    total = np.zeros((len(mappings), 2), np.uint64)
    if items:
        rows, keys, values = zip(*items, strict=True)
        np.add.at(total, list(rows), hashes.mixed(_of_cells(values), hashes.of_bytes(b"%a" % (key,) for key in keys)))
    return hashes.mixed(total, hashes.of_bytes([b"mapping"]))


def _of_floats(numbers: Values) -> Hashes:
    """A whole one is hashed as an integer, since writers turn 1 into 1.0 where a column has gaps."""
    found = hashes.of_words(np.where(np.isnan(numbers), np.nan, numbers), b"float")
    whole = (np.abs(numbers) < 2.0**63) & (numbers == np.trunc(numbers))
    found[whole] = hashes.of_words(numbers[whole].astype(np.int64), b"int")
    return found


def _of_arrow(column: Any) -> Hashes:
    """Hashes an Arrow array without nulls. The width and encoding of its type do not affect the hashes."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from auditor.readers.records.arrow_schema import is_list

    kind = column.type
    if pa.types.is_dictionary(kind):
        return _of_arrow(column.dictionary_decode())
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return hashes.of_words(column.to_numpy(zero_copy_only=False).astype(np.int64), b"int")
    if pa.types.is_floating(kind):
        return _of_floats(column.to_numpy(zero_copy_only=False).astype(np.float64))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _of_times(column.to_numpy(zero_copy_only=False))
    if "string" in str(kind).partition("<")[0] or "binary" in str(kind).partition("<")[0]:
        return hashes.of_bytes(column.cast(pa.large_binary()).to_numpy(zero_copy_only=False))
    if pa.types.is_struct(kind):
        fields = zip((each.name for each in kind), column.flatten(), strict=True)
        return hashes.mixed(_of_fields(fields, len(column))[0], hashes.of_bytes([b"mapping"]))
    if is_list(kind):
        return _of_lists(pc.list_value_length(column).to_numpy().astype(np.int64), column.flatten())
    return _of_cells(cells_of(column))


def _of_times(times: Values) -> Hashes:
    seconds = times.astype("datetime64[s]")
    return hashes.of_words(seconds, b"seconds") + hashes.of_words((times - seconds).astype("timedelta64[ns]"), b"rest")


def _of_lists(lengths: Values, items: Any) -> Hashes:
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
