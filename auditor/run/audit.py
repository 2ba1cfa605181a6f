"""One audit: plan, read, judge. It stores nothing, and this process touches no data."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from auditor.core.finding import finding
from auditor.core.pace import Workload
from auditor.core.plan import Plan
from auditor.core.run import Outcome
from auditor.core.shard_result import CachedResults
from auditor.core.snapshot import Reference
from auditor.core.spec import DatasetSpec
from auditor.core.summary import headline
from auditor.core.text import brief, now
from auditor.core.vocabulary import Code, Depth, Status
from auditor.rules import settling, tables
from auditor.rules.baseline import without_undue
from auditor.rules.continuity import as_planned, has_new_version
from auditor.rules.evidence import Evidence
from auditor.rules.feeds.finding_partitions import feeds_of
from auditor.rules.feeds.review import undue_files
from auditor.rules.verdict import judge
from auditor.run import elsewhere
from auditor.run.control import Control
from auditor.run.engine.executor import Executor
from auditor.run.factories import with_factory
from auditor.run.gathering import with_files_read
from auditor.run.holdouts import holdout_of
from auditor.run.result_cache import ResultCache
from auditor.run.rewrites import with_rewrites
from auditor.run.workers import Workers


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
    load_cached: Callable[[], CachedResults | None] = lambda: None  # with none, everything is due
    search: elsewhere.Search = lambda _: ()
    is_recorded: bool = False
    is_scheduled: bool = False  # nobody waits for it, so it can wait for writers

    @property
    def workers(self) -> Workers:
        return Workers(self.spec, self.executor, self.control)

    def _listed(self, plan: Plan) -> Evidence:
        """What is known before anything is read."""
        baseline, rotten, encodings = self.reference.snapshot, self.reference.rotten, self.reference.encodings
        evidence = Evidence(self.spec.for_format(plan.format), self.depth, plan, rotten=rotten, encodings=encodings)
        if not plan.usable:
            return replace(evidence, baseline=baseline)
        feeds = feeds_of(self.spec, plan, baseline)
        undue = undue_files(feeds, plan, self.started_at) if self.spec.feed else ()
        evidence = replace(evidence, feeds=feeds, undue=undue, accepted=self.reference.accepted)
        if not baseline:
            return evidence
        listing = evidence.snapshot()
        held = without_undue(as_planned(baseline, listing), undue)
        lost = tuple(tables.losses(without_undue(baseline, undue), plan)) if plan.tables else ()
        return replace(evidence, baseline=held, new_version=has_new_version(baseline, listing), lost_in_tables=lost)

    def run(self, plan: Plan | None = None) -> Outcome:
        last_pass = self.reference.last_pass
        if last_pass and self.depth.deep:  # or its files would be prepared for a comparison that only `stat` makes
            last_pass = replace(last_pass, splits={})
        plan = plan or self.workers.plan(last_pass, deep=self.depth.deep)
        evidence = self._listed(plan)
        evidence = replace(evidence, only_splits=self._chosen_splits(evidence))
        if not plan.usable:
            return self.judged(evidence)
        if waits := self.is_scheduled and self.spec.settle and not self.spec.factory:
            evidence = settling.with_writers(evidence, now(), self.reference.waiting_since)
        if self.spec.factory:
            return self.judged(with_factory(evidence, self.spec.factory, self.workers))
        cache, cached = None, self.load_cached()  # only now, since planning is the peak of memory
        if self.is_recorded or cached:
            cache = ResultCache(evidence, cached or CachedResults())
        if self.depth.deep:
            self.control.workload = Workload.of(plan)
            holdouts = [holdout_of(each, self.workers) for each in self.spec.holdouts]
            evidence = with_files_read(replace(evidence, holdouts=holdouts), self.workers, cache)
            evidence = settling.after_reading(evidence) if waits else evidence
        row_hashes = None
        if self.depth.deep and self.spec.changes == "append" and (self.is_recorded or evidence.baseline):
            evidence, row_hashes = with_rewrites(evidence, self.workers, self.reference.row_hashes)
        outcome = replace(self.judged(evidence), row_hashes=None if evidence.only_splits else row_hashes)
        if outcome.run.status is Status.FAILED and self.is_recorded and self.spec.registered:
            outcome = elsewhere.with_real_files(outcome, evidence, self.workers)
            if self.depth.deep:
                outcome = elsewhere.with_good_files(outcome, evidence, self.workers, self.search)
        # What a `stat` finds lost or cut may come back under its old size and time, and must then be read.
        if cache and self.is_recorded and (self.depth.deep or outcome.damaged):
            return replace(outcome, results=cache.changes(outcome))
        return outcome

    def given_up(self, why: str, advice: str | None = None) -> Outcome:
        """An inconclusive result for an audit that produced none."""
        plan = Plan(findings=(finding(Code.READER_FAILED, why, advice),))
        return self.judged(Evidence(self.spec, self.depth, plan))

    def not_stored(self, outcome: Outcome, error: Exception) -> Outcome:
        """An inconclusive result to store in place of one that the database rejects."""
        run = outcome.run
        found = "passed" if run.status is Status.PASSED else f"{run.status} ({headline(run, run.status)})"
        return self.given_up(f"The result cannot be stored: {brief(error, 250)}. The audit {found}.")

    def judged(self, evidence: Evidence) -> Outcome:
        workload, pace = self.control.workload, self.control.meter.pace(self.spec.max_read_rate)
        return replace(judge(evidence, self.site, self.started_at, now()), workload=workload, pace=pace)

    def _chosen_splits(self, evidence: Evidence) -> tuple[str, ...]:
        """The splits to audit; empty means all. While an overlap is open it is all, since one split cannot clear it."""
        if not evidence.plan.usable:
            aliases = self.spec.catalog.aliases if self.spec.catalog else {}
            return tuple(aliases.get(name, name) for name in self.only_splits)
        known = [split.name for split in evidence.splits()]
        chosen = tuple(self.spec.split_named(name, known) for name in self.only_splits)
        return () if set(chosen) == set(known) or self.reference.leak_is_open else chosen
