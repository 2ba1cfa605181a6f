"""Arrow schemas in a form that is equal wherever loaders can join the tables."""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from auditor.core.observation import UNTYPED

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def is_row_number(field: Any) -> bool:
    """Whether the field is pandas' index. It is stored only where rows were filtered, so shards differ in that."""
    return bool(_PANDAS_INDEX.fullmatch(field.name) and pa.types.is_integer(field.type))


def is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _leaves(name: str, kind: Any) -> Iterator[str]:
    """Yields each leaf's name and type, without storage details (dictionaries, offset widths, views, item names)."""
    if isinstance(kind, pa.BaseExtensionType):
        yield from _leaves(name, kind.storage_type)
    elif pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        yield from _leaves(name, kind.value_type)
    elif pa.types.is_map(kind):
        yield from _leaves(f"{name}/key", kind.key_type)
        yield from _leaves(f"{name}/value", kind.item_type)
    elif is_list(kind) or isinstance(kind, pa.ListViewType | pa.LargeListViewType):
        yield from _leaves(f"{name}[]", kind.value_type)
    elif pa.types.is_struct(kind) and kind.num_fields:
        for field in kind:
            yield from _leaves(f"{name}/{field.name}", field.type)
    elif pa.types.is_null(kind):
        yield name + UNTYPED
    else:
        yield f"{name}: {str(kind).removeprefix('large_').removesuffix('_view')}"


def describe(schema: Any) -> tuple[str, ...]:
    return tuple(
        sorted(leaf for field in schema if not is_row_number(field) for leaf in _leaves(field.name, field.type))
    )
