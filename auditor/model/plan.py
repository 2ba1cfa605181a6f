"""What is on disk, and how it falls into splits and shards."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from auditor.model.coverage import Coverage
from auditor.model.finding import Finding
from auditor.model.snapshot import FileState
from auditor.model.spec import FactorySpec, FeatureSpec, Published
from auditor.model.vocabulary import Format, Rules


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
    links: Mapping[str, str] = field(default_factory=dict)  # to folders that are listed under another name
    upward: tuple[str, ...] = ()  # links to folders above the dataset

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
    algorithm: str  # a guess, unless its line names it
    value: str


@dataclass(frozen=True)
class Plan:
    """`format` is what users call the dataset, `container` what its shards are: TFDS is a layout over several."""

    root: str = field(default="", repr=False)
    format: Format | None = None
    container: Format | None = None
    splits: tuple[SplitPlan, ...] = ()
    findings: tuple[Finding, ...] = ()
    strays: Mapping[Format, tuple[Shard, ...]] = field(default_factory=dict)  # records in no split
    supporting: tuple[Shard, ...] = ()
    passed_over: Coverage | None = None  # every other file of the listing
    twins: frozenset[str] = frozenset()  # second names, through links, of files in a split
    metadata: tuple[FileState, ...] = ()  # the supporting files that the plan rests on
    tfds_features: str | None = None
    version: str = ""  # the folder of TFDS's version
    published: Published | None = None  # what the catalog says of a TFDS dataset of this name
    checksums: Mapping[str, tuple[Checksum, ...]] = field(default_factory=dict)
    inputs: tuple[Entry, ...] = ()  # all that a factory may read
    unreadable: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()  # folders that the layout leaves out
    rules: Rules = Rules.CURRENT

    @property
    def usable(self) -> bool:
        return self.format is not None

    def stray_files(self) -> list[Entry]:
        return [entry for shards in self.strays.values() for shard in shards for entry in shard.files]

    def supporting_files(self) -> list[Entry]:
        return [entry for shard in self.supporting for entry in shard.files]

    def names(self) -> set[str]:
        """Of all that a baseline would hold."""
        groups = (self.stray_files(), self.supporting_files(), *(split.files for split in self.splits))
        return {entry.name for group in groups for entry in group}


@dataclass(frozen=True)
class Precedent:
    """How the dataset was read when it last passed."""

    format: Format
    rules: Rules
    splits: Mapping[str, tuple[str, ...]]  # their files; under the current rules, only a few of them


@dataclass(frozen=True)
class Decoding:
    """How a split's records become tensors. Workers keep one traced pipeline for each."""

    records: Literal["opaque", "example", "sequence", "table"]
    features: tuple[FeatureSpec, ...] = ()
    tfds_features: str | None = None
    published_classes: int | None = None
    published_image: tuple[int | None, ...] | None = None
    columns: int = 0  # in the sample, whether or not they became features


@dataclass(frozen=True)
class InputPipeline:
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
