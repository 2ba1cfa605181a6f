"""A dataset's files at one moment. A baseline is a snapshot that later runs are compared with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from auditor.core.file_selection import FileSelection
from auditor.core.labels import Labels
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


class PassedFile(NamedTuple):
    """A file as a dataset's last pass saw it."""

    dataset: str
    site: str
    root: str
    state: FileState

    @property
    def path(self) -> str:
        return f"{self.root.rstrip('/')}/{self.state.name}"


class Start(NamedTuple):
    """The first bytes of a file that has grown: as many as it had at the baseline."""

    size: int
    digest: str
    is_cut_in_a_word: bool  # the next bytes go on with its last word, as "1" becomes "12"
    has_lost_its_end: bool = False  # they end with a line break, and the file now stops where a line might go on

    def equals(self, old: FileState) -> bool:
        return (self.size, self.digest) == (old.size, old.digest)


def place_of(name: str) -> str:
    """A pattern for the file's folder and ending, such as `labels/*.txt`."""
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
    """A finding that a partition will get once it is due, unless it changes first."""

    due: datetime
    fact: str


@dataclass(frozen=True)
class FeedState:
    undue: tuple[str, ...] = ()  # the files of partitions that may still change, which no baseline guards
    questioned: tuple[str, ...] = ()  # the files of partitions that have a finding
    objections: tuple[str, ...] = ()  # keys of the findings on partitions. A baseline keeps only accepted ones
    doubts: tuple[PendingFinding, ...] = ()
    is_young: bool = False  # too short a history to show a weekly pattern


class ExcludedFiles(NamedTuple):
    """Files that an entry no longer selects. Their digests apply again if it selects them again."""

    records: tuple[FileState, ...] = ()
    supporting: tuple[FileState, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    splits: Mapping[str, SplitSnapshot] = field(default_factory=dict)
    supporting: Sequence[FileState] = ()
    strays: Sequence[FileState] = ()  # records in no split
    format: str | None = None
    release: str = ""  # the auditor version that assigned the files to splits
    selection: FileSelection = field(default_factory=FileSelection)
    version: str = ""  # the chosen folder, where versions lie side by side
    skipped: tuple[str, ...] = ()  # folders that the layout leaves out
    provisional: tuple[str, ...] = ()  # appended files that have yet to pass the deepest scheduled depth
    excluded: ExcludedFiles = field(default_factory=ExcludedFiles)
    labels: Labels | None = None  # only their class lists. None until a deep run has parsed them
    tables: Mapping[str, TableVersion] = field(default_factory=dict)  # by folder: empty, or with its final slash
    arrays: Mapping[str, ArrayState] = field(default_factory=dict)  # by metadata file
    feed: FeedState = FeedState()
    unfilled: tuple[str, ...] = ()  # record files with room for more, which an append rewrites
    label_places: tuple[str, ...] = ()  # a new supporting file in one of these holds labels
    unsettled: tuple[str, ...] = ()  # a run's files that were still being written, so that its verdict is partial
    rotten: Mapping[str, str] = field(default_factory=dict)  # by file, the digest that silent corruption gave it

    def outside(self) -> tuple[FileState, ...]:
        """The files in no split."""
        return (*self.supporting, *self.strays)

    def groups(self) -> tuple[Sequence[FileState], ...]:
        return (self.supporting, self.strays, *(split.files for split in self.splits.values()))

    def files(self) -> dict[str, FileState]:
        return {state.name: state for group in self.groups() for state in group}

    def named(self, names: Collection[str]) -> dict[str, FileState]:
        """Like `files`, but only for these names, which takes far less memory."""
        return {state.name: state for group in self.groups() for state in named(group, names)}


@dataclass(frozen=True)
class Reference:
    """The baseline and other stored state that a run is compared with."""

    baseline_id: int | None = None
    snapshot: Snapshot | None = None
    last_pass: Snapshot | None = None  # the baseline or, where there is none, the last deep run that passed
    accepted: frozenset[str] = frozenset()  # keys of accepted partition findings; used without a baseline too
    rotten: Mapping[str, str] = field(default_factory=dict)  # of the runs whose failures are open
    encodings: Mapping[str, str] = field(default_factory=dict)  # by split, in the baseline's run
    waiting_since: datetime | None = None  # since when deep runs have held errors back for a writer
    leak_is_open: bool = False
    digest: str | None = None  # of `snapshot`
    open_runs: frozenset[int] = frozenset()  # runs whose problems were open before this one read anything
    row_hashes: Mapping[str, bytes] = field(default_factory=dict)  # by `rows_key`, for a deep run under `append`
