"""One JSON value in bounded memory: two bytes of text can become eighty of objects."""

import json
from contextlib import suppress
from typing import Any

from auditor.core.limits import MAX_KEYS, MAX_NESTING, MAX_VALUES

NEARLY_ALL = 0.75
_SPEAKERS = ("system", "developer", "user", "human", "assistant", "gpt")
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


def starts_an_object(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("{")


def is_a_record(element: Any) -> bool:
    """Whether the first element of a list shows it to hold records. The turns of one conversation are none."""
    return isinstance(element, dict) and not any(element.get(key) in _SPEAKERS for key in ("role", "from"))


def records_in(members: dict[str, Any]) -> list[Any] | None:
    """The one list of objects that makes up nearly all of an object. Lists of one kind, as in ARC, are no such list."""
    lists = [each for each in members.values() if isinstance(each, list) and each and is_a_record(each[0])]
    if not lists:
        return None
    sizes = [len(json.dumps(each)) for each in lists]
    longest = lists[sizes.index(max(sizes))]
    is_alone = sum(each[0].keys() == longest[0].keys() for each in lists) == 1
    return longest if is_alone and max(sizes) >= NEARLY_ALL * len(json.dumps(members)) else None
