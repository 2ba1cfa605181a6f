"""Everything that a verdict rests on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from auditor.model.finding import Finding
from auditor.model.observation import Observation, Repeats
from auditor.model.options import Settings
from auditor.model.plan import Entry, Plan, Shard, SplitPlan
from auditor.model.reach import Reach
from auditor.model.snapshot import FileState, Snapshot, SplitSnapshot
from auditor.model.spec import DatasetSpec
from auditor.model.traits import Traits
from auditor.model.vocabulary import FACTORY, Depth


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
    new_version: bool = False  # beside the baseline's
    repeats: Repeats | None = None
    findings: Sequence[Finding] = ()  # from tasks that belong to no shard

    @property
    def traits(self) -> Traits:
        """Of the splits' files."""
        return self.plan.split_traits

    @property
    def of_factory(self) -> bool:
        return self.plan.format == FACTORY

    def wants(self, split: str | None) -> bool:
        return not self.only_splits or split is None or split in self.only_splits

    def splits(self) -> list[SplitPlan]:
        """Also those that only the baseline remembers."""
        known = {split.name: split for split in self.plan.splits}
        gone = [SplitPlan(name) for name in (self.baseline.splits if self.baseline else ()) if name not in known]
        return [split for split in (*known.values(), *gone) if self.wants(split.name)]

    def seen(self, split: SplitPlan) -> Sequence[Observation]:
        return self.observations.get(split.name, ())

    def shards(self, split: SplitPlan) -> Iterator[tuple[Shard, Observation]]:
        return zip(split.shards, self.seen(split), strict=False)

    def states(self, split: SplitPlan) -> tuple[FileState, ...]:
        """Every file of the split, with its digest if it was read."""
        return _states(split.files, (state for seen in self.seen(split) for state in seen.files))

    def snapshot(self, splits: Mapping[str, SplitSnapshot] | None = None) -> Snapshot:
        """Without `splits`, they are only listed."""
        plan = self.plan
        if splits is None:
            splits = {each.name: SplitSnapshot(self.states(each), None, each.classes) for each in self.splits()}
        read = [*plan.metadata, *(state for seen in self.outside.values() for state in seen.files)]
        return Snapshot(
            splits,
            _states(plan.supporting_files(), read),
            _states(plan.stray_files(), read),
            plan.format,
            plan.rules,
            Reach.of(self.spec),
            plan.version,
            plan.skipped,
        )


def _states(entries: Iterable[Entry], read: Iterable[FileState]) -> tuple[FileState, ...]:
    by_name = {state.name: state for state in read}
    return tuple(by_name.get(entry.name) or FileState(*entry[:3]) for entry in entries)
