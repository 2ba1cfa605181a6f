"""The baselines of a copy. The newest is the current one."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.snapshot import Snapshot
from auditor.history.database import blobs, copies
from auditor.history.database.database import clock, insert_row
from auditor.history.database.rows import Baseline, Copy
from auditor.history.database.tables import baselines


def current(connection: Connection, copy: Copy) -> Baseline | None:
    return connection.execute(sa.select(baselines).where(baselines.c.id == copy.baseline_id)).first()


def as_of(connection: Connection, copy_id: int, run_id: int) -> Baseline | None:
    """The newest baseline made from this run or an earlier one."""
    query = sa.select(baselines).where(baselines.c.copy_id == copy_id, baselines.c.run_id <= run_id)
    return connection.execute(query.order_by(baselines.c.id.desc())).first()


def last_accepted(connection: Connection, copy_id: int) -> Baseline | None:
    query = sa.select(baselines).filter_by(copy_id=copy_id, origin="accepted")
    return connection.execute(query.order_by(baselines.c.id.desc()).limit(1)).first()


def inherit(connection: Connection, copy_id: int, baseline_id: int) -> None:
    """Copies another baseline, and makes that the current one."""
    if row := connection.execute(sa.select(baselines).where(baselines.c.id == baseline_id)).mappings().first():
        add(connection, copy_id, **{name: row[name] for name in row if name not in ("id", "copy_id")})


def snapshot(connection: Connection, copy: Copy, *, with_splits: bool = True) -> Snapshot | None:
    row = current(connection, copy)
    return blobs.get_snapshot(connection, row.snapshot, with_splits=with_splits) if row else None


def add(connection: Connection, copy_id: int, **values: Any) -> None:
    """Adds a baseline, and makes it the current one."""
    added = insert_row(connection, baselines, copy_id=copy_id, **{"created_at": clock(connection)} | values)
    copies.update(connection, copy_id, baseline_id=added)


def revise(connection: Connection, baseline_id: int, digest: str, fingerprint: str | None) -> None:
    own = sa.update(baselines).where(baselines.c.id == baseline_id)
    connection.execute(own.values(snapshot=digest, fingerprint=fingerprint))


def of_copy(connection: Connection, copy_id: int, limit: int) -> list[dict[str, Any]]:
    query = sa.select(baselines).where(baselines.c.copy_id == copy_id).order_by(baselines.c.id.desc()).limit(limit)
    shown = ("run_id", "origin", "created_at", "accepted_by", "reason", "fingerprint")
    return [{name: row[name] for name in shown} for row in connection.execute(query).mappings()]
