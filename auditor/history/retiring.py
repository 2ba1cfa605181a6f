"""A dataset that leaves the registry keeps its history."""

from collections.abc import Collection, Iterable

from auditor.core.names import lies_in
from auditor.core.spec import DatasetSpec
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


def departed(connection: Connection, site: str, specs: Iterable[DatasetSpec]) -> list[Copy]:
    """The copies that left the registry of these entries, and are not retired yet. Nothing guards them."""
    entry = next((each for each in specs if each.registry), None)
    known = copies.at_site(connection, site)
    return [each for each in known if entry and has_left(connection, each, entry.registry, entry.entries)]


def removed_paths(connection: Connection, site: str, specs: Iterable[DatasetSpec]) -> set[str]:
    """Where the datasets lie that someone took out of the registry."""
    return {each.path for each in (*copies.at_site(connection, site, retired=True), *departed(connection, site, specs))}


def retire(connection: Connection, copy_id: int) -> None:
    if not (copy := copies.locked(connection, copy_id)).retired:
        copies.update(connection, copy_id, retired=True, retirement_unnotified=True, watched=False, overdue_at=None)
        schedules.clear(connection, copy_id)
        queue.drop(connection, copy_id)
        incidents.retire(connection, copy_id, "The dataset left the registry. It may still be damaged.")
        if copy.status == Status.FAILED:
            verified.note_nearby(connection, copy)
