"""Takes runs from the queue, each into a thread of its own, and holds their leases."""

import logging
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable

from auditor.app.daemon.attempt import Attempt, Shared
from auditor.app.daemon.logs import log
from auditor.app.report.withholding import withheld
from auditor.core.errors import Cancelled, StoreError
from auditor.core.run import Run
from auditor.core.summary import located
from auditor.core.text import now, quoted
from auditor.core.vocabulary import Severity, Status
from auditor.history.database import queue, reads
from auditor.history.database.queue import Lease
from auditor.rules.schedule import within

_STALLED_SECONDS = 2.0
_RENEW_SECONDS = 1.0
_LOOK_SECONDS = 0.4  # between polls of a long queue, so that a run's cost does not grow with it
_SHORT_QUEUE = 20
_MOVING = {True: 2, False: 4}  # runs at a time in the deep lane and the `stat` lane
_MOST_RUNS = {True: 12, False: 128}  # including stalled and throttled runs
_SUSPECT_AFTER = 2  # crashes
_FINDINGS_LOGGED = 20


def _occupies_its_lane(attempt: Attempt) -> bool:
    """Whether the run counts against its lane's limit. A hung or throttled one must not delay other datasets."""
    throttled = attempt.lease.depth.deep and attempt.spec.max_read_rate
    return not throttled and time.monotonic() - attempt.control.alive_at < _STALLED_SECONDS


class Runner:
    def __init__(self, shared: Shared, daemon: str, finished: Callable[[], None]) -> None:
        self._shared, self._daemon, self._finished = shared, daemon, finished
        self._active: dict[int, tuple[Attempt, threading.Thread]] = {}
        self._waiting: dict[bool, deque[Lease]] = {}
        self._looked_at = 0.0

    def _attempts(self) -> list[Attempt]:
        return [attempt for attempt, _ in list(self._active.values())]

    def tick(self) -> None:
        for attempt in self._attempts():
            if attempt.is_outdated() or not self._may_run(attempt.lease):
                attempt.control.cancelled.set()
            if time.monotonic() - attempt.renewed_at >= _RENEW_SECONDS:
                self._renew(attempt)
        is_short = sum(map(len, self._waiting.values())) < _SHORT_QUEUE
        if is_short or time.monotonic() - self._looked_at >= _LOOK_SECONDS:
            self._look()
        for deep, waiting in self._waiting.items():
            while waiting and self._has_room(deep):
                self._start(waiting.popleft())

    def _look(self) -> None:
        with self._shared.database.read() as connection:
            leases = queue.available(connection, self._shared.site, self._may_start)
        self._waiting = {deep: deque(each for each in leases if each.depth.deep == deep) for deep in _MOVING}
        self._looked_at = time.monotonic()

    def _has_room(self, deep: bool) -> bool:
        lane = [each for each in self._attempts() if each.lease.depth.deep == deep]
        return len(lane) < _MOST_RUNS[deep] and sum(map(_occupies_its_lane, lane)) < _MOVING[deep]

    def _may_run(self, lease: Lease) -> bool:
        spec = self._shared.specs.get(lease.dataset)
        return spec is not None and (
            not lease.depth.deep or lease.is_awaited or within(spec.window, spec.timezone, now())
        )

    def _may_start(self, lease: Lease) -> bool:
        """Runs caught in several crashes start one at a time, so that only the culprit is given up."""
        if lease.crashes >= _SUSPECT_AFTER and any(each.lease.crashes >= _SUSPECT_AFTER for each in self._attempts()):
            return False
        return lease.run_id not in self._active and self._may_run(lease)

    def _start(self, lease: Lease) -> None:
        if not ((spec := self._shared.specs.get(lease.dataset)) and self._may_start(lease)):
            return
        with self._shared.database.write() as connection:
            if not queue.take(connection, lease, self._daemon):
                return
        attempt = Attempt(self._shared, lease, spec)
        thread = threading.Thread(target=self._see_through, args=(attempt,), name=f"run-{lease.run_id}", daemon=True)
        self._active[lease.run_id] = attempt, thread
        thread.start()

    def _renew(self, attempt: Attempt) -> None:
        control, finished = attempt.control, attempt.control.unsaved.copy()
        with self._shared.database.write() as connection:
            held = queue.renew(connection, attempt.lease, min(control.done, control.total), control.total, finished)
        for key in finished:
            control.unsaved.pop(key, None)
        attempt.renewed_at = time.monotonic()
        if not held:
            control.cancelled.set()
        elif control.workload:  # so that a run that never ends can be explained
            lease, pace = attempt.lease, control.meter.pace(attempt.spec.max_read_rate)
            with self._shared.database.write() as connection:  # without the run's lock, which others take last
                reads.note_pace(connection, lease.copy_id, lease.depth, control.workload, pace)

    def _see_through(self, attempt: Attempt) -> None:
        try:
            if run := attempt.run():
                _log_result(run)
            if attempt.control.scratch:
                shutil.rmtree(attempt.control.scratch, ignore_errors=True)
        except Cancelled:
            try:
                self._renew(attempt)
                with self._shared.database.write() as connection:
                    queue.hand_back(connection, attempt.lease)
            except StoreError as error:  # its lease will lapse
                self._shared.outage.report(error)
        except Exception:
            log(logging.ERROR, "run_crashed", f"{attempt.spec.name}: the run will be taken up again.", trace=True)
        finally:
            del self._active[attempt.lease.run_id]
            self._finished()

    def stop(self, seconds: float) -> None:
        self._shared.stopping.set()
        running, deadline = list(self._active.values()), time.monotonic() + seconds
        for attempt, _ in running:
            attempt.control.cancelled.set()
        for thread in (thread for _, thread in running if thread.is_alive()):
            thread.join(max(0.0, deadline - time.monotonic()))


def _log_result(run: Run) -> None:
    fields = {"dataset": run.dataset, "site": run.site, "run": run.id, "depth": run.depth}
    grave = [each for each in run.findings if each.severity in (Severity.ERROR, Severity.BLOCKED)]
    for each in grave[:_FINDINGS_LOGGED]:
        log(
            logging.WARNING,
            each.code,
            f"{run.dataset}: {withheld(located(each), (each.file, each.split))}",
            split=each.split,
            file=None if each.file and quoted(each.file) in each.message else each.file,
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
