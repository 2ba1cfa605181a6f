"""Writes finished runs."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.plain import to_plain
from auditor.core.run import Outcome
from auditor.core.text import storable
from auditor.core.vocabulary import Depth
from auditor.history.database import blobs, details, queue
from auditor.history.database.database import insert_row
from auditor.history.database.queue import Lease
from auditor.history.database.tables import checkpoints, depths, findings, runs, splits

_RUN_COLUMNS = ("path", "format", "status", "cause", "started_at", "finished_at", "fingerprint", "oldest_read_at")
_SPLIT_DETAILS = ("element_spec", "profile", "pipeline", "dialect")


def add_run(connection: Connection, copy_id: int, depth: Depth) -> int:
    """Adds a row for a run that was never queued, and returns its id."""
    return insert_row(
        connection, runs, copy_id=copy_id, depth=depth, deep=depth.deep, state="done", started_by="command"
    )


def end_lease(connection: Connection, lease: Lease) -> bool:
    """Marks a leased run as done. Returns False if another daemon has taken it over."""
    if not queue.update_held(connection, lease, state="done", lease_until=None):
        return False
    connection.execute(sa.delete(checkpoints).where(checkpoints.c.run_id == lease.run_id))
    return True


def _last_listing(connection: Connection, run_id: int | None) -> str | None:
    """The snapshot of the latest `stat` of this run's copy."""
    copy_id = connection.scalar(sa.select(runs.c.copy_id).where(runs.c.id == run_id))
    latest = sa.select(depths.c.run_id).where(depths.c.copy_id == copy_id, depths.c.depth == Depth.STAT)
    digest: str | None = connection.scalar(sa.select(runs.c.snapshot).where(runs.c.id == latest.scalar_subquery()))
    return digest


def write(connection: Connection, outcome: Outcome, status_after: str | None, *, partial: bool) -> None:
    run = outcome.run
    split_rows, split_details = [to_plain(split) for split in run.splits], {}
    for position, row in enumerate(split_rows):
        kept = {name: row.pop(name) for name in _SPLIT_DETAILS}
        if (own_format := row.pop("format")) != run.format:
            kept["format"] = own_format
        if any(kept.values()):
            split_details[str(position)] = kept
    finding_rows = [to_plain(each) for each in run.findings]
    finding_parts = [[row.pop("feature"), storable(row.pop("advice") or "") or None] for row in finding_rows]
    own: dict[str, Any] = {}
    shared: dict[str, Any] = {
        "splits": split_details,
        "coverage": run.coverage,
        "findings": finding_parts,
        "detection": run.detection,
        "overlap": to_plain(run.overlap),
        "bad_records": run.bad_records,
        "holdouts": to_plain(run.holdouts),
        "good_files": to_plain(outcome.good_files),
    }
    if run.oldest_read_at not in (None, run.finished_at):  # it read a share. The large profile is still the same
        own = {"coverage": shared.pop("coverage")}
    earlier = None if run.depth.deep else _last_listing(connection, run.id)
    values = {
        **{name: getattr(run, name) for name in _RUN_COLUMNS},
        "standing": status_after,
        "partial": partial,
        "obstacle": outcome.obstacle,
        "terms": outcome.config_digest,
        "snapshot": blobs.put_snapshot(connection, outcome.snapshot, earlier) if outcome.snapshot.splits else None,
        "details": details.put(connection, outcome, shared, own),
    }
    connection.execute(sa.update(runs).where(runs.c.id == run.id).values(values))
    for table, rows in ((splits, split_rows), (findings, finding_rows)):
        if rows:
            numbered = [row | {"run_id": run.id, "position": position} for position, row in enumerate(rows)]
            connection.execute(sa.insert(table), numbered)
