"""Whether an incident calls for a message now."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from auditor.model.alert import Event

REMINDER_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class IncidentState:
    codes: Sequence[str]
    announced_codes: Sequence[str] | None
    announced_at: datetime | None
    acknowledged: bool
    resolved: bool
    paused: bool


def due(state: IncidentState, now: datetime) -> Event | None:
    """Only a kind of finding that is new counts as a change: `stat` and deep runs see one fault differently."""
    if state.paused:
        return None
    if state.announced_at is None:
        return None if state.resolved else Event.OPENED
    if state.resolved:
        return Event.RECOVERED
    if set(state.codes) - set(state.announced_codes or ()):
        return Event.CHANGED
    return Event.REMINDER if not state.acknowledged and now - state.announced_at >= REMINDER_AFTER else None
