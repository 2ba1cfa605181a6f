"""Finds, in other datasets, the bytes that damaged files have lost."""

from collections.abc import Collection, Iterator
from contextlib import suppress

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.errors import StoreError
from auditor.core.run import GoodFile
from auditor.core.snapshot import PassedFile
from auditor.core.vocabulary import Status
from auditor.history.database import details, history
from auditor.history.database.copies import at
from auditor.history.database.database import Database
from auditor.history.database.file_buckets import StoredFiles
from auditor.history.database.rows import Copy
from auditor.history.database.tables import copies

MOST_FILES_SEARCHED = 2_000_000
_FILES_FOR_A_COPY = 2000  # what its queries cost


def _stands(copy: Copy | None) -> bool:
    return bool(copy and copy.status == Status.PASSED and not copy.retired)


def search(database: Database, digests: Collection[str]) -> list[PassedFile]:
    """An audit goes on without an answer."""
    with suppress(StoreError), database.read() as connection:
        return list(_passed_files(connection, digests))
    return []


def _passed_files(connection: Connection, digests: Collection[str]) -> Iterator[PassedFile]:
    """Looks through the last pass of each dataset that has no failure. Those with the fewest files come first."""
    room = MOST_FILES_SEARCHED
    for copy in filter(_stands, connection.execute(sa.select(copies).order_by(copies.c.files, copies.c.id)).all()):
        if (room := room - (copy.files or 0) - _FILES_FOR_A_COPY) < 0:
            return
        if not (run_id := history.last_deep_pass(connection, copy.id)):
            continue
        if not (root := details.entry(connection, history.row_of(connection, run_id)).root):
            continue
        snapshot = history.snapshot_of(connection, run_id)
        for files in snapshot.groups() if snapshot else ():
            assert isinstance(files, StoredFiles)
            yield from (PassedFile(copy.dataset, copy.site, root, each) for each in files.with_digests(digests))


def of_run(connection: Connection, run_id: int) -> list[GoodFile]:
    """The best that a run found for each file, among the datasets that have not failed since."""
    best: dict[str, GoodFile] = {}
    for each in details.good_files(connection, history.row_of(connection, run_id)):
        if each.file not in best and _stands(at(connection, each.dataset, each.site)):
            best[each.file] = each
    return list(best.values())
