"""Which daemons are alive."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.clock import has_elapsed
from auditor.history.database.database import clock, insert_new
from auditor.history.database.tables import UNFINISHED, daemons, outbox, runs

SILENT_AFTER = timedelta(seconds=90)


def beat(connection: Connection, name: str, site: str, host: str, pid: int, *, stopped: bool = False) -> None:
    now = clock(connection)
    connection.execute(
        insert_new(connection, daemons), {"name": name, "site": site, "host": host, "pid": pid, "seen_at": now}
    )
    connection.execute(sa.update(daemons).where(daemons.c.name == name).values(seen_at=now, stopped=stopped))


def take_over(connection: Connection, site: str, host: str, is_gone: Callable[[int], bool]) -> None:
    """Frees what dead daemons of this host held, without waiting for their leases to lapse."""
    now = clock(connection)
    for row in connection.execute(sa.select(daemons).where(daemons.c.site == site)).all():
        if row.stopped or has_elapsed(SILENT_AFTER, row.seen_at, now) or (row.host == host and is_gone(row.pid)):
            held = sa.update(runs).where(UNFINISHED, runs.c.daemon == row.name, runs.c.state == "running")
            connection.execute(held.values(state="queued", daemon=None, lease_until=None))
            connection.execute(sa.update(outbox).where(outbox.c.daemon == row.name).values(daemon=None))
            connection.execute(sa.delete(daemons).where(daemons.c.name == row.name))


def by_site(connection: Connection) -> list[dict[str, Any]]:
    now, sites = clock(connection), dict[str, dict[str, Any]]()
    for row in connection.execute(sa.select(daemons).order_by(daemons.c.stopped.desc(), daemons.c.seen_at)):
        alive = not (row.stopped or has_elapsed(SILENT_AFTER, row.seen_at, now))
        if alive or not sites.get(row.site, {}).get("alive"):
            sites[row.site] = {"site": row.site, "host": row.host, "seen_at": row.seen_at, "alive": alive}
    return list(sites.values())


def lock(connection: Connection, site: str) -> None:
    own = sa.select(daemons.c.name).where(daemons.c.site == site).order_by(daemons.c.name)
    connection.execute(own.with_for_update())
