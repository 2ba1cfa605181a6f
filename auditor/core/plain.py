"""Values to JSON and back, by their annotations.

Pickle would let the database name code to run, and pydantic refuses file names that are not UTF-8.
"""

import dataclasses
import types
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from enum import Enum
from functools import cache
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
INTERNAL = {"internal": True}
"""The metadata of a field that is emptied before users see its value, and is then left out."""


def to_plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        fields = (
            each for each in dataclasses.fields(value) if "internal" not in each.metadata or getattr(value, each.name)
        )
        return {each.name: to_plain(getattr(value, each.name)) for each in fields}
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_plain(item) for item in value]
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    return value.value if isinstance(value, Enum) else value


def from_plain(kind: type[T], plain: Any) -> T:
    return cast(T, _builder(cast(Any, kind))(plain))


@cache
def _builder(kind: Any) -> Callable[[Any], Any]:
    """Returns a converter for this type. Cached, since a run may build a million results."""
    build = _builder_of_values(kind)
    return lambda plain: None if plain is None else build(plain)


def _builder_of_values(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return _builder(arguments[0])
    if origin in (tuple, list):
        item = _builder(arguments[0])
        return lambda plain: origin(map(item, plain))
    if origin in (dict, Mapping):
        value = _builder(arguments[1])
        return lambda plain: {key: value(each) for key, each in plain.items()}
    if not isinstance(kind, type):
        return lambda plain: plain
    if dataclasses.is_dataclass(kind):
        parts = {name: _builder(hint) for name, hint in get_type_hints(kind).items()}
        return lambda plain: kind(**{name: parts[name](each) for name, each in plain.items() if name in parts})
    if issubclass(kind, tuple):
        return lambda plain: kind(*plain)
    if issubclass(kind, Enum):
        return kind
    return datetime.fromisoformat if kind is datetime else lambda plain: plain
