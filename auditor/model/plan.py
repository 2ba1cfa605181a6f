"""What is on disk, and how it falls into splits and shards."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from auditor.model.finding import Finding
from auditor.model.snapshot import FileState
from auditor.model.spec import FactorySpec, FeatureSpec, Published
from auditor.model.vocabulary import Format


class Entry(NamedTuple):
    """A name in a listing, relative to the dataset's path."""

    name: str
    size: int = 0
    mtime_ns: int = 0
    kind: Literal["file", "dangling", "special", "unreadable"] = "file"


@dataclass(frozen=True)
class Listing:
    entries: tuple[Entry, ...]
    folders: tuple[str, ...] = ()
    unreadable: Mapping[str, str] = field(default_factory=dict)  # name: why
    single_file: bool = False

    def hides(self, name: str) -> bool:
        """Whether the name may exist in a place where we could not look."""
        return any(name == place or name.startswith(place + "/") for place in self.unreadable)


class Array(NamedTuple):
    """One of a shard's companion arrays: a file, or a member of an .npz file."""

    role: str
    file: str
    member: str | None = None


@dataclass(frozen=True, slots=True)
class Shard:
    """One file, a set of companions, or a bucket of small files."""

    files: tuple[Entry, ...]
    promised: int | None = None
    arrays: tuple[Array, ...] = ()
    label: int | None = None  # in an image folder, the class of every file in the bucket

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.files)

    @property
    def name(self) -> str:
        return self.files[0].name


@dataclass(frozen=True)
class SplitPlan:
    name: str
    shards: tuple[Shard, ...] = ()
    promised: int | None = None  # by the metadata
    promised_bytes: int | None = None
    hinted: int | None = None  # by metadata that is known to go stale
    classes: tuple[str, ...] = ()

    @property
    def files(self) -> list[Entry]:
        return [entry for shard in self.shards for entry in shard.files]


class Checksum(NamedTuple):
    algorithm: str
    value: str


@dataclass(frozen=True)
class Plan:
    """`format` is what users call the dataset, `container` what its shards are: TFDS is a layout over several."""

    root: str = field(default="", repr=False)
    format: Format | None = None
    container: Format | None = None
    splits: tuple[SplitPlan, ...] = ()
    findings: tuple[Finding, ...] = ()
    metadata: tuple[FileState, ...] = ()
    tfds_features: str | None = None
    published: Published | None = None  # what the catalog says of a TFDS dataset of this name
    checksums: Mapping[str, Checksum] = field(default_factory=dict)
    listed_only: tuple[Entry, ...] = ()  # in no split: files of the manifest, or all that a factory may read
    unreadable: tuple[str, ...] = ()

    @property
    def usable(self) -> bool:
        return self.format is not None


@dataclass(frozen=True)
class Decoding:
    """How a split's records become tensors. Workers keep one traced pipeline for each."""

    records: Literal["opaque", "example", "sequence", "table"]
    features: tuple[FeatureSpec, ...] = ()
    tfds_features: str | None = None
    published_classes: int | None = None
    published_image: tuple[int | None, ...] | None = None


@dataclass(frozen=True)
class Feed:
    """One input pipeline of one split."""

    factory: FactorySpec
    split: str
    path: str
    index: int
    features: tuple[FeatureSpec, ...]
    steps: int | None
    limit: int
    batch_size: int


class Spill(NamedTuple):
    """A file of one shard's record hashes."""

    path: str
    split: str
    files: tuple[str, ...]
