"""Values stored under their digest, so that what does not change is stored once."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from blake3 import blake3
from sqlalchemy import Connection

from auditor.model.snapshot import DIGEST, FileState, Snapshot, SplitSnapshot
from auditor.model.text import raw
from auditor.store.database import insert_new
from auditor.store.tables import blob_parts, blobs

_FILES_PER_BUCKET = 256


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
    buckets = {
        name: [put(connection, each) for each in _buckets(split.files)] for name, split in snapshot.splits.items()
    }
    splits = {name: [split.found, split.classes, buckets[name]] for name, split in snapshot.splits.items()}
    whole = {"algorithm": DIGEST, "splits": splits, "metadata": snapshot.metadata}
    return put(connection, whole, [digest for digests in buckets.values() for digest in digests])


def get_snapshot(connection: Connection, digest: str) -> Snapshot:
    whole, splits = get(connection, digest), {}
    for name, (found, classes, buckets) in whole["splits"].items():
        files = sorted(FileState(*state) for bucket in buckets for state in get(connection, bucket))
        splits[name] = SplitSnapshot(tuple(files), found, tuple(classes))
    return Snapshot(splits, tuple(FileState(*state) for state in whole["metadata"]))
