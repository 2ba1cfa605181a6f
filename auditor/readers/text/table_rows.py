"""CSV, JSON and JSON Lines as rows, and the values in a row."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from posixpath import basename
from typing import Any, NamedTuple

from auditor.core.damage import Damage
from auditor.core.limits import MAX_NESTING
from auditor.core.options import options_from
from auditor.core.text import brief, plural, quoted
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content
from auditor.readers.reading import Reading
from auditor.readers.text import encodings, json_values
from auditor.readers.text.csv.csv_lines import first_lines, lines_of
from auditor.readers.text.csv.csv_options import Dialect
from auditor.readers.text.csv.csv_shape import Shape, Syntax, is_blank, shape_of
from auditor.readers.text.json_stream import JsonStream
from auditor.readers.text.lines import Lines, as_text

KEY = "(key)"  # of a JSON object whose members are the rows
_TWO_LINES = re.compile(r"\s*\{.*\}[ \t]*[\r\n]\s*\{")
_A_MANIFEST_LINE = re.compile(r'\s*\{[^{\[\r\n]*"audio_filepath"')
_HEAD_BYTES = 1 << 20
_MOST_ARRAYS = 50  # in an object. With more, its members are the rows


class Row(NamedTuple):
    place: str
    values: Any


class Cell(NamedTuple):
    field: str
    text: str
    owners: tuple[dict[str, Any], ...]  # the objects that it lies in, from the row inwards


def cells_of(value: Any, field: str = "", owners: tuple[dict[str, Any], ...] = ()) -> Iterator[Cell]:
    """Yields the strings and integers in a value, at any depth. The items of a list share its field."""
    if isinstance(value, dict) and len(owners) < MAX_NESTING:
        for key, item in value.items():
            yield from cells_of(item, f"{field}/{key}" if field else key, (*owners, value))
    elif isinstance(value, list):
        if value and isinstance(value[0], dict | str):  # not a vector of numbers
            for item in (each for each in value if not isinstance(each, list)):
                yield from cells_of(item, field, owners)
    elif type(value) in (str, int) and (text := str(value).strip()):
        yield Cell(field, text, owners)


def rows_of(reading: Reading, content: Content, extension: str, columns: Sequence[str]) -> Iterator[Iterator[Row]]:
    """One run of rows for each table in the file. Raises Damage."""
    if extension not in ("json", "jsonl", "ndjson"):
        yield _of_csv(reading, content, columns)
        return
    if extension != "json" or starts_as_lines(content):
        yield _of_lines(reading, content)
    else:
        yield from _of_json(JsonStream(content))


def starts_as_lines(content: Content) -> bool:
    """Whether a file that is named .json holds JSON Lines."""
    start = as_text(content.peek(_HEAD_BYTES))
    return bool(_TWO_LINES.match(start) or _A_MANIFEST_LINE.match(start))


def _of_lines(reading: Reading, content: Content) -> Iterator[Row]:
    lines = Lines(reading, content, "JSON Lines", encodings.UTF8, "save it as UTF-8")
    for line in lines:
        try:
            if line.strip(" \t\r\n\x1a"):
                yield Row(f"line {lines.number}", json_values.parse(line))
        except json_values.TooLarge as error:
            raise Damage(Code.LIMIT_EXCEEDED, f"{error} in line {lines.number}.", None) from None
        except ValueError as error:
            content.check_end()
            why = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else error
            code = Code.FILE_TRUNCATED if lines.ended_mid_line else Code.FILE_CORRUPT
            raise Damage(code, f"is not JSON in line {lines.number}: {brief(why, 100)}.") from None
    content.check_end()


def _of_json(document: JsonStream) -> Iterator[Iterator[Row]]:
    """An array is a table. So is each array of objects inside an object, and so are that object's other members."""
    if document.upcoming() == "[":
        yield (Row(f"item {at}", item) for at, item in enumerate(document.items()))
    else:
        members = []
        for key in document.keys():  # noqa: SIM118
            if document.upcoming() != "[":
                value = document.value()
                members.append(Row(quoted(key, 60), {**(value if isinstance(value, dict) else {}), KEY: key}))
                continue
            items = document.items()
            first = list(islice(items, 1))
            members.append(Row(quoted(key, 60), {KEY: key}))
            if len(members) < _MOST_ARRAYS:
                yield (Row(f"{quoted(key, 60)}[{at}]", {key: item}) for at, item in enumerate(chain(first, items)))
            for _ in items:
                pass
        yield iter(members)
    document.check_end()


def _shape(sample: Sequence[str], dialect: Dialect, columns: Sequence[str], name: str) -> Shape:
    """Detects the table's shape. With bars as separators, quotation marks default to plain text, as in LJSpeech."""
    bars = [line.count("|") for line in sample if line.strip()]
    has_bars = 2 * bars.count(0) < len(bars) if name.endswith(".txt") else len(set(bars)) == 1 and bars[0]
    if dialect.delimiter is None and has_bars:
        dialect = Dialect(dialect.encoding, "|", bool(dialect.quoting), dialect.header)
    try:
        return shape_of(sample, dialect, columns, name)
    except Damage:  # assume a header: `_of_csv` still checks whether that row is data
        delimiter = dialect.delimiter or ("\t" if sample and "\t" in sample[0] else ",")
        return shape_of(sample, Dialect(dialect.encoding, delimiter, dialect.quoting, True), (), name)


def _of_csv(reading: Reading, content: Content, columns: Sequence[str]) -> Iterator[Row]:
    dialect = options_from(Dialect, reading.options.settings)
    lines = lines_of(reading, content, dialect.encoding)
    sample = first_lines(lines)
    shape = _shape(sample, dialect, columns, content.name)
    keys = [name or str(at) for at, name in enumerate(shape.names)]
    rows = _filled(shape.syntax, chain(sample, lines))
    above = list(islice(rows, shape.skipped))
    first = list(islice(rows, 3))
    if shape.has_header and dialect.header is None and _is_like(above[-1][1], [row for _, row in first]):
        keys, first = [str(at) for at in range(len(keys))], [above[-1], *first]
    is_read_by_pandas = basename(content.name) == "metadata.csv" and "file_name" in keys
    minds_quotes = dialect.quoting is None and ".txt" not in content.name
    for line, row in chain(first, rows):
        if minds_quotes and (what := _stray_quote(shape.syntax, row, line)):
            minds_quotes, advice = False, "Remove it, or set `quoting: false` if your loader takes it as text."
            reading.report(Code.ODDITY, content.name, what, advice=advice)
        if is_read_by_pandas and len(row) > len(keys):
            what = f"has {len(row)} fields in line {line}, but {len(keys)} in its header."
            reading.report(
                Code.FILE_CORRUPT, content.name, what, advice="Put quotation marks around a value with commas."
            )
        yield Row(f"line {line}", dict(zip(keys, row, strict=False)))
    content.check_end()


def _stray_quote(syntax: Syntax, row: Sequence[str], line: int) -> str | None:
    """Says where a quotation mark opens a field and swallows the rows below. `line` is the row's last."""
    for cell in row[1:]:
        if not syntax.quoted and cell.startswith('"') and cell.count('"') % 2:
            return f"has a stray quotation mark in line {line}, from which CSV readers swallow rows up to the next one."
        if syntax.quoted and "\n" in cell:
            below = [each.split(syntax.delimiter) for each in cell.split("\n")[1:] if each.strip()]
            if below and all(each[1:] and _is_like(row[:1], [each[:1]]) for each in below):
                first = line - cell.count("\n")
                return f"has a stray quotation mark in line {first}, which swallows {plural(len(below), 'row')}."
    return None


def _is_like(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether the header is really data: some cell has digits where those below do, as LJ001-0001 has."""
    forms = [[re.sub(r"[0-9a-f]*\d[0-9a-f]*", "#", cell) for cell in row] for row in (header, *rows)]
    return bool(rows) and any("#" in column[0] and len(set(column)) == 1 for column in zip(*forms, strict=False))


def _filled(syntax: Syntax, lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    reader: Any = syntax.reader(lines)
    try:
        yield from ((reader.line_num, row) for row in reader if not is_blank(row))
    except csv.Error as error:
        advice = "Restore the file, or set `quoting: false` if its quotation marks are plain text."
        raise Damage(Code.FILE_CORRUPT, f"is not CSV in line {reader.line_num}: {error}.", advice) from None
