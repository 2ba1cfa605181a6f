"""Supervises local workers. One crash fails one task, and a worker that cannot be killed is abandoned."""

import queue
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import cast

from auditor.core.errors import Cancelled
from auditor.core.machine import cores, memory
from auditor.core.plan import Plan
from auditor.core.vocabulary import Code
from auditor.run.engine.executor import Kind, T, Task, TaskFailed, Watch
from auditor.run.engine.mounts import Hangs, Place, past_one_link, place_of
from auditor.run.engine.process import Worker
from auditor.run.engine.tasks import Call, PlanTask

_IDLE_SECONDS = 30.0
_TENSORFLOW_BYTES = 1500 << 20  # 620 MB to import, and room for batches
_LIGHT_BYTES = 150 << 20
_TENSORFLOW_PER_RUN = 8  # beyond this, threads fill the cores
_MOST_LINKS = 16
_FILES_THAT_WEAR_A_WORKER_OUT = 100_000  # Python keeps much of the memory that their listing took


class Pool:
    def __init__(
        self, workers: int | None = None, *, low_priority: bool = False, tasks_on_a_mount: int = sys.maxsize
    ) -> None:
        self._turns = defaultdict[str, threading.Semaphore](partial(threading.Semaphore, tasks_on_a_mount))
        room = memory()
        self._workers = workers or max(1, min(cores(), room // 2 // _LIGHT_BYTES))
        self._most_heavy = max(2, room // 2 // _TENSORFLOW_BYTES) if room >= 2 * _TENSORFLOW_BYTES else 1
        self._low_priority = low_priority
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: dict[Worker, Place] = {}
        self._places: dict[str, Place] = {}  # by path, as of its last listing
        self._hangs = Hangs()
        self._waiting: list[object] = []
        self._closed = False
        self._requests: queue.SimpleQueue[tuple[Kind, Future[Worker]] | None] = queue.SimpleQueue()
        threading.Thread(target=self._keep, name="pool", daemon=True).start()

    def width(self, kind: Kind) -> int:
        if kind == "light":
            return self._workers
        return min(self._workers, _TENSORFLOW_PER_RUN, max(1, self._most_heavy // 2))

    def warm(self, kind: Kind, count: int = 1) -> None:
        """Starts workers ahead of need."""
        with self._lock:
            present = sum(each.kind == kind for each in (*self._idle, *self._busy))
            for _ in range(min(count, self.width(kind)) - present):
                if not self._closed:
                    self._idle.append(self._spawn(kind))

    def dismiss(self, kind: Kind) -> None:
        """Ends the workers that were started in vain."""
        with self._lock:
            self._retire([each for each in self._idle if each.kind == kind])

    def run(self, task: Task[T], watch: Watch) -> T:
        if isinstance(task, PlanTask) or watch.subject not in self._places:
            self._places[watch.subject] = self._located(watch)
        return self._run_at(self._places[watch.subject], task, watch)

    def _located(self, watch: Watch) -> Place:
        path, unthrottled = watch.subject, replace(watch, throttle=None)
        for _ in range(_MOST_LINKS if path.startswith("/") else 0):
            place = place_of(watch.subject, path)
            before, path = path, self._run_at(place, Call(partial(past_one_link, path, place.mount)), unthrottled)
            if path == before:
                break
        return place_of(watch.subject, path)  # resolving may have triggered an automount

    def _run_at(self, place: Place, task: Task[T], watch: Watch) -> T:
        with self._turns[place.mount]:
            return self._run_now(place, task, watch)

    def _run_now(self, place: Place, task: Task[T], watch: Watch) -> T:
        worker = self._acquire(task.kind, place, watch)
        try:
            result = cast(T, worker.call(task, watch))
        except BaseException as error:
            if isinstance(error, TaskFailed) and error.code is Code.TIMEOUT:
                with self._lock:
                    self._hangs.timed_out(place, watch.timeout, self._busy)
            self._discard(worker, place)
            raise
        with self._lock:
            del self._busy[worker]
            worker.idle_since = time.monotonic()
            self._idle.append(worker)
            if isinstance(result, Plan) and result.file_count > _FILES_THAT_WEAR_A_WORKER_OUT:
                self._retire([worker])
        return result

    def _await_the_mount(self, place: Place, watch: Watch) -> None:
        """Waits while the mount may be hung. Reports no progress, so that the daemon turns to datasets elsewhere."""
        deadline = time.monotonic() + watch.timeout
        while not (self._closed or watch.cancelled.is_set()):
            with self._lock:
                refusal, must_wait = self._hangs.refusal(place), self._hangs.must_wait(place, self._busy)
            if refusal or time.monotonic() > deadline:
                raise TaskFailed(Code.TIMEOUT, refusal or f"the mount {place.mount} does not answer", hopeless=True)
            if not must_wait:
                return
            watch.cancelled.wait(0.2)

    def _acquire(self, kind: Kind, place: Place, watch: Watch) -> Worker:
        """Waits for a worker. Scarce TensorFlow workers are given out first come, first served."""
        self._await_the_mount(place, watch)
        turn = object()
        if kind != "light":
            self._waiting.append(turn)
        try:
            while not (self._closed or watch.cancelled.is_set()):
                with self._lock:
                    if refusal := self._hangs.refusal(place):
                        raise TaskFailed(Code.TIMEOUT, refusal, hopeless=True)
                    served = kind == "light" or self._waiting[0] is turn
                    if served and not self._closed and (worker := self._available(kind)):
                        self._busy[worker] = place
                        return worker
                watch.progress(0)
                watch.cancelled.wait(0.01)
            raise Cancelled
        finally:
            if kind != "light":
                self._waiting.remove(turn)

    def _available(self, kind: Kind) -> Worker | None:
        self._retire([worker for worker in self._idle if not worker.alive])
        if matching := [worker for worker in self._idle if worker.kind == kind]:
            self._idle.remove(matching[-1])
            return matching[-1]
        if kind != "light" and sum(each.kind != "light" for each in (*self._idle, *self._busy)) >= self._most_heavy:
            if not (spare := [worker for worker in self._idle if worker.kind != "light"]):
                return None
            self._retire(spare[:1])
        return self._spawn(kind)

    def _spawn(self, kind: Kind) -> Worker:
        started: Future[Worker] = Future()
        self._requests.put((kind, started))
        return started.result()

    def _keep(self) -> None:
        """Starts every worker, because Linux ends a child when the thread that started it ends."""
        while True:
            try:
                request = self._requests.get(timeout=1.0)
            except queue.Empty:
                if self._lock.acquire(blocking=False):
                    self._retire([each for each in self._idle if time.monotonic() - each.idle_since > _IDLE_SECONDS])
                    self._lock.release()
                continue
            if request is None:
                return
            try:
                request[1].set_result(Worker(request[0], self._low_priority))
            except Exception as error:
                request[1].set_exception(
                    TaskFailed(Code.READER_FAILED, f"no worker could be started: {error}", hopeless=True)
                )

    def _retire(self, workers: list[Worker]) -> None:
        for worker in workers:
            worker.kill()
        for worker in workers:
            self._idle.remove(worker)
            worker.wait(0.5)
            worker.release()

    def _discard(self, worker: Worker, place: Place) -> None:
        worker.kill()
        ended = worker.wait(1.0)
        worker.release()
        with self._lock:
            del self._busy[worker]
            if not ended:  # in uninterruptible sleep, as on a dead NFS mount
                self._hangs.abandon(worker, place)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            busy = list(self._busy)
            for worker in busy:
                worker.kill()
            self._retire(list(self._idle))
        deadline = time.monotonic() + 1.0
        for worker in busy:
            worker.wait(max(0.0, deadline - time.monotonic()))
        self._requests.put(None)
