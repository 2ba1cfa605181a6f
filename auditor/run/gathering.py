"""Gathers the evidence of what a plan holds: its splits, and the strays and supporting files beside them."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from auditor.core.finding import Finding, finding
from auditor.core.holdout import may_hold_data
from auditor.core.observation import Observation, Repeats
from auditor.core.options import Settings
from auditor.core.packed import column
from auditor.core.plan import Decoding, Spill, SplitPlan
from auditor.core.read_options import ReadOptions
from auditor.core.scratch import no_room, scratch_folder
from auditor.core.traits import Traits
from auditor.core.vocabulary import Code, Depth, Severity
from auditor.decode.schema import decoding_of
from auditor.readers.text.encodings import UTF8
from auditor.rules.evidence import Evidence
from auditor.rules.settling import left_alone
from auditor.run.engine.executor import TaskFailed
from auditor.run.engine.tasks import Call, compare_records
from auditor.run.jobs import Job, JobRunner
from auditor.run.result_cache import ResultCache
from auditor.run.sampling import dialect_of, read_options, sample_of, stated_dialect, stray_decoding
from auditor.run.side_fields import side_fields, unlike_dialects, unlike_fields
from auditor.run.workers import Workers


def with_files_read(evidence: Evidence, workers: Workers, cache: ResultCache | None) -> Evidence:
    if not evidence.spec.duplicates:
        return _Gathering(evidence, workers, cache, None).read()
    if workers.control.scratch:
        return _Gathering(evidence, workers, cache, workers.control.scratch).read()
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(scratch_folder())
        except OSError as error:
            read = _Gathering(evidence, workers, cache, None).read()
            return replace(read, findings=[*read.findings, _not_compared(error)])
        return _Gathering(evidence, workers, cache, folder).read()


def with_records_held(evidence: Evidence, workers: Workers, by: tuple[str, ...]) -> Evidence:
    """Reads a holdout, whose observations then have its text and images."""
    return _Gathering(evidence, workers, None, None, by).read()


def _not_compared(error: TaskFailed | OSError) -> Finding:
    why = error.why if isinstance(error, TaskFailed) else no_room(error) or error.strerror
    return finding(Code.READER_FAILED, f"Records could not be compared: {why}.")


def _examining(options: ReadOptions, traits: Traits, decoding: Decoding | None) -> ReadOptions:
    """Sets the options to verify a media folder's files, unless the entry declares them as another type, like bytes."""
    if not (traits.medium and decoding):
        return options
    declared = next(each.type for each in decoding.features if each.name == traits.features[0].name)
    examine = declared == traits.medium or {declared, traits.medium} == {"audio", "video"}
    return replace(options, examine=examine, contents=not examine and declared != "bytes")


@dataclass
class _Gathering:
    evidence: Evidence
    workers: Workers
    cache: ResultCache | None
    folder: str | None  # for the hashes of records, if they are compared
    held_by: tuple[str, ...] | None = None
    _unsampled: dict[str, Finding] = field(default_factory=dict)
    _samples: dict[str, Decoding] = field(default_factory=dict)  # by split, if records are compared

    def read(self) -> Evidence:
        evidence, splits = self.evidence, self.evidence.splits()
        dialects = {split.name: self._dialect(split) for split in splits}
        jobs = {split.name: self._jobs(split, dialects[split.name]) for split in splits}
        aside = side_fields(self._samples, rules := evidence.spec.duplicates)
        for job in chain.from_iterable(jobs.values()):
            job.aside = aside
        outside = self._outside_jobs()
        if self.cache:
            self.cache.fill([*jobs.values(), *outside])
        self._run([*jobs.values(), *outside])
        for split in splits:
            if dialect := self._better_dialect(split, dialects[split.name], jobs[split.name]):
                dialects[split.name], jobs[split.name] = dialect, self._jobs(split, dialect)
                for job in jobs[split.name]:
                    job.aside = aside
                if self.cache:  # a cached result could hide the damage that was just seen
                    self.cache.note([jobs[split.name]])
                self._run([jobs[split.name]])
        uncompared, compared = list[Finding](), {name: each for name, each in dialects.items() if jobs[name]}
        repeats = self._repeats(jobs, uncompared) if self.folder else None
        seen = {name: [job.seen or Observation() for job in own] for name, own in jobs.items()}
        # Where nothing could be read either, that has its own finding.
        problems = [each for name, each in self._unsampled.items() if any(shard.records for shard in seen[name])]
        return replace(
            evidence,
            observations=seen,
            outside={job.shard.name: job.seen for batch in outside for job in batch if job.seen},
            dialects={name: dialect for name, dialect in compared.items() if dialect},
            repeats=repeats,
            unlike_fields=(unlike_fields(self._samples, rules) or unlike_dialects(compared, rules)) if rules else None,
            findings=[*problems, *uncompared],
        )

    def _run(self, batches: list[list[Job]]) -> None:
        evidence = self.evidence
        for job in chain(*batches) if evidence.unsettled else ():
            job.seen = left_alone(evidence, job.shard) or job.seen
        due = (name for job in chain(*batches) if job.seen is None for name in column(job.shard.files, "name"))
        known = (
            {name: each for name, each in evidence.baseline.named(set(due)).items() if each.digest}
            if evidence.baseline
            else {}
        )
        JobRunner(evidence.spec, evidence.plan, known, self.workers.executor, self.workers.control).read(batches)

    def _answering(self, split: SplitPlan) -> SplitPlan:
        """Returns the split without the shards that have hung, or are still being written."""
        settled = (each for each in split.shards if not left_alone(self.evidence, each))
        return replace(split, shards=tuple(each for each in settled if not self.workers.control.hang_in(each)))

    def _dialect(self, split: SplitPlan, *, thorough: bool = False) -> Settings:
        spec, plan = self.evidence.spec, self.evidence.plan
        try:
            return dialect_of(spec, plan, self._answering(split), self.workers.call, thorough=thorough)
        except TaskFailed:  # the file that is to blame gets its finding with the others
            return stated_dialect(spec, plan, split)

    def _better_dialect(self, split: SplitPlan, used: Settings, jobs: list[Job]) -> Settings | None:
        """After errors, detects the dialect again from more data, and returns it if it differs: it may be the cause."""
        findings = (found for job in jobs if job.seen and not job.seen.read_at for found in job.seen.findings)
        if not used or not any(each.severity is Severity.ERROR for each in findings):
            return None
        dialect = self._dialect(split, thorough=True)
        return None if dialect in (used, stated_dialect(self.evidence.spec, self.evidence.plan, split)) else dialect

    def _jobs(self, split: SplitPlan, dialect: Settings) -> list[Job]:
        spec, plan, depth = self.evidence.spec, self.evidence.plan, self.evidence.depth
        options, decoding = read_options(spec, plan, split, dialect), None
        self._unsampled.pop(split.name, None)
        if split.shards and (depth is Depth.PIPELINE or self.folder):
            try:
                sample = sample_of(plan, self._answering(split), options, self.workers.call, steady=bool(spec.feed))
            except TaskFailed as failure:
                message = f"The first records could not be looked at, so their features are unknown: {failure.why}."
                self._unsampled[split.name], sample = finding(failure.code, message, split=split.name), None
            if sample and sample.names:
                self._samples[split.name] = sample
            decoding = decoding_of(spec, plan, split, sample, keep_all=True)
        opaque = bool(decoding and decoding.records == "opaque")
        if depth is Depth.PIPELINE:
            options = replace(_examining(options, plan.split_traits(split), decoding), decode_media=True)
        number = plan.splits.index(split) if self.folder and split.shards else 0
        # One guess serves a whole split, and would garble a file of another encoding.
        may_be_garbled = len(split.shards) > 1 and dialect.get("encoding", UTF8) not in (
            UTF8,
            spec.settings.get("encoding"),
        )
        options = self._for_holdouts(options, opens_files=plan.split_traits(split).opaque or may_be_garbled)
        return [
            Job(
                shard,
                options,
                decoding if depth is Depth.PIPELINE else None,
                self.folder and os.path.join(self.folder, f"{number}-{index}"),
                opaque,
                split.name,
            )
            for index, shard in enumerate(split.shards)
        ]

    def _stray_jobs(self, reader: str) -> list[Job]:
        """Jobs for record files in no split. Declared features and split-only options do not apply to them."""
        spec, plan = self.evidence.spec, self.evidence.plan
        shards = tuple(each for each in plan.strays if each.reader == reader and self.evidence.wants_beside(each))
        if not shards:
            return []
        settings = {key: value for key, value in spec.options if key not in plan.traits_of(reader).splits_only}
        usual = read_options(spec, plan, SplitPlan("", shards))
        options, decoding = replace(usual, contents=False, names=(), settings=settings), None
        if self.evidence.depth is Depth.PIPELINE:
            decoding = stray_decoding(plan, shards, options, self.workers.call)
        traits = plan.traits_of(reader)
        options = self._for_holdouts(_examining(options, traits, decoding), opens_files=traits.opaque)
        return [Job(shard, options, decoding) for shard in shards]

    def _for_holdouts(self, options: ReadOptions, *, opens_files: bool) -> ReadOptions:
        sought = tuple(dict.fromkeys(each.sought for each in self.evidence.holdouts if each.sought))
        options = replace(options, held_by=self.held_by, sought=sought)
        return replace(options, opens_files=opens_files and options.is_for_holdouts)

    def _outside_jobs(self) -> list[list[Job]]:
        spec, plan = self.evidence.spec, self.evidence.plan
        plain = ReadOptions(
            settings=spec.settings,
            opaque=spec.opaque,
            decode_media=self.evidence.depth is Depth.PIPELINE,
            measure=bool(plan.labels and plan.labels.links),
        )
        strays = [self._stray_jobs(reader) for reader in dict.fromkeys(shard.reader for shard in plan.strays)]
        supporting = list(filter(self.evidence.wants_beside, plan.supporting))
        opening = replace(self._for_holdouts(plain, opens_files=True), is_beside=self.held_by is not None)
        opened = {each.name for each in may_hold_data(plan)} if opening.opens_files else set()
        return [
            *strays,
            [Job(shard, plain) for shard in supporting if shard.name not in opened],
            [Job(shard, opening) for shard in supporting if shard.name in opened],
        ]

    def _repeats(self, jobs: dict[str, list[Job]], problems: list[Finding]) -> Repeats | None:
        every = [job for own in jobs.values() for job in own]
        try:
            if not self.cache:
                return self._compared(jobs)
            repeats = self.cache.known_repeats(every) or self._compared(jobs)
            self.cache.keep_repeats(every, repeats)
        except (TaskFailed, OSError) as error:
            problems.append(_not_compared(error))
            return None
        return repeats

    def _compared(self, jobs: dict[str, list[Job]]) -> Repeats:
        if self.cache and self.cache.restore_hashes(job for own in jobs.values() for job in own):
            self._run(list(jobs.values()))
        read = ((name, job) for name, own in jobs.items() for job in own if job.seen and job.seen.files)
        spills = tuple(Spill(str(job.spill), name, tuple(each.name for each in job.shard.files)) for name, job in read)
        return self.workers.call(Call(partial(compare_records, spills, str(self.folder))))
