"""Runs that a result calls for, queued in the transaction that stores it."""

from collections.abc import Collection

from auditor.judge.changes import listing_changes
from auditor.model.run import Outcome
from auditor.model.spec import DatasetSpec
from auditor.model.vocabulary import Depth, Status
from auditor.store import copies, history, queue
from auditor.store.database import Connection
from auditor.store.queue import Lease
from auditor.store.rows import Copy


def mount_is_down(copy: Copy) -> bool:
    return any(each.is_of_listing for each in copies.problems_of(copy))


def queue_follow_ups(
    connection: Connection, spec: DatasetSpec, lease: Lease, outcome: Outcome, was_down: bool, datasets: Collection[str]
) -> None:
    site = outcome.run.site
    copy = copies.locked(connection, lease.copy_id)
    if lease.cause != "recheck" and was_down != mount_is_down(copy):
        # The others may be on the same mount, and one mail should name them all.
        for name in sorted(set(datasets) - {spec.name}):
            if (other := copies.at(connection, name, site)) and mount_is_down(other) == was_down:
                queue.enqueue(connection, other.id, Depth.STAT, "recheck", wait=False)
    if lease.depth is Depth.STAT and outcome.run.status is not Status.INCONCLUSIVE:
        _deepen_if_changed(connection, spec, copy, outcome)


def _deepen_if_changed(connection: Connection, spec: DatasetSpec, copy: Copy, outcome: Outcome) -> None:
    run_id = copies.latest_run_id(connection, copy.id, Depth.SCAN)
    if not run_id or spec.factory or queue.has_deep_run_pending(connection, copy.id):
        return
    read, last = history.snapshot_of(connection, run_id), history.row_of(connection, run_id)
    if read is None:
        changed = last.cause != "change"  # a deep run that could not even list gets one more try, and no loop
    elif copies.problems_of(copy) and read.files().keys() != outcome.snapshot.files().keys():
        changed = True  # even a new supporting file may be the one that was lost
    else:
        changed = bool(listing_changes(read, outcome.snapshot, growing=spec.changes == "append"))
    if changed:
        scheduled = [depth for depth in spec.schedule if depth.deep] or [Depth(last.depth)]
        open_depths = [problem.depth for problem in copies.problems_of(copy)]
        queue.enqueue(connection, copy.id, max((*scheduled, *open_depths), key=lambda depth: depth.rank), "change")
