"""Incidents open, change and resolve here. Messages follow from these rows, in `announcements`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.model.alert import IncidentKind
from auditor.model.text import moment
from auditor.store.copies import NotFound, locked
from auditor.store.database import clock
from auditor.store.tables import MAX_ID, copies, daemons, incident_events, incidents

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


def reconcile(
    connection: Connection,
    site: str,
    copy_id: int | None,
    kind: IncidentKind,
    codes: Sequence[str],
    summary: str,
    run_id: int | None = None,
) -> None:
    """Makes the open incident of this kind agree with `codes`. With none, it is resolved."""
    own = sa.select(incidents).where(
        OPEN, incidents.c.copy_id == copy_id, incidents.c.kind == kind, incidents.c.site == site
    )
    incident = connection.execute(own.with_for_update()).first()
    if incident is None and codes:
        values = {"copy_id": copy_id, "site": site, "kind": kind, "summary": summary, "codes": list(codes)}
        opened = sa.insert(incidents).values(**values, first_run_id=run_id, run_id=run_id, opened_at=clock(connection))
        log(connection, connection.execute(opened.returning(incidents.c.id)).scalar_one(), "opened", summary, run_id)
    elif incident and not codes:
        update(
            connection, incident.id, resolved_at=clock(connection), run_id=run_id, settled=incident.announced_at is None
        )
        log(connection, incident.id, "resolved", summary, run_id)
    elif incident:
        update(connection, incident.id, codes=list(codes), summary=summary, run_id=run_id)
        if set(codes) - {*incident.codes, *(incident.announced_codes or ())}:  # nobody has acknowledged this yet
            update(connection, incident.id, acknowledged_at=None, acknowledged_by=None)
            log(connection, incident.id, "changed", summary, run_id)


def reconcile_registry(connection: Connection, site: str, error: str | None) -> None:
    connection.execute(
        sa.select(daemons.c.name).where(daemons.c.site == site).order_by(daemons.c.name).with_for_update()
    )
    reconcile(
        connection,
        site,
        None,
        IncidentKind.REGISTRY,
        ["registry"] if error else [],
        error or "The registry is valid again.",
    )


def reconcile_overdue(connection: Connection, site: str) -> None:
    now = clock(connection)
    late = set(connection.scalars(sa.select(copies.c.id).where(copies.c.site == site, copies.c.overdue_at < now)))
    flagged = sa.select(incidents.c.copy_id).where(
        OPEN, incidents.c.site == site, incidents.c.kind == IncidentKind.OVERDUE
    )
    for copy_id in sorted(late ^ set(connection.scalars(flagged))):
        copy = locked(connection, copy_id)
        summary = f"A scheduled audit is overdue. The last result is from: {moment(copy.finished_at)}."
        codes = ["overdue"] if copy_id in late else []
        reconcile(connection, site, copy_id, IncidentKind.OVERDUE, codes, summary if codes else "It was audited again.")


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
        query = query if value is None else query.where((copies if name == "dataset" else incidents).c[name] == value)
    query = query if is_open is None else query.where(OPEN if is_open else ~OPEN)
    rows = (
        connection.execute(query.order_by(OPEN.desc(), incidents.c.id.desc()).limit(limit).offset(offset))
        .mappings()
        .all()
    )
    timelines = defaultdict(list)
    events = sa.select(incident_events).where(incident_events.c.incident_id.in_([row["id"] for row in rows]))
    for event in connection.execute(events.order_by(incident_events.c.id)):
        timelines[event.incident_id].append(
            {"at": event.at, "event": event.event, "detail": event.detail, "run_id": event.run_id}
        )
    return [{name: row[name] for name in _SHOWN} | {"timeline": timelines[row["id"]]} for row in rows]
