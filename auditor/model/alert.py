"""Incidents, and the messages about them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from auditor.model.run import Run


class IncidentKind(StrEnum):
    FAILURE = "failure"
    BLOCKED = "blocked"
    OVERDUE = "overdue"
    REGISTRY = "registry"

    @property
    def shares_a_cause(self) -> bool:
        """One dead mount or one stopped daemon opens many of these, so they are announced together."""
        return self in (IncidentKind.BLOCKED, IncidentKind.OVERDUE)


class Event(StrEnum):
    OPENED = "opened"
    CHANGED = "changed"
    REMINDER = "reminder"
    RECOVERED = "recovered"


@dataclass(frozen=True)
class Case:
    """One incident, with all that a message says of it."""

    incident_id: int
    dataset: str | None
    path: str | None
    summary: str
    opened_at: datetime
    last_good: datetime | None = None
    run: Run | None = None


@dataclass(frozen=True)
class Message:
    id: str
    reply_to: str | None
    subject: str
    text: str
    html: str
    payload: Mapping[str, Any]
    created_at: datetime


@dataclass(frozen=True)
class Alerting:
    """How this process announces incidents."""

    grace: float = 0.0
    public_url: str | None = None
