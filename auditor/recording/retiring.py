"""A dataset that leaves the registry keeps its history, and its recipients are told once."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from auditor.judge.open_failures import lies_in
from auditor.model.alert import Alerting, Envelope, Retirement
from auditor.model.text import some
from auditor.model.vocabulary import Status
from auditor.recording import verified
from auditor.report.alert import farewell
from auditor.store import copies, history, incidents, outbox, queue, schedules
from auditor.store.database import Connection, clock
from auditor.store.rows import Copy


def registry_of(connection: Connection, copy: Copy) -> str | None:
    """None if no run has recorded it."""
    return history.account_of(connection, copy.run_id).scope.registry if copy.run_id else None


def has_left(connection: Connection, copy: Copy, registry: str, entries: Collection[str]) -> bool:
    """Last audited under this registry, which no longer has it. The entries of other registries are not its own."""
    if copy.retired or copy.dataset in entries:
        return False
    source = registry_of(connection, copy)
    return bool(source and lies_in(source, registry))


def departed(connection: Connection, site: str, registry: str, entries: Collection[str]) -> list[Copy]:
    return [each for each in copies.at_site(connection, site) if has_left(connection, each, registry, entries)]


def retire(connection: Connection, copy_id: int) -> None:
    if not (copy := copies.locked(connection, copy_id)).retired:
        copies.retire(connection, copy_id)
        schedules.clear(connection, copy_id)
        queue.drop(connection, copy_id)
        incidents.retire(connection, copy_id)
        if copy.status == Status.FAILED:
            verified.note_nearby(connection, copy)


def announce(connection: Connection, site: str, alerting: Alerting) -> None:
    """One message for each recipient, however many datasets an emptied file has taken with it."""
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
        outbox.add(connection, site, recipient, envelope.thread, farewell(own, envelope))
