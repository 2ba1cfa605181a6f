"""Folders in which each file is one record: a text, or an object in JSON."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.plan import Entry
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, unpacked
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Position, flat_row
from auditor.readers.text import json_values, plain_text
from auditor.readers.text.encodings import UTF8
from auditor.readers.text.json_stream import JsonStream
from auditor.readers.text.lines import is_text

Row = dict[str, Any]


class Kind(NamedTuple):
    vouch: Callable[[str], Row | None]  # for a small file in UTF-8. It is quick, and gives None where in doubt
    row_of: Callable[[Reading, Content], Row]


def read(reading: Reading, kind: Kind) -> Iterator[Block]:
    may_be_utf8 = plain_text.stated_encoding(reading) in (None, UTF8)
    for entry in reading.shard.files:
        row, size = (may_be_utf8 and _vouched(reading, entry, kind)) or _examined(reading, entry, kind)
        if row is not None and reading.files.digest_of(entry.name):
            reading.records += 1
            if reading.options.records:
                yield from reading.rows.add(row, Position(entry.name, None, None), size)
    yield from reading.rows.flush()


def _vouched(reading: Reading, entry: Entry, kind: Kind) -> tuple[Row, int] | None:
    if not (data := reading.files.at_once(entry)):
        return None
    with suppress(ValueError, json_values.TooLarge):
        if not impostor(data[:HEAD_BYTES]) and (row := kind.vouch(data.decode())):
            return row, len(data)
    reading.files.digested.pop()  # it is read again
    return None


def _examined(reading: Reading, entry: Entry, kind: Kind) -> tuple[Row | None, int]:
    row, size = {"text": ""} if reading.traits.may_be_empty and not entry.size else None, 0
    with reading.opened(entry) as stream:
        if stream:
            with unpacked(stream) as content:
                parsed = kind.row_of(reading, content)
            row, size = parsed, content.tell()
    return row, size


def _plain_text(text: str) -> Row | None:
    is_plain = "\0" not in text and text[0] != "\ufeff" and ("\n" in text or "\r" not in text)
    return {"text": text} if is_plain and is_text(text[:HEAD_BYTES].encode()) else None


def _text_of(reading: Reading, content: Content) -> Row:
    plain_text.start_of(reading, content)
    text = bytearray()
    for piece in plain_text.checked_pieces(content, plain_text.stated_encoding(reading)):
        text += piece if reading.options.records else b""
        if len(text) > MAX_RECORD_BYTES:
            raise too_large("a text", MAX_RECORD_BYTES, skipped=True)
    return {"text": plain_text.decoded(text)}


def _object_of(reading: Reading, content: Content) -> Row:
    document = JsonStream(content)
    value = document.value()
    document.check_end()
    if not reading.options.records:
        return {}
    if json_values.nests_too_deep(value):
        raise Damage(Code.LIMIT_EXCEEDED, f"{json_values.too_deep()}.", "Write simpler records.", complete=True)
    return flat_row(value)


TEXTS = Kind(_plain_text, _text_of)
OBJECTS = Kind(lambda text: flat_row(json_values.parse(text)), _object_of)
