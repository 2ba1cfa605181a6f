"""Cuts blocks of records into batches of one size. tf.data would take them apart, at a cost for every cell."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from auditor.core.spec import FeatureSpec, Shape
from auditor.decode.schema import element_shape
from auditor.readers.records.columns import Column, Values


class Nested(NamedTuple):
    """One feature of some records: its values, and the lengths in each dimension up to the last that varies."""

    values: Values
    lengths: list[Values]


def ragged_and_fixed(spec: FeatureSpec) -> tuple[int, Shape]:
    """How many of a feature's dimensions are ragged, and the fixed ones after them."""
    shape = element_shape(spec)
    if spec.type == "image":  # it is still encoded
        shape = shape[: -len(spec.image_shape)]
    ragged = max((at + 1 for at, length in enumerate(shape) if length is None), default=0)
    return ragged, shape[ragged:]


def nested(column: Column, spec: FeatureSpec, kept: Values) -> Nested:
    """`kept` is true for the rows that are wanted."""
    (present, *lengths), (ragged, fixed) = column.levels, ragged_and_fixed(spec)
    if not spec.optional:  # a row that is left out may have no value
        kept = kept[present > 0]
    elif spec.value_shape[:1] == (None,):  # an absent list is an empty one
        of_present, lengths[0] = lengths[0], np.zeros(len(present), np.int64)
        lengths[0][present > 0] = of_present
    else:
        lengths.insert(0, present)
    del lengths[ragged:]
    values = column.values.reshape(int(lengths[-1].sum()) if lengths else len(kept), *fixed)
    if kept.all():
        return Nested(values, lengths)
    for at, each in enumerate(lengths):
        lengths[at], kept = each[kept], np.repeat(kept, each)
    return Nested(values[kept], lengths)


def _joined(parts: Sequence[Nested]) -> Nested:
    levels = zip(*(each.lengths for each in parts), strict=True)
    return Nested(np.concatenate([each.values for each in parts]), [np.concatenate(each) for each in levels])


def _cut(whole: Nested, borders: Values) -> Iterator[tuple[Any, ...]]:
    """For the rows between each two borders: their values, then their lengths."""
    levels = []
    for lengths in whole.lengths:
        levels.append(_between(lengths.astype(np.int64, copy=False), borders))
        borders = np.append(0, np.cumsum(lengths, dtype=np.int64))[borders]
    return zip(_between(whole.values, borders), *levels, strict=True)


def _between(array: Values, borders: Values) -> Iterator[Values]:
    at = borders.tolist()
    return map(array.__getitem__, map(slice, at, at[1:]))


def in_batches(blocks: Iterable[tuple[int, list[Nested]]], size: int) -> Iterator[tuple[Any, ...]]:
    """Each block comes with its number of rows. A batch has, for each feature in turn, its values and its lengths."""
    held, rows = list[list[Nested]](), 0
    for count, features in blocks:
        held.append(features)
        if (rows := rows + count) >= size:
            cuts = _cut_each_feature(held, np.array([*range(0, rows + 1, size), rows]))
            for _ in range(rows // size):
                yield tuple(array for each in cuts for array in next(each))
            left_over = [Nested(values, lengths) for values, *lengths in map(next, cuts)]
            held, rows = [left_over], rows % size
    if rows:
        yield tuple(array for each in _cut_each_feature(held, np.array([0, rows])) for array in next(each))


def _cut_each_feature(blocks: list[list[Nested]], borders: Values) -> list[Iterator[tuple[Any, ...]]]:
    return [_cut(_joined(parts), borders) for parts in zip(*blocks, strict=True)]
