"""Small files in shards of their own."""

from collections.abc import Iterator, Sequence

from auditor.model.plan import Entry, Shard

_MOST_FILES = 1024
MOST_BYTES = 64 << 20


def buckets(
    entries: Sequence[Entry], label: int | None = None, reader: str = "", most_bytes: int = MOST_BYTES
) -> Iterator[Shard]:
    start = size = 0
    for end, entry in enumerate(entries, 1):
        size += entry.size
        if end - start == _MOST_FILES or size >= most_bytes or end == len(entries):
            yield Shard(tuple(entries[start:end]), label=label, reader=reader)
            start, size = end, 0
