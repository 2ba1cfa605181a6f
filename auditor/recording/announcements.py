"""Turns the state of incidents into messages in the outbox, within the caller's transaction."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from auditor.judge.announcing import REMINDER_AFTER, IncidentState, due
from auditor.model.alert import Alerting, Case, Event, IncidentKind
from auditor.model.text import some
from auditor.report.alert import compose
from auditor.store import copies, history, incidents, outbox
from auditor.store.database import Connection, clock
from auditor.store.rows import Unsettled


def announce(connection: Connection, site: str, alerting: Alerting, copy_id: int | None = None) -> None:
    """With `copy_id`, only that copy's failure: what may share a cause with others waits for a sweep of the site."""
    now, unsettled = clock(connection), incidents.locked_unsettled(connection, site, copy_id)
    groups: dict[tuple[IncidentKind, Event, object], list[Unsettled]] = defaultdict(list)
    for incident in unsettled:
        if event := due(_state(incident, now), now):
            kind = IncidentKind(incident.kind)
            groups[kind, event, incident.thread if kind.shares_a_cause else incident.id].append(incident)
    grace_began = now - timedelta(seconds=alerting.grace)
    for (kind, event, _), group in groups.items():
        if not kind.shares_a_cause or _has_waited(event, group, unsettled, grace_began):
            _send(connection, site, kind, event, group, alerting, now)


def readdress(connection: Connection, site: str) -> list[str]:
    """After a registry has changed: what could not reach a former address is told again, if it is still open."""
    dropped = outbox.abandon(connection, site, copies.recipients_at(connection, site))
    incidents.backdate(connection, {row.thread for row in dropped}, clock(connection) - REMINDER_AFTER)
    return sorted({row.recipient for row in dropped})


def _state(incident: Unsettled, now: datetime) -> IncidentState:
    return IncidentState(
        incident.codes,
        incident.announced_codes,
        incident.announced_at,
        acknowledged=bool(incident.acknowledged_at),
        resolved=bool(incident.resolved_at),
        paused=bool(incident.paused_until and incident.paused_until > now),
    )


def _has_waited(event: Event, group: Sequence[Unsettled], every: Sequence[Unsettled], since: datetime) -> bool:
    if event is Event.OPENED:
        return any(each.opened_at <= since for each in group)
    others_may_follow = any(each.thread == group[0].thread and not each.resolved_at for each in every)
    if event is Event.RECOVERED and others_may_follow:
        return any(each.resolved_at and each.resolved_at <= since for each in group)
    return True


def _case(connection: Connection, incident: Unsettled) -> Case:
    if incident.copy_id is None:
        return Case(incident.id, None, None, incident.summary, incident.opened_at)
    run = history.by_ids(connection, [incident.run_id], whole=True).get(incident.run_id) if incident.run_id else None
    depths = copies.depth_rows(connection, incident.copy_id)
    passes = {depth: row.passed_at for depth, row in depths.items() if row.passed_at}
    as_deep = [at for depth, at in passes.items() if not run or depth.covers(run.depth)]
    deep = [at for depth, at in passes.items() if depth.deep]
    last_good = max(as_deep or deep, default=None)
    return Case(incident.id, incident.dataset, incident.path, incident.summary, incident.opened_at, last_good, run)


def _send(
    connection: Connection,
    site: str,
    kind: IncidentKind,
    event: Event,
    group: Sequence[Unsettled],
    alerting: Alerting,
    now: datetime,
) -> None:
    message_id = f"<{uuid.uuid4().hex}@dataset-auditor>"
    thread = group[0].thread or message_id
    cases: dict[str, list[Case]] = defaultdict(list)
    for incident in group:
        recipients = incident.notify if incident.copy_id else copies.recipients_at(connection, site)
        case = _case(connection, incident)
        for recipient in recipients:
            cases[recipient].append(case)
        codes, settled = sorted({*incident.codes, *(incident.announced_codes or ())}), event is Event.RECOVERED
        incidents.update(
            connection, incident.id, thread=thread, announced_codes=codes, announced_at=now, settled=settled
        )
        if recipients:
            incidents.log(connection, incident.id, "notified", f"Message ({event}) queued for {some(recipients)}.")
    for recipient, own in cases.items():
        message = compose(kind, event, site, own, alerting.public_url, message_id, group[0].thread, now)
        outbox.add(connection, site, recipient, thread, message)
