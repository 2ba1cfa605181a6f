"""Tells whether the data was good at a past moment, from the runs before and after it."""

from auditor.core.run import Run
from auditor.core.snapshot import Snapshot
from auditor.core.text import moment
from auditor.core.vocabulary import Status
from auditor.rules.changes import fingerprint_of


def same_fingerprint(before: Snapshot | None, after: Snapshot | None) -> bool | None:
    """Whether two runs read the same files. None if either has no fingerprint."""
    prints = [fingerprint_of(each) if each else None for each in (before, after)]
    return prints[0] == prints[1] if all(prints) else None


def answer(before: Run | None, after: Run | None, failure_in_between: bool, same: bool | None) -> tuple[str, str]:
    """`passed`, `failed` or `unknown`, and why."""
    if not before or not after:
        lack = "after that time, or none that passed with every file read since" if before else "before that time"
        return "unknown", f"There is no deep run {lack}."
    if before.status is not after.status:
        when = "somewhere between"
        if before.status is Status.PASSED and before.oldest_read_at not in (None, before.finished_at):
            when = f"after {moment(before.oldest_read_at)}, since the first had not read every file again"
        return "unknown", f"The run before {before.status} and the run after {after.status}; the change lies {when}."
    if before.status is Status.FAILED:
        return "failed", "The runs on both sides failed."
    if failure_in_between:
        return "unknown", "The runs on both sides passed, but another run's failure was open."
    if not same:
        return "unknown", "The runs on both sides passed, but not on the same bytes."
    return "passed", "The runs on both sides passed, with the same fingerprint."
