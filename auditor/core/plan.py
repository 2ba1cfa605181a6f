"""How a dataset's files fall into splits and shards."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from auditor.core.coverage import Coverage
from auditor.core.finding import Finding
from auditor.core.labels import Labels
from auditor.core.packed import Packed, column
from auditor.core.snapshot import FileState
from auditor.core.spec import FeatureSpec, Published
from auditor.core.traits import Traits
from auditor.core.versions import ArrayState, TableVersion
from auditor.core.vocabulary import BYTES_ONLY

_NO_TRAITS = Traits()
_FILES_WORTH_PACKING = 8


class Entry(NamedTuple):
    """A name in a listing, relative to the dataset's path."""

    name: str
    size: int = 0
    mtime_ns: int = 0
    kind: Literal["file", "dangling", "special", "unreadable"] = "file"
    ctime_ns: int = 0  # the inode's change time; 0 if absent or unreliable

    def looks_like(self, other: "Entry") -> bool:
        """Compares all but the change time, which a new link or owner also moves."""
        return self[:-1] == other[:-1]

    def state(self, digest: str | None = None) -> FileState:
        return FileState(self.name, self.size, self.mtime_ns, digest, None, self.ctime_ns)


class Array(NamedTuple):
    """One of a shard's companion arrays: a file, or a member of an archive."""

    role: str
    file: str
    member: str | None = None


@dataclass(frozen=True, slots=True)
class Shard:
    """One file, a set of companions, or a bucket of small files."""

    files: Sequence[Entry]
    promised: int | None = None
    arrays: tuple[Array, ...] = ()
    label: int | None = None  # the class of every file in the bucket
    reader: str = ""  # the format that reads it. A layout may omit its default one
    splits: tuple[str, ...] = ()  # for a shard in no split (labels, masks, video): the splits it describes
    context: Any = field(default=None, compare=False)  # what its format's reader needs to know
    neighbours: tuple[Entry, ...] = field(default=(), compare=False)  # on both sides of a bucket

    @property
    def cache_key(self) -> Any:
        """The part of `context` that affects the result. A context's own `cache_key` can omit what appends change."""
        return self.context.cache_key(self) if hasattr(self.context, "cache_key") else self.context

    @property
    def split(self) -> str | None:
        """The split that this shard's findings belong to, if there is exactly one."""
        return self.splits[0] if len(self.splits) == 1 else None

    @property
    def size(self) -> int:
        if type(self.files) is tuple and len(self.files) == 1:  # the usual case, and several times as quick
            return self.files[0].size
        return sum(column(self.files, "size"))

    @property
    def name(self) -> str:
        return str(next(column(self.files, "name")))

    def packed(self) -> "Shard":
        are_few = len(self.files) < _FILES_WORTH_PACKING
        return replace(self, files=tuple(self.files) if are_few else Packed.of_columns(Entry, self.files))


class Hint(NamedTuple):
    """A count in metadata that is known to go stale."""

    records: int
    file: str
    stale_after: str


class PromisedBytes(NamedTuple):
    """The two sizes that metadata may mean: the bytes of a split's records alone, or of its whole files."""

    stated: int
    framed: int


@dataclass(frozen=True)
class SplitPlan:
    name: str
    shards: tuple[Shard, ...] = ()
    promised: int | None = None  # by the metadata
    promised_bytes: PromisedBytes | None = None
    hint: Hint | None = None
    classes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # that a card promises

    @property
    def files(self) -> list[Entry]:
        return [entry for shard in self.shards for entry in shard.files]


class Checksum(NamedTuple):
    algorithm: str  # a guess, unless its line names it
    value: str


class OwnChecksum(NamedTuple):
    """A checksum from the dataset's own metadata, whose algorithm is known."""

    algorithm: str
    value: str
    source: str  # ends the sentence "It does not have the checksum that ..."
    may_lag: bool = False  # people change the file first, and record that later


class OwnFeatures(NamedTuple):
    """Features that a format describes in its metadata, and decodes with its own library."""

    format: str
    title: str
    file: str
    description: str


class Examples(NamedTuple):
    """Marks the records as tf.Examples, whatever the shards' format."""

    column: str  # the column that holds them, if the shard is a table
    features: OwnFeatures | None = None


class ClassNames(NamedTuple):
    file: str
    names: tuple[str, ...]  # in the order of their numbers


def feature_key(name: str) -> str:
    """A key shared by a nested feature and the file named after it, such as objects/label and objects-label."""
    return name.removesuffix("/ragged_flat_values").replace("/", "-").replace(".", "-")


@dataclass(frozen=True)
class Plan:
    """A dataset's splits and shards. `format` is the name users see; `reader` reads the main split, maybe not all."""

    splits: tuple[SplitPlan, ...] = ()
    reader: str | None = None
    format: str | None = None
    root: str = field(default="", repr=False)
    traits: Mapping[str, Traits] = field(default_factory=dict)  # of the format, and of every reader
    detection: str | None = None  # why this format, unless it was stated
    findings: tuple[Finding, ...] = ()
    strays: tuple[Shard, ...] = ()  # records in no split
    supporting: tuple[Shard, ...] = ()
    passed_over: Coverage | None = None  # every other file of the listing
    repeats_files: bool = True  # some file may be in several shards, as an archive of arrays is
    twins: frozenset[str] = frozenset()  # second names, through links, of files in a split
    metadata: tuple[FileState, ...] = ()  # the supporting files that planning read
    examples: Examples | None = None
    class_names: Mapping[str, ClassNames] = field(default_factory=dict)  # by `feature_key`
    version: str = ""  # the chosen folder, where versions lie side by side
    published: Published | None = None  # what the catalog says of a dataset of this name
    checksums: Mapping[str, tuple[Checksum | OwnChecksum, ...]] = field(default_factory=dict)
    inputs: tuple[Entry, ...] = ()  # all that a factory may read
    unreadable: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()  # folders that the layout leaves out
    scratch_as_data: tuple[str, ...] = ()  # as in `FileSelection`
    labels: Labels | None = None  # what the layout read of the labels. If set, media files are measured
    tables: Mapping[str, TableVersion] = field(default_factory=dict)
    arrays: Mapping[str, ArrayState] = field(default_factory=dict)  # by metadata file
    unfilled: frozenset[str] = frozenset()  # record files with room for more, which an append rewrites
    counters: frozenset[str] = frozenset()  # under `append`: supporting files that may change freely
    reader_version: str = ""  # for a deep run: a digest of the code that reads the shards

    @property
    def usable(self) -> bool:
        return self.format is not None

    def shards(self) -> list[Shard]:
        return [*(shard for split in self.splits for shard in split.shards), *self.strays, *self.supporting]

    @property
    def file_count(self) -> int:
        return sum(len(shard.files) for shard in self.shards())

    def in_manifest(self) -> dict[str, tuple[Checksum, ...]]:
        listed = (
            (name, [each for each in sums if isinstance(each, Checksum)]) for name, sums in self.checksums.items()
        )
        return {name: tuple(sums) for name, sums in listed if sums}

    def traits_of(self, name: str | None) -> Traits:
        """The traits of a format or reader. A factory gets the defaults."""
        return self.traits.get(name or "", _NO_TRAITS)

    @property
    def main_traits(self) -> Traits:
        return self.traits_of(self.reader)

    def reader_of(self, split: SplitPlan) -> str | None:
        return split.shards[0].reader if split.shards else self.reader

    def split_traits(self, split: SplitPlan) -> Traits:
        return self.traits_of(self.reader_of(split))

    def format_of(self, split: SplitPlan) -> str | None:
        return self.format if self.reader_of(split) == self.reader else self.reader_of(split)

    def packed(self) -> "Plan":
        """Returns the plan with its file lists packed, to send from a worker and to hold for the rest of the audit."""
        return replace(
            self,
            splits=tuple(replace(each, shards=tuple(map(Shard.packed, each.shards))) for each in self.splits),
            strays=tuple(map(Shard.packed, self.strays)),
            supporting=tuple(map(Shard.packed, self.supporting)),
        )

    def label_shards(self) -> list[Shard]:
        """The supporting files that are parsed."""
        return [shard for shard in self.supporting if shard.reader != BYTES_ONLY]

    def label_names(self) -> Iterator[str]:
        """The names of the supporting files that hold a split's labels."""
        return (name for shard in self.label_shards() if shard.splits for name in column(shard.files, "name"))

    def supporting_files(self) -> list[Entry]:
        return [entry for shard in self.supporting for entry in shard.files]

    def names(self) -> set[str]:
        """The names of all files that a baseline would hold."""
        return {name for shard in self.shards() for name in column(shard.files, "name")}


@dataclass(frozen=True)
class LastPass:
    """What planning needs to know of the last run that passed."""

    tables: Mapping[str, TableVersion] = field(default_factory=dict)
    scratch_as_data: tuple[str, ...] = ()


class TurnKeys(NamedTuple):
    """A field that holds the turns of a conversation, and the keys of each turn."""

    field: str
    role: str
    content: str


@dataclass(frozen=True)
class Conversations:
    """The fields in which a sample of the records has conversations, or what belongs to them."""

    turns: tuple[TurnKeys, ...] = ()  # the one with the question comes first
    media: tuple[str, ...] = ()  # what the tags in its turns stand for
    chosen: tuple[str, ...] = ()  # each has a twin, named with `rejected`
    in_json: tuple[str, ...] = ()  # texts that must be parsed to get at the others


@dataclass(frozen=True)
class Decoding:
    """How a split's records become tensors. Workers keep one traced pipeline for each."""

    records: Literal["opaque", "example", "sequence", "table"]
    features: tuple[FeatureSpec, ...] = ()
    own_features: OwnFeatures | None = None
    published_classes: int | None = None
    published_image: tuple[int | None, ...] | None = None
    columns: int = 0  # how many the sample has, whether or not they became features
    unasked: tuple[str, ...] = ()  # the features that are checked, although training code does not get them
    recordings: tuple[FeatureSpec, ...] = ()  # undeclared bytes that the sample shows to be sound or video
    names: tuple[str, ...] = ()  # all field names in the sample
    constant: tuple[str, ...] = ()  # the fields that have one value throughout the sample
    nested: tuple[FeatureSpec, ...] = ()  # in a sample, the fields inside lists of mappings
    conversations: Conversations | None = None

    @property
    def in_graph(self) -> bool:
        """Whether TensorFlow parses the records. All others are parsed and checked before the graph counts them."""
        return self.records in ("example", "opaque")


@dataclass(frozen=True)
class InputPipeline:
    """One input pipeline of one split: what one rank of a job reads."""

    split: str
    rank: int
    steps: int | None
    limit: int  # how many records make it an endless one


class Spill(NamedTuple):
    """A file of one shard's record hashes."""

    path: str
    split: str
    files: tuple[str, ...]
