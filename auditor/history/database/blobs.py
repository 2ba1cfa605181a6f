"""Values stored under their digest, so that what does not change is stored once."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from blake3 import blake3
from sqlalchemy import Connection

from auditor.core.packed import Packed
from auditor.core.plain import from_plain, to_plain
from auditor.core.sketch import Sketch
from auditor.core.snapshot import DIGEST, ExcludedFiles, FileState, Snapshot, SplitSnapshot
from auditor.history.database.database import in_batches, insert_new
from auditor.history.database.file_buckets import StoredFiles, buckets_of, decoded
from auditor.history.database.tables import blob_parts, blobs

_FILES_WORTH_CACHING = 1000
_PLAIN_FIELDS = (
    "format",
    "release",
    "provisional",
    "labels",
    "tables",
    "arrays",
    "feed",
    "unfilled",
    "label_places",
    "unsettled",
    "rotten",
)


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
    return decoded(connection.execute(sa.select(blobs.c.data).where(blobs.c.digest == digest)).scalar_one())


def _stored_files(connection: Connection, buckets: Sequence[str]) -> StoredFiles:
    query, by_digest = sa.select(blobs.c.digest, blobs.c.data), dict[str, bytes]()
    for batch in in_batches(buckets):
        rows = connection.execute(query.where(blobs.c.digest.in_(batch)))
        by_digest.update((row.digest, row.data) for row in rows)
    return StoredFiles([by_digest[each] for each in buckets])


def _listing_digest(files: Sequence[FileState]) -> str | None:
    """A digest of a large list of files that were listed but not read. None for any other list."""
    if type(files) is not Packed or len(files) < _FILES_WORTH_CACHING:
        return None
    digest = blake3()
    for data in files.contents():
        digest.update(data)
    return digest.hexdigest(16)


def _hold(connection: Connection, digests: Sequence[str]) -> bool:
    """True if all the blobs exist. Locks them, so that a prune cannot remove them before they are referenced."""
    query = sa.select(blobs.c.digest).with_for_update(read=True, key_share=True)
    found = (connection.scalars(query.where(blobs.c.digest.in_(each))).all() for each in in_batches(digests))
    return sum(map(len, found)) == len(digests)


def put_snapshot(connection: Connection, snapshot: Snapshot, earlier: str | None = None) -> str:
    """Stores a snapshot and returns its digest. Reuses the buckets of any listing that `earlier` also had."""
    parts, listings = list[str](), dict[str, list[str]]()

    def bucketed(files: Sequence[FileState]) -> list[str]:
        listing = _listing_digest(files)
        known = earlier and listing and _hold(connection, [earlier]) and get(connection, earlier).get("listings")
        digests: list[str] = known.get(listing, []) if known else []
        if not (digests and _hold(connection, digests)):
            stored = [(folder, put(connection, bucket)) for folder, bucket in buckets_of(files)]
            digests = [digest for _, digest in sorted(stored, key=itemgetter(0))]
        if listing:
            listings[listing] = digests
        parts.extend(digests)
        return digests

    sketches = {
        name: put(connection, to_plain(split.sketches)) for name, split in snapshot.splits.items() if split.sketches
    }
    parts.extend(sketches.values())
    whole = {
        "algorithm": DIGEST,
        "splits": {
            name: [split.found, split.classes, bucketed(split.files), dict(sorted(split.counts.items()))]
            for name, split in snapshot.splits.items()
        },
        "sketches": sketches,
        "supporting": bucketed(snapshot.supporting),
        "strays": bucketed(snapshot.strays),
        "reach": to_plain(snapshot.selection),
        "shelf": [bucketed(each) for each in snapshot.excluded],
        **{name: to_plain(getattr(snapshot, name)) for name in _PLAIN_FIELDS},
    }
    return put(connection, whole | ({"listings": listings} if listings else {}), parts)


def get_snapshot(connection: Connection, digest: str, *, with_splits: bool = True) -> Snapshot:

    files = partial(_stored_files, connection)
    whole, splits = get(connection, digest), {}
    wanted = whole["splits"] if with_splits else {}
    for name, (found, classes, buckets, counts) in wanted.items():
        stored = get(connection, sketches) if (sketches := whole.get("sketches", {}).get(name)) else {}
        built = {feature: from_plain(Sketch, each) for feature, each in stored.items()}
        splits[name] = SplitSnapshot(files(buckets), found, tuple(classes), counts, built)
    rest = from_plain(
        Snapshot, {name: whole[name] for name in _PLAIN_FIELDS if name in whole} | {"selection": whole["reach"]}
    )
    excluded = ExcludedFiles(*(tuple(files(each)) for each in whole["shelf"]))
    return replace(
        rest, splits=splits, supporting=files(whole["supporting"]), strays=files(whole["strays"]), excluded=excluded
    )
