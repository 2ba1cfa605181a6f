"""One audit: plan, read, judge. It stores nothing, and this process touches no data."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime

from auditor.engine.seam import Executor, T, Task, TaskFailed, Watch
from auditor.engine.tasks import FactoryTask, PlanTask, RepeatsTask
from auditor.formats.reading import ReadOptions
from auditor.judge.evidence import Evidence
from auditor.judge.verdict import judge
from auditor.model.errors import UsageError
from auditor.model.finding import Finding, finding
from auditor.model.limits import MAX_UNSIZED_PIPELINE
from auditor.model.observation import Observation
from auditor.model.plan import Feed, Plan, Shard, Spill, SplitPlan
from auditor.model.run import Outcome
from auditor.model.snapshot import Snapshot
from auditor.model.spec import DatasetSpec
from auditor.model.text import now, some
from auditor.model.vocabulary import Code, Depth, Format, Severity
from auditor.service.control import Control
from auditor.service.decodings import decoding_of, read_options, sample_of
from auditor.service.reads import Job, Reads, in_parallel

_ENDLESS_FACTOR = 10


@dataclass
class Audit:
    spec: DatasetSpec
    depth: Depth
    executor: Executor
    site: str = "local"
    baseline: Snapshot | None = None
    good_copies: Sequence[tuple[str, str]] = ()
    only_splits: tuple[str, ...] = ()
    control: Control = field(default_factory=Control)
    started_at: datetime = field(default_factory=now)

    def call(self, task: Task[T]) -> T:
        return self.executor.run(
            task, Watch(self.spec.shown_path, self.spec.timeout, self.control.advance, self.control.cancelled)
        )

    def plan(self) -> Plan:
        try:
            return self.call(PlanTask(self.spec))
        except TaskFailed as failure:
            message = f"{self.spec.shown_path} could not be listed: {failure.why}. Check the storage."
            return Plan(findings=(finding(failure.code, message),))

    def run(self, plan: Plan | None = None) -> Outcome:
        plan = plan or self.plan()
        if not plan.usable and self.baseline and all(each.code is Code.AMBIGUOUS for each in plan.findings):
            plan = self._as_remembered(plan)
        evidence = Evidence(self.spec, self.depth, plan, self.baseline, self._chosen_splits(plan))
        if plan.container is Format.FACTORY:
            evidence = self._with_factories(evidence)
        elif plan.usable and self.depth.deep:
            with self._scratch() as folder:
                evidence = self._with_shards(evidence, folder)
        return self.judged(evidence)

    def judged(self, evidence: Evidence) -> Outcome:
        outcome = judge(evidence, self.site, self.started_at, now())
        findings = outcome.run.findings
        if self.good_copies and findings and findings[0].severity is Severity.ERROR:
            places = some(f"{site} ({path})" for site, path in self.good_copies)
            first = replace(findings[0], message=f"{findings[0].message} A good copy is at site {places}.")
            return replace(outcome, run=replace(outcome.run, findings=(first, *findings[1:])))
        return outcome

    def _as_remembered(self, plan: Plan) -> Plan:
        """With every data file gone, no format can be told, but the baseline knows what is lost."""
        listed = replace(
            self, spec=replace(self.spec, format=Format.FILES, splits=(), catalog=None, manifest=None)
        ).plan()
        names = {entry.name for split in listed.splits for entry in split.files}
        if (
            not listed.usable
            or not self.baseline
            or any(each.name in names for split in self.baseline.splits.values() for each in split.files)
        ):
            return plan
        return Plan(listed.root, Format.FILES, Format.FILES, metadata=self.baseline.metadata)

    def _chosen_splits(self, plan: Plan) -> tuple[str, ...]:
        aliases = self.spec.catalog.aliases if self.spec.catalog else {}
        chosen = tuple(aliases.get(name, name) for name in self.only_splits)
        known = list(
            dict.fromkeys([*(split.name for split in plan.splits), *(self.baseline.splits if self.baseline else ())])
        )
        if plan.usable and (unknown := [name for name in chosen if name not in known]):
            raise UsageError(f"{self.spec.name} has no split `{unknown[0]}`. It has: {some(known, 20)}.")
        return () if plan.usable and set(chosen) == set(known) else chosen

    @contextmanager
    def _scratch(self) -> Iterator[str | None]:
        if self.spec.duplicates and not self.control.scratch:
            with tempfile.TemporaryDirectory(prefix="auditor-hashes-") as folder:
                yield folder
        else:
            yield self.control.scratch if self.spec.duplicates else None

    def _jobs(self, plan: Plan, split: SplitPlan, folder: str | None, problems: list[Finding]) -> list[Job]:
        decoding = None
        if split.shards and (self.depth is Depth.PIPELINE or folder):
            try:
                sample = sample_of(self.spec, plan, split, self.call)
            except TaskFailed as failure:
                problems.append(
                    finding(failure.code, f"The first records could not be looked at: {failure.why}.", split=split.name)
                )
                sample = None
            decoding = decoding_of(self.spec, plan, sample)
        options, opaque = read_options(self.spec, plan), bool(decoding and decoding.records == "opaque")
        number = plan.splits.index(split) if folder and split.shards else 0
        return [
            Job(
                shard,
                options,
                decoding if self.depth is Depth.PIPELINE else None,
                folder and os.path.join(folder, f"{number}-{index}"),
                opaque,
            )
            for index, shard in enumerate(split.shards)
        ]

    def _with_shards(self, evidence: Evidence, folder: str | None) -> Evidence:
        plan, problems = evidence.plan, list[Finding]()
        jobs = {split.name: self._jobs(plan, split, folder, problems) for split in evidence.splits()}
        extras = [
            Job(Shard((entry,)), ReadOptions(Format.FILES))
            for entry in (() if evidence.only_splits else plan.listed_only)
        ]
        known = {name: state.digest for name, state in self.baseline.files().items()} if self.baseline else {}
        Reads(self.spec, plan, known, self.executor, self.control).read([*jobs.values(), extras])
        repeats = None
        if folder:
            read = ((name, job) for name, own in jobs.items() for job in own if job.seen and job.seen.files)
            spills = tuple(
                Spill(str(job.spill), name, tuple(each.name for each in job.shard.files)) for name, job in read
            )
            try:
                repeats = self.call(RepeatsTask(spills, folder))
            except TaskFailed as failure:
                message = f"Records could not be compared: {failure.why}. Is there room in {folder}?"
                problems.append(finding(Code.READER_FAILED, message))
        seen = {name: [job.seen or Observation() for job in own] for name, own in jobs.items()}
        return replace(
            evidence,
            observations=seen,
            listed_only=[job.seen for job in extras if job.seen],
            repeats=repeats,
            findings=problems,
        )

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
                    Feed(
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

    def _observe(self, feed: Feed) -> Observation:
        try:
            return self.call(FactoryTask(feed))
        except TaskFailed as failure:
            return Observation(
                complete=False, faults=(finding(failure.code, f"The pipeline did not finish: {failure.why}."),)
            )
