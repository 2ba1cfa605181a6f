"""Which fields every record of a block has, and of what kind. A sample would miss the few that differ."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from auditor.core.limits import MAX_FEATURES
from auditor.core.observation import Occurrence
from auditor.readers.codecs.kinds import medium_by_name
from auditor.readers.records import example
from auditor.readers.records.blocks import Block, Payloads, Sparse, Table
from auditor.readers.records.cells import NO_VALUE
from auditor.readers.records.columns import Values, arrow_leaf, is_arrow

IMAGE, RECORDING, BYTES, EMPTY = "an image", "perhaps a recording", "bytes", "empty"
_OF_EXAMPLES = (EMPTY, BYTES, "a float", "an integer", IMAGE, RECORDING)  # as _fields.c numbers them
_OF_JSON = {bool: "a boolean", int: "a number", float: "a number", str: "text", list: "a list"}
_IMAGE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|.{8}WEBP|II\*\0|MM\0\*|....ftypavi|....jP  |BM.{13}\0\0\0", re.S)
_RECORDING = re.compile(rb"(?=.{65})(?:RIFF|fLaC|OggS|ID3|....ftyp|\x1aE\xdf\xa3|\xff[\xe2-\xfe])", re.S)
_NUMBER = re.compile(r"\s*([-+\u2212]?[.,]?\d[\d.,' \xa0\u202f]*([eE][-+]?\d+)?|[-+]?(inf|nan))\s*", re.I)
_MAY_NOT_BE_TEXT = r"(?i)^\W*(\d[\d.,' [:^ascii:]]*)?(e[\d\W]*|inf|n(an?|/a|ull|one)?)?\W*$"  # in Arrow's syntax
_A_NUMBER = "a number"
_SPELLED = ("text", _A_NUMBER, None)
_ARROW_VALUES_LOOKED_AT = 64


class Count(NamedTuple):
    """How many rows have one kind of value in a field. `first` is the first with it, `gap` the first without, or -1."""

    name: str
    kind: str
    rows: int
    first: int
    gap: int


def _counts(name: str, kinds: Mapping[int, str | None], rows: int) -> Iterator[Count]:
    for kind, count in Counter(kinds.values()).items():
        if kind:
            first = next(row for row, each in kinds.items() if each == kind)
            gap = -1 if count == rows else next(row for row in range(rows) if kinds.get(row) != kind)
            yield Count(name, kind, count, first, gap)


def kind_of_bytes(value: bytes) -> str:
    if not value:
        return EMPTY
    if _IMAGE.match(value):
        return IMAGE
    return RECORDING if _RECORDING.match(value) else BYTES


def _kind_of_feature(stored: example.Stored | None) -> str:
    values = stored and (stored.values[0] if stored.steps and stored.values else stored.values)
    if not values:
        return EMPTY
    if isinstance(values[0], bytes):
        return kind_of_bytes(values[0])
    return "a float" if isinstance(values[0], float) else "an integer"


def of_payloads_in_python(block: Payloads) -> list[Count]:
    fields: dict[str, dict[int, str]] = {}
    for row, message in enumerate(map(example.parse, block.payloads())):
        if message:
            for name, stored in example.features_of(message).items():
                fields.setdefault(name, {})[row] = _kind_of_feature(stored)
    return [count for name, kinds in fields.items() for count in _counts(name, kinds, len(block))]


def of_payloads(block: Payloads) -> list[Count]:
    try:
        from auditor.readers.records import _fields
    except ImportError:
        return of_payloads_in_python(block)
    tallies = _fields.tally(block.buffer, *block.spans())
    return [Count(name.decode(errors="replace"), _OF_EXAMPLES[kind], *rest) for name, kind, *rest in tallies]


def _kind_of_cell(cell: Any, name: str, textual: bool) -> str | None:
    if isinstance(cell, bytes):
        named = medium_by_name(name)
        return IMAGE if named == "image" else RECORDING if named and textual else kind_of_bytes(cell)
    if textual and cell is not None:
        if cell.strip() in NO_VALUE:
            return None
        return "a number" if _NUMBER.fullmatch(cell) else "text"
    return EMPTY if cell == [] else _OF_JSON.get(type(cell))


def _of_arrow(name: str, column: Any) -> Iterator[Count]:
    """Counts an Arrow column, which has one type. Its first values decide whether bytes are media."""
    if column.null_count == len(column):
        return
    stored, nesting = arrow_leaf(column.type)
    kind, first, gap = "a value", 0, -1
    if stored == "bytes" and len(nesting) < 2:
        values = (column.flatten() if nesting else column).drop_null()
        kinds = (kind_of_bytes(each.as_py()) for each in values)
        looks = list(islice((each for each in kinds if each != EMPTY), _ARROW_VALUES_LOOKED_AT))
        kind = next((each for each in (IMAGE, RECORDING) if looks and 2 * looks.count(each) >= len(looks)), BYTES)
    if column.null_count:
        valid = column.is_valid().to_numpy(zero_copy_only=False)
        first, gap = int(valid.argmax()), int(valid.argmin())
    yield Count(name, kind, len(column) - column.null_count, first, gap)


def _of_rows(name: str, kinds: Mapping[str, Values]) -> list[Count]:
    """`kinds` says of each row whether it has that kind of value."""
    found = [
        Count(name, kind, rows, int(has.argmax()), -1 if rows == len(has) else int(has.argmin()))
        for kind, has in kinds.items()
        if (rows := int(np.count_nonzero(has)))
    ]
    return sorted(found, key=lambda each: each.first)


def _json_kinds(column: Any) -> dict[str, Values]:
    import pyarrow as pa
    import pyarrow.compute as pc

    from auditor.readers.records.arrow_columns import is_valid

    if pa.types.is_list(column.type):
        lengths = pc.list_value_length(column).fill_null(-1).to_numpy()
        return {_OF_JSON[list]: lengths > 0, EMPTY: lengths == 0}
    kinds = {pa.bool_(): _OF_JSON[bool], pa.string(): _OF_JSON[str]}
    return {kinds.get(column.type, _OF_JSON[int]): is_valid(column)}


def _spelled_kinds(block: Table, name: str) -> dict[str, Values]:
    """Plain numbers are known. Of the other cells, only those that may not be text are looked at."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from auditor.readers.records.arrow_columns import is_valid
    from auditor.readers.records.spelled import distinct

    texts, numbers = block.columns[name], block.numbers.get(name)
    is_number = np.zeros(len(block), bool) if numbers is None else is_valid(numbers)
    if is_number.all():
        return {_A_NUMBER: is_number}
    rest = slice(None) if numbers is None else np.flatnonzero(~is_number)
    cells, which = texts, slice(None)
    if numbers is not None or pa.types.is_dictionary(texts.type):
        cells, which = distinct(texts if numbers is None else texts.take(rest))
    doubtful = np.flatnonzero(pc.match_substring_regex(cells, _MAY_NOT_BE_TEXT).to_numpy(zero_copy_only=False))
    kinds = np.zeros(len(cells), np.int8)
    kinds[doubtful] = [_SPELLED.index(_kind_of_cell(cell, name, True)) for cell in cells.take(doubtful).to_pylist()]
    by_row = is_number.astype(np.int8)
    by_row[rest] = kinds[which]
    return {kind: by_row == at for at, kind in enumerate(_SPELLED) if kind}


def of_block(block: Block) -> list[Count]:
    if isinstance(block, Payloads):
        return of_payloads(block)
    counts: list[Count] = []
    for name, column in block.columns.items():
        if isinstance(column, Sparse):
            kinds = {row: _kind_of_cell(cell, name, block.textual) for row, cell in column.cells.items()}
            counts += _counts(name, kinds, len(block))
        elif is_arrow(column) and (block.textual or block.of_json):
            counts += _of_rows(name, _spelled_kinds(block, name) if block.textual else _json_kinds(column))
        elif is_arrow(column):
            counts += _of_arrow(name, column)
    return counts


class FieldTally:
    """Adds up the counts of a shard's blocks."""

    def __init__(self) -> None:
        self._fields: dict[str, dict[str, Occurrence]] = {}  # by name and kind
        self._first: int | None = None  # the shard's first record, once a block has passed

    def add(self, block: Block, counts: Iterable[Count]) -> None:
        lacking = {(name, kind) for name, kinds in self._fields.items() for kind in kinds if kinds[kind].gap is None}
        for name, kind, rows, first, gap in counts:
            if name not in self._fields and len(self._fields) >= MAX_FEATURES:
                continue
            kinds = self._fields.setdefault(name, {})
            kind = BYTES if kind in (IMAGE, RECORDING) else kind
            known = kinds.get(kind) or Occurrence(kind, 0, block.position(first).record, self._first)
            without = block.position(gap).record if known.gap is None and gap >= 0 else known.gap
            kinds[kind] = Occurrence(kind, known.records + rows, known.first, without)
            lacking.discard((name, kind))
        for name, kind in lacking:
            self._fields[name][kind] = self._fields[name][kind]._replace(gap=block.position(0).record)
        if self._first is None and len(block):
            self._first = block.position(0).record

    def occurrences(self) -> dict[str, tuple[Occurrence, ...]]:
        return {name: tuple(kinds.values()) for name, kinds in self._fields.items()}
