"""Reads a split for training code, and raises at whatever an audit without a baseline would call an error."""

import os
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial

from auditor.core.finding import Finding
from auditor.core.labels import MASKS
from auditor.core.machine import cores
from auditor.core.observation import Observation
from auditor.core.plan import Decoding, Entry, Plan, Shard, Spill, SplitPlan
from auditor.core.read_options import EVERY_FILE, ReadOptions
from auditor.core.scratch import scratch_folder
from auditor.core.spec import DatasetSpec
from auditor.core.text import now
from auditor.core.vocabulary import BYTES_ONLY, Code, Depth, Severity
from auditor.decode.checks.duplicates import find_repeats
from auditor.decode.checks.shard import ShardChecks
from auditor.decode.pipeline.shards import pipeline_for
from auditor.decode.pipeline.training import data_loss
from auditor.decode.schema import Schema
from auditor.layouts.installed import FORMATS
from auditor.plan.buckets import buckets
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.records.blocks import Block
from auditor.rules import fixity, joins, outside, shards
from auditor.rules.evidence import Evidence
from auditor.rules.expectations import day_of
from auditor.rules.verdict import judge
from auditor.rules.waivers import waived
from auditor.run.engine.shard_tasks import blocks_of
from auditor.run.jobs import algorithms_for, hashing_for
from auditor.storage.locations import tree_at
from auditor.storage.tree import unwatched

_MOST_THREADS = 4  # the training job needs the rest


@dataclass(frozen=True)
class TrainingBlocks:
    spec: DatasetSpec
    plan: Plan
    split: SplitPlan
    options: ReadOptions
    decoding: Decoding
    sized: bool  # whether a count that is not the expected one is an error

    def blocks(self) -> Iterator[tuple[Block, Collection[int]]]:
        """Yields each block with the rows to leave out, whose findings are waived."""
        listed = Evidence(self.spec, Depth.PIPELINE, self.plan, only_splits=(self.split.name,))
        planned = [each for each in self.plan.findings if listed.wants(each.split)]
        self._raise_unwaived(planned)
        self._stop_at(shards.empty_files(listed, self.split, short=False))
        self._raise_unwaived(self._of_supporting)
        beside = (*self.plan.label_shards(), *(each for each in self.plan.strays if each.splits))
        labels, options = (
            filter(listed.wants_beside, beside),
            ReadOptions(settings=self.spec.settings, measure=self.options.measure),
        )
        listed = replace(
            listed,
            outside={each.name: self._read(each, replace(options, examine=each.context == MASKS)) for each in labels},
        )
        of_labels = (each for each in (*outside.findings(listed), *joins.findings(listed)) if listed.wants(each.split))
        self._raise_unwaived(of_labels)
        limited = self.spec.duplicates and self.spec.duplicates.max_duplicates is not None
        with scratch_folder() if limited else nullcontext() as folder:
            seen, spills = [], []
            for index, shard in enumerate(self.split.shards):
                spill = folder and os.path.join(folder, str(index))
                seen.append((yield from self._of_shard(shard, spill)))
                if spill and seen[-1].files:
                    spills.append(Spill(spill, self.split.name, tuple(each.name for each in shard.files)))
            repeats = find_repeats(spills, folder, unwatched) if folder else None
        spec = replace(self.spec, feed=None)  # only the database knows which gaps were accepted
        whole = replace(listed, spec=spec, observations={self.split.name: seen}, repeats=repeats)
        findings = judge(whole, "", now(), now()).run.findings
        self._raise_first(each for each in findings if self.sized or each.code is not Code.SIZE_MISMATCH)

    def _of_shard(self, shard: Shard, spill: str | None) -> Generator[tuple[Block, Collection[int]], None, Observation]:
        names, pipeline = (
            [each.name for each in shard.files],
            pipeline_for(self.decoding) if self.decoding.in_graph else None,
        )
        options = replace(
            self.options, algorithms=algorithms_for(self.plan, names), threads=min(cores(), _MOST_THREADS)
        )
        reading = FORMATS.reading(tree_at(self.plan.root, shard.files), shard, options)
        checks_of = pipeline.checks_of if pipeline else partial(ShardChecks, Schema(self.decoding))
        checks = checks_of(reading, sketched=False)
        hashing = hashing_for(self.spec, reading.traits, [spill], self.decoding.records == "opaque") if spill else None
        for block in blocks_of(reading, hashing):
            lost = pipeline.check(checks, block) if pipeline else checks.parse(block)
            self._stop_at([*reading.findings(), *checks.findings.findings()])
            yield block, lost
        seen = checks.observation()
        if any(fixity.manifest_mismatches(self.plan, seen)):  # the algorithm may have been a wrong guess
            seen = replace(seen, checksums=self._digested(shard.files).checksums)
        self._stop_at(
            [*seen.findings, *shards.broken_promise(shard, seen), *fixity.manifest_mismatches(self.plan, seen)]
        )
        return seen

    def _read(self, shard: Shard, options: ReadOptions) -> Observation:
        algorithms = algorithms_for(self.plan, [each.name for each in shard.files], every=True)
        reading = FORMATS.reading(tree_at(self.plan.root), shard, replace(options, algorithms=algorithms))
        list(FORMATS.read(reading))
        return reading.observation()

    def _digested(self, files: Sequence[Entry]) -> Observation:
        return self._read(Shard(files, reader=BYTES_ONLY), ReadOptions(opaque=EVERY_FILE))

    @cached_property
    def _of_supporting(self) -> list[Finding]:
        """The findings on supporting files. With no baseline, only a manifest or a pointer can show damage."""
        telling = (
            each for each in self.plan.supporting_files() if each.name in self.plan.checksums or each.size < HEAD_BYTES
        )
        observations = (self._digested(shard.files) for shard in buckets(list(telling)))
        return [
            each for seen in observations for each in (*seen.findings, *fixity.manifest_mismatches(self.plan, seen))
        ]

    def _stop_at(self, findings: Iterable[Finding]) -> None:
        self._raise_unwaived(replace(each, split=self.split.name) for each in findings)

    def _raise_unwaived(self, findings: Iterable[Finding]) -> None:
        today = day_of(self.spec, now())
        self._raise_first(waived(each, self.spec, today) for each in findings)

    def _raise_first(self, findings: Iterable[Finding]) -> None:
        serious = [each for each in findings if each.severity in (Severity.ERROR, Severity.BLOCKED)]
        if serious:  # one that names a file says more than the count that follows from it
            raise data_loss(min(serious, key=lambda each: each.file is None).message)
