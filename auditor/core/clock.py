"""Compares stored times, which may lie in the future if a clock was once ahead."""

from datetime import datetime, timedelta

from auditor.core import text

SKEW = timedelta(minutes=1)  # how far hosts' clocks may differ


def is_future(moment: datetime, now: datetime | None = None) -> bool:
    return moment > (now or text.now()) + SKEW


def has_elapsed(span: timedelta, since: datetime, now: datetime) -> bool:
    """True if `span` has passed since `since`, or if `since` is in the future."""
    return now - since >= span or is_future(since, now)


def precedes(first: tuple[int, datetime], second: tuple[int, datetime]) -> bool:
    """Orders two (run id, time) pairs by time, or by id if a time is in the future. Ids show only queue order."""
    if is_future(first[1]) or is_future(second[1]):
        return first[0] < second[0]
    return first[1] <= second[1]
