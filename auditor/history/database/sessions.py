"""Sessions of the dashboard that were ended before their time."""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.history.database.database import clock, insert_new
from auditor.history.database.tables import ended_sessions

_KEPT_LONGER = timedelta(days=1)  # a dashboard's clock may be behind the database's


def end(connection: Connection, session_id: str, expires_at: datetime) -> None:
    connection.execute(sa.delete(ended_sessions).where(ended_sessions.c.expires_at < clock(connection) - _KEPT_LONGER))
    connection.execute(insert_new(connection, ended_sessions), {"id": session_id, "expires_at": expires_at})


def has_ended(connection: Connection, session_id: str) -> bool:
    return bool(connection.scalar(sa.select(ended_sessions.c.id).where(ended_sessions.c.id == session_id)))
