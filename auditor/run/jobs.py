"""Reads every shard: in groups, in parallel, from checkpoints where possible, and twice if it looks damaged."""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import TypeVar

from blake3 import blake3

from auditor.core.finding import finding
from auditor.core.holdout import HeldSize
from auditor.core.limits import MAX_BAD_RECORDS
from auditor.core.observation import Observation
from auditor.core.plan import Checksum, Decoding, Plan, Shard
from auditor.core.read_options import EVERY_FILE, Hashing, ReadOptions, SideFields
from auditor.core.snapshot import FileState
from auditor.core.spec import DatasetSpec
from auditor.core.text import plural
from auditor.core.threads import MOST_THREADS
from auditor.core.traits import Traits
from auditor.core.vocabulary import BYTES_ONLY, Code, Severity
from auditor.rules.expectations import reading_terms_of
from auditor.rules.fixity import manifest_mismatches
from auditor.rules.pacing import open_seconds
from auditor.run.control import Control
from auditor.run.engine.executor import NO_TENSORFLOW, Executor, Task, TaskFailed, Throttle, Watch
from auditor.run.engine.shard_tasks import CheckTask, CountTask, ReadTask
from auditor.storage.digests import algorithms_of_length

A = TypeVar("A")
B = TypeVar("B")
_GROUP_BYTES = 32 << 20
_GROUP_SHARDS = 256
_STALLS_BEFORE_GIVING_UP = 4  # in a row, and for each worker
_READERS_PER_COUNTER = 16  # one TensorFlow worker counts records far faster than they are checked
_WAITING_GROUPS = 96  # checked groups that may wait to be counted, as while TensorFlow starts
_NONE_ASIDE = SideFields()
_MISREAD = "gave other bytes on a second read, which was used."


def in_parallel(work: Callable[[A], B], items: Sequence[A], width: int, control: Control) -> list[B]:
    with ThreadPoolExecutor(max(1, min(width, len(items)))) as threads:
        try:
            return [each.result() for each in [threads.submit(work, item) for item in items]]
        except BaseException:
            control.cancelled.set()
            threads.shutdown(cancel_futures=True)
            raise


def algorithms_for(plan: Plan, names: Iterable[str], *, every: bool = False) -> dict[str, tuple[str, ...]]:
    """The checksum algorithms for each file. After a mismatch, `every` adds all others of the same length."""
    return {
        name: tuple(
            algorithm
            for each in plan.checksums[name]
            for algorithm in (
                algorithms_of_length(len(each.value)) if every and isinstance(each, Checksum) else (each.algorithm,)
            )
        )
        for name in names
        if name in plan.checksums
    }


def hashing_for(
    spec: DatasetSpec, traits: Traits, paths: Iterable[str], opaque: bool, aside: SideFields = _NONE_ASIDE
) -> Hashing:
    """How to hash records for comparison. By default, a file's name and its folder's label are left out."""
    assert spec.duplicates
    by = spec.duplicates.by or tuple(each.name for each in traits.features if each.type != "string")
    return Hashing(tuple(paths), by, opaque, spec.duplicates.near, aside)


@dataclass(slots=True)
class Job:
    shard: Shard
    options: ReadOptions
    decoding: Decoding | None = None
    spill: str | None = None
    opaque: bool = False
    split: str | None = None
    aside: SideFields = _NONE_ASIDE
    key: str = ""  # the cache key. A cached result is valid only under the same `terms`
    terms: str = ""
    checkpoint: str = ""
    seen: Observation | None = None


def is_lasting(seen: Observation) -> bool:
    """True if the result can be cached: nothing blocked the read, and there was no passing read error."""
    return not any(each.severity is Severity.BLOCKED or _MISREAD in each.message for each in seen.findings)


class JobRunner:
    def __init__(
        self, spec: DatasetSpec, plan: Plan, known: Mapping[str, FileState], executor: Executor, control: Control
    ) -> None:
        """`known` has the baseline's files that have digests."""
        self._spec, self._plan, self._known, self._executor, self._control = spec, plan, known, executor, control
        self._watch = Watch(spec.shown_path, spec.timeout, control.advance_reading, control.cancelled)
        self._width, self._threads, self._stalls = 1, 1, 0
        self._readers, self._counters = threading.Semaphore(), threading.Semaphore()
        self._hopeless: TaskFailed | None = None
        self._weight_of_places, self._held = 0, HeldSize()

    def read(self, batches: Sequence[Sequence[Job]]) -> None:
        """Fills in `seen` where it is lacking. The jobs of one batch differ only in their shards."""
        every = [job for batch in batches for job in batch if job.seen is None]
        self._control.total += sum(job.shard.size for job in every)
        if self._control.checkpoints is not None:
            self._resume(batches, self._control.checkpoints)
        is_heavy = any(job.decoding and not job.options.examine for job in every)  # it needs more memory
        self._width = min(self._executor.width("tensorflow" if is_heavy else "light"), self._width_for_window(every))
        self._readers = threading.Semaphore(self._width)
        self._counters = threading.Semaphore(math.ceil(self._width / _READERS_PER_COUNTER))
        groups = [group for batch in batches for group in self._groups([job for job in batch if job.seen is None])]
        at_once, cores = max(1, min(self._width, len(groups))), self._executor.width("light")
        self._threads = min(MOST_THREADS, cores, 2 * cores // at_once)  # twice its share, for when others have ended
        if self._spec.max_read_rate:
            self._watch = replace(self._watch, throttle=Throttle(self._spec.max_read_rate, at_once))
        work = [partial(self._read_group, group) for group in groups]
        if are_counted_apart := any(job.decoding and not job.decoding.in_graph for group in groups for job in group):
            work.insert(0, partial(self._start_tensorflow))
        in_parallel(call, work, self._width + (_WAITING_GROUPS if are_counted_apart else 0), self._control)

    def _start_tensorflow(self) -> None:
        """It starts while the first shards are read, on a reader's core. If it fails, so do the shards' own tasks."""
        readers_place = self._readers if self._width > 1 else nullcontext()  # a lone reader must not wait for it
        with readers_place, self._counters, suppress(TaskFailed):
            self._call(CountTask([]))

    def _width_for_window(self, jobs: Sequence[Job]) -> int:
        """Limits the readers, who share the rate, so that the largest shard finishes before the window closes."""
        spec = self._spec
        if not (spec.window and spec.max_read_rate and self._control.checkpoints is not None):
            return sys.maxsize
        largest = max((job.shard.size for job in jobs), default=0)
        return max(1, int(spec.max_read_rate * open_seconds(spec) / (2 * largest + 1)))

    def _resume(self, batches: Sequence[Sequence[Job]], checkpoints: Mapping[str, Observation]) -> None:
        terms = (self._plan.reader_version, reading_terms_of(self._spec))
        for batch in (each for each in batches if each and each[0].options.held_by is None):
            setting = ascii((terms, batch[0].options, batch[0].decoding)).encode()
            for job in batch:
                if job.seen and not (job.seen.read_at and checkpoints):  # checkpoints are newer than the cache
                    continue
                sums = [self._plan.checksums.get(entry.name) for entry in job.shard.files]
                job.checkpoint = blake3(setting + ascii((job.shard, job.spill, job.aside, sums)).encode()).hexdigest(16)
                if job.checkpoint in checkpoints and (job.spill is None or os.path.exists(job.spill)):
                    self._control.advance(0 if job.seen else job.shard.size)
                    job.seen = checkpoints[job.checkpoint]

    def _groups(self, jobs: Sequence[Job]) -> Iterator[list[Job]]:
        """Small shards share a task, since each task costs a round trip and an iterator."""
        even_share = max(1 << 20, self._control.total // (4 * self._width))
        budget = min(_GROUP_BYTES, even_share, (self._spec.max_read_rate or _GROUP_BYTES * 4) / 4)
        group: list[Job] = []
        size = files = 0
        for job in jobs:
            size, files = size + job.shard.size, files + len(job.shard.files)
            if group and (size > budget or files > _GROUP_SHARDS):
                yield group
                group, size, files = [], job.shard.size, len(job.shard.files)
            group.append(job)
        if group:
            yield group

    def _run(self, jobs: Sequence[Job], *, again: bool = False) -> list[Observation]:
        first, traits = jobs[0], self._plan.traits_of(jobs[0].shard.reader)
        files, hashing = [each for job in jobs for each in job.shard.files], None
        options = replace(
            first.options,
            algorithms=algorithms_for(self._plan, [each.name for each in files], every=again),
            old_sizes={
                each.name: old.size for each in files if (old := self._known.get(each.name)) and old.size < each.size
            },
            uncached=again,
            threads=self._threads,
        )
        if first.spill:
            hashing = hashing_for(self._spec, traits, (str(job.spill) for job in jobs), first.opaque, first.aside)
        wants_pictures = (hashing and hashing.near) or options.held_by is not None
        wants_pictures = wants_pictures or any(each.pictures for each in options.sought)
        wants_text = options.is_for_holdouts and not options.opens_files
        if (wants_pictures and traits.medium == "image") or (wants_text and not traits.medium):
            options = replace(options, contents=True)
        root, shards = self._plan.root, tuple(job.shard for job in jobs)
        with self._readers:
            if not first.decoding or first.decoding.in_graph:
                return self._call(ReadTask(root, shards, options, first.decoding, hashing))
            checked = self._call(CheckTask(root, shards, options, first.decoding, hashing))
        with self._counters:
            counts = self._call(CountTask([batches for _, batches in checked]))
        return [seen.counted(count, traits) for (seen, _), count in zip(checked, counts, strict=True)]

    def _call(self, task: Task[B]) -> B:
        if self._hopeless:
            raise self._hopeless
        try:
            with self._control.meter.reader():
                seen = self._executor.run(task, self._watch)
        except TaskFailed as failure:
            self._control.note(failure)
            self._stalls = self._stalls + 1 if failure.code is Code.TIMEOUT else 0
            if failure.hopeless:
                self._hopeless = failure
            elif self._stalls >= _STALLS_BEFORE_GIVING_UP * self._width:
                self._hopeless = TaskFailed(Code.TIMEOUT, "the reads before it all stalled", hopeless=True)
            raise
        self._stalls = 0
        return seen

    def _read_group(self, jobs: list[Job]) -> None:
        for job in jobs:
            if hang := self._control.hang_in(job.shard):
                job.seen = _unread(job.shard, hang)
        if not (jobs := [job for job in jobs if job.seen is None]):
            return
        try:
            results = self._run(jobs)
        except TaskFailed as failure:
            if len(jobs) == 1:
                jobs[0].seen = _unread(jobs[0].shard, failure)
            elif any(self._control.hang_in(job.shard) for job in jobs):
                self._read_group(jobs)
            else:
                for job in jobs:  # to find the one that is to blame
                    self._read_group([job])
            return
        for job, seen in zip(jobs, map(self._within_the_limit, results), strict=True):
            try:
                job.seen = seen = self._confirmed(job, seen)
            except TaskFailed as failure:
                job.seen = replace(seen, findings=(*seen.findings, *_unread(job.shard, failure).findings))
                continue
            if job.checkpoint and not any(each.severity is Severity.BLOCKED for each in seen.findings):
                self._control.unsaved[job.checkpoint] = seen

    def _within_the_limit(self, seen: Observation) -> Observation:
        """Each shard may name as many bad records as can be listed in all, which would fill the memory."""
        self._held.add(seen.held)
        if excess := self._held.excess:
            self._hopeless = TaskFailed(Code.LIMIT_EXCEEDED, excess, hopeless=True)
        is_full, weight = self._weight_of_places > MAX_BAD_RECORDS, seen.weight_of_places
        self._weight_of_places += weight
        return seen.without_places() if is_full and weight else seen

    def _suspects(self, shard: Shard, seen: Observation) -> set[str | None]:
        findings = (*seen.findings, *seen.unless_counted, *manifest_mismatches(self._plan, seen))
        suspects = {each.file for each in findings if each.severity is Severity.ERROR}
        for state in seen.files:
            old, start = self._known.get(state.name, state), seen.starts.get(state.name)
            if old.digest != state.digest and not (start and start.equals(old)):
                suspects.add(state.name)
        return suspects | ({shard.name} if shard.promised not in (None, seen.records) else set())

    def _confirmed(self, job: Job, seen: Observation) -> Observation:
        """Rereads suspect files, bypassing the page cache. The shard is parsed again only if their bytes differ."""
        suspects, first = self._suspects(job.shard, seen), _digests([seen])
        if not (files := tuple(each for each in job.shard.files if each.name in suspects and each.name in first)):
            return seen
        self._control.total += sum(each.size for each in files)
        (reread,) = self._run([Job(Shard(files, reader=BYTES_ONLY), ReadOptions(opaque=EVERY_FILE))], again=True)
        second = _digests([reread])
        if not (unsteady := [each.name for each in files if second.get(each.name) != first[each.name]]):
            return replace(seen, checksums={**seen.checksums, **reread.checksums})
        self._control.total += job.shard.size
        again = self._run([job], again=True)[0]
        third, findings = _digests([again]), list(again.findings)
        for name in (each for each in unsteady if each in third):
            if third[name] == second.get(name):
                findings.append(
                    finding(Code.ODDITY, f"{name} {_MISREAD}", "The storage or the network may be failing.", file=name)
                )
            elif third[name] != first[name]:
                findings.append(
                    finding(Code.UNREADABLE, f"{name} gives other bytes at each read.", "Check the storage.", file=name)
                )
        return replace(again, findings=tuple(findings))


def _digests(observations: Iterable[Observation]) -> dict[str, str | None]:
    return {state.name: state.digest for seen in observations for state in seen.files}


def _unread(shard: Shard, failure: TaskFailed) -> Observation:
    if failure.why.startswith(NO_TENSORFLOW):
        advice = "Mend the install, or use `--depth scan`, which verifies every file without it."
        return Observation(complete=False, findings=(finding(failure.code, f"{failure.why}.", advice),))
    others = f" (with {plural(len(shard.files) - 1, 'other file')})" if len(shard.files) > 1 else ""
    advice = "Check the storage, or raise `timeout`." if failure.code is Code.TIMEOUT else "Run the audit again."
    message = f"{shard.name}{others} was not checked: {failure.why}."
    return Observation(complete=False, findings=(finding(failure.code, message, advice, file=shard.name),))
