"""Which lines of a text make its rows."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from auditor.core import names, text_names
from auditor.readers.compression import Content
from auditor.readers.text import plain_text
from auditor.readers.text.line_index import LineIndex
from auditor.readers.text.tags import has_tags

_LAST_LINES = 20
_UP_TO_LAST_BLANK_LINE = re.compile(rb".*\n[ \t\r]*\n", re.S)
_DATA_LINE = re.compile(rb"^[ \t]*@data\b[^\n]*\n?", re.I | re.M)
_HEADER_LINE = re.compile(r"^[ \t]*@(relation|problemname)\b", re.I | re.M)
_DOCUMENT_START = b"-DOCSTART-"


class Form:
    """Each line is a row."""

    def cut(self, data: bytearray) -> int:
        return plain_text.after_last_line(data)

    def after_header(self, pieces: Iterator[bytearray], content: Content) -> Iterator[bytearray]:
        return pieces

    def rows(self, lines: LineIndex) -> tuple[Any, Any]:
        """The first and the last line of each row."""
        return slice(None), slice(None)

    def is_cut(self, end: bytearray) -> bool:
        return False


def _last_line_is_short(end: bytearray, separator: bytes | None, skipped: tuple[bytes, ...]) -> bool:
    *others, last = end.rsplit(b"\n", _LAST_LINES + 1)[-_LAST_LINES - 1 :]
    widths = [len(each.split(separator)) for each in others if each.strip() and not each.startswith(skipped)]
    is_a_row = bool(last.strip()) and not last.startswith(skipped)
    return is_a_row and len(widths) > 1 and len(last.split(separator)) < min(widths)


class _Conll(Form):
    """Blank lines part the rows. A mark for the start of a document is none."""

    def cut(self, data: bytearray) -> int:
        return match.end() if (match := _UP_TO_LAST_BLANK_LINE.match(data)) else 0

    def rows(self, lines: LineIndex) -> tuple[Any, Any]:
        are_tokens = lines.firsts != ord("\n")
        for line in np.flatnonzero(lines.firsts == _DOCUMENT_START[0]):
            are_tokens[line] = not lines.piece.startswith(_DOCUMENT_START, lines.starts[line])
        edges = np.flatnonzero(np.diff(are_tokens, prepend=False, append=False))
        return edges[::2], edges[1::2] - 1

    def is_cut(self, end: bytearray) -> bool:
        return _last_line_is_short(end, None, (b"#", _DOCUMENT_START))


class _Arff(Form):
    """The rows follow `@data`, in Weka's files and in sktime's."""

    def __init__(self, comment: bytes, separator: bytes) -> None:
        self._comment, self._separator = comment, separator

    def after_header(self, pieces: Iterator[bytearray], content: Content) -> Iterator[bytearray]:
        for piece in pieces:
            line = _DATA_LINE.search(piece)
            end = line.end() if line else len(piece)
            yield bytearray(b"\n" * end) + piece[end:]  # blank lines keep the offsets of the rest
            if line:
                yield from pieces
                return
        raise content.cut_short("before its line `@data`", None, content.tell())

    def rows(self, lines: LineIndex) -> tuple[Any, Any]:
        rows = np.flatnonzero(lines.firsts != ord(self._comment))
        return rows, rows

    def is_cut(self, end: bytearray) -> bool:
        return _last_line_is_short(end, self._separator, (self._comment, b"{"))


def form_of(name: str, start: str) -> Form:
    extension = names.extension(name)
    if extension == "ts" and _HEADER_LINE.search(start):
        return _Arff(b"#", b":")
    if extension == "arff":
        return _Arff(b"%", b",")
    return _Conll() if text_names.is_conll(name) or has_tags(start) else Form()
