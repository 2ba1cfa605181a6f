"""The deep run that a `stat` run calls for, queued in the transaction that stores its result."""

from auditor.judge.changes import listing_changes
from auditor.model.run import Outcome
from auditor.model.spec import DatasetSpec
from auditor.model.vocabulary import Code, Depth, Status
from auditor.recording.watching import queue_deep_run
from auditor.store import copies, history, queue
from auditor.store.database import Connection
from auditor.store.rows import Copy


def deepen_if_changed(connection: Connection, spec: DatasetSpec, copy: Copy, outcome: Outcome) -> None:
    if outcome.run.depth.deep or outcome.run.status is Status.INCONCLUSIVE or spec.factory:
        return
    run_id = copies.latest_run_id(connection, copy.id, Depth.SCAN)
    if not run_id or queue.has_deep_run_pending(connection, copy.id):
        return
    read, problems = history.snapshot_of(connection, run_id), copies.problems_of(copy)
    if read is None:  # a deep run that could not even list gets one more try, and no loop
        has_crashed = any(each.run_id == run_id and Code.READER_FAILED in each.codes for each in problems)
        changed = history.row_of(connection, run_id).cause != "change" and not has_crashed
    elif problems and read.files().keys() != outcome.snapshot.files().keys():
        changed = True  # even a new supporting file may be the one that was lost
    else:
        changed = bool(listing_changes(read, outcome.snapshot, growing=spec.changes == "append"))
    if changed:
        queue_deep_run(connection, copy.id, spec)
