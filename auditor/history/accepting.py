"""`accept` makes the latest deep run the baseline, unless that would hide damage."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from auditor.core.alert import IncidentKind
from auditor.core.clock import precedes
from auditor.core.commands import command
from auditor.core.errors import Refused, UsageError
from auditor.core.globs import anywhere
from auditor.core.problem import Problem
from auditor.core.spec import DatasetSpec
from auditor.core.text import some
from auditor.core.vocabulary import Cause, Code, Depth, Status
from auditor.history import copy_status, linked, reconciling, verified, watching
from auditor.history.database import baselines, copies, details, history, incidents, schedules
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy, RunRow
from auditor.rules import open_failures
from auditor.rules.changes import silent_changes


class Acceptance(NamedTuple):
    run_id: int  # the run that is now the baseline
    queued_run_id: int | None  # the run that will recheck a failure that is still open


def candidate(connection: Connection, copy: Copy) -> RunRow:
    """The run that would be accepted. Raises Refused."""
    if not copy.registered:
        raise Refused("a bare path has no baseline. Register the dataset first.")
    if not (run_id := copies.latest_run_id(connection, copy.id, Depth.SCAN)):
        raise Refused(f"there is no deep run of all splits to accept. Run `{_audit(copy)}` first.")
    row = history.row_of(connection, run_id)
    _refuse_damage(connection, copy, row, _not_superseded(connection, copy, row))
    return row


def accept(
    connection: Connection,
    copy_id: int,
    spec: DatasetSpec | None,
    by: str,
    reason: str,
    include: Sequence[str],
    confirmed: int | None,
) -> Acceptance:
    """Makes the latest deep run the baseline. `confirmed` is a run whose files were just seen to be unchanged."""
    copy = copies.locked(connection, copy_id)
    row = candidate(connection, copy)
    _refuse_rot(connection, copy, row, include)
    read = {"run_id": row.id, "snapshot": row.snapshot, "fingerprint": row.fingerprint}
    baselines.add(connection, copy.id, origin="accepted", accepted_by=by, reason=reason, **read)
    if incident := incidents.locked_open(connection, copy.site, copy.id, IncidentKind.FAILURE):
        incidents.log(connection, incident.id, "accepted", f"By {by}: {reason}", row.id)
    remaining = _not_superseded(connection, copy, row)
    if confirmed == row.id:  # without damage, a failure of this entry was a difference from the old baseline
        remaining = [
            each
            for each in remaining
            if each.status is not Status.FAILED or not _is_own(connection, row, each) or _was_unseen(row, each)
        ]
    if remaining != copies.problems_of(copy):
        run = history.run(connection, row.id)
        copy_status.update(connection, copy, run, (), remaining)
        reconciling.with_problems(connection, copy, run, remaining, f"Accepted by {by}: {reason}")
        if not remaining:
            schedules.record_run(connection, copy.id, run.depth, row.id, row.finished_at, passed=True)
    verified.note_runs(connection, copy.id)
    if copy.status == Status.FAILED:
        verified.note_nearby(connection, copy)
    if spec:
        verified.note_entry(connection, copy, spec)
    if open_failures.leading(remaining, Status.FAILED) and not copy.retired:
        return Acceptance(row.id, watching.queue_deep_run(connection, copy.id, spec, "check"))
    return Acceptance(row.id, None)


def accept_reviewed(
    connection: Connection, copy_id: int, run_id: int, by: str, reason: str, include: Sequence[str]
) -> Acceptance:
    """Accepts `run_id` only if it is the latest. Nothing is listed, so a failure stays until the queued run passes."""
    copies.locked(connection, copy_id)
    if (latest := copies.latest_run_id(connection, copy_id, Depth.SCAN)) not in (None, run_id):
        raise Refused(f"run {run_id} is not the latest deep run. Review run {latest}.")
    return accept(connection, copy_id, None, by, reason, include, None)


def as_in_a_linked_dataset(
    connection: Connection, copy_id: int, spec: DatasetSpec, run_id: int, problems: Sequence[Problem]
) -> None:
    """Accepts a run that has just ended, if its change was accepted in a dataset that has the same files."""
    if found := linked.accepted_elsewhere(connection, copy_id, problems):
        other, accepted = found
        reason = f"{accepted.reason} (for {other.dataset}, which has the same files)"
        with suppress(Refused):
            accept(connection, copy_id, spec, str(accepted.accepted_by), reason, (), run_id)


def _was_unseen(run: RunRow, problem: Problem) -> bool:
    """True if the run was too shallow to see the problem: accepting a scan does not accept blanks or drift."""
    is_of_values = Code.DRIFT in problem.codes or Code.PARTITION_UNUSUAL in problem.codes
    return is_of_values and not Depth(run.depth).covers(problem.depth)


def _audit(copy: Copy) -> str:
    return command("audit", [copy.dataset], site=copy.site)


def _is_own(connection: Connection, run: RunRow, problem: Problem) -> bool:
    then, now = (details.entry(connection, each) for each in (history.row_of(connection, problem.run_id), run))
    return open_failures.is_same_entry(problem, then, now)


def _not_superseded(connection: Connection, copy: Copy, run: RunRow) -> list[Problem]:
    """The copy's open problems, except those of another entry that this one has replaced."""
    return [
        each
        for each in copies.problems_of(copy)
        if _is_own(connection, run, each)
        or not (Depth(run.depth).covers(each.depth) and precedes((each.run_id, each.seen_at), (run.id, run.started_at)))
    ]


def _refuse_damage(connection: Connection, copy: Copy, run: RunRow, problems: Sequence[Problem]) -> None:
    for run_id in {run.id, *(problem.run_id for problem in problems)}:
        row = history.row_of(connection, run_id)
        if row.obstacle and (run_id == run.id or row.status == Status.FAILED):
            why = "found more than a change, so it " if row.cause == Cause.DAMAGED else ""
            raise Refused(f"run {run_id} {why}cannot be accepted: {row.obstacle}")
    # Drift is measured from the baseline, so a new one would end it, although nobody has reviewed it.
    if unseen := next((each for each in problems if Code.DRIFT in each.codes and _was_unseen(run, each)), None):
        raise Refused(
            f"run {unseen.run_id} found drift that a {run.depth} does not see. Run `{_audit(copy)}` again first."
        )
    deep = (each for each in problems if each.status is Status.FAILED and each.depth.deep and each.run_id != run.id)
    if any(precedes((run.id, run.finished_at), (each.run_id, each.seen_at)) for each in deep):
        raise Refused(f"a run after run {run.id} failed. Run `{_audit(copy)}` again first.")


def _refuse_rot(connection: Connection, copy: Copy, run: RunRow, include: Sequence[str]) -> None:
    try:
        included = anywhere(tuple(include)) if include else None
    except re.error as error:
        raise UsageError(f"a pattern to include cannot be understood: {error.msg}.") from None
    baseline, read = baselines.snapshot(connection, copy), history.snapshot_of(connection, run.id)
    if not (baseline and read and details.entry(connection, run).keeps_baseline):
        return
    silent = sorted({*silent_changes(baseline, read), *read.rotten})
    if refused := [name for name in silent if not (included and included.fullmatch(name))]:
        raise Refused(
            f"run {run.id} found other bytes under the old size and time, as with silent corruption, in: "
            f"{some(refused)}. Restore from a good copy. If that is meant, name the files with --include PATTERN."
        )
