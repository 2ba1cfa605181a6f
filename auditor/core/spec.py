"""A registry entry, validated: what a dataset should be."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, time
from typing import Any, Literal

from auditor.core.errors import UsageError
from auditor.core.options import Settings
from auditor.core.text import some, without_credentials
from auditor.core.vocabulary import FACTORY, Code, Depth

Medium = Literal["image", "audio", "video"]
FeatureType = Literal["int", "float", "string", "bytes", Medium]
Shape = tuple[int | None, ...]
Number = int | float

USUAL_SETTLE = 600.0
_LABEL_NAME = re.compile(r"(^|[/_.])(labels?|class|cls|category|target|y)(_id|_index)?$", re.IGNORECASE)


@dataclass(frozen=True)
class FeatureSpec:
    """One feature. `declared` is false if it was only seen in a sample: it is then decoded, but not enforced."""

    name: str
    type: FeatureType
    shape: Shape = ()
    min: Number | None = None
    max: Number | None = None
    values: tuple[Number | str, ...] | None = None
    optional: bool = False
    allow_nan: bool = False
    declared: bool = True
    dtype: str | None = None  # as stored, where that is known
    many: bool = False  # several images, sounds or videos in one record
    classes: int | None = None  # labels run from 0, and -1 means unlabelled
    sample_rate: int | None = None
    channels: int | None = None
    fps: float | None = None

    @property
    def is_media(self) -> bool:
        return self.type in ("image", "audio", "video")

    @property
    def is_label(self) -> bool:
        if self.values is not None or self.classes is not None:
            return True
        return self.type in ("int", "string") and bool(_LABEL_NAME.search(self.name))

    @property
    def value_shape(self) -> Shape:
        """The shape of what a record stores: media is one string of bytes."""
        if self.is_media:
            return (None,) if self.many else ()
        return self.shape

    @property
    def image_shape(self) -> tuple[int | None, int | None, int]:
        height, width, channels = self.shape or (None, None, None)
        return height, width, channels or 3

    @property
    def tensor_dtype(self) -> str:
        return self.dtype or {"int": "int64", "float": "float32", "image": "uint8"}.get(self.type, "string")


@dataclass(frozen=True)
class SplitSpec:
    name: str
    size: int | None = None
    min_size: int | None = None
    files: tuple[str, ...] = ()
    shards: int | None = None
    steps: int | None = None
    columns: tuple[str, ...] = ()  # that a card lists


@dataclass(frozen=True)
class Published:
    """A catalog entry."""

    name: str
    version: str | None
    source: str
    splits: tuple[SplitSpec, ...]
    image: Shape | None = None
    classes: int | None = None
    features: tuple[FeatureSpec, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    converted_to: str | None = None  # the format that its `files`, `shards` and features describe

    def size_of(self, split: str) -> int | None:
        return next((each.size for each in self.splits if each.name == split), None)


@dataclass(frozen=True)
class Waiver:
    code: Code
    reason: str
    files: tuple[str, ...] = ()
    split: str | None = None
    until: date | None = None


@dataclass(frozen=True)
class DuplicatesSpec:
    by: tuple[str, ...] = ()
    max_duplicates: float | None = None
    max_overlap: float | None = None
    near: bool = False


@dataclass(frozen=True)
class HoldoutSpec:
    """Evaluation data that must not be in the dataset."""

    dataset: str
    split: str | None = None
    by: tuple[str, ...] = ()
    max_overlap: float = 0.0
    entry: "DatasetSpec | None" = None  # of `dataset`, once the whole registry has been read


@dataclass(frozen=True)
class FeedSpec:
    every: float  # seconds
    late: float
    timezone: str = "UTC"  # of the dates in names


@dataclass(frozen=True)
class ListingSpec:
    files: tuple[str, ...]
    column: str
    template: str | None = None


@dataclass(frozen=True)
class FactorySpec:
    module: str  # a file's path, or a dotted name
    function: str
    search_path: str
    args: Mapping[str, Any] = field(default_factory=dict)
    batched: bool = False
    repeatable: bool = False
    input_pipelines: int = 1
    python: str | None = None  # None for our own interpreter


@dataclass(frozen=True)
class RootSpec:
    """A place where new datasets may appear."""

    path: str = field(repr=False)  # may hold credentials: show `shown_path`
    exclude: tuple[str, ...] = ()
    notify: tuple[str, ...] = field(default=(), repr=False)
    notify_as_written: tuple[str, ...] = field(default=(), repr=False)  # for new entries, where no default is set
    file: str | None = None  # of the registry, which gets its new entries

    @property
    def shown_path(self) -> str:
        return without_credentials(self.path)


@dataclass(frozen=True)
class DatasetSpec:
    name: str
    path: str = field(repr=False)  # may hold credentials: show `shown_path`
    registered: bool = True
    registry: str = ""  # the file or folder that holds the entry
    entries: frozenset[str] = field(default=frozenset(), repr=False, compare=False)  # every name in that registry
    twins: frozenset[str] = field(default=frozenset(), repr=False, compare=False)  # the names among them with this path
    format: str | None = None
    catalog: Published | None = None
    splits: tuple[SplitSpec, ...] = ()
    features: tuple[FeatureSpec, ...] = ()
    batch_size: int = 256
    schedule: Mapping[Depth, str] = field(default_factory=dict)
    timezone: str = "UTC"
    timeout: float = 600.0
    max_read_rate: float | None = None
    window: tuple[time, time] | None = None
    cycle: float | None = None  # seconds
    ignore_ctime: bool = False
    changes: Literal["forbid", "append", "allow"] = "forbid"
    settle: float = 0.0  # seconds
    feed: FeedSpec | None = None
    max_drift: float | None = None
    guard: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    opaque: tuple[str, ...] = ()
    manifest: str | None = None
    manifest_home: str = ""  # where to look for it, if it is not inside the dataset
    duplicates: DuplicatesSpec | None = None
    holdouts: tuple[HoldoutSpec, ...] = ()
    listings: tuple[ListingSpec, ...] | None = None  # None to have them detected
    fail_on: tuple[Code, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    notify: tuple[str, ...] = field(default=(), repr=False)
    options: tuple[tuple[str, Any], ...] = ()  # the keys that belong to formats, unless at their default
    factory: FactorySpec | None = None

    @property
    def shown_path(self) -> str:
        return without_credentials(self.path)

    @property
    def settings(self) -> Settings:
        return dict(self.options)

    @property
    def keeps_baseline(self) -> bool:
        return self.registered and self.changes != "allow" and self.factory is None

    def for_format(self, stored: str | None) -> "DatasetSpec":
        """Drops the catalog's files and features if they describe another format. Its sizes apply to any format."""
        published = self.catalog
        if not published or not published.converted_to or stored in (None, published.converted_to, FACTORY):
            return self
        sizes = tuple(SplitSpec(each.name, each.size) for each in published.splits)
        features = tuple(each for each in self.features if each not in published.features)
        return replace(self, catalog=replace(published, splits=sizes, features=()), features=features)

    def split_named(self, name: str, known: Sequence[str]) -> str:
        """Resolves the catalog's aliases."""
        if name not in known and self.catalog:
            name = self.catalog.aliases.get(name, name)
        if name not in known:
            raise UsageError(f"{self.name} has no split `{name}`. It has: {some(known, 20)}.")
        return name

    def split(self, name: str) -> SplitSpec:
        return next((each for each in self.splits if each.name == name), SplitSpec(name))

    def declared_splits(self) -> dict[str, SplitSpec]:
        """The registry's splits, and the catalog's wherever the registry is silent."""
        declared = {each.name: each for each in self.catalog.splits} if self.catalog else {}
        for each in self.splits:
            published = declared.get(each.name, each)
            shards = each.shards or (published.shards if each.size in (None, published.size) else None)
            files = each.files or published.files
            declared[each.name] = SplitSpec(each.name, each.size, each.min_size, files, shards, each.steps)
        return declared
