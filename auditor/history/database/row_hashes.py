"""The hashes of the rows of files that an append writes again. Only those that are still needed are kept."""

from collections.abc import Mapping

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.history.database.database import in_batches
from auditor.history.database.tables import row_hashes

_COLUMNS = row_hashes.c


def of_copy(connection: Connection, copy_id: int) -> dict[str, bytes]:
    rows = connection.execute(sa.select(_COLUMNS.key, _COLUMNS.data).where(_COLUMNS.copy_id == copy_id))
    return {row.key: row.data for row in rows}


def replace(connection: Connection, copy_id: int, hashes: Mapping[str, bytes]) -> None:
    stored = set(connection.scalars(sa.select(_COLUMNS.key).where(_COLUMNS.copy_id == copy_id)))
    for keys in in_batches(sorted(stored - hashes.keys())):
        connection.execute(sa.delete(row_hashes).where(_COLUMNS.copy_id == copy_id, _COLUMNS.key.in_(keys)))
    for keys in in_batches(sorted(hashes.keys() - stored)):
        connection.execute(
            sa.insert(row_hashes), [{"copy_id": copy_id, "key": key, "data": hashes[key]} for key in keys]
        )


def inherit(connection: Connection, copy_id: int, former_id: int) -> None:
    """Copies another copy's row hashes, which belong with its baseline."""
    replace(connection, copy_id, of_copy(connection, former_id) | of_copy(connection, copy_id))
