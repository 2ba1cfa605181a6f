"""The work that workers do. Each imports what it needs when it runs, so that naming a task costs nothing."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from auditor.core.errors import Unavailable, Unreadable
from auditor.core.finding import Finding
from auditor.core.observation import Observation, Repeats
from auditor.core.plan import InputPipeline, LastPass, Plan, Spill
from auditor.core.rewrites import Rewrite, RowsRequest
from auditor.core.spec import DatasetSpec
from auditor.run.engine.executor import Channel, Kind

if TYPE_CHECKING:
    from auditor.storage.links import Resolved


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
class DiscoverTask:
    """Returns what was found, or why the root cannot be listed."""

    root: str
    kind: Kind = "light"

    def run(self, channel: Channel) -> Any:
        from auditor.layouts.installed import FORMATS
        from auditor.plan.discovery import discover

        try:
            return discover(self.root, FORMATS, channel.progress)
        except (Unavailable, Unreadable) as error:
            return str(error)


@dataclass(frozen=True)
class LeftoversTask:
    """Returns what is in no dataset, or why the root cannot be listed."""

    root: str
    datasets: frozenset[str]
    kind: Kind = "light"

    def run(self, channel: Channel) -> Any:
        from auditor.storage.unregistered import leftovers

        try:
            return leftovers(self.root, self.datasets, channel.progress)
        except (Unavailable, Unreadable) as error:
            return str(error)
        except OSError as error:
            return str(error.strerror)


@dataclass(frozen=True)
class LinksTask:
    target: str
    datasets: frozenset[str]
    kind: Kind = "light"

    def run(self, channel: Channel) -> "Resolved":
        from auditor.storage.links import resolved

        return resolved(self.target, self.datasets, channel.progress)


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


@dataclass(frozen=True)
class RepeatsTask:
    spills: tuple[Spill, ...]
    folder: str
    kind: Kind = "light"

    def run(self, channel: Channel) -> Repeats:
        from auditor.decode.checks.duplicates import find_repeats

        return find_repeats(self.spills, self.folder, channel.progress)


@dataclass(frozen=True)
class FactoryTask:
    pipeline: InputPipeline
    kind: Kind = "factory"

    def run(self, channel: Channel) -> Observation:
        from auditor.decode.pipeline.factory import observe

        return observe(self.pipeline, channel.progress)
