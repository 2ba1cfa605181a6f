"""The present state of every copy. Its cost does not grow with the history."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.vocabulary import Cause, Status
from auditor.history.database import baselines, good_files, queue, standings
from auditor.history.database.copies import has_baseline
from auditor.history.database.database import clock
from auditor.history.database.incidents import OPEN
from auditor.history.database.rows import Copy
from auditor.history.database.schedules import schedule_of
from auditor.history.database.tables import NEVER_READ, copies, dataset_status, depths, incidents

WORST_FIRST = ("failed", "inconclusive", "overdue", "never_audited", "unverified", "paused", "passed")
_ENTRY_HAS_CHANGED = "The entry has changed, or a waiver has ended, since the files were last read."
_SPLIT_FIELDS = ("name", "status", "expected", "expected_is_minimum", "found", "complete", "bytes")
_OF_THE_COPY = ("depth", "finished_at", "run_id", "last_verdict", "fingerprint", "unverified", "cause")
_COPIES_AT_ONCE = 100  # their runs' ids must fit into one query


class Brief(NamedTuple):
    """The part of a copy's status that is needed to count, filter and sort."""

    copy: Any
    status: str  # as the view has it: a pause hides a failure, and a failure a dead mount
    conditions: list[str]  # every status that applies, worst first
    differs_from: list[str]


def _conditions(copy: Any, now: datetime) -> list[str]:
    applying = {copy.status or "never_audited", *(each["status"] for each in copy.problems)}
    if copy.overdue_at and copy.overdue_at < now:
        applying.add("overdue")
    if copy.unverified:
        applying.add("unverified")
    if copy.paused_until and copy.paused_until > now:
        applying.add("paused")
    return sorted(applying - {Status.PASSED}, key=WORST_FIRST.index) or ["passed"]


def _rank(conditions: Sequence[str], cause: str | None) -> tuple[int, bool]:
    return WORST_FIRST.index(conditions[0]), cause == Cause.CHANGED


def briefs(connection: Connection, dataset: str | None = None) -> list[Brief]:
    """The brief status of every copy, or of one dataset's copies, worst first."""
    view, now = dataset_status, clock(connection)
    query = sa.select(copies, view.c.status.label("shown"), view.c.unverified, view.c.cause).join(
        view, (view.c.dataset == copies.c.dataset) & (view.c.site == copies.c.site)
    )
    rows = connection.execute(query.where(copies.c.dataset == dataset) if dataset else query).all()
    prints = defaultdict(list)
    for row in rows:
        if row.fingerprint and row.registered:
            prints[row.dataset].append((row.site, row.fingerprint))
    found = (
        Brief(
            row,
            row.shown,
            _conditions(row, now),
            [site for site, fingerprint in prints[row.dataset] if row.fingerprint not in (None, fingerprint)],
        )
        for row in rows
    )
    return sorted(found, key=lambda each: (_rank(each.conditions, each.copy.cause), each.copy.dataset, each.copy.site))


def good_copies(connection: Connection, copy: Copy) -> list[dict[str, str]]:
    """For a failed copy, the other copies that pass now and have the files of its baseline."""
    if copy.status != Status.FAILED or not copy.registered:
        return []
    held = baselines.current(connection, copy) if has_baseline(copy) else None
    sound = (each.copy for each in briefs(connection, copy.dataset) if each.copy.status == Status.PASSED)
    alike = (each for each in sound if each.fingerprint and (not held or held.fingerprint == each.fingerprint))
    return [{"site": each.site, "path": each.path} for each in alike if not each.unverified]


def _never_audited(dataset: str, site: str, path: str) -> dict[str, Any]:
    unknown = (*_OF_THE_COPY, "summary", "paused_until", "pause_reason", "next_run_at", "progress")
    entry: dict[str, Any] = {
        "dataset": dataset,
        "site": site,
        "path": path,
        "status": "never_audited",
        **dict.fromkeys(unknown),
    }
    entry |= {
        "conditions": ["never_audited", "unverified"],
        "unverified": NEVER_READ,
        "good_copies": [],
        "good_files": [],
    }
    return entry | {"passed_at": {}, "splits": [], "differs_from": []}


def unlisted(connection: Connection, dataset: str, site: str, path: str) -> dict[str, Any]:
    """The overview of a registry entry that has no row in the view."""
    query = sa.select(copies.c.last_verdict).where(copies.c.dataset == dataset, copies.c.site == site, copies.c.retired)
    entry = _never_audited(dataset, site, path)
    if verdict := connection.scalar(query):
        entry |= {"last_verdict": verdict, "summary": "It was retired, and has not been audited since it came back."}
    return entry


def with_another_entry(entry: dict[str, Any]) -> dict[str, Any]:
    """Marks an overview as unverified after an edit of its entry that the database has not seen yet."""
    conditions = sorted({*entry["conditions"], "unverified"} - {"passed"}, key=WORST_FIRST.index)
    return entry | {"conditions": conditions, "unverified": entry["unverified"] or _ENTRY_HAS_CHANGED}


def worst_first(entries: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(entries, key=lambda each: (_rank(each["conditions"], each["cause"]), each["dataset"], each["site"]))


def datasets(connection: Connection) -> list[dict[str, Any]]:
    return described(connection, briefs(connection))


def described(connection: Connection, wanted: Sequence[Brief]) -> list[dict[str, Any]]:
    by_urgency = sorted(queue.unfinished(connection), key=lambda row: (row.state == "running", row.deep))
    progress = {
        row.copy_id: {name: getattr(row, name) for name in ("state", "depth", "bytes_done", "bytes_total")}
        for row in by_urgency
    }
    batches = (wanted[start : start + _COPIES_AT_ONCE] for start in range(0, len(wanted), _COPIES_AT_ONCE))
    return [entry for batch in batches for entry in _entries(connection, batch, progress)]


def _entries(connection: Connection, wanted: Sequence[Brief], progress: dict[int, Any]) -> list[dict[str, Any]]:
    now, ids, by_depth = clock(connection), [each.copy.id for each in wanted], defaultdict(list)
    for row in connection.execute(sa.select(depths).where(depths.c.copy_id.in_(ids))):
        by_depth[row.copy_id].append(row)
    known = standings.of_copies(connection, [each.copy for each in wanted])
    open_ones = sa.select(incidents.c.copy_id, incidents.c.summary).where(OPEN, incidents.c.copy_id.in_(ids))
    summaries = {
        row.copy_id: row.summary for row in connection.execute(open_ones.order_by(incidents.c.kind == "failure"))
    }
    entries = []
    for copy, status, conditions, differs_from in wanted:
        schedules = filter(None, map(schedule_of, by_depth[copy.id]))
        entry = _never_audited(copy.dataset, copy.site, copy.path) | {
            name: getattr(copy, name) for name in _OF_THE_COPY
        }
        entry |= {
            "status": status,
            "conditions": conditions,
            "summary": summaries.get(copy.id),
            "splits": [{name: getattr(split, name) for name in _SPLIT_FIELDS} for split, _ in known[copy.id].splits()],
            "passed_at": {each.depth: each.passed_at for each in by_depth[copy.id] if each.passed_at},
            "next_run_at": min((each.next_after(now) for each in schedules), default=None),
            "differs_from": differs_from,
            "good_copies": good_copies(connection, copy),
            "good_files": [vars(each) for each in good_files.of_run(connection, copy.run_id)] if copy.cause else [],
            "progress": progress.get(copy.id),
        }
        if status == "paused":
            entry |= {"paused_until": copy.paused_until, "pause_reason": copy.pause_reason}
        entries.append(entry)
    return entries
