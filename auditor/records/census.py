"""Which fields every record of a block has, and of what kind. A sample would miss the few that differ."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from auditor.media.images import EXTENSIONS
from auditor.records import example
from auditor.records.blocks import Block, Payloads, Sparse
from auditor.records.cells import NO_VALUE
from auditor.records.columns import arrow_leaf, is_arrow
from auditor.records.nested import named_bytes

IMAGE, BYTES, EMPTY = "an image", "bytes", "empty"
_OF_EXAMPLES = (EMPTY, BYTES, "a float", "an integer", IMAGE)  # as _fields.c numbers them
_OF_JSON = {bool: "a boolean", int: "a number", float: "a number", str: "text", list: "a list"}
_IMAGE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|.{8}WEBP|II\*\0|MM\0\*|....ftypavi|....jP  |BM.{13}\0\0\0", re.S)
_NUMBER = re.compile(r"\s*([-+\u2212]?[.,]?\d[\d.,' \xa0\u202f]*([eE][-+]?\d+)?|[-+]?(inf|nan))\s*", re.I)
_ARROW_VALUES_LOOKED_AT = 64


class Count(NamedTuple):
    """`first` is the first row with this kind in the field. `gap` is the first without it, or -1."""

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


def _kind_of_bytes(value: bytes) -> str:
    if not value:
        return EMPTY
    return IMAGE if _IMAGE.match(value) else BYTES


def _kind_of_feature(stored: example.Stored | None) -> str:
    values = stored and (stored.values[0] if stored.steps and stored.values else stored.values)
    if not values:
        return EMPTY
    if isinstance(values[0], bytes):
        return _kind_of_bytes(values[0])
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
        from auditor.records import _fields
    except ImportError:
        return of_payloads_in_python(block)
    starts, lengths = (np.asarray(each, np.int64).tobytes() for each in (block.starts, block.lengths))
    tallies = _fields.tally(block.buffer, starts, lengths)
    return [Count(name.decode(errors="replace"), _OF_EXAMPLES[kind], *rest) for name, kind, *rest in tallies]


def _kind_of_cell(cell: Any, name: str, textual: bool) -> str | None:
    if isinstance(cell, bytes):
        return IMAGE if name.rpartition(".")[2] in EXTENSIONS else _kind_of_bytes(cell)
    if textual and cell is not None:
        if cell.strip() in NO_VALUE:
            return None
        return "a number" if _NUMBER.fullmatch(cell) else "text"
    return _OF_JSON.get(type(cell))


def _of_arrow(name: str, column: Any) -> Iterator[Count]:
    """It has one type. Its first values say whether bytes are images."""
    if column.null_count == len(column):
        return
    stored, nesting = arrow_leaf(column.type)
    kind, first, gap = "a value", 0, -1
    if stored == "bytes" and len(nesting) < 2:
        values = (column.flatten() if nesting else column).drop_null()
        kinds = (_kind_of_bytes(each.as_py()) for each in values)
        looks = list(islice((each for each in kinds if each != EMPTY), _ARROW_VALUES_LOOKED_AT))
        kind = IMAGE if looks and 2 * looks.count(IMAGE) >= len(looks) else BYTES
    if column.null_count:
        valid = column.is_valid().to_numpy(zero_copy_only=False)
        first, gap = int(valid.argmax()), int(valid.argmin())
    yield Count(name, kind, len(column) - column.null_count, first, gap)


def of_block(block: Block) -> list[Count]:
    if isinstance(block, Payloads):
        return of_payloads(block)
    counts: list[Count] = []
    for name, column in block.columns.items():
        if isinstance(column, Sparse):
            kinds = {row: _kind_of_cell(cell, name, block.textual) for row, cell in column.cells.items()}
            counts += _counts(name, kinds, len(block))
        elif is_arrow(column):
            counts += _of_arrow(name, column)
    return counts


def image_fields(counts: list[Count]) -> list[str]:
    """Those whose bytes are mostly images, as a sample would judge them."""
    others = {each.name: each.rows for each in counts if each.kind == BYTES}
    return [each.name for each in counts if each.kind == IMAGE and each.rows >= others.get(each.name, 0)]


def images_in_lists(block: Block) -> dict[str, list[tuple[int, bytes]]]:
    """For each field inside a list whose bytes are mostly images: each of them, with its row."""
    if isinstance(block, Payloads) or not block.nests_bytes:
        return {}
    fields = defaultdict(list)
    for outer, column in block.columns.items():
        for row, cell in column.cells.items():
            for name, value in named_bytes(outer, cell) if isinstance(cell, list) else ():
                if value:
                    fields[name].append((row, value))
    return {name: pairs for name, pairs in fields.items() if _are_mostly_images([value for _, value in pairs])}


def _are_mostly_images(values: list[bytes]) -> bool:
    return 2 * sum(_kind_of_bytes(value) == IMAGE for value in values) >= len(values)


def encoded_images(block: Block, name: str) -> Iterator[tuple[int, bytes]]:
    """Each with its row."""
    cells: Any
    if isinstance(block, Payloads):
        stored = (message and example.feature_of(message, name) for message in map(example.parse, block.payloads()))
        cells = (each.values if each else None for each in stored)
    else:
        cells = block.columns[name].to_pylist() if is_arrow(block.columns[name]) else block.columns[name]
    may_be_blank = name.rpartition(".")[2] not in EXTENSIONS
    for row, cell in enumerate(cells):
        yield from ((row, value) for value in _leaves(cell) if value or not may_be_blank)


def _leaves(cell: Any) -> Iterator[bytes]:
    if isinstance(cell, bytes):
        yield cell
    elif isinstance(cell, list):
        for child in cell:
            yield from _leaves(child)
