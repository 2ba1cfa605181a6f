"""The log decides the schema: a file may lack newer columns, keep dropped ones, and store them under other names."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_KINDS = {
    **dict.fromkeys(("byte", "short", "integer", "long", "boolean"), "int"),
    **dict.fromkeys(("float", "double"), "float"),
    **dict.fromkeys(("string", "binary"), "text"),
}


class Column(NamedTuple):
    """A column of the log's schema. Nested columns are named with slashes, as features are."""

    name: str
    stored_as: str
    kind: str | None  # int, float or text
    required: bool = False
    is_partition: bool = False
    field_id: int | None = None  # where files are read by it, whatever they call the column


def _nested(kind: Any, name: str, stored_as: str, mapping: str) -> Iterator[Column]:
    while isinstance(kind, dict) and kind["type"] == "array":
        kind = kind["elementType"]
    for field in kind["fields"] if isinstance(kind, dict) and kind["type"] == "struct" else ():
        physical = field["metadata"]["delta.columnMapping.physicalName"] if mapping != "none" else field["name"]
        field_id = int(field["metadata"]["delta.columnMapping.id"]) if mapping == "id" else None
        inner = (f"{name}{field['name']}", f"{stored_as}{physical}")
        plain = _KINDS.get(field["type"]) if isinstance(field["type"], str) else None
        yield Column(*inner, plain, required=not name and field.get("nullable") is False, field_id=field_id)
        yield from _nested(field["type"], f"{inner[0]}/", f"{inner[1]}/", mapping)


def columns_of(metadata: Mapping[str, Any]) -> tuple[Column, ...]:
    """The columns of the log's schema. Raises one of MALFORMED."""
    mapping = dict(metadata.get("configuration") or ()).get("delta.columnMapping.mode", "none")
    partitions = metadata.get("partitionColumns") or ()
    columns = _nested(json.loads(metadata["schemaString"]), "", "", mapping)
    return tuple(each._replace(is_partition=each.name in partitions) for each in columns)


def partition_value(column: Column, text: str | None) -> Any:
    """Converts a partition's text to its column's type. Raises ValueError."""
    if not text:
        return None
    if column.kind == "int":
        return int({"true": "1", "false": "0"}.get(text, text))
    return float(text) if column.kind == "float" else str(text)
