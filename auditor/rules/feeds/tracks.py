"""Tracks one figure per partition, and compares it with that of comparable earlier partitions."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from statistics import fmean, median, median_high, median_low
from typing import NamedTuple

from auditor.core.partitions import Periods

_DEVIATIONS = 4.5
_MAD_TO_DEVIATION = 1.4826
_DAYS_OF_NOISE, _DAYS_OF_GROWTH = 112, 28
_DAYS_TO_A_NEW_LEVEL, _DAYS_AT_TWO_LEVELS = 7, 14


class _Change(NamedTuple):
    """The change in value from one comparable partition to the next."""

    size: float
    periods: int


class _Oddity(NamedTuple):
    excess: float
    is_accepted: bool


def _without_outliers(changes: Sequence[_Change]) -> list[_Change]:
    middle = median(each.size for each in changes)
    limit = 4 * _MAD_TO_DEVIATION * median(abs(each.size - middle) for each in changes)
    return [each for each in changes if abs(each.size - middle) <= limit + 0.02]


class Track(ABC):
    """One figure's history, fed partitions in order. Unusual ones are left out, unless they were accepted.

    Two accepted ones in a row, or a week of unusual ones, set a new level. For two weeks either level passes.
    """

    same_level: float

    def __init__(self, periods: Periods) -> None:
        self._periods = periods
        self._values: dict[int, float] = {}  # at the old level
        self._changes = deque[_Change](maxlen=_DAYS_OF_NOISE * periods.in_a_day)
        self._oddities: list[_Oddity] = []
        self._shift, self._shifted_at = 0.0, 0

    @abstractmethod
    def _expected(self, period: int, others: Sequence[int]) -> float: ...

    @abstractmethod
    def _is_far(self, value: float, period: int, others: Sequence[int], records: int) -> bool: ...

    def _tolerance(self, of_counting: float) -> float:
        """How far the feed's own noise may take a value, or the noise of counting if that is more.

        The fewer changes have been seen, the wider it is, as with Student's t.
        """
        changes = [each.size for each in _without_outliers(self._changes)] if self._changes else []
        if len(changes) < 2:
            return math.inf
        mean = fmean(changes)
        variance = sum((each - mean) ** 2 for each in changes) / (len(changes) - 1) / 2
        widening = 1 + (_DEVIATIONS**2 + 1) / (4 * len(changes))
        return _DEVIATIONS * max(widening * math.sqrt(1.25 * variance), 1.2 * of_counting)

    def _at_the_old_level(self, period: int, value: float, others: Sequence[int]) -> float:
        excess = value - self._expected(period, others) if self._shift and others else self._shift
        return value - self._shift if abs(excess - self._shift) < abs(excess) else value

    def unlike(self, period: int, value: float, records: int) -> Sequence[int]:
        """The comparable periods, if the value is far from theirs."""
        others = self._periods.comparable(period, self._values)
        is_far = others and self._is_far(self._at_the_old_level(period, value, others), period, others, records)
        return others if is_far else ()

    def add_usual(self, period: int, value: float) -> None:
        old = self._at_the_old_level(period, value, self._periods.comparable(period, self._values))
        self._remember(period, old)
        self._oddities.clear()
        if old != value and period - self._shifted_at < _DAYS_AT_TWO_LEVELS * self._periods.in_a_day:
            return
        if old != value:
            self._values = {each: earlier + self._shift for each, earlier in self._values.items()}
        self._shift = 0.0

    def add_unusual(self, period: int, value: float, others: Sequence[int], *, is_accepted: bool) -> None:
        excess, row = value - self._expected(period, others), self._oddities
        if row and abs(excess - row[-1].excess) > self.same_level:
            row.clear()
        row.append(_Oddity(excess, is_accepted))
        if is_accepted:
            self._values[period] = value
        are_accepted = len(row) > 1 and row[-1].is_accepted and row[-2].is_accepted
        if are_accepted or len(row) >= _DAYS_TO_A_NEW_LEVEL * self._periods.in_a_day:
            self._shift, self._shifted_at = median(each.excess for each in row), period

    def _remember(self, period: int, value: float) -> None:
        earlier = (each for each in self._periods.weeks_before(period) if each in self._values)
        alike = next(earlier, None) or next(
            filter(self._values.__contains__, self._periods.like_days_before(period)), 0
        )
        if alike:
            self._changes.append(_Change(value - self._values[alike], period - alike))
        self._values[period] = value


class Volume(Track):
    """Tracks record counts as logarithms, so that growth is a slope and noise is a factor."""

    same_level = math.log(2)
    _LESS, _MORE = math.log(2), math.log(2.5)
    _CLEARLY = math.log(1.5)

    def __init__(self, periods: Periods) -> None:
        super().__init__(periods)
        self._growth, self._fitted_on = 0.0, 0

    @staticmethod
    def value_of(records: int) -> float:
        return math.log(records + 1)

    def _expected(self, period: int, others: Sequence[int]) -> float:
        if self._fitted_on != (day := period // self._periods.in_a_day) and self._changes:
            recent = _without_outliers(list(self._changes)[-_DAYS_OF_GROWTH * self._periods.in_a_day :])
            self._growth = sum(each.size for each in recent) / sum(each.periods for each in recent)
            self._fitted_on = day
        return median_low(self._values[each] + self._growth * (period - each) for each in others)

    def _is_far(self, value: float, period: int, others: Sequence[int], records: int) -> bool:
        """True if the value is far from both the trend and the actual earlier values, since growth may have ended."""
        expected, most = self._expected(period, others), max(self._values[each] for each in others)
        is_low = value < min(expected - self._LESS, most - self._CLEARLY)
        is_high = value > max(expected + self._MORE, most + self._CLEARLY)
        return (is_low or is_high) and abs(value - expected) > self._tolerance(math.exp(-(expected + self._shift) / 2))


class Blanks(Track):
    """Tracks the share of records without a value. Only a rise counts, since a new field is not an error."""

    same_level = 0.25

    @staticmethod
    def is_a_rise(usual: float, share: float) -> bool:
        """Whether the share of blanks rose enough to report. The threshold is lower for a field that is all blank."""
        return share - usual > (0.05 if share == 1 else Blanks.same_level)

    def _expected(self, period: int, others: Sequence[int]) -> float:
        return median_high(self._values[each] for each in others)

    def _is_far(self, value: float, period: int, others: Sequence[int], records: int) -> bool:
        expected = self._expected(period, others)
        if not self.is_a_rise(expected, value):
            return False
        between = min(max((value + expected) / 2, 0.01), 0.99)
        return value - expected > self._tolerance(math.sqrt(between * (1 - between) / records))
