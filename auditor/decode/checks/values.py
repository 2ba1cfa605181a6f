"""Checks decoded values against their declared features."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from auditor.core.spec import FeatureSpec, Number
from auditor.core.text import brief, plural, shape_text, some
from auditor.core.vocabulary import Code
from auditor.decode.schema import shape_fits
from auditor.readers.codecs.description import CMYK, Recording
from auditor.readers.records.columns import Column, Values

_NAMED_PER_BLOCK = 21
_SAME_FRAME_RATE = 0.01  # 29.97 is 30, and 24 is not 25


class BadValue(NamedTuple):
    """`what` continues a sentence that starts with the feature's name."""

    code: Code
    what: str  # of the first row
    rows: Values
    remedy: str | None = None  # advice besides repairing the data


def _first_rows(column: Column, bad: Values, every: bool) -> Iterator[tuple[int, Values]]:
    """Yields the index of a row's first bad value, and the row. The last one comes with all the remaining rows."""
    indices = np.flatnonzero(bad)
    if len(indices):
        rows, firsts = np.unique(column.owners()[indices], return_index=True)
        named = len(rows) if every else min(len(rows), _NAMED_PER_BLOCK)
        for at in range(named):
            yield int(indices[firsts[at]]), rows[at : at + 1 if at < named - 1 else None]


def _presence(column: Column, spec: FeatureSpec) -> Iterator[BadValue]:
    if spec.declared and (column.misfits or not column.levels[0].all()):
        for row in sorted({*np.flatnonzero(column.levels[0] == 0).tolist(), *column.misfits}):
            if row in column.misfits:
                yield BadValue(Code.SCHEMA_MISMATCH, column.misfits[row], np.array([row]))
            elif not spec.optional:
                yield BadValue(
                    Code.SCHEMA_MISMATCH, "is absent", np.array([row]), "If it may be, declare it `optional`."
                )


def bounds_of(spec: FeatureSpec) -> tuple[Number | None, Number | None]:
    if spec.classes is None:
        return spec.min, spec.max
    least = -1 if spec.min is None else spec.min
    most = spec.classes - 1 if spec.max is None else min(spec.max, spec.classes - 1)
    return least, most


def _out_of_bounds(value: Number, spec: FeatureSpec) -> str:
    least, most = bounds_of(spec)
    if least is not None and value < least:
        return f"is {value}, below the minimum of {least}"
    return (
        f"is {value}, but there are {spec.classes} classes"
        if spec.max is None
        else f"is {value}, above the maximum of {most}"
    )


def _numbers(column: Column, spec: FeatureSpec, every: bool) -> Iterator[BadValue]:
    values, (least, most) = column.values, bounds_of(spec)
    lowest, highest = values.min(), values.max()
    finite = np.isfinite(lowest) and np.isfinite(highest)
    if not finite and spec.declared and not spec.allow_nan:
        for at, rows in _first_rows(column, ~np.isfinite(values), every):
            yield BadValue(Code.VALUE_OUT_OF_RANGE, f"is {values[at]}", rows, "If it may be, set `allow_nan`.")
    if not finite or (least is not None and lowest < least) or (most is not None and highest > most):
        bad = (values < (-np.inf if least is None else least)) | (values > (np.inf if most is None else most))
        if spec.type == "float":  # a bound of 0.1 admits the float32 that is nearest to it
            bad &= np.isfinite(values) & ~np.isin(
                values, [np.float32(each) for each in (least, most) if each is not None]
            )
        for at, rows in _first_rows(column, bad, every):
            yield BadValue(Code.VALUE_OUT_OF_RANGE, _out_of_bounds(values[at].item(), spec), rows)


def _vocabulary(column: Column, spec: FeatureSpec, every: bool) -> Iterator[BadValue]:
    values, listed = column.values, spec.values or ()
    if spec.type in ("int", "float"):
        bad = ~np.isin(values, listed)
        if spec.type == "float":
            bad &= np.isfinite(values) & ~np.isin(values, np.array(listed, np.float32))
    else:
        allowed = {str(word).encode() for word in listed} | ({b""} if column.with_nulls else set())
        bad = np.array([value not in allowed for value in values])
    for at, rows in _first_rows(column, bad, every):
        shown = repr(values[at][:80].decode(errors="replace")) if isinstance(values[at], bytes) else values[at]
        yield BadValue(Code.VALUE_OUT_OF_RANGE, f"is {shown}, which is not among {brief(some(listed, 8))}", rows)


def _is_text(value: bytes) -> bool:
    try:
        value.decode()
    except UnicodeDecodeError:
        return False
    return True


def _values(column: Column, spec: FeatureSpec, every: bool) -> Iterator[BadValue]:
    if not len(column.values):
        return
    if spec.type in ("int", "float") and (spec.declared or spec.classes):
        yield from _numbers(column, spec, every)
    if spec.values is not None:
        yield from _vocabulary(column, spec, every)
    elif spec.type == "string" and spec.declared and not _is_text(b"\n".join(column.values)):
        for _, rows in _first_rows(column, np.array([not _is_text(each) for each in column.values]), every):
            yield BadValue(Code.SCHEMA_MISMATCH, "is not UTF-8 text", rows, "If it need not be, declare it as `bytes`.")


def _image_sizes(column: Column, spec: FeatureSpec, every: bool) -> Iterator[BadValue]:
    """The column holds a Picture for each image, and zeros for one that was not decoded."""
    sizes, wanted = column.values, spec.image_shape
    bad = np.zeros(len(sizes), bool)
    for axis in (0, 1):
        if wanted[axis] is not None:
            bad |= (sizes[:, axis] != wanted[axis]) & (sizes[:, axis] > 0)
    for at, rows in _first_rows(column, bad, every):
        what = f"has the shape {shape_text([*sizes[at, :2], wanted[2]])}, not {shape_text(wanted)}"
        yield BadValue(Code.SCHEMA_MISMATCH, what, rows)
    if every:
        return
    for _, rows in _first_rows(column, sizes[:, 2] == CMYK, every):
        yield BadValue(Code.ODDITY, "is a CMYK JPEG, which some loaders get wrong", rows)


def _unlike(recording: Recording, spec: FeatureSpec) -> str | None:
    if spec.sample_rate not in (None, recording.sample_rate, recording.decoded_rate):
        return f"has a sample rate of {recording.sample_rate:.0f} Hz, not {spec.sample_rate}"
    if spec.sample_rate and recording.changes_rate:
        return "changes its sample rate on the way"
    if any(spec.shape[1:3] if len(spec.shape) == 4 else spec.shape[:2]) and recording.changes_size:
        return "changes the size of its frames on the way"
    if spec.channels not in (None, recording.channels):
        return f"has {plural(int(recording.channels), 'channel')}, not {spec.channels}"
    if spec.fps and not math.isclose(recording.fps, spec.fps, rel_tol=_SAME_FRAME_RATE):
        return f"has {recording.fps:.4g} frames a second, not {spec.fps:g}"
    seen = [int(each) for each in (recording.frames, recording.height, recording.width)]
    shape = (*(seen if len(spec.shape) == 4 else seen[1:]), *spec.shape[2:][-1:])  # a decoder makes any channels
    if spec.shape and not shape_fits(shape, spec.shape):
        return f"has the shape {shape_text(shape)}, not {shape_text(spec.shape)}"
    return None


def _recordings(column: Column, spec: FeatureSpec, every: bool) -> Iterator[BadValue]:
    """The column holds a Recording for each, and zeros for one that was not decoded."""
    mismatches = [_unlike(Recording(*each), spec) if any(each) else None for each in column.values.tolist()]
    for at, rows in _first_rows(column, np.array([each is not None for each in mismatches], bool), every):
        yield BadValue(Code.SCHEMA_MISMATCH, str(mismatches[at]), rows)


def bad_values(column: Column, spec: FeatureSpec, *, rows_are_files: bool = False) -> Iterator[BadValue]:
    """Checks a column. With `rows_are_files`, every bad row is named, and CMYK is left to the reader to report."""
    yield from _presence(column, spec)
    if spec.type == "image":
        yield from _image_sizes(column, spec, rows_are_files)
    elif spec.is_media:
        yield from _recordings(column, spec, rows_are_files)
    else:
        yield from _values(column, spec, rows_are_files)
