"""Records a run together with all that follows from it, within the caller's transaction."""

from dataclasses import replace

from auditor.core.run import Outcome, Run
from auditor.core.snapshot import Reference
from auditor.core.spec import DatasetSpec
from auditor.core.text import storable
from auditor.core.vocabulary import Cause, Status
from auditor.history import accepting, copy_status, linked, reconciling, references, verified
from auditor.history.database import copies, history, reads, results, row_hashes, schedules, shard_results
from auditor.history.database.database import Connection
from auditor.history.database.queue import Lease
from auditor.rules import open_failures


def record_run(
    connection: Connection, spec: DatasetSpec, outcome: Outcome, used: Reference, lease: Lease | None = None
) -> Run | None:
    """Returns the run with its id, or None if another daemon has taken the lease over."""
    run, scope = outcome.run, outcome.scope
    copy = copies.locked(connection, lease.copy_id if lease else copies.ensure(connection, spec, run.site))
    if lease and not results.end_lease(connection, lease):
        return None
    run_id = lease.run_id if lease else results.add_run(connection, copy.id, run.depth)
    run = replace(run, id=run_id)
    outcome = replace(outcome, run=run)

    at_home = storable(scope.path) == copy.path  # true unless a daemon's registry has another path
    if not (at_home or lease):
        outcome = outcome.noting(open_failures.aside(copy.path))
        results.write(connection, outcome, copy.status, partial=True)
        return outcome.run

    before = copies.problems_of(copy)
    accounts = {each.run_id: history.account_of(connection, each.run_id) for each in before}
    problems = open_failures.after(before, accounts, run, scope, used.open_runs, scheduled=bool(lease) and at_home)
    outcome = outcome.noting(*open_failures.elsewhere(problems, accounts, run, scope))
    run, leading = outcome.run, open_failures.leading(problems)
    status_after = leading.status if leading else Status.PASSED
    results.write(connection, outcome, status_after, partial=bool(scope.only_splits))
    if outcome.results:
        shard_results.apply(connection, copy.id, run, outcome.results)
    if outcome.row_hashes is not None:
        row_hashes.replace(connection, copy.id, outcome.row_hashes)
    reads.note_run(connection, copy.id, outcome)
    if run.depth.deep and not scope.only_splits:
        since = (copy.waiting_since or run.finished_at) if outcome.has_errors_waiting else None
        copies.update(connection, copy.id, waiting_since=since)
    linked.note_run(connection, copy.id, outcome)
    copy_status.update(connection, copy, run, scope.only_splits, problems)

    is_as_before = not scope.only_splits and verified.repeats_the_last_listing(connection, copy, run_id)
    if not scope.only_splits:
        all_is_well = run.status is Status.PASSED and not (leading or outcome.snapshot.unsettled)
        schedules.record_run(connection, copy.id, run.depth, run_id, run.finished_at, all_is_well)
    if spec.registered:
        if lease or references.command_may_move_the_baseline(connection, copy, outcome, used):
            sound = not open_failures.leading(problems, Status.FAILED)
            references.follow(connection, copy, spec, outcome, used, sound=sound)
        reconciling.with_problems(connection, copy, run, problems)
    verified.note_entry(connection, copy, spec)
    if not is_as_before:
        verified.note_runs(connection, copy.id)
        if Status.FAILED in (copy.status, status_after):
            verified.note_nearby(connection, copy)
    if run.cause is Cause.CHANGED and run.depth.deep and not scope.only_splits:
        accepting.as_in_a_linked_dataset(connection, copy.id, spec, run_id, problems)
    return run
