"""The run queue. A run is held on a lease, whose attempt number fences off whoever held the run before."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.clock import SKEW
from auditor.core.observation import Observation
from auditor.core.plain import from_plain, to_plain
from auditor.core.vocabulary import Depth
from auditor.history.database.copies import locked
from auditor.history.database.database import clock, insert_new, insert_row
from auditor.history.database.tables import UNFINISHED, checkpoints, copies, runs

LEASE = timedelta(seconds=30)


@dataclass(frozen=True)
class Lease:
    run_id: int
    attempt: int
    copy_id: int
    dataset: str
    depth: Depth
    started_by: str
    started_at: datetime | None
    crashes: int = 0  # attempts in a row that ended abruptly, and finished no shard

    @property
    def is_awaited(self) -> bool:
        """Whether a person waits for the run, so that it waits neither for the window nor for writers."""
        return self.started_by in ("request", "check")


def enqueue(connection: Connection, copy_id: int, depth: Depth, started_by: str, slot: datetime | None = None) -> int:
    """Queues a run, or reuses a waiting one, which then reads as much as any of those who asked needs. Returns its id.

    A `check` is kept separate: it reads only what has changed, but does not wait for the window.
    """
    locked(connection, copy_id)
    alike = runs.c.started_by.in_(("check", "request")) if started_by == "check" else runs.c.started_by != "check"
    waiting = sa.select(runs.c.id, runs.c.started_by).where(
        UNFINISHED, runs.c.copy_id == copy_id, runs.c.depth == depth, runs.c.state == "queued", alike
    )
    if row := connection.execute(waiting.where(runs.c.attempt == 0)).first():
        if started_by == "request" or (started_by, row.started_by) == ("schedule", "change"):
            connection.execute(sa.update(runs).where(runs.c.id == row.id).values(started_by=started_by))
        return int(row.id)
    values = {
        "copy_id": copy_id,
        "depth": depth,
        "deep": depth.deep,
        "state": "queued",
        "started_by": started_by,
        "slot": slot,
    }
    return insert_row(connection, runs, **values)


def enqueue_listings(connection: Connection, copy_ids: Iterable[int], started_by: str) -> int:
    """Queues `stat` runs and returns the newest run's id. It locks no copy, so it may queue a duplicate."""
    waiting = sa.select(runs.c.copy_id).where(UNFINISHED, ~runs.c.deep, runs.c.state == "queued")
    values = {"depth": Depth.STAT, "deep": False, "state": "queued", "started_by": started_by}
    if wanted := sorted(set(copy_ids).difference(connection.scalars(waiting))):
        connection.execute(sa.insert(runs), [{"copy_id": copy_id, **values} for copy_id in wanted])
    return connection.scalar(sa.select(sa.func.max(runs.c.id))) or 0


def has_listings_pending(connection: Connection, site: str) -> bool:
    query = sa.select(runs.c.id).join(copies).where(UNFINISHED, ~runs.c.deep, copies.c.site == site)
    return bool(connection.scalar(query.limit(1)))


def pending_depths(connection: Connection, copy_id: int) -> set[Depth]:
    return set(map(Depth, connection.scalars(sa.select(runs.c.depth).where(UNFINISHED, runs.c.copy_id == copy_id))))


def drop(connection: Connection, copy_id: int) -> None:
    connection.execute(sa.delete(runs).where(UNFINISHED, runs.c.copy_id == copy_id))


def unfinished(connection: Connection, site: str | None = None) -> list[Any]:
    query = sa.select(runs, copies.c.dataset, copies.c.site).join(copies).where(UNFINISHED)
    rows = connection.execute(query.where(copies.c.site == site) if site else query).all()
    return sorted(rows, key=lambda row: row.id)


def available(connection: Connection, site: str, allowed: Callable[[Lease], bool]) -> list[Lease]:
    """The runs that can start, oldest first: one deep and one `stat` per copy. A lapsed lease keeps its run's slot."""
    now, rows = clock(connection), unfinished(connection, site)
    holders = {(row.copy_id, row.deep): row for row in rows if row.state == "running"}
    found: dict[tuple[int, bool], Lease] = {}
    for row in rows:
        holder = holders.get((row.copy_id, row.deep))
        if holder is None or (holder is row and not _is_held(row.lease_until, now)):
            depth, crashes = Depth(row.depth), row.crashes or 0
            lease = Lease(
                row.id, row.attempt + 1, row.copy_id, row.dataset, depth, row.started_by, row.started_at, crashes
            )
            if allowed(lease):
                found.setdefault((row.copy_id, row.deep), lease)
    return list(found.values())


def exists(connection: Connection, run_id: int) -> bool:
    """Whether the run still exists. Retiring a dataset drops its queued runs, and a rename drops its copy too."""
    return bool(connection.scalar(sa.select(runs.c.id).where(runs.c.id == run_id)))


def _is_held(until: datetime, now: datetime) -> bool:
    """Whether a lease is valid. One that ends too far ahead came from a wrong clock, and is not."""
    return now <= until <= now + LEASE + SKEW


def take(connection: Connection, lease: Lease, daemon: str) -> bool:
    """Tries to take the lease. The attempt counts as a crash until it ends in another way."""
    if not exists(connection, lease.run_id):
        return False
    locked(connection, lease.copy_id)
    now = clock(connection)
    lane = sa.select(runs).where(UNFINISHED, runs.c.copy_id == lease.copy_id, runs.c.deep == lease.depth.deep)
    holder = connection.execute(lane.where(runs.c.state == "running")).first()
    if holder and (holder.id != lease.run_id or _is_held(holder.lease_until, now)):
        return False
    mine = sa.update(runs).where(runs.c.id == lease.run_id, runs.c.attempt == lease.attempt - 1, runs.c.state != "done")
    values = {"state": "running", "attempt": lease.attempt, "daemon": daemon, "lease_until": now + LEASE}
    values |= {"started_at": lease.started_at or now, "crashes": lease.crashes + 1}
    return connection.execute(mine.where(runs.c.started_by == lease.started_by).values(values)).rowcount == 1


def update_held(connection: Connection, lease: Lease, **values: Any) -> bool:
    """Updates a leased run. Returns False if the lease was lost."""
    held = sa.update(runs).where(runs.c.id == lease.run_id, runs.c.attempt == lease.attempt, runs.c.state == "running")
    return connection.execute(held.values(values)).rowcount == 1


def renew(connection: Connection, lease: Lease, done: int, total: int, finished: Mapping[str, Observation]) -> bool:
    if not update_held(connection, lease, lease_until=clock(connection) + LEASE, bytes_done=done, bytes_total=total):
        return False
    if rows := [{"run_id": lease.run_id, "key": key, "observation": to_plain(seen)} for key, seen in finished.items()]:
        connection.execute(insert_new(connection, checkpoints), rows)
        update_held(connection, lease, crashes=0)
    return True


def hand_back(connection: Connection, lease: Lease) -> None:
    update_held(connection, lease, state="queued", daemon=None, lease_until=None, crashes=0)


def checkpoints_of(connection: Connection, run_id: int) -> dict[str, Observation]:
    rows = connection.execute(sa.select(checkpoints).where(checkpoints.c.run_id == run_id))
    return {row.key: from_plain(Observation, row.observation) for row in rows}
