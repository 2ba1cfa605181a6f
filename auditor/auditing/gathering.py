"""Reads what a plan holds: its splits, and the strays and supporting files beside them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from auditor.auditing.control import Control
from auditor.auditing.decodings import decoding_of, dialect_of, read_options, sample_of, stray_decoding
from auditor.auditing.jobs import Job, Reads
from auditor.engine.executor import Executor, Task, TaskFailed
from auditor.engine.tasks import RepeatsTask
from auditor.judge.evidence import Evidence
from auditor.model.finding import Finding, finding
from auditor.model.observation import Observation, Repeats
from auditor.model.plan import Shard, Spill, SplitPlan
from auditor.model.spec import Dialect
from auditor.model.vocabulary import Code, Depth, Format, Severity
from auditor.reading.shard import ReadOptions


@dataclass
class ShardReads:
    evidence: Evidence
    executor: Executor
    control: Control
    call: Callable[[Task[Any]], Any]
    folder: str | None  # for the hashes of records, if they are compared
    _unsampled: dict[str, Finding] = field(default_factory=dict)

    def read(self) -> Evidence:
        evidence, splits = self.evidence, self.evidence.splits()
        jobs = {split.name: self._jobs(split, self._dialect(split)) for split in splits}
        outside = [] if evidence.only_splits else self._outside_jobs()
        self._run([*jobs.values(), *outside])
        for split in splits:
            if dialect := self._better_dialect(split, jobs[split.name]):
                jobs[split.name] = self._jobs(split, dialect)
                self._run([jobs[split.name]])
        seen = {name: [job.seen or Observation() for job in own] for name, own in jobs.items()}
        # Where nothing could be read either, that has its own finding.
        problems = [each for name, each in self._unsampled.items() if any(shard.records for shard in seen[name])]
        is_csv = evidence.container is Format.CSV
        return replace(
            evidence,
            observations=seen,
            outside={job.shard.name: job.seen for batch in outside for job in batch if job.seen},
            dialects={name: own[0].options.dialect for name, own in jobs.items() if own and is_csv},
            repeats=self._repeats(jobs, problems),
            findings=problems,
        )

    def _run(self, batches: list[list[Job]]) -> None:
        evidence = self.evidence
        known = (
            {name: each.digest for name, each in evidence.baseline.files().items() if each.digest}
            if evidence.baseline
            else {}
        )
        Reads(evidence.spec, evidence.plan, known, self.executor, self.control).read(batches)

    def _dialect(self, split: SplitPlan, *, thorough: bool = False) -> Dialect:
        try:
            return dialect_of(self.evidence.spec, self.evidence.plan, split, self.call, thorough=thorough)
        except TaskFailed:  # the file that is to blame will fail again when it is read
            return self.evidence.spec.dialect

    def _better_dialect(self, split: SplitPlan, jobs: list[Job]) -> Dialect | None:
        """What looks like damage may be a dialect that shows only far down."""
        faults = (fault for job in jobs if job.seen for fault in job.seen.faults)
        if self.evidence.container is not Format.CSV or not any(each.severity is Severity.ERROR for each in faults):
            return None
        dialect = self._dialect(split, thorough=True)
        return None if dialect in (jobs[0].options.dialect, self.evidence.spec.dialect) else dialect

    def _jobs(self, split: SplitPlan, dialect: Dialect) -> list[Job]:
        spec, plan, depth = self.evidence.spec, self.evidence.plan, self.evidence.depth
        options, decoding = replace(read_options(spec, plan), dialect=dialect), None
        self._unsampled.pop(split.name, None)
        if split.shards and (depth is Depth.PIPELINE or self.folder):
            try:
                sample = sample_of(plan.root, split, options, self.call)
            except TaskFailed as failure:
                message = f"The first records could not be looked at, so their features are unknown: {failure.why}."
                self._unsampled[split.name], sample = finding(failure.code, message, split=split.name), None
            decoding = decoding_of(spec, plan, sample)
        opaque = bool(decoding and decoding.records == "opaque")
        number = plan.splits.index(split) if self.folder and split.shards else 0
        return [
            Job(
                shard,
                options,
                decoding if depth is Depth.PIPELINE else None,
                self.folder and os.path.join(self.folder, f"{number}-{index}"),
                opaque,
            )
            for index, shard in enumerate(split.shards)
        ]

    def _stray_jobs(self, container: Format, shards: tuple[Shard, ...]) -> list[Job]:
        """Declared features and the header are the splits' own: a stray may be a table of another kind."""
        spec, plan = self.evidence.spec, self.evidence.plan
        dialect = Dialect(encoding=spec.dialect.encoding, quoting=spec.dialect.quoting)
        options = replace(read_options(spec, plan), format=container, contents=False, names=(), dialect=dialect)
        decoding = (
            stray_decoding(plan.root, shards, options, self.call) if self.evidence.depth is Depth.PIPELINE else None
        )
        return [Job(shard, options, decoding) for shard in shards]

    def _outside_jobs(self) -> list[list[Job]]:
        plan, bytes_only = self.evidence.plan, ReadOptions(Format.FILES)
        strays = [self._stray_jobs(container, shards) for container, shards in plan.strays.items()]
        return [*strays, [Job(shard, bytes_only) for shard in plan.supporting]]

    def _repeats(self, jobs: dict[str, list[Job]], problems: list[Finding]) -> Repeats | None:
        if not self.folder:
            return None
        read = ((name, job) for name, own in jobs.items() for job in own if job.seen and job.seen.files)
        spills = tuple(Spill(str(job.spill), name, tuple(each.name for each in job.shard.files)) for name, job in read)
        try:
            repeats: Repeats = self.call(RepeatsTask(spills, self.folder))
        except TaskFailed as failure:
            message = f"Records could not be compared: {failure.why}."
            advice = f"Is there room in {self.folder}?"
            problems.append(finding(Code.READER_FAILED, message, advice))
            return None
        return repeats
