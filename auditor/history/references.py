"""Loads and updates what a run is compared with. The first passing deep run is the baseline, and appends extend it."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from auditor.core.clock import is_future
from auditor.core.problem import Problem
from auditor.core.run import Outcome
from auditor.core.snapshot import Reference, Snapshot
from auditor.core.spec import DatasetSpec
from auditor.core.text import storable
from auditor.core.vocabulary import BETWEEN_SPLITS, Cause, Status
from auditor.history.database import baselines, blobs, copies, history, row_hashes
from auditor.history.database.database import Connection
from auditor.history.database.rows import Baseline, Copy
from auditor.rules import open_failures
from auditor.rules.baseline import first_baseline, following, without_rejected, without_unsettled
from auditor.rules.changes import changes


def reference_for(
    connection: Connection,
    spec: DatasetSpec,
    site: str,
    resumed: datetime | None = None,
    inherited: Baseline | None = None,
    *,
    deep: bool,
) -> Reference:
    """Loads a run's reference. `resumed` is a resumed run's start; `inherited` is a baseline not yet handed over."""
    own = copies.at(connection, spec.name, site)
    problems = copies.problems_of(own) if own else []
    known = (each for each in problems if not resumed or each.seen_at <= resumed or is_future(each.seen_at))
    reference = Reference(
        open_runs=frozenset(each.run_id for each in known), waiting_since=own.waiting_since if own else None
    )
    if not spec.registered:
        return reference
    baseline = None
    if spec.keeps_baseline:
        baseline = inherited or (baselines.current(connection, own) if own else None)
    reference = replace(
        reference,
        row_hashes=row_hashes.of_copy(connection, own.id) if own and deep and spec.changes == "append" else {},
        leak_is_open=any(code in BETWEEN_SPLITS for each in problems for code in each.codes),
    )
    if baseline:
        held = blobs.get_snapshot(connection, baseline.snapshot)
        reference = replace(reference, accepted=frozenset(held.feed.objections))
        if deep:
            reference = replace(
                reference, rotten=_rotten(connection, problems), encodings=_encodings(connection, baseline)
            )
        return replace(reference, baseline_id=baseline.id, snapshot=held, last_pass=held, digest=baseline.snapshot)
    if spec.feed and own and (stored := baselines.snapshot(connection, own, with_splits=False)):
        reference = replace(reference, accepted=frozenset(stored.feed.objections))
    run_id = history.last_deep_pass(connection, own.id) if own else None
    return replace(reference, last_pass=history.snapshot_of(connection, run_id) if run_id else None)


def _rotten(connection: Connection, problems: Iterable[Problem]) -> dict[str, str]:
    run_ids = {each.run_id for each in problems if each.cause is Cause.DAMAGED}
    rows = (history.row_of(connection, each) for each in run_ids)
    read = (blobs.get_snapshot(connection, each.snapshot, with_splits=False) for each in rows if each.snapshot)
    return {name: digest for each in read for name, digest in each.rotten.items()}


def _encodings(connection: Connection, baseline: Baseline) -> dict[str, str]:
    splits = history.run(connection, baseline.run_id).splits
    return {each.name: encoding for each in splits if (encoding := (each.dialect or {}).get("encoding"))}


def command_may_move_the_baseline(connection: Connection, copy: Copy, outcome: Outcome, used: Reference) -> bool:
    """False for a one-off audit at another path, or under another registry's entry.

    While a daemon watches, only its registry may change the file selection.
    """
    if not (used.snapshot and (baseline := baselines.current(connection, copy))):
        return True
    path, scope = storable(outcome.scope.path), outcome.scope
    earlier = (history.account_of(connection, each).scope for each in (baseline.run_id, copy.run_id) if each)
    if not any(storable(then.path) == path and open_failures.continues(then, scope) for then in earlier):
        return False
    return used.snapshot.selection == outcome.snapshot.selection or not copies.is_watched(connection, copy)


def follow(
    connection: Connection, copy: Copy, spec: DatasetSpec, outcome: Outcome, used: Reference, *, sound: bool
) -> None:
    """Creates or updates the baseline after a run. `sound` means that no failure is open."""
    if not spec.keeps_baseline or copy.baseline_id != used.baseline_id:
        return
    run = outcome.run
    read = {"run_id": run.id, "fingerprint": run.fingerprint}
    whole_pass = sound and run.status is Status.PASSED and not (outcome.scope.only_splits or outcome.has_errors_waiting)
    if used.snapshot is None:
        settled = without_unsettled(outcome, None).snapshot
        can_catch_up = spec.changes == "append" and any(each.files for each in settled.splits.values())
        if whole_pass and run.depth.deep and (can_catch_up or not outcome.snapshot.unsettled):
            digest = blobs.put_snapshot(connection, first_baseline(settled))
            baselines.add(connection, copy.id, origin="unreviewed", snapshot=digest, **read)
        return

    baseline = baselines.current(connection, copy)
    assert baseline
    moved_by_the_other_lane = baseline.snapshot != used.digest
    before = blobs.get_snapshot(connection, baseline.snapshot) if moved_by_the_other_lane else used.snapshot
    if whole_pass:
        moved = following(before, without_unsettled(outcome, before), spec)
    elif spec.changes == "append" and outcome.damaged:
        moved = without_rejected(before, outcome)
    else:
        return
    if moved == before:
        return
    digest, was_read = blobs.put_snapshot(connection, moved), whole_pass and run.depth.deep
    if was_read and run.fingerprint != baseline.fingerprint and _has_other_records(before, moved):
        baselines.add(connection, copy.id, origin="appended", snapshot=digest, **read)
    else:  # the same records, with more detail
        baselines.revise(connection, baseline.id, digest, run.fingerprint if was_read else baseline.fingerprint)


def _has_other_records(before: Snapshot, after: Snapshot) -> bool:
    if before.splits.keys() != after.splits.keys():
        return True
    return any(changes(before.splits[name].files, split.files) for name, split in after.splits.items())
