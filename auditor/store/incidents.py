"""Incidents and their timelines."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.model.alert import IncidentKind
from auditor.store.copies import NotFound
from auditor.store.database import clock, insert_row
from auditor.store.rows import Incident, Unsettled
from auditor.store.tables import MAX_ID, copies, incident_events, incidents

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


def add(
    connection: Connection,
    site: str,
    copy_id: int | None,
    kind: IncidentKind,
    codes: Sequence[str],
    summary: str,
    run_id: int | None,
) -> None:
    values: dict[str, Any] = {"copy_id": copy_id, "site": site, "kind": kind, "summary": summary, "codes": list(codes)}
    values |= {"first_run_id": run_id, "run_id": run_id, "opened_at": clock(connection)}
    log(connection, insert_row(connection, incidents, **values), "opened", summary, run_id)


def resolve(connection: Connection, incident_id: int, why: str, run_id: int | None, *, settled: bool) -> None:
    update(connection, incident_id, resolved_at=clock(connection), run_id=run_id, settled=settled)
    log(connection, incident_id, "resolved", why, run_id)


def locked_open(connection: Connection, site: str, copy_id: int | None, kind: IncidentKind) -> Incident | None:
    own = (incidents.c.copy_id == copy_id, incidents.c.kind == kind, incidents.c.site == site)
    return connection.execute(sa.select(incidents).where(OPEN, *own).with_for_update()).first()


def locked_unsettled(connection: Connection, site: str, copy_id: int | None) -> Sequence[Unsettled]:
    """The failure of one copy, or else all of the site that nobody else has locked."""
    query = sa.select(incidents, *copies.c["dataset", "path", "notify", "paused_until"]).outerjoin(copies)
    query = query.where(incidents.c.settled == sa.false(), incidents.c.site == site).order_by(incidents.c.id)
    if copy_id:
        query = query.where(incidents.c.copy_id == copy_id, incidents.c.kind == IncidentKind.FAILURE)
    return connection.execute(query.with_for_update(of=incidents, skip_locked=not copy_id)).all()


def copy_ids(connection: Connection, site: str, kind: IncidentKind) -> set[int]:
    """Of the copies that have an open incident of this kind."""
    query = sa.select(incidents.c.copy_id).where(OPEN, incidents.c.site == site, incidents.c.kind == kind)
    return set(connection.scalars(query))


def backdate(connection: Connection, threads: Collection[str], announced_at: datetime) -> None:
    in_threads = sa.update(incidents).where(OPEN, incidents.c.thread.in_(threads))
    connection.execute(in_threads.values(announced_at=announced_at))


def dismiss(connection: Connection, copy_id: int, why: str) -> None:
    for incident_id in connection.scalars(sa.select(incidents.c.id).where(OPEN, incidents.c.copy_id == copy_id)).all():
        update(connection, incident_id, resolved_at=clock(connection), settled=True)
        log(connection, incident_id, "resolved", why)


def acknowledge(connection: Connection, incident_id: int, by: str) -> dict[str, Any]:
    if not 0 < incident_id <= MAX_ID or not (found := page(connection, 1, id=incident_id)):
        raise NotFound(f"there is no incident {incident_id}.")
    if not (found[0]["acknowledged_at"] or found[0]["resolved_at"]):
        update(connection, incident_id, acknowledged_at=clock(connection), acknowledged_by=by)
        log(connection, incident_id, "acknowledged", f"By {by}.")
    return page(connection, 1, id=incident_id)[0]


def page(
    connection: Connection, limit: int, offset: int = 0, *, is_open: bool | None = None, **equal: Any
) -> list[dict[str, Any]]:
    """Open ones first, then the newest, each with its timeline."""
    query = sa.select(incidents, copies.c.dataset).outerjoin(copies)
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
    return [{name: row[name] for name in _SHOWN} | {"timeline": timelines[row["id"]]} for row in rows]
