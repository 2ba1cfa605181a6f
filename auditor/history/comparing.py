"""Compares two stored states of a dataset, for `diff`."""

from typing import Any

from auditor.core.errors import UsageError
from auditor.core.snapshot import Snapshot
from auditor.core.vocabulary import Depth
from auditor.history.database import baselines, blobs, copies, history
from auditor.history.database.database import Connection
from auditor.history.database.rows import Baseline, Copy
from auditor.history.states import run_meant
from auditor.rules.difference import difference


def baseline_of(connection: Connection, copy: Copy) -> Baseline:
    if baseline := baselines.current(connection, copy):
        return baseline
    raise copies.NotFound(
        f"`{copy.dataset}` has no baseline. A registered dataset gets one with its first passing deep audit."
    )


def _snapshot_of(connection: Connection, run_id: int) -> Snapshot:
    if (snapshot := history.snapshot_of(connection, run_id)) is None:
        raise UsageError(f"run {run_id} could not list the dataset. Audit it again.")
    return snapshot


def _between(connection: Connection, before: Snapshot, before_id: int, after_id: int) -> dict[str, Any]:
    runs = (history.run(connection, each) for each in (before_id, after_id))
    return difference(before, _snapshot_of(connection, after_id), *runs)


def against(connection: Connection, baseline: Baseline, run_id: int) -> dict[str, Any]:
    return _between(connection, blobs.get_snapshot(connection, baseline.snapshot), baseline.run_id, run_id)


def diff(connection: Connection, copy: Copy, start: str | None = None, end: str | None = None) -> dict[str, Any]:
    """By default it is from the baseline to the latest deep run."""
    if start is None:
        baseline = baseline_of(connection, copy)
        before_id, before = baseline.run_id, blobs.get_snapshot(connection, baseline.snapshot)
    else:
        before_id = run_meant(connection, copy, start, is_end=False)
        before = _snapshot_of(connection, before_id)
    if end is None:
        after_id = copies.latest_run_id(connection, copy.id, Depth.SCAN) or before_id
    else:
        after_id = run_meant(connection, copy, end, is_end=True)
    return {
        "dataset": copy.dataset,
        "site": copy.site,
        "from_run_id": before_id,
        "run_id": after_id,
        "baseline": baselines.of_copy(connection, copy.id, 1)[0] if start is None else None,
        **_between(connection, before, before_id, after_id),
    }
