"""Findings as CSV in which no cell is a formula."""

import csv
import io
from collections.abc import Iterable

from auditor.model.finding import Finding
from auditor.model.text import printable

_COLUMNS = ("code", "severity", "split", "file", "record", "offset", "count", "message")


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def findings_csv(findings: Iterable[Finding]) -> str:
    writer = csv.writer(out := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    writer.writerows([_cell(getattr(each, name)) for name in _COLUMNS] for each in findings)
    return out.getvalue()
