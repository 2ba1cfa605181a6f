"""Groups related findings, so that each group takes one line."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from auditor.core.finding import Finding, fact_of
from auditor.core.text import sentences


def grouped(findings: Sequence[Finding], *, by_file: bool = True) -> list[list[Finding]]:
    """Groups findings of one code, severity and split by their feature, or else by their file."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for index, each in enumerate(findings):
        place = ("feature", each.feature) if each.feature else (by_file and each.file) or index
        groups[each.code, each.severity, each.split, place].append(each)
    return list(groups.values())


def folded(group: Sequence[Finding]) -> Finding:
    """The group's first finding, with a count of the others added to its message."""
    first, *rest = group
    if not rest:
        return first
    files = {each.file for each in group if each.file}
    where = f", in {len(files)} files" if len(files) > 1 else ""
    others = f"That is the first of {sum(each.count for each in group)} such cases{where}."
    return replace(first, message=sentences(fact_of(first), others, first.advice), count=1)
