"""Commits a run together with all that follows from it: standing, baseline, incidents and messages."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.judge import open_failures
from auditor.model.alert import Alerting, IncidentKind
from auditor.model.plain import to_plain
from auditor.model.run import Outcome, Run
from auditor.model.snapshot import Reference
from auditor.model.spec import DatasetSpec
from auditor.model.text import storable
from auditor.model.vocabulary import Depth, Status
from auditor.report.summary import headline
from auditor.store import announcements, baselines, blobs, copies, history, incidents, queue, schedules
from auditor.store.queue import Lease
from auditor.store.tables import checkpoints, findings, runs, splits

_DETAILS = ("element_spec", "profile", "pipeline", "dialect")
_KINDS = ((Status.FAILED, IncidentKind.FAILURE), (Status.INCONCLUSIVE, IncidentKind.BLOCKED))


def commit(
    connection: Connection,
    spec: DatasetSpec,
    outcome: Outcome,
    used: Reference,
    alerting: Alerting | None = None,
    lease: Lease | None = None,
) -> Run | None:
    """Returns the run with its id, or None if another daemon has taken the lease over."""
    run = outcome.run
    copy = copies.locked(connection, lease.copy_id if lease else copies.ensure(connection, spec, run.site))
    if lease and not queue.update_held(connection, lease, state="done", lease_until=None):
        return None
    if lease:
        run_id = lease.run_id
        connection.execute(sa.delete(checkpoints).where(checkpoints.c.run_id == run_id))
    else:
        new = sa.insert(runs).values(
            copy_id=copy.id, depth=run.depth, deep=run.depth.deep, state="done", cause="command"
        )
        run_id = connection.execute(new.returning(runs.c.id)).scalar_one()
    run, scope, before = replace(run, id=run_id), outcome.scope, copies.problems_of(copy)
    at_home = storable(scope.path) == copy.path  # it is, unless a daemon's registry says otherwise
    if not (at_home or lease):
        run = replace(run, findings=(*run.findings, open_failures.aside(copy.path)))
        _write(connection, replace(outcome, run=run), copy.status, partial=True)
        return run
    accounts = {each.run_id: history.account_of(connection, each.run_id) for each in before}
    problems = open_failures.after(before, accounts, run, scope, scheduled=bool(lease) and at_home)
    run = replace(run, findings=(*run.findings, *open_failures.elsewhere(problems, accounts, run, scope)))
    leading = open_failures.leading(problems)
    _write(connection, replace(outcome, run=run), leading.status if leading else Status.PASSED, bool(scope.only_splits))
    _update_copy(connection, copy, run, scope.only_splits, problems)
    if not scope.only_splits:
        schedules.record_run(
            connection, copy.id, run.depth, run_id, run.finished_at, run.status is Status.PASSED and not leading
        )
    if spec.registered:
        if lease or _may_move_the_baseline(connection, copy, outcome, used):
            sound = not open_failures.leading(problems, Status.FAILED)
            baselines.follow(connection, copy, spec, outcome, run_id, used, sound=sound)
        _update_incidents(connection, copy.id, run, problems)
        if alerting:
            announcements.announce(connection, run.site, alerting, copy.id)
    return run


def _may_move_the_baseline(connection: Connection, copy: Any, outcome: Outcome, used: Reference) -> bool:
    """Not for a single look at another path, or under another registry's entry.

    And while a daemon watches, only its registry changes what is guarded.
    """
    if not (used.snapshot and (baseline := baselines.current(connection, copy))):
        return True
    path, scope = storable(outcome.scope.path), outcome.scope
    earlier = (history.account_of(connection, each).scope for each in (baseline.run_id, copy.run_id) if each)
    if not any(storable(then.path) == path and open_failures.continues(then, scope) for then in earlier):
        return False
    return used.snapshot.reach in (None, outcome.snapshot.reach) or not copies.is_watched(connection, copy)


def accept(connection: Connection, copy_id: int, by: str, reason: str) -> int:
    """Returns the id of the run that is now the baseline."""
    copy = copies.locked(connection, copy_id)
    run_id, superseded = baselines.accept(connection, copy, by, reason)
    if superseded:
        run, problems = (
            history.run(connection, run_id),
            [each for each in copies.problems_of(copy) if each not in superseded],
        )
        _update_copy(connection, copy, run, (), problems)
        _update_incidents(connection, copy.id, run, problems)
    return run_id


def _write(connection: Connection, outcome: Outcome, standing_after: Status | None, partial: bool) -> None:
    run, run_id, rows = outcome.run, outcome.run.id, [to_plain(split) for split in outcome.run.splits]
    details = {
        str(at): kept
        for at, row in enumerate(rows)
        if any((kept := {name: row.pop(name) for name in _DETAILS}).values())
    }
    found = [to_plain(each) for each in run.findings]
    parts = [[row.pop("feature"), storable(row.pop("advice") or "") or None] for row in found]
    values = {
        **{
            name: getattr(run, name)
            for name in ("path", "format", "status", "started_at", "finished_at", "fingerprint")
        },
        "standing": standing_after,
        "partial": partial,
        "obstacle": outcome.obstacle,
        "terms": outcome.grounds,
        "snapshot": blobs.put_snapshot(connection, outcome.snapshot) if outcome.snapshot.splits else None,
        "details": blobs.put(
            connection,
            {
                "splits": details,
                "damaged": outcome.damaged,
                "coverage": run.coverage,
                "scope": to_plain(outcome.scope),
                "findings": parts,
                "detection": run.detection,
            },
        ),
    }
    connection.execute(sa.update(runs).where(runs.c.id == run_id).values(values))
    for table, children in ((splits, rows), (findings, found)):
        if children:
            connection.execute(
                sa.insert(table), [row | {"run_id": run_id, "position": at} for at, row in enumerate(children)]
            )


def _update_copy(
    connection: Connection, copy: Any, run: Run, only_splits: Sequence[str], problems: list[open_failures.Problem]
) -> None:
    leading = open_failures.leading(problems)
    values: dict[str, Any] = {
        "status": Status.PASSED,
        "depth": run.depth,
        "finished_at": run.finished_at,
        "run_id": run.id,
    }
    if leading:
        row = history.row_of(connection, leading.run_id)
        values = {"status": leading.status, "depth": row.depth, "finished_at": row.finished_at, "run_id": row.id}
    elif only_splits and not copies.latest_run_id(connection, copy.id, Depth.STAT):
        values["status"] = None  # nobody has looked at the other splits
    if values["status"] is not Status.INCONCLUSIVE:
        values["last_verdict"] = values["status"]
    if run.depth.deep and not only_splits and run.status is not Status.INCONCLUSIVE:
        values["fingerprint"] = run.fingerprint
    copies.update(connection, copy.id, problems=to_plain(problems), **values)


def _update_incidents(connection: Connection, copy_id: int, run: Run, problems: list[open_failures.Problem]) -> None:
    for status, kind in _KINDS:
        problem = open_failures.leading(problems, status)
        # A run that adds a kind of finding is the one to tell of, although a deeper one may lead.
        earlier = open_failures.codes_of([each for each in problems if each.run_id != run.id], status)
        news = not problem or problem.run_id == run.id or open_failures.codes_of(problems, status) != earlier
        subject = history.run(connection, problem.run_id) if problem and not news else run
        summary = headline(subject, status) if problem else f"Run {run.id} {run.status} at {run.depth} depth."
        incidents.reconcile(
            connection, run.site, copy_id, kind, open_failures.codes_of(problems, status), summary, subject.id
        )
