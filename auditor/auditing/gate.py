"""Answers a training job from stored results and a fresh listing."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from auditor.auditing.workers import Workers
from auditor.engine.executor import Executor
from auditor.judge import fixity, open_failures, tables
from auditor.judge.changes import listing_changes
from auditor.judge.continuity import as_planned
from auditor.judge.evidence import Evidence
from auditor.judge.expectations import day_of, first_grounds_of, grounds_of
from auditor.judge.feeds.finding_partitions import feeds_of
from auditor.judge.feeds.review import Review
from auditor.judge.waivers import waived
from auditor.model.clock import is_future, precedes
from auditor.model.errors import StoreError
from auditor.model.finding import fact_of
from auditor.model.problem import Problem
from auditor.model.run import Gate, Run
from auditor.model.snapshot import Snapshot
from auditor.model.spec import DatasetSpec
from auditor.model.text import duration, moment, now, plural, some, storable
from auditor.model.vocabulary import DAMAGE, Depth, Severity, Status
from auditor.recording import succession
from auditor.report.summary import coverage_text, headline, overlap_text
from auditor.store import baselines, copies, history
from auditor.store.database import Connection, Database
from auditor.store.rows import Copy


class _Pass(NamedTuple):
    run: Run
    snapshot: Snapshot
    grounds: str
    guarded: Snapshot | None  # the baseline's files in no split, which may have joined since
    read_at: datetime  # every file has been read since, at the depth that is asked or deeper
    of_feed: Snapshot | None  # a feed's baseline, with its splits


def gate(
    spec: DatasetSpec, depth: Depth, max_age: float | None, database: Database, site: str | None, executor: Executor
) -> Gate:
    depth = Depth.PIPELINE if spec.factory else depth
    try:
        stored = _stored(spec, depth, database, site)
    except (StoreError, copies.NotFound) as error:
        return Gate("unknown", f"{str(error)[0].upper()}{str(error)[1:]}")
    if isinstance(stored, Gate):
        return stored
    return _answer(spec, stored, max_age, executor)


def still_holds(spec: DatasetSpec, run: Run, snapshot: Snapshot, grounds: str, executor: Executor) -> bool:
    """Whether the gate would say go, were this run the baseline and nothing open."""
    stored = _Pass(run, snapshot, grounds, None, run.finished_at, snapshot)
    return _answer(spec, stored, None, executor).go


def _answer(spec: DatasetSpec, stored: _Pass, max_age: float | None, executor: Executor) -> Gate:
    run = stored.run
    if doubt := _outdated(spec, stored, max_age):
        return Gate("unknown", doubt, run.id, run.fingerprint)
    plan = Workers(spec, executor).plan(stored.snapshot)
    evidence = Evidence(spec.for_format(plan.format), Depth.STAT, plan)
    listing = evidence.snapshot()
    if doubt := _changed(spec, stored, evidence, listing):
        return Gate("unknown", doubt, run.id, run.fingerprint)
    if spec.feed and (fact := _come_due(stored, evidence)):
        return Gate("no-go", f"Run {run.id} passed, but time has moved on: {fact}", run.id, run.fingerprint)
    return Gate("go", _reason(stored, listing), run.id, run.fingerprint)


def _come_due(last: _Pass, evidence: Evidence) -> str | None:
    """A feed can fail although no file has changed."""
    spec, at = evidence.spec, now()
    feeds = feeds_of(spec, evidence.plan, last.of_feed if spec.keeps_baseline else None)
    accepted = frozenset(last.of_feed.feed.objections if last.of_feed else ())
    review = Review(replace(evidence, feeds=feeds, accepted=accepted), at)
    findings = (waived(each, spec.waivers, day_of(spec, at)) for each in review.findings)
    facts = [fact_of(each) for each in findings if each.severity is Severity.ERROR]
    return next(iter(facts + [doubt.fact for doubt in last.snapshot.feed.doubts if doubt.due <= at]), None)


def _reason(last: _Pass, listing: Snapshot) -> str:
    run, then = last.run, {state[:3] for state in last.snapshot.outside()}
    unseen = [state.name for state in listing.outside() if state[:3] not in then]
    verdict = "passed" if run.status is Status.PASSED else "found only accepted changes"
    is_vouched_for = last.read_at not in (run.oldest_read_at, run.finished_at)
    sentences = [
        f"Run {run.id} {verdict} at {run.depth} depth on {moment(run.finished_at)},",
        f"and no {'file in a split' if unseen else 'guarded file'} has changed its name, size or time since.",
        f"It did not see {plural(len(unseen), 'supporting file')} as found now: {some(unseen, 3)}." if unseen else "",
        overlap_text(run),
        coverage_text(run),
        f"Another pass has read all of it since {moment(last.read_at)}." if is_vouched_for else "",
    ]
    return " ".join(filter(None, sentences))


def _stored(spec: DatasetSpec, depth: Depth, database: Database, site: str | None) -> Gate | _Pass:
    with database.read() as connection:
        copy = copies.one(connection, [spec.name], site)
        failure = open_failures.leading(_failures(connection, spec, copy))
        if not (run_id := failure.run_id if failure else copies.latest_run_id(connection, copy.id, depth)):
            return Gate("unknown", f"No run of all splits at {depth} depth or deeper is stored.")
        run = history.run(connection, run_id)
        if failure:
            return Gate("no-go", f"Run {run.id} failed: {headline(run, run.status)}.", run.id, run.fingerprint)
        if run.status is not Status.PASSED and not _is_accepted(connection, copy, run_id):
            why = f"The last run of all splits, {run.id}, did not pass ({headline(run, run.status)})."
            return Gate("unknown", f"{why} Audit the whole dataset again.", run.id)
        snapshot = history.snapshot_of(connection, run_id) or Snapshot()
        for other in copies.failed_at_the_same_path(connection, copy):
            assert other.run_id
            theirs = history.snapshot_of(connection, other.run_id) or Snapshot()
            if doubt := _contradiction(spec, run, snapshot, history.run(connection, other.run_id), theirs):
                return Gate("unknown", doubt, run.id, run.fingerprint)
        guarded = baselines.snapshot(connection, copy, with_splits=False) if spec.keeps_baseline else None
        grounds = history.row_of(connection, run_id).terms
        of_feed = baselines.snapshot(connection, copy) if spec.feed else None
        return _Pass(run, snapshot, grounds, guarded, _read_at(connection, copy, run, grounds, depth), of_feed)


def _read_at(connection: Connection, copy: Copy, run: Run, grounds: str, depth: Depth) -> datetime:
    """A pass at the other depth may have read the same bytes more recently."""
    if not depth.deep or run.oldest_read_at in (None, run.finished_at):
        return run.finished_at
    latest = (row.run_id for its, row in copies.depth_rows(connection, copy.id).items() if its.covers(depth))
    others = (
        history.run(connection, each) for each in latest if each and history.row_of(connection, each).terms == grounds
    )
    same = (each for each in others if each.status is Status.PASSED and each.fingerprint == run.fingerprint)
    credible = (each for each in same if not is_future(each.finished_at))
    return max(filter(None, (each.oldest_read_at for each in (run, *credible))))


def _failures(connection: Connection, spec: DatasetSpec, copy: Copy) -> list[Problem]:
    """Those that are about the data at the entry's path, wherever and under whatever name they were found."""
    path, heritage = storable(spec.shown_path), succession.heritage_for(connection, spec, copy.site)

    def is_here(problem: Problem) -> bool:
        then = history.row_of(connection, problem.run_id)
        if then.path == path:
            return True
        as_deep = copies.latest_run_id(connection, copy.id, problem.depth)
        if as_deep and history.row_of(connection, as_deep).path == path:
            return False
        return then.fingerprint is not None and then.fingerprint == copy.fingerprint and copy.path == path

    own = [each for each in copies.problems_of(copy) if each.status is Status.FAILED and is_here(each)]
    return [*own, *(heritage.failures if heritage else ())]


def _is_accepted(connection: Connection, copy: Copy, run_id: int) -> bool:
    """The run found nothing but a change, and what it read is the baseline now."""
    row, baseline = history.row_of(connection, run_id), baselines.current(connection, copy)
    if not baseline or row.obstacle:
        return False
    read_the_same = row.fingerprint is not None and row.fingerprint == baseline.fingerprint
    return baseline.run_id == run_id or (read_the_same and run_id < baseline.run_id)


def _contradiction(spec: DatasetSpec, passed: Run, snapshot: Snapshot, other: Run, theirs: Snapshot) -> str | None:
    """Damage or other bytes that a later run under another name found. It had other expectations."""
    is_later = precedes((passed.id or 0, passed.finished_at), (other.id or 0, other.started_at))
    if not is_later or other.format != passed.format:
        return None
    files, today = snapshot.files(), day_of(spec, now())
    for found in (waived(each, spec.waivers, today) for each in other.findings):
        if found.code in DAMAGE and found.severity is Severity.ERROR and found.file in files:
            return f"Run {passed.id} passed, but run {other.id} of the same path failed since: {found.message}"
    for state in theirs.files().values():
        ours = files.get(state.name, state)
        if ours[:3] == state[:3] and ours.digest and state.digest not in (None, ours.digest):
            return f"Run {passed.id} passed, but run {other.id} of the same path has read other bytes in {state.name}."
    return None


def _outdated(spec: DatasetSpec, last: _Pass, max_age: float | None) -> str | None:
    run, age = last.run, (now() - last.read_at).total_seconds()
    if max_age is not None and is_future(run.finished_at):
        return f"Run {run.id} passed, but its age is unknown: it is dated {moment(run.finished_at)}, in the future."
    if max_age is not None and age > max_age:
        how_old = "it is {} old" if last.read_at == run.finished_at else "some files were last read {} ago"
        return f"Run {run.id} passed, but {how_old.format(duration(age))}, and {duration(max_age)} is allowed."
    if storable(spec.shown_path) != run.path:
        return f"Run {run.id} audited {run.path}, but the path is now {spec.shown_path}."
    return None


def _changed(spec: DatasetSpec, last: _Pass, evidence: Evidence, listing: Snapshot) -> str | None:
    """Why the pass may no longer hold for the files that are there now."""
    run, plan, today = last.run, evidence.plan, day_of(spec, now())
    if not plan.usable:
        return next(each for each in plan.findings if each.severity is not Severity.WARNING).message
    if plan.format != run.format:
        return f"Run {run.id} passed it as {run.format}, but it is now read as {plan.format}."
    if changed := listing_changes(last.snapshot, listing, growing=spec.changes == "append"):
        return f"Changed since run {run.id} passed: {some(changed)}."
    label_files = {entry.name for shard in plan.label_shards() if shard.splits for entry in shard.files}
    then = {state[:3] for state in last.snapshot.outside()} if label_files else set()
    if unseen := [each.name for each in listing.supporting if each.name in label_files and each[:3] not in then]:
        return f"Changed since run {run.id} passed: {some(unseen)}."
    findings = [*plan.findings, *tables.losses(last.snapshot, listing)]
    if last.guarded:
        outside = replace(listing, splits={})
        findings += fixity.Comparison(evidence, as_planned(last.guarded, outside), outside).outside_splits()
    for found in (waived(each, spec.waivers, today) for each in findings):
        if found.severity in (Severity.ERROR, Severity.BLOCKED):
            return found.message
    grounds = grounds_of(evidence.spec, plan, today) if last.snapshot.reach else first_grounds_of(spec, plan, today)
    if grounds != last.grounds:
        return f"Changed since run {run.id} passed: the registry entry, a waiver, or a manifest's or a factory's files."
    return None
