"""Turns the state of incidents into messages in the outbox, within the caller's transaction."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from auditor.app.report.alert import compose, retirement_notice
from auditor.core.address import is_mail
from auditor.core.alert import Alerting, Case, Envelope, Event, IncidentKind, News, Retirement, Told
from auditor.core.clock import has_elapsed
from auditor.core.text import some
from auditor.core.vocabulary import Cause, Depth, Status
from auditor.history.copy_status import with_good_copies
from auditor.history.database import copies, history, incidents, outbox, queue, reads
from auditor.history.database.database import Connection, clock
from auditor.history.database.rows import Unsettled
from auditor.rules.announcing import REMINDER_AFTER, after_telling, due, news

_LULL = timedelta(seconds=30)  # without a new case, after which no more are awaited
_WAIT_FOR_A_READ = timedelta(seconds=30)
_LONGEST_WAVE = timedelta(minutes=15)


def announce(
    connection: Connection, site: str, alerting: Alerting, copy_id: int | None = None, told: Told | None = None
) -> None:
    """Queues the alerts that are due. With `copy_id`, only its failure: shared causes wait for a site-wide call."""
    now, unsettled = clock(connection), incidents.locked_unsettled(connection, site, copy_id)
    groups: dict[tuple[IncidentKind, Event, object], list[Unsettled]] = defaultdict(list)
    for incident in unsettled:
        if (event := _due(incident, now)) and not _awaits_a_read(connection, incident, event, alerting, now):
            kind = IncidentKind(incident.kind)
            groups[kind, event, incident.thread if kind.shares_a_cause else incident.id].append(incident)
    open_threads = {each.thread for each in unsettled if not each.resolved_at}
    for (kind, event, thread), group in groups.items():
        times = []
        if kind.shares_a_cause and event is Event.OPENED:
            times = [each.opened_at for each in group]
        elif kind.shares_a_cause and thread in open_threads:  # the others may recover too
            times = [each.resolved_at for each in group if each.resolved_at]
        if not times or _has_waited(connection, site, times, alerting, now):
            sent = told if told and kind is IncidentKind.FAILURE and event in (Event.OPENED, Event.CHANGED) else Told()
            envelope = Envelope(site, alerting, now, group[0].thread, sent.message_id)
            _send(connection, kind, event, group, envelope, sent.recipients)
    if not copy_id:
        _announce_retirements(connection, site, alerting)


def readdress(connection: Connection, site: str, of_roots: Iterable[str]) -> list[str]:
    """Drops unsent messages to addresses that left the registry, and returns those. Open incidents are sent again."""
    dropped = outbox.abandon(connection, site, [*copies.recipients_at(connection, site), *of_roots])
    for thread in {each.thread for each in dropped}:
        incidents.remind(connection, clock(connection) - REMINDER_AFTER, thread=thread)
    return sorted({each.recipient for each in dropped})


def _news(incident: Unsettled) -> News | None:
    told, found = incidents.extents_of(incident)
    return news(told, found) if told else None


def _due(incident: Unsettled, now: datetime) -> Event | None:
    if incident.paused_until and incident.paused_until > now:
        return None
    acknowledged, resolved = bool(incident.acknowledged_at), bool(incident.resolved_at)
    return due(now, incident.announced_at, has_news=bool(_news(incident)), acknowledged=acknowledged, resolved=resolved)


def _awaits_a_read(
    connection: Connection, incident: Unsettled, event: Event, alerting: Alerting, now: datetime
) -> bool:
    """Whether a change that only a listing has seen waits for the deep run that will say if it is damage."""
    if event is not Event.OPENED or incidents.extents_of(incident)[1].cause != Cause.CHANGED or not incident.copy_id:
        return False
    if has_elapsed(min(_WAIT_FOR_A_READ, timedelta(seconds=alerting.grace)), incident.opened_at, now):
        return False
    problems = copies.problems_of(copies.by_id(connection, incident.copy_id))
    pending = queue.pending_depths(connection, incident.copy_id)
    return not any(each.depth.deep for each in problems) and any(each.deep for each in pending)


def _has_waited(
    connection: Connection, site: str, times: Sequence[datetime], alerting: Alerting, now: datetime
) -> bool:
    """Whether the grace period has passed, and the site's listings have stopped bringing more cases."""
    if not (grace := timedelta(seconds=alerting.grace)):
        return True
    if not has_elapsed(grace, min(times), now):
        return False
    is_over = has_elapsed(_LULL, max(times), now) or has_elapsed(grace + _LONGEST_WAVE, min(times), now)
    return is_over or not queue.has_listings_pending(connection, site)


def _case(connection: Connection, incident: Unsettled, event: Event) -> Case:
    if incident.copy_id is None:
        return Case(incident.id, None, None, incident.summary, incident.opened_at)
    run = history.by_ids(connection, [incident.run_id], whole=True).get(incident.run_id) if incident.run_id else None
    run = run and replace(run, dataset=incident.dataset or run.dataset)  # it may have been made under a former name
    run = run and with_good_copies(connection, run)
    depths = copies.depth_rows(connection, incident.copy_id)
    passes = {  # people choose a backup by this time, and a pass under a cycle has not read every file that day
        depth: reads.all_read_since(connection, incident.copy_id, row.passed_at)
        for depth, row in depths.items()
        if row.passed_at
    }
    as_deep = [at for depth, at in passes.items() if not run or depth.covers(run.depth)]
    is_back = event is Event.RECOVERED and IncidentKind(incident.kind).shares_a_cause
    deep = [at for depth, at in passes.items() if depth.deep]
    return Case(
        incident.id,
        incident.dataset,
        incident.path,
        incident.summary,
        incident.opened_at,
        last_good=max(as_deep or deep, default=None),
        run=run,
        news=_news(incident) if event is Event.CHANGED else None,
        resolution=incidents.resolution_of(connection, incident.id) if event is Event.RECOVERED else None,
        remaining=incidents.worst_open(connection, incident.copy_id) if is_back else None,
        recheck_depth=_deepest(connection, incident.copy_id) if incident.kind == IncidentKind.FAILURE else None,
        cause=incidents.extents_of(incident)[1].cause,
    )


def _deepest(connection: Connection, copy_id: int) -> Depth | None:
    problems = copies.problems_of(copies.by_id(connection, copy_id))
    failed = (each.depth for each in problems if each.status is Status.FAILED)
    return max((*failed, *queue.pending_depths(connection, copy_id)), key=lambda each: each.rank, default=None)


def _send(
    connection: Connection,
    kind: IncidentKind,
    event: Event,
    group: Sequence[Unsettled],
    envelope: Envelope,
    reached: Container[str],
) -> None:
    cases: dict[str, list[Case]] = defaultdict(list)
    for incident in group:
        recipients = incident.notify if incident.copy_id else copies.recipients_at(connection, envelope.site)
        case = _case(connection, incident, event)
        if event is Event.RECOVERED and case.cause == Cause.CHANGED and incidents.was_accepted(connection, incident.id):
            recipients = [each for each in recipients if not is_mail(each)]  # a program still has its alert to close
        for recipient in (each for each in recipients if each not in reached):
            cases[recipient].append(case)
        told, found = incidents.extents_of(incident)
        values = {"thread": envelope.thread, "announced_at": envelope.now, "settled": event is Event.RECOVERED}
        incidents.set_extents(connection, incident.id, after_telling(told, found), found, **values)
        if recipients:
            incidents.log(connection, incident.id, "notified", f"Message ({event}) queued for {some(recipients)}.")
    for recipient, own in cases.items():
        outbox.add(connection, envelope.site, recipient, envelope.thread, compose(kind, event, own, envelope))


def _announce_retirements(connection: Connection, site: str, alerting: Alerting) -> None:
    """Queues one retirement notice per recipient, however many datasets left the registry at once."""
    if not (leaving := copies.lock_retired_unnotified(connection, site)):
        return
    present = {each.path: each for each in copies.at_site(connection, site) if not each.retired and each.registered}
    notices: dict[str, list[Retirement]] = defaultdict(list)
    for copy in leaving:
        closed = incidents.just_retired(connection, copy.id)
        cases = tuple((each.id, each.summary, each.thread) for each in closed)
        retirement = Retirement(copy.dataset, copy.path, cases)
        if heir := present.get(copy.path):
            retirement = replace(
                retirement, successor=heir.dataset, remaining=incidents.worst_open(connection, heir.id)
            )
        for recipient in copy.notify:
            notices[recipient].append(retirement)
        for incident in closed if copy.notify else ():
            incidents.log(connection, incident.id, "notified", f"Message (retired) queued for {some(copy.notify)}.")
        copies.update(connection, copy.id, retirement_unnotified=False)
    for recipient, own in notices.items():
        threads = {thread for each in own for _, _, thread in each.incidents if thread}
        envelope = Envelope(site, alerting, clock(connection), threads.pop() if len(threads) == 1 else None)
        outbox.add(connection, site, recipient, envelope.thread, retirement_notice(own, envelope))
