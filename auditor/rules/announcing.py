"""Whether an incident needs a message now, and what in it is new."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from auditor.core.alert import Event, Extent, News
from auditor.core.clock import has_elapsed
from auditor.core.finding import Finding
from auditor.core.problem import Problem
from auditor.core.vocabulary import Cause, Code, Severity

REMINDER_AFTER = timedelta(days=1)
_MOST_NAMES = 200  # beyond these, only the count of files is compared
_FOLLOW_FROM_DAMAGE = {Code.SIZE_MISMATCH, Code.CLASSES_MISMATCH}
_SIGNS_OF_DEAD_STORAGE = {Code.PATH_UNAVAILABLE, Code.TIMEOUT, Code.UNREADABLE}


def due(
    now: datetime, announced_at: datetime | None, *, has_news: bool, acknowledged: bool, resolved: bool
) -> Event | None:
    if announced_at is None:
        return None if resolved else Event.OPENED
    if resolved:
        return Event.RECOVERED
    if has_news:
        return Event.CHANGED
    return Event.REMINDER if not acknowledged and has_elapsed(REMINDER_AFTER, announced_at, now) else None


def extent_of(failures: Sequence[Problem], runs: Mapping[int, tuple[Sequence[Finding], Iterable[str]]]) -> Extent:
    """The extent of the open failures. `runs` has the findings and damaged files of each run they come from."""
    files, with_a_file = set[str](), set[str]()
    for run_id in {each.run_id for each in failures}:
        findings, damaged = runs[run_id]
        still_open = {each.split for each in failures if each.run_id == run_id}
        named = [(each, each.file) for each in findings if each.severity is Severity.ERROR and each.file]
        files |= set(damaged) - {file for each, file in named if each.split not in still_open}
        files |= {file for each, file in named if each.split in still_open}
        with_a_file |= {each.code for each, _ in named}
    codes = {code for each in failures for code in each.codes}
    splits = {each.split for each in failures if each.split is not None}
    cause = Cause.DAMAGED if any(each.cause is Cause.DAMAGED for each in failures) else Cause.CHANGED
    names = sorted(files)[:_MOST_NAMES]
    return Extent(sorted(codes), sorted(codes & with_a_file), sorted(splits), names, len(files), cause)


def news(told: Extent, found: Extent) -> News | None:
    """What `found` adds to `told`. New codes for the same files do not count, since depths name damage differently."""
    names = sorted(set(found.files) - set(told.files)) if told.names_all else []
    fresh = len(names) if told.names_all and found.names_all else max(0, found.count - told.count)
    codes = set(found.codes) - set(told.codes)
    if _SIGNS_OF_DEAD_STORAGE.intersection(told.codes):
        codes -= _SIGNS_OF_DEAD_STORAGE
    if told.count:
        codes -= _FOLLOW_FROM_DAMAGE if fresh else {*_FOLLOW_FROM_DAMAGE, *found.codes_of_files}
    splits = sorted(set(found.splits) - set(told.splits))
    is_damage = (told.cause, found.cause) == (Cause.CHANGED, Cause.DAMAGED)
    if is_damage or splits or codes or fresh >= max(1, found.count - fresh):
        return News(sorted(codes), splits, names, fresh, found.count, is_damage)
    return None


def remembered(told: Extent, found: Extent) -> Extent:
    """Updates `told` after a run with nothing new. Repaired splits are dropped, so they can be reported again."""
    if news(told, found):
        return told
    splits = [each for each in told.splits if each in found.splits]
    if not told.names_all and found.count < told.count:
        told = replace(told, files=found.files, count=found.count)
    return replace(told, codes=sorted({*told.codes, *found.codes}), splits=splits, cause=found.cause)


def after_telling(told: Extent | None, found: Extent) -> Extent:
    if told is None:
        return found
    names, codes = sorted({*told.files, *found.files}), sorted({*told.codes, *found.codes})
    if told.names_all and found.names_all and len(names) <= _MOST_NAMES:
        return replace(found, codes=codes, files=names, count=len(names))
    return replace(found, codes=codes)
