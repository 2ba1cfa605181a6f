"""The inputs to the rules: the entry, the plan, the baseline and the observations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, starmap

from auditor.core.file_selection import FileSelection
from auditor.core.finding import Finding
from auditor.core.holdout import Holdout
from auditor.core.labels import Labels, Measure
from auditor.core.observation import Observation, Repeats
from auditor.core.options import Settings
from auditor.core.packed import Digested, Packed, column
from auditor.core.partitions import Feed
from auditor.core.plan import Plan, Shard, SplitPlan
from auditor.core.rewrites import Rewrite
from auditor.core.snapshot import FileState, Snapshot, SplitSnapshot, Start, place_of
from auditor.core.spec import DatasetSpec
from auditor.core.traits import Traits
from auditor.core.version import VERSION
from auditor.core.vocabulary import FACTORY, LISTINGS, Depth


@dataclass(frozen=True)
class Evidence:
    spec: DatasetSpec
    depth: Depth
    plan: Plan
    baseline: Snapshot | None = None
    only_splits: tuple[str, ...] = ()
    observations: Mapping[str, Sequence[Observation]] = field(default_factory=dict)  # by split, in shard order
    outside: Mapping[str, Observation] = field(default_factory=dict)  # of strays and supporting files, by shard
    dialects: Mapping[str, Settings] = field(default_factory=dict)
    new_version: bool = False  # a newer version lies beside the baseline's
    repeats: Repeats | None = None
    holdouts: Sequence[Holdout] = ()  # that were looked for
    unlike_fields: str | None = None  # why equal records of two splits might not match
    findings: Sequence[Finding] = ()  # from tasks that belong to no shard
    feeds: Sequence[Feed] = ()
    undue: tuple[str, ...] = ()  # the files of partitions that may still change
    unsettled: frozenset[str] = frozenset()  # new or grown files that a scheduled run leaves to their writer
    arriving: frozenset[str] = frozenset()  # just come, also under older times, so that others may follow
    accepted: frozenset[str] = frozenset()  # keys of accepted partition findings
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict)  # under `append`, by file
    rotten: Mapping[str, str] = field(default_factory=dict)  # as in `Reference`
    encodings: Mapping[str, str] = field(default_factory=dict)  # likewise
    lost_in_tables: Sequence[Finding] = ()  # since the baseline

    def traits(self, split: SplitPlan) -> Traits:
        return self.plan.split_traits(split)

    @property
    def of_factory(self) -> bool:
        return self.plan.format == FACTORY

    def wants(self, split: str | None) -> bool:
        return not self.only_splits or split is None or split in self.only_splits

    def splits(self) -> list[SplitPlan]:
        """The splits to judge, including those that only the baseline has, until their loss is accepted."""
        known = {split.name: split for split in self.plan.splits}
        in_baseline = self.baseline.splits.items() if self.baseline else ()
        gone = [SplitPlan(name) for name, split in in_baseline if name not in known and split.files]
        return [split for split in (*known.values(), *gone) if self.wants(split.name)]

    def seen(self, split: SplitPlan) -> Sequence[Observation]:
        return self.observations.get(split.name, ())

    def shards(self, split: SplitPlan) -> Iterator[tuple[Shard, Observation]]:
        return zip(split.shards, self.seen(split), strict=False)

    def wants_beside(self, shard: Shard) -> bool:
        """Whether a run reads this shard that is in no split. A run of some splits reads what describes them."""
        if shard.reader == LISTINGS or not self.only_splits:
            return True
        return any(split in self.only_splits for split in shard.splits)

    def label_shards(self) -> list[tuple[Shard, Observation]]:
        """The label shards that were read, each with its observation."""
        return [(shard, self.outside[shard.name]) for shard in self.plan.label_shards() if shard.name in self.outside]

    def labels(self) -> list[Labels]:
        return list(filter(None, (self.plan.labels, *(seen.labels for _, seen in self.label_shards()))))

    def every_observation(self) -> Iterator[Observation]:
        return chain(*self.observations.values(), self.outside.values())

    def measures(self) -> dict[str, Measure]:
        return {name: measure for seen in self.every_observation() for name, measure in seen.measures.items()}

    @cached_property
    def starts(self) -> dict[str, Start]:
        return {name: start for seen in self.every_observation() for name, start in seen.starts.items()}

    def only_grew(self, old: FileState) -> bool:
        """Whether a read has shown that the file's old bytes are the start of its new ones."""
        return old.name in self.starts and self.starts[old.name].equals(old)

    def class_lists_of_labels(self) -> dict[str, tuple[str, ...]]:
        return {file: classes for each in self.labels() for file, classes in each.class_lists.items()}

    def class_lists(self) -> dict[str, tuple[str, ...]]:
        """Class lists by file, from label files and from features' class names."""
        lists = self.plan.class_names.values()
        numbered = {file: tuple(f"{at}: {name}" for at, name in enumerate(names)) for file, names in lists}
        return numbered | self.class_lists_of_labels()

    def states(self, split: SplitPlan) -> Sequence[FileState]:
        """Every file of the split, with its digest if it was read."""
        read = [seen.files for seen in self.seen(split)]
        if Digested not in map(type, read):
            return _states(split.shards, chain.from_iterable(read))
        return Digested.of(FileState, starmap(_states_of_shard, zip(split.shards, read, strict=True)))

    def snapshot(self, splits: Mapping[str, SplitSnapshot] | None = None) -> Snapshot:
        """Builds this run's snapshot. Without `splits`, it has the splits' files but no counts."""
        plan = self.plan
        if splits is None:
            splits = {each.name: SplitSnapshot(self.states(each), None, each.classes) for each in self.splits()}
        read = [*plan.metadata, *(state for seen in self.outside.values() for state in seen.files)]
        return Snapshot(
            splits,
            _states((Shard(plan.inputs),) if plan.inputs else plan.supporting, read),
            _states(plan.strays, read),
            plan.format,
            VERSION,
            replace(FileSelection.of(self.spec), scratch_as_data=plan.scratch_as_data),
            plan.version,
            plan.skipped,
            labels=Labels(class_lists=self.class_lists()) if self.depth.deep else None,
            tables=plan.tables,
            arrays=plan.arrays,
            unfilled=tuple(sorted(plan.unfilled)),
            label_places=tuple(sorted({place_of(name) for name in plan.label_names()})),
        )


def _states_of_shard(shard: Shard, read: Sequence[FileState]) -> Sequence[FileState]:
    is_whole = list(column(shard.files, "name")) == list(column(read, "name"))
    return read if is_whole else _states([shard], read)


def _states(shards: Iterable[Shard], read: Iterable[FileState]) -> Sequence[FileState]:
    if not (by_name := {state.name: state for state in read}):
        return Packed.of(FileState, (shard.files for shard in shards))
    return tuple(by_name.get(entry.name) or entry.state() for shard in shards for entry in shard.files)
