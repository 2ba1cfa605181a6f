"""A dataset that leaves the registry keeps its history."""

from collections.abc import Collection

from auditor.core.names import lies_in
from auditor.core.vocabulary import Status
from auditor.history import verified
from auditor.history.database import copies, history, incidents, queue, schedules
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy


def registry_of(connection: Connection, copy: Copy) -> str | None:
    """The registry that the copy was last audited under, or None if no run has recorded it."""
    return history.account_of(connection, copy.run_id).scope.registry if copy.run_id else None


def has_left(connection: Connection, copy: Copy, registry: str, entries: Collection[str]) -> bool:
    """True if the copy was last audited under this registry, which no longer lists it."""
    if copy.retired or copy.dataset in entries:
        return False
    source = registry_of(connection, copy)
    return bool(source and lies_in(source, registry))


def departed(connection: Connection, site: str, registry: str, entries: Collection[str]) -> list[Copy]:
    return [each for each in copies.at_site(connection, site) if has_left(connection, each, registry, entries)]


def retire(connection: Connection, copy_id: int) -> None:
    if not (copy := copies.locked(connection, copy_id)).retired:
        copies.update(connection, copy_id, retired=True, retirement_unnotified=True, watched=False, overdue_at=None)
        schedules.clear(connection, copy_id)
        queue.drop(connection, copy_id)
        incidents.retire(connection, copy_id, "The dataset left the registry. It may still be damaged.")
        if copy.status == Status.FAILED:
            verified.note_nearby(connection, copy)
