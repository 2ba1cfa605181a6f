"""A dataset's files at one moment. A baseline is a snapshot that later runs are held against."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from auditor.core.file_selection import FileSelection
from auditor.core.labels import LabelMemory
from auditor.core.packed import named
from auditor.core.sketch import Sketches
from auditor.core.versions import ArrayState, TableVersion

DIGEST = "blake3"


class FileState(NamedTuple):
    name: str
    size: int
    mtime_ns: int
    digest: str | None = None
    records: int | None = None
    ctime_ns: int = 0


def place_of(name: str) -> str:
    """Its folder and its ending."""
    return f"{name.rpartition('/')[0]}/*.{name.rpartition('.')[2]}"


@dataclass(frozen=True)
class SplitSnapshot:
    files: Sequence[FileState]
    found: int | None = None
    classes: tuple[str, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)  # by depth: a scan counts records that do not decode
    sketches: Sketches = field(default_factory=dict)


@dataclass(frozen=True)
class PendingFinding:
    """What will be wrong with a partition once it is due, unless it changes."""

    due: datetime
    fact: str


@dataclass(frozen=True)
class FeedState:
    undue: tuple[str, ...] = ()  # the files of partitions that may still change. No baseline holds them to anything
    questioned: tuple[str, ...] = ()  # the files of partitions that have a finding
    objections: tuple[str, ...] = ()  # keys of the findings on partitions. A baseline has only those that were accepted
    doubts: tuple[PendingFinding, ...] = ()
    is_young: bool = False  # it has yet to show its weekly rhythm


class ExcludedFiles(NamedTuple):
    """Files that an entry has let go. Their digests hold again if it takes them back."""

    records: tuple[FileState, ...] = ()
    supporting: tuple[FileState, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    splits: Mapping[str, SplitSnapshot] = field(default_factory=dict)
    supporting: Sequence[FileState] = ()
    strays: Sequence[FileState] = ()  # records in no split
    format: str | None = None
    release: str = ""  # whose planner gave the files their places
    selection: FileSelection = field(default_factory=FileSelection)
    version: str = ""  # the chosen folder, where versions lie side by side
    skipped: tuple[str, ...] = ()  # folders that the layout leaves out
    provisional: tuple[str, ...] = ()  # appended files that have yet to pass the deepest scheduled depth
    excluded: ExcludedFiles = field(default_factory=ExcludedFiles)
    labels: LabelMemory | None = None  # None until a deep run has parsed them
    tables: Mapping[str, TableVersion] = field(default_factory=dict)  # by folder: empty, or with its final slash
    arrays: Mapping[str, ArrayState] = field(default_factory=dict)  # by metadata file
    feed: FeedState = FeedState()
    unfilled: tuple[str, ...] = ()  # files of records that have room for more, which an append writes again
    label_places: tuple[str, ...] = ()  # a new supporting file in one of these holds labels

    def outside(self) -> tuple[FileState, ...]:
        """The files in no split."""
        return (*self.supporting, *self.strays)

    def groups(self) -> tuple[Sequence[FileState], ...]:
        return (self.supporting, self.strays, *(split.files for split in self.splits.values()))

    def files(self) -> dict[str, FileState]:
        return {state.name: state for group in self.groups() for state in group}

    def named(self, names: Collection[str]) -> dict[str, FileState]:
        """The part of `files` that has these names, without the memory that the whole takes."""
        return {state.name: state for group in self.groups() for state in named(group, names)}


@dataclass(frozen=True)
class Reference:
    """What a run is held against."""

    baseline_id: int | None = None
    snapshot: Snapshot | None = None
    last_pass: Snapshot | None = None  # the baseline or, where there is none, the last deep run that passed
    accepted: frozenset[str] = frozenset()  # objections to partitions. They hold where no files are guarded, too
    leak_is_open: bool = False
    digest: str | None = None  # of `snapshot`
    open_runs: frozenset[int] = frozenset()  # whose problems were known before the run read anything
    row_hashes: Mapping[str, bytes] = field(default_factory=dict)  # by `rows_key`, for a deep run under `append`
