"""A feed: files that come in periods of time."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from auditor.core.spec import FeedSpec
from auditor.core.stamps import Stamp

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)
_A_MONDAY = datetime(1970, 1, 5)  # noqa: DTZ001
_COMPARABLE, _LEAST_COMPARABLE = 4, 2
_WEEKS_BACK = 8
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Periods:
    """Numbers a feed's periods by local time, which is what file names use."""

    def __init__(self, spec: FeedSpec) -> None:
        self.every, self._late, self._zone = timedelta(seconds=spec.every), spec.late, ZoneInfo(spec.timezone)
        self.are_hours = self.every < DAY
        self.in_a_day = max(1, DAY // self.every)
        self.in_a_week = WEEK // self.every if self.every <= DAY else 1  # longer ones have no weekly rhythm

    def of(self, local: datetime) -> int:
        return (local - _A_MONDAY) // self.every

    def at(self, moment: datetime) -> int:
        return self.of(moment.astimezone(self._zone).replace(tzinfo=None))

    def start(self, period: int) -> datetime:
        return _A_MONDAY + period * self.every

    def due(self, period: int) -> datetime:
        ends = (self.start(period + 1).replace(tzinfo=self._zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        return max(ends) + timedelta(seconds=self._late)

    def last_due(self, moment: datetime) -> int:
        period = self.at(moment - timedelta(seconds=self._late))
        while self.due(period) > moment:
            period -= 1
        return period

    def exists(self, period: int) -> bool:
        """False for a period that the clocks skip in spring."""
        middle = (self.start(period) + self.every / 2).replace(tzinfo=self._zone)
        return self.at(middle.astimezone(UTC)) == period

    def is_weekend(self, period: int) -> bool:
        return self.start(period).weekday() > 4

    def text(self, period: int) -> str:
        return f"{self.start(period):%Y-%m-%d %H:00}" if self.are_hours else f"{self.start(period):%Y-%m-%d}"

    def weeks_before(self, period: int) -> range:
        return range(period - self.in_a_week, period - _WEEKS_BACK * self.in_a_week - 1, -self.in_a_week)

    def like_days_before(self, period: int) -> list[int]:
        """The same hour on other working days, or on other days of a weekend."""
        days = range(period - self.in_a_day, period - 2 * self.in_a_week, -self.in_a_day) if self.are_hours else ()
        return [each for each in days if self.is_weekend(each) == self.is_weekend(period)]

    def comparable(self, period: int, known: Container[int]) -> list[int]:
        """Earlier periods to compare this one with, latest first. Empty until there are enough."""
        found = [each for each in self.weeks_before(period) if each in known]
        if len(found) < _LEAST_COMPARABLE:
            found = [each for each in self.like_days_before(period) if each in known]
        return found[:_COMPARABLE] if len(found) >= _LEAST_COMPARABLE else []

    def comparable_text(self, period: int, others: Sequence[int]) -> str:
        count, start = ("two", "three", "four")[len(others) - 2], self.start(period)
        if self.in_a_week == 1:
            days = "partitions"
        elif any((period - each) % self.in_a_week for each in others):
            days = "weekend days" if self.is_weekend(period) else "working days"
        else:
            days = f"{_WEEKDAYS[start.weekday()]}s"
        return f"the last {count} {days}" + (f" at {start:%H}:00" if self.are_hours else "")


@dataclass
class Partition:
    period: int
    stamp: Stamp | None = None  # None if dated by modification time
    paths: dict[str, None] = field(default_factory=dict)  # its folders or files
    files: list[str] = field(default_factory=list)
    times: list[int] = field(default_factory=list)  # of those files, in nanoseconds
    shards: dict[tuple[str, int], bool] = field(default_factory=dict)  # by (split, index): True if wholly in here

    @property
    def path(self) -> str:
        return min(self.paths)

    @property
    def split(self) -> str | None:
        splits = {split for split, _ in self.shards}
        return splits.pop() if len(splits) == 1 else None


@dataclass(frozen=True)
class Feed:
    """The partitions of one feed. `split` is None if several splits share the feed."""

    split: str | None
    periods: Periods
    partitions: Sequence[Partition]  # in order

    def name_of(self, partition: Partition) -> str:
        if len(partition.paths) == 1:
            return partition.path
        return f"The partition of {self.periods.text(partition.period)}, with {partition.path},"
