"""Baselines: the first passing deep run, moved only by `accept` or by appended files."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.judge.changes import appended
from auditor.model.errors import Refused
from auditor.model.run import Outcome
from auditor.model.snapshot import Snapshot
from auditor.model.spec import DatasetSpec
from auditor.model.vocabulary import Depth, Status
from auditor.store import blobs, copies, history, tables
from auditor.store.copies import Copy
from auditor.store.database import clock
from auditor.store.tables import baselines


@dataclass(frozen=True)
class Reference:
    """What a run is held against, and where sound copies lie."""

    baseline_id: int | None = None
    snapshot: Snapshot | None = None
    good_copies: tuple[tuple[str, str], ...] = ()  # site and path


def current(connection: Connection, copy: Copy) -> Any:
    return connection.execute(sa.select(baselines).where(baselines.c.id == copy.baseline_id)).first()


def snapshot(connection: Connection, copy: Copy) -> Snapshot | None:
    row = current(connection, copy)
    return blobs.get_snapshot(connection, row.snapshot) if row else None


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
    return Reference(baseline.id, snapshot(connection, own), good) if baseline else Reference(good_copies=good)


def _add(connection: Connection, copy_id: int, **values: Any) -> None:
    added = (
        sa.insert(baselines).values(copy_id=copy_id, created_at=clock(connection), **values).returning(baselines.c.id)
    )
    copies.update(connection, copy_id, baseline_id=connection.scalar(added))


def follow(
    connection: Connection, copy: Copy, spec: DatasetSpec, outcome: Outcome, run_id: int, used: Reference
) -> None:
    run = outcome.run
    whole_pass = run.status is Status.PASSED and run.depth.deep and not outcome.only_splits
    if not (whole_pass and spec.keeps_baseline) or copy.baseline_id != used.baseline_id:
        return
    if used.snapshot is None:
        moved, origin = outcome.snapshot, "unreviewed"
    elif spec.changes == "append" and (grown := appended(used.snapshot, outcome.snapshot)):
        moved, origin = grown, "appended"
    else:
        return
    _add(
        connection,
        copy.id,
        run_id=run_id,
        snapshot=blobs.put_snapshot(connection, moved),
        fingerprint=run.fingerprint,
        origin=origin,
    )


def accept(connection: Connection, copy_id: int, by: str, reason: str) -> int:
    """Makes the latest deep run the baseline, and returns its id."""
    copy = copies.locked(connection, copy_id)
    if not copy.registered:
        raise Refused("a bare path has no baseline. Register the dataset first.")
    if not (run_id := copies.latest_run_id(connection, copy_id, Depth.SCAN)):
        raise Refused(f"there is no deep run of all splits to accept. Run `auditor audit {copy.dataset}` first.")
    run = history.row_of(connection, run_id)
    for other in {run_id, *(problem.run_id for problem in copies.problems_of(copy))}:
        row = history.row_of(connection, other)
        if row.obstacle and (other == run_id or row.status == Status.FAILED):
            raise Refused(f"run {other} found more than a change, so it cannot be accepted: {row.obstacle}")
    if any(
        problem.status is Status.FAILED and problem.seen_at > run.finished_at and problem.depth.deep
        for problem in copies.problems_of(copy)
    ):
        raise Refused(f"a run after run {run_id} failed. Run `auditor audit {copy.dataset}` again first.")
    values = {"snapshot": run.snapshot, "fingerprint": run.fingerprint, "accepted_by": by, "reason": reason}
    _add(connection, copy_id, run_id=run_id, origin="accepted", **values)
    return run_id


def of_copy(connection: Connection, copy_id: int, limit: int) -> list[dict[str, Any]]:
    query = sa.select(baselines).where(baselines.c.copy_id == copy_id).order_by(baselines.c.id.desc()).limit(limit)
    shown = ("run_id", "origin", "created_at", "accepted_by", "reason", "fingerprint")
    return [{name: row[name] for name in shown} for row in connection.execute(query).mappings()]
