"""YAML as plain values with line numbers. Scalars stay text, so that `no` and `007` mean what the schema says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from auditor.readers.text.encodings import by_mark

MAX_BYTES = 2 << 20
MAX_DEPTH = 32
MAX_ALIASED_VALUES = 200_000
_NULLS = ("", "~", "null", "Null", "NULL")

Where = tuple[str | int, ...]


class Bare(str):
    """A scalar that was written without quotes."""


@dataclass(frozen=True, order=True)
class Problem:
    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class _Refused(Exception):
    """Takes a line's number and a message."""


@dataclass
class Document:
    path: Path
    data: Any = None
    lines: dict[Where, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def line_of(self, where: Where) -> int:
        return next((self.lines[where[:end]] for end in range(len(where), 0, -1) if where[:end] in self.lines), 1)

    def complain(self, where: Where, message: str) -> None:
        self.problems.append(Problem(str(self.path), self.line_of(where), message))


def encoding_of(data: bytes) -> str:
    unmarked = "utf-8" if b"\0" not in data[:2] else "utf-16-le" if data[0] else "utf-16-be"
    return by_mark(data) or unmarked


def _joined(key: str, first: Any, second: Any) -> Any:
    """Both parts of a section that comes again, as after `discover ROOT >> registry.yaml`. None if they clash."""
    if key == "roots" and isinstance(first, list) and isinstance(second, list):
        return first + second
    first, second = first or {}, second or {}
    are_apart = isinstance(first, dict) and isinstance(second, dict) and first.keys().isdisjoint(second)
    return first | second if key == "datasets" and are_apart else None


class _Builder:
    def __init__(self, document: Document, stream: Iterator[Any]) -> None:
        self._document, self._stream = document, stream
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = self._aliased = 0

    def build(self) -> Any:
        values: list[Any] = []
        for event in self._stream:
            if isinstance(event, events.DocumentStartEvent) and (value := self._node(next(self._stream), ())):
                if values:
                    raise _Refused(
                        event.start_mark.line + 1, "a second YAML document starts here; use one file for each"
                    )
                values.append(value)
        return values[0] if values else None

    def _node(self, event: Any, where: Where) -> Any:
        line, before = event.start_mark.line + 1, self._values
        self._document.lines.setdefault(where, line)
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, line)
        if len(where) > MAX_DEPTH:
            raise _Refused(line, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if event.tag and str(event.tag) not in ("!", "tag:yaml.org,2002:str"):
            raise _Refused(line, f"the tag {event.tag} is not supported")
        self._values += 1
        value: Any
        if isinstance(event, events.ScalarEvent) and (event.style or event.tag):  # quoted, or said to be text
            value = event.value
        elif isinstance(event, events.ScalarEvent):
            value = None if event.value in _NULLS else Bare(event.value)
        elif isinstance(event, events.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._stream), events.SequenceEndEvent):
                value.append(self._node(item, (*where, len(value))))
        else:
            value = self._mapping(where)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _alias(self, name: str, line: int) -> Any:
        if name not in self._anchors:
            raise _Refused(
                line, f"`*{name}` is read as an alias that nothing defines. If it is a pattern, put it in quotes"
            )
        value, size = self._anchors[name]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise _Refused(line, f"aliases expand to more than the limit of {MAX_ALIASED_VALUES} values")
        return value

    def _mapping(self, where: Where) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        last_key, last_end = "", -2
        while not isinstance(key := next(self._stream), events.MappingEndEvent):
            line = key.start_mark.line + 1
            if not isinstance(key, events.ScalarEvent):
                raise _Refused(line, "a key must be plain text. Inside {...}, put a value with ${...} in quotes")
            first_line = self._document.lines.setdefault((*where, key.value), line)
            event = next(self._stream)
            value = self._node(event, (*where, key.value))
            if value is None and key.start_mark.index == last_end + 1 and re.fullmatch(r"\d{3}", key.value):
                mapping[last_key] = f"{mapping[last_key]},{key.value}"  # YAML cuts {size: 50,000} at the comma
                last_end = key.end_mark.index
                continue
            if key.value == "<<":
                for parent in value if isinstance(value, list) else [value]:
                    if not isinstance(parent, dict):
                        raise _Refused(line, "`<<` must name a mapping")
                    inherited = parent | inherited
            elif (
                not where
                and key.value in mapping
                and (both := _joined(key.value, mapping[key.value], value)) is not None
            ):
                mapping[key.value] = both
            elif key.value in mapping:
                message = f"duplicate key `{key.value}`; it is also on line {first_line}"
                self._document.problems.append(Problem(str(self._document.path), line, message))
            else:
                mapping[key.value] = value
                last_key, last_end = key.value, event.end_mark.index
        return inherited | mapping


def _syntax_error(error: YAMLError, text: str) -> _Refused:
    mark = getattr(error, "problem_mark", None)
    line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
    message = f"not valid YAML: {getattr(error, 'problem', None) or str(error).partition(chr(10))[0]}"
    source = text.split("\n")[line - 1] if line <= text.count("\n") + 1 else ""
    if "\t" in source:
        message += ". Indent with spaces, not tabs"
    elif "*" in source or "${" in source:
        message += ". Put a value that starts with * or holds ${...} in quotes"
    return _Refused(line, message)


def read(path: Path) -> Document:
    document = Document(path)
    try:
        document.data = _contents(document)
    except _Refused as refusal:
        document.problems.append(Problem(str(path), *refusal.args))
    return document


def _contents(document: Document) -> Any:
    try:
        with document.path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise _Refused(1, f"larger than the limit of {MAX_BYTES >> 20} MiB; split it into a folder of files")
        text = data.decode(encoding_of(data))
    except OSError as error:
        raise _Refused(1, f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise _Refused(
            data.count(b"\n", 0, error.start) + 1, "not UTF-8 or UTF-16 text; save the file as UTF-8"
        ) from None
    if odd := re.search(r"(?m)^ *\xa0|^[ -]*\w+:\xa0", text):
        raise _Refused(text.count("\n", 0, odd.end()) + 1, "a non-breaking space stands where YAML needs a plain one")
    return parsed(document, text)


def parsed(document: Document, text: str) -> Any:
    try:
        return _Builder(document, iter(YAML(typ="safe", pure=True).parse(text))).build()
    except YAMLError as error:
        raise _syntax_error(error, text) from None
