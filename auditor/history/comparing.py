"""Compares the latest deep run with the baseline, for `diff`."""

from typing import Any

from auditor.core.errors import UsageError
from auditor.core.vocabulary import Depth
from auditor.history.database import baselines, blobs, copies, history
from auditor.history.database.database import Connection
from auditor.history.database.rows import Baseline, Copy
from auditor.rules.difference import difference


def baseline_of(connection: Connection, copy: Copy) -> Baseline:
    if baseline := baselines.current(connection, copy):
        return baseline
    raise copies.NotFound(
        f"`{copy.dataset}` has no baseline. A registered dataset gets one with its first passing deep audit."
    )


def against(connection: Connection, baseline: Baseline, run_id: int) -> dict[str, Any]:
    if (after := history.snapshot_of(connection, run_id)) is None:
        raise UsageError(f"the latest deep run, {run_id}, could not list the dataset. Audit it again.")
    runs = (history.run(connection, each) for each in (baseline.run_id, run_id))
    return difference(blobs.get_snapshot(connection, baseline.snapshot), after, *runs)


def diff(connection: Connection, copy: Copy) -> dict[str, Any]:
    baseline = baseline_of(connection, copy)
    run_id = copies.latest_run_id(connection, copy.id, Depth.SCAN) or baseline.run_id
    context = {"dataset": copy.dataset, "site": copy.site, "run_id": run_id}
    return context | {"baseline": baselines.of_copy(connection, copy.id, 1)[0], **against(connection, baseline, run_id)}
