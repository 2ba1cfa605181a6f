"""One live file of a Delta table, as the log would have it read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.vocabulary import Code
from auditor.layouts.tables.delta.deletions import Deleted
from auditor.layouts.tables.delta.layout import LiveFile
from auditor.readers.reading import Reading
from auditor.readers.records.arrow_schema import is_list
from auditor.readers.records.blocks import Block, Table
from auditor.readers.records.columns import arrow_leaf
from auditor.readers.tables import parquet

_FITS = {"int": ("int",), "float": ("int", "float"), "text": ("string", "bytes")}  # a type may have been widened


def read(reading: Reading) -> Iterator[Block]:
    context: LiveFile = reading.shard.context
    deleted = _deleted(reading, context)

    def inspect(batch: Any, first: int) -> None:
        nonlocal context
        if not first:
            context = _by_field_ids(context, batch.schema)
            _compare(reading, context, batch.schema)

    for block in parquet.read(reading, inspect, deleted.kept_of if deleted else None):
        assert isinstance(block, Table)
        yield replace(block, columns=_as_logged(block, context))
    reading.schema = None


def _deleted(reading: Reading, context: LiveFile) -> Deleted | None:
    vector, file = context.vector, context.vector_file
    if not vector or (vector.path and not (file and file.kind == "file")):  # the plan reports a missing file
        return None
    try:
        return Deleted(reading, vector, file)
    except Damage as damage:
        reading.damaged(file.name if file else reading.shard.name, damage)
    except Unreadable as error:
        reading.damaged(vector.path, Damage(Code.UNREADABLE, f"cannot be read: {error}.", None))
    return None


def _names_by_id(fields: Iterable[Any], outer: str = "") -> Iterator[tuple[int, str]]:
    for field in fields:
        if field_id := (field.metadata or {}).get(b"PARQUET:field_id"):
            yield int(field_id), outer + field.name
        kind = field.type
        while is_list(kind):
            kind = kind.value_type
        yield from _names_by_id(kind if pa.types.is_struct(kind) else (), f"{outer}{field.name}/")


def _by_field_ids(context: LiveFile, schema: Any) -> LiveFile:
    """Maps each column to this file's name for its field id. A file without ids is matched by name."""
    if not (names := dict[int | None, str](_names_by_id(schema))):
        return context
    columns = (
        each if each.field_id is None else each._replace(stored_as=names.get(each.field_id, ""))
        for each in context.columns
    )
    return context._replace(columns=tuple(columns))


def _compare(reading: Reading, context: LiveFile, schema: Any) -> None:
    stored, advice = {field.name: field.type for field in schema}, "Restore the file from a good copy."
    for column in (each for each in context.columns if not each.is_partition):
        kind = stored.get(column.stored_as)
        if kind is None and column.required:
            what = f"lacks `{column.name}`, which the log says that every row has."
            reading.report(Code.SCHEMA_MISMATCH, reading.shard.name, what, advice=advice)
        if kind is None or not column.kind or pa.types.is_null(kind):
            continue
        leaf, nesting = arrow_leaf(kind.value_type if pa.types.is_dictionary(kind) else kind)
        if nesting or leaf not in _FITS[column.kind]:
            what = f"stores `{column.name}` as {kind}, which does not fit the log's schema."
            reading.report(Code.SCHEMA_MISMATCH, reading.shard.name, what, advice=advice)


def _as_logged(table: Table, context: LiveFile) -> dict[str, Any]:
    names = {each.stored_as: each.name for each in context.columns}
    columns = {names[stored]: column for stored, column in table.columns.items() if stored in names}
    return columns | {name: pa.repeat(value, len(table)) for name, value in context.partitions}
