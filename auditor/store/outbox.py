"""Messages wait here until they are known to be sent."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.model.alert import Message
from auditor.model.plain import from_plain, to_plain
from auditor.store.database import clock
from auditor.store.tables import outbox

_SENDING = timedelta(minutes=2)
_FIRST_PAUSE, _LONGEST_PAUSE, _PAUSE_AFTER_REFUSAL = 2, 300, 3600
_UNSENT = outbox.c.sent_at.is_(None)


@dataclass(frozen=True)
class Letter:
    id: int
    recipient: str
    attempts: int
    message: Message


def add(connection: Connection, site: str, recipient: str, thread: str, message: Message) -> None:
    values = {"site": site, "recipient": recipient, "thread": thread, "message": to_plain(message)}
    connection.execute(
        sa.insert(outbox).values(**values, created_at=message.created_at, next_attempt_at=message.created_at)
    )


def retry_now(connection: Connection, site: str) -> None:
    waiting = sa.update(outbox).where(_UNSENT, outbox.c.site == site, outbox.c.daemon.is_(None))
    connection.execute(waiting.values(next_attempt_at=clock(connection)))


def abandon(connection: Connection, site: str, recipients: Collection[str]) -> list[Any]:
    """Drops, and returns, the messages that failed for an address which has since left the registry."""
    gone = (_UNSENT, outbox.c.site == site, outbox.c.error.is_not(None), outbox.c.recipient.not_in(recipients))
    rows = connection.execute(sa.select(outbox).where(*gone)).all()
    connection.execute(sa.delete(outbox).where(outbox.c.id.in_([row.id for row in rows])))
    return list(rows)


def due(connection: Connection, site: str) -> list[Letter]:
    """A recovery must not overtake its alarm, so each thread offers a recipient only its oldest message."""
    oldest = (
        sa.select(sa.func.min(outbox.c.id))
        .where(_UNSENT, outbox.c.site == site)
        .group_by(outbox.c.recipient, outbox.c.thread)
    )
    query = sa.select(outbox).where(outbox.c.id.in_(oldest), outbox.c.next_attempt_at <= clock(connection))
    rows = connection.execute(query.order_by(outbox.c.id))
    return [Letter(row.id, row.recipient, row.attempts, from_plain(Message, row.message)) for row in rows]


def take(connection: Connection, letter: Letter, daemon: str) -> bool:
    free = sa.update(outbox).where(outbox.c.id == letter.id, outbox.c.attempts == letter.attempts, _UNSENT)
    taken = free.values(attempts=letter.attempts + 1, daemon=daemon, next_attempt_at=clock(connection) + _SENDING)
    return connection.execute(taken).rowcount == 1


def settle(connection: Connection, letter: Letter, error: str | None, *, permanent: bool = False) -> None:
    """Even a refused message is tried again, as someone may mend the cause."""
    now = clock(connection)
    pause = _PAUSE_AFTER_REFUSAL if permanent else min(_LONGEST_PAUSE, _FIRST_PAUSE << min(letter.attempts, 20))
    values = {"next_attempt_at": now + timedelta(seconds=pause)} if error else {"sent_at": now}
    connection.execute(sa.update(outbox).where(outbox.c.id == letter.id).values(**values, daemon=None, error=error))


def undelivered(connection: Connection, site: str | None = None) -> list[dict[str, Any]]:
    query = sa.select(*outbox.c["site", "recipient", "created_at", "attempts", "error"]).where(_UNSENT)
    rows = connection.execute(query.where(outbox.c.site == site) if site else query).mappings()
    return sorted((dict(row) for row in rows), key=lambda row: row["created_at"])
