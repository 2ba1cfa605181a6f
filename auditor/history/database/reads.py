"""How much of each copy is guarded, how much was read, how long ago and how fast."""

from datetime import datetime, timedelta
from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.coverage import Level, bytes_read
from auditor.core.pace import Pace, Workload
from auditor.core.plain import from_plain, to_plain
from auditor.core.run import Outcome
from auditor.core.vocabulary import Depth, Status
from auditor.history.database.copies import depth_rows, update_depth
from auditor.history.database.tables import copies, dataset_coverage, depths, runs

_RUNS_TIMED = 3


def note_run(connection: Connection, copy_id: int, outcome: Outcome) -> None:
    """Records what a run listed and read. If it could not list the path, the last figures stay."""
    run, scope, values = outcome.run, outcome.scope, dict[str, Any]()
    if run.depth.deep:
        read = bytes_read(run.coverage)
        connection.execute(sa.update(runs).where(runs.c.id == run.id).values(bytes_read=read))
        values["bytes_read"] = copies.c.bytes_read + read
    if run.coverage and (outcome.snapshot.format or any(tally["files"] for tally in run.coverage.values())):
        for measure in ("files", "bytes"):
            values[measure] = sum(tally[measure] for tally in run.coverage.values())
            values[f"unguarded_{measure}"] = run.coverage[Level.UNGUARDED][measure]
        values["ignored_bytes"] = run.coverage[Level.IGNORED]["bytes"]
        values["keeps_baseline"] = scope.keeps_baseline
    if values:
        connection.execute(sa.update(copies).where(copies.c.id == copy_id).values(values))
    if outcome.workload:
        note_pace(connection, copy_id, run.depth, outcome.workload, outcome.pace)
    left_none_unread = run.status is Status.PASSED or (run.status is Status.FAILED and not scope.unread)
    if run.oldest_read_at and left_none_unread and not scope.only_splits:
        update_depth(connection, copy_id, run.depth, oldest_read_at=run.oldest_read_at)


def note_pace(connection: Connection, copy_id: int, depth: Depth, workload: Workload, pace: Pace | None) -> None:
    update_depth(connection, copy_id, depth, workload=to_plain(workload), **({"pace": to_plain(pace)} if pace else {}))


def paces(connection: Connection, copy_id: int) -> dict[Depth, Pace]:
    return {depth: from_plain(Pace, row.pace) for depth, row in depth_rows(connection, copy_id).items() if row.pace}


def workload(connection: Connection, copy_id: int) -> Workload:
    """The largest workload that the latest run at any deep depth recorded."""
    known = (from_plain(Workload, row.workload) for row in depth_rows(connection, copy_id).values() if row.workload)
    return max(known, key=lambda each: each.bytes, default=Workload())


def all_read_since(connection: Connection, copy_id: int, finished_at: datetime) -> datetime:
    """The oldest read time of the run that finished at `finished_at`."""
    query = sa.select(runs.c.oldest_read_at)
    return connection.scalar(query.where(runs.c.copy_id == copy_id, runs.c.finished_at == finished_at)) or finished_at


def least_run_time(connection: Connection, copy_id: int, depth: Depth) -> timedelta:
    """The shortest of the last few scheduled runs, since some may have read everything or waited out an outage."""
    query = sa.select(runs.c.started_at, runs.c.finished_at).where(
        runs.c.copy_id == copy_id,
        runs.c.depth == depth,
        runs.c.started_by == "schedule",
        runs.c.finished_at.is_not(None),
    )
    rows = connection.execute(query.order_by(runs.c.finished_at.desc()).limit(_RUNS_TIMED)).all()
    return min(row.finished_at - row.started_at for row in rows) if len(rows) == _RUNS_TIMED else timedelta()


def coverage(connection: Connection, since: datetime | None = None) -> list[dict[str, Any]]:
    """The view's rows, with the bytes that were read since then, or ever."""
    view, read = dataset_coverage, cast(Any, copies.c.bytes_read)
    if since:
        recent = (runs.c.copy_id == copies.c.id, runs.c.finished_at >= since)
        read = sa.select(sa.func.sum(runs.c.bytes_read)).where(*recent).scalar_subquery()
    query = sa.select(view, read.label("bytes_read")).join_from(
        view, copies, (view.c.dataset == copies.c.dataset) & (view.c.site == copies.c.site)
    )
    return [{**row, "bytes_read": int(row["bytes_read"] or 0)} for row in connection.execute(query).mappings()]


def oldest_reads(connection: Connection) -> dict[int, datetime | None]:
    """For each copy, the time since which all its files have been read."""
    query = sa.select(depths.c.copy_id, sa.func.max(depths.c.oldest_read_at).label("since"))
    return {row.copy_id: row.since for row in connection.execute(query.group_by(depths.c.copy_id))}
