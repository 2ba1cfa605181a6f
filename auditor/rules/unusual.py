"""Warns of the few records whose values carry nothing. What is common in a field is no finding."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from auditor.core.field_names import is_mask
from auditor.core.finding import Finding, FindingCap
from auditor.core.marks import Mark, Marked
from auditor.core.observation import Summary
from auditor.core.spec import FeatureSpec
from auditor.core.stand_ins import is_far
from auditor.core.text import field_name, some
from auditor.core.vocabulary import Code, Severity
from auditor.rules.marks import FEW, Group, Groups, IsWaived, count_of

_MOST_WARNINGS = 10
_RARER_THAN_CHANCE = 4
_FEW_RUNS, _LONG_RUN = 4, 500
_PADDED_FILES = 8
_MOST_CLASSES = 64
_LONG_LIST = 8  # values. A list that is usually shorter may well be empty
_SMALLEST_VOCABULARY = 256
_ADVICE = "Mend or remove them, or waive this if they are meant."


def findings(
    groups: Groups, profile: Mapping[str, Summary], records: int, declared: Sequence[FeatureSpec], is_waived: IsWaived
) -> Iterator[Finding]:
    specs, alike = {each.name: each for each in declared}, defaultdict[object, list[tuple[Group, int]]](list)
    for group in groups.values():
        summary = profile.get(group.whole.feature, Summary())
        if _is_declared(group.whole.mark, specs.get(group.whole.feature)) or _is_padding(group):
            continue
        is_unusual = _is_unusual(group.whole, groups, summary, records)
        for part in group.by_waiver(Code.VALUE_UNUSUAL, is_waived):
            own = part.whole
            if is_unusual or _is_unusual(own, groups, summary, records):  # what is waived makes nothing common
                alike[own.mark, own.value, own.records, own.start, own.end].append((part, records - summary.null))
    cap = FindingCap(_MOST_WARNINGS, lambda each: is_waived(each.code, each.file))
    for parts in alike.values():
        (first, among), fields = parts[0], [each.whole.feature for each, _ in parts]
        what = _what(first.whole, fields, profile.get(fields[0], Summary()))
        cap.add(first.finding(Code.VALUE_UNUSUAL, Severity.WARNING, what, among, _ADVICE))
    yield from cap.findings()


def _is_declared(mark: Mark, spec: FeatureSpec | None) -> bool:
    """Whether the entry says if such values are right. Then they are errors, or nothing."""
    if spec is None or mark in (Mark.CONSTANT, Mark.ONE_TOKEN):
        return False
    if mark is Mark.NOT_FINITE:
        return not spec.is_media
    has_bounds = mark is Mark.STAND_IN and (spec.min, spec.max) != (None, None)
    return spec.values is not None or has_bounds or (mark is Mark.BLANK and spec.optional)


def _is_padding(group: Group) -> bool:
    """Such as silence at the start of each spectrogram."""
    return group.whole.mark is Mark.CONSTANT and group.margins == len(group.files) >= _PADDED_FILES


def _is_unusual(marked: Marked, groups: Groups, summary: Summary, records: int) -> bool:
    among = records - summary.null
    stands_out = marked.records <= FEW * among or (marked.records < among and _lie_together(marked, records))
    match marked.mark:
        case Mark.NOT_FINITE:  # a few large files of tensors are no measure of what is common
            is_in_few_files = not marked.firsts and marked.records == 1 and summary.not_finite <= FEW * summary.count
            return stands_out or (is_in_few_files and summary.not_finite > 0)
        case Mark.BLANK:
            are_long = summary.count >= _LONG_LIST * (records - summary.null - marked.records)
            is_filled = are_long and "/" not in marked.feature  # an image may have no box
            return stands_out and (is_filled or not marked.axes)
        case Mark.CONSTANT:
            is_sparse = count_of(groups, Mark.NEARLY_CONSTANT, marked.feature) >= marked.records
            return stands_out and not (is_sparse or _is_of_labels(marked, summary))
        case Mark.STAND_IN:
            return stands_out and is_far(float(marked.value), summary.usual_range)
        case Mark.ONE_TOKEN:
            others_vary = marked.records < records and (summary.max or 0) >= _SMALLEST_VOCABULARY
            return others_vary or marked.feature in ("token", "tokens")
    return False


def _lie_together(marked: Marked, records: int) -> bool:
    """Whether they are what a writer left unfilled. Tables that were joined also have runs, so those must end it."""
    by_chance = marked.records * (1 - marked.records / records) if records else 0
    are_few_runs = marked.runs <= min(by_chance / _RARER_THAN_CHANCE, _FEW_RUNS + marked.records / _LONG_RUN)
    return are_few_runs and (marked.axes > 0 or marked.end >= records)


def _is_of_labels(marked: Marked, summary: Summary) -> bool:
    has_classes = isinstance(summary.max, int) and summary.max < _MOST_CLASSES  # as tags and ratings have
    in_the_name = marked.file if marked.file and not marked.firsts else ""
    return has_classes or (marked.axes > 1 and (is_mask(marked.feature) or is_mask(in_the_name)))


def _what(marked: Marked, fields: Sequence[str], summary: Summary) -> str:
    subject, has, is_ = (f"The field {field_name(fields[0])}", "has", "is")
    if fields[1:]:
        subject, has, is_ = f"The fields {some(map(field_name, fields), 3)}", "have", "are"
    match marked.mark:
        case Mark.NOT_FINITE:
            return f"{subject} {has} NaN or infinity"
        case Mark.BLANK:
            return f"{subject} {is_} {'empty' if marked.axes else 'blank'}"
        case Mark.STAND_IN:
            return f"{subject} {has} {marked.value}, which looks like a stand-in for no value,"
        case Mark.ONE_TOKEN:
            return f"{subject} {is_} nearly always {marked.value}"
    if summary.sample_rates is not None:
        return f"{subject} {is_} silent"
    return f"{subject} {has} one {'colour' if summary.image_sizes else 'value'} throughout"
