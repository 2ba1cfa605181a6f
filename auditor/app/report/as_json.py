"""JSON that any parser accepts."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from auditor.core.plain import to_plain
from auditor.core.text import storable

SCHEMA = 1
_ROWS_IN_A_PIECE = 5000


def _valid(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _valid(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_valid(item) for item in value]
    return storable(value) if isinstance(value, str) else value


def plain(value: Any) -> Any:
    return _valid(to_plain(value))


def document(**fields: Any) -> str:
    return json.dumps(plain({"schema": SCHEMA, **fields}), indent=2, allow_nan=False)


def lines(rows: Sequence[Any], separator: str) -> Iterator[str]:
    """Named tuples of plain values as JSON objects, many to a piece. Most values repeat, so their text is kept."""
    template = ", ".join(f'"{name}": %s' for name in rows[0]._fields).join("{}") if rows else ""
    text_of = lru_cache(1024)(lambda value: json.dumps(_valid(value)))
    for start in range(0, len(rows), _ROWS_IN_A_PIECE):
        piece = (
            template % tuple([each if type(each) is int else text_of(each) for each in row])
            for row in rows[start : start + _ROWS_IN_A_PIECE]
        )
        yield separator * bool(start) + separator.join(piece)
