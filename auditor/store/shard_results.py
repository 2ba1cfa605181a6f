"""The last result of each shard. One that has not changed only gets a later time."""

from datetime import datetime

import sqlalchemy as sa
from blake3 import blake3
from sqlalchemy import Connection

from auditor.model.recall import ResultChanges, ShardResult
from auditor.model.vocabulary import Depth
from auditor.store.database import in_batches
from auditor.store.tables import shard_results

_COLUMNS = shard_results.c


def of_depth(connection: Connection, copy_id: int, depth: Depth) -> dict[str, ShardResult]:
    if not connection.dialect.has_table(connection, shard_results.name):  # a reader does not migrate
        return {}
    query = sa.select(*_COLUMNS[("key", *ShardResult._fields)]).where(
        _COLUMNS.copy_id == copy_id, _COLUMNS.depth == depth
    )
    return {row[0]: ShardResult._make(row[1:]) for row in connection.execute(query)}


def _checksum(result: ShardResult) -> str:
    return blake3(b"%a%b%b" % ((result.terms, result.hashes is None), result.data, result.hashes or b"")).hexdigest(16)


def apply(connection: Connection, copy_id: int, depth: Depth, changes: ResultChanges, read_at: datetime) -> None:
    """What one depth found changed or unreadable is void at the other too."""
    own, unread = _COLUMNS.copy_id == copy_id, set(changes.unread)
    checksums = {key: _checksum(result) for key, result in changes.read.items()}
    void, unchanged = {each: list[str]() for each in Depth}, list[str]()
    for key, its_depth, content, checksum in connection.execute(
        sa.select(*_COLUMNS["key", "depth", "content", "checksum"]).where(own)
    ):
        if key in unread or (changes.present is not None and key not in changes.present):
            void[its_depth].append(key)
        elif key in checksums and its_depth == depth:
            (unchanged if checksum == checksums[key] else void[depth]).append(key)
        elif key in checksums and content != changes.read[key].content:
            void[its_depth].append(key)
    for its_depth, keys in void.items():
        for batch in in_batches(keys):
            connection.execute(
                sa.delete(shard_results).where(own, _COLUMNS.depth == its_depth, _COLUMNS.key.in_(batch))
            )
    touch = sa.update(shard_results).where(own, _COLUMNS.depth == depth).values(read_at=read_at)
    for batch in in_batches(unchanged):
        connection.execute(touch.where(_COLUMNS.key.in_(batch)))
    shared = {"copy_id": copy_id, "depth": depth, "read_at": read_at}
    for batch in in_batches(sorted(checksums.keys() - unchanged)):
        rows = [changes.read[key]._asdict() | shared | {"key": key, "checksum": checksums[key]} for key in batch]
        connection.execute(sa.insert(shard_results), rows)
