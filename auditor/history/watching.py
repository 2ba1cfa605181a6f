"""Makes the database agree with a daemon's registry."""

from collections.abc import Mapping

from auditor.core.address import label_of
from auditor.core.spec import DatasetSpec
from auditor.core.text import storable
from auditor.core.vocabulary import Depth
from auditor.history import retiring, succession, verified
from auditor.history.database import copies, history, incidents, queue, schedules, shard_results
from auditor.history.database.database import Connection, clock
from auditor.history.database.rows import Copy
from auditor.rules.announcing import REMINDER_AFTER
from auditor.rules.expectations import reading_terms_of
from auditor.rules.schedule import Schedule


def sync(
    connection: Connection, site: str, registry: str, specs: Mapping[str, DatasetSpec]
) -> dict[tuple[str, Depth], Schedule]:
    known = {each.dataset: each for each in copies.at_site(connection, site)}
    absent = (each for each in known.values() if each.dataset not in specs)
    leaving = {each.id for each in absent if each.watched or retiring.has_left(connection, each, registry, specs)}
    formers = {}
    for inherited in succession.inherited_states(connection, site, list(specs.values())):
        succession.hand_over(connection, inherited, former_leaves=inherited.former.id in leaving)
        formers[inherited.heir.name] = inherited.former
    for copy_id in sorted(leaving):
        retiring.retire(connection, copy_id)
    wanted: dict[tuple[str, Depth], Schedule] = {}
    for name, spec in sorted(specs.items()):
        copy_id = copies.ensure(connection, spec, site, watching=True)
        wanted |= {(name, depth): each for depth, each in schedules.sync(connection, copy_id, spec).items()}
        if before := formers.get(name) or known.get(name):
            verified.note_entry(connection, copies.by_id(connection, copy_id), spec)
            _follow_the_edit(connection, copy_id, spec, before)
    return wanted


def _follow_the_edit(connection: Connection, copy_id: int, spec: DatasetSpec, before: Copy) -> None:
    is_another = before.id != copy_id or before.path != storable(spec.shown_path)
    if is_another or (before.retired and before.problems):
        queue_deep_run(connection, copy_id, spec)
    else:
        _judge_again(connection, copies.by_id(connection, copy_id), spec)
    if set(map(label_of, spec.notify)) - set(before.notify):  # new recipients have not heard of open incidents
        incidents.remind(connection, clock(connection) - REMINDER_AFTER, copy_id=copy_id)


def _judge_again(connection: Connection, copy: Copy, spec: DatasetSpec) -> None:
    """Queues a run if the entry expects something else now. With stored results, it does not wait for the window."""
    if not (run_id := copies.latest_run_id(connection, copy.id, Depth.SCAN)):
        if copy.problems:
            queue.enqueue_listings(connection, [copy.id], "change")
    elif copy.entry_has_changed:
        depth = deep_depth(connection, copy.id, spec)
        fitted = spec.for_format(history.row_of(connection, run_id).format)
        may_hurry = copy.problems or not spec.settle  # a check does not wait for writers
        if may_hurry and shard_results.has_any(connection, copy.id, depth, reading_terms_of(fitted)):
            queue.enqueue(connection, copy.id, depth, "check")
        elif depth not in queue.pending_depths(connection, copy.id):
            queue.enqueue(connection, copy.id, depth, "change")


def deep_depth(connection: Connection, copy_id: int, spec: DatasetSpec | None) -> Depth:
    """The depth for a recheck: the schedule's, or else the last deep run's, and enough to clear open problems."""
    stored = (depth for depth, row in copies.depth_rows(connection, copy_id).items() if row.expression)
    depths = [depth for depth in (spec.schedule if spec else stored) if depth.deep]
    if not depths and (run_id := copies.latest_run_id(connection, copy_id, Depth.SCAN)):
        depths = [Depth(history.row_of(connection, run_id).depth)]
    depths += [problem.depth for problem in copies.problems_of(copies.locked(connection, copy_id))]
    return max((Depth.SCAN, *depths), key=lambda depth: depth.rank)


def queue_deep_run(connection: Connection, copy_id: int, spec: DatasetSpec | None, started_by: str = "change") -> int:
    """Queues a deep run that reads what has changed. A `check` is for a person who waits: no window delays it."""
    return queue.enqueue(connection, copy_id, deep_depth(connection, copy_id, spec), started_by)
