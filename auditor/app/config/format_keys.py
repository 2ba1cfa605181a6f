"""`format`, and the keys that formats declare for themselves.

A built-in format's keys may stand in any entry. A plug-in's need its `format` beside them, so that no other entry
depends on it.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, create_model

from auditor.app.config import fields
from auditor.core import user_input
from auditor.core.options import UNCHECKED, keys_of, options_from
from auditor.core.vocabulary import BYTES_ONLY, FACTORY
from auditor.layouts.installed import FORMATS
from auditor.layouts.plugins.failures import PLUGIN_FAILURES
from auditor.readers.file_types import FileType


def format_names() -> list[str]:
    return [*FORMATS.built_in, FACTORY, *FORMATS.plugins.names()]


def format_name(value: object) -> str:
    if str(value) in FORMATS.built_in:  # skips the search for plug-ins
        return str(value)
    aliases = {alias: each.name for each in FORMATS.built_in.values() for alias in each.aliases}
    return fields.choice_of(value, format_names(), aliases)


def _as_typed(hint: Any) -> Any:
    """Wraps a type annotation so that it accepts values as people type them."""
    if get_origin(hint) is Literal:
        return Annotated[hint, fields.one_of(get_args(hint))]
    if get_origin(hint) is tuple:
        item = _as_typed(get_args(hint)[0])
        return Annotated[tuple[item, ...], fields.listed(list[item] | item)]  # type: ignore[valid-type]
    if inner := next((each for each in get_args(hint) if each is not type(None)), None):
        return _as_typed(inner) | None
    if hint is int:
        return Annotated[int, BeforeValidator(user_input.whole_number)]
    return Annotated[float, BeforeValidator(user_input.number)] if hint is float else hint


def _fields_of(options: type) -> Iterator[tuple[str, Any]]:
    hints = get_type_hints(options)
    for key, declared in keys_of(options).items():
        parse = declared.metadata.get("parse")
        hint = Annotated[Any, PlainValidator(parse, hints[key])] if parse else _as_typed(hints[key])
        # Under an alias, so that a key may be named like an attribute of pydantic's.
        yield f"key_{key}", (hint, Field(declared.default, alias=key, description=declared.metadata.get("description")))


@cache
def _model(owners: tuple[FileType, ...]) -> type[BaseModel]:
    declared = dict(pair for each in owners for pair in _fields_of(each.options))
    return create_model("Options", __config__=ConfigDict(extra="forbid"), **declared)


def every_key() -> list[str]:
    return [key for each in FORMATS.candidates() for key in keys_of(each.options)]


def plugin_with(key: str) -> str | None:
    return next((each.name for each in FORMATS.plugins.every() if key in keys_of(each.options)), None)


def json_properties() -> dict[str, Any]:
    properties: dict[str, Any] = _model(FORMATS.candidates()[::-1]).model_json_schema()["properties"]
    return properties


def validated(given: Mapping[str, Any], stated: str | None) -> tuple[tuple[str, Any], ...]:
    """Returns the format keys that differ from their defaults. Raises ValidationError, or a format's ValueError."""
    owners = FORMATS.candidates(BYTES_ONLY if stated in (None, FACTORY) else stated)
    known = {key: declared.default for each in owners for key, declared in keys_of(each.options).items()}
    if not owners[-1].loaded and given.keys() - known.keys():
        return ((UNCHECKED, True),)
    filled = {key: value for key, value in given.items() if value is not None or key not in known}
    parsed = _model(owners).model_validate(filled).model_dump(by_alias=True) if filled else {}
    settings = {key: value for key, value in sorted(parsed.items()) if value != known[key]}
    try:
        options_from(owners[-1].options, settings)  # a plug-in's own checks
    except PLUGIN_FAILURES as error:
        raise ValueError(str(error)) from None
    return tuple(settings.items())
