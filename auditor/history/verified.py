"""Whether a stored pass is still valid. The gate checks with a fresh listing, other callers with the last one."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from auditor.core.clock import precedes
from auditor.core.commands import command
from auditor.core.finding import is_damage
from auditor.core.run import Gate, Run
from auditor.core.snapshot import Snapshot
from auditor.core.spec import DatasetSpec
from auditor.core.summary import headline
from auditor.core.text import now, some, storable
from auditor.core.vocabulary import FACTORY, Depth, Severity, Status
from auditor.history import nearby
from auditor.history.database import baselines, copies, details, history
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy, RunRow
from auditor.rules.changes import listing_changes
from auditor.rules.continuity import rearranged
from auditor.rules.expectations import day_of, expectations_of, still_apply


class Pass(NamedTuple):
    run: Run
    snapshot: Snapshot
    config_digest: str


def unknown(run: Run, why: str) -> Gate:
    return Gate("unknown", why, run.id, run.fingerprint)


def last_pass(
    connection: Connection, copy: Copy, depth: Depth, aliases: Mapping[str, str] | None = None
) -> Pass | Gate:
    """The last valid pass of a copy with no open failure, or an "unknown" answer that says why there is none."""
    if not (run_id := copies.latest_run_id(connection, copy.id, depth)):
        return Gate("unknown", f"No run of all splits at {depth} depth or deeper is stored.")
    run, row = history.run(connection, run_id), history.row_of(connection, run_id)
    if run.status is not Status.PASSED and not _is_accepted(connection, copy, row):
        why = f"The last run of all splits, {run.id}, did not pass ({headline(run, run.status)})."
        return Gate("unknown", f"{why} Audit the whole dataset again.", run.id)
    passed = Pass(run, history.snapshot_of(connection, run_id) or Snapshot(), row.terms)
    if unsettled := passed.snapshot.unsettled:
        return unknown(run, f"Run {run.id} has no verdict on files that were still being written: {some(unsettled)}.")
    reasons = (why for other in nearby.failed(connection, copy, aliases) for why in _against(connection, passed, other))
    return unknown(run, reason) if (reason := next(reasons, None)) else passed


def _is_accepted(connection: Connection, copy: Copy, row: RunRow) -> bool:
    """True if the run found only changes, and what it read is now the baseline."""
    if not (baseline := baselines.current(connection, copy)) or row.obstacle:
        return False
    read_the_same = row.fingerprint and row.fingerprint == history.row_of(connection, baseline.run_id).fingerprint
    return baseline.run_id == row.id or bool(read_the_same and row.id < baseline.run_id)


def _against(connection: Connection, passed: Pass, other: nearby.Nearby) -> Iterator[str]:
    """Yields the damage or changed bytes that a later run under another name found. Its other findings do not apply."""
    ours, theirs = passed.run, history.row_of(connection, other.copy.run_id or 0)
    if not precedes((ours.id or 0, ours.finished_at), (theirs.id, theirs.started_at)):
        return
    files, start = passed.snapshot.files(), f"Run {ours.id} passed, but run {theirs.id} of {theirs.path}"
    waived = {(each.code, each.file) for each in ours.findings if each.severity is Severity.NOTE}
    for found in history.run(connection, theirs.id).findings if theirs.format == ours.format else ():
        name = other.own_name(found.file) if found.file else None
        if is_damage(found) and name in files and (found.code, name) not in waived:
            yield f"{start} failed since: {found.message}"
    for state in (history.snapshot_of(connection, theirs.id) or Snapshot()).files().values():
        known = files.get(other.own_name(state.name) or "")
        if known and known[1:3] == state[1:3] and known.digest and state.digest not in (None, known.digest):
            yield f"{start} has read other bytes in {known.name}."


def moved(run: Run, path: str) -> str | None:
    return None if storable(path) == run.path else f"Run {run.id} audited {run.path}, but the path is now {path}."


def changed_since(passed: Pass, listing: Snapshot, config_digest: str | None) -> str | None:
    """Why the pass may not hold for the files that were listed, under an entry with this `config_digest`."""
    run, then = passed.run, passed.snapshot
    if then.release != listing.release:
        then = rearranged(then, listing)
    elif listing.format != run.format:
        return f"Run {run.id} passed it as {run.format}, but it is now read as {listing.format}."
    changed, touched = listing_changes(then, listing)
    if changed:
        return f"Changed since run {run.id} passed: {some(changed)}."
    if not still_apply(passed.config_digest, config_digest):
        return f"Run {run.id} passed under another registry entry, waiver, manifest or factory. Audit it again."
    if touched:
        options = ["--changed"] if run.depth is Depth.PIPELINE else ["--depth", run.depth, "--changed"]
        return (
            f"The inode change time has moved since run {run.id} passed, as after `cp -p` or `chmod`: {some(touched)}. "
            f"To read that again, run `{command('audit', [run.dataset], options, run.site)}`."
        )
    return None


def _has_files_here(connection: Connection, other: nearby.Nearby) -> bool:
    if other.path == other.own_path:
        return True
    names = (history.snapshot_of(connection, other.copy.run_id or 0) or Snapshot()).files()
    return any(map(other.own_name, names))


def _registered_failure(connection: Connection, bare: Copy) -> str | None:
    """Names a failed registered dataset with files at this bare path, since the gate takes those into account."""
    for other in nearby.failed(connection, bare):
        if (
            other.copy.registered
            and not other.copy.retired
            and other.copy.run_id
            and _has_files_here(connection, other)
        ):
            return f"`{other.copy.dataset}` has files at this path, and has failed."
    return None


def _why_unknown(connection: Connection, copy: Copy) -> str | None:
    if copy.status == Status.FAILED:  # the gate says no-go
        return None
    if not copy.registered and (why := _registered_failure(connection, copy)):
        return why
    latest = copies.latest_run_id(connection, copy.id, Depth.STAT)
    is_factory = latest and history.row_of(connection, latest).format == FACTORY
    passed = last_pass(connection, copy, Depth.PIPELINE if is_factory else Depth.SCAN)
    if isinstance(passed, Gate):
        return passed.reason
    if (why := moved(passed.run, copy.path)) or not (listed := _later_listing(connection, copy, passed.run.id or 0)):
        return why
    if listed.status == Status.INCONCLUSIVE:
        return f"Run {listed.id} could not list all its files."
    listing = history.snapshot_of(connection, listed.id) or Snapshot()
    return changed_since(passed, listing, listed.terms if listed.format == passed.run.format else passed.config_digest)


def _later_listing(connection: Connection, copy: Copy, run_id: int) -> RunRow | None:
    """The latest `stat`, if it began after that run did."""
    if not (listed_id := copies.depth_rows(connection, copy.id)[Depth.STAT].run_id):
        return None
    listed, read = history.row_of(connection, listed_id), history.row_of(connection, run_id)
    return listed if precedes((read.id, read.started_at), (listed.id, listed.started_at)) else None


def repeats_the_last_listing(connection: Connection, copy: Copy, run_id: int) -> bool:
    """True if this `stat` equals the last, which saves comparing a million names. Call before it is made the latest."""
    deep_id, new = copies.latest_run_id(connection, copy.id, Depth.SCAN), history.row_of(connection, run_id)
    old = _later_listing(connection, copy, deep_id) if deep_id and not new.deep else None
    return bool(
        old
        and old.status == copy.status == new.status
        and (old.snapshot, old.terms, old.path) == (new.snapshot, new.terms, new.path)
    )


def entry_has_changed(connection: Connection, copy: Copy, spec: DatasetSpec) -> bool:
    """Whether the entry has changed since the last deep run. Stating the detected format is no change."""
    if not (run_id := copies.latest_run_id(connection, copy.id, Depth.SCAN)):
        return False
    row = history.row_of(connection, run_id)
    if storable(spec.shown_path) != row.path:
        return True
    then, fitted = details.entry(connection, row).expectations, spec.for_format(row.format)
    formats = (None, row.format) if spec.format in (None, row.format) else (spec.format,)
    digests = (expectations_of(replace(fitted, format=each), day_of(spec, now())) for each in formats)
    return then is not None and not any(still_apply(then, each) for each in digests)


def note_entry(connection: Connection, copy: Copy, spec: DatasetSpec) -> None:
    copies.update(connection, copy.id, entry_has_changed=entry_has_changed(connection, copy, spec))


def note_runs(connection: Connection, copy_id: int) -> None:
    """Stores why the copy is unverified, so pages and `status` need no listing. Call after its runs change."""
    copies.update(connection, copy_id, why_unknown=_why_unknown(connection, copies.by_id(connection, copy_id)))


def note_nearby(connection: Connection, copy: Copy) -> None:
    """Calls `note_runs` for the copies that share files with this one, after a failure has opened or cleared."""
    for other in copies.at_site(connection, copy.site, retired=False):
        if other.id != copy.id and nearby.overlap(other.path, copy.path):
            note_runs(connection, other.id)
