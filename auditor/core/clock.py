"""Stored times, which a clock that was once ahead has left in the future."""

from datetime import datetime, timedelta

from auditor.core import text

SKEW = timedelta(minutes=1)  # by which hosts may disagree


def is_future(moment: datetime, now: datetime | None = None) -> bool:
    return moment > (now or text.now()) + SKEW


def has_elapsed(span: timedelta, since: datetime, now: datetime) -> bool:
    """What is dated in the future is due."""
    return now - since >= span or is_future(since, now)


def precedes(first: tuple[int, datetime], second: tuple[int, datetime]) -> bool:
    """Each is a run's id and one of its moments. Ids are the second best: a run may wait long in the queue."""
    if is_future(first[1]) or is_future(second[1]):
        return first[0] < second[0]
    return first[1] <= second[1]
