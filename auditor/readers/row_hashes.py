"""Hashes each row of a supporting file, to check that a later version still has all of these rows.

A row that names its record, by an identifier or a file, may move. Any other is identified by its position, like a label
in an array. Hashes are stored: a change to how they are made must keep those of equal rows equal.
"""

import io
import json
import math
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import xxhash

from auditor.core.damage import library_errors, too_large, unsupported
from auditor.core.field_names import is_statistic, names_a_record
from auditor.core.limits import MAX_GUARDED_ROWS, MAX_NESTING, MAX_RECORD_BYTES
from auditor.core.rewrites import IN_PLACE, MOVABLE, OPAQUE, Rows
from auditor.readers.archives.zip_archive import ZIP_ERRORS
from auditor.readers.arrays.npy_header import header_of
from auditor.readers.compression import content_of
from auditor.readers.reading import Reading
from auditor.readers.text import encodings, table_rows
from auditor.readers.text.json_stream import JsonStream
from auditor.readers.text.lines import Lines
from auditor.storage.stream import Stream

_NOT_IN_LINES = ("xml", "html", "yaml", "yml", "toml", "ini", "cfg", "md")
_FILE_NAME = re.compile(r".*\.[a-z]\w{1,4}", re.I)
_IDENTIFIER = re.compile(r"(?![-+]?\d*\.\d)(?=\S*\d)\S{3,}")
_FRACTION = re.compile(r"[-+]?(\d*\.\d+(e[-+]?\d+)?|\de[-+]\d+)", re.I)
_WHOLE_FLOAT = re.compile(r"(?<=\d)\.0(?=[,\]}]|$)")
_SETTING = re.compile(r"([a-z _-]+)[:=]", re.I)
_SPELLINGS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false", "nan": "", "NaN": ""}
_UNNAMED = re.compile(r"0?|Unnamed: [\d.]+")
_LONGEST_STATISTIC = 16  # values, such as a mean for each channel
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=repr, check_circular=False)


def as_text(value: Any) -> str:
    """Canonical JSON for a value, the same however it was saved: keys are sorted, and 1.0 is 1."""
    if isinstance(value, dict):
        value = {key: each for key, each in value.items() if each is not None}
    return _WHOLE_FLOAT.sub("", _ENCODER.encode(value))


def hashed(row: str) -> int:
    return xxhash.xxh3_64_intdigest(row.encode("utf-8", "surrogatepass"))


class _InPlace(str):
    """A row that is identified by its position."""

    __slots__ = ()


def compared(rows: Iterable[str], before: bytes | None) -> Rows:
    """Hashes the rows, and counts how many of the hashes in `before` are gone. Raises Damage."""
    first = list(islice(rest := iter(rows), 1))
    hashes = np.asarray(array("Q", map(hashed, chain(first, islice(rest, MAX_GUARDED_ROWS)))), "<u8")
    if len(hashes) > MAX_GUARDED_ROWS:
        raise unsupported("has too many rows")
    now = (IN_PLACE if first and isinstance(first[0], _InPlace) else MOVABLE) + hashes.tobytes()
    if before is None or before == OPAQUE:
        return Rows(now)
    hashes.sort()
    old, times = np.unique(np.frombuffer(before[1:], "<u8"), return_counts=True)
    still = np.searchsorted(hashes, old, "right") - np.searchsorted(hashes, old, "left")
    have_moved = before[:1] == MOVABLE and not now.startswith(before)
    return Rows(now, int(np.maximum(times - still, 0).sum()), int(times.sum()), have_moved)


def rows_in(reading: Reading, stream: Stream, extension: str, *, lists_records: bool) -> Iterator[str]:
    """Yields a file's rows as text, or raises Damage if it has none. `lists_records`: each row names a record."""
    if extension in ("npy", "npz"):
        return _of_arrays(stream, is_archive=extension == "npz")
    if extension == "parquet":
        from auditor.readers.tables import parquet

        return _placed(parquet.rows_of(reading, stream), "", lists_records)
    if extension in ("feather", "arrow"):
        return _placed(_of_arrow(reading, stream), "", lists_records)
    if extension in _NOT_IN_LINES:
        raise unsupported("has no rows")
    content = content_of(stream)
    if extension == "json" and not table_rows.starts_as_lines(content):
        return of_json(JsonStream(content), lists_records=lists_records)
    if extension in ("json", "jsonl", "ndjson", "csv", "tsv"):
        rows = (row.values for table in table_rows.rows_of(reading, content, extension, ()) for row in table)
        return _placed(map(_with_plain_cells, rows) if extension in ("csv", "tsv") else rows, "", lists_records)
    return _of_lines(reading, Lines(reading, content, "text", encodings.UTF8, ""), lists_records)


def _names_its_record(row: Any) -> bool:
    if not isinstance(row, dict | list):
        return isinstance(row, str) and bool(_FILE_NAME.fullmatch(row))
    if isinstance(row, dict) and any(map(names_a_record, row)):
        return True
    texts = [each for each in (row.values() if isinstance(row, dict) else row) if isinstance(each, str)]
    return any(map(_FILE_NAME.fullmatch, texts)) or bool(len(row) > 1 and texts and _IDENTIFIER.fullmatch(texts[0]))


def _placed(rows: Iterable[Any], table: str, lists_records: bool) -> Iterator[str]:
    for at, row in enumerate(rows):
        text = as_text(row)
        yield f"{table}  {text}" if lists_records or _names_its_record(row) else _InPlace(f"{table} {at} {text}")


def _plain(cell: str) -> str:
    """Normalizes a cell, since writers spell values in their own way, and may lose a fraction's last digits."""
    if not _FRACTION.fullmatch(cell):
        return _SPELLINGS.get(cell, cell)
    return f"{number:.8g}" if abs(number := float(cell)) < 1e8 else f"{number:.0f}"


def _with_plain_cells(row: dict[str, str]) -> dict[str, str]:
    """Normalizes a row, and drops pandas' index, which gets renumbered, if the other cells name the record."""
    cells = {key: plain for key, cell in row.items() if (plain := _plain(cell.strip()))}
    numbered = [key for key, cell in cells.items() if cell.isdigit() and _UNNAMED.fullmatch(key)]
    if not numbered or "1" in row:  # with no header, every column's key is its number
        return cells
    others = {key: cell for key, cell in cells.items() if key not in numbered}
    return others if _names_its_record(others) else cells


def _of_lines(reading: Reading, lines: Lines, lists_records: bool) -> Iterator[str]:
    for line in lines:
        if not reading.complete:
            raise unsupported("is no text")
        is_counter = (setting := _SETTING.match(line)) and is_statistic(setting[1])
        if (words := line.split()) and not is_counter:
            text = " ".join(words)
            yield f" {text}" if lists_records or _names_its_record(words) else _InPlace(f"{lines.number} {text}")


def _of_columns(columns: dict[str, list[Any]], lists_records: bool) -> Iterator[str]:
    """Yields rows from parallel lists, paired with the first that names records: {"file": [...], "label": [...]}."""
    naming = [key for key, values in columns.items() if names_a_record(key) or _names_its_record(values[0])]
    names = columns[naming[0]] if naming else []
    for key, values in columns.items():
        if key not in naming and len(values) == len(names):
            yield from (f"/{key}  {as_text(pair)}" for pair in zip(names, values, strict=True))
        else:
            yield from _placed(values, f"/{key}", lists_records or key in naming)


def of_json(document: JsonStream, *, lists_records: bool = False) -> Iterator[str]:
    if document.upcoming() == "{":
        columns, room = {}, MAX_GUARDED_ROWS
        for key in document.keys():  # noqa: SIM118
            if document.upcoming() != "[" or is_statistic(key):
                yield from of_member(key, document.value())
                continue
            values = list(islice(items := document.items(), 1))
            if values and not isinstance(values[0], dict | list):
                columns[key] = values + list(islice(items, room))
                if (room := room - len(columns[key])) <= 0:
                    raise unsupported("has too many rows")
            else:
                yield from _placed(chain(values, items), f"/{key}", lists_records)
        yield from _of_columns(columns, lists_records)
    else:
        yield from _placed(document.items() if document.upcoming() == "[" else [document.value()], "", lists_records)
    document.check_end()


def of_member(key: str, value: Any, outer: str = "", *, is_summary: bool = False) -> Iterator[str]:
    """Yields the rows of a JSON object's member. Counters and statistics are skipped, unless they are one record's."""
    path = f"{outer}/{key}"
    if _FILE_NAME.fullmatch(key) or _IDENTIFIER.fullmatch(key) or path.count("/") > MAX_NESTING:
        yield f"{path} {as_text(value)}"
        return
    is_summary = is_summary or is_statistic(key)
    if isinstance(value, dict):
        for name, each in value.items():
            yield from of_member(name, each, path, is_summary=is_summary)
    elif isinstance(value, list):
        yield from () if is_summary and len(value) <= _LONGEST_STATISTIC else _placed(value, path, False)
    elif value is not None and not is_summary:
        yield f"{path} {as_text(value)}"


def _of_arrow(reading: Reading, stream: Stream) -> Iterator[Any]:
    import pyarrow as pa

    from auditor.readers.records.arrow_schema import is_row_number

    with library_errors("it", also=(OverflowError,)):
        file = pa.ipc.open_file(stream)
        wanted = [field.name for field in file.schema if not is_row_number(field)]
        for batch in map(file.get_batch, range(file.num_record_batches)):
            for start in range(0, len(batch), 1024):
                reading.progress(0)
                yield from batch.slice(start, 1024).select(wanted).to_pylist()


def _of_arrays(stream: Stream, *, is_archive: bool) -> Iterator[str]:
    import zipfile

    with library_errors("it", also=ZIP_ERRORS):
        if not is_archive:
            yield from _of_array(io.BufferedReader(stream), "")
            return
        archive = zipfile.ZipFile(stream)
        for member in archive.namelist():
            yield from _of_array(archive.open(member), member)


def _of_array(file: Any, name: str) -> Iterator[str]:
    shape, is_column_major, dtype = header_of(file)
    if dtype.hasobject:
        raise unsupported("holds pickles")
    if (size := math.prod(shape) * dtype.itemsize) > MAX_RECORD_BYTES:
        raise too_large("an array", MAX_RECORD_BYTES)
    values = np.frombuffer(file.read(size), dtype).reshape(shape, order="F" if is_column_major else "C")
    widest = {"f": "<f8", "i": "<i8", "u": "<i8", "b": "<i8"}.get(dtype.kind)  # an append may widen the type
    for at, row in enumerate(values if shape else ()):
        plain = xxhash.xxh3_64_hexdigest(row.astype(widest).tobytes()) if widest and row.ndim else as_text(row.tolist())
        yield _InPlace(f"{name} {at} {plain}")
