"""The present state of every copy. Its cost does not grow with the history."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.model.vocabulary import Depth, Status
from auditor.store import history, queue
from auditor.store.database import clock
from auditor.store.incidents import OPEN
from auditor.store.schedules import schedule_of
from auditor.store.tables import copies, dataset_status, depths, incidents

WORST_FIRST = ("failed", "inconclusive", "overdue", "never_audited", "paused", "passed")
_SPLIT_FIELDS = ("name", "status", "expected", "expected_is_minimum", "found", "complete", "bytes")


def _never_audited(dataset: str, site: str, path: str) -> dict[str, Any]:
    unknown = (
        "depth",
        "finished_at",
        "run_id",
        "last_verdict",
        "summary",
        "fingerprint",
        "paused_until",
        "pause_reason",
    )
    entry = {"dataset": dataset, "site": site, "path": path, "status": "never_audited", **dict.fromkeys(unknown)}
    return entry | {"next_run_at": None, "progress": None, "passed_at": {}, "splits": [], "differs_from": []}


def unlisted(connection: Connection, dataset: str, site: str, path: str) -> dict[str, Any]:
    """An entry of the registry that has no row in the view."""
    query = sa.select(copies.c.last_verdict).where(copies.c.dataset == dataset, copies.c.site == site, copies.c.retired)
    entry = _never_audited(dataset, site, path)
    if verdict := connection.scalar(query):
        entry |= {"last_verdict": verdict, "summary": "It was retired, and has not been audited since it came back."}
    return entry


def worst_first(entries: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(entries, key=lambda each: (WORST_FIRST.index(each["status"]), each["dataset"], each["site"]))


def datasets(connection: Connection, dataset: str | None = None, *, recent: int = 0) -> list[dict[str, Any]]:
    view, now = dataset_status, clock(connection)
    query = sa.select(copies, view.c.status.label("shown")).join(
        view, (view.c.dataset == copies.c.dataset) & (view.c.site == copies.c.site)
    )
    rows = connection.execute(query.where(copies.c.dataset == dataset) if dataset else query).all()
    by_depth, prints = defaultdict(list), defaultdict[str, list[Any]](list)
    for row in connection.execute(sa.select(depths)):
        by_depth[row.copy_id].append(row)
    for row in rows:
        if row.fingerprint and row.registered:
            prints[row.dataset].append(row)
    counted = {row.id: _counting_run_id(row, by_depth[row.id]) for row in rows}
    results = history.by_ids(connection, [each for each in counted.values() if each])
    open_ones = sa.select(incidents.c.copy_id, incidents.c.summary).where(OPEN).order_by(incidents.c.kind == "failure")
    summaries = {row.copy_id: row.summary for row in connection.execute(open_ones)}
    pending = {
        row.copy_id: row
        for row in sorted(queue.unfinished(connection), key=lambda row: (row.state == "running", row.deep))
    }
    entries = []
    for row in rows:
        result, active = results.get(counted[row.id]), pending.get(row.id)
        entry = _never_audited(row.dataset, row.site, row.path)
        entry |= {
            name: getattr(row, name) for name in ("depth", "finished_at", "run_id", "last_verdict", "fingerprint")
        }
        entry |= {
            "status": row.shown,
            "summary": summaries.get(row.id),
            "splits": [{name: getattr(split, name) for name in _SPLIT_FIELDS} for split in result.splits]
            if result
            else [],
            "passed_at": {each.depth: each.passed_at for each in by_depth[row.id] if each.passed_at},
            "next_run_at": min(
                (each.next_after(now) for each in map(schedule_of, by_depth[row.id]) if each), default=None
            ),
            "differs_from": [
                each.site for each in prints[row.dataset] if row.fingerprint not in (None, each.fingerprint)
            ],
        }
        if row.status == Status.PASSED:  # the run's failure has been accepted or settled since
            entry["splits"] = [
                each | {"status": Status.PASSED} if each["status"] is Status.FAILED else each
                for each in entry["splits"]
            ]
        if row.shown == "paused":
            entry |= {"paused_until": row.paused_until, "pause_reason": row.pause_reason}
        if active:
            entry["progress"] = {
                name: getattr(active, name) for name in ("state", "depth", "bytes_done", "bytes_total")
            }
        if recent:
            entry["recent"] = history.recent_statuses(connection, row.id, recent)
        entries.append(entry)
    return worst_first(entries)


def _counting_run_id(copy: Any, rows: Sequence[Any]) -> int | None:
    """A `stat` run counts nothing, so the counts come from the latest deep run."""
    deep = [row for row in rows if Depth(row.depth).deep and row.run_id]
    if copy.depth != Depth.STAT or not deep:
        return copy.run_id or None
    return int(max(deep, key=lambda row: row.finished_at).run_id)
