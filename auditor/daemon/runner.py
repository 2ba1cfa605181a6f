"""Takes runs from the queue and sees each through to its commit, in a thread of its own."""

import logging
import os
import shutil
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from auditor.auditing.audit import Audit
from auditor.auditing.control import Control
from auditor.config.schedule import within
from auditor.daemon.follow_ups import mount_is_down, queue_follow_ups
from auditor.daemon.logs import Outage, log
from auditor.engine.executor import Executor
from auditor.judge.evidence import Evidence
from auditor.model.alert import Alerting
from auditor.model.errors import Cancelled, StoreError
from auditor.model.finding import finding
from auditor.model.plan import Plan
from auditor.model.run import Outcome, Run
from auditor.model.spec import DatasetSpec
from auditor.model.text import brief, now
from auditor.model.vocabulary import Code, Severity, Status
from auditor.recording.announcements import announce
from auditor.recording.references import reference_for
from auditor.recording.runs import record_run
from auditor.report.summary import located
from auditor.store import copies, queue
from auditor.store.database import Connection, Database, QueryFailed
from auditor.store.queue import Lease

T = TypeVar("T")
_STALLED_SECONDS = 2.0
_RENEW_SECONDS = 1.0
_MOVING = {True: 2, False: 4}  # runs at a time in the deep lane and the `stat` lane
_MOST_RUNS = {True: 12, False: 128}  # with the stalled and the throttled ones
_FINDINGS_LOGGED = 20


@dataclass
class _Active:
    lease: Lease
    spec: DatasetSpec
    control: Control = field(default_factory=Control)
    thread: threading.Thread | None = None
    renewed_at: float = field(default_factory=time.monotonic)

    @property
    def occupies_its_lane(self) -> bool:
        """A run that hangs, or that a rate holds back, must not delay other datasets."""
        throttled = self.lease.depth.deep and self.spec.max_read_rate
        return not throttled and time.monotonic() - self.control.alive_at < _STALLED_SECONDS


@dataclass
class Runner:
    database: Database
    executor: Executor
    site: str
    daemon: str
    alerting: Alerting
    outage: Outage
    finished: Callable[[], None]
    specs: Mapping[str, DatasetSpec] = field(default_factory=dict)
    _active: dict[int, _Active] = field(default_factory=dict)
    _stopping: threading.Event = field(default_factory=threading.Event)

    def tick(self) -> None:
        for active in list(self._active.values()):
            if not self._may_run(active.lease):
                active.control.cancelled.set()
            if time.monotonic() - active.renewed_at >= _RENEW_SECONDS:
                self._renew(active)
        with self.database.read() as connection:
            leases = queue.available(
                connection, self.site, lambda lease: lease.run_id not in self._active and self._may_run(lease)
            )
        for lease in leases:
            lane = [each for each in list(self._active.values()) if each.lease.depth.deep == lease.depth.deep]
            if (
                len(lane) < _MOST_RUNS[lease.depth.deep]
                and sum(each.occupies_its_lane for each in lane) < _MOVING[lease.depth.deep]
            ):
                self._start(lease)

    def _may_run(self, lease: Lease) -> bool:
        spec = self.specs.get(lease.dataset)
        return spec is not None and (
            not lease.depth.deep or lease.cause == "request" or within(spec.window, spec.timezone, now())
        )

    def _start(self, lease: Lease) -> None:
        spec = self.specs[lease.dataset]
        with self.database.write() as connection:
            if not queue.take(connection, lease, self.daemon):
                return
        active = self._active[lease.run_id] = _Active(lease, spec)
        active.thread = threading.Thread(
            target=self._see_through, args=(active,), name=f"run-{lease.run_id}", daemon=True
        )
        active.thread.start()

    def _renew(self, active: _Active) -> None:
        control, finished = active.control, active.control.unsaved()
        with self.database.write() as connection:
            held = queue.renew(connection, active.lease, min(control.done, control.total), control.total, finished)
        control.saved(finished)
        active.renewed_at = time.monotonic()
        if not held:
            control.cancelled.set()

    def _patiently(self, work: Callable[[Connection], T], *, writing: bool) -> T:
        """Waits out a full disk or an absent database."""
        while True:
            try:
                with self.database.write() if writing else self.database.read() as connection:
                    return work(connection)
            except StoreError as error:
                self.outage.report(error)
                if self._stopping.wait(1.0):
                    raise Cancelled from None

    def _see_through(self, active: _Active) -> None:
        try:
            if run := self._audit_and_commit(active):
                _log_result(run)
            if active.control.scratch:
                shutil.rmtree(active.control.scratch, ignore_errors=True)
        except Cancelled:
            try:
                self._renew(active)
                with self.database.write() as connection:
                    queue.hand_back(connection, active.lease)
            except StoreError as error:  # its lease will lapse
                self.outage.report(error)
        except Exception:
            log(logging.ERROR, "run_crashed", f"{active.spec.name}: the run will be taken up again.", trace=True)
        finally:
            del self._active[active.lease.run_id]
            self.finished()

    def _audit_and_commit(self, active: _Active) -> Run | None:
        lease, spec, control = active.lease, active.spec, active.control
        reference = self._patiently(lambda connection: reference_for(connection, spec, self.site), writing=False)
        if lease.depth.deep:
            control.checkpoints = self._patiently(
                lambda connection: queue.checkpoints_of(connection, lease.run_id), writing=False
            )
        if control.checkpoints:
            message = f"{spec.name}: run {lease.run_id} goes on after {len(control.checkpoints)} finished shards."
            log(
                logging.INFO,
                "run_resumed",
                message,
                dataset=spec.name,
                run=lease.run_id,
                shards=len(control.checkpoints),
            )
        audit = Audit(spec, lease.depth, self.executor, self.site, reference, control=control)
        audit.started_at = lease.started_at or audit.started_at
        outcome = self._outcome(audit, lease)

        def commit(connection: Connection) -> Run | None:
            was_down = mount_is_down(copies.locked(connection, lease.copy_id))
            if run := record_run(connection, spec, outcome, reference, lease):
                queue_follow_ups(connection, spec, lease, outcome, was_down, self.specs)
                self._announce(connection, lease)
            return run

        if self.outage.ongoing:
            message = f"{spec.name}: run {lease.run_id} has ended, and its result waits for the database."
            log(logging.WARNING, "result_waiting", message, dataset=spec.name, run=lease.run_id)
        return self._patiently(commit, writing=True)

    def _announce(self, connection: Connection, lease: Lease) -> None:
        """At once, or a failure that the next run ends would never be told. It must not cost the result."""
        try:
            with connection.begin_nested():
                announce(connection, self.site, self.alerting, lease.copy_id)
        except QueryFailed:  # SQLite may have undone the result too
            raise
        except Exception:
            message = f"{lease.dataset}: an alert could not be written, and will be tried again."
            log(logging.ERROR, "internal_error", message, trace=True)

    def _outcome(self, audit: Audit, lease: Lease) -> Outcome:
        try:
            if audit.spec.duplicates and lease.depth.deep:
                audit.control.scratch = _scratch_folder(self.database.shown, lease.run_id)
            return audit.run()
        except Cancelled:
            raise
        except Exception as error:  # a result, or the run would be taken up for ever
            log(logging.ERROR, "run_crashed", f"{audit.spec.name}: the audit failed.", trace=True)
            problem = finding(Code.READER_FAILED, f"The audit failed with {type(error).__name__}: {brief(error)}.")
            return audit.judged(Evidence(audit.spec, audit.depth, Plan(findings=(problem,))))

    def stop(self, seconds: float) -> None:
        self._stopping.set()
        running, deadline = list(self._active.values()), time.monotonic() + seconds
        for active in running:
            active.control.cancelled.set()
        for thread in (active.thread for active in running if active.thread):
            thread.join(max(0.0, deadline - time.monotonic()))


def _scratch_folder(database: str, run_id: int) -> str | None:
    """Its name follows from the run, so that a restart finds the hashes of finished shards."""
    folder = os.path.join(
        tempfile.gettempdir(), f"auditor-hashes-{os.getuid()}-{zlib.crc32(os.fsencode(database)):x}-{run_id}"
    )
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder if os.lstat(folder).st_uid == os.getuid() and not os.path.islink(folder) else None


def _log_result(run: Run) -> None:
    fields = {"dataset": run.dataset, "site": run.site, "run": run.id, "depth": run.depth}
    grave = [each for each in run.findings if each.severity in (Severity.ERROR, Severity.BLOCKED)]
    for each in grave[:_FINDINGS_LOGGED]:
        log(
            logging.WARNING,
            each.code,
            f"{run.dataset}: {located(each)}",
            split=each.split,
            file=each.file,
            trace=False,
            **fields,
        )
    level = logging.INFO if run.status is Status.PASSED else logging.WARNING
    log(
        level,
        "run_finished",
        f"{run.dataset}: run {run.id} {run.status} at {run.depth} depth.",
        status=run.status,
        trace=False,
        **fields,
    )
