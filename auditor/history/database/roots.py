"""What has been told of the new data under each root."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.history.database.database import clock
from auditor.history.database.tables import roots


def last_told_at(connection: Connection, site: str) -> datetime | None:
    moment: datetime | None = connection.scalar(sa.select(sa.func.max(roots.c.told_at)).where(roots.c.site == site))
    return moment


def told(connection: Connection, site: str, root: str) -> set[str]:
    return set(connection.scalar(sa.select(roots.c.told).filter_by(site=site, path=root)) or ())


def note_told(connection: Connection, site: str, root: str, paths: Collection[str]) -> None:
    connection.execute(sa.delete(roots).filter_by(site=site, path=root))
    connection.execute(sa.insert(roots).values(site=site, path=root, told=sorted(paths), told_at=clock(connection)))
