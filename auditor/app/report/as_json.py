"""JSON that any parser accepts."""

import json
from typing import Any

from auditor.core.plain import to_plain
from auditor.core.text import storable

SCHEMA = 1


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
