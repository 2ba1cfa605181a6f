"""Baselines: the first passing deep run, whose records are moved only by `accept` or by appended files."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.judge import open_failures
from auditor.judge.baseline import following, without_rejected
from auditor.model.errors import Refused
from auditor.model.run import Outcome
from auditor.model.snapshot import Reference, Snapshot
from auditor.model.spec import DatasetSpec
from auditor.model.vocabulary import Code, Depth, Status
from auditor.store import blobs, copies, history, tables
from auditor.store.copies import Copy
from auditor.store.database import clock
from auditor.store.tables import baselines


def current(connection: Connection, copy: Copy) -> Any:
    return connection.execute(sa.select(baselines).where(baselines.c.id == copy.baseline_id)).first()


def snapshot(connection: Connection, copy: Copy, *, with_splits: bool = True) -> Snapshot | None:
    if not (row := current(connection, copy)):
        return None
    return blobs.get_snapshot(connection, row.snapshot, history.row_of(connection, row.run_id), with_splits=with_splits)


def reference(connection: Connection, spec: DatasetSpec, site: str) -> Reference:
    if not spec.registered:
        return Reference()
    every = connection.execute(sa.select(tables.copies).where(tables.copies.c.dataset == spec.name)).all()
    own = next((row for row in every if row.site == site), None)
    baseline = current(connection, own) if own and spec.keeps_baseline else None
    sound = [
        row for row in every if row is not own and row.status == Status.PASSED and row.fingerprint and not row.retired
    ]
    good = tuple((row.site, row.path) for row in sound if not baseline or baseline.fingerprint == row.fingerprint)
    if own is None:
        return Reference(good_copies=good)
    leak = any(Code.SPLIT_OVERLAP in problem.codes for problem in copies.problems_of(own))
    if baseline:
        held = snapshot(connection, own)
        return Reference(baseline.id, held, good, held, leak, baseline.snapshot)
    run_id = history.last_deep_pass(connection, own.id)
    return Reference(None, None, good, history.snapshot_of(connection, run_id) if run_id else None, leak)


def _add(
    connection: Connection, copy_id: int, run_id: int, digest: str, fingerprint: str | None, origin: str, **values: Any
) -> None:
    values |= {"run_id": run_id, "snapshot": digest, "fingerprint": fingerprint, "origin": origin}
    added = (
        sa.insert(baselines).values(copy_id=copy_id, created_at=clock(connection), **values).returning(baselines.c.id)
    )
    copies.update(connection, copy_id, baseline_id=connection.scalar(added))


def follow(
    connection: Connection,
    copy: Copy,
    spec: DatasetSpec,
    outcome: Outcome,
    run_id: int,
    used: Reference,
    *,
    sound: bool,
) -> None:
    """`sound` says that no failure is open."""
    run, row = outcome.run, current(connection, copy)
    whole_pass = sound and run.status is Status.PASSED and not outcome.scope.only_splits
    if not spec.keeps_baseline or copy.baseline_id != used.baseline_id:
        return
    if used.snapshot is None:
        if whole_pass and run.depth.deep:
            _add(
                connection,
                copy.id,
                run_id,
                blobs.put_snapshot(connection, outcome.snapshot),
                run.fingerprint,
                "unreviewed",
            )
        return
    before = (
        used.snapshot if row.snapshot == used.digest else snapshot(connection, copy)
    )  # the other lane may have moved it
    assert before
    if whole_pass:
        moved = following(before, outcome, spec)
    elif spec.changes == "append" and outcome.damaged:
        moved = without_rejected(before, outcome)
    else:
        return
    if moved == before:
        return
    digest = blobs.put_snapshot(connection, moved)
    if whole_pass and run.depth.deep and run.fingerprint != row.fingerprint and moved.splits != before.splits:
        _add(connection, copy.id, run_id, digest, run.fingerprint, "appended")
    else:  # it has the same records, and only knows more
        connection.execute(sa.update(baselines).where(baselines.c.id == row.id).values(snapshot=digest))


def accept(connection: Connection, copy: Copy, by: str, reason: str) -> tuple[int, list[open_failures.Problem]]:
    """Makes the latest deep run the baseline. Returns its id, and the problems of the entries that it supersedes."""
    if not copy.registered:
        raise Refused("a bare path has no baseline. Register the dataset first.")
    if not (run_id := copies.latest_run_id(connection, copy.id, Depth.SCAN)):
        raise Refused(f"there is no deep run of all splits to accept. Run `auditor audit {copy.dataset}` first.")
    run, scope = history.row_of(connection, run_id), history.account_of(connection, run_id).scope
    problems = copies.problems_of(copy)
    superseded = [
        each
        for each in problems
        if not open_failures.is_same_entry(each, history.account_of(connection, each.run_id).scope, scope)
        and Depth(run.depth).covers(each.depth)
        and each.seen_at <= run.started_at
    ]
    problems = [each for each in problems if each not in superseded]
    for other in {run_id, *(problem.run_id for problem in problems)}:
        row = history.row_of(connection, other)
        if row.obstacle and (other == run_id or row.status == Status.FAILED):
            raise Refused(f"run {other} found more than a change, so it cannot be accepted: {row.obstacle}")
    if any(each.status is Status.FAILED and each.seen_at > run.finished_at and each.depth.deep for each in problems):
        raise Refused(f"a run after run {run_id} failed. Run `auditor audit {copy.dataset}` again first.")
    _add(connection, copy.id, run_id, run.snapshot, run.fingerprint, "accepted", accepted_by=by, reason=reason)
    return run_id, superseded


def of_copy(connection: Connection, copy_id: int, limit: int) -> list[dict[str, Any]]:
    query = sa.select(baselines).where(baselines.c.copy_id == copy_id).order_by(baselines.c.id.desc()).limit(limit)
    shown = ("run_id", "origin", "created_at", "accepted_by", "reason", "fingerprint")
    return [{name: row[name] for name in shown} for row in connection.execute(query).mappings()]
