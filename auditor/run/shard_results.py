"""Serializes shard results for the cache, and computes the digests that say whether they are still valid."""

import dataclasses
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import Any

from blake3 import blake3

from auditor.core.observation import Observation, Repeats
from auditor.core.packed import Digested
from auditor.core.pairs import Pairs
from auditor.core.plain import from_plain, to_plain
from auditor.core.plan import Plan, Shard
from auditor.core.snapshot import FileState

_SHORT = 1000  # characters
_FILES_WORTH_PACKING = 8
_BLANK = Observation()
_FIELDS = [each.name for each in dataclasses.fields(Observation) if each.name not in ("files", "read_at")]
_rest_of_shard = attrgetter(*(each.name for each in dataclasses.fields(Shard) if each.compare and each.name != "files"))


def digest(*values: Any) -> str:
    return blake3(ascii(values).encode()).hexdigest(16)


def key_of(plan: Plan, split: str | None, shard: Shard, *, with_times: bool = True) -> str:
    """The cache key: a digest of all that the plan says of a shard. It is the same at every depth."""
    files = [each[:] if with_times else each.name for each in shard.files]
    sums = [plan.checksums.get(each.name) for each in shard.files] if plan.checksums else None
    return digest(split, files, sums, _rest_of_shard(shard), shard.cache_key)


def keys_of(plan: Plan) -> Iterator[str]:
    yield from (key_of(plan, split.name, shard) for split in plan.splits for shard in split.shards)
    yield from (key_of(plan, None, shard) for shard in (*plan.strays, *plan.supporting))


def content_of(seen: Observation) -> str:
    return digest(sorted(state.digest or "" for state in seen.files))


def _packed(*lines: Any) -> bytes:
    return zlib.compress("\n".join(json.dumps(each, separators=(",", ":")) for each in lines).encode(), 1)


def packed_observation(seen: Observation) -> bytes:
    stated = {name: to_plain(value) for name in _FIELDS if (value := getattr(seen, name)) != getattr(_BLANK, name)}
    if len(seen.files) < _FILES_WORTH_PACKING:
        return _packed(stated, seen.files)
    files = Digested.of(FileState, [seen.files])
    lengths = [(count, list(map(len, columns))) for count, columns in files.pages]
    return b"".join((_packed(stated, lengths), *files.contents()))


def unpacked_observation(data: bytes, read_at: datetime) -> Observation:
    """Decodes a cached observation. A long list of files stays packed, in pages that are views of `data`."""
    head = zlib.decompressobj()
    rest, _, listed = head.decompress(data).decode().partition("\n")
    fields = _fields_in_short(rest) if len(rest) < _SHORT else _fields_in(rest)
    if not head.unused_data:
        return Observation(files=tuple(map(FileState._make, json.loads(listed))), read_at=read_at, **fields)
    tail, pages = memoryview(data)[-len(head.unused_data) :], []
    for count, lengths in json.loads(listed):
        pages.append((count, [tail[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]))
        tail = tail[sum(lengths) :]
    return Observation(files=Digested(FileState, pages), read_at=read_at, **fields)


def _fields_in(text: str) -> dict[str, Any]:
    seen = from_plain(Observation, json.loads(text))
    return {name: getattr(seen, name) for name in _FIELDS}


_fields_in_short = lru_cache(maxsize=256)(_fields_in)  # in a scan, most shards differ only in their files


def packed_repeats(repeats: Repeats) -> bytes:
    pairs = [(pair, count, repeats.pairs[pair]) for pair, count in repeats.counts.items()]
    return _packed(to_plain((repeats.compared, pairs)))


def unpacked_repeats(data: bytes) -> Repeats:
    compared, pairs = json.loads(zlib.decompress(data))
    repeats = Repeats(Counter(compared))
    for (left, right), count, listed in pairs:
        repeats.counts[left, right] = count
        repeats.pairs[left, right] = from_plain(Pairs, listed)
    return repeats
