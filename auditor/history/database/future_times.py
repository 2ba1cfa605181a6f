"""Repairs schedules after the clock was ahead. The history keeps its dates."""

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core import text
from auditor.core.clock import SKEW
from auditor.core.vocabulary import Depth
from auditor.history.database import copies, queue, schedules, tables
from auditor.history.database.database import clock
from auditor.history.database.tables import depths, runs


def _are_ahead(connection: Connection) -> sa.ColumnElement[bool]:
    limit = max(clock(connection), text.now()) + SKEW
    return sa.or_(*(column > limit for column in depths.c["since", "last_slot", "finished_at"]))


def copy_ids(connection: Connection, site: str | None = None) -> list[int]:
    query = sa.select(depths.c.copy_id).join(tables.copies).where(_are_ahead(connection), ~tables.copies.c.retired)
    return sorted(set(connection.scalars(query.where(tables.copies.c.site == site) if site else query)))


def set_right(connection: Connection, copy_id: int) -> None:
    """Each schedule that has a time in the future runs now, and goes on from here."""
    copies.locked(connection, copy_id)
    now, own = clock(connection), depths.c.copy_id == copy_id
    for row in connection.execute(sa.select(depths).where(own, _are_ahead(connection))).all():
        values = {"since": row.since and min(row.since, now), "last_slot": now}
        connection.execute(sa.update(depths).where(own, depths.c.depth == row.depth).values(values))
        if row.expression:
            queue.enqueue(connection, copy_id, Depth(row.depth), "schedule")
    # Those slots will come round again, and each may be stored only once.
    connection.execute(sa.update(runs).where(runs.c.copy_id == copy_id, runs.c.slot > now).values(slot=None))
    schedules.date_back(connection, copy_id, now)
    schedules.refresh_overdue(connection, copy_id)
