"""A PLY file holds what its header promises."""

import re
from typing import NamedTuple

import numpy as np

from auditor.core.damage import Damage
from auditor.core.limits import MAX_LINE_BYTES
from auditor.core.text import field_name
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, unpacked
from auditor.readers.reading import Reading
from auditor.readers.sensors import point_rows
from auditor.storage.stream import Stream

_LAST_LINE = re.compile(rb"[\r\n]\s{0,8}end_header[ \t]*(\r?\n|\r(?!\Z))")
_SIZES = {
    **dict.fromkeys(("char", "uchar", "int8", "uint8"), 1),
    **dict.fromkeys(("short", "ushort", "int16", "uint16", "half", "float16"), 2),
    **dict.fromkeys(("int", "uint", "int32", "uint32", "float", "float32"), 4),
    **dict.fromkeys(("double", "float64", "int64", "uint64"), 8),
}
_ORDERS = {"binary_little_endian": "little", "binary_big_endian": "big", "ascii": None}
_LEAST_RUN = 16  # rows of one form, after which NumPy looks for more of them


class _Property(NamedTuple):
    size: int  # of its value, or of each item of its list
    length_size: int = 0  # for a list


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content:
        lines = point_rows.header(content, _LAST_LINE)
        try:
            (order,) = (_ORDERS[words[1].lower()] for words in lines if words[0] == "format")
            elements = [each for each in _elements(lines) if each.rows and each.properties]
        except (ValueError, LookupError):
            raise point_rows.bad_header() from None
        if not order:
            last_row = [bool(each.length_size) for element in elements[-1:] for each in element.properties]
            point_rows.check_text(reading, content, sum(each.rows for each in elements), last_row)
            return
        for element in elements:
            _pass_over(content, element, is_big=order == "big")
        point_rows.check_end(content)


def _elements(lines: list[list[str]]) -> list[_Element]:
    elements = list[_Element]()
    for key, *words in lines:
        if key == "element":
            if (rows := int(words[1])) < 0:
                raise ValueError
            elements.append(_Element(words[0], rows, []))
        elif key == "property" and words[0] == "list":
            elements[-1].properties.append(_Property(_SIZES[words[2]], _SIZES[words[1]]))
        elif key == "property":
            elements[-1].properties.append(_Property(_SIZES[words[0]]))
    return elements


def _pass_over(content: Content, element: _Element, *, is_big: bool) -> None:
    where = f"inside the {element.rows} rows of {field_name(element.name)} that its header promises"
    if not any(each.length_size for each in element.properties):
        content.pass_over(element.rows * sum(each.size for each in element.properties), where)
        return
    left, wanted = element.rows, 1
    while left:
        data = content.ahead(wanted)
        rows, size = _whole_rows(data, element, left, is_big)
        if not rows and len(data) < wanted:
            content.skip(len(data))
            raise content.cut_short(where, None, content.tell())
        if size > max(len(data), MAX_LINE_BYTES):
            raise Damage(Code.FILE_CORRUPT, f"has a list of impossible length at byte {content.tell()}.")
        content.skip(size if rows else 0)
        left, wanted = left - rows, 1 if rows else size


def _whole_rows(data: memoryview, element: _Element, most: int, is_big: bool) -> tuple[int, int]:
    """How many rows are whole, and their size. If none is, the size is the least that the first one needs."""
    rows = start = alike = width = 0
    while rows < most:
        end, lengths = start, list[int]()  # the places in a row of the bytes that give its lists' lengths
        for size, length_size in element.properties:
            lengths += range(end - start, end - start + length_size)
            count = int.from_bytes(data[end : end + length_size], "big" if is_big else "little") if length_size else 1
            end += length_size + size * (count if end + length_size <= len(data) or not length_size else 0)
        if end > len(data):
            return rows, start or end
        alike, width = alike + 1 if end - start == width else 1, end - start
        run = _run_of_rows(data[start:], width, lengths, most - rows) if alike > _LEAST_RUN else 1
        rows, start, alike = rows + run, start + run * width, alike if run == 1 else 0
    return rows, start


def _run_of_rows(data: memoryview, width: int, lengths: list[int], most: int) -> int:
    """How many rows have lists as long as the first one's, as the faces of a mesh of triangles do."""
    count = min(most, len(data) // width)
    rows = np.frombuffer(data, np.uint8, count * width).reshape(count, width)
    differ = (rows[:, lengths] != rows[0, lengths]).any(axis=1)
    return int(differ.argmax()) or count
