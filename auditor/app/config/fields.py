"""The kinds of value in a registry, each with its parser and its JSON Schema."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, time
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema

from auditor.app.config.yaml_file import Bare
from auditor.core import user_input
from auditor.core.address import has_a_host, is_mail
from auditor.core.globs import matcher
from auditor.core.text import squeezed, suggestion
from auditor.core.vocabulary import Depth
from auditor.layouts import catalog
from auditor.rules import schedule

_TEXT = WithJsonSchema({"type": "string"})
_NUMERIC = WithJsonSchema({"type": ["number", "string"]})
_MAIL = re.compile(r"[^\s@<>,;:\"\\\0-\x1f]+@[\w.-]+")


def choice_of(value: object, choices: Iterable[str], aliases: Mapping[str, str] | None = None) -> str:
    known = [str(choice) for choice in choices]
    spellings = {squeezed(choice): choice for choice in known} | dict(aliases or {})
    if squeezed(value) not in spellings:
        hint = suggestion(str(value), known) or f" Choose from: {', '.join(known)}."
        raise ValueError(f"`{value}` is not known.{hint}")
    return spellings[squeezed(value)]


def one_of(choices: Iterable[str], aliases: Mapping[str, str] | None = None) -> BeforeValidator:
    return BeforeValidator(lambda value: choice_of(value, choices, aliases))


def shorthand(expand: Callable[[Any], Any], accepted: Any) -> BeforeValidator:
    """Lets a single value stand for the mapping that `expand` makes of it."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict) else expand(value), json_schema_input_type=accepted
    )


def listed(accepted: Any) -> BeforeValidator:
    return BeforeValidator(lambda value: value if isinstance(value, list) else [value], json_schema_input_type=accepted)


def pattern(text: str) -> str:
    try:
        matcher((text,))
    except re.error as error:
        raise ValueError(f"`{text}` is not a valid pattern: {error.msg}.") from None
    return text


def catalog_name(text: str) -> str:
    return catalog.lookup(text).name


def _address(value: object) -> str:
    """Parses a notification address. Errors never quote the value, which may be a mistyped secret."""
    address = user_input.expanded(value)
    if is_mail(address):
        named = re.fullmatch(r"[^<>\r\n]*<(.*)>|mailto:(.*)", address)
        if not _MAIL.fullmatch(address := named[1] or named[2] if named else address):
            raise ValueError("this is neither one mail address nor a URL with ://. For several, write a list.")
    elif re.search(r"[\0- ]", address) or (address.startswith("http") and not has_a_host(address)):
        raise ValueError("the URL has a space in it, or no host. In a password, percent-encode signs such as / # [.")
    return address


def _timezone(value: object) -> str:
    try:
        return ZoneInfo(str(value)).key
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
        if str(value).lower() in zones:
            return zones[str(value).lower()]
        raise ValueError(
            f"`{value}` is not a time zone, such as Europe/Berlin.{suggestion(str(value), zones)}"
        ) from None


def _dimension(value: object) -> int | None:
    return None if str(value).lower() in ("none", "?", "-1", "any") else user_input.count(value)


def _cycle(value: object) -> float | None:
    return None if str(value).strip().lower() in ("never", "off") else user_input.seconds(value)


def _typed(value: Any) -> Any:
    """A factory's arguments have no schema, so their scalars follow YAML's own rules."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if not isinstance(value, Bare):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    return (
        user_input.number(value) if re.fullmatch(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?", value) else str(value)
    )


Count = Annotated[int, BeforeValidator(user_input.count), _NUMERIC]
Positive = Annotated[Count, Field(ge=1), _NUMERIC]
Number = Annotated[int | float, PlainValidator(user_input.number), _NUMERIC]
Hertz = Annotated[int, PlainValidator(user_input.hertz), _NUMERIC]
Channels = Annotated[Positive, BeforeValidator(lambda value: {"mono": 1, "stereo": 2}.get(str(value).lower(), value))]
FrameRate = Annotated[float, PlainValidator(user_input.frame_rate), _NUMERIC]
Fraction = Annotated[float, PlainValidator(user_input.fraction), _NUMERIC]
Seconds = Annotated[float, PlainValidator(user_input.seconds), _TEXT]
Period = Annotated[float, PlainValidator(user_input.period), _TEXT]
Delay = Annotated[float, PlainValidator(user_input.delay), _TEXT]
Cycle = Annotated[float | None, PlainValidator(_cycle), _TEXT]
Rate = Annotated[float, PlainValidator(user_input.rate), _TEXT]
Window = Annotated[tuple[time, time], PlainValidator(user_input.window), _TEXT]
Day = Annotated[date, PlainValidator(user_input.day), _TEXT]
Location = Annotated[str, PlainValidator(user_input.expanded), _TEXT]
Timezone = Annotated[str, PlainValidator(_timezone), _TEXT]
Expression = Annotated[str, PlainValidator(schedule.checked), _TEXT]
Words = Annotated[list[str], listed(list[str | float] | str | float)]
Patterns = Annotated[Words, AfterValidator(lambda each: [*map(pattern, each)])]
Addresses = Annotated[list[Annotated[str, PlainValidator(_address)]], listed(list[str] | str)]
Dimensions = Annotated[list[Annotated[int | None, PlainValidator(_dimension)]], listed(list[int | None] | int)]
Arguments = Annotated[dict[str, Any], BeforeValidator(_typed)]
Schedules = Annotated[
    dict[Annotated[Depth, one_of(Depth)], Expression],
    shorthand(lambda value: {Depth.PIPELINE: value}, dict[Depth, str] | str),
]
