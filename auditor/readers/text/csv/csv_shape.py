"""Tells a table's separator, title and header from its first lines, or says why it cannot."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from auditor.core.damage import Damage
from auditor.core.limits import MAX_LINE_BYTES
from auditor.core.vocabulary import Code
from auditor.readers.text.csv.csv_options import Dialect

SEPARATORS = (",", ";", "\t", "|")
BLANK = " \t\r\n\x1a"
_MOST_TITLE_ROWS = 20
_SENTENCE = 6  # words
# Numbers, dates, times, paths and addresses: nobody names a column so.
_VALUE = re.compile(
    r"[-+($€£]*\d[\d\s.,:/'TZ+-]*([eE][-+]?\d+)?[%)]?|-?\.\d+|\S+\.(jpe?g|png|wav|flac|mp[34])|\w+://\S+", re.I
)
_NO_VALUE = ("", "na", "n/a", "nan", "null", "none", "?", "-")
_YEAR = re.compile(r"(19|20)\d\d")
Row = list[str]


@dataclass(frozen=True)
class Syntax:
    delimiter: str
    quoted: bool = True

    def reader(self, lines: Iterable[str]) -> Iterator[Row]:
        csv.field_size_limit(MAX_LINE_BYTES)
        quote, spaces = '"' if self.quoted else None, self.delimiter != " "
        return csv.reader(lines, delimiter=self.delimiter, quotechar=quote, strict=True, skipinitialspace=spaces)


@dataclass(frozen=True)
class Shape:
    syntax: Syntax
    skipped: int  # rows above the data that are not blank: titles and the header
    names: tuple[str, ...]
    has_header: bool
    second_header: bool = False  # the first record looks like units, or like more names


def is_blank(row: Row) -> bool:
    return not "".join(row).strip(BLANK)


def _rows(syntax: Syntax, sample: Sequence[str]) -> tuple[list[Row], int]:
    rows, errors, reader = [], 0, syntax.reader(sample)
    while True:
        try:
            rows.append(next(reader))
        except csv.Error:
            errors += 1
        except StopIteration:
            return rows, errors


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if not is_blank(row))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _fit(syntax: Syntax, sample: Sequence[str]) -> float:
    """The share of rows that have the usual number of fields, if that is more than one."""
    rows, errors = _rows(syntax, sample)
    width, filled = _usual_width(rows), [row for row in rows if not is_blank(row)]
    return sum(len(row) == width for row in filled) / (len(filled) + errors) if width > 1 else 0.0


def _syntax(sample: Sequence[str], dialect: Dialect, name: str) -> Syntax:
    stated, quoted = dialect.delimiter, dialect.quoting is not False
    if stated and dialect.quoting is not None:
        return Syntax(stated, quoted)
    if not stated and sample and (hint := re.fullmatch(r'"?sep=([^"\r\n])"?[\r\n]*', sample[0])):
        stated = hint[1]
    candidates = [Syntax(each, quoted) for each in ([stated] if stated else SEPARATORS)]
    fits = {each: _fit(each, sample) for each in candidates}
    if dialect.quoting is None and (tabs := Syntax("\t")) in fits:  # many TSV files hold quotation marks as plain text
        bare = _fit(plain := Syntax("\t", quoted=False), sample)
        if bare > fits[tabs] or (bare == 1 and len(_rows(plain, sample)[0]) > len(_rows(tabs, sample)[0])):
            del fits[tabs]
            fits[plain] = bare
    best = [syntax for syntax, fit in fits.items() if fit == max(fits.values())]
    if len(best) == 1:
        return best[0]
    by_name = "\t" if re.search(r"\.(tsv|tab)\b", name, re.I) else ","
    if not max(fits.values()) or by_name == "\t":
        return next((each for each in best if each.delimiter == by_name), best[0])
    options = " and ".join(repr(each.delimiter) for each in best)
    raise Damage(Code.AMBIGUOUS, f"splits evenly at both {options}.", "Set `delimiter` in its registry entry.")


def _is_value(cell: str) -> bool:
    return len(cell) < 200 and bool(_VALUE.fullmatch(cell.strip()))


def _titles(rows: Sequence[Row]) -> int:
    """How many rows that are not blank stand above the table."""
    width = _usual_width(rows)
    filled = [at for at, row in enumerate(rows) if not is_blank(row)]
    for count, (at, below) in enumerate(pairwise(filled[:_MOST_TITLE_ROWS])):
        row = rows[at]
        lone_cell = is_blank(row[1:]) and (len(row) == 1 < width or (width > 1 and not _is_value(row[0])))
        set_apart = below > at + 1 and len(row) != width
        comment = row[0].startswith("#") and (
            len(row) != width or rows[below][0].startswith("#") or not any(map(_is_value, rows[below]))
        )
        if not (lone_cell or set_apart or (comment and row[0].strip() != "#")):
            return count
    return len(filled) - 1 if 1 < len(filled) < 4 and not is_blank(rows[filled[-1]][1:]) else 0


def _columns_below(first: Row, rest: Sequence[Row]) -> list[list[str]]:
    return [[row[at].strip() for row in rest if at < len(row) and row != first] for at in range(len(first))]


def _names_numbers(first: Row, rest: Sequence[Row]) -> bool:
    """Whether some text in this row stands above a column of values."""
    for cell, column in zip(map(str.strip, first), _columns_below(first, rest), strict=True):
        below = [each for each in column if each]
        is_name = cell.lower() not in _NO_VALUE and not _is_value(cell) and cell not in below
        if is_name and sum(map(_is_value, below)) > len(below) / 2:
            return True
    return False


def _is_prose(cell: str, column: Sequence[str]) -> bool:
    """Whether the cell and most cells below it are sentences. A survey's long question has short answers instead."""
    return len(cell.split()) >= _SENTENCE and 2 * sum(len(each.split()) >= _SENTENCE for each in column) > len(column)


def _has_header(first: Row, rest: Sequence[Row], declared: Sequence[str]) -> bool:
    cells, columns = [cell.strip() for cell in first], _columns_below(first, rest)
    if {name for name in declared if not name.isdigit()} & set(cells) or _names_numbers(first, rest):
        return True
    if any(_is_prose(cell, column) for cell, column in zip(cells, columns, strict=True)):
        return False
    numbers = [cell for cell in cells if _is_value(cell)]
    counting = len(numbers) > 1 and all(
        a.isdecimal() and b.isdecimal() and int(b) == int(a) + 1 for a, b in pairwise(numbers)
    )
    years = all(map(_YEAR.fullmatch, numbers)) and not any(
        _YEAR.fullmatch(each) for column in columns for each in column
    )
    if counting and numbers[0] == "0":
        why = "its numbers count up from 0, as column names do"
    elif numbers and rest and years:
        why = f"{numbers[0]} may be a value, or a year that names its column"
    elif numbers:
        return False
    elif repeated := [cell for cell, column in zip(cells, columns, strict=True) if cell and column.count(cell) > 1]:
        why = f"it is all text, but {repeated[0][:40]!r} comes again further down"
    else:
        return True
    raise Damage(
        Code.AMBIGUOUS, f"may or may not start with a header: {why}.", "Set `header: true` or `header: false`."
    )


def _is_lone_cell(row: Row, width: int) -> bool:
    return len(row) == width and is_blank(row[1:]) and not row[0].startswith("#")


def shape_of(sample: Sequence[str], dialect: Dialect, declared: Sequence[str], name: str) -> Shape:
    syntax, stated_header = _syntax(sample, dialect, name), dialect.header
    rows = _rows(syntax, sample)[0]
    titles, filled = _titles(rows), [row for row in rows if not is_blank(row)]
    table = filled[titles:]
    if not table:
        return Shape(syntax, titles, (), False)
    if len(table[0]) + 1 == _usual_width(table[1:]) and all(row[0] == str(at) for at, row in enumerate(table[1:], 1)):
        table[0] = ["", *table[0]]  # R numbers its rows, and gives that column no name
    if _has_header(table[0], table[1:], declared) if stated_header is None else stated_header:
        second = len(table) > 2 and not any(map(_is_value, table[1])) and _names_numbers(table[1], table[2:])
        return Shape(syntax, titles + 1, tuple(cell.strip() for cell in table[0]), True, second)
    width = _usual_width(table)
    while titles and _is_lone_cell(filled[titles - 1], width):  # with no header below it, such a row is a sparse one
        titles -= 1
    return Shape(syntax, titles, tuple(map(str, range(width))), False)
