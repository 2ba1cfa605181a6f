"""Folds one copy's rows into another's."""

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.history.database import copies, incidents, queue, row_hashes, tables
from auditor.history.database.incidents import OPEN
from auditor.history.database.rows import Copy
from auditor.history.database.tables import baselines, depths, runs


def merge(connection: Connection, old: Copy, new: Copy) -> None:
    """Moves the old copy's rows to the new one, and deletes it. Where only one value can exist, the new one wins."""
    queue.drop(connection, old.id)
    connection.execute(sa.update(runs).where(runs.c.copy_id == old.id).values(copy_id=new.id, slot=None))
    connection.execute(sa.update(baselines).where(baselines.c.copy_id == old.id).values(copy_id=new.id))
    row_hashes.inherit(connection, new.id, old.id)
    table = tables.incidents
    taken = connection.scalars(sa.select(table.c.kind).where(OPEN, table.c.copy_id == new.id)).all()
    incidents.retire(connection, old.id, f"It goes on under the name {new.dataset}.", taken)
    connection.execute(sa.update(table).where(table.c.copy_id == old.id).values(copy_id=new.id))
    for depth, row in copies.depth_rows(connection, old.id).items():
        own = sa.update(depths).where(depths.c.copy_id == new.id, depths.c.depth == depth)
        connection.execute(own.where(depths.c.run_id.is_(None)).values(run_id=row.run_id, finished_at=row.finished_at))
        connection.execute(own.where(depths.c.passed_at.is_(None)).values(passed_at=row.passed_at))
    if old.paused_until and not new.paused_until:
        copies.pause(connection, new.id, old.paused_until, old.pause_reason)
    copies.update(connection, new.id, retired=False, retirement_unnotified=False)
    connection.execute(sa.delete(tables.copies).where(tables.copies.c.id == old.id))


def forget_latest_runs(connection: Connection, copy_id: int) -> None:
    """Unlinks the latest runs, so that neither the gate nor `accept` uses them. They stay in the history."""
    connection.execute(sa.update(depths).where(depths.c.copy_id == copy_id).values(run_id=None))
