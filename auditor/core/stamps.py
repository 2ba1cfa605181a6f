"""The day and the hour that a file's path names."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

_YEAR = r"(?<!\d)(?P<year>(?:19[89]|20\d)\d)"
_MONTH = r"(?P<month>0[1-9]|1[0-2]|(?<!\d)[1-9](?!\d))"
_DAY = r"(?P<day>0[1-9]|[12]\d|3[01]|(?<!\d)[1-9](?!\d))"
_HOUR = r"(?P<hour>[01]\d|2[0-3])"
_SHORT_HOUR = r"(?P<hour>[01]?\d|2[0-3])(?!\d)"
_SPELLINGS = tuple(
    re.compile(each, re.I | re.A)
    for each in (
        rf"{_YEAR}(?:/(?:\w*month|mon|mm?)=|[-_./])?{_MONTH}(?:/(?:\w*day|dd?)=|[-_./])?{_DAY}"
        r"(?:(?!\d)|(?<=\d{8})(?=(?:\d\d){1,3}(?!\d)))",
        rf"(?<!\d){_DAY}(?P<mark>[-_./]){_MONTH}(?P=mark){_YEAR}(?!\d)",
        rf"(?<!\d){_MONTH}(?P<mark>[-_./]){_DAY}(?P=mark){_YEAR}(?!\d)",
    )
)
_HOURS_AFTER_A_DAY = tuple(
    re.compile(each, re.I | re.A)
    for each in (
        rf".*?(?<![a-z])(?:hour|hr|hh?)[=_-]?{_SHORT_HOUR}",
        rf"(?:[T_ /.-]|%20)?{_HOUR}(?:[0-5]\d){{1,2}}(?!\d)",
        rf"(?:[T_ /.-]|%20)?{_SHORT_HOUR}",
        rf"/[^/]*[_-]{_HOUR}\.[^/]*$",
    )
)
_NAMES_LOOKED_AT = 200
SHARE_IN_A_FEED = 0.05  # the least share of a declared feed's names with a date. Hashes match far less often


class Stamp(NamedTuple):
    """A date found in a name. `moment` is local time, and `spans` gives each field's position in the name."""

    moment: datetime
    name: str
    spans: tuple[tuple[int, int, str], ...]

    @property
    def has_hour(self) -> bool:
        return any(field == "hour" for _, _, field in self.spans)

    @property
    def path(self) -> str:
        """The name up to the folder or file that holds the date's last field."""
        end = self.name.find("/", max(end for _, end, _ in self.spans))
        return self.name if end < 0 else self.name[:end]

    @property
    def text(self) -> str:
        """The date as it is written in the name, from its first field to its last."""
        return self.name[min(start for start, _, _ in self.spans) : max(end for _, end, _ in self.spans)]

    def path_for(self, moment: datetime, unpadded: Container[str]) -> str:
        """What the path would be at another time."""
        path = self.path
        for start, end, field in sorted(self.spans, reverse=True):
            path = f"{path[:start]}{getattr(moment, field):0{1 if field in unpadded else 2}}{path[end:]}"
        return path

    @property
    def unpadded(self) -> set[str]:
        """The fields that have one digit."""
        return {field for start, end, field in self.spans if end - start == 1}


def _stamps(spelling: re.Pattern[str], name: str) -> Iterator[Stamp]:
    for match in spelling.finditer(name):
        with suppress(ValueError):
            day = datetime(int(match["year"]), int(match["month"]), int(match["day"]))  # noqa: DTZ001
            yield Stamp(day, name, tuple((*match.span(field), field) for field in ("year", "month", "day")))


def _with_hour(stamp: Stamp) -> Stamp | None:
    start = max(end for _, end, _ in stamp.spans)
    for pattern in _HOURS_AFTER_A_DAY:
        if match := pattern.match(stamp.name, start):
            moment = stamp.moment.replace(hour=int(match["hour"]))
            return Stamp(moment, stamp.name, (*stamp.spans, (*match.span("hour"), "hour")))
    return None


class Dating(NamedTuple):
    """How one split's names give their dates."""

    spelling: re.Pattern[str]
    place: int  # which of the dates in a name to use

    def stamp(self, name: str, *, hourly: bool = False) -> Stamp | None:
        """The date in the name, if any. With `hourly`, it includes the hour if the name has one."""
        if not (stamps := list(_stamps(self.spelling, name))[self.place :]):
            return None
        same_day = (each for each in reversed(stamps) if hourly and each.moment == stamps[0].moment)
        if not (timed := next(filter(None, map(_with_hour, same_day)), None)):
            return stamps[0]
        return timed._replace(spans=tuple({*stamps[0].spans, *timed.spans}))


def spread_over(names: Sequence[str]) -> Sequence[str]:
    """An evenly spaced sample of the names, plus the last one."""
    return [*names[:: len(names) // _NAMES_LOOKED_AT + 1], *names[-1:]]


def dating_of(names: Sequence[str], least_share: float) -> Dating | None:
    """Finds how the names give dates. Of several dates, the outermost that varies is used, not an export's own."""
    sample, rated = spread_over(names), []
    for spelling in _SPELLINGS:
        days = [each for name in sample if (each := [stamp.moment for stamp in _stamps(spelling, name)])]
        if days and len(days) >= least_share * len(sample):
            at_each_place = [set(each) for each in zip(*days, strict=False)]
            place = next((at for at, each in enumerate(at_each_place) if len(each) > 1), 0)
            span = max(at_each_place[place]) - min(at_each_place[place])
            # v1.10/2026 is no date, as it never varies. 03-12 to 09-12 is a week, and not half a year.
            rating = len(days), len(at_each_place[place]), spelling is _SPELLINGS[0], -span
            rated.append((rating, Dating(spelling, place)))
    return max(rated, key=lambda pair: pair[0])[1] if rated else None
