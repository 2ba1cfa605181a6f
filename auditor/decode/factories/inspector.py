"""Checks what a factory yields against the declared features, looks for NaN, and keeps a profile."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from auditor.core.damage import RESTORE, Damage
from auditor.core.finding import FindingCap, finding
from auditor.core.limits import MAX_FEATURES
from auditor.core.observation import Summary
from auditor.core.spec import FeatureSpec
from auditor.core.text import field_name, sentences, some
from auditor.core.vocabulary import Code
from auditor.decode.checks import media, profile
from auditor.decode.checks.values import BadValue, bad_values
from auditor.decode.factories.parts import Gatherer, Numbers, Part
from auditor.readers.codecs.description import Picture
from auditor.readers.records.blocks import numbered
from auditor.readers.records.columns import Column, Decoded, Values, carrier, from_array, from_cells
from auditor.storage.tree import Progress

Element = tuple[int, Sequence[int] | None, Mapping[str, Any]]  # its size, its records' indices, and its packed parts
_CHANNELS = (1, 3, 4)


@lru_cache(maxsize=4096)
def _misfit(dtype: Any, shape: tuple[int, ...], spec: FeatureSpec) -> str | None:
    return from_array(np.zeros((1, *shape), dtype), spec).misfits.get(0)


def _column_of(groups: Sequence[Numbers], spec: FeatureSpec) -> Column:
    """Each record's values as one flat list, since its shape has been checked."""
    misfits: dict[int, str] = {}
    values, lengths, row = [np.zeros(0, carrier(spec))], [], 0
    for each in groups:
        why = _misfit(each.values.dtype, each.shape, spec) if spec.declared else None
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
        shape, own = each.shape, range(row, row + len(each.rows))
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
    def __init__(self, declared: Sequence[FeatureSpec], findings: FindingCap, progress: Progress) -> None:
        self._unmatched, self._findings, self._progress = list(declared), findings, progress
        self._features: list[tuple[str, FeatureSpec]] = []
        self._numbers: Values = np.zeros(0, np.int64)  # of the records that are being looked at
        self._names: dict[str, None] = {}
        self.profile: dict[str, Summary] = {}

    def look(self, elements: Sequence[Element], first: int, *, batched: bool) -> None:
        """`first` is how many records came before. A record goes by its index, or else by its place in the pass."""
        gatherers, numbers = defaultdict[str, Gatherer](Gatherer), list[int]()
        for size, indices, parts in elements:
            row = len(numbers)
            numbers += indices or range(first + row, first + row + size)
            for name, value in parts.items():
                if batched:
                    gatherers[name].add_batch(value, row, size)
                else:
                    gatherers[name].add_record(value, row)
        self._numbers = np.array(numbers, np.int64)
        self._match(gatherers)
        found = {name: each.part() for name, each in gatherers.items()}
        for name, spec in self._features:
            self._of_declared(found.get(name, Part()), spec)
        checked = dict(self._features)
        for name, part in found.items():
            if name not in checked or checked[name].is_media:
                self._of_undeclared(name, part.numbers, is_profiled=name not in checked)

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
        self._findings.add(finding(Code.SCHEMA_MISMATCH, f"{subject} have no `{spec.name}`.", advice))

    def finish(self) -> None:
        for spec in (each for each in self._unmatched if self._names and not each.optional):
            self._lacking(spec, "The pipeline's elements")

    def _of_declared(self, part: Part, spec: FeatureSpec) -> None:
        rows = np.concatenate([np.zeros(0, np.int64), *(each.rows for each in part.numbers)])
        if part.numbers and spec.type not in ("audio", "video"):  # once decoded, those are any numbers
            column = _pictures(part.numbers, spec) if spec.type == "image" else _column_of(part.numbers, spec)
            self._report(bad_values(column, spec), rows, spec)
            self._add_to_profile(spec, column.values, part.numbers if spec.type != "image" else ())
        if len(rows) < len(self._numbers):
            cells, rest = dict(zip(part.rows, part.cells, strict=True)), np.setdiff1d(range(len(self._numbers)), rows)
            column = from_cells([_alone(cells.get(each), spec) for each in rest.tolist()], spec)
            if spec.is_media:
                self._describe_media(column, rest, spec)
            self._report(bad_values(column, spec), rest, spec)
            self._add_to_profile(spec, column.values, ())

    def _of_undeclared(self, name: str, groups: Sequence[Numbers], *, is_profiled: bool) -> None:
        for kinds, kind in (("iu", "int"), ("f", "float")):
            if not (own := [each for each in groups if each.values.dtype.kind in kinds]):
                continue
            spec = FeatureSpec(name, kind, declared=False)  # type: ignore[arg-type]
            column = _column_of(own, spec)
            if is_profiled and (name in self.profile or len(self.profile) < MAX_FEATURES):
                self._add_to_profile(spec, column.values, own)
            if kind == "float" and not np.isfinite(column.values).all():
                advice = "Declare it, to make that an error or to allow it."
                rows, found = (
                    np.concatenate([each.rows for each in own]),
                    bad_values(column, replace(spec, declared=True)),
                )
                self._report((each._replace(code=Code.VALUE_UNUSUAL, remedy=advice) for each in found), rows, spec)

    def _add_to_profile(self, spec: FeatureSpec, values: Values, groups: Sequence[Numbers]) -> None:
        summary = profile.summary_of(values, spec)
        if summary and (summed_up := [each for each in groups if each.is_summed_up]):
            summary.count += sum(len(each.rows) * math.prod(each.shape) - each.values.size for each in summed_up)
            summary.total, summary.classes, summary.too_many_classes = math.inf, None, True  # they are not known
        profile.add(self.profile, spec.name, summary if summary and (len(values) or not groups) else None)

    def _report(self, problems: Iterable[BadValue], rows: Values, spec: FeatureSpec) -> None:
        for each in problems:
            numbers = self._numbers[rows[each.rows]]
            fact = f"Record {numbers[0]}: feature {field_name(spec.name)} {each.what}."
            advice = sentences(each.remedy, "Mend the pipeline, or `features`." if spec.declared else None)
            where: dict[str, Any] = {"record": int(numbers[0]), "places": numbered(None, np.unique(numbers))}
            self._findings.add(finding(each.code, fact, advice, count=len(numbers), feature=spec.name, **where))

    def _describe_media(self, column: Column, rows: Values, spec: FeatureSpec) -> None:
        decoded = Decoded()
        column.values = media.verified(column.owners().tolist(), column.values.tolist(), spec, decoded, self._progress)
        unchecked = {row: Damage(Code.ODDITY, what, None) for row, what in decoded.undecoded.items()}
        for row, damage in (unchecked | decoded.lost).items():
            record, advice = int(self._numbers[rows[row]]), None if damage.advice == RESTORE else damage.advice
            message = f"Record {record}: {damage.what}"
            self._findings.add(finding(damage.code, message, advice, record=record, feature=spec.name))


def _alone(cell: Any, spec: FeatureSpec) -> Any:
    """Encoded media often comes as a list of one."""
    return cell[0] if spec.is_media and not spec.many and isinstance(cell, list) and len(cell) == 1 else cell
