"""Parses pieces of CSV with Arrow, where that surely agrees with the careful reader."""

from collections.abc import Callable, Sequence
from itertools import accumulate, starmap
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from auditor.readers.records import spelled
from auditor.readers.text.csv.csv_shape import BLANK, Shape
from auditor.readers.text.pieces import Vouched
from auditor.readers.text.quick_lines import as_utf8, count_of, has_whole_lines

_QUOTE, _SPACE = b'" '


def _has_row(columns: Sequence[Any], fits: Callable[[int, Any], Any]) -> bool:
    """Whether some row has cells that all fit. The first column usually settles that."""
    rows = accumulate(starmap(fits, enumerate(columns)), pc.and_)
    return all(pc.any(each).as_py() for each in rows)


def vouch(piece: bytearray, shape: Shape, encoding: str, keys: Sequence[str] | None) -> Vouched | None:
    """`keys` name the columns, if their values are wanted."""
    if not (data := as_utf8(piece, encoding)) or not has_whole_lines(data):
        return None
    if (has_spaces := _has_spaces_to_skip(data, shape)) is None:
        return None
    for width in (len(shape.names),) if keys else (1, len(shape.names)):
        if not (columns := _columns(data, shape, width)):
            return None
        columns = [pc.ascii_ltrim(each, " ") for each in columns] if has_spaces else columns
        is_blank = _has_row(columns, lambda _, each: pc.equal(pc.binary_length(pc.ascii_ltrim(each, BLANK)), 0))
        if not (is_blank or (shape.has_header and _has_row(columns, lambda at, each: pc.equal(each, shape.names[at])))):
            break
    else:
        return None
    texts = dict(zip(keys or (), columns, strict=False))
    numbers = {key: found for key, each in texts.items() if (found := spelled.numbers_in(each)) is not None}
    texts = {key: each if key in numbers else spelled.as_categories(each) for key, each in texts.items()}
    return Vouched(len(columns[0]), count_of(b"\n", data), texts, numbers)


def _has_spaces_to_skip(data: Any, shape: Shape) -> bool | None:
    """Whether cells start with spaces that are no part of them. None if Arrow may read quotes or spaces otherwise."""
    codes, delimiter = np.frombuffer(data, np.uint8), ord(shape.syntax.delimiter)
    quotes = np.flatnonzero(codes == _QUOTE) if shape.syntax.quoted and _QUOTE in data else np.zeros(0, np.intp)
    borders = np.zeros(256, bool)
    borders[[delimiter, _QUOTE, *b"\r\n"]] = True
    # The piece ends with a line feed, which is also what the index -1 finds before its first byte.
    if len(quotes) % 2 or not (borders[codes[quotes[::2] - 1]].all() and borders[codes[quotes[1::2] + 1]].all()):
        return None
    if delimiter == _SPACE or _SPACE not in data:
        return False
    spaces = np.flatnonzero((codes[1:] == _SPACE) & ((codes[:-1] == delimiter) | (codes[:-1] == ord("\n"))))
    if codes[0] != _SPACE and (np.searchsorted(quotes, spaces) % 2).all():
        return False
    return None if (codes[quotes[::2] + 1] == _SPACE).any() else True


def _columns(data: Any, shape: Shape, width: int) -> list[Any] | None:
    """The first `width` columns as text. None if some row has another number of fields than the header."""
    names, syntax = list(map(str, range(len(shape.names)))), shape.syntax
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            csv.ParseOptions(delimiter=syntax.delimiter, quote_char=syntax.quoted and '"', newlines_in_values=True),
            csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string()), include_columns=names[:width]
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table.columns]
