"""Loads the cached results that a run may reuse, and the files that it must read again regardless."""

from dataclasses import replace
from datetime import datetime, timedelta

from auditor.core.shard_result import CachedResults
from auditor.core.spec import DatasetSpec
from auditor.core.text import now
from auditor.core.vocabulary import DAMAGE, Code, Depth
from auditor.history import nearby
from auditor.history.database import copies, history, reads, schedules, shard_results
from auditor.history.database.database import Connection
from auditor.history.database.queue import Lease
from auditor.history.database.rows import Copy
from auditor.rules.pacing import rota_of

_LONGEST_OVERHEAD = timedelta(hours=1)  # longer runs are slow from reading, and must not get a larger share


def _named_by(connection: Connection, run_id: int) -> tuple[str, ...]:
    account = history.account_of(connection, run_id)
    return (*account.damaged, *account.scope.involved, *account.scope.unread)


def _cached(connection: Connection, copy: Copy, depth: Depth) -> CachedResults:
    """Loads the cache. A file that fails under another entry is read once more, or on every run if it is damaged."""
    run_ids = {each.run_id for each in copies.problems_of(copy)}
    suspects = {name for run_id in run_ids for name in _named_by(connection, run_id)}
    stale_until: dict[str, datetime] = {}
    for other in nearby.failed(connection, copy):
        for run_id, seen_at in {each.run_id: each.seen_at for each in copies.problems_of(other.copy)}.items():
            findings = history.run(connection, run_id).findings
            damaged = (each.file for each in findings if each.file and each.code in DAMAGE)
            suspects.update(filter(None, map(other.own_name, damaged)))
            named = filter(None, map(other.own_name, _named_by(connection, run_id)))
            stale_until |= {name: max(seen_at, stale_until.get(name, seen_at)) for name in named}
    return CachedResults(shard_results.of_depth(connection, copy.id, depth), suspects, stale_until)


def for_command(connection: Connection, spec: DatasetSpec, site: str, depth: Depth) -> CachedResults | None:
    """The cache for a manual audit. Miscounted splits are read again, since a listing may not show their repair."""
    if not (depth.deep and (copy := copies.at(connection, spec.name, site))):
        return None
    blind = (each for each in copies.problems_of(copy) if each.depth.deep and set(each.codes) == {Code.SIZE_MISMATCH})
    return replace(_cached(connection, copy, depth), miscounted={each.split for each in blind if each.split})


def for_queued_run(connection: Connection, spec: DatasetSpec, lease: Lease) -> CachedResults | None:
    """The cache for a queued run, or None if it must read everything."""
    cycle = spec.cycle if lease.started_by == "schedule" else None
    if not (lease.depth.deep and (cycle or lease.started_by in ("change", "check"))):
        return None
    cached = _cached(connection, copies.by_id(connection, lease.copy_id), lease.depth)
    schedule = schedules.schedule_of(copies.depth_rows(connection, lease.copy_id)[lease.depth])
    if not (cycle and schedule):
        return cached
    run_time = min(reads.least_run_time(connection, lease.copy_id, lease.depth), _LONGEST_OVERHEAD)
    return replace(cached, rota=rota_of(spec, schedule, now(), timedelta(seconds=cycle), run_time))
