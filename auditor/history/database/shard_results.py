"""The result cache: the last result of each shard. An unchanged result only gets a later time."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa
from blake3 import blake3
from sqlalchemy import Connection

from auditor.core.clock import SKEW
from auditor.core.run import Run
from auditor.core.shard_result import ResultChanges, ShardResult
from auditor.core.vocabulary import Depth
from auditor.history.database.database import in_batches
from auditor.history.database.tables import shard_results

_COLUMNS = shard_results.c


def of_depth(connection: Connection, copy_id: int, depth: Depth) -> dict[str, ShardResult]:
    query = sa.select(*_COLUMNS[("key", *ShardResult._fields)]).where(
        _COLUMNS.copy_id == copy_id, _COLUMNS.depth == depth
    )
    return {row[0]: ShardResult._make(row[1:]) for row in connection.execute(query)}


def _checksum(result: ShardResult) -> str:
    return blake3(b"%a%b%b" % ((result.terms, result.hashes is None), result.data, result.hashes or b"")).hexdigest(16)


class _Fates(NamedTuple):
    void: dict[str, list[str]]  # by depth
    unchanged: list[str]
    contested: set[str]  # another run saw other bytes meanwhile, and it is not known which read came last


def _fates(
    connection: Connection, copy_id: int, run: Run, changes: ResultChanges, checksums: Mapping[str, str]
) -> _Fates:
    """Sorts cached results by what a run does to them. A changed or unreadable shard is invalid at every depth."""
    fates, unread = _Fates(defaultdict(list), [], set()), set(changes.unread)
    is_newer = (_COLUMNS.read_at > run.started_at) & (_COLUMNS.read_at <= run.finished_at + SKEW)
    query = sa.select(_COLUMNS.key, _COLUMNS.depth, _COLUMNS.content, _COLUMNS.checksum, is_newer).where(
        _COLUMNS.copy_id == copy_id
    )
    for key, depth, content, checksum, was_stored_meanwhile in connection.execute(query):
        if key in unread or (changes.present is not None and key not in changes.present):
            fates.void[depth].append(key)
        elif key in checksums and content != changes.read[key].content:
            fates.void[depth].append(key)
            if was_stored_meanwhile:
                fates.contested.add(key)
        elif key in checksums and depth == run.depth:
            (fates.unchanged if checksum == checksums[key] else fates.void[depth]).append(key)
    fates.void[run.depth] += fates.contested
    return fates


def apply(connection: Connection, copy_id: int, run: Run, changes: ResultChanges) -> None:
    checksums = {key: _checksum(result) for key, result in changes.read.items()}
    fates, own = _fates(connection, copy_id, run, changes, checksums), _COLUMNS.copy_id == copy_id
    for depth, keys in fates.void.items():
        for batch in in_batches(keys):
            connection.execute(sa.delete(shard_results).where(own, _COLUMNS.depth == depth, _COLUMNS.key.in_(batch)))
    touch = sa.update(shard_results).where(own, _COLUMNS.depth == run.depth).values(read_at=run.finished_at)
    for batch in in_batches(fates.unchanged):
        connection.execute(touch.where(_COLUMNS.key.in_(batch)))
    shared = {"copy_id": copy_id, "depth": run.depth, "read_at": run.finished_at}
    for batch in in_batches(sorted(checksums.keys() - fates.unchanged - fates.contested)):
        rows = [changes.read[key]._asdict() | shared | {"key": key, "checksum": checksums[key]} for key in batch]
        connection.execute(sa.insert(shard_results), rows)


def clear(connection: Connection, copy_id: int) -> None:
    connection.execute(sa.delete(shard_results).where(_COLUMNS.copy_id == copy_id))


def inherit(connection: Connection, copy_id: int, former_id: int) -> None:
    """Copies another copy's cached results. Their `terms` decide whether they can be reused."""
    others = [each for each in _COLUMNS if each is not _COLUMNS.copy_id]
    rows = sa.select(sa.literal(copy_id), *others).where(_COLUMNS.copy_id == former_id)
    connection.execute(sa.insert(shard_results).from_select([_COLUMNS.copy_id, *others], rows))


def has_any(connection: Connection, copy_id: int, depth: Depth, reading_terms: str) -> bool:
    """Whether some result was read under an entry with these terms."""
    own = sa.select(shard_results.c.key).filter_by(copy_id=copy_id, depth=depth)
    return bool(connection.scalar(own.where(shard_results.c.terms.startswith(reading_terms)).limit(1)))
