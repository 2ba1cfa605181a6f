"""Turns the state of incidents into messages in the outbox, within the caller's transaction."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.judge.announcing import REMINDER_AFTER, IncidentState, due
from auditor.model.alert import Alerting, Case, Event, IncidentKind
from auditor.model.text import some
from auditor.store import copies, history, incidents, outbox, tables
from auditor.store.database import clock


def announce(connection: Connection, site: str, alerting: Alerting, copy_id: int | None = None) -> None:
    """With `copy_id`, only that copy's failure: what may share a cause with others waits for a sweep of the site."""
    table, copy = tables.incidents, tables.copies
    query = sa.select(table, copy.c.dataset, copy.c.path, copy.c.notify, copy.c.paused_until).outerjoin(copy)
    query = query.where(table.c.settled == sa.false(), table.c.site == site).order_by(table.c.id)
    if copy_id:
        query = query.where(table.c.copy_id == copy_id, table.c.kind == IncidentKind.FAILURE)
    now, rows = clock(connection), connection.execute(query.with_for_update(of=table, skip_locked=not copy_id)).all()
    groups: dict[tuple[IncidentKind, Event, object], list[Any]] = defaultdict(list)
    for row in rows:
        paused = bool(row.paused_until and row.paused_until > now)
        state = IncidentState(
            row.codes, row.announced_codes, row.announced_at, bool(row.acknowledged_at), bool(row.resolved_at), paused
        )
        if event := due(state, now):
            kind = IncidentKind(row.kind)
            groups[kind, event, row.thread if kind.shares_a_cause else row.id].append(row)
    for (kind, event, _), group in groups.items():
        if not kind.shares_a_cause or _has_waited(event, group, rows, now - timedelta(seconds=alerting.grace)):
            _send(connection, site, kind, event, group, alerting, now)


def readdress(connection: Connection, site: str) -> list[str]:
    """After a registry has changed: what could not reach a former address is told again, if it is still open."""
    dropped, table = outbox.abandon(connection, site, _everyone_at(connection, site)), tables.incidents
    untold = sa.update(table).where(incidents.OPEN, table.c.thread.in_({row.thread for row in dropped}))
    connection.execute(untold.values(announced_at=clock(connection) - REMINDER_AFTER))
    return sorted({row.recipient for row in dropped})


def _has_waited(event: Event, group: Sequence[Any], every: Sequence[Any], since: datetime) -> bool:
    if event is Event.OPENED:
        return bool(min(row.opened_at for row in group) <= since)
    if event is Event.RECOVERED and any(row.thread == group[0].thread and not row.resolved_at for row in every):
        return bool(min(row.resolved_at for row in group) <= since)
    return True


def _case(connection: Connection, row: Any) -> Case:
    if row.copy_id is None:
        return Case(row.id, None, None, row.summary, row.opened_at)
    run = history.by_ids(connection, [row.run_id], whole=True).get(row.run_id) if row.run_id else None
    depths = copies.depth_rows(connection, row.copy_id)
    passes = (
        each.passed_at for depth, each in depths.items() if each.passed_at and (not run or depth.covers(run.depth))
    )
    deep_passes = (each.passed_at for depth, each in depths.items() if each.passed_at and depth.deep)
    return Case(
        row.id,
        row.dataset,
        row.path,
        row.summary,
        row.opened_at,
        max(passes, default=None) or max(deep_passes, default=None),
        run,
    )


def _everyone_at(connection: Connection, site: str) -> list[str]:
    lists = connection.scalars(
        sa.select(tables.copies.c.notify).where(tables.copies.c.site == site, tables.copies.c.watched)
    )
    return sorted({label for labels in lists for label in labels})


def _send(
    connection: Connection,
    site: str,
    kind: IncidentKind,
    event: Event,
    group: Sequence[Any],
    alerting: Alerting,
    now: datetime,
) -> None:
    from auditor.report.alert import compose

    message_id = f"<{uuid.uuid4().hex}@dataset-auditor>"
    thread = group[0].thread or message_id
    cases: dict[str, list[Case]] = defaultdict(list)
    for row in group:
        recipients = row.notify if row.copy_id else _everyone_at(connection, site)
        case = _case(connection, row)
        for recipient in recipients:
            cases[recipient].append(case)
        codes = sorted({*row.codes, *(row.announced_codes or ())})
        incidents.update(
            connection, row.id, thread=thread, announced_codes=codes, announced_at=now, settled=event is Event.RECOVERED
        )
        if recipients:
            incidents.log(connection, row.id, "notified", f"Message ({event}) queued for {some(recipients)}.")
    for recipient, own in cases.items():
        message = compose(kind, event, site, own, alerting.public_url, message_id, group[0].thread, now)
        outbox.add(connection, site, recipient, thread, message)
