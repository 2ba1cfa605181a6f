"""The work that workers do. Each imports what it needs when it runs, so that naming a task costs nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic

from auditor.core.finding import Finding
from auditor.core.holdout import HeldRecord, Holdout
from auditor.core.observation import Observation, Repeats
from auditor.core.plan import InputPipeline, LastPass, Plan, Spill
from auditor.core.rewrites import Rewrite, RowsRequest
from auditor.core.spec import DatasetSpec, HoldoutSpec
from auditor.run.engine.executor import Channel, Kind, T
from auditor.storage.tree import Progress


@dataclass(frozen=True)
class Call(Generic[T]):
    """Calls a function that takes a `Progress`."""

    work: Callable[[Progress], T]
    kind: Kind = "light"

    def run(self, channel: Channel) -> T:
        return self.work(channel.progress)


@dataclass(frozen=True)
class PlanTask:
    spec: DatasetSpec
    last_pass: LastPass | None = None
    deep: bool = False
    kind: Kind = "light"

    def run(self, channel: Channel) -> Plan:
        from auditor.layouts.installed import FORMATS
        from auditor.plan.planner import plan
        from auditor.plan.reader_versions import reader_version

        made = plan(self.spec, FORMATS, channel.progress, self.last_pass).packed()
        return replace(made, reader_version=reader_version(made, FORMATS)) if self.deep else made


@dataclass(frozen=True)
class RowsTask:
    """Hashes the rows of files that an append may rewrite, and compares them with the old hashes."""

    root: str
    format: str
    requests: tuple[RowsRequest, ...]
    kind: Kind = "light"

    def run(self, channel: Channel) -> list[Rewrite | Finding]:
        from auditor.run.engine.rewrite_work import look_again

        return look_again(self.root, self.format, self.requests, channel)


def compare_records(spills: tuple[Spill, ...], folder: str, progress: Progress) -> Repeats:
    from auditor.decode.checks.duplicates import find_repeats

    return find_repeats(spills, folder, progress)


def run_factory(spec: DatasetSpec, pipelines: tuple[InputPipeline, ...], progress: Progress) -> list[Observation]:
    from auditor.run.engine.factory_work import observe

    return observe(spec, pipelines, progress)


def prepare_holdout(spec: HoldoutSpec, records: Sequence[HeldRecord], _: Progress) -> Holdout:
    from auditor.decode.holdout.choosing import prepared

    return prepared(spec, records)
