"""How shards are to be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from auditor.core.holdout import Sought
from auditor.core.options import Settings

EVERY_FILE = ("*",)


@dataclass(frozen=True)
class ReadOptions:
    records: bool = False  # yield the records as well as counting them
    contents: bool = True  # if False, a digest replaces each opaque file, which may be huge
    examine: bool = False  # verify each media file to its end, and yield the outcome instead of its bytes
    measure: bool = False  # note each media file's size and length, for its labels
    batch_size: int = 256
    names: tuple[str, ...] = ()  # the declared features
    settings: Settings = field(default_factory=dict)
    payload_column: str | None = None  # where a table holds serialized records
    algorithms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by file, for a manifest
    old_sizes: Mapping[str, int] = field(default_factory=dict)  # of the files that have grown since the baseline
    opaque: tuple[str, ...] = ()  # patterns for the files that are only digested
    decode_media: bool = False  # decode media among files of any type, as `examine` does in a media folder
    locates_warnings: bool = False  # keep the place of every unusual record, since `fail_on` makes it a bad one
    uncached: bool = False
    sampling: bool = False  # only the first records will be taken
    threads: int = 1  # that may decode one file
    held_by: tuple[str, ...] | None = None  # collect these fields of a holdout; all, if it names none
    sought: tuple[Sought, ...] = ()  # the holdouts to look for
    opens_files: bool = False  # for holdouts: look into each file as its own type, and not at the reader's records
    is_beside: bool = False  # of such files beside a holdout, only the images are held out

    @property
    def is_for_holdouts(self) -> bool:
        return bool(self.sought) or self.held_by is not None


@dataclass(frozen=True)
class SideFields:
    """Fields that samples show to be useless for finding near copies."""

    unshared: tuple[str, ...] = ()  # some split lacks them, as a test split may lack its labels
    constant: tuple[str, ...] = ()  # the same in every record, so useless however long they are


@dataclass(frozen=True)
class Hashing:
    """Where each shard's record hashes go, and what they are made of."""

    paths: tuple[str, ...]
    by: tuple[str, ...]
    opaque: bool
    near: bool = False
    aside: SideFields = SideFields()
