"""Questions to the gate that wait for a site's daemon."""

import uuid
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.history.database.database import clock
from auditor.history.database.tables import gate_requests


def add(connection: Connection, site: str, question: Any, seconds: float) -> str:
    now, request_id = clock(connection), uuid.uuid4().hex
    connection.execute(sa.delete(gate_requests).where(gate_requests.c.expires_at < now))
    expires_at = now + timedelta(seconds=seconds)
    connection.execute(
        sa.insert(gate_requests).values(id=request_id, site=site, question=question, expires_at=expires_at)
    )
    return request_id


def waiting(connection: Connection, site: str) -> dict[str, Any]:
    query = sa.select(gate_requests.c.id, gate_requests.c.question).filter_by(site=site, taken=False)
    return {row.id: row.question for row in connection.execute(query)}


def take(connection: Connection, request_id: str) -> bool:
    """False if another daemon of the site was quicker."""
    untaken = sa.update(gate_requests).filter_by(id=request_id, taken=False)
    return bool(connection.execute(untaken.values(taken=True)).rowcount)


def give_reply(connection: Connection, request_id: str, reply: Any) -> None:
    connection.execute(sa.update(gate_requests).filter_by(id=request_id).values(reply=reply))


def reply_to(connection: Connection, request_id: str) -> Any:
    return connection.scalar(sa.select(gate_requests.c.reply).filter_by(id=request_id))
