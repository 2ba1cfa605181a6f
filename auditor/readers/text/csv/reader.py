"""CSV and TSV."""

import csv
import re
import sys
from collections.abc import Iterator, Sequence

from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_LINE_BYTES
from auditor.core.options import options_from
from auditor.core.text import plural
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, content_of
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Position, Rows
from auditor.readers.text import encodings
from auditor.readers.text.csv.csv_lines import first_lines, lines_of, text_of, within_limits
from auditor.readers.text.csv.csv_options import Dialect
from auditor.readers.text.csv.csv_shape import Row, Shape, is_blank, shape_of
from auditor.readers.text.lines import Lines
from auditor.readers.text.pieces import Vouched, last_line_of
from auditor.storage.stream import Stream

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt", re.I)
_PIECE_BYTES = 8 << 20
_BYTES_PER_COLUMN = 16 << 10  # each column of a piece costs some calls
_MOST_LINES_IN_A_ROW = 10_000  # beyond that, a stray quotation mark is likelier
_MEND_QUOTES = "Restore the file, or set `quoting: false` if its quotation marks are plain text."


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    dialect = options_from(Dialect, reading.options.settings)
    shape = _shape(reading, content_of(stream), dialect)
    stream.seek(0)
    content = content_of(stream)
    yield from _Table(reading, content, text_of(reading, content, dialect.encoding), shape).blocks()
    content.check_end()


def _shape(reading: Reading, content: Content, dialect: Dialect) -> Shape:
    trial = reading.aside()  # these lines are read again, unless the table has no shape
    try:
        return shape_of(
            first_lines(lines_of(trial, content, dialect.encoding)), dialect, reading.options.names, content.name
        )
    except Damage:
        for found in trial.findings():
            reading.add(found)
        content.skip(sys.maxsize)
        content.check_end()  # damaged compression explains an odd table better
        raise


def _keys(names: Sequence[str]) -> list[str]:
    keys: dict[str, None] = {}
    for at, name in enumerate(names):
        key = name or str(at)
        keys[f"{key}.{at}" if key in keys else key] = None
    return list(keys)


def _unmarked(cell: str) -> str:
    """Drops the byte order mark of a file that was joined on. After one, quotation marks were taken as text."""
    return cell[1:].strip('"') if cell.startswith("\ufeff") else cell


class _Table:
    least_bytes = 1 << 13

    def __init__(self, reading: Reading, content: Content, lines: Lines, shape: Shape) -> None:
        self._reading, self._content, self._lines, self.shape = reading, content, lines, shape
        self._keys, self._form = _keys(shape.names), {"textual": True, "decimal_comma": shape.syntax.delimiter != ","}
        self._least = max((at + 1 for at, name in enumerate(shape.names) if name), default=0)
        self.piece_bytes = min(max(_PIECE_BYTES, _BYTES_PER_COLUMN * len(shape.names)), 4 * _PIECE_BYTES)
        reading.schema = shape.names[: self._least] or None
        reading.rows = Rows(reading.options.batch_size, **self._form)
        is_plain = encodings.can_be_cut_at_lines(lines.encoding) and shape.syntax.delimiter.isascii()
        if is_plain and shape.names and not reading.options.sampling:
            lines.use(self)

    def cut(self, data: bytearray) -> int:
        """A line starts a row if an even number of quotation marks comes before it."""
        last = at = last_line_of(data)
        quotes = data.count(b'"', 0, at) if self.shape.syntax.quoted and b'"' in data else 0
        for _ in range(_MOST_LINES_IN_A_ROW if quotes % 2 else 0):
            at, end = data.rfind(b"\n", 0, max(0, at - 1)) + 1, at
            if (quotes := quotes - data.count(b'"', at, end)) % 2 == 0:
                return at or last
        return last

    def vouch(self, piece: bytearray) -> Vouched | None:
        from auditor.readers.text.csv import quick

        return quick.vouch(
            piece, self.shape, self._lines.encoding, self._keys if self._reading.options.records else None
        )

    def blocks(self) -> Iterator[Block]:
        reading, lines, number = self._reading, self._lines, -self.shape.skipped - 1
        reader = self.shape.syntax.reader(within_limits(reading, lines))
        if self.shape.second_header:
            self._counted_as_data(0, "text above columns of numbers, as a row of units or a second header has")
        last: Row = []
        while True:
            for piece in lines.vouched() if number >= -1 else ():
                yield from reading.whole_block(
                    number + 1, piece.records, piece.columns, numbers=piece.numbers, **self._form
                )
                number, last = number + piece.records, [] if piece.records else last
            line = lines.number + 1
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
                last, reading.records = row, reading.records + 1
                if reading.options.records:
                    cells, place = dict(zip(self._keys, row, strict=False)), Position(self._content.name, number, None)
                    yield from reading.rows.add(cells, place, sum(map(len, row)) + 20 * len(row))
        if len(last) > 1 and _TOTAL.fullmatch(next((cell.strip() for cell in last if cell.strip()), "")):
            self._counted_as_data(number, "the look of a row of totals")

    def _is_lone_absent_value(self) -> bool:
        """Whether the line is an empty quoted value, which writers use in a one-column table to avoid a blank line."""
        return len(self.shape.names) == 1 and self._lines.last.strip() == '""'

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
        if len(row) < self._least and self._lines.ended_mid_line:
            raise self._content.cut_short(f"inside the row at line {line}", number, self._content.tell())
        if len(row) < self._least or (len(row) > len(names) and not is_blank(row[len(names) :])):
            what = f"has {plural(len(row), 'field')} in line {line}, in a table of {plural(len(names), 'column')}."
        elif (
            self.shape.has_header
            and len(names) > 1
            and row[1:2] == [names[1]]
            and (_unmarked(row[0]), *row[1:]) == names
        ):
            what = f"repeats its header in line {line}, as files that were joined do."
        else:
            return True
        self._reading.report(
            Code.RECORD_UNDECODABLE, self._content.name, what, number, advice="Mend or remove the row."
        )
        return False
