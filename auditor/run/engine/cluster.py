"""Sends shard tasks to a Dask cluster. There, each runs in a local pool, with the same timeouts and isolation."""

import contextlib
import logging
import pickle
import threading
import time
import uuid
from concurrent.futures import CancelledError, Future, wait
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, cast

from auditor.core import version
from auditor.core.errors import Cancelled, UsageError
from auditor.core.scratch import scratch_folder
from auditor.core.text import brief, duration
from auditor.core.vocabulary import Code
from auditor.run.engine.executor import Kind, T, Task, TaskFailed, Throttle, Watch
from auditor.run.engine.pool import Pool
from auditor.run.engine.shard_tasks import CheckTask, ReadTask

_CONNECT_SECONDS = 5
_REPORT_SECONDS = 1.0
_SLACK_SECONDS = 30.0  # for the scheduler to notice a dead worker and move its task


@cache
def _pool() -> Pool:
    return Pool(low_priority=True)


def run_on_worker(wanted: str, packed: bytes, subject: str, timeout: float, rate: float | None, topic: str) -> bytes:
    """Runs one task on a Dask worker. Never change the signature, or workers of another version go undetected."""
    from distributed import get_worker

    if wanted != version.VERSION:
        why = f"a cluster worker runs dataset-auditor {version.VERSION}, not {wanted}. Install one version everywhere"
        return pickle.dumps((None, [], (str(Code.READER_FAILED), why, True)))
    worker, task, cancelled = get_worker(), pickle.loads(packed), threading.Event()
    key, read, due = worker.get_current_task(), 0, 0.0

    def progress(size: int) -> None:
        nonlocal read, due
        read += size
        if time.monotonic() >= due:
            due = time.monotonic() + _REPORT_SECONDS
            worker.log_event(topic, [key, read])
            if getattr(worker.state.tasks.get(key), "state", "cancelled") == "cancelled":
                cancelled.set()

    with scratch_folder() as folder:
        spills = [Path(folder, str(index)) for index in range(len(task.shards) if task.hashing else 0)]
        if task.hashing:
            task = replace(task, hashing=replace(task.hashing, paths=tuple(map(str, spills))))
        try:
            result = _pool().run(task, Watch(subject, timeout, progress, cancelled, Throttle(rate) if rate else None))
        except TaskFailed as failure:
            return pickle.dumps((None, [], (str(failure.code), failure.why, failure.hopeless, failure.file)))
        return pickle.dumps((result, [spill.read_bytes() for spill in spills], None))


def _fetching(future: Any) -> Future[bytes]:
    """Waits for a result in a thread with no timeout, since Dask restarts the transfer after each timeout."""
    fetched: Future[bytes] = Future()

    def fetch() -> None:
        try:
            fetched.set_result(future.result())
        except BaseException as error:
            fetched.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    return fetched


class Cluster:
    """An executor that reads shards on Dask. Listing, sampling, factories and CountTask stay on this machine."""

    def __init__(self, address: str, local: Pool) -> None:
        try:
            import distributed  # noqa: F401
        except ImportError:
            raise UsageError("a cluster needs Dask. Install dataset-auditor's `dask` extra.") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._address, self._local = address, local
        self._lock = threading.Lock()
        self._client: Any = None
        self._topic = f"auditor-{uuid.uuid4().hex}"
        self._read: dict[str, tuple[int, float]] = {}  # by task: bytes, and when we heard
        self._heard = 0.0

    def _connected(self) -> Any:
        from distributed import Client

        with self._lock:
            if self._client is None or self._client.status != "running":
                try:
                    self._client = Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
                    self._client.subscribe_topic(self._topic, self._on_event)
                except Exception as error:
                    why = f"the cluster at {self._address} cannot be reached ({brief(error, 150)})"
                    raise TaskFailed(Code.READER_FAILED, why, hopeless=True) from None
            return self._client

    def _on_event(self, event: Any) -> None:
        key, read = event[1]
        self._heard = time.monotonic()
        if key in self._read:
            self._read[key] = max(self._read[key][0], read), self._heard

    def width(self, kind: Kind) -> int:
        if kind == "factory":
            return self._local.width(kind)
        try:
            return max(1, sum(self._connected().nthreads().values()))
        except (TaskFailed, OSError):
            return 1

    def run(self, task: Task[T], watch: Watch) -> T:
        if not isinstance(task, ReadTask | CheckTask):
            return self._local.run(task, watch)
        key = f"audit-{uuid.uuid4().hex}"
        share = watch.throttle.rate / watch.throttle.readers if watch.throttle else None
        arguments = (version.VERSION, pickle.dumps(task), watch.subject, watch.timeout, share, self._topic)
        self._read[key] = 0, 0.0
        try:
            future = self._connected().submit(run_on_worker, *arguments, key=key)
            try:
                result, hashes, failure = pickle.loads(self._await(future, task, watch))
            finally:
                future.release()
        except (TaskFailed, Cancelled):
            raise
        except (Exception, CancelledError) as error:
            why = (
                f"the cluster failed with {type(error).__name__}: {brief(error, 200)}. "
                "Is dataset-auditor on every worker"
            )
            raise TaskFailed(Code.READER_FAILED, why, hopeless=True) from None
        finally:
            del self._read[key]
        if failure:
            code, why, hopeless, *file = failure  # a worker of another version sends no file
            raise TaskFailed(Code(code), why, hopeless=hopeless, file=file[0] if file else None)
        for path, data in zip(task.hashing.paths if task.hashing else (), hashes, strict=True):
            Path(path).write_bytes(data)
        return cast(T, result)

    def _await(self, future: Any, task: ReadTask | CheckTask, watch: Watch) -> Any:
        reported, since, fetched = 0, time.monotonic(), _fetching(future)
        while not watch.cancelled.is_set():
            if wait([fetched], 0.25).done:
                result = fetched.result()
                watch.progress(max(0, sum(shard.size for shard in task.shards) - reported))
                return result
            read, heard = self._read[future.key]
            if heard > since:  # only word from the worker is a sign of life
                watch.progress(read - reported)
                reported, since = read, heard
            if time.monotonic() - max(since, self._heard) > watch.timeout + _SLACK_SECONDS:
                why = f"no worker of the cluster at {self._address} made progress for {duration(watch.timeout)}"
                raise TaskFailed(Code.TIMEOUT, why, hopeless=True)
        raise Cancelled

    def close(self) -> None:
        self._local.close()
        if self._client:
            with contextlib.suppress(Exception):
                self._client.close(timeout=1)
