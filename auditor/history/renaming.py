"""`rename` gives a dataset's history and baseline to its new name, which may have begun a history of its own."""

from auditor.core.errors import UsageError
from auditor.core.vocabulary import Status
from auditor.history import copy_status, reconciling, succession, verified, watching
from auditor.history.database import baselines, copies, history, merging
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy
from auditor.rules import open_failures


def rename(connection: Connection, copy_id: int, name: str) -> Copy:
    old = copies.locked(connection, copy_id)
    if not old.registered:
        raise UsageError(f"{old.dataset} is a bare path, and only an entry of a registry has a name.")
    if name == old.dataset:
        raise UsageError(f"`{name}` is its name already.")
    if new := copies.at(connection, name, old.site):
        new = _merged(connection, old, copies.locked(connection, new.id))
    else:
        copies.update(connection, old.id, dataset=name, retired=False, retirement_unnotified=False, watched=False)
        new = copies.locked(connection, old.id)
    if leading := open_failures.leading(problems := copies.problems_of(new)):  # its incident may have been retired
        reconciling.with_problems(connection, new, history.run(connection, leading.run_id), problems)
    verified.note_runs(connection, new.id)
    return new


def _merged(connection: Connection, old: Copy, new: Copy) -> Copy:
    if new.path != old.path and history.overlap(connection, old.id, new.id):
        raise UsageError(
            f"`{new.dataset}` is another dataset: it lies at {new.path}, and was audited while `{old.dataset}` was."
        )
    unchecked = succession.not_checked_since(connection, old, new)
    ours, theirs = baselines.current(connection, old), baselines.current(connection, new)
    merging.merge(connection, old, new)
    if run_id := new.run_id or old.run_id:
        problems = list(dict.fromkeys([*unchecked, *copies.problems_of(new)]))
        copy_status.update(connection, new, history.run(connection, run_id), (), problems)
        copies.update(connection, new.id, fingerprint=new.fingerprint or old.fingerprint)
    is_a_first_look = bool(ours and theirs and theirs.origin == "unreviewed" and theirs.run_id != ours.run_id)
    if ours and (not theirs or is_a_first_look):
        baselines.inherit(connection, new.id, ours.id)
    elif ours and theirs and theirs.id < ours.id:  # the current baseline must be the newest row
        baselines.inherit(connection, new.id, theirs.id)
    if is_a_first_look:
        _take_back_the_pass(connection, copies.locked(connection, new.id))
    return copies.locked(connection, new.id)


def _take_back_the_pass(connection: Connection, copy: Copy) -> None:
    """Cancels a pass that the new name got with no baseline, and queues a run against the one it has now."""
    watching.queue_deep_run(connection, copy.id, None)
    merging.forget_latest_runs(connection, copy.id)
    if copy.status == Status.PASSED:
        copies.update(connection, copy.id, status=None, last_verdict=None)
