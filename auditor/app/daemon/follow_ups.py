"""Queues a deep run when a `stat` run sees a change, in the transaction that stores its result."""

from auditor.core.run import Outcome
from auditor.core.spec import DatasetSpec
from auditor.core.vocabulary import Code, Depth, Status
from auditor.history.database import copies, history, queue
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy
from auditor.history.watching import deep_depth, queue_deep_run
from auditor.rules.changes import listing_changes


def deepen_if_changed(connection: Connection, spec: DatasetSpec, copy: Copy, outcome: Outcome) -> None:
    if outcome.run.depth.deep or outcome.run.status is Status.INCONCLUSIVE or spec.factory:
        return
    if any(depth.deep for depth in queue.pending_depths(connection, copy.id)):
        return
    # A scan that saw the change first has not decoded it, and cannot settle what a deeper run found.
    latest = {
        copies.latest_run_id(connection, copy.id, each) for each in (Depth.SCAN, deep_depth(connection, copy.id, spec))
    }
    if any(_has_changed_since(connection, run_id, copy, outcome) for run_id in latest if run_id):
        queue_deep_run(connection, copy.id, spec)


def _has_changed_since(connection: Connection, run_id: int, copy: Copy, outcome: Outcome) -> bool:
    read, problems = history.snapshot_of(connection, run_id), copies.problems_of(copy)
    if read is None:  # a deep run that could not even list gets one more try, and no loop
        has_crashed = any(each.run_id == run_id and Code.READER_FAILED in each.codes for each in problems)
        return history.row_of(connection, run_id).started_by != "change" and not has_crashed
    if any(each.due <= outcome.run.started_at for each in read.feed.doubts):
        return True  # a short partition has come due
    if problems and read.files().keys() != outcome.snapshot.files().keys():
        return True  # even a new supporting file may be the one that was lost
    changed, touched = listing_changes(read, outcome.snapshot)
    return bool({*changed, *touched, *read.unsettled}.difference(outcome.snapshot.unsettled))
