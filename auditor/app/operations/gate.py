"""Answers a training job from stored results and a fresh listing."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from typing import NamedTuple

from auditor.core.clock import is_future
from auditor.core.errors import StoreError
from auditor.core.finding import fact_of
from auditor.core.plan import Plan
from auditor.core.problem import Problem
from auditor.core.run import Gate, Run
from auditor.core.snapshot import Snapshot
from auditor.core.spec import DatasetSpec
from auditor.core.summary import coverage_text, headline, holdouts_text, overlap_text
from auditor.core.text import duration, moment, now, plural, some, storable, without_credentials
from auditor.core.vocabulary import Depth, Severity, Status
from auditor.history import succession, verified
from auditor.history.database import baselines, copies, history
from auditor.history.database.database import Connection, Database
from auditor.history.database.rows import Copy
from auditor.history.verified import Pass, unknown
from auditor.rules import fixity, open_failures, tables
from auditor.rules.continuity import as_planned
from auditor.rules.evidence import Evidence
from auditor.rules.expectations import config_digest_of, day_of
from auditor.rules.feeds.finding_partitions import feeds_of
from auditor.rules.feeds.review import Review
from auditor.rules.waivers import waived
from auditor.run.engine.executor import Executor
from auditor.run.workers import Workers


class _Basis(NamedTuple):
    passed: Pass
    guarded: Snapshot | None  # the baseline's files in no split, which may have joined since
    read_at: datetime  # every file has been read since then, at least as deeply as asked
    of_feed: Snapshot | None  # a feed's baseline, with its splits


class GuardedFiles:
    """The files of a listing. Each rank of a job may ask about a path of its own."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    @cached_property
    def _paths(self) -> list[str]:
        root = without_credentials(self._plan.root)
        names = (*self._plan.names(), *(each.name for each in self._plan.inputs))
        return sorted(f"{root}/{name}/" for name in names)

    def has_any_at(self, path: str) -> bool:
        at = bisect_left(self._paths, f"{path}/")
        return at < len(self._paths) and self._paths[at].startswith(f"{path}/")


_Listed = tuple[Gate, GuardedFiles]


@dataclass(frozen=True)
class Question:
    depth: Depth
    max_age: float | None
    database: Database
    site: str | None
    executor: Executor
    share: Callable[[Hashable, Callable[[], _Listed]], _Listed] = lambda _, work: work()  # with others who ask now

    def of_dataset(
        self, spec: DatasetSpec, aliases: Mapping[str, str] | None = None
    ) -> tuple[Gate, GuardedFiles | None]:
        """The gate's answer, and the dataset's files if they had to be listed."""
        try:
            with self.database.read() as connection:
                basis = _stored(connection, spec, Depth.PIPELINE if spec.factory else self.depth, self.site, aliases)
        except (StoreError, copies.NotFound) as error:
            return Gate("unknown", f"{str(error)[0].upper()}{str(error)[1:]}"), None
        if isinstance(basis, Gate):
            return basis, None
        run = basis.passed.run
        if reason := _too_old(basis, self.max_age) or verified.moved(run, spec.shown_path):
            return unknown(run, reason), None
        return self.share((spec.name, run.id, self.depth), partial(_listed, spec, basis, self.executor))


def _listed(spec: DatasetSpec, basis: _Basis, executor: Executor) -> _Listed:
    plan = Workers(spec, executor).plan(basis.passed.snapshot)
    return _answer(spec, basis, plan), GuardedFiles(plan)


def still_holds(spec: DatasetSpec, passed: Pass, executor: Executor) -> bool:
    """Whether the gate would say go, were this run the baseline and nothing open."""
    if verified.moved(passed.run, spec.shown_path):
        return False
    basis = _Basis(passed, None, passed.run.finished_at, passed.snapshot)
    return _listed(spec, basis, executor)[0].go


def _answer(spec: DatasetSpec, basis: _Basis, plan: Plan) -> Gate:
    run = basis.passed.run
    evidence = Evidence(spec.for_format(plan.format), Depth.STAT, plan)
    listing = evidence.snapshot()
    if reason := _changed(spec, basis, evidence, listing):
        return unknown(run, reason)
    if spec.feed and (fact := _come_due(basis, evidence)):
        return Gate("no-go", f"Run {run.id} passed, but the feed has failed since: {fact}", run.id, run.fingerprint)
    return Gate("go", _reason(basis, listing), run.id, run.fingerprint)


def _come_due(last: _Basis, evidence: Evidence) -> str | None:
    """The first error that the passing of time has caused in a feed, which can fail although no file has changed."""
    spec, at = evidence.spec, now()
    feeds = feeds_of(spec, evidence.plan, last.of_feed if spec.keeps_baseline else None)
    accepted = frozenset(last.of_feed.feed.objections if last.of_feed else ())
    review = Review(replace(evidence, feeds=feeds, accepted=accepted), at)
    findings = (waived(each, spec, day_of(spec, at)) for each in review.findings)
    facts = [fact_of(each) for each in findings if each.severity is Severity.ERROR]
    return next(iter(facts + [each.fact for each in last.passed.snapshot.feed.doubts if each.due <= at]), None)


def _reason(last: _Basis, listing: Snapshot) -> str:
    run, then = last.passed.run, {state[:3] for state in last.passed.snapshot.outside()}
    unseen = [state.name for state in listing.outside() if state[:3] not in then]
    verdict = "passed" if run.status is Status.PASSED else "found only accepted changes"
    is_vouched_for = last.read_at not in (run.oldest_read_at, run.finished_at)
    sentences = [
        f"Run {run.id} {verdict} at {run.depth} depth on {moment(run.finished_at)},",
        f"and no {'file in a split' if unseen else 'guarded file'} has changed its name, size or time since.",
        f"It did not see {plural(len(unseen), 'supporting file')} as found now: {some(unseen, 3)}." if unseen else "",
        overlap_text(run),
        holdouts_text(run),
        coverage_text(run),
        f"Another pass has read all of it since {moment(last.read_at)}." if is_vouched_for else "",
    ]
    return " ".join(filter(None, sentences))


def open_failure(connection: Connection, spec: DatasetSpec, copy: Copy) -> Gate | None:
    if not (failure := open_failures.leading(_failures(connection, spec, copy))):
        return None
    run = history.run(connection, failure.run_id)
    return Gate("no-go", f"Run {run.id} failed: {headline(run, run.status)}.", run.id, run.fingerprint)


def _stored(
    connection: Connection, spec: DatasetSpec, depth: Depth, site: str | None, aliases: Mapping[str, str] | None
) -> Gate | _Basis:
    copy = copies.one(connection, [spec.name], site)
    passed = open_failure(connection, spec, copy) or verified.last_pass(connection, copy, depth, aliases)
    if isinstance(passed, Gate):
        return passed
    guarded = baselines.snapshot(connection, copy, with_splits=False) if spec.keeps_baseline else None
    of_feed = baselines.snapshot(connection, copy) if spec.feed else None
    return _Basis(passed, guarded, _read_at(connection, copy, passed.run, passed.config_digest, depth), of_feed)


def _read_at(connection: Connection, copy: Copy, run: Run, config_digest: str, depth: Depth) -> datetime:
    """The time since which every file has been read. A pass at another depth may have read them more recently."""
    if not depth.deep or run.oldest_read_at in (None, run.finished_at):
        return run.finished_at
    latest = (row.run_id for its, row in copies.depth_rows(connection, copy.id).items() if its.covers(depth))
    others = (
        history.run(connection, each)
        for each in latest
        if each and history.row_of(connection, each).terms == config_digest
    )
    same = (each for each in others if each.status is Status.PASSED and each.fingerprint == run.fingerprint)
    credible = (each for each in same if not is_future(each.finished_at))
    return max(filter(None, (each.oldest_read_at for each in (run, *credible))))


def _failures(connection: Connection, spec: DatasetSpec, copy: Copy) -> list[Problem]:
    """The open failures of the data at the entry's path, wherever and under whatever name they were found."""
    path, inherited = storable(spec.shown_path), succession.inherited_state_for(connection, spec, copy.site)

    def is_here(problem: Problem) -> bool:
        then = history.row_of(connection, problem.run_id)
        if then.path == path:
            return True
        as_deep = copies.latest_run_id(connection, copy.id, problem.depth)
        if as_deep and history.row_of(connection, as_deep).path == path:
            return False
        latest = copies.latest_run_id(connection, copy.id, Depth.SCAN)
        return bool(latest and copy.path == path and _have_the_same_records(connection, then.id, latest))

    own = [each for each in copies.problems_of(copy) if each.status is Status.FAILED and is_here(each)]
    return [*own, *(inherited.failures if inherited else ())]


def _have_the_same_records(connection: Connection, one_id: int, other_id: int) -> bool:
    one, other = (
        {split.name: split.fingerprint for split in history.run(connection, each).splits} for each in (one_id, other_id)
    )
    return any(one.values()) and one == other


def _too_old(last: _Basis, max_age: float | None) -> str | None:
    run, age = last.passed.run, (now() - last.read_at).total_seconds()
    if max_age is not None and is_future(run.finished_at):
        return f"Run {run.id} passed, but its age is unknown: it is dated {moment(run.finished_at)}, in the future."
    if max_age is not None and age > max_age:
        how_old = "it is {} old" if last.read_at == run.finished_at else "some files were last read {} ago"
        return f"Run {run.id} passed, but {how_old.format(duration(age))}, and {duration(max_age)} is allowed."
    return None


def _changed(spec: DatasetSpec, last: _Basis, evidence: Evidence, listing: Snapshot) -> str | None:
    """Why the pass may no longer hold for the files that are there now, or a `stat` would not pass them."""
    then, plan, today = last.passed.snapshot, evidence.plan, day_of(spec, now())
    if not plan.usable:
        return next(each for each in plan.findings if each.severity is not Severity.WARNING).message
    config_digest = config_digest_of(evidence.spec, plan, today, None if spec.format else then.format)
    if reason := verified.changed_since(last.passed, listing, config_digest):
        return reason
    findings = [*plan.findings, *tables.losses(then, plan)]
    if last.guarded:
        outside = replace(listing, splits={})
        findings += fixity.Comparison(evidence, as_planned(last.guarded, outside), outside).outside_splits()
    excused = (waived(each, spec, today) for each in findings)
    return next((each.message for each in excused if each.severity in (Severity.ERROR, Severity.BLOCKED)), None)
