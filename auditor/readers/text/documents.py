"""Folders in which each file is one record: a text, or an object in JSON."""

from collections.abc import Callable, Iterator
from typing import Any

from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, unpacked
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Position, flat_row
from auditor.readers.text import json_values, plain_text
from auditor.readers.text.json_stream import JsonStream
from auditor.readers.text.lines import is_text

Row = dict[str, Any]


def read(reading: Reading, row_of: Callable[[Reading, Content], Row]) -> Iterator[Block]:
    for entry in reading.shard.files:
        row, size = {"text": ""} if reading.traits.may_be_empty and not entry.size else None, 0
        with reading.opened(entry) as stream:
            if stream:
                with unpacked(stream) as content:
                    parsed = row_of(reading, content)
                row, size = parsed, content.tell()
        if row is not None and reading.files.digest_of(entry.name):
            reading.records += 1
            if reading.options.records:
                yield from reading.rows.add(row, Position(entry.name, None, None), size)
    yield from reading.rows.flush()


def text_of(reading: Reading, content: Content) -> Row:
    if (head := content.peek(HEAD_BYTES)) and not is_text(head):
        raise reading.not_a("text", head, offset=0, complete=True)
    text = bytearray()
    for piece in plain_text.checked_pieces(content):
        text += piece if reading.options.records else b""
        if len(text) > MAX_RECORD_BYTES:
            raise too_large("a text", MAX_RECORD_BYTES, skipped=True)
    return {"text": plain_text.decoded(text)}


def object_of(reading: Reading, content: Content) -> Row:
    document = JsonStream(content)
    value = document.value()
    document.check_end()
    if not reading.options.records:
        return {}
    if json_values.nests_too_deep(value):
        raise Damage(Code.LIMIT_EXCEEDED, f"{json_values.too_deep()}.", "Write simpler records.", complete=True)
    return flat_row(value)
