"""Reads finished runs."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.clock import SKEW, is_future
from auditor.core.finding import Finding
from auditor.core.plain import from_plain
from auditor.core.problem import Account
from auditor.core.run import HoldoutResult, Overlap, Run, SplitResult
from auditor.core.snapshot import Snapshot
from auditor.core.text import now
from auditor.core.vocabulary import Cause, Depth, Status
from auditor.history.database import blobs, details
from auditor.history.database.copies import NotFound
from auditor.history.database.rows import RunRow
from auditor.history.database.tables import MAX_ID, copies, depths, findings, runs, splits

_RUNS = sa.select(runs, copies.c.dataset, copies.c.site).join(copies)
_FINISHED = _RUNS.where(runs.c.finished_at.is_not(None))
_STATES = _FINISHED.where(runs.c.deep, runs.c.fingerprint.is_not(None))  # the runs that read a whole dataset


def _children(connection: Connection, table: sa.Table, rows: Sequence[Any]) -> dict[int, list[dict[str, Any]]]:
    grouped = defaultdict(list)
    query = (
        sa.select(table).where(table.c.run_id.in_([row.id for row in rows])).order_by(table.c.run_id, table.c.position)
    )
    for child in connection.execute(query).mappings():
        grouped[child["run_id"]].append(dict(child))
    return grouped


def _finding(row: dict[str, Any], parts: Sequence[Sequence[str | None]] | None) -> Finding:
    feature, advice = parts[row["position"]] if parts else (None, None)
    return from_plain(Finding, row | {"feature": feature, "advice": advice})


def _built(connection: Connection, rows: Sequence[Any], *, whole: bool = True) -> list[Run]:
    parts, found = _children(connection, splits, rows), _children(connection, findings, rows if whole else ())
    digests = {row.details for row in rows if whole and row.details}
    stored: dict[str, Any] = defaultdict(dict, {each: details.get(connection, each) for each in digests})
    return [
        Run(
            row.id,
            row.dataset,
            row.site,
            row.path,
            row.format,
            Depth(row.depth),
            Status(row.status),
            row.started_at,
            row.finished_at,
            tuple(
                from_plain(
                    SplitResult,
                    each
                    | {"format": row.format}
                    | stored[row.details].get("splits", {}).get(str(each["position"]), {}),
                )
                for each in parts[row.id]
            ),
            tuple(_finding(each, stored[row.details].get("findings")) for each in found[row.id]),
            row.fingerprint,
            stored[row.details].get("coverage"),
            stored[row.details].get("detection"),
            row.oldest_read_at,
            from_plain(Overlap, stored[row.details].get("overlap")),
            from_plain(Cause, row.cause),
            stored[row.details].get("bad_records", 0),
            tuple(from_plain(HoldoutResult, each) for each in stored[row.details].get("holdouts", ())),
        )
        for row in rows
    ]


def row_of(connection: Connection, run_id: int) -> RunRow:
    """The row of a run, finished or not. Raises NotFound."""
    if not 0 < run_id <= MAX_ID or not (row := connection.execute(_RUNS.where(runs.c.id == run_id)).first()):
        raise NotFound(f"there is no run {run_id}.")
    return row


def run(connection: Connection, run_id: int) -> Run:
    if (row := row_of(connection, run_id)).state != "done":
        raise NotFound(f"run {run_id} has not finished: it is {row.state}.")
    return _built(connection, [row])[0]


def by_ids(connection: Connection, run_ids: Sequence[int], *, whole: bool = False) -> dict[int | None, Run]:
    rows = connection.execute(_FINISHED.where(runs.c.id.in_(run_ids))).all()
    return {each.id: each for each in _built(connection, rows, whole=whole)}


def page(connection: Connection, limit: int, offset: int = 0, *, whole: bool = True, **equal: Any) -> list[Run]:
    """A page of finished runs, newest first. Without `whole`, findings and profiles are left out."""
    wanted = {name: value for name, value in equal.items() if value}
    query = _FINISHED.where(*(runs.c[name] == value for name, value in wanted.items() if name in runs.c))
    if of_copies := [copies.c[name] == value for name, value in wanted.items() if name not in runs.c]:
        copy_ids = connection.scalars(sa.select(copies.c.id).where(*of_copies)).all()
        rows = _newest(connection, query.where(runs.c.copy_id.in_(copy_ids)), offset + limit)[offset:]
    else:
        rows = connection.execute(query.order_by(runs.c.id.desc()).limit(limit).offset(offset)).all()
    return _built(connection, rows, whole=whole)


def recent_statuses(connection: Connection, copy_id: int, limit: int) -> Sequence[Any]:
    query = sa.select(*runs.c["id", "status", "cause", "depth", "finished_at"]).where(runs.c.copy_id == copy_id)
    return _newest(connection, query.where(runs.c.finished_at.is_not(None)), limit)


def _newest(connection: Connection, query: Any, count: int) -> Sequence[Any]:
    """The newest rows by time, which has an index, or by id if some are dated in the future."""
    query = query.order_by(runs.c.finished_at.desc()).limit(min(count, MAX_ID))
    rows = connection.execute(query).all()
    if not (rows and is_future(rows[0].finished_at)):
        return rows
    credible = connection.execute(query.where(runs.c.finished_at <= now() + SKEW)).all()
    by_id = {row.id: row for row in (*rows, *credible)}
    return [by_id[run_id] for run_id in sorted(by_id, reverse=True)[:count]]


def overlap(connection: Connection, earlier_copy_id: int, later_copy_id: int) -> bool:
    """Whether the later copy had a run before the earlier one had its last."""
    finished = runs.c.finished_at.is_not(None)
    last = connection.scalar(sa.select(sa.func.max(runs.c.id)).where(runs.c.copy_id == earlier_copy_id, finished))
    first = connection.scalar(sa.select(sa.func.min(runs.c.id)).where(runs.c.copy_id == later_copy_id, finished))
    return bool(first and last and first < last)


def last_at_each_path(connection: Connection, paths: Collection[str]) -> dict[int, dict[str, int]]:
    """The last run's id, by copy and path. Skips runs of some splits, and runs at a path that no entry had."""
    query = sa.select(runs.c.copy_id, runs.c.path, sa.func.max(runs.c.id)).where(~runs.c.partial)
    if len(paths) == 1:
        query = query.where(runs.c.path.in_(paths))
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for copy_id, path, run_id in connection.execute(query.group_by(runs.c.copy_id, runs.c.path)):
        if path in paths:
            found[copy_id][path] = run_id
    return found


def account_of(connection: Connection, run_id: int) -> Account:
    return details.account(connection, row_of(connection, run_id))


def snapshot_of(connection: Connection, run_id: int) -> Snapshot | None:
    row = row_of(connection, run_id)
    return blobs.get_snapshot(connection, row.snapshot) if row.snapshot else None


def last_deep_pass(connection: Connection, copy_id: int) -> int | None:
    passed = sa.select(depths.c.passed_at).where(depths.c.copy_id == copy_id, depths.c.depth != Depth.STAT)
    query = sa.select(runs.c.id).where(runs.c.copy_id == copy_id, runs.c.finished_at.in_(passed), runs.c.deep)
    run_id: int | None = connection.scalar(query.order_by(runs.c.id.desc()).limit(1))
    return run_id


def around(connection: Connection, copy_id: int, moment: datetime) -> tuple[Run | None, Run | None, bool]:
    """The deep runs on either side of a moment, and whether a failure was open at any run from one to the other.

    A later pass counts only once every file has been read since.
    """
    own = _FINISHED.where(runs.c.copy_id == copy_id)
    telling = own.where(runs.c.deep, ~runs.c.partial, runs.c.status != Status.INCONCLUSIVE).limit(1)
    before = connection.execute(telling.where(runs.c.finished_at <= moment).order_by(runs.c.finished_at.desc())).first()
    later = (runs.c.finished_at > moment, runs.c.started_at >= moment)
    after = connection.execute(telling.where(*later).order_by(runs.c.finished_at)).first()
    if after and after.status == Status.PASSED:
        first_read = sa.select(sa.func.min(runs.c.finished_at)).where(runs.c.copy_id == copy_id, runs.c.deep, *later)
        read_anew = sa.func.coalesce(runs.c.oldest_read_at, runs.c.finished_at) >= connection.scalar(first_read)
        vouching = telling.where(*later, read_anew, runs.c.status == Status.PASSED)
        after = connection.execute(vouching.order_by(runs.c.finished_at)).first()
    failure = None
    if before and after:
        between = own.where(runs.c.finished_at.between(before.finished_at, after.finished_at))
        failure = connection.execute(between.where(runs.c.standing == Status.FAILED).limit(1)).first()
    earlier, following = (_built(connection, [row])[0] if row else None for row in (before, after))
    return earlier, following, bool(failure)


def with_fingerprint(connection: Connection, dataset: str, start: str) -> dict[str, int]:
    """For each fingerprint that starts so, its latest run at the deepest depth, at any site."""
    query = _STATES.where(copies.c.dataset == dataset, runs.c.fingerprint.startswith(start))
    rows = connection.execute(query.order_by(runs.c.depth == Depth.PIPELINE, runs.c.id))
    return {row.fingerprint: row.id for row in rows}


def state_at(connection: Connection, copy_id: int, moment: datetime) -> RunRow | None:
    query = _STATES.where(runs.c.copy_id == copy_id, runs.c.finished_at <= moment)
    return connection.execute(query.order_by(runs.c.finished_at.desc()).limit(1)).first()


def first_state(connection: Connection, copy_id: int) -> RunRow | None:
    return connection.execute(_STATES.where(runs.c.copy_id == copy_id).order_by(runs.c.finished_at).limit(1)).first()
