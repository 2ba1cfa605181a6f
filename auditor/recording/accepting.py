"""`accept` makes the latest deep run the baseline, unless that would hide damage."""

from collections.abc import Sequence

from auditor.judge import open_failures
from auditor.model.errors import Refused
from auditor.model.problem import Problem
from auditor.model.vocabulary import Depth, Status
from auditor.recording import copy_status, reconciling
from auditor.store import baselines, copies, history
from auditor.store.database import Connection
from auditor.store.rows import Copy, RunRow


def accept(connection: Connection, copy_id: int, by: str, reason: str) -> int:
    """Returns the id of the run that is now the baseline."""
    copy = copies.locked(connection, copy_id)
    if not copy.registered:
        raise Refused("a bare path has no baseline. Register the dataset first.")
    if not (run_id := copies.latest_run_id(connection, copy.id, Depth.SCAN)):
        raise Refused(f"there is no deep run of all splits to accept. Run `auditor audit {copy.dataset}` first.")
    row, problems = history.row_of(connection, run_id), copies.problems_of(copy)
    remaining = [each for each in problems if not _supersedes(connection, row, each)]
    _refuse_damage(connection, copy, row, remaining)
    baselines.add(connection, copy.id, run_id, row.snapshot, row.fingerprint, "accepted", accepted_by=by, reason=reason)
    if remaining != problems:
        run = history.run(connection, run_id)
        copy_status.update(connection, copy, run, (), remaining)
        reconciling.with_problems(connection, copy.id, run, remaining)
    return run_id


def _supersedes(connection: Connection, run: RunRow, problem: Problem) -> bool:
    """The problem was of another entry, whose place this one has taken."""
    then, now = history.account_of(connection, problem.run_id).scope, history.account_of(connection, run.id).scope
    if open_failures.is_same_entry(problem, then, now):
        return False
    return Depth(run.depth).covers(problem.depth) and problem.seen_at <= run.started_at


def _refuse_damage(connection: Connection, copy: Copy, run: RunRow, problems: Sequence[Problem]) -> None:
    for run_id in {run.id, *(problem.run_id for problem in problems)}:
        row = history.row_of(connection, run_id)
        if row.obstacle and (run_id == run.id or row.status == Status.FAILED):
            raise Refused(f"run {run_id} found more than a change, so it cannot be accepted: {row.obstacle}")
    if any(each.status is Status.FAILED and each.seen_at > run.finished_at and each.depth.deep for each in problems):
        raise Refused(f"a run after run {run.id} failed. Run `auditor audit {copy.dataset}` again first.")
