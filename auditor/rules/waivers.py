"""Known findings that the registry turns into notes."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from auditor.core.finding import Finding, advised
from auditor.core.globs import matcher
from auditor.core.spec import Waiver
from auditor.core.vocabulary import Severity


def _covers(waiver: Waiver, found: Finding) -> bool:
    if waiver.code is not found.code or waiver.split not in (None, found.split):
        return False
    names = (found.file, found.file.rpartition("/")[2]) if found.file else ()
    return not waiver.files or any(matcher(waiver.files).fullmatch(name) for name in names)


def waived(found: Finding, waivers: Sequence[Waiver], today: date) -> Finding:
    covering = [waiver for waiver in waivers if _covers(waiver, found)]
    for waiver in covering:
        if waiver.until is None or today <= waiver.until:
            until = f" until {waiver.until}" if waiver.until else ""
            return replace(advised(found, f"Waived{until}: {waiver.reason}"), severity=Severity.NOTE)
    return advised(found, f"Its waiver expired on {covering[0].until}.") if covering else found


def unwaivable(found: Finding, waivers: Sequence[Waiver], today: date) -> Finding:
    """Like `waived`, for a run that checked nothing. Blocks are not waived, or the dataset would pass unread."""
    if found.severity is not Severity.BLOCKED:
        return waived(found, waivers, today)
    if any(_covers(waiver, found) for waiver in waivers):
        return advised(found, "No waiver applies, since nothing could be checked.")
    return found
