"""When audits are due: cron expressions, intervals and windows."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from auditor.core import user_input

NEVER = "never"
_LEAST_LATENESS = timedelta(minutes=15)
_NAMED = {
    "hourly": "0 * * * *",
    "daily": "0 0 * * *",
    "midnight": "0 0 * * *",
    "weekly": "0 0 * * 0",
    "monthly": "0 0 1 * *",
    "yearly": "0 0 1 1 *",
}


def checked(value: object) -> str:
    """Validates a schedule expression and returns it normalized. Raises ValueError."""
    text = " ".join(str(value).lower().split())
    if text in (NEVER, "off"):
        return NEVER
    if text.startswith("every "):
        text = re.sub(r"^every (?=[a-z])", "every 1 ", text)
        if user_input.seconds(text.removeprefix("every ")) < 1:
            raise ValueError(f"`{value}` is more often than once a second.")
        return text
    text = _NAMED.get(text.removeprefix("@"), text)
    if len(text.split()) != 5:
        raise ValueError(f'`{value}` is not a schedule. Write five cron fields ("0 2 * * *"), `every 6h` or `never`.')
    try:
        next(CronSim(text, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(
            f"`{value}` is not a cron expression that ever fires: {str(error).lower() or 'no such date'}."
        ) from None
    return text


@dataclass(frozen=True)
class Schedule:
    """A cron or interval schedule. An interval first fires at `since`, and cron at the first match after it."""

    expression: str
    timezone: str
    since: datetime

    @property
    def _interval(self) -> timedelta | None:
        text = self.expression.removeprefix("every ")
        return None if text == self.expression else timedelta(seconds=user_input.seconds(text))

    def next_after(self, moment: datetime) -> datetime:
        if interval := self._interval:
            return self.since + max(0, (moment - self.since) // interval + 1) * interval
        start = max(moment, self.since)
        slots = (slot.astimezone(UTC) for slot in CronSim(self.expression, start.astimezone(ZoneInfo(self.timezone))))
        return next(slot for slot in slots if slot > start)

    def latest(self, moment: datetime) -> datetime | None:
        """The last slot up to this moment. However many were missed, only this one runs."""
        if interval := self._interval:
            return self.next_after(moment) - interval if moment >= self.since else None
        start = (moment + timedelta(seconds=1)).astimezone(ZoneInfo(self.timezone))
        slots = (slot.astimezone(UTC) for slot in CronSim(self.expression, start, reverse=True))
        slot = next((slot for slot in slots if slot <= moment), None)
        return slot if slot and slot > self.since else None

    def overdue_at(self, last_audit: datetime | None) -> datetime:
        """The time at which an audit is overdue: a whole interval after it was due."""
        due = self.next_after(last_audit or self.since - timedelta(microseconds=1))
        return max(self.next_after(due), due + _LEAST_LATENESS)


def within(window: tuple[time, time] | None, timezone: str, moment: datetime) -> bool:
    if window is None:
        return True
    (start, end), clock = window, moment.astimezone(ZoneInfo(timezone)).time()
    return start <= clock < end if start < end else clock >= start or clock < end


def next_opening(window: tuple[time, time] | None, timezone: str, moment: datetime) -> datetime:
    """The next time that the window is open, which is `moment` itself if it is open then."""
    if window is None or within(window, timezone, moment):
        return moment
    zone = ZoneInfo(timezone)
    today = moment.astimezone(zone).date()
    openings = (datetime.combine(today + timedelta(days=days), window[0], zone).astimezone(UTC) for days in (0, 1))
    return next(each for each in openings if each > moment)


def closed_for(window: tuple[time, time] | None) -> float:
    """How many seconds of each day lie outside the window."""
    if window is None:
        return 0.0
    start, end = (each.hour * 3600 + each.minute * 60 for each in window)
    return float((start - end) % 86400)
