"""What a worker saw in a shard, before any rule compares it with expected counts or a baseline."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from auditor.core.coverage import Level
from auditor.core.finding import Finding, without_places
from auditor.core.holdout import HeldRecord, Searched
from auditor.core.labels import Labels, Measure
from auditor.core.limits import MAX_CLASSES, MAX_FEATURES
from auditor.core.marks import Marked
from auditor.core.packed import Digested
from auditor.core.pairs import Pairs
from auditor.core.plan import Decoding, Entry
from auditor.core.sketch import Sketches
from auditor.core.snapshot import FileState, Start
from auditor.core.spec import Number
from auditor.core.traits import Traits

NOTHING: Mapping[str, Any] = {}  # shared, since a run holds an observation of every shard
UNTYPED = ": null"
"""The suffix of a schema entry for a column that holds only nulls in this shard, and so fits any type."""


def _extreme(pick: Callable[[list[Number]], Number], *values: Number | None) -> Number | None:
    known = [value for value in values if value is not None]
    return pick(known) if known else None


def _added(counts: dict[str, int] | None, more: Mapping[str, int] | None) -> dict[str, int] | None:
    if more is None:
        return counts
    counts = counts or {}
    for key, count in more.items():
        counts[key] = counts.get(key, 0) + count
    return counts


@dataclass
class Summary:
    """One feature's statistics, in bounded memory. For sound and video, the values are lengths in seconds."""

    count: int = 0
    total: float = 0.0
    min: Number | None = None
    max: Number | None = None
    classes: dict[str, int] | None = None
    too_many_classes: bool = False
    image_sizes: list[int] | None = None  # least height, least width, greatest height, greatest width
    sample_rates: dict[str, int] | None = None  # not None for sound and video
    frame_rates: dict[str, int] | None = None
    not_finite: int = 0  # values, which `count` leaves out
    null: int = 0  # records
    blank: int = 0  # records
    inner: list[Number] | None = None  # the extremes of the values that are no stand-ins, where some are

    @property
    def usual_range(self) -> list[Number]:
        return [each for each in (self.min, self.max) if each is not None] if self.inner is None else self.inner

    def absorb(self, other: "Summary") -> None:
        if self.inner is not None or other.inner is not None:
            ends = [*self.usual_range, *other.usual_range]
            self.inner = [min(ends), max(ends)] if ends else []
        self.not_finite += other.not_finite
        self.null += other.null
        self.blank += other.blank
        self.count += other.count
        self.total += other.total
        self.min, self.max = _extreme(min, self.min, other.min), _extreme(max, self.max, other.max)
        if other.image_sizes:
            pairs = zip(self.image_sizes or other.image_sizes, other.image_sizes, strict=True)
            self.image_sizes = [min(pair) if at < 2 else max(pair) for at, pair in enumerate(pairs)]
        self.classes = _added(self.classes, other.classes)
        self.sample_rates = _added(self.sample_rates, other.sample_rates)
        self.frame_rates = _added(self.frame_rates, other.frame_rates)
        if self.too_many_classes or other.too_many_classes or len(self.classes or ()) > MAX_CLASSES:
            self.too_many_classes, self.classes = True, None


def absorb_into(whole: dict[str, Summary], profile: Mapping[str, Summary], *, most: int) -> None:
    """`most` bounds the names, since each file of tensors may have its own."""
    for name, summary in profile.items():
        if name in whole or len(whole) < most:
            whole.setdefault(name, Summary()).absorb(summary)


def merged(profiles: Iterable[Mapping[str, Summary]]) -> dict[str, Summary]:
    whole: dict[str, Summary] = {}
    for profile in profiles:
        absorb_into(whole, profile, most=max(len(profile), 2 * MAX_FEATURES))
    return whole


class Occurrence(NamedTuple):
    """How often one kind of value occurs in one field of a shard. `gap` is a record without it, if one is known."""

    kind: str
    records: int
    first: int | None
    gap: int | None


class Repeated(NamedTuple):
    """How many of a rank's records it has had before, and how many a lower rank has had."""

    own: int = 0
    shared: int = 0


@dataclass(frozen=True)
class FactoryFacts:
    """Facts observed only from a factory, which is a user's own input pipeline."""

    batches: int = 0
    cardinality: int | str = "unknown"
    first_batch: Mapping[str, Any] | None = None
    last_batch: Mapping[str, Any] | None = None
    batch_size: int | None = None
    ended: bool = True
    is_tf_data: bool = False
    workers: int = 1  # that must divide an iterable-style dataset among them
    stated_records: int | None = None  # by such a dataset's `__len__`
    droppable: int = 0  # how many of them `drop_last` may leave out
    indexed: int | None = None  # the length of a map-style dataset of which a sampler gives this rank its share
    by_index: Repeated = field(default_factory=Repeated)
    by_content: Repeated = field(default_factory=Repeated)


@dataclass(frozen=True, slots=True)
class Observation:
    """One shard, or one input pipeline of a factory, as it was read."""

    records: int = 0
    complete: bool = True
    files: tuple[FileState, ...] | Digested[FileState] = ()  # packed, in a stored result with many
    findings: tuple[Finding, ...] = ()
    unless_counted: tuple[Finding, ...] = ()  # errors that become warnings if the count is confirmed
    undecoded: tuple[str, ...] = ()  # files with content for which there is no decoder
    checked: Mapping[str, Level] = field(default_factory=lambda: NOTHING)  # files that were read as their own types
    opaque: bool = False  # its records went through the pipeline as raw bytes
    checksums: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # in the manifests' algorithms
    starts: Mapping[str, Start] = field(default_factory=lambda: NOTHING)  # of the files that have grown
    schema: tuple[str, ...] | None = None
    profile: Mapping[str, Summary] = field(default_factory=dict)
    sketches: Sketches = field(default_factory=lambda: NOTHING)
    fields: Mapping[str, tuple[Occurrence, ...]] = field(default_factory=dict)  # the undeclared ones
    marks: tuple[Marked, ...] = ()
    element_spec: Mapping[str, Any] | None = None
    declared_classes: Mapping[str, int] = field(default_factory=dict)  # by the metadata or the catalog
    factory: FactoryFacts | None = None
    labels: Labels | None = None
    measures: Mapping[str, Measure] = field(default_factory=lambda: NOTHING)  # by file, where labels need them
    consulted: tuple[Entry, ...] = ()  # files outside the shard that its result depends on
    held: tuple[HeldRecord, ...] = ()  # of a holdout. They are never stored
    searched: Searched | None = None
    read_at: datetime | None = None  # for a cached result: when the run that read it finished

    @property
    def weight_of_places(self) -> int:
        """How much room the places of its bad records take."""
        owned = [each.places for each in self.findings] + [each.places for each in self.marks]
        return sum(each.weight for places in owned for each in places) + len((self.searched or Searched()).matches)

    def without_places(self) -> "Observation":
        marks = tuple(replace(each, places=()) for each in self.marks)
        searched = self.searched and self.searched.thinned()
        return replace(self, findings=tuple(map(without_places, self.findings)), marks=marks, searched=searched)

    def counted(self, records: int, traits: Traits) -> "Observation":
        files = self.files if traits.files_are_records else tuple(each._replace(records=records) for each in self.files)
        return replace(self, records=records, files=files)


@dataclass
class Repeats:
    """Counts of matching records, keyed by (split, split). Equal names mean duplicates within one split."""

    compared: Counter[str] = field(default_factory=Counter)
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    pairs: dict[tuple[str, str], Pairs] = field(default_factory=dict)


class Batch(NamedTuple):
    """Records that were checked, on their way to be counted."""

    rows: int
    lost: tuple[int, ...]  # the rows that could not be decoded


class Sampled(NamedTuple):
    decoding: Decoding | None
    records: int
    unreadable: str | None = None  # why a shard gave no records, if the storage failed
