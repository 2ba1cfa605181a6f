"""What is guarded and what is not, for whoever keeps the server."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from auditor.core.file_selection import ALL_SUBFOLDERS
from auditor.core.spec import DatasetSpec
from auditor.core.vocabulary import FACTORY
from auditor.history import retiring
from auditor.history.database import copies, history, reads
from auditor.history.database.database import Connection
from auditor.run.engine.executor import Executor
from auditor.run.workers import from_listing
from auditor.storage import unregistered
from auditor.storage.unregistered import Leftovers, Unregistered

_TIMEOUT = 120.0
_NEVER = datetime.min.replace(tzinfo=UTC)
_UNKNOWN = dict.fromkeys(("files", "bytes", "unguarded_files", "unguarded_bytes", "oldest_read_at"))


def datasets(
    connection: Connection, specs: Mapping[str, DatasetSpec], site: str, since: datetime
) -> list[dict[str, Any]]:
    """A coverage row for each dataset, least recently read first. Includes entries that were never audited."""
    gone = {(each.dataset, each.site) for each in retiring.departed(connection, site, specs.values())}
    rows = [row for row in reads.coverage(connection, since) if (row["dataset"], row["site"]) not in gone]
    known = {row["dataset"] for row in rows}
    rows += [{"dataset": name, "site": site, **_UNKNOWN, "bytes_read": 0} for name in specs if name not in known]
    return sorted(rows, key=lambda row: (row["oldest_read_at"] or _NEVER, row["dataset"], row["site"]))


def registered_paths(connection: Connection, specs: Mapping[str, DatasetSpec], site: str) -> frozenset[str]:
    """The paths of this registry's entries, and of other registries' at this site. Factories guard no files."""
    paths = {spec.shown_path for spec in specs.values() if not spec.factory}
    gone = {each.id for each in retiring.departed(connection, site, specs.values())}
    for copy in copies.at_site(connection, site, retired=False, registered=True):
        if copy.dataset in specs or copy.id in gone:
            continue
        if not (copy.run_id and history.row_of(connection, copy.run_id).format == FACTORY):
            paths.add(copy.path)
    return frozenset(paths)


def leftovers(
    roots: Sequence[str], paths: frozenset[str], specs: Mapping[str, DatasetSpec], executor: Executor
) -> Leftovers:
    """The places under the roots that are in no dataset, largest first."""
    found, unreadable = dict[str, Unregistered](), dict[str, str]()
    loose = {each.shown_path for each in specs.values() if ALL_SUBFOLDERS in each.ignore}
    loose -= {each.shown_path for each in specs.values() if ALL_SUBFOLDERS not in each.ignore}
    for root in roots:
        own = from_listing(executor, root, partial(unregistered.leftovers, paths - loose, loose), _TIMEOUT)
        found |= {each.path: each for each in own.unregistered}
        unreadable |= own.unreadable
    topmost = (each for each in found.values() if not _is_inside_another(each.path, found))  # where roots overlap
    return Leftovers(sorted(topmost, key=lambda each: (-each.bytes, each.path)), unreadable)


def _is_inside_another(path: str, others: Mapping[str, Unregistered]) -> bool:
    while path := path.rpartition("/")[0]:
        if path in others:
            return True
    return False
