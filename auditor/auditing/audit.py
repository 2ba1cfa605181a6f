"""One audit: plan, read, judge. It stores nothing, and this process touches no data."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime

from auditor.auditing.control import Control
from auditor.auditing.gathering import ShardReads
from auditor.auditing.jobs import in_parallel
from auditor.engine.executor import Executor, T, Task, TaskFailed, Throttle, Watch
from auditor.engine.tasks import DialectTask, FactoryTask, PlanTask
from auditor.judge.continuity import as_planned, has_new_version, precedent_of
from auditor.judge.evidence import Evidence
from auditor.judge.verdict import judge
from auditor.model.finding import advised, finding
from auditor.model.limits import MAX_UNSIZED_PIPELINE
from auditor.model.observation import Observation
from auditor.model.plan import InputPipeline, Plan
from auditor.model.run import Outcome
from auditor.model.snapshot import Reference
from auditor.model.spec import DatasetSpec
from auditor.model.text import now, some
from auditor.model.vocabulary import Code, Depth, Format, Severity

_ENDLESS_FACTOR = 10


@dataclass
class Audit:
    spec: DatasetSpec
    depth: Depth
    executor: Executor
    site: str = "local"
    reference: Reference = field(default_factory=Reference)
    only_splits: tuple[str, ...] = ()
    control: Control = field(default_factory=Control)
    started_at: datetime = field(default_factory=now)

    def call(self, task: Task[T]) -> T:
        watch = Watch(self.spec.shown_path, self.spec.timeout, self.control.advance, self.control.cancelled)
        if isinstance(task, DialectTask):  # it may read much, none of which is the audit's progress
            throttle = Throttle(self.spec.max_read_rate) if self.spec.max_read_rate else None
            watch = replace(watch, progress=lambda _: self.control.advance(0), throttle=throttle)
        return self.executor.run(task, watch)

    def plan(self) -> Plan:
        try:
            return self.call(PlanTask(self.spec, precedent_of(self.reference.last_pass, self.spec)))
        except TaskFailed as failure:
            message = f"{self.spec.shown_path} could not be listed: {failure.why}."
            return Plan(findings=(finding(failure.code, message, "Check the storage."),))

    def listed(self, plan: Plan) -> Evidence:
        """What is known before anything is read."""
        evidence = Evidence(self.spec.for_format(plan.format), self.depth, plan)
        if not (baseline := self.reference.snapshot) or not plan.usable:
            return replace(evidence, baseline=baseline)
        listing = evidence.snapshot()
        return replace(evidence, baseline=as_planned(baseline, listing), new_version=has_new_version(baseline, listing))

    def run(self, plan: Plan | None = None) -> Outcome:
        plan = plan or self.plan()
        evidence = self.listed(plan)
        evidence = replace(evidence, only_splits=self._chosen_splits(evidence))
        if plan.container is Format.FACTORY:
            evidence = self._with_factories(evidence)
        elif plan.usable and self.depth.deep:
            with self._scratch() as folder:
                evidence = ShardReads(evidence, self.executor, self.control, self.call, folder).read()
        return self.judged(evidence)

    def judged(self, evidence: Evidence) -> Outcome:
        outcome = judge(evidence, self.site, self.started_at, now())
        findings = outcome.run.findings
        if self.reference.good_copies and findings and findings[0].severity is Severity.ERROR:
            places = some(f"{site} ({path})" for site, path in self.reference.good_copies)
            first = advised(findings[0], f"A good copy is at site {places}.")
            return replace(outcome, run=replace(outcome.run, findings=(first, *findings[1:])))
        return outcome

    def _chosen_splits(self, evidence: Evidence) -> tuple[str, ...]:
        """Empty for all. While a leak is open it is all, since no one split can show that it is mended."""
        if not evidence.plan.usable:
            aliases = self.spec.catalog.aliases if self.spec.catalog else {}
            return tuple(aliases.get(name, name) for name in self.only_splits)
        known = [split.name for split in evidence.splits()]
        chosen = tuple(self.spec.split_named(name, known) for name in self.only_splits)
        return () if set(chosen) == set(known) or self.reference.leak_is_open else chosen

    @contextmanager
    def _scratch(self) -> Iterator[str | None]:
        if self.spec.duplicates and not self.control.scratch:
            with tempfile.TemporaryDirectory(prefix="auditor-hashes-") as folder:
                yield folder
        else:
            yield self.control.scratch if self.spec.duplicates else None

    def _with_factories(self, evidence: Evidence) -> Evidence:
        factory = self.spec.factory
        if self.depth is not Depth.PIPELINE or not factory:
            note = finding(Code.ODDITY, "A factory runs only at `pipeline` depth, so only its path was checked.")
            return replace(evidence, findings=[note] if self.depth.deep else [])
        feeds = []
        for split in evidence.splits():
            declared = self.spec.split(split.name)
            size = declared.size or (self.spec.catalog and self.spec.catalog.size_of(split.name))
            limit = (
                max(_ENDLESS_FACTOR, factory.input_pipelines) * size
                if size
                else max(MAX_UNSIZED_PIPELINE, _ENDLESS_FACTOR * (declared.min_size or 0))
            )
            for index in range(factory.input_pipelines):
                feeds.append(
                    InputPipeline(
                        factory,
                        split.name,
                        self.spec.path,
                        index,
                        self.spec.features,
                        declared.steps,
                        limit,
                        self.spec.batch_size,
                    )
                )
        # One at a time: a team's pipeline is tuned to fill the machine, and may keep a cache on disk.
        results = in_parallel(self._observe, feeds, 1, self.control)
        seen: dict[str, list[Observation]] = {}
        for feed, result in zip(feeds, results, strict=True):
            seen.setdefault(feed.split, []).append(result)
        return replace(evidence, observations=seen)

    def _observe(self, feed: InputPipeline) -> Observation:
        try:
            return self.call(FactoryTask(feed))
        except TaskFailed as failure:
            return Observation(
                complete=False, faults=(finding(failure.code, f"The pipeline did not finish: {failure.why}."),)
            )
