"""Incidents, and the messages about them."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from auditor.core.run import Run
from auditor.core.vocabulary import Depth


class IncidentKind(StrEnum):
    FAILURE = "failure"
    BLOCKED = "blocked"
    OVERDUE = "overdue"
    REGISTRY = "registry"

    @property
    def shares_a_cause(self) -> bool:
        """True for the kinds that are notified together, since one dead mount or stopped daemon opens many."""
        return self in (IncidentKind.BLOCKED, IncidentKind.OVERDUE)


class Event(StrEnum):
    OPENED = "opened"
    CHANGED = "changed"
    REMINDER = "reminder"
    RECOVERED = "recovered"
    RETIRED = "retired"
    NEW_DATA = "new_data"


@dataclass(frozen=True)
class Extent:
    """The codes, splits and files that an incident affects. `files` may hold only the first of `count` names."""

    codes: Sequence[str]
    codes_of_files: Sequence[str] = ()  # the codes whose findings name a file
    splits: Sequence[str] = ()
    files: Sequence[str] = ()
    count: int = 0
    cause: str | None = None  # of a failure

    @property
    def names_all(self) -> bool:
        return len(self.files) == self.count


@dataclass(frozen=True)
class News:
    """The part of an incident that no message has reported yet."""

    codes: Sequence[str]
    splits: Sequence[str]
    files: Sequence[str]  # only those known by name
    more_files: int
    all_files: int
    is_damage: bool = False  # what was told of as a change


@dataclass(frozen=True)
class Case:
    """One incident, with all that a message says of it."""

    incident_id: int | None  # None if the database cannot be written
    dataset: str | None
    path: str | None
    summary: str
    opened_at: datetime
    last_good: datetime | None = None
    run: Run | None = None
    news: News | None = None
    resolution: str | None = None
    remaining: tuple[IncidentKind, str] | None = None  # the kind and summary of what is still open at a recovery
    recheck_depth: Depth | None = None  # set if a deeper run than this one has failed too, or is about to
    cause: str | None = None


@dataclass(frozen=True)
class Retirement:
    dataset: str
    path: str
    incidents: Sequence[tuple[int, str, str | None]]  # the id, summary and thread of each open incident
    successor: str | None = None  # the entry that has its path now
    remaining: tuple[IncidentKind, str] | None = None  # the kind and summary of what is open there


@dataclass(frozen=True)
class NewData:
    path: str
    files: int
    bytes: int


@dataclass(frozen=True)
class Message:
    id: str
    reply_to: str | None
    subject: str
    text: str
    html: str
    payload: Mapping[str, Any]
    created_at: datetime

    @property
    def is_farewell(self) -> bool:
        """True for a retirement notice, whose recipient may have left the registry with the dataset."""
        return self.payload.get("event") == Event.RETIRED

    @property
    def topics(self) -> set[tuple[str, str | None]]:
        """The (incident kind, dataset) pairs that this message reports on."""
        if self.is_farewell:
            return {(kind.value, name) for kind in IncidentKind for name in self.payload["datasets"]}
        return {(self.payload["kind"], each["dataset"]) for each in self.payload["incidents"]}


@dataclass(frozen=True)
class Alerting:
    """How this process announces incidents."""

    grace: float = 0.0
    public_url: str | None = None
    options: tuple[str, ...] = ()  # what a command needs to find this database and registry


def _new_message_id() -> str:
    return f"<{uuid.uuid4().hex}@dataset-auditor>"


@dataclass(frozen=True)
class Told:
    """Who was notified of a run's failure before the run could be stored."""

    message_id: str = field(default_factory=_new_message_id)
    recipients: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Envelope:
    site: str
    alerting: Alerting
    now: datetime
    reply_to: str | None = None
    message_id: str = field(default_factory=_new_message_id)

    @property
    def thread(self) -> str:
        return self.reply_to or self.message_id


def shortened(text: str, most: int) -> str:
    """Cuts text by whole lines, so no command is split. Keeps the last paragraph, the advice, if it fits."""
    if len(text) <= most:
        return text
    body, _, last = text.rstrip().rpartition("\n\n")
    if not body or len(last) > most * 2 // 3:
        body, last = text, ""
    ending = f"\n...\n\n{last}".rstrip()
    head = body[: max(0, most - len(ending))]
    return (head.rpartition("\n")[0] or head) + ending
