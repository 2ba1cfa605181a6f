"""Fills in the jobs that are not due from cached results, and gathers what this run adds to the cache."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from auditor.core.clock import is_future
from auditor.core.limits import MAX_STORED_HASH_BYTES
from auditor.core.observation import Observation, Repeats
from auditor.core.packed import column
from auditor.core.plan import Entry
from auditor.core.run import Outcome
from auditor.core.shard_result import CachedResults, ResultChanges, ShardResult
from auditor.core.text import now
from auditor.rules.due import Waiting, share_of
from auditor.rules.evidence import Evidence
from auditor.rules.expectations import reading_terms_of
from auditor.run import shard_results
from auditor.run.jobs import Job, is_lasting

# Two comparisons of records are cached, so that the one from before the damage is reused after a repair.
_REPEATS_OF_SOUND_DATA, _REPEATS_OF_DAMAGED_DATA = _REPEATS = ("repeats", "repeats while damaged")

Batches = Sequence[Sequence[Job]]


class ResultCache:
    def __init__(self, evidence: Evidence, cached: CachedResults) -> None:
        spec, self._plan, self._cached = evidence.spec, evidence.plan, cached
        self._is_whole = evidence.depth.deep and not evidence.only_splits
        self._entry = reading_terms_of(spec)
        self._code = shard_results.digest(self._plan.reader_version)
        # After an upgrade, old results stand until their turn in the cycle. Hashes of two versions would not match.
        self._takes_older_code = bool(spec.cycle and not (spec.duplicates or spec.holdouts))
        self._digests_of_metadata = {state.name: state.digest for state in self._plan.metadata if state.digest}
        self._jobs: dict[str, Job] = {}
        self._hashes: dict[str, bytes] = {}
        self._repeats: ShardResult | None = None

    def note(self, batches: Batches) -> None:
        """Registers jobs and sets their cache keys and terms. The jobs of one batch differ only in their shards."""
        for batch in filter(None, batches):
            first = batch[0]
            how = shard_results.digest(replace(first.options, batch_size=0), first.decoding, first.opaque, first.aside)
            terms = f"{self._entry} {self._code} {how}"
            for job in batch:
                job.key, job.terms = shard_results.key_of(self._plan, job.split, job.shard), terms
                self._jobs[job.key] = job

    def fill(self, batches: Batches) -> None:
        """Sets `seen` from the cache for each job that is not due."""
        self.note(batches)
        jobs = [job for batch in batches for job in batch]
        stored = self._not_suspected(jobs, self._still_holding(jobs))
        for key in self._share(jobs, stored):
            del stored[key]
        for job in jobs:
            if (result := stored.get(job.key)) and result.read_at:
                seen = shard_results.unpacked_observation(result.data, result.read_at)
                if self._agrees_with_the_plan(seen):
                    job.seen = seen

    def _agrees_with_the_plan(self, seen: Observation) -> bool:
        """False if a file that the result depends on has changed, such as metadata, which every run reads."""
        if seen.consulted and not all(map(self._is_steady, seen.consulted)):
            return False
        known = self._digests_of_metadata
        return not known or all(known.get(each.name, each.digest) == each.digest for each in seen.files)

    def _still_holding(self, jobs: Iterable[Job]) -> dict[str, ShardResult]:
        """The cached results whose terms still match. Skips those dated in the future, whose age is unknown."""
        results, moment = self._cached.results, now()
        held = {job.key: results[job.key] for job in jobs if job.key in results and self._holds(results[job.key], job)}
        ahead = {at for at in {each.read_at for each in held.values()} if at and is_future(at, moment)}
        return {key: each for key, each in held.items() if each.read_at not in ahead} if ahead else held

    def _holds(self, result: ShardResult, job: Job) -> bool:
        if result.terms.startswith(f"{self._entry} {self._code} "):
            return result.terms == job.terms
        return self._takes_older_code and result.terms.startswith(f"{self._entry} ")

    def _not_suspected(self, jobs: Sequence[Job], stored: dict[str, ShardResult]) -> dict[str, ShardResult]:
        """Drops the results of files last found bad, since a repair can leave the size and time unchanged."""
        if suspects := frozenset(self._cached.suspects):
            named = (job.key for job in jobs if not suspects.isdisjoint(column(job.shard.files, "name")))
            contents = {stored[key].content for key in named if key in stored}  # equal shards go too
            stored = {key: each for key, each in stored.items() if each.content not in contents}
        if self._cached.doubted:
            stale = {job.key for job in jobs if job.key in stored and self._is_stale(job, stored[job.key])}
            stored = {key: each for key, each in stored.items() if key not in stale}
        for split in self._cached.miscounted:
            own = {job.key for job in jobs if job.split == split}
            if own <= stored.keys():  # nothing shows what was repaired
                stored = {key: each for key, each in stored.items() if key not in own}
        return stored

    def _is_stale(self, job: Job, result: ShardResult) -> bool:
        times = filter(None, map(self._cached.doubted.get, column(job.shard.files, "name")))
        return any(each >= (result.read_at or each) for each in times)

    def _share(self, jobs: Sequence[Job], stored: Mapping[str, ShardResult]) -> list[str]:
        if not self._cached.rota:
            return []
        sizes = {job.key: max(1, job.shard.size) for job in jobs}
        waiting = {key: Waiting(each.read_at, sizes[key]) for key, each in stored.items() if each.read_at}
        oldest_first = sorted(waiting, key=lambda key: waiting[key].read_at)
        return oldest_first[: share_of([waiting[key] for key in oldest_first], sum(sizes.values()), self._cached.rota)]

    @cached_property
    def _steady_files(self) -> set[Entry]:
        suspects = frozenset(self._cached.suspects)
        return {entry for shard in self._plan.shards() for entry in shard.files if entry.name not in suspects}

    def _is_steady(self, entry: Entry) -> bool:
        """True if the file is unchanged and not suspect. Under `ignore_ctime`, the plan has no change times."""
        return not self._steady_files.isdisjoint((entry, entry._replace(ctime_ns=0)))

    def _terms_of_repeats(self, jobs: Sequence[Job]) -> str | None:
        """A digest of the compared shards by content, not time, so that a restored file matches the original."""
        parts = []
        for job in jobs:
            if not (job.seen and is_lasting(job.seen)):
                return None
            key = shard_results.key_of(self._plan, job.split, job.shard, with_times=False)
            parts.append((key, job.terms, [state.digest for state in job.seen.files]))
        return shard_results.digest(parts)

    def known_repeats(self, jobs: Sequence[Job]) -> Repeats | None:
        """The cached repeats for exactly these records, if any."""
        terms, stored = self._terms_of_repeats(jobs), (self._cached.results.get(key) for key in _REPEATS)
        return next(
            (shard_results.unpacked_repeats(each.data) for each in stored if each and each.terms == terms), None
        )

    def restore_hashes(self, jobs: Iterable[Job]) -> list[Job]:
        """Writes cached record hashes to the spill files. Returns the jobs that have none, and so must be read."""
        due = []
        for job in (each for each in jobs if each.seen and each.seen.read_at):
            if (hashes := self._cached.results[job.key].hashes) is None:
                job.seen = None
                due.append(job)
            else:
                Path(str(job.spill)).write_bytes(hashes)
        return due

    def keep_repeats(self, jobs: Sequence[Job], repeats: Repeats) -> None:
        """Caches the repeats, and record hashes up to the size limit. Call while the spill files still exist."""
        if terms := self._terms_of_repeats(jobs):
            self._repeats = ShardResult(terms, "", shard_results.packed_repeats(repeats))
        room = MAX_STORED_HASH_BYTES
        for job in (each for each in jobs if each.seen and each.seen.files):
            if job.seen and job.seen.read_at:
                room -= len(self._cached.results[job.key].hashes or b"")
            elif (size := Path(str(job.spill)).stat().st_size) <= room:
                self._hashes[job.key], room = Path(str(job.spill)).read_bytes(), room - size

    def changes(self, outcome: Outcome) -> ResultChanges:
        read, unread = {}, []
        for key, job in self._jobs.items():
            if not (job.seen and is_lasting(job.seen)):
                unread.append(key)
            elif not job.seen.read_at:
                data = shard_results.packed_observation(job.seen)
                read[key] = ShardResult(job.terms, shard_results.content_of(job.seen), data, self._hashes.get(key))
        if self._repeats and self._is_whole:
            read[_REPEATS_OF_DAMAGED_DATA if outcome.damaged else _REPEATS_OF_SOUND_DATA] = self._repeats
        if self._plan.unreadable:
            return ResultChanges(read, unread)
        return ResultChanges(
            read, unread, {*(self._jobs if self._is_whole else shard_results.keys_of(self._plan)), *_REPEATS}
        )
