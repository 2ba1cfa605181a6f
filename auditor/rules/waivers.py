"""What an entry makes of findings: `fail_on` turns warnings into errors, and `waive` any into notes."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

from auditor.core.finding import Finding, advised
from auditor.core.globs import matcher
from auditor.core.spec import DatasetSpec, Waiver
from auditor.core.vocabulary import Code, Severity


def _covers(waiver: Waiver, found: Finding) -> bool:
    if waiver.code is not found.code or waiver.split not in (None, found.split):
        return False
    names = (found.file, found.file.rpartition("/")[2]) if found.file else ()
    return not waiver.files or any(matcher(waiver.files).fullmatch(name) for name in names)


def failing_on(codes: Collection[Code], found: Finding) -> Finding:
    fails = found.severity is Severity.WARNING and found.code in codes
    return replace(found, severity=Severity.ERROR) if fails else found


def waived(found: Finding, spec: DatasetSpec, today: date) -> Finding:
    found = failing_on(spec.fail_on, found)
    covering = [waiver for waiver in spec.waivers if _covers(waiver, found)]
    for waiver in covering:
        if waiver.until is None or today <= waiver.until:
            until = f" until {waiver.until}" if waiver.until else ""
            return replace(advised(found, f"Waived{until}: {waiver.reason}"), severity=Severity.NOTE)
    return advised(found, f"Its waiver expired on {covering[0].until}.") if covering else found


def unwaivable(found: Finding, spec: DatasetSpec, today: date) -> Finding:
    """Like `waived`, for a run that checked nothing. Blocks are not waived, or the dataset would pass unread."""
    if found.severity is not Severity.BLOCKED:
        return waived(found, spec, today)
    if any(_covers(waiver, found) for waiver in spec.waivers):
        return advised(found, "No waiver applies, since nothing could be checked.")
    return found
