"""What Parquet and Arrow share: record batches as tables, and schemas that can be compared."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from auditor.formats.blocks import Block, Payloads, Table
from auditor.formats.reading import Damage, Reading
from auditor.model.vocabulary import Code

_ITEM_NAME = re.compile(r"list<\w+: ")  # writers name a list's items as they please


def describe(schema: Any) -> tuple[str, ...]:
    types = (_ITEM_NAME.sub("list<", str(field.type)).replace(" not null", "") for field in schema)
    return tuple(sorted(f"{name}: {kind}" for name, kind in zip(schema.names, types, strict=True)))


def _is_media(kind: Any) -> bool:
    """Hugging Face stores an image or a sound as its bytes beside its former path."""
    return bool(pa.types.is_struct(kind) and {field.name for field in kind} == {"bytes", "path"})


def _flattened(name: str, column: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if _is_media(kind):
        yield name, column.flatten()[kind.get_field_index("bytes")]
    elif pa.types.is_struct(kind):
        for field, child in zip(kind, column.flatten(), strict=True):
            yield from _flattened(f"{name}/{field.name}", child)
    elif (pa.types.is_list(kind) or pa.types.is_large_list(kind)) and pa.types.is_struct(kind.value_type):
        offsets = pa.array(column.offsets.to_numpy())
        for child_name, child in _flattened(name, column.values):
            yield child_name, type(column).from_arrays(offsets, child, mask=column.is_null())
    else:
        yield name, column


def as_block(reading: Reading, first: int, batch: Any) -> Block:
    file = reading.shard.name
    if wanted := reading.options.payload_column:
        if wanted not in batch.schema.names:
            raise Damage(Code.SCHEMA_MISMATCH, f"has no column `{wanted}`, in which TFDS keeps its records.")
        return Payloads.of(file, first, [payload or b"" for payload in batch.column(wanted).to_pylist()])
    named = zip(batch.schema.names, batch.columns, strict=True)
    columns = dict(pair for name, column in named for pair in _flattened(name, column))
    for key, _, value in (unquote(part).partition("=") for part in file.split("/")[:-1]):
        if key in reading.options.names and key not in columns:  # a partition's folder holds its column
            columns[key] = [int(value) if value.isdecimal() and str(int(value)) == value else value] * batch.num_rows
    return Table(file, first, batch.num_rows, columns)
