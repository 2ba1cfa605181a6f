"""CSV and TSV."""

import csv
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import chain

from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_LINE_BYTES
from auditor.core.options import options_from
from auditor.core.text import plural
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, content_of
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Position, Rows
from auditor.readers.text.csv.csv_lines import first_lines, lines_of
from auditor.readers.text.csv.csv_options import Dialect
from auditor.readers.text.csv.csv_shape import Row, Shape, is_blank, shape_of
from auditor.storage.stream import Stream

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt", re.I)
_MEND_QUOTES = "Restore the file, or set `quoting: false` if its quotation marks are plain text."


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    content = content_of(stream)
    table = _Table(reading, content)
    keys = _keys(table.shape.names)
    rows = reading.rows = Rows(
        reading.options.batch_size, textual=True, decimal_comma=table.shape.syntax.delimiter != ","
    )
    for number, row in table.records():
        reading.records += 1
        if reading.options.records:
            cells = dict(zip(keys, row, strict=False))
            yield from rows.add(cells, Position(content.name, number, None), sum(map(len, row)) + 20 * len(row))
    content.check_end()


def _keys(names: Sequence[str]) -> list[str]:
    keys: dict[str, None] = {}
    for at, name in enumerate(names):
        key = name or str(at)
        keys[f"{key}.{at}" if key in keys else key] = None
    return list(keys)


class _Table:
    def __init__(self, reading: Reading, content: Content) -> None:
        self._reading, self._content = reading, content
        self._line, self._last_line = 0, "\n"
        dialect = options_from(Dialect, reading.options.settings)
        lines = lines_of(reading, content, dialect.encoding)
        sample = first_lines(lines)
        try:
            self.shape: Shape = shape_of(sample, dialect, reading.options.names, content.name)
        except Damage:
            content.skip(sys.maxsize)
            content.check_end()  # damaged compression explains an odd table better
            raise
        self._lines = chain(sample, lines)
        self._least = max((at + 1 for at, name in enumerate(self.shape.names) if name), default=0)
        reading.schema = self.shape.names[: self._least] or None

    def _counted_lines(self) -> Iterator[str]:
        for line in self._lines:
            self._line += 1
            self._last_line = line
            yield line

    def records(self) -> Iterator[tuple[int, Row]]:
        reader, number = self.shape.syntax.reader(self._counted_lines()), -self.shape.skipped - 1
        if self.shape.second_header:
            self._counted_as_data(0, "text above columns of numbers, as a row of units or a second header has")
        last: Row = []
        while True:
            line = self._line + 1
            try:
                row = next(reader)
            except StopIteration:
                break
            except csv.Error as error:
                self._unparsable(str(error), line)
                continue
            if is_blank(row) and not (number >= -1 and self._is_lone_absent_value()):
                continue
            if (number := number + 1) >= 0 and self._fits(row, number, line):
                last = row
                yield number, row
        if len(last) > 1 and _TOTAL.fullmatch(next((cell.strip() for cell in last if cell.strip()), "")):
            self._counted_as_data(number, "the look of a row of totals")

    def _is_lone_absent_value(self) -> bool:
        """Whether the line is an empty quoted value, which writers use in a one-column table to avoid a blank line."""
        return len(self.shape.names) == 1 and self._last_line.strip() == '""'

    def _counted_as_data(self, record: int, look: str) -> None:
        what = f"has in record {record} {look}."
        advice = "Loaders take it for data, so it was counted."
        self._reading.report(Code.ODDITY, self._content.name, what, record, advice=advice)

    def _unparsable(self, error: str, line: int) -> None:
        record = self._reading.records
        if "field limit" in error:
            raise too_large(f"a field, or a quote that never closes, from line {line}", MAX_LINE_BYTES, record=record)
        if "end of data" in error:
            self._content.check_end()
            what = f"ends inside a quote that opens in line {line}: it was cut, or the quote is a stray one."
            raise Damage(Code.FILE_TRUNCATED, what, _MEND_QUOTES, record=record)
        what = f"has broken quoting in the row at line {line}: {error}."
        self._reading.damaged(self._content.name, Damage(Code.FILE_CORRUPT, what, _MEND_QUOTES, record=record))

    def _fits(self, row: Row, number: int, line: int) -> bool:
        names = self.shape.names
        if len(row) < self._least and self._last_line[-1] not in "\r\n":
            raise self._content.cut_short(f"inside the row at line {line}", number, self._content.tell())
        if len(row) < self._least or (len(row) > len(names) and not is_blank(row[len(names) :])):
            what = f"has {plural(len(row), 'field')} in line {line}, in a table of {plural(len(names), 'column')}."
        elif self.shape.has_header and len(names) > 1 and row[0] == names[0] and tuple(row) == names:
            what = f"repeats its header in line {line}, as files that were joined do."
        else:
            return True
        self._reading.report(
            Code.RECORD_UNDECODABLE, self._content.name, what, number, advice="Mend or remove the row."
        )
        return False
