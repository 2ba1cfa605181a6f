"""Marks the values that carry nothing: NaN, blank text, constant vectors and media, and stand-ins such as -9999."""

from math import isfinite
from typing import Any

import numpy as np

from auditor.core.marks import Mark
from auditor.core.observation import Summary
from auditor.core.spec import FeatureSpec
from auditor.core.stand_ins import is_far, stand_in
from auditor.core.traits import Traits
from auditor.decode.checks.marking import Marker
from auditor.readers.codecs.description import CONSTANT, NOT_FINITE
from auditor.readers.marks import SHORTEST_VECTOR
from auditor.readers.records.columns import Column, Values, is_arrow

_FEW_CHANGES = 2  # along a vector, as one value apart from the rest makes
_PROBES = 8
_TOKEN_TYPES = ("uint16", "uint32", "int32", "int64")
_FEWEST_TOKENS, _FEWEST_LAST_TOKENS = 256, 1 << 16  # a shard may end in padding
_NEARLY_ALL = 0.9


def of_column(marker: Marker, column: Column, spec: FeatureSpec, summary: Summary, traits: Traits) -> None:
    """Also adds to the column's summary what it lacks."""
    present = column.levels[0]
    summary.null = len(present) - int(np.count_nonzero(present)) - len(column.misfits)
    if spec.is_media:
        if column.values[:, -1].any():
            of_media(marker, column.owners(), column.values, spec)
    elif spec.type in ("int", "float"):
        _of_numbers(marker, column, spec, summary)
    elif not (spec.value_shape or traits.opaque):
        _of_texts(marker, column, spec, summary, traits)


def of_media(marker: Marker, rows: Values, descriptions: Values, spec: FeatureSpec) -> None:
    for content, mark in ((CONSTANT, Mark.CONSTANT), (NOT_FINITE, Mark.NOT_FINITE)):
        marker.mark(mark, spec.name, rows[descriptions[:, -1] == content], axes=2 if spec.type == "image" else 1)


def _of_texts(marker: Marker, column: Column, spec: FeatureSpec, summary: Summary, traits: Traits) -> None:
    is_blank = _are_blank(column)
    if traits.files_are_records and traits.may_be_empty:  # an empty file has a finding of its own
        is_blank &= column.values.astype(bool)
    rows = column.owners()[is_blank] if is_blank.any() else np.zeros(0, np.int64)
    if traits.spells_numbers and summary.null:  # an empty cell is absent only if the sample showed one
        rows, summary.null = np.union1d(rows, np.flatnonzero(column.levels[0] == 0)), 0
    summary.blank = len(rows)
    marker.mark(Mark.BLANK, spec.name, rows)


def _are_blank(column: Column) -> Values:
    if not column.may_be_blank:
        return np.zeros(len(column.values), bool)
    texts = column.texts() if column.texts else column.values
    return are_blank(texts) if is_arrow(texts) else _are_blank_bytes(texts)


def _are_blank_bytes(texts: Values) -> Values:
    suspects = {each for each in texts.tolist() if not each or each[0] <= ord(" ") or each[0] in b"\xc2\xe1\xe2\xe3"}
    blanks = {each for each in suspects if not each.decode(errors="replace").strip()}
    return np.array([each in blanks for each in texts], bool) if blanks else np.zeros(len(texts), bool)


def are_blank(texts: Any) -> Values:
    """Of Arrow's texts. A null is not blank."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_dictionary(texts.type):
        kinds = are_blank(texts.dictionary)
        return np.asarray(kinds[texts.indices.to_numpy()]) if kinds.any() else np.zeros(len(texts), bool)
    lengths = pc.binary_length(texts)
    is_blank = (lengths.fill_null(1) if lengths.null_count else lengths).to_numpy() == 0
    if texts.type in (pa.string(), pa.large_string()) and (is_space := pc.utf8_is_space(texts)).true_count:
        is_blank |= is_space.fill_null(False).to_numpy(zero_copy_only=False)
    return np.asarray(is_blank)


def _of_numbers(marker: Marker, column: Column, spec: FeatureSpec, summary: Summary) -> None:
    values, axes = column.values, len(spec.value_shape)
    unfit = [row for row, why in column.misfits.items() if why.startswith(("is nan,", "is inf,", "is null,"))]
    if summary.not_finite or unfit:
        rows = np.union1d(column.owners()[~np.isfinite(values)], np.array(unfit, np.int64))
        marker.mark(Mark.NOT_FINITE, spec.name, rows, axes=axes)
    if any(stand_in(each) and _may_be_far(each, values) for each in summary.usual_range):
        _of_stand_ins(marker, column, spec, summary)
    if axes:
        _of_vectors(marker, column, spec, summary)
    summary.not_finite += len(unfit)


def _may_be_far(value: float, values: Values) -> bool:
    """A few of the others show that 9999 is only the greatest of many."""
    others = sorted(each for each in values[:: len(values) // 8 + 1].tolist() if isfinite(each) and not stand_in(each))
    return not others or is_far(value, others)


def _of_stand_ins(marker: Marker, column: Column, spec: FeatureSpec, summary: Summary) -> None:
    """Peels them off both ends, so that any which lie outside the range of the rest are marked."""
    rest = column.values[np.isfinite(column.values)] if summary.not_finite else column.values
    while found := next(filter(stand_in, summary.usual_range), None):
        rows = column.owners()[column.values == found]
        marker.mark(Mark.STAND_IN, spec.name, rows, value=str(stand_in(found)), axes=len(spec.value_shape))
        rest = rest[rest != found]
        summary.inner = [rest.min().item(), rest.max().item()] if len(rest) else []


def _of_vectors(marker: Marker, column: Column, spec: FeatureSpec, summary: Summary) -> None:
    values, lengths, axes = column.values, column.lengths(), len(spec.value_shape)
    shortest, longest = (int(lengths.min()), int(lengths.max())) if len(lengths) else (0, 0)
    if axes == 1 and not shortest:
        empty = np.flatnonzero((lengths == 0) & (column.levels[0] > 0)).tolist()
        empty += (row for row, why in column.misfits.items() if why.startswith(("has a list of 0,", "has 0 values,")))
        marker.mark(Mark.BLANK, spec.name, np.array(sorted(empty), np.int64), axes=axes)
        summary.blank = len(empty)
    if longest < SHORTEST_VECTOR:
        return
    if shortest == longest:  # their first values show of most vectors that they vary
        firsts = values.reshape(-1, longest).T
        rows = np.flatnonzero((firsts[0] == firsts[1]) | (firsts[1] == firsts[2]) | (firsts[2] == firsts[3]))
        starts = rows * longest
    else:
        rows = np.flatnonzero(lengths >= SHORTEST_VECTOR)
        starts = (np.cumsum(lengths) - lengths)[rows]
    if not len(rows):
        return
    is_suspect = _may_be_constant(values, starts, lengths[rows])
    rows, starts = rows[is_suspect], starts[is_suspect]
    if len(rows):
        changes = _changes(values, starts, lengths[rows])
        marker.mark(Mark.CONSTANT, spec.name, rows[(changes == 0) & np.isfinite(values[starts])], axes=axes)
        marker.mark(Mark.NEARLY_CONSTANT, spec.name, rows[(changes > 0) & (changes <= _FEW_CHANGES)], axes=axes)


def _may_be_constant(values: Values, starts: Values, lengths: Values) -> Values:
    """Of each vector, by a few evenly spread values."""
    probes = values[starts + (lengths - 1) * np.arange(_PROBES + 1)[:, None] // _PROBES]
    return np.asarray((probes[1:] != probes[:-1]).sum(axis=0) <= _FEW_CHANGES)


def _changes(values: Values, starts: Values, lengths: Values) -> Values:
    """How often the value changes along each of some vectors."""
    if 8 * (ends := np.cumsum(lengths))[-1] < len(values):  # so few that copying them out is quicker
        values, starts = values[np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1])], ends - lengths
    places = np.flatnonzero(values[1:] != values[:-1])
    return np.asarray(np.searchsorted(places, starts + lengths - 1) - np.searchsorted(places, starts))


def of_only_feature(marker: Marker, column: Column, spec: FeatureSpec) -> None:
    """A lone run of numbers may be one vector, or tokens. Marks the block if they are all, or nearly all, the same."""
    values = column.values
    is_a_vector = spec.type == "float" and spec.dtype and not (spec.shape or marker.start)
    if is_a_vector and len(values) >= SHORTEST_VECTOR and values[0] == values[-1] and (values == values[0]).all():
        marker.mark(Mark.CONSTANT, spec.name, np.arange(len(marker.block)), axes=1)
    may_be_tokens = spec.type == "int" and spec.tensor_dtype in _TOKEN_TYPES and len(spec.value_shape) < 2
    if not may_be_tokens or len(values) < (_FEWEST_LAST_TOKENS if marker.start else _FEWEST_TOKENS):
        return
    probes = np.sort(values[:: len(values) // 61])
    if (token := probes[len(probes) // 4]) == probes[-len(probes) // 4]:
        if np.count_nonzero(values == token) >= _NEARLY_ALL * len(values):
            marker.mark(Mark.ONE_TOKEN, spec.name, np.arange(len(marker.block)), value=str(token))
