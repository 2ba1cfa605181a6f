"""Values to JSON and back, by their annotations.

Pickle would let the database name code to run, and pydantic refuses file names that are not UTF-8.
"""

import dataclasses
import types
from collections.abc import Mapping
from datetime import UTC, datetime
from enum import Enum
from functools import cache
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
_hints = cache(get_type_hints)


def to_plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {each.name: to_plain(getattr(value, each.name)) for each in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_plain(item) for item in value]
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    return value.value if isinstance(value, Enum) else value


def from_plain(kind: type[T], plain: Any) -> T:
    return cast(T, _build(kind, plain))


def _build(kind: Any, plain: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if plain is None:
        return None
    if origin in (Union, types.UnionType):
        return _build(arguments[0], plain)
    if origin in (tuple, list):
        return origin(_build(arguments[0], item) for item in plain)
    if origin in (dict, Mapping):
        return {key: _build(arguments[1], item) for key, item in plain.items()}
    if not isinstance(kind, type):
        return plain
    if dataclasses.is_dataclass(kind):
        return kind(**{name: _build(hint, plain[name]) for name, hint in _hints(kind).items() if name in plain})
    if issubclass(kind, tuple):
        return kind(*plain)
    if issubclass(kind, Enum):
        return kind(plain)
    return datetime.fromisoformat(plain) if kind is datetime else plain
