"""Incidents open, change and resolve here. Messages follow from their rows."""

from collections.abc import Sequence

from auditor.judge import open_failures
from auditor.model.alert import IncidentKind
from auditor.model.problem import Problem
from auditor.model.run import Run
from auditor.model.text import moment
from auditor.model.vocabulary import Status
from auditor.report.summary import headline
from auditor.store import copies, daemons, history, incidents
from auditor.store.database import Connection

_KINDS = ((Status.FAILED, IncidentKind.FAILURE), (Status.INCONCLUSIVE, IncidentKind.BLOCKED))


def with_problems(connection: Connection, copy_id: int, run: Run, problems: Sequence[Problem]) -> None:
    earlier = [each for each in problems if each.run_id != run.id]
    for status, kind in _KINDS:
        leading, codes = open_failures.leading(problems, status), open_failures.codes_of(problems, status)
        subject = run
        # A run that adds a kind of finding is the one to tell of, although a deeper one may lead.
        if leading and leading.run_id != run.id and codes == open_failures.codes_of(earlier, status):
            subject = history.run(connection, leading.run_id)
        summary = headline(subject, status) if leading else f"Run {run.id} {run.status} at {run.depth} depth."
        _reconcile(connection, run.site, copy_id, kind, codes, summary, subject.id)


def with_registry(connection: Connection, site: str, error: str | None) -> None:
    daemons.lock(connection, site)  # no copy's row guards this incident
    if error:
        _reconcile(connection, site, None, IncidentKind.REGISTRY, ["registry"], error)
    else:
        _reconcile(connection, site, None, IncidentKind.REGISTRY, [], "The registry is valid again.")


def with_schedules(connection: Connection, site: str) -> None:
    late, flagged = copies.overdue_ids(connection, site), incidents.copy_ids(connection, site, IncidentKind.OVERDUE)
    for copy_id in sorted(late ^ flagged):
        copy = copies.locked(connection, copy_id)
        if copy_id in late:
            summary = f"A scheduled audit is overdue. The last result is from: {moment(copy.finished_at)}."
            _reconcile(connection, site, copy_id, IncidentKind.OVERDUE, ["overdue"], summary)
        else:
            _reconcile(connection, site, copy_id, IncidentKind.OVERDUE, [], "It was audited again.")


def _reconcile(
    connection: Connection,
    site: str,
    copy_id: int | None,
    kind: IncidentKind,
    codes: Sequence[str],
    summary: str,
    run_id: int | None = None,
) -> None:
    """Makes the open incident of this kind agree with `codes`. With none, it is resolved."""
    incident = incidents.locked_open(connection, site, copy_id, kind)
    if incident is None:
        if codes:
            incidents.add(connection, site, copy_id, kind, codes, summary, run_id)
    elif not codes:
        incidents.resolve(connection, incident.id, summary, run_id, settled=incident.announced_at is None)
    else:
        incidents.update(connection, incident.id, codes=list(codes), summary=summary, run_id=run_id)
        if set(codes) - {*incident.codes, *(incident.announced_codes or ())}:  # nobody has acknowledged this yet
            incidents.update(connection, incident.id, acknowledged_at=None, acknowledged_by=None)
            incidents.log(connection, incident.id, "changed", summary, run_id)
