"""The types of the rows that queries return. `tables` defines the columns."""

from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol


class Copy(Protocol):
    id: int
    dataset: str
    site: str
    path: str
    registered: bool
    watched: bool
    retired: bool
    notify: Sequence[str]
    problems: Sequence[Mapping[str, Any]]
    status: str | None
    finished_at: datetime | None
    run_id: int | None
    fingerprint: str | None
    baseline_id: int | None
    paused_until: datetime | None
    pause_reason: str | None
    files: int | None
    bytes: int | None
    unguarded_bytes: int | None
    ignored_bytes: int | None
    keeps_baseline: bool | None
    entry_has_changed: bool | None
    waiting_since: datetime | None
    real_folder: str | None


class RunRow(Protocol):
    """Until its `state` is done, a run has only its place in the queue and its progress."""

    id: int
    copy_id: int
    dataset: str
    site: str
    state: str
    bytes_done: int | None
    bytes_total: int | None
    depth: str
    deep: bool
    started_by: str
    path: str
    format: str | None
    status: str
    cause: str | None
    started_at: datetime
    finished_at: datetime
    fingerprint: str | None
    oldest_read_at: datetime | None
    obstacle: str | None
    terms: str
    snapshot: str | None
    details: str | None


class Baseline(Hashable, Protocol):
    id: int
    run_id: int
    snapshot: str
    fingerprint: str | None
    origin: str
    accepted_by: str | None
    reason: str | None


class Incident(Protocol):
    id: int
    copy_id: int | None
    kind: str
    summary: str
    codes: Sequence[str]
    run_id: int | None
    opened_at: datetime
    acknowledged_at: datetime | None
    resolved_at: datetime | None
    thread: str | None
    extents: Mapping[str, Any]
    announced_at: datetime | None


class Unsettled(Incident, Protocol):
    """An incident that may still need a notification, with some columns of its copy."""

    dataset: str | None
    path: str | None
    notify: Sequence[str]
    paused_until: datetime | None
