"""The result of an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from auditor.core.coverage import Coverage
from auditor.core.figures import Figures
from auditor.core.finding import Finding
from auditor.core.pace import Pace, Workload
from auditor.core.pairs import Pairs
from auditor.core.places import Places
from auditor.core.shard_result import ResultChanges
from auditor.core.snapshot import Snapshot
from auditor.core.vocabulary import Cause, Code, Depth, Status


@dataclass(frozen=True)
class SplitResult:
    """One split's verdict. When `complete` is false, `found` is a lower bound."""

    name: str
    status: Status
    expected: int | None = None
    expected_from: str | None = None
    expected_is_minimum: bool = False
    found: int | None = None
    complete: bool = True
    shards: int = 0
    bytes: int = 0
    batches: int | None = None
    fingerprint: str | None = None
    element_spec: Mapping[str, Any] | None = None
    profile: Mapping[str, Any] | None = None
    pipeline: Mapping[str, Any] | None = None
    dialect: Mapping[str, Any] | None = None
    format: str | None = None


def class_name(summary: Mapping[str, Any], label: str) -> str:
    """The name of a class in a feature's profile, or the label itself if it has none."""
    names = summary.get("class_names", ())
    return str(names[int(label)]) if label.isdecimal() and int(label) < len(names) else label


@dataclass(frozen=True)
class Shared:
    """An overlap: `count` records of `split` are also in the larger split `other`."""

    split: str
    other: str
    count: int
    share: float


@dataclass(frozen=True)
class Overlap:
    """`checked` is "near", "records", "files" where only whole files were compared, or None."""

    checked: str | None = None
    by: tuple[str, ...] = ()
    found: tuple[Shared, ...] = ()


@dataclass(frozen=True)
class HoldoutResult:
    """Of a holdout's `records`, how many were `found`, and of how many others a copy might not be recognised."""

    dataset: str
    split: str | None
    records: int
    found: int
    unjudged: int

    @property
    def share(self) -> float:
        return self.found / max(1, self.records)


@dataclass(frozen=True)
class Run:
    """One audit of one dataset at one depth. `id` is None unless it was recorded."""

    id: int | None
    dataset: str
    site: str
    path: str
    format: str | None
    depth: Depth
    status: Status
    started_at: datetime
    finished_at: datetime
    splits: tuple[SplitResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    fingerprint: str | None = None
    coverage: Coverage | None = None
    detection: str | None = None  # why the format was chosen, unless it was stated
    oldest_read_at: datetime | None = None  # the oldest read behind the verdict. None if nothing was read
    overlap: Overlap | None = None  # None with fewer than two splits
    cause: Cause | None = None  # None unless it failed
    bad_records: int = 0  # how many records its errors are about
    holdouts: tuple[HoldoutResult, ...] = ()  # those that it looked for


@dataclass(frozen=True)
class BadPlaces:
    split: str | None
    code: Code
    places: Places


@dataclass(frozen=True)
class BadRecords:
    """The records that a run's errors are about, waived ones too."""

    listed: tuple[BadPlaces, ...] = ()
    incomplete: str | None = None  # why there may be more


@dataclass(frozen=True)
class Scope:
    """What a run checked, beside its depth."""

    path: str
    registry: str | None = None
    expectations: str | None = None  # a digest
    only_splits: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()  # codes that it could not have found
    unread: tuple[str, ...] = ()  # files that it set out to read, and could not
    involved: tuple[str, ...] = ()  # files that its errors do not name, but whose repair may clear them
    keeps_baseline: bool = True  # if False, even an accepted baseline guards no file
    root: str | None = None  # what the names of its files start from


class RealFile(NamedTuple):
    """A local file in one state, whichever links led to it. A lost one has no size and no time."""

    path: str
    size: int | None = None
    mtime_ns: int | None = None


@dataclass(frozen=True)
class GoodFile:
    """A file of another dataset that had, at its last pass, the bytes which `file` has lost."""

    file: str
    dataset: str
    site: str
    path: str
    command: str | None = None  # that restores `file` from it


@dataclass(frozen=True)
class Outcome:
    """A run, with what the database keeps beside it."""

    run: Run
    scope: Scope
    snapshot: Snapshot = field(default_factory=Snapshot)
    damaged: tuple[str, ...] = ()  # every damaged file; the findings may hold only a sample
    obstacle: str | None = None  # why this run cannot be accepted as a baseline
    config_digest: str | None = None  # a digest of the expectations, and of what they point to
    results: ResultChanges | None = None
    figures: Figures = field(default_factory=Figures)
    every_finding: Sequence[Finding] = ()  # set only if the run holds just a sample of them
    bad_records: BadRecords = field(default_factory=BadRecords)
    pairs: Pairs = field(default_factory=Pairs)
    rewritten: frozenset[str] = frozenset()  # under `append`: files that the baseline follows if the run passes
    has_errors_waiting: bool = False  # a writer may explain them, so the baseline stays until that is known
    row_hashes: Mapping[str, bytes] | None = None  # replace the stored ones
    workload: Workload | None = None  # of a deep run that had a plan
    pace: Pace | None = None
    good_files: tuple[GoodFile, ...] = ()
    real_files: tuple[RealFile, ...] = ()  # the files that its errors name

    def noting(self, *notes: Finding) -> "Outcome":
        run = replace(self.run, findings=(*self.run.findings, *notes))
        return replace(self, run=run, every_finding=self.every_finding and (*self.every_finding, *notes))


@dataclass(frozen=True)
class Gate:
    """Whether a training job may start. `answer` is "go", "no-go" or "unknown"."""

    answer: str
    reason: str
    run_id: int | None = None
    fingerprint: str | None = None

    @property
    def go(self) -> bool:
        return self.answer == "go"
