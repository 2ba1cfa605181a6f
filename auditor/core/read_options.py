"""How shards are to be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from auditor.core.options import Settings

EVERY_FILE = ("*",)


@dataclass(frozen=True)
class ReadOptions:
    records: bool = False  # hand the records on, beyond counting them
    contents: bool = True  # if not, a digest stands for each opaque file, which may be huge
    examine: bool = False  # verify each media file to its end, and hand on the outcome in place of its bytes
    measure: bool = False  # note each media file's size and length, for its labels
    batch_size: int = 256
    names: tuple[str, ...] = ()  # the declared features
    settings: Settings = field(default_factory=dict)
    payload_column: str | None = None  # where a table holds serialized records
    algorithms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by file, for a manifest
    opaque: tuple[str, ...] = ()  # patterns for the files that are only digested
    decode_media: bool = False  # among files of any type, as `examine` does in a media folder
    uncached: bool = False
    sampling: bool = False  # only the first records will be taken


@dataclass(frozen=True)
class SideFields:
    """Those that samples show to be of no use in finding near copies."""

    unshared: tuple[str, ...] = ()  # some split lacks them, as a test split may lack its labels
    constant: tuple[str, ...] = ()  # they tell no record from another, however long they are


@dataclass(frozen=True)
class Hashing:
    """Where each shard's record hashes go, and what they are made of."""

    paths: tuple[str, ...]
    by: tuple[str, ...]
    opaque: bool
    near: bool = False
    aside: SideFields = SideFields()
