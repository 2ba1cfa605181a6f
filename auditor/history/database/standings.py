"""Gathers the runs that a copy's present state rests on. They are few, however long its history is."""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.clock import is_future
from auditor.core.standing import Standing, Witness
from auditor.core.vocabulary import Status
from auditor.history.database import history
from auditor.history.database.copies import problems_of
from auditor.history.database.rows import Copy
from auditor.history.database.tables import PARTIAL, copies, depths, runs, splits


def of_copy(connection: Connection, copy: Copy) -> Standing:
    """A copy's current state, with findings and profiles."""
    return of_copies(connection, [copy], whole=True)[copy.id]


def of_copies(connection: Connection, wanted: Sequence[Copy], *, whole: bool = False) -> dict[int, Standing]:
    problems, run_ids = {copy.id: problems_of(copy) for copy in wanted}, run_ids_of(connection, wanted)
    every = [run_id for own in run_ids.values() for run_id in own if run_id]
    found = history.by_ids(connection, every, whole=whole)
    partial = set(connection.scalars(sa.select(runs.c.id).where(runs.c.id.in_(every), runs.c.partial)))
    return {
        copy_id: Standing(
            _oldest_first([Witness(found[each], each in partial) for each in own if each in found]), problems[copy_id]
        )
        for copy_id, own in run_ids.items()
    }


def run_ids_of(connection: Connection, wanted: Sequence[Copy]) -> dict[int, set[int | None]]:
    run_ids = {copy.id: {copy.run_id, *(each["run_id"] for each in copy.problems)} for copy in wanted}
    for copy_id, run_id in (*_latest_whole(connection, list(run_ids)), *_latest_partial(connection, list(run_ids))):
        run_ids[copy_id].add(run_id)
    return run_ids


def _latest_whole(connection: Connection, copy_ids: Sequence[int]) -> Iterable[tuple[int, int | None]]:
    """The latest run of all splits at each depth and, if that was inconclusive, the last conclusive one."""
    latest = sa.select(*depths.c["copy_id", "depth", "run_id"], runs.c.status).join(runs, runs.c.id == depths.c.run_id)
    for row in connection.execute(latest.where(depths.c.copy_id.in_(copy_ids))).all():
        yield row.copy_id, row.run_id
        if row.status == Status.INCONCLUSIVE:
            alike = sa.select(runs.c.id).where(
                runs.c.copy_id == row.copy_id, runs.c.depth == row.depth, ~runs.c.partial
            )
            conclusive = alike.where(runs.c.status != Status.INCONCLUSIVE).order_by(runs.c.finished_at.desc())
            yield row.copy_id, connection.scalar(conclusive.limit(1))


def _latest_partial(connection: Connection, copy_ids: Sequence[int]) -> Iterable[tuple[int, int]]:
    """The latest partial run of each split at each depth. Skips runs at another path, also stored as partial."""
    query = sa.select(runs.c.copy_id, sa.func.max(runs.c.id)).select_from(runs.join(splits).join(copies))
    own = query.where(PARTIAL, runs.c.copy_id.in_(copy_ids), runs.c.path == copies.c.path)
    return [(row[0], row[1]) for row in connection.execute(own.group_by(runs.c.copy_id, runs.c.depth, splits.c.name))]


def _oldest_first(witnesses: Sequence[Witness]) -> list[Witness]:
    if any(is_future(each.run.finished_at) for each in witnesses):
        return sorted(witnesses, key=lambda each: each.run.id or 0)
    return sorted(witnesses, key=lambda each: each.run.finished_at)
