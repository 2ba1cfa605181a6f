"""Incidents open, change and resolve here. Messages follow from their rows."""

from collections.abc import Mapping, Sequence

from auditor.core.alert import Extent, IncidentKind
from auditor.core.problem import Problem
from auditor.core.run import Run
from auditor.core.spec import DatasetSpec
from auditor.core.summary import headline
from auditor.core.text import byte_size, moment, now
from auditor.core.vocabulary import Depth, Status
from auditor.history import linked
from auditor.history.database import copies, daemons, history, incidents, queue, reads
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy
from auditor.rules import announcing, open_failures
from auditor.rules.pacing import shortfalls

_KINDS = ((Status.FAILED, IncidentKind.FAILURE), (Status.INCONCLUSIVE, IncidentKind.BLOCKED))


def with_problems(
    connection: Connection, before: Copy, run: Run, problems: Sequence[Problem], resolution: str | None = None
) -> None:
    """Opens, updates or resolves incidents to match the problems. `before` is the copy before the run."""
    for status, kind in _KINDS:
        if not (leading := open_failures.leading(problems, status)):
            why = resolution or f"Run {run.id} {run.status} at {run.depth} depth."
            incidents.resolve(connection, run.site, before.id, kind, why, run.id)
            if before.status == status == Status.FAILED:
                linked.check_again(connection, before.id)
            continue
        if not _needs_an_incident(connection, before, run, [each for each in problems if each.status is status], kind):
            continue
        found, subject = _extent(connection, problems, status), run
        # Report the run that adds something new, although a deeper one may lead.
        earlier = [each for each in problems if each.run_id != run.id]
        if leading.run_id != run.id and not announcing.news(_extent(connection, earlier, status), found):
            subject = history.run(connection, leading.run_id)
        _keep_open(connection, run.site, before.id, kind, found, headline(subject, status), subject.id)


def _needs_an_incident(
    connection: Connection, copy: Copy, run: Run, problems: Sequence[Problem], kind: IncidentKind
) -> bool:
    """None opens while a pending run is to recheck old problems, as after a retirement, or another tells of them."""
    if incidents.locked_open(connection, run.site, copy.id, kind):
        return True
    if kind is IncidentKind.FAILURE and linked.is_told_elsewhere(connection, copy.id, problems):
        return False
    if any(each.run_id == run.id for each in problems):
        return True
    pending = queue.pending_depths(connection, copy.id)
    return not all(any(depth.covers(each.depth) for depth in pending) for each in problems)


def with_registry(connection: Connection, site: str, error: str | None) -> None:
    daemons.lock(connection, site)  # no copy's row guards this incident
    if error:
        _keep_open(connection, site, None, IncidentKind.REGISTRY, Extent(["registry"]), error)
    else:
        incidents.resolve(connection, site, None, IncidentKind.REGISTRY, "The registry is valid again.")


def with_schedules(connection: Connection, site: str, specs: Mapping[str, DatasetSpec]) -> None:
    late, flagged = copies.overdue_ids(connection, site), incidents.copy_ids(connection, site, IncidentKind.OVERDUE)
    for copy_id in sorted(late ^ flagged):
        copy = copies.locked(connection, copy_id)
        if copy_id in late:
            summary = _why_overdue(connection, copy, specs.get(copy.dataset))
            _keep_open(connection, site, copy_id, IncidentKind.OVERDUE, Extent(["overdue"]), summary)
        else:
            incidents.resolve(connection, site, copy_id, IncidentKind.OVERDUE, "It was audited again.")


def _why_overdue(connection: Connection, copy: Copy, spec: DatasetSpec | None) -> str:
    parts = [f"A scheduled audit is overdue. The last result is from: {moment(copy.finished_at)}."]
    deep_run_id = copies.latest_run_id(connection, copy.id, Depth.SCAN)
    last = history.row_of(connection, deep_run_id) if deep_run_id else None
    if last and last.oldest_read_at and last.oldest_read_at < last.finished_at:
        parts.append(f"Some files have not been read since {moment(last.oldest_read_at)}.")
    for row in queue.unfinished(connection, copy.site):
        if row.copy_id == copy.id and row.deep and row.bytes_total:
            parts.append(f"Run {row.id} has read {byte_size(row.bytes_done)} of {byte_size(row.bytes_total)}.")
    if spec:
        parts += shortfalls(spec, reads.workload(connection, copy.id), reads.paces(connection, copy.id), now())
    return " ".join(parts)


def _extent(connection: Connection, problems: Sequence[Problem], status: Status) -> Extent:
    """The extent of the problems. For a block only the codes count, since where a dead mount stops a run is chance."""
    own = [each for each in problems if each.status is status]
    if status is not Status.FAILED:
        return Extent(sorted({code for each in own for code in each.codes}))
    runs = {
        run_id: (history.run(connection, run_id).findings, history.account_of(connection, run_id).damaged)
        for run_id in {each.run_id for each in own}
    }
    return announcing.extent_of(own, runs)


def _keep_open(
    connection: Connection,
    site: str,
    copy_id: int | None,
    kind: IncidentKind,
    found: Extent,
    summary: str,
    run_id: int | None = None,
) -> None:
    if not (incident := incidents.locked_open(connection, site, copy_id, kind)):
        incidents.add(connection, site, copy_id, kind, found, summary, run_id)
        return
    told, previous = incidents.extents_of(incident)
    # A change that is still waiting to be notified, as in a pause, may have been acknowledged meanwhile.
    known = told if told and not announcing.news(told, previous) else announcing.after_telling(told, previous)
    if announcing.news(known, found):
        incidents.update(connection, incident.id, acknowledged_at=None, acknowledged_by=None)
        incidents.log(connection, incident.id, "changed", summary, run_id)
    told = told and announcing.remembered(told, found)
    incidents.set_extents(connection, incident.id, told, found, summary=summary, run_id=run_id)
