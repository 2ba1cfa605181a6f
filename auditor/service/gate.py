"""Answers a training job from stored results and a fresh listing."""

from auditor.engine.seam import Executor
from auditor.judge import standing
from auditor.judge.evidence import Evidence
from auditor.judge.verdict import snapshot_of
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
    run, snapshot = stored
    answer, reason = _freshness(spec, run, snapshot, max_age, executor)
    return Gate(answer, reason, run.id, run.fingerprint)


def _stored(spec: DatasetSpec, depth: Depth, database: Database, site: str | None) -> Gate | tuple[Run, Snapshot]:
    with database.read() as connection:
        copy = copies.one(connection, [spec.name], site)
        problems = [
            each for each in copies.problems_of(copy) if each.status is Status.FAILED or each.depth.covers(depth)
        ]
        if problem := standing.leading(problems):
            run = history.run(connection, problem.run_id)
            failed = problem.status is Status.FAILED
            reason = f"Run {run.id} {'failed' if failed else 'was inconclusive'}: {headline(run, problem.status)}."
            return Gate("no-go" if failed else "unknown", reason, run.id, run.fingerprint)
        if not (run_id := copies.latest_run_id(connection, copy.id, depth)):
            return Gate("unknown", f"No run of all splits at {depth} depth or deeper is stored.")
        run = history.run(connection, run_id)
        if run.status is not Status.PASSED:
            return Gate(
                "unknown", f"The last run of all splits, {run.id}, {run.status}. Audit the whole dataset again.", run.id
            )
        return run, history.snapshot_of(connection, run_id) or Snapshot()


def _freshness(
    spec: DatasetSpec, run: Run, snapshot: Snapshot, max_age: float | None, executor: Executor
) -> tuple[str, str]:
    age = (now() - run.finished_at).total_seconds()
    if max_age is not None and age > max_age:
        return "unknown", f"Run {run.id} passed, but it is {duration(age)} old, and {duration(max_age)} is allowed."
    if storable(spec.shown_path) != run.path:
        return "unknown", f"Run {run.id} audited {run.path}, but the path is now {spec.shown_path}."
    plan = Audit(spec, Depth.STAT, executor).plan()
    if blocked := [each for each in plan.findings if each.severity is Severity.BLOCKED]:
        return "unknown", blocked[0].message
    if changed := snapshot.listing_changes(snapshot_of(Evidence(spec, Depth.STAT, plan))):
        return "unknown", f"Changed since run {run.id} passed: {some(changed)}."
    return (
        "go",
        f"Run {run.id} passed at {run.depth} depth on {moment(run.finished_at)}, and no file has changed since.",
    )
