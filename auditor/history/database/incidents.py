"""Incidents and their timelines."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.alert import Extent, IncidentKind
from auditor.history.database.copies import NotFound
from auditor.history.database.database import clock, insert_row
from auditor.history.database.rows import Copy, Incident, Unsettled
from auditor.history.database.tables import MAX_ID, copies, incident_events, incidents

OPEN = incidents.c.resolved_at.is_(None)
_SHOWN = (
    "id",
    "dataset",
    "site",
    "kind",
    "summary",
    "codes",
    "run_id",
    "opened_at",
    "acknowledged_at",
    "acknowledged_by",
    "resolved_at",
)


def log(connection: Connection, incident_id: int, event: str, detail: str, run_id: int | None = None) -> None:
    values = {"incident_id": incident_id, "at": clock(connection), "event": event, "detail": detail, "run_id": run_id}
    connection.execute(sa.insert(incident_events).values(values))


def update(connection: Connection, incident_id: int, **values: Any) -> None:
    connection.execute(sa.update(incidents).where(incidents.c.id == incident_id).values(values))


def _extents(told: Extent | None, found: Extent) -> dict[str, Any]:
    return {"codes": list(found.codes), "extents": {"told": told and vars(told), "found": vars(found)}}


def set_extents(connection: Connection, incident_id: int, told: Extent | None, found: Extent, **values: Any) -> None:
    update(connection, incident_id, **_extents(told, found), **values)


def extents_of(incident: Incident) -> tuple[Extent | None, Extent]:
    """Returns the extent already notified, and the extent last found."""
    told = incident.extents["told"]
    return told and Extent(**told), Extent(**incident.extents["found"])


def add(
    connection: Connection,
    site: str,
    copy_id: int | None,
    kind: IncidentKind,
    found: Extent,
    summary: str,
    run_id: int | None,
) -> None:
    values: dict[str, Any] = {"copy_id": copy_id, "site": site, "kind": kind, "summary": summary}
    values |= _extents(None, found)
    values |= {"first_run_id": run_id, "run_id": run_id, "opened_at": clock(connection)}
    log(connection, insert_row(connection, incidents, **values), "opened", summary, run_id)


def resolve(
    connection: Connection, site: str, copy_id: int | None, kind: IncidentKind, why: str, run_id: int | None = None
) -> None:
    """Resolves the open incident of this kind, if any. One that was never announced needs no notice of recovery."""
    if incident := locked_open(connection, site, copy_id, kind):
        settled = incident.announced_at is None
        update(connection, incident.id, resolved_at=clock(connection), run_id=run_id, settled=settled)
        log(connection, incident.id, "resolved", why, run_id)


def locked_open(connection: Connection, site: str, copy_id: int | None, kind: IncidentKind) -> Incident | None:
    own = (incidents.c.copy_id == copy_id, incidents.c.kind == kind, incidents.c.site == site)
    return connection.execute(sa.select(incidents).where(OPEN, *own).with_for_update()).first()


def locked_unsettled(connection: Connection, site: str, copy_id: int | None) -> Sequence[Unsettled]:
    """Locks one copy's unsettled failures or, with no copy, all unsettled incidents of the site not yet locked."""
    query = sa.select(incidents, *copies.c["dataset", "path", "notify", "paused_until"]).outerjoin(copies)
    query = query.where(incidents.c.settled == sa.false(), incidents.c.site == site).order_by(incidents.c.id)
    if copy_id:
        query = query.where(incidents.c.copy_id == copy_id, incidents.c.kind == IncidentKind.FAILURE)
    return connection.execute(query.with_for_update(of=incidents, skip_locked=not copy_id)).all()


def worst_open(connection: Connection, copy_id: int) -> tuple[IncidentKind, str] | None:
    """The kind and summary of a copy's failure, or else of its block."""
    query = sa.select(incidents.c.kind, incidents.c.summary).where(OPEN, incidents.c.copy_id == copy_id)
    summaries = {row.kind: row.summary for row in connection.execute(query)}
    kinds = (IncidentKind.FAILURE, IncidentKind.BLOCKED)
    return next(((kind, summaries[kind]) for kind in kinds if kind in summaries), None)


def copy_ids(connection: Connection, site: str, kind: IncidentKind) -> set[int]:
    """The ids of the copies that have an open incident of this kind."""
    query = sa.select(incidents.c.copy_id).where(OPEN, incidents.c.site == site, incidents.c.kind == kind)
    return set(connection.scalars(query))


def resolution_of(connection: Connection, incident_id: int) -> str | None:
    own = (incident_events.c.incident_id == incident_id, incident_events.c.event == "resolved")
    detail: str | None = connection.scalar(sa.select(incident_events.c.detail).where(*own))
    return detail


def was_accepted(connection: Connection, incident_id: int) -> bool:
    """Whether someone has accepted the incident's change, and there has been no news since."""
    own = (incident_events.c.incident_id == incident_id, incident_events.c.event.in_(("accepted", "changed")))
    query = sa.select(incident_events.c.event).where(*own).order_by(incident_events.c.id.desc())
    return bool(connection.scalar(query.limit(1)) == "accepted")


def pass_on_failure(connection: Connection, former: Copy, heir: Copy) -> None:
    """Moves an open failure to the copy that took over the path, with its thread and acknowledgement."""
    own, theirs = (locked_open(connection, each.site, each.id, IncidentKind.FAILURE) for each in (former, heir))
    if own and not theirs:
        update(connection, own.id, copy_id=heir.id)
        log(connection, own.id, "changed", f"It goes on under the name {heir.dataset}, which has the path now.")


def remind(connection: Connection, announced_at: datetime, **equal: Any) -> None:
    """Dates back the open incidents that were announced, so that a reminder is due."""
    told = sa.update(incidents).where(OPEN, incidents.c.announced_at.is_not(None)).filter_by(**equal)
    connection.execute(told.values(announced_at=announced_at))


def retire(connection: Connection, copy_id: int, why: str, kinds: Collection[str] = tuple(IncidentKind)) -> None:
    """Closes a copy's open incidents as retired. The summary says so too, for readers of the SQL view."""
    query = sa.select(incidents.c.id).where(OPEN, incidents.c.copy_id == copy_id, incidents.c.kind.in_(kinds))
    summary = "Retired: " + incidents.c.summary
    for incident_id in connection.scalars(query).all():
        update(connection, incident_id, resolved_at=clock(connection), settled=True, summary=summary)
        log(connection, incident_id, "retired", why)


def just_retired(connection: Connection, copy_id: int) -> Sequence[Incident]:
    """The copy's incidents whose last event is their retirement."""
    events = sa.select(incident_events.c.event).where(incident_events.c.incident_id == incidents.c.id)
    last = events.order_by(incident_events.c.id.desc()).limit(1).scalar_subquery()
    return connection.execute(sa.select(incidents).where(incidents.c.copy_id == copy_id, last == "retired")).all()


def one(connection: Connection, incident_id: int) -> dict[str, Any]:
    if not 0 < incident_id <= MAX_ID or not (found := page(connection, 1, id=incident_id)):
        raise NotFound(f"there is no incident {incident_id}.")
    return found[0]


def of_run(connection: Connection, copy_id: int, run_id: int) -> list[dict[str, Any]]:
    """The incidents that a run opened, changed or resolved."""
    in_timeline = sa.select(incident_events.c.id).where(
        incident_events.c.incident_id == incidents.c.id, incident_events.c.run_id == run_id
    )
    query = sa.select(incidents.c.id).where(incidents.c.copy_id == copy_id)
    found = connection.scalars(query.where((incidents.c.run_id == run_id) | in_timeline.exists())).all()
    return [one(connection, each) for each in found]


def acknowledge(connection: Connection, incident_id: int, by: str) -> dict[str, Any]:
    found = one(connection, incident_id)
    if not (found["acknowledged_at"] or found["resolved_at"]):
        update(connection, incident_id, acknowledged_at=clock(connection), acknowledged_by=by)
        log(connection, incident_id, "acknowledged", f"By {by}.")
    return one(connection, incident_id)


def announced_with(connection: Connection, incident_id: int) -> Sequence[int]:
    """The ids of the other incidents in the same thread that are open and not acknowledged."""
    thread = connection.scalar(sa.select(incidents.c.thread).where(incidents.c.id == incident_id))
    others = (OPEN, incidents.c.acknowledged_at.is_(None), incidents.c.thread == thread, incidents.c.id != incident_id)
    return connection.scalars(sa.select(incidents.c.id).where(*others).order_by(incidents.c.id)).all() if thread else []


def page(
    connection: Connection, limit: int, offset: int = 0, *, is_open: bool | None = None, **equal: Any
) -> list[dict[str, Any]]:
    """A page of incidents with their timelines: open ones first, then the newest."""
    query = sa.select(incidents, *copies.c["dataset", "paused_until", "pause_reason"]).outerjoin(copies)
    for name, value in equal.items():
        if value is not None:
            table = copies if name == "dataset" else incidents
            query = query.where(table.c[name] == value)
    if is_open is not None:
        query = query.where(OPEN if is_open else ~OPEN)
    query = query.order_by(OPEN.desc(), incidents.c.id.desc()).limit(limit).offset(offset)
    rows = connection.execute(query).mappings().all()
    timelines = defaultdict(list)
    events = sa.select(incident_events).where(incident_events.c.incident_id.in_([row["id"] for row in rows]))
    for event in connection.execute(events.order_by(incident_events.c.id)):
        timelines[event.incident_id].append(
            {"at": event.at, "event": event.event, "detail": event.detail, "run_id": event.run_id}
        )
    now = clock(connection)
    listed = [
        {name: row[name] for name in _SHOWN}
        | _pause(row, now)
        | {"cause": row["extents"]["found"].get("cause"), "timeline": timelines[row["id"]]}
        for row in rows
    ]
    return [each | {"state": _state(each)} for each in listed]


def _pause(row: Any, now: datetime) -> dict[str, Any]:
    is_paused = row["paused_until"] and row["paused_until"] > now and not row["resolved_at"]
    return {name: row[name] if is_paused else None for name in ("paused_until", "pause_reason")}


def _state(incident: dict[str, Any]) -> str:
    if incident["resolved_at"]:
        return "retired" if any(each["event"] == "retired" for each in incident["timeline"]) else "resolved"
    return "acknowledged" if incident["acknowledged_at"] else "open"
