"""One JSON value in bounded memory: two bytes of text can become eighty of objects."""

import json
from contextlib import suppress
from typing import Any

from auditor.core.limits import MAX_KEYS, MAX_NESTING, MAX_VALUES

_BYTES_PER_VALUE = 32
_OBJECTS_LOOKED_AT = 20


class TooLarge(Exception):
    """A value exceeds a limit. The message has no subject, such as "nests deeper than ..."."""


def weight(text: str) -> int:
    """Roughly how many bytes of memory the parsed value takes."""
    return len(text) + _BYTES_PER_VALUE * text.count(",")


def parse(text: str) -> Any:
    """Parses within limits, or raises ValueError or TooLarge. Brackets and commas in strings count too, to be safe."""
    containers = text.count("[") + text.count("{")
    if len(text) > MAX_KEYS and (containers + text.count(",") > MAX_VALUES or text.count('":') > MAX_KEYS):
        raise TooLarge(f"has more than the limit of {MAX_VALUES} values or {MAX_KEYS} keys")
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep() from None
    if containers > MAX_NESTING and nests_too_deep(value):
        raise too_deep()
    return value


def too_deep() -> TooLarge:
    return TooLarge(f"nests deeper than the limit of {MAX_NESTING} levels")


def nests_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        nested = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [child for children in nested for child in children]
        if not level:
            break
    return any(isinstance(item, dict | list) for item in level)


def first_keys(text: str) -> frozenset[str] | None:
    """The keys of the first objects in a JSON array or in JSON Lines."""
    keys, at = set[str](), 0
    with suppress(ValueError, RecursionError):
        for _ in range(_OBJECTS_LOOKED_AT):
            value, at = json.JSONDecoder().raw_decode(text, text.index("{", at))
            keys.update(value)
    return frozenset(keys) or None
