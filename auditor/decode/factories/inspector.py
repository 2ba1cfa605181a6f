"""Checks what a factory yields against the declared features, looks for NaN, and keeps a profile."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from auditor.core.damage import RESTORE, Damage
from auditor.core.finding import finding
from auditor.core.limits import MAX_FEATURES
from auditor.core.observation import Summary
from auditor.core.spec import FeatureSpec, FeatureType
from auditor.core.text import field_name, sentences, some
from auditor.core.vocabulary import Code
from auditor.decode.checks import media, profile
from auditor.decode.checks.values import BadValue, bad_values
from auditor.decode.factories.blame import Blame
from auditor.decode.factories.gaps import Gaps
from auditor.decode.factories.parts import Numbers, Part
from auditor.readers.codecs.description import Picture
from auditor.readers.records.columns import Column, Decoded, Values, carrier, from_array, from_cells
from auditor.storage.tree import Progress

_CHANNELS = (1, 3, 4)
_KINDS: dict[FeatureType, str] = {"int": "iu", "float": "f"}
_MEND = "Mend the pipeline, or `features`."
_DECLARE = "Declare it, to make that an error or to allow it."


@lru_cache(maxsize=4096)
def _misfit(dtype: Any, shape: tuple[int, ...], spec: FeatureSpec) -> str | None:
    return from_array(np.zeros((1, *shape), dtype), spec).misfits.get(0)


def _column_of(groups: Sequence[Numbers], spec: FeatureSpec) -> Column:
    """Each record's values as one flat list, since its shape has been checked."""
    misfits: dict[int, str] = {}
    values, lengths, row = [np.zeros(0, carrier(spec))], [], 0
    for each in groups:
        reasons = [
            _misfit(each.values.dtype, shape, spec) for shape in (each.shape, *each.other_shapes) if spec.declared
        ]
        why = reasons[0] if reasons and all(reasons) else None
        misfits |= dict.fromkeys(range(row, row + len(each.rows)), why) if why else {}
        values += [] if why else [each.values.ravel().astype(carrier(spec), copy=False)]
        lengths.append(np.full(len(each.rows), 0 if why else each.values.shape[1]))
        row += len(each.rows)
    return Column(np.concatenate(values), [np.ones(row, np.int64), np.concatenate(lengths)], misfits)


def _pictures(groups: Sequence[Numbers], spec: FeatureSpec) -> Column:
    """Describes images that the pipeline has decoded. PyTorch puts their channels first."""
    rows = sum(len(each.rows) for each in groups)
    column, row = Column(np.zeros((rows, len(Picture._fields)), np.int32), [np.ones(rows, np.int64)]), 0
    for each in groups:
        is_a_batch = len(each.shape) == 4 and each.other_shapes[:1] == (each.shape[1:],)
        shape, own = each.shape[is_a_batch:], range(row, row + len(each.rows))
        channels = (spec.shape[2],) if spec.shape and spec.shape[2] else _CHANNELS
        if len(shape) == 3 and shape[0] in channels and (shape[2] not in channels or shape[1:] == spec.shape[:2]):
            shape = (*shape[1:], shape[0])
        if len(shape) in (2, 3) and (not spec.shape or spec.shape[2] in (None, (*shape, 1)[2])):
            column.values[own.start : own.stop, :2] = shape[:2]
        else:
            column.misfits |= dict.fromkeys(own, f"has the shape {list(each.shape)}, not that of its image")
        row = own.stop
    return column


class Inspector:
    def __init__(self, declared: Sequence[FeatureSpec], blame: Blame, progress: Progress) -> None:
        self._unmatched, self._blame, self._progress = list(declared), blame, progress
        self._features: list[tuple[str, FeatureSpec]] = []
        self._names: dict[str, None] = {}
        self._is_profiling = True
        self.profile: dict[str, Summary] = {}

    def look(self, parts: Mapping[str, Part], rows: int, *, is_profiled: bool) -> None:
        self._is_profiling = is_profiled
        self._match(parts)
        for name, spec in self._features:
            self._of_declared(parts.get(name, Part()), rows, spec)
        checked = dict(self._features)
        for name, part in parts.items():
            if name not in checked or checked[name].is_media:
                self._of_undeclared(name, part, is_profiled=name not in checked)

    def _match(self, names: Collection[str]) -> None:
        """`image` also names the part `0/image` of a (features, label) pair."""
        self._names = self._names or dict.fromkeys(names)
        for spec in list(self._unmatched):
            fitting = [spec.name] if spec.name in names else [each for each in names if each.endswith(f"/{spec.name}")]
            if fitting:
                self._features.append((fitting[0], spec))
                self._unmatched.remove(spec)
                if self._names.keys().isdisjoint(fitting) and not spec.optional:
                    self._lacking(spec, "The pipeline's first elements")

    def _lacking(self, spec: FeatureSpec, subject: str) -> None:
        advice = f"They have: {some(self._names, 30)}."
        self._blame.add(finding(Code.SCHEMA_MISMATCH, f"{subject} have no `{spec.name}`.", advice))

    def finish(self, gaps: Gaps) -> None:
        for each in gaps.findings(dict(self._features)):
            self._blame.add(each)
        for spec in (each for each in self._unmatched if self._names and not each.optional):
            self._lacking(spec, "The pipeline's elements")

    def _of_declared(self, part: Part, count: int, spec: FeatureSpec) -> None:
        if part.numbers and spec.type not in ("audio", "video"):  # once decoded, those are any numbers
            column = _pictures(part.numbers, spec) if spec.type == "image" else _column_of(part.numbers, spec)
            self._report(bad_values(column, spec), _rows_of(part.numbers), part, spec)
            self._add_to_profile(spec, column.values, part.numbers if spec.type != "image" else ())
        is_left = np.ones(count, bool)
        is_left[_rows_of(part.numbers)] = False
        for start, size in part.covered.items():
            is_left[start + 1 : start + size] = False
        if len(rest := np.flatnonzero(is_left)):
            cells = dict(zip(part.rows, part.cells, strict=True))
            column = from_cells([_alone(cells.get(each), spec) for each in rest.tolist()], spec)
            if spec.is_media:
                self._describe_media(column, rest, part, spec)
            self._report(bad_values(column, spec), rest, part, spec)
            self._add_to_profile(spec, column.values, ())

    def _of_undeclared(self, name: str, part: Part, *, is_profiled: bool) -> None:
        for kind, letters in _KINDS.items():
            if not (own := [each for each in part.numbers if each.values.dtype.kind in letters]):
                continue
            spec = FeatureSpec(name, kind, declared=False)
            column = _column_of(own, spec)
            if is_profiled and (name in self.profile or len(self.profile) < MAX_FEATURES):
                self._add_to_profile(spec, column.values, own)
            if kind == "float" and not np.isfinite(column.values).all():
                found = bad_values(column, replace(spec, declared=True))
                warnings = (each._replace(code=Code.VALUE_UNUSUAL, remedy=_DECLARE) for each in found)
                self._report(warnings, _rows_of(own), part, spec)

    def _add_to_profile(self, spec: FeatureSpec, values: Values, groups: Sequence[Numbers]) -> None:
        summary = profile.summary_of(values, spec) if self._is_profiling else None
        if summary and (summed_up := [each for each in groups if each.is_summed_up]):
            summary.count += sum(len(each.rows) * math.prod(each.shape) - each.values.size for each in summed_up)
            summary.total, summary.classes, summary.too_many_classes = math.inf, None, True  # they are not known
        profile.add(self.profile, spec.name, summary if summary and (len(values) or not groups) else None)

    def _report(self, problems: Iterable[BadValue], rows: Values, part: Part, spec: FeatureSpec) -> None:
        for each in problems:
            name = f"`{spec.name}`" if spec.declared or spec.name.isdigit() else field_name(spec.name)
            fact = f"feature {name} {each.what}."
            advice = sentences(each.remedy, _MEND if spec.declared else None)
            self._blame.of_rows(finding(each.code, fact, advice, feature=spec.name), rows[each.rows], part.covered)

    def _describe_media(self, column: Column, rows: Values, part: Part, spec: FeatureSpec) -> None:
        decoded = Decoded()
        column.values = media.verified(column.owners().tolist(), column.values.tolist(), spec, decoded, self._progress)
        unchecked = {row: Damage(Code.ODDITY, what, None) for row, what in decoded.undecoded.items()}
        for row, damage in (unchecked | decoded.lost).items():
            found = finding(
                damage.code, damage.what, None if damage.advice == RESTORE else damage.advice, feature=spec.name
            )
            self._blame.of_rows(found, rows[row : row + 1], part.covered)


def _rows_of(groups: Sequence[Numbers]) -> Values:
    return np.concatenate([np.zeros(0, np.int64), *(each.rows for each in groups)])


def _alone(cell: Any, spec: FeatureSpec) -> Any:
    """Encoded media often comes as a list of one."""
    return cell[0] if spec.is_media and not spec.many and isinstance(cell, list) and len(cell) == 1 else cell
