"""Values stored under their digest, so that what does not change is stored once."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from blake3 import blake3
from sqlalchemy import Connection

from auditor.model.plain import from_plain, to_plain
from auditor.model.snapshot import DIGEST, FileState, Shelf, Snapshot, SplitSnapshot
from auditor.model.text import raw
from auditor.model.vocabulary import Rules
from auditor.store.database import insert_new
from auditor.store.rows import RunRow
from auditor.store.tables import blob_parts, blobs

_FILES_PER_BUCKET = 256
_PLAIN_FIELDS = ("format", "rules", "reach", "provisional")


def put(connection: Connection, value: Any, parts: Sequence[str] = ()) -> str:
    data = json.dumps(value, separators=(",", ":")).encode()
    digest = blake3(data).hexdigest(16)
    held = sa.select(blobs.c.digest).where(blobs.c.digest == digest).with_for_update(read=True, key_share=True)
    if not connection.scalar(held):  # the lock keeps a prune from taking it away before it is referred to
        connection.execute(insert_new(connection, blobs), {"digest": digest, "data": zlib.compress(data, 3)})
        if parts:
            connection.execute(
                insert_new(connection, blob_parts), [{"whole": digest, "part": each} for each in set(parts)]
            )
    return digest


def get(connection: Connection, digest: str) -> Any:
    return json.loads(
        zlib.decompress(connection.execute(sa.select(blobs.c.data).where(blobs.c.digest == digest)).scalar_one())
    )


def _buckets(files: Sequence[FileState]) -> Iterator[list[FileState]]:
    """By folder and then by the name's hash, never by position: one new file must change one bucket."""
    folders: dict[str, list[FileState]] = defaultdict(list)
    for state in files:
        folders[state.name.rpartition("/")[0]].append(state)
    sparse = len(folders) > 64 and len(files) < 16 * len(folders)  # a folder for each record
    for states in [list(files)] if sparse else (folders[name] for name in sorted(folders)):
        count = 1 << (len(states) // _FILES_PER_BUCKET).bit_length()
        buckets: list[list[FileState]] = [[] for _ in range(count)]
        for state in states:
            buckets[zlib.crc32(raw(state.name)) % count].append(state)
        yield from (sorted(bucket) for bucket in buckets if bucket)


def put_snapshot(connection: Connection, snapshot: Snapshot) -> str:
    parts: list[str] = []

    def bucketed(files: Sequence[FileState]) -> list[str]:
        digests = [put(connection, each) for each in _buckets(files)]
        parts.extend(digests)
        return digests

    whole = {
        "algorithm": DIGEST,
        "splits": {
            name: [split.found, split.classes, bucketed(split.files), dict(sorted(split.counts.items()))]
            for name, split in snapshot.splits.items()
        },
        "supporting": bucketed(snapshot.supporting),
        "strays": bucketed(snapshot.strays),
        "shelf": [bucketed(each) for each in snapshot.shelf],
        **{name: to_plain(getattr(snapshot, name)) for name in _PLAIN_FIELDS},
    }
    return put(connection, whole, parts)


def get_snapshot(connection: Connection, digest: str, run: RunRow, *, with_splits: bool = True) -> Snapshot:
    """`run` is the row of the run that made it, which knows what format version 1 did not store."""

    def files(buckets: Sequence[str]) -> tuple[FileState, ...]:
        return tuple(sorted(FileState(*state) for bucket in buckets for state in get(connection, bucket)))

    whole, splits = get(connection, digest), {}
    wanted = whole["splits"] if with_splits else {}
    for name, (found, classes, buckets, *later) in wanted.items():
        counts_of_the_run = {run.depth: found} if run.deep and found is not None else {}
        counts = later[0] if later else counts_of_the_run
        splits[name] = SplitSnapshot(files(buckets), found, tuple(classes), counts)
    if "metadata" in whole:
        metadata = tuple(sorted(FileState(*state) for state in whole["metadata"]))
        return Snapshot(splits, metadata, format=run.format, rules=Rules.FIRST)
    rest = from_plain(Snapshot, {name: whole[name] for name in _PLAIN_FIELDS})
    shelf = Shelf(*map(files, whole["shelf"]))
    return replace(
        rest, splits=splits, supporting=files(whole["supporting"]), strays=files(whole["strays"]), shelf=shelf
    )
