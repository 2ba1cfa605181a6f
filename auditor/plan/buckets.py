"""Groups small files into shards, called buckets."""

import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from auditor.core.packed import column
from auditor.core.plan import Entry, Shard
from auditor.core.text import raw

_MOST_FILES = 1024
_NEIGHBOURS = 2
MOST_BYTES = 64 << 20


def buckets(
    entries: Sequence[Entry], label: int | None = None, reader: str = "", most_bytes: int = MOST_BYTES
) -> Iterator[Shard]:
    start = 0
    while start < len(entries):
        end = _end_of_bucket(entries, start, most_bytes)
        neighbours = (*entries[max(0, start - _NEIGHBOURS) : start], *entries[end : end + _NEIGHBOURS])
        yield Shard(entries[start:end], label=label, reader=reader, neighbours=neighbours)
        start = end


def _end_of_bucket(entries: Sequence[Entry], start: int, most_bytes: int) -> int:
    """Cuts by a hash of the names, so that a new file leaves the other buckets and their cached results valid."""
    sizes = list(accumulate(column(entries[start : start + _MOST_FILES], "size")))
    room = max(1, bisect_right(sizes, most_bytes))
    if start + room == len(entries):
        return len(entries)
    earliest = start + (room + 1) // 2
    hashes = [zlib.crc32(raw(name)) for name in column(entries[earliest : start + room + 1], "name")]
    return earliest + hashes.index(min(hashes))
