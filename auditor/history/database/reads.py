"""How much of each copy is guarded, how much was read, how long ago and how fast."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.coverage import Level, bytes_read
from auditor.core.pace import Pace, Workload
from auditor.core.plain import from_plain, to_plain
from auditor.core.run import Outcome
from auditor.core.vocabulary import Depth, Status
from auditor.history.database.database import clock, insert_new
from auditor.history.database.tables import copies, dataset_coverage, depth_reads, holdings, run_reads, runs

NEVER_READ = "No run of all splits at scan depth or deeper is stored."
_RUNS_TIMED = 3


def add_copy(connection: Connection, copy_id: int) -> None:
    connection.execute(insert_new(connection, holdings), {"copy_id": copy_id, "unverified": NEVER_READ})
    rows = [{"copy_id": copy_id, "depth": depth} for depth in Depth if depth.deep]
    connection.execute(insert_new(connection, depth_reads), rows)


def update_holdings(connection: Connection, copy_id: int, **values: Any) -> None:
    connection.execute(sa.update(holdings).where(holdings.c.copy_id == copy_id).values(values))


def forget_the_place(connection: Connection, copy_id: int) -> None:
    """Clears a copy's listing and read figures, after its path has changed."""
    unknown = dict.fromkeys(("files", "bytes", "unguarded_files", "unguarded_bytes", "ignored_bytes"))
    update_holdings(connection, copy_id, **unknown)
    connection.execute(sa.update(depth_reads).where(depth_reads.c.copy_id == copy_id).values(oldest_read_at=None))


def _update(connection: Connection, copy_id: int, depth: Depth, **values: Any) -> None:
    own = sa.update(depth_reads).where(depth_reads.c.copy_id == copy_id, depth_reads.c.depth == depth)
    connection.execute(own.values(values))


def note_run(connection: Connection, copy_id: int, outcome: Outcome) -> None:
    """Records what a run listed and read. If it could not list the path, the last figures stay."""
    run, scope, values = outcome.run, outcome.scope, dict[str, Any]()
    if run.depth.deep:
        read = bytes_read(run.coverage)
        connection.execute(
            sa.insert(run_reads), {"run_id": run.id, "bytes": read, "oldest_read_at": run.oldest_read_at}
        )
        values["bytes_read"] = holdings.c.bytes_read + read
    if run.coverage and (outcome.snapshot.format or any(tally["files"] for tally in run.coverage.values())):
        for measure in ("files", "bytes"):
            values[measure] = sum(tally[measure] for tally in run.coverage.values())
            values[f"unguarded_{measure}"] = run.coverage[Level.UNGUARDED][measure]
        values["ignored_bytes"] = run.coverage[Level.IGNORED]["bytes"]
        values["keeps_baseline"] = scope.keeps_baseline
    if values:
        update_holdings(connection, copy_id, **values)
    left_none_unread = run.status is Status.PASSED or (run.status is Status.FAILED and not scope.unread)
    if run.oldest_read_at and left_none_unread and not scope.only_splits:
        _update(connection, copy_id, run.depth, oldest_read_at=run.oldest_read_at)


def note_pace(connection: Connection, copy_id: int, depth: Depth, workload: Workload, pace: Pace | None) -> None:
    _update(connection, copy_id, depth, workload=to_plain(workload), **({"pace": to_plain(pace)} if pace else {}))


def set_cycle(connection: Connection, copy_id: int, cycle: float | None) -> None:
    changed = sa.update(depth_reads).where(
        depth_reads.c.copy_id == copy_id, depth_reads.c.cycle.is_distinct_from(cycle)
    )
    connection.execute(changed.values(cycle=cycle, cycle_since=clock(connection)))


def depth_rows(connection: Connection, copy_id: int) -> dict[Depth, Any]:
    rows = connection.execute(sa.select(depth_reads).where(depth_reads.c.copy_id == copy_id))
    return {Depth(row.depth): row for row in rows}


def paces(connection: Connection, copy_id: int) -> dict[Depth, Pace]:
    return {depth: from_plain(Pace, row.pace) for depth, row in depth_rows(connection, copy_id).items() if row.pace}


def workload(connection: Connection, copy_id: int) -> Workload:
    """The largest workload that the latest run at any deep depth recorded."""
    known = (from_plain(Workload, row.workload) for row in depth_rows(connection, copy_id).values() if row.workload)
    return max(known, key=lambda each: each.bytes, default=Workload())


def oldest_of_run(connection: Connection, run_id: int | None) -> datetime | None:
    moment: datetime | None = connection.scalar(
        sa.select(run_reads.c.oldest_read_at).where(run_reads.c.run_id == run_id)
    )
    return moment


def all_read_since(connection: Connection, copy_id: int, finished_at: datetime) -> datetime:
    """The oldest read time of the run that finished at `finished_at`."""
    query = sa.select(run_reads.c.oldest_read_at).join(runs)
    return connection.scalar(query.where(runs.c.copy_id == copy_id, runs.c.finished_at == finished_at)) or finished_at


def least_run_time(connection: Connection, copy_id: int, depth: Depth) -> timedelta:
    """The shortest of the last few scheduled runs, since some may have read everything or waited out an outage."""
    query = sa.select(runs.c.started_at, runs.c.finished_at).where(
        runs.c.copy_id == copy_id, runs.c.depth == depth, runs.c.cause == "schedule", runs.c.finished_at.is_not(None)
    )
    rows = connection.execute(query.order_by(runs.c.finished_at.desc()).limit(_RUNS_TIMED)).all()
    return min(row.finished_at - row.started_at for row in rows) if len(rows) == _RUNS_TIMED else timedelta()


def coverage(connection: Connection, since: datetime | None = None) -> list[dict[str, Any]]:
    """The view's rows, with the bytes that were read since then, or ever."""
    view, read = dataset_coverage, sa.select(holdings.c.bytes_read).where(holdings.c.copy_id == copies.c.id)
    if since:
        recent = (runs.c.copy_id == copies.c.id, runs.c.finished_at >= since)
        read = sa.select(sa.func.sum(run_reads.c.bytes)).select_from(run_reads.join(runs)).where(*recent)
    query = sa.select(view, read.scalar_subquery().label("bytes_read")).join_from(
        view, copies, (view.c.dataset == copies.c.dataset) & (view.c.site == copies.c.site)
    )
    return [{**row, "bytes_read": int(row["bytes_read"] or 0)} for row in connection.execute(query).mappings()]


class Holding(NamedTuple):
    """A copy's sizes and read state. Sizes are None until the path has been listed."""

    bytes: int | None
    unguarded_bytes: int | None
    ignored_bytes: int | None
    oldest_read_at: datetime | None
    has_baseline: bool  # True only if the baseline guards its files


def holdings_by_copy(connection: Connection, copy_id: int | None = None) -> dict[int, Holding]:
    oldest = sa.select(sa.func.max(depth_reads.c.oldest_read_at)).where(depth_reads.c.copy_id == copies.c.id)
    has_baseline = copies.c.baseline_id.is_not(None) & holdings.c.keeps_baseline.is_distinct_from(sa.false())
    sizes = holdings.c["bytes", "unguarded_bytes", "ignored_bytes"]
    query = sa.select(copies.c.id, *sizes, oldest.scalar_subquery(), has_baseline).outerjoin_from(copies, holdings)
    rows = connection.execute(query.where(copies.c.id == copy_id) if copy_id else query)
    return {own: Holding(*values) for own, *values in rows}
