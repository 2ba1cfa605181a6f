"""The result cache: the shard results that a run may reuse, and those it leaves for later runs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from auditor.core.pace import Rota


class ShardResult(NamedTuple):
    """One cached result. `terms` has digests of the entry, the code and the options, and `content` one of the files."""

    terms: str
    content: str
    data: bytes
    hashes: bytes | None = None  # of its records, where they are compared
    read_at: datetime | None = None  # None until it is stored


@dataclass(frozen=True)
class CachedResults:
    """Cached results by cache key, for a run that reads only what is due."""

    results: Mapping[str, ShardResult] = field(default_factory=dict)
    suspects: Collection[str] = ()  # files that were last found bad
    doubted: Mapping[str, datetime] = field(default_factory=dict)  # by file: results up to this time are stale
    miscounted: Collection[str] = ()  # splits whose count was last wrong, with no file named as the cause
    rota: Rota | None = None  # in a scheduled run of an entry with a `cycle`


@dataclass(frozen=True)
class ResultChanges:
    read: Mapping[str, ShardResult] = field(default_factory=dict)
    unread: Sequence[str] = ()  # shards that the run set out to read, and could not
    present: Collection[str] | None = None  # every shard that the dataset has, if that is known
