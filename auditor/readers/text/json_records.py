"""Records in JSON: one on each line that is not blank, the elements of one array, or one object."""

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from auditor.core.damage import RESTORE, Damage
from auditor.core.limits import MAX_FEATURES, MAX_LINE_BYTES
from auditor.core.text import brief
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, content_of
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES, Block, Position, flat_row
from auditor.readers.text import encodings, json_values
from auditor.readers.text.json_stream import JsonStream
from auditor.readers.text.lines import Lines, as_text, without_holes
from auditor.readers.text.pieces import FIRST_BYTES, Vouched, last_line_of
from auditor.readers.text.table_rows import starts_as_lines
from auditor.storage.stream import Stream

if TYPE_CHECKING:
    from auditor.readers.text.quick_json import JsonParser

_BLANK = " \t\r\n\ufeff\x1a"
_SIMPLER = "Write simpler records."
_OBJECTS_PER_BYTE = 4  # roughly what parsed values take
_FIRST_ELEMENT = re.compile(rb'\[\s*?((?:\n[ \t]*)?\{\s*"[^"\\]*")')
_PIECE_BYTES = 4 << 20
_ARRAY_PIECE_BYTES = 768 << 10  # it is one value to Arrow, which takes none over 1 MB
_MOST_HELD = 4 << 20  # characters of an object. A larger one that is one record hands on no values
_MOST_GUESSES = 1000
_LONGEST_INDENT = 64


class _Quick:
    """Cuts JSON Lines, or one array, into pieces for Arrow. It is loaded only for a piece that is worth it."""

    least_bytes = 1 << 16

    def __init__(self, reading: Reading, *, is_array: bool) -> None:
        self._reading, self._is_array = reading, is_array
        self._opening: bytes | None = None
        self.is_wanted = True  # not before a list inside an object is known to hold the records
        self.piece_bytes = _ARRAY_PIECE_BYTES if is_array else _PIECE_BYTES

    @cached_property
    def _parser(self) -> "JsonParser":
        from auditor.readers.text.quick_json import JsonParser

        return JsonParser(with_values=self._reading.options.records)

    def cut(self, data: bytearray) -> int:
        """An element probably starts where the text is as before the first: its indent, a brace and its first key."""
        if not self._is_array:
            return last_line_of(data)
        if self._opening is None:
            first = _FIRST_ELEMENT.search(data, 0, FIRST_BYTES)
            self._opening = bytes(first[1]) if first else b""
        at = len(data)
        for _ in range(_MOST_GUESSES if self._opening else 0):
            if (at := data.rfind(self._opening, 0, at)) < 0:
                break
            if (before := data[max(0, at - _LONGEST_INDENT) : at].rstrip()).endswith(b",") and before[
                :-1
            ].rstrip().endswith(b"}"):
                return data.index(b"{", at)
        return 0

    def vouch(self, piece: bytearray) -> Vouched | None:
        if not self.is_wanted:
            return None
        return self._parser.of_elements(piece) if self._is_array else self._parser.of_lines(piece)


def _quick(reading: Reading, encoding: str, *, is_array: bool) -> _Quick | None:
    is_careful = reading.options.sampling or not encoding.startswith(encodings.UTF8)
    return None if is_careful else _Quick(reading, is_array=is_array)


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    of_lines = reading.shard.reader == "jsonl"  # a lone line with a list of numbers or text is then one record
    is_array = _is_one_array(stream, of_lines)
    content = _from_the_start(stream)
    if is_array:
        document = JsonStream(content, _quick_for_lists(reading, content), reading.threads)
        yield from _elements(reading, document, document.items())
    elif of_lines or starts_as_lines(content) or not json_values.starts_an_object(as_text(content.peek(HEAD_BYTES))):
        yield from _lines(reading, content, of_lines)
    else:
        yield from _object(reading, stream, content)


def _quick_for_lists(reading: Reading, content: Content) -> _Quick | None:
    return _quick(reading, encodings.by_mark(content.peek(4)) or encodings.UTF8, is_array=True)


def _from_the_start(stream: Stream) -> Content:
    stream.seek(0)
    return content_of(stream)


def _is_one_array(stream: Stream, of_lines: bool) -> bool:
    """Whether the file is one array. In JSON Lines of arrays, the first line ends with `]` and a value follows."""
    content = content_of(stream)
    text = io.TextIOWrapper(io.BufferedReader(content), encodings.by_mark(content.peek(4)) or encodings.UTF8, "replace")
    try:
        while (line := text.readline(BLOCK_BYTES)) and not line.strip(_BLANK):
            pass
        start, end, length = line.lstrip(_BLANK)[:HEAD_BYTES], line, len(line)
        if not start.startswith("["):
            return False
        while not line.endswith("\n") and length <= MAX_LINE_BYTES and (line := text.readline(BLOCK_BYTES)):
            end, length = line if line.strip(_BLANK) else end, length + len(line)
        following = text.read(HEAD_BYTES).lstrip(_BLANK)[:1] if line.endswith("\n") else ""
    except UnicodeError:  # `_lines` reports it
        return False
    if following:
        return not end.rstrip(_BLANK).endswith("]") or following in ",]"
    return not of_lines or start[1:].lstrip(_BLANK).startswith("{") or not start[1:].strip(f"{_BLANK}]")


def _elements(
    reading: Reading, document: JsonStream, values: Iterable[Any], later_keys: Iterable[str] = ()
) -> Iterator[Block]:
    """Counts the values as records, and then reads the document to its end."""
    name, number, read_so_far = reading.shard.name, -1, 0
    try:
        for value in values:
            if isinstance(value, Vouched):
                yield from reading.whole_block(number + 1, value.records, value.columns, of_json=True)
                number, read_so_far = number + value.records, document.characters
                continue
            number += 1
            if reading.options.records and json_values.nests_too_deep(value):
                reading.report(Code.LIMIT_EXCEEDED, name, f"{json_values.too_deep()}.", number, advice=_SIMPLER)
                continue
            reading.records += 1
            if reading.options.records:
                size, read_so_far = (document.characters - read_so_far) * _OBJECTS_PER_BYTE, document.characters
                yield from reading.rows.add(flat_row(value), Position(name, number, None), size)
        for _ in later_keys:
            document.skip()
        document.check_end()
    except Damage as damage:
        damage.record = number + 1
        raise


def _object(reading: Reading, stream: Stream, content: Content) -> Iterator[Block]:
    """Holds the members until it shows whether one list has the records. That is settled early in a large object."""
    if quick := _quick_for_lists(reading, content):
        quick.is_wanted = False
    document, members = JsonStream(content, quick, reading.threads), dict[str, Any]()
    for key in (keys := document.keys()):
        start = document.position
        if document.upcoming() == "[":
            members[key] = held = list[Any]()
            if _hold_until_sure(document, items := document.items(), held, start):
                if quick:
                    quick.is_wanted = True
                yield from _elements(reading, document, chain(held, items), keys)
                return
        elif start < _MOST_HELD and stream.size < _MOST_HELD:
            members[key] = document.value()
        else:
            document.skip()
        if document.position >= 2 * _MOST_HELD:
            members.clear()
    if document.upcoming() == "{":  # lines, of which the first is long
        yield from _lines(reading, _from_the_start(stream), of_lines=False)
    else:
        yield from _elements(reading, document, json_values.records_in(members) or [_as_one_record(members)])


def _hold_until_sure(document: JsonStream, items: Iterator[Any], held: list[Any], start: int) -> bool:
    """Stops, and returns True, once a list of objects is large and makes up nearly all so far."""
    held += islice(items, 1)
    may_be_records = start < _MOST_HELD and any(map(json_values.is_a_record, held))
    enough = max(start + _MOST_HELD, start / (1 - json_values.NEARLY_ALL)) if may_be_records else _MOST_HELD
    for item in items:
        held.append(item)
        if document.position >= enough:
            deque(() if may_be_records else items, 0)
            return may_be_records
    return False


def _as_one_record(members: dict[str, Any]) -> dict[str, Any]:
    """Very many keys are ids, and no fields."""
    return members if json_values.nests_too_deep(members) or len(flat_row(members)) <= MAX_FEATURES else {}


def _lines(reading: Reading, content: Content, of_lines: bool) -> Iterator[Block]:
    lines = Lines(reading, content, "JSON Lines" if of_lines else "JSON", encodings.UTF8, "save it as UTF-8")
    if quick := _quick(reading, lines.encoding, is_array=False):
        lines.use(quick)
    number, careful = -1, iter(lines)
    while True:
        for piece in lines.vouched():
            yield from reading.whole_block(number + 1, piece.records, piece.columns, of_json=True)
            number += piece.records
        if (line := next(careful, None)) is None:
            break
        if not (line := line.strip(_BLANK)):
            continue
        number += 1
        try:
            value = json_values.parse(line)
        except json_values.TooLarge as error:
            reading.report(
                Code.LIMIT_EXCEEDED, content.name, f"{error} in line {lines.number}.", number, advice=_SIMPLER
            )
        except ValueError as error:
            if number == 0 and line == "{" and not lines.ended_mid_line:
                what, advice = "is one JSON document, not JSON Lines.", "Write one object on each line."
                raise Damage(Code.NOT_DATA, what, advice) from None
            if lines.ended_mid_line and line[0] in "{[":
                raise content.cut_short(f"inside line {lines.number}", number, content.tell()) from None
            why = getattr(error, "msg", str(error)).removesuffix(" at")
            what = f"is not JSON in line {lines.number}: {brief(why, 100)}."
            reading.report(Code.RECORD_UNDECODABLE, content.name, what, number, advice=RESTORE)
        else:
            reading.records += 1
            position = Position(content.name, number, None)
            if reading.options.records:
                yield from reading.rows.add(flat_row(value), position, json_values.weight(line))
    content.check_end()


def check_file(reading: Reading, stream: Stream) -> None:
    """Checks JSON that holds no records. Only truncation and zeroed blocks are damage, as comments are common."""
    if starts_as_lines(content := content_of(stream)):
        deque(_lines(reading, content, of_lines=True), 0)
        return
    try:
        document = JsonStream(content)
        document.skip()
        document.check_end()
    except Damage as damage:
        without_holes(_from_the_start(stream))
        if damage.code is Code.FILE_TRUNCATED:
            raise
        reading.unparsed.append(stream.entry.name)
