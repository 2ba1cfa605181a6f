"""Makes the database agree with a daemon's registry."""

from collections.abc import Mapping

from auditor.config.schedule import Schedule
from auditor.model.spec import DatasetSpec
from auditor.model.text import storable
from auditor.model.vocabulary import Depth
from auditor.recording import retiring
from auditor.store import copies, history, queue, schedules
from auditor.store.database import Connection


def sync(
    connection: Connection, site: str, registry: str, specs: Mapping[str, DatasetSpec]
) -> dict[tuple[str, Depth], Schedule]:
    known = {each.dataset: each for each in copies.at_site(connection, site)}
    unwatched = [each for each in known.values() if each.watched and each.dataset not in specs]
    for copy_id in sorted({each.id for each in (*unwatched, *retiring.departed(connection, site, registry, specs))}):
        retiring.retire(connection, copy_id)
    vacated = {each.path for each in copies.at_site(connection, site) if each.retired and each.baseline_id}
    wanted: dict[tuple[str, Depth], Schedule] = {}
    for name, spec in sorted(specs.items()):
        copy_id, before = copies.ensure(connection, spec, site, watching=True), known.get(name)
        wanted |= {(name, depth): each for depth, each in schedules.sync(connection, copy_id, spec).items()}
        path = storable(spec.shown_path)
        if before.path != path if before else path in vacated:
            queue_deep_run(connection, copy_id, spec)
        elif before and before.retired and before.problems:  # to open its incident again
            queue.enqueue(connection, copy_id, Depth.STAT, "change")
    return wanted


def queue_deep_run(connection: Connection, copy_id: int, spec: DatasetSpec | None) -> int:
    """As deep as the schedule goes, or else as the last deep run went, and deep enough to settle what is open."""
    depths = [depth for depth in (spec.schedule if spec else ()) if depth.deep]
    if not depths and (run_id := copies.latest_run_id(connection, copy_id, Depth.SCAN)):
        depths = [Depth(history.row_of(connection, run_id).depth)]
    depths += [problem.depth for problem in copies.problems_of(copies.locked(connection, copy_id))]
    return queue.enqueue(connection, copy_id, max((Depth.SCAN, *depths), key=lambda depth: depth.rank), "change")
