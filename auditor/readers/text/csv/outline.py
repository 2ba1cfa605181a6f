"""A table's columns, and whether it is whole, without reading its cells."""

import io
from dataclasses import replace

from auditor.core.damage import Damage
from auditor.readers.compression import content_of
from auditor.readers.reading import Reading
from auditor.readers.text.csv.csv_options import Dialect
from auditor.readers.text.csv.csv_shape import SEPARATORS, shape_of
from auditor.readers.text.lines import TEXT_BYTES, as_text, text_at_start, without_holes
from auditor.storage.stream import Stream

_LINES_LOOKED_AT = 100
_LAST_ROWS = 20


def columns(stream: Stream, dialect: Dialect) -> frozenset[str] | None:
    """The column names or, without a header, only their number."""
    lines = list(io.StringIO(text := text_at_start(stream), newline=""))
    sample = (lines[:-1] if len(lines) > 2 and len(text.encode()) >= TEXT_BYTES else lines)[:_LINES_LOOKED_AT]
    try:
        shape = shape_of(sample, dialect, (), stream.entry.name)
    except Damage:
        shape = shape_of(sample, replace(dialect, header=False), (), stream.entry.name)
    return frozenset(shape.names if shape.has_header else [str(len(shape.names))]) if shape.names else None


def check_file(reading: Reading, stream: Stream) -> None:
    """Checks a CSV file that holds no records, in any dialect. It is truncated if only its last row is too short."""
    content = content_of(stream)
    header = as_text(content.peek(1 << 12)).partition("\n")[0]
    *rows, last = without_holes(content).replace(b"\0", b"").split(b"\n")[1:] or [b""]
    mark = max(SEPARATORS, key=header.count).encode()
    least = header.count(mark.decode()) if '"' not in header else min((row.count(mark) for row in rows), default=0)
    if rows and 0 < last.count(mark) < least and all(row.count(mark) >= least for row in rows[-_LAST_ROWS:]):
        raise content.cut_short("inside its last row", None, content.tell())
    quotes = [row.count(b'"') for row in rows[-_LAST_ROWS:]]
    if last.count(b'"') % 2 and mark + b'"' in mark + last and any(quotes) and not any(each % 2 for each in quotes):
        raise content.cut_short("inside a quote", None, content.tell())
