"""One part of many elements, as the probe packed it, in the forms that the checks take."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from auditor.readers.records.columns import Values

Element = tuple[int, Sequence[int] | None, Mapping[str, Any]]  # its size, its records' indices, and its packed parts
_NUMBERS = {bool, int, float}


class Numbers(NamedTuple):
    """Records of one shape. `values` has a row for each: all its values, or only the extremes if they were sound."""

    rows: Values
    values: Values
    shape: tuple[int, ...]
    is_summed_up: bool = False
    other_shapes: tuple[tuple[int, ...], ...] = ()  # that a record may have had before it was collated


@dataclass
class Part:
    """The rows that hold numbers, and the others."""

    numbers: list[Numbers] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    cells: list[Any] = field(default_factory=list)
    covered: dict[int, int] = field(default_factory=dict)  # the batches without a row for each record: start and size


def shape_of(value: Any) -> list[int | None]:
    if isinstance(value, tuple):
        return list(value[1])
    if not isinstance(value, list):
        return []
    inner = [shape_of(each) for each in value[:64]]
    return [len(value), *(axis[0] if len(set(axis)) == 1 else None for axis in zip(*inner, strict=False))]


def type_of(value: Any) -> str:
    if isinstance(value, list):
        return type_of(value[0]) if value else "list"
    plain = {int: "int64", float: "float64", str: "string", bytes: "string"}
    return np.dtype(value[0]).name if isinstance(value, tuple) else plain.get(type(value), type(value).__name__)


def _as_cell(value: Any) -> Any:
    if isinstance(value, tuple):
        return np.frombuffer(value[2], value[0]).reshape(value[1]).tolist() if isinstance(value[2], bytes) else None
    if isinstance(value, dict):
        return {key: _as_cell(each) for key, each in value.items()}
    return [_as_cell(each) for each in value] if isinstance(value, list) else value


class _Gatherer:
    """Arrays of one type and shape are joined, since a check costs as much for one record as for a thousand."""

    def __init__(self, *, is_stacked: bool) -> None:
        """Unless batches are known to be stacks of records, their rows may have been joined, as boxes are."""
        self._part, self._is_stacked = Part(), is_stacked
        self._arrays: dict[tuple[str, tuple[int, ...], bool], tuple[list[int], list[Any]]] = {}
        self._scalars: tuple[list[int], list[Any]] = ([], [])

    def add_batch(self, value: Any, row: int, size: int) -> None:
        if isinstance(value, tuple) and value[1][:1] == (size,):
            self._add_array(value[0], value[1][1:], value[2], range(row, row + size))
        elif isinstance(value, list) and len(value) == size:
            for at, each in enumerate(value, row):
                self.add_record(each, at)
        elif size:
            self._part.covered[row] = size
            if isinstance(value, tuple) and value[1]:
                self._add_whole(value[0], value[1], value[2], row, size)
            elif isinstance(value, list) and {type(each) for each in value} == {tuple}:  # as all images of a batch
                for kind, shape, contents in value:
                    self._add_whole(kind, (1, *shape), contents, row, 0)
            else:
                self.add_record(value, row)

    def _add_whole(self, kind: str, shape: tuple[int, ...], contents: Any, row: int, size: int) -> None:
        is_summed_up = isinstance(contents, tuple)
        values = np.array(contents[:2], kind) if is_summed_up else np.frombuffer(contents, kind)
        with_time_first = [(shape[0], *shape[2:])] if shape[1:2] == (size,) else []
        own = Numbers(np.array([row]), values[np.newaxis], shape, is_summed_up, (shape[1:], *with_time_first))
        self._part.numbers.append(own)

    def add_record(self, value: Any, row: int) -> None:
        if type(value) in _NUMBERS:
            self._scalars[0].append(row)
            self._scalars[1].append(value)
        elif isinstance(value, tuple):
            self._add_array(value[0], value[1], value[2], [row])
        elif isinstance(value, list) and (array := _as_array(value)) is not None:
            self._add_array(array.dtype.str, array.shape, array.tobytes(), [row])
        else:
            self._part.rows.append(row)
            self._part.cells.append(_as_cell(value))

    def _add_array(self, kind: str, shape: tuple[int, ...], contents: Any, rows: Sequence[int]) -> None:
        is_summed_up = isinstance(contents, tuple)
        own_rows, pieces = self._arrays.setdefault((kind, shape, is_summed_up), ([], []))
        own_rows += rows
        pieces.append((contents[:2], len(rows)) if is_summed_up else contents)

    def part(self) -> Part:
        for (kind, shape, is_summed_up), (rows, pieces) in self._arrays.items():
            if is_summed_up:
                extremes, sizes = zip(*pieces, strict=True)
                has_values = (None, None) not in extremes  # an image that was not decoded has none
                values = np.repeat(np.array(extremes if has_values else [()] * len(sizes), kind), sizes, 0)
            else:
                values = np.frombuffer(b"".join(pieces), kind).reshape(len(rows), math.prod(shape))
            joined = () if self._is_stacked else ((1, *shape),)
            self._part.numbers.append(Numbers(np.array(rows), values, shape, is_summed_up, joined))
        rows, scalars = self._scalars
        if (array := _as_array(scalars)) is not None:
            self._part.numbers.append(Numbers(np.array(rows), array[:, np.newaxis], ()))
        else:
            self._part.rows += rows
            self._part.cells += scalars
        return self._part


def _as_array(values: list[Any]) -> Values | None:
    """A list of numbers, or of equally long lists of them."""
    first: Any = values
    while isinstance(first, list) and first:
        first = first[0]
    if isinstance(first, tuple):
        return _as_array(_as_cell(values))
    try:
        array = np.array(values) if type(first) in _NUMBERS else None
    except ValueError:
        return None
    return array if array is not None and array.dtype.kind in "biuf" else None


def parts_of(elements: Sequence[Element], *, batched: bool, is_stacked: bool) -> dict[str, Part]:
    gatherers, row = defaultdict[str, _Gatherer](lambda: _Gatherer(is_stacked=is_stacked)), 0
    for size, _, parts in elements:
        for name, value in parts.items():
            if batched:
                gatherers[name].add_batch(value, row, size)
            else:
                gatherers[name].add_record(value, row)
        row += size
    return {name: each.part() for name, each in gatherers.items()}
