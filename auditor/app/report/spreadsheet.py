"""CSV that a spreadsheet reads as UTF-8, and in which no cell is a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from auditor.core.text import printable

_CHARACTERS_AT_ONCE = 1 << 20


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_csv(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yields the CSV in pieces. It starts with a byte order mark, or Excel would assume the system's code page."""
    yield "\ufeff"
    writer = csv.writer(out := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    for row in rows:
        writer.writerow(map(_cell, row))
        if out.tell() > _CHARACTERS_AT_ONCE:
            yield out.getvalue()
            out.seek(0)
            out.truncate()
    yield out.getvalue()
