"""A JSON document of any size, taken apart at its top two levels. It accepts what Python's `json.load` does."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_LINE_BYTES
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content
from auditor.readers.text import encodings
from auditor.readers.text.pieces import Pieces, QuickParser

_STEP = 1 << 16
_SPACE = re.compile(r"[ \t\r\n]*")
_FIRST_KEY = re.compile(r'\{\s*"[^"\\]*"')
_LONGEST_WORD = 16  # an error this near the end may be a word that the next piece completes
_DEEPEST_SKIP = 3
_DECODER = json.JSONDecoder()


class JsonStream:
    """A streaming JSON parser. Consume each value with `value`, `items`, `keys` or `skip`. Raises Damage."""

    def __init__(self, content: Content, parser: QuickParser | None = None, threads: int = 1) -> None:
        """A `parser` may vouch for runs of elements of the outermost array, which `items` then yields as one."""
        self._content, self._encoding = content, encodings.by_mark(content.peek(4)) or encodings.UTF8
        self._pieces = Pieces(content, self._encoding, "strict", parser, threads)
        self._text, self._at, self._passed = "", 0, 0

    @property
    def characters(self) -> int:
        """How many have been read, and maybe not parsed yet."""
        return self._passed + len(self._text)

    @property
    def position(self) -> int:
        """How many characters have been parsed."""
        return self._passed + self._at

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long value is not parsed again and again."""
        parts, length = [self._text[self._at :]], 0
        if len(parts[0]) > MAX_LINE_BYTES:
            raise too_large("a value", MAX_LINE_BYTES)
        wanted = len(parts[0]) if len(parts[0]) > _STEP else 1  # more might be taken from the next quick piece
        try:
            while length < wanted and (more := self._pieces.text()):
                parts.append(more)
                length += len(more)
        except UnicodeError as error:
            self._content.check_end()
            if "end of data" in str(error):
                raise self._cut() from None
            raise Damage(Code.FILE_CORRUPT, f"is not {self._encoding.upper()} text, as JSON must be.") from None
        self._text, self._at, self._passed = "".join(parts), 0, self._passed + self._at
        return bool(length)

    def _cut(self) -> Damage:
        return self._content.cut_short("before the end of its JSON", None, self._content.tell())

    def _invalid(self, why: str, at: int) -> Damage:
        return Damage(Code.FILE_CORRUPT, f"is not JSON at character {self._passed + at}: {why}.")

    def upcoming(self) -> str:
        """The next character that is not white space. Empty at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _take(self, marks: str) -> str:
        if not (mark := self.upcoming()):
            raise self._cut()
        if mark not in marks:
            raise self._invalid(f"expecting {' or '.join(map(repr, marks))}", self._at)
        self._at += 1
        return mark

    def value(self) -> Any:
        self.upcoming()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_WORD
                if not may_go_on:
                    raise self._invalid(error.msg.removesuffix(" at").lower(), error.pos) from None
                is_stray, at = self._text[error.pos : error.pos + 1] in ("]", "}"), error.pos - self._at
                if not self._read_more():
                    raise self._invalid("expecting a value", at) if is_stray else self._cut() from None
            except (ValueError, RecursionError):
                raise self._invalid("a number is too long, or values nest too deep", self._at) from None
            else:
                length = end - self._at
                is_whole = end < len(self._text) - _LONGEST_WORD or isinstance(value, dict)  # a number may go on
                if is_whole or not self._read_more():
                    self._at += length
                    return value

    def _many_objects(self) -> list[Any]:
        """Parses the buffered objects at once, up to the last with the same first key. Empty if that cut is invalid."""
        self.upcoming()
        if not (first := _FIRST_KEY.match(self._text, self._at)):
            return []
        end = self._text.rfind("}", self._at, self._text.rfind(first[0])) + 1
        try:
            objects: list[Any] = from_json(f"[{self._text[self._at : end]}]", cache_strings="keys")
        except (ValueError, TypeError):
            return []
        self._at = max(self._at, end)
        return objects

    def items(self) -> Iterator[Any]:
        self._take("[")
        if self.upcoming() == "]":
            self._at += 1
            return
        singly_until = 0
        while True:
            for piece in self._pieces.vouched() if _SPACE.fullmatch(self._text, self._at) else ():
                self._passed += piece.length
                yield piece
            objects = self._many_objects() if self.position >= singly_until else []
            if not objects and self.position >= singly_until:
                singly_until = self._passed + len(self._text)
            yield from objects or [self.value()]
            if self._take(",]") == "]":
                return

    def keys(self) -> Iterator[str]:
        """Yields an object's keys. The caller must consume each key's value."""
        self._take("{")
        if self.upcoming() == "}":
            self._at += 1
            return
        while True:
            if self.upcoming() != '"':
                self._take('"')
            key = self.value()
            self._take(":")
            yield key
            if self._take(",}") == "}":
                return

    def skip(self, depth: int = 0) -> None:
        """Takes apart what is not whole in the text at hand, so that no large value is held."""
        mark = self.upcoming()
        if mark == "[":
            for _ in self.items():
                pass
            return
        if mark != "{" or depth > _DEEPEST_SKIP:
            self.value()
            return
        try:
            _, self._at = _DECODER.raw_decode(self._text, self._at)
        except (ValueError, RecursionError):
            for _ in self.keys():
                self.skip(depth + 1)

    def check_end(self) -> None:
        if self.upcoming():
            raise self._invalid("there is more after its end", self._at)
        self._content.check_end()
