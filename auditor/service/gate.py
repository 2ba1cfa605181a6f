"""Answers a training job from stored results and a fresh listing."""

from typing import NamedTuple

from auditor.engine.seam import Executor
from auditor.judge import standing
from auditor.judge.evidence import Evidence
from auditor.judge.terms import day_of, terms_of
from auditor.judge.verdict import snapshot_of
from auditor.judge.waivers import waived
from auditor.model.errors import StoreError
from auditor.model.run import Gate, Run
from auditor.model.snapshot import Snapshot
from auditor.model.spec import DatasetSpec
from auditor.model.text import duration, moment, now, some, storable
from auditor.model.vocabulary import Depth, Severity, Status
from auditor.report.summary import headline
from auditor.service.audit import Audit
from auditor.store import copies, history
from auditor.store.database import Database


class _Pass(NamedTuple):
    run: Run
    snapshot: Snapshot
    terms: str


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
    run = stored.run
    if doubt := _doubt(spec, stored, max_age, executor):
        return Gate("unknown", doubt, run.id, run.fingerprint)
    reason = f"Run {run.id} passed at {run.depth} depth on {moment(run.finished_at)}, and no file has changed since."
    return Gate("go", reason, run.id, run.fingerprint)


def _stored(spec: DatasetSpec, depth: Depth, database: Database, site: str | None) -> Gate | _Pass:
    with database.read() as connection:
        copy = copies.one(connection, [spec.name], site)
        failure = standing.leading(copies.problems_of(copy), Status.FAILED)
        if not (run_id := failure.run_id if failure else copies.latest_run_id(connection, copy.id, depth)):
            return Gate("unknown", f"No run of all splits at {depth} depth or deeper is stored.")
        run = history.run(connection, run_id)
        if failure:
            return Gate("no-go", f"Run {run.id} failed: {headline(run, run.status)}.", run.id, run.fingerprint)
        if run.status is not Status.PASSED:
            why = f"The last run of all splits, {run.id}, did not pass ({headline(run, run.status)})."
            return Gate("unknown", f"{why} Audit the whole dataset again.", run.id)
        snapshot = history.snapshot_of(connection, run_id) or Snapshot()
        return _Pass(run, snapshot, history.row_of(connection, run_id).terms)


def _doubt(spec: DatasetSpec, last: _Pass, max_age: float | None, executor: Executor) -> str | None:
    """Why the pass may no longer hold."""
    run, today = last.run, day_of(spec, now())
    age = (now() - run.finished_at).total_seconds()
    if max_age is not None and age > max_age:
        return f"Run {run.id} passed, but it is {duration(age)} old, and {duration(max_age)} is allowed."
    if storable(spec.shown_path) != run.path:
        return f"Run {run.id} audited {run.path}, but the path is now {spec.shown_path}."
    plan = Audit(spec, Depth.STAT, executor).plan()
    if plan.usable and (changed := last.snapshot.listing_changes(snapshot_of(Evidence(spec, Depth.STAT, plan)))):
        return f"Changed since run {run.id} passed: {some(changed)}."
    for found in (waived(each, spec.waivers, today) for each in plan.findings):
        if found.severity in (Severity.ERROR, Severity.BLOCKED) or not plan.usable:
            return found.message
    if terms_of(spec, plan, today) != last.terms:
        return f"Changed since run {run.id} passed: the registry entry, a waiver, or a manifest's or a factory's files."
    return None
