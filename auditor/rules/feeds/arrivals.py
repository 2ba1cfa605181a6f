"""Finds missing and late partitions, from a listing alone."""

from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Sequence
from datetime import datetime
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from auditor.core.finding import Finding, finding
from auditor.core.partitions import Feed, Partition
from auditor.core.text import moment, plural
from auditor.core.vocabulary import Code

_WEEKS = 8
_JITTER = 1.5


class Habits:
    """Learns when a feed usually delivers. Weeks with no delivery at all are ignored."""

    def __init__(self, feed: Feed, arrived: Sequence[Partition]) -> None:
        self._periods, self._delivered = feed.periods, {each.period for each in arrived}
        self._span = range(arrived[0].period, arrived[-1].period + 1)
        self._weeks = sorted({period // self._periods.in_a_week for period in self._delivered})
        self._days = {period // self._periods.in_a_day for period in self._delivered}
        first_weekend = filter(self._periods.is_weekend, self._span[: self._periods.in_a_week])
        self._rests = any(period // self._periods.in_a_day not in self._days for period in first_weekend)

    def _in_other_weeks(self, period: int) -> list[int]:
        """The same period in the preceding weeks or, early in the feed's life, in its first weeks."""
        week, phase = divmod(period, self._periods.in_a_week)
        end = max(bisect_left(self._weeks, week), _WEEKS)
        others = (each * self._periods.in_a_week + phase for each in self._weeks[end - _WEEKS : end] if each != week)
        return [each for each in others if each in self._span]

    def _on_other_days(self, period: int) -> list[int]:
        periods = self._periods
        days = range(period - periods.in_a_week, period + periods.in_a_week + 1, periods.in_a_day)
        others = [each for each in days if each != period and each in self._span]
        alike = [each for each in others if periods.is_weekend(each) == periods.is_weekend(period)]
        return alike if alike or period // periods.in_a_day not in self._days else others

    def expects(self, period: int) -> bool:
        """Whether a delivery is expected. With no history, it is on working days, unless the feed takes days off."""
        periods = self._periods
        if periods.in_a_week == 1:
            return True
        others = self._in_other_weeks(period)
        if periods.are_hours and len(others) < 2 and self._delivered.isdisjoint(others):
            others = self._on_other_days(period)
        if not others:
            return not (periods.is_weekend(period) or self._rests) and periods.exists(period)
        return 2 * sum(each in self._delivered for each in others) >= len(others) and periods.exists(period)


def _without_jitter(arrived: Sequence[Partition]) -> Iterator[tuple[Partition, Partition]]:
    """Yields neighbouring partitions, skipping false gaps caused by modification times that straddle midnight."""
    pauses = [min(later.times) - max(earlier.times) for earlier, later in pairwise(arrived)]
    usual = median(pauses) if len(pauses) > 2 and not arrived[0].stamp else None
    return (pair for pair, pause in zip(pairwise(arrived), pauses, strict=True) if not usual or pause > _JITTER * usual)


class Absence(NamedTuple):
    period: int
    after: Partition
    path: str | None  # the path that it would have
    is_late: bool  # nothing has come after it


def absences(feed: Feed, now: datetime) -> Iterator[Absence]:
    """Yields the expected periods that have no partition. Future-dated partitions do not hide late ones."""
    periods = feed.periods
    current, last_due = periods.at(now), periods.last_due(now)
    if not (arrived := [each for each in feed.partitions if each.period <= current]):
        return
    habits = Habits(feed, arrived)
    unpadded = {field for each in arrived if each.stamp for field in each.stamp.unpadded}
    holes = [(earlier, later.period) for earlier, later in _without_jitter(arrived)]
    for after, end in (*holes, (arrived[-1], last_due + 1)):
        for period in filter(habits.expects, range(after.period + 1, min(end, last_due + 1))):
            path = after.stamp.path_for(periods.start(period), unpadded) if after.stamp else None
            yield Absence(period, after, path, after is arrived[-1])


def key_of(feed: Feed, absence: Absence) -> str:
    return f"absent {feed.periods.text(absence.period)} {feed.split}"


def _finding(feed: Feed, stretch: Sequence[Absence]) -> Finding:
    first, last, periods = stretch[0], stretch[-1], feed.periods
    name = first.path or f"The partition of {periods.text(first.period)}"
    if first.is_late:
        more = f", and {len(stretch) - 1} more since" if len(stretch) > 1 else ""
        newest = first.after.path if first.path else f"{first.after.path}, of {periods.text(first.after.period)}"
        fact = f"{name} was due at {moment(periods.due(first.period))}{more}. The newest is {newest}."
        advice = "See whether its producer has stopped, or correct `feed.late` or `feed.timezone`."
        return finding(Code.FEED_LATE, fact, advice, split=feed.split, file=first.path)
    fact = f"{name} is missing."
    if len(stretch) > 1:
        ends = (each.path or periods.text(each.period) for each in (first, last))
        fact = f"{plural(len(stretch), 'partition')} are missing, from {' to '.join(ends)}."
    advice = "Have it delivered." if len(stretch) == 1 else "Have them delivered."
    return finding(Code.PARTITION_MISSING, fact, advice, split=feed.split, file=first.path, count=len(stretch))


def state_of(feed: Feed, absence: Absence, accepted: Container[str], is_waived: Callable[[Finding], bool]) -> str:
    readings = (absence, absence._replace(is_late=False))
    if key_of(feed, absence) in accepted or any(is_waived(_finding(feed, [each])) for each in readings):
        return "excused"
    return "late" if absence.is_late else "missing"


def findings(
    feed: Feed, absent: Sequence[Absence], accepted: Container[str], is_waived: Callable[[Finding], bool]
) -> Iterator[Finding]:
    """Yields one finding for each stretch of absences, split so that one day's waiver does not cover the next."""
    unsettled = [each for each in absent if key_of(feed, each) not in accepted]
    for at, each in enumerate(unsettled):  # a period waived as missing is not reported as late
        if each.is_late and is_waived(_finding(feed, [gap := each._replace(is_late=False)])):
            unsettled[at] = gap
    for _, stretch in groupby(
        unsettled, lambda each: (each.after.period, each.is_late, is_waived(_finding(feed, [each])))
    ):
        yield _finding(feed, list(stretch))
