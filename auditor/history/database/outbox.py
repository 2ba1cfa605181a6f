"""Messages wait here until they are known to be sent."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.alert import Message
from auditor.core.clock import SKEW
from auditor.core.plain import from_plain, to_plain
from auditor.history.database.database import clock
from auditor.history.database.tables import copies, incidents, outbox

_SENDING = timedelta(minutes=2)
_FIRST_PAUSE, _LONGEST_PAUSE, _PAUSE_AFTER_REFUSAL = 2, 300, 3600
_UNSENT = outbox.c.sent_at.is_(None)
_STEPS_ASIDE = "; later messages do not wait for it"  # ends the stored error


@dataclass(frozen=True)
class Letter:
    id: int
    recipient: str
    thread: str
    attempts: int
    message: Message
    steps_aside: bool


def _letters(connection: Connection, *conditions: Any) -> list[Letter]:
    rows = connection.execute(sa.select(outbox).where(_UNSENT, *conditions).order_by(outbox.c.id))
    return [
        Letter(
            row.id,
            row.recipient,
            row.thread,
            row.attempts,
            from_plain(Message, row.message),
            steps_aside=(row.error or "").endswith(_STEPS_ASIDE) and not row.daemon,
        )
        for row in rows
    ]


def add(connection: Connection, site: str, recipient: str, thread: str, message: Message) -> None:
    values = {"site": site, "recipient": recipient, "thread": thread, "message": to_plain(message)}
    connection.execute(
        sa.insert(outbox).values(**values, created_at=message.created_at, next_attempt_at=message.created_at)
    )


def drop(connection: Connection, letter: Letter) -> None:
    connection.execute(sa.delete(outbox).where(outbox.c.id == letter.id))


def retry_now(connection: Connection, site: str) -> None:
    waiting = sa.update(outbox).where(_UNSENT, outbox.c.site == site, outbox.c.daemon.is_(None))
    connection.execute(waiting.values(next_attempt_at=clock(connection)))


def abandon(connection: Connection, site: str, recipients: Collection[str]) -> list[Letter]:
    """Drops, and returns, the messages that failed for an address which has since left the registry."""
    gone = (outbox.c.site == site, outbox.c.error.is_not(None), outbox.c.recipient.not_in(recipients))
    letters = [each for each in _letters(connection, *gone) if not each.message.is_farewell]
    for letter in letters:
        drop(connection, letter)
    return letters


def due(connection: Connection, site: str) -> list[Letter]:
    """The messages to send now, in order. One waits for the earlier ones of its thread and of its datasets.

    So an alert does not overtake the recovery from the previous incident. A refused message is tried again first.
    """
    now, at = clock(connection), outbox.c.next_attempt_at
    is_due = (at <= now) | (at > now + timedelta(seconds=_PAUSE_AFTER_REFUSAL) + SKEW)
    waiting = sa.select(outbox.c.id, outbox.c.recipient).where(_UNSENT, outbox.c.site == site, is_due)
    if not (recipients := {row.id: row.recipient for row in connection.execute(waiting)}):
        return []
    letters = _letters(connection, outbox.c.site == site, outbox.c.recipient.in_(set(recipients.values())))
    unpaused, chosen = {each.id for each in _unpaused(connection, letters)}, set[int]()
    queues = defaultdict[object, list[Letter]](list)
    for letter in letters:
        topics = letter.message.topics if letter.id in unpaused else ()
        own = [queues[letter.recipient, key] for key in (letter.thread, *topics)]
        ahead = [each for queue in own for each in queue]
        if letter.id in recipients and letter.id in unpaused and all(each.steps_aside for each in ahead):
            chosen.update(each.id for each in (*ahead, letter))
        for queue in own:
            queue.append(letter)
    return [each for each in letters if each.id in chosen and each.id in unpaused]


def _unpaused(connection: Connection, letters: list[Letter]) -> list[Letter]:
    """Leaves out the messages that concern only paused datasets."""
    query = sa.select(incidents.c.id).join(copies).where(copies.c.paused_until > clock(connection), ~copies.c.retired)
    paused = set(connection.scalars(query))
    told = ((each, {incident["id"] for incident in each.message.payload["incidents"]}) for each in letters)
    return [letter for letter, ids in told if not (ids and ids <= paused)]


def is_stuck(connection: Connection, site: str) -> bool:
    """Whether a message that should have been sent has failed."""
    return bool(_unpaused(connection, _letters(connection, outbox.c.site == site, outbox.c.error.is_not(None))))


def take(connection: Connection, letter: Letter, daemon: str) -> bool:
    free = sa.update(outbox).where(outbox.c.id == letter.id, outbox.c.attempts == letter.attempts, _UNSENT)
    taken = free.values(attempts=letter.attempts + 1, daemon=daemon, next_attempt_at=clock(connection) + _SENDING)
    return connection.execute(taken).rowcount == 1


def mark_sent(connection: Connection, letter: Letter) -> int:
    """Marks a message as sent, and drops the refused ones that it makes obsolete. Returns how many it dropped."""
    sent = sa.update(outbox).where(outbox.c.id == letter.id)
    connection.execute(sent.values(sent_at=clock(connection), daemon=None, error=None))
    site = connection.scalar(sa.select(outbox.c.site).where(outbox.c.id == letter.id))
    earlier = (outbox.c.site == site, outbox.c.recipient == letter.recipient, outbox.c.id < letter.id)
    outdated = [each for each in _letters(connection, *earlier) if _outdates(letter, each)]
    for each in outdated:
        drop(connection, each)
    return len(outdated)


def _outdates(letter: Letter, earlier: Letter) -> bool:
    """Whether a message makes an earlier one obsolete. A retirement notice does so only within its own thread."""
    is_about_the_same = not letter.message.is_farewell and earlier.message.topics <= letter.message.topics
    return earlier.thread == letter.thread or is_about_the_same


def mark_failed(connection: Connection, letter: Letter, error: str, *, permanent: bool, steps_aside: bool) -> None:
    """Records a failed send and schedules a retry, even after a refusal, since someone may fix the cause."""
    pause = _PAUSE_AFTER_REFUSAL if permanent else min(_LONGEST_PAUSE, _FIRST_PAUSE << min(letter.attempts, 20))
    values = {"next_attempt_at": clock(connection) + timedelta(seconds=pause), "daemon": None}
    failed = sa.update(outbox).where(outbox.c.id == letter.id)
    connection.execute(failed.values(**values, error=error + _STEPS_ASIDE if steps_aside else error))


def undelivered(connection: Connection, site: str | None = None) -> list[dict[str, Any]]:
    query = sa.select(*outbox.c["site", "recipient", "created_at", "attempts", "error"]).where(_UNSENT)
    query = query.where(outbox.c.site == site) if site else query
    return [dict(row) for row in connection.execute(query.order_by(outbox.c.id)).mappings()]


def deliveries(connection: Connection, incident_ids: Sequence[int]) -> dict[int, list[dict[str, Any]]]:
    """By incident, what became of each of its messages, oldest first."""
    threads = sa.select(incidents.c.thread).where(incidents.c.id.in_(incident_ids))
    found: dict[int, list[dict[str, Any]]] = {each: [] for each in incident_ids}
    for row in connection.execute(sa.select(outbox).where(outbox.c.thread.in_(threads)).order_by(outbox.c.id)):
        payload = row.message["payload"]
        delivery = {name: getattr(row, name) for name in ("recipient", "created_at", "sent_at", "attempts", "error")}
        for told in found.keys() & {each["id"] for each in payload["incidents"]}:
            found[told].append(delivery | {"event": payload["event"]})
    return found
