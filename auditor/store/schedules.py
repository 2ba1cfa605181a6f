"""Schedules in the database. Due times follow from what is stored, so a restart loses nothing."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.config.schedule import Schedule, closed_for
from auditor.model.clock import SKEW
from auditor.model.spec import DatasetSpec
from auditor.model.vocabulary import Depth
from auditor.store import copies, queue
from auditor.store.database import clock
from auditor.store.tables import depths


def schedule_of(row: Any) -> Schedule | None:
    return Schedule(row.expression, row.timezone, row.since) if row.expression else None


def _update(connection: Connection, copy_id: int, depth: Depth, **values: Any) -> None:
    connection.execute(sa.update(depths).where(depths.c.copy_id == copy_id, depths.c.depth == depth).values(values))


def sync(connection: Connection, copy_id: int, spec: DatasetSpec) -> dict[Depth, Schedule]:
    """An unchanged schedule keeps its rhythm."""
    now, schedules = clock(connection), {}
    for depth, row in copies.depth_rows(connection, copy_id).items():
        expression, slack = spec.schedule.get(depth), closed_for(spec.window) if depth.deep else 0.0
        since = row.since if (row.expression, row.timezone) == (expression, spec.timezone) else now
        if (since, slack) != (row.since, row.slack):
            _update(connection, copy_id, depth, expression=expression, timezone=spec.timezone, since=since, slack=slack)
        if expression:
            schedules[depth] = Schedule(expression, spec.timezone, since)
    refresh_overdue(connection, copy_id)
    return schedules


def clear(connection: Connection, copy_id: int) -> None:
    connection.execute(sa.update(depths).where(depths.c.copy_id == copy_id).values(expression=None))


def fire(connection: Connection, dataset: str, site: str, depth: Depth, slot: datetime) -> bool:
    """Queues a slot, unless it or a later one has fired on any host."""
    copy = copies.at(connection, dataset, site)
    if copy is None or copies.locked(connection, copy.id).retired:
        return False
    last = copies.depth_rows(connection, copy.id)[depth].last_slot
    if last and last >= slot:
        return False
    _update(connection, copy.id, depth, last_slot=slot)
    queue.enqueue(connection, copy.id, depth, "schedule", slot)
    return True


def record_run(
    connection: Connection, copy_id: int, depth: Depth, run_id: int, finished_at: datetime, passed: bool
) -> None:
    date_back(connection, copy_id, finished_at)
    values = {"run_id": run_id, "finished_at": finished_at}
    if passed:
        values["passed_at"] = finished_at
    _update(connection, copy_id, depth, **values)
    refresh_overdue(connection, copy_id)


def date_back(connection: Connection, copy_id: int, moment: datetime) -> None:
    """Puts the latest runs that are dated in the future just before this moment, in their order."""
    limit = max(clock(connection), moment) + SKEW
    ahead = sa.select(depths.c.depth).where(depths.c.copy_id == copy_id, depths.c.finished_at > limit)
    for place, depth in enumerate(connection.scalars(ahead.order_by(depths.c.finished_at.desc())).all(), 1):
        _update(connection, copy_id, Depth(depth), finished_at=moment - timedelta(microseconds=place))


def _overdue_at(depth: Depth, rows: Mapping[Depth, Any]) -> datetime | None:
    if not (schedule := schedule_of(rows[depth])):
        return None
    audits = [row.finished_at for other, row in rows.items() if other.covers(depth) and row.finished_at]
    last = max((each for each in audits if each >= schedule.since), default=None)
    return schedule.overdue_at(last) + timedelta(seconds=rows[depth].slack or 0)


def refresh_overdue(connection: Connection, copy_id: int) -> None:
    rows = copies.depth_rows(connection, copy_id)
    copies.update(
        connection, copy_id, overdue_at=min(filter(None, (_overdue_at(depth, rows) for depth in rows)), default=None)
    )
