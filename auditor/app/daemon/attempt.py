"""One attempt at a queued run, from loading its reference to committing its result."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import TypeVar

from auditor.app.daemon import hash_folders
from auditor.app.daemon.follow_ups import deepen_if_changed
from auditor.app.daemon.last_resort import LastResort
from auditor.app.daemon.logs import Outage, log
from auditor.app.daemon.mount_sweeps import MountSweeps, mount_is_down
from auditor.app.notify.announcements import announce
from auditor.core.alert import Alerting, Told
from auditor.core.errors import Cancelled, StoreError
from auditor.core.run import Outcome, Run
from auditor.core.shard_result import CachedResults
from auditor.core.spec import DatasetSpec
from auditor.core.text import brief
from auditor.core.vocabulary import Status
from auditor.history import cached_results
from auditor.history.database import copies, good_files, queue
from auditor.history.database.database import Connection, Database, QueryFailed
from auditor.history.database.queue import Lease
from auditor.history.references import reference_for
from auditor.history.runs import record_run
from auditor.rules.expectations import expectations_of
from auditor.run.audit import Audit
from auditor.run.control import Control
from auditor.run.engine.executor import Executor

T = TypeVar("T")
_MOST_CRASHES = 4
_MOST_REFUSALS = 3


@dataclass
class Shared:
    """What the runs of one daemon have in common. `specs` is replaced whenever the registry changes."""

    database: Database
    executor: Executor
    site: str
    alerting: Alerting
    outage: Outage
    mounts: MountSweeps
    last_resort: LastResort
    specs: Mapping[str, DatasetSpec] = field(default_factory=dict)
    stopping: threading.Event = field(default_factory=threading.Event)


class Attempt:
    def __init__(self, shared: Shared, lease: Lease, spec: DatasetSpec) -> None:
        self.lease, self.spec, self.control = lease, spec, Control()
        self.renewed_at = time.monotonic()
        self._shared, self._told = shared, Told()
        self._audit = Audit(spec, lease.depth, shared.executor, shared.site, control=self.control, is_recorded=True)
        self._audit.search = partial(good_files.search, shared.database)
        self._audit.is_scheduled = not lease.is_awaited
        self._audit.started_at = min(self._audit.started_at, lease.started_at or self._audit.started_at)

    def is_outdated(self) -> bool:
        """Whether the registry entry was removed, or now has another path or other expectations."""
        entry = self._shared.specs.get(self.lease.dataset)
        if entry is None or entry == self.spec:
            return entry is None
        return entry.path != self.spec.path or expectations_of(entry, date.min) != expectations_of(self.spec, date.min)

    def run(self) -> Run | None:
        """None if another daemon has taken over. Raises Cancelled if the run is to be taken up again."""
        name, run_id = self.spec.name, self.lease.run_id
        if self.lease.crashes >= _MOST_CRASHES:
            why = f"The daemon ended abruptly in each of {self.lease.crashes} attempts at this run, so it was given up."
            log(logging.ERROR, "run_given_up", f"{name}: {why}", dataset=name, run=run_id)
            return self._record(self._audit.given_up(why, "See whether it ran out of memory."))
        outcome = self._outcome()
        if self._shared.outage.ongoing:
            message = f"{name}: run {run_id} has ended, and its result waits for the database."
            log(logging.WARNING, "result_waiting", message, dataset=name, run=run_id)
        self._told.recipients.update(self._shared.last_resort.has_told(self.spec, outcome.run))  # before a restart
        if run := self._record(outcome):
            self._shared.outage.note_success()
            self._shared.last_resort.forget(run)
        return run

    def _outcome(self) -> Outcome:
        try:
            self._patiently(self._prepare)
            if self.spec.duplicates and self.lease.depth.deep:
                self.control.scratch = hash_folders.make(self._shared.database, self.lease.run_id)
            self._audit.load_cached = partial(self._patiently, self._cached_results)
            return self._audit.run()
        except Cancelled:
            raise
        except Exception as error:  # record a result, or the run would be retried for ever
            log(logging.ERROR, "run_crashed", f"{self.spec.name}: the audit failed.", trace=True)
            return self._audit.given_up(f"The audit failed with {type(error).__name__}: {brief(error)}.")

    def _prepare(self) -> None:
        lease, control, name = self.lease, self.control, self.spec.name
        with self._shared.database.read() as connection:
            if lease.depth.deep:
                control.checkpoints = queue.checkpoints_of(connection, lease.run_id)
            resumed = self._audit.started_at if control.checkpoints else None
            self._audit.reference = reference_for(
                connection, self.spec, self._shared.site, resumed, deep=lease.depth.deep
            )
        if shards := len(control.checkpoints or ()):
            message = f"{name}: run {lease.run_id} goes on after {shards} finished shards."
            log(logging.INFO, "run_resumed", message, dataset=name, run=lease.run_id, shards=shards)

    def _cached_results(self) -> CachedResults | None:
        with self._shared.database.read() as connection:
            return cached_results.for_queued_run(connection, self.spec, self.lease)

    def _patiently(self, work: Callable[[], T], waiting: Run | None = None) -> T:
        """Retries `work` while the disk is full or the database is down. A failed `waiting` run is notified at once."""
        while True:
            try:
                return work()
            except StoreError as error:
                if error.lasting:
                    raise
                self._shared.outage.report(error)
            if waiting:
                self._shared.last_resort.of_failure(self.spec, waiting, self._told)
            self._pause()

    def _pause(self) -> None:
        if self._shared.stopping.wait(1.0):
            raise Cancelled

    def _record(self, outcome: Outcome) -> Run | None:
        for refusals in range(1, _MOST_REFUSALS + 1):
            try:
                return self._patiently(lambda: self._commit(outcome), outcome.run)
            except Cancelled:
                raise
            except Exception as error:
                if refusals < _MOST_REFUSALS:
                    self._pause()
                    continue
                message = f"{self.spec.name}: the result of run {self.lease.run_id} cannot be stored: {brief(error)}"
                log(logging.ERROR, "run_given_up", message, dataset=self.spec.name, run=self.lease.run_id)
                stand_in = self._audit.not_stored(outcome, error)
        return self._patiently(lambda: self._commit(stand_in))

    def _commit(self, outcome: Outcome) -> Run | None:
        lease, reference = self.lease, self._audit.reference
        with self._shared.database.write() as connection:
            if not queue.exists(connection, lease.run_id):
                return None
            before = copies.locked(connection, lease.copy_id)
            has_new_baseline = self.spec.keeps_baseline and before.baseline_id not in (None, reference.baseline_id)
            if self.is_outdated() or (has_new_baseline and outcome.run.status is Status.FAILED):
                raise Cancelled  # retry the run; what it has read is reused where still valid
            if run := record_run(connection, self.spec, outcome, reference, lease):
                copy = copies.by_id(connection, lease.copy_id)
                if lease.started_by != "recheck" and mount_is_down(before) != mount_is_down(copy):
                    self._shared.mounts.note(lease.run_id, was_down=mount_is_down(before))
                deepen_if_changed(connection, self.spec, copy, outcome)
                self._announce(connection)
            return run

    def _announce(self, connection: Connection) -> None:
        """Queues the alert now, or the next run could end the failure unreported. An error must not lose the result."""
        try:
            with connection.begin_nested():
                announce(connection, self._shared.site, self._shared.alerting, self.lease.copy_id, self._told)
        except QueryFailed:  # SQLite may have undone the result too
            raise
        except Exception:
            message = f"{self.lease.dataset}: an alert could not be written, and will be tried again."
            log(logging.ERROR, "internal_error", message, trace=True)
