"""Accepts a change, after a fresh listing that says whether the files are still as the run saw them."""

from collections.abc import Sequence

from auditor.app.operations.gate import still_holds
from auditor.core.spec import DatasetSpec
from auditor.core.vocabulary import Status
from auditor.history import accepting
from auditor.history.database import copies, history
from auditor.history.database.database import Database
from auditor.history.verified import Pass
from auditor.run.engine.executor import Executor


def accept(
    database: Database,
    copy_id: int,
    spec: DatasetSpec | None,
    executor: Executor,
    by: str,
    reason: str,
    include: Sequence[str],
) -> accepting.Acceptance:
    """Accepts the latest deep run. Without `spec`, as for a copy at another site, the listing is skipped."""
    with database.read() as connection:
        copy = copies.by_id(connection, copy_id)
        row = accepting.candidate(connection, copy)
        run, snapshot = history.run(connection, row.id), history.snapshot_of(connection, row.id)
    holds = (
        spec
        and snapshot
        and copy.status == Status.FAILED
        and still_holds(spec, Pass(run, snapshot, row.terms), executor)
    )
    with database.write() as connection:
        return accepting.accept(connection, copy_id, spec, by, reason, include, row.id if holds else None)
