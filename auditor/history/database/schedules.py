"""Schedules in the database. Due times follow from what is stored, so a restart loses nothing."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core import text
from auditor.core.clock import SKEW
from auditor.core.spec import DatasetSpec
from auditor.core.vocabulary import Depth
from auditor.history.database import copies, queue, tables
from auditor.history.database.database import clock
from auditor.history.database.tables import depths, runs
from auditor.rules.schedule import Schedule, closed_for

_OVERDUE_CYCLES = 1.25  # so that catching up on a short outage raises no second alarm


def schedule_of(row: Any) -> Schedule | None:
    return Schedule(row.expression, row.timezone, row.since) if row.expression else None


def sync(connection: Connection, copy_id: int, spec: DatasetSpec) -> dict[Depth, Schedule]:
    """Stores an entry's schedules and returns them. An unchanged schedule keeps its start time."""
    now, schedules = clock(connection), {}
    for depth, row in copies.depth_rows(connection, copy_id).items():
        expression, slack = spec.schedule.get(depth), closed_for(spec.window) if depth.deep else 0.0
        since = row.since if (row.expression, row.timezone) == (expression, spec.timezone) else now
        if (since, slack) != (row.since, row.slack):
            copies.update_depth(
                connection, copy_id, depth, expression=expression, timezone=spec.timezone, since=since, slack=slack
            )
        if spec.cycle != row.cycle:
            copies.update_depth(connection, copy_id, depth, cycle=spec.cycle, cycle_since=now)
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
    copies.update_depth(connection, copy.id, depth, last_slot=slot)
    queue.enqueue(connection, copy.id, depth, "schedule", slot)
    return True


def record_run(
    connection: Connection, copy_id: int, depth: Depth, run_id: int, finished_at: datetime, passed: bool
) -> None:
    date_back(connection, copy_id, finished_at)
    values = {"run_id": run_id, "finished_at": finished_at}
    if passed:
        values["passed_at"] = finished_at
    copies.update_depth(connection, copy_id, depth, **values)
    refresh_overdue(connection, copy_id)


def date_back(connection: Connection, copy_id: int, moment: datetime) -> None:
    """Puts the latest runs that are dated in the future just before this moment, in their order."""
    limit = max(clock(connection), moment) + SKEW
    ahead = sa.select(depths.c.depth).where(depths.c.copy_id == copy_id, depths.c.finished_at > limit)
    for place, depth in enumerate(connection.scalars(ahead.order_by(depths.c.finished_at.desc())).all(), 1):
        copies.update_depth(connection, copy_id, Depth(depth), finished_at=moment - timedelta(microseconds=place))


def _overdue_after(row: Any, audits: Iterable[datetime | None]) -> datetime:
    schedule = Schedule(row.expression, row.timezone, row.since)
    last = max((each for each in audits if each and each >= schedule.since), default=None)
    return schedule.overdue_at(last) + timedelta(seconds=row.slack or 0)


def _overdue_times(connection: Connection, copy_id: int) -> Iterator[datetime]:
    """Yields the times at which schedules become overdue. Cached results do not count as a fresh read."""
    rows = copies.depth_rows(connection, copy_id)
    latest = sa.select(runs.c.id, runs.c.oldest_read_at).where(runs.c.id.in_([each.run_id for each in rows.values()]))
    read_since = {run.id: run.oldest_read_at for run in connection.execute(latest)}
    for depth, row in ((depth, row) for depth, row in rows.items() if row.expression):
        audits = [each for other, each in rows.items() if other.covers(depth) and each.finished_at]
        yield _overdue_after(row, (each.finished_at for each in audits))
        if not depth.deep:
            continue
        cycle, since = row.cycle, row.cycle_since or row.since
        oldest = (min(read_since.get(each.run_id) or each.finished_at, each.finished_at) for each in audits)
        all_read_at = max((*oldest, min(since, clock(connection))))
        yield max(_overdue_after(row, [all_read_at]), all_read_at + timedelta(seconds=(cycle or 0) * _OVERDUE_CYCLES))


def refresh_overdue(connection: Connection, copy_id: int) -> None:
    copies.update(connection, copy_id, overdue_at=min(_overdue_times(connection, copy_id), default=None))


def _are_ahead(connection: Connection) -> sa.ColumnElement[bool]:
    limit = max(clock(connection), text.now()) + SKEW
    return sa.or_(*(column > limit for column in depths.c["since", "last_slot", "finished_at"]))


def ahead_of_the_clock(connection: Connection, site: str | None = None) -> list[int]:
    """The copies with times in the future, as after a clock was wrong."""
    query = sa.select(depths.c.copy_id).join(tables.copies).where(_are_ahead(connection), ~tables.copies.c.retired)
    return sorted(set(connection.scalars(query.where(tables.copies.c.site == site) if site else query)))


def set_right(connection: Connection, copy_id: int) -> None:
    """Each schedule that has a time in the future runs now, and goes on from here. The history keeps its dates."""
    copies.locked(connection, copy_id)
    now, own = clock(connection), depths.c.copy_id == copy_id
    for row in connection.execute(sa.select(depths).where(own, _are_ahead(connection))).all():
        copies.update_depth(connection, copy_id, row.depth, since=row.since and min(row.since, now), last_slot=now)
        if row.expression:
            queue.enqueue(connection, copy_id, Depth(row.depth), "schedule")
    # Those slots will come round again, and each may be stored only once.
    connection.execute(sa.update(runs).where(runs.c.copy_id == copy_id, runs.c.slot > now).values(slot=None))
    date_back(connection, copy_id, now)
    refresh_overdue(connection, copy_id)
