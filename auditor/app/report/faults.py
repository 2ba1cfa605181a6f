"""Findings that are one fault."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from auditor.core.finding import Finding, fact_of
from auditor.core.text import sentences


def faults(findings: Sequence[Finding], *, by_file: bool = True) -> list[list[Finding]]:
    """The records that are wrong in one feature, or else in one file."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for index, each in enumerate(findings):
        place = ("feature", each.feature) if each.feature else (by_file and each.file) or index
        groups[each.code, each.severity, each.split, place].append(each)
    return list(groups.values())


def folded(group: Sequence[Finding]) -> Finding:
    """The first, which tells of the others."""
    first, *rest = group
    if not rest:
        return first
    files = {each.file for each in group if each.file}
    where = f", in {len(files)} files" if len(files) > 1 else ""
    others = f"That is the first of {sum(each.count for each in group)} such cases{where}."
    return replace(first, message=sentences(fact_of(first), others, first.advice), count=1)
