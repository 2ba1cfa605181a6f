"""Audits on demand. They run at once rather than through the queue, so that they work without a database too."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from auditor.core.errors import StoreError
from auditor.core.run import Run
from auditor.core.shard_result import CachedResults
from auditor.core.spec import DatasetSpec
from auditor.core.vocabulary import Depth
from auditor.run.audit import Audit
from auditor.run.control import Control
from auditor.run.engine.executor import Executor
from auditor.run.engine.pool import Pool

if TYPE_CHECKING:
    from auditor.history.database.database import Database


def executor_for(pool: Pool, cluster: str | None) -> Executor:
    if not cluster:
        return pool
    from auditor.run.engine.cluster import Cluster

    return Cluster(cluster, pool)


def audit_once(
    spec: DatasetSpec,
    depth: Depth,
    executor: Executor,
    site: str,
    database: "Database | None",
    *,
    record: bool = True,
    changed: bool = False,
    only_splits: Sequence[str] = (),
    control: Control | None = None,
) -> tuple[Run, StoreError | None]:
    """Runs one audit. If the database fails, the run is still returned, with the error beside it."""
    audit = Audit(spec, depth, executor, site, only_splits=tuple(only_splits), control=control or Control())
    if database is None:
        return audit.run().run, None
    from auditor.history import succession
    from auditor.history.copy_status import with_good_copies
    from auditor.history.database import good_files
    from auditor.history.references import reference_for
    from auditor.history.runs import record_run

    try:
        with database.read() as connection:
            inherited = succession.inherited_state_for(connection, spec, site)
            audit.reference = reference_for(
                connection, spec, site, inherited=inherited.baseline if inherited else None, deep=depth.deep
            )
        if inherited and record:
            with database.write() as connection:
                succession.by_command(connection, site, [spec])
                audit.reference = reference_for(connection, spec, site, deep=depth.deep)
    except StoreError as error:
        return audit.run().run, error
    audit.is_recorded, audit.search = record, partial(good_files.search, database)
    if changed:
        audit.load_cached = partial(_cached_results, database, audit)
    reference, outcome = audit.reference, audit.run()
    if not record:
        return outcome.run, None
    try:
        with database.write() as connection:
            run = record_run(connection, spec, outcome, reference) or outcome.run
            return with_good_copies(connection, run), None
    except StoreError as error:
        if error.lasting:  # or the previous result would stay the dataset's status
            with suppress(StoreError), database.write() as connection:
                record_run(connection, spec, audit.not_stored(outcome, error), reference)
        return outcome.run, error


def _cached_results(database: "Database", audit: Audit) -> CachedResults | None:
    from auditor.history import cached_results

    with suppress(StoreError), database.read() as connection:  # without them, everything is read
        return cached_results.for_command(connection, audit.spec, audit.site, audit.depth)
    return None
