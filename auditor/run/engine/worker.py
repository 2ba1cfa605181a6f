"""The loop inside a worker process."""

import ctypes
import gc
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from auditor.core.errors import Unavailable, Unreadable
from auditor.core.scratch import no_room
from auditor.core.text import brief, quoted, raw, without_credentials
from auditor.run.engine.executor import Channel
from auditor.run.engine.tasks import PlanTask

_REPORT_EVERY = 0.1
_SECONDS_OF_A_LARGE_PLAN = 0.2  # after a small one, collecting would take longer than planning did
_PR_SET_PDEATHSIG = 1


class _Channel(Channel):
    def __init__(self, connection: Connection, paced: bool, slate: int) -> None:
        self._connection, self._paced, self._slate = connection, paced, slate
        self.opening("")
        self._lock = threading.Lock()
        self._unreported, self._due, self._open = 0, 0.0, True

    def progress(self, size: int) -> None:
        if not size and time.monotonic() < self._due:
            return
        with self._lock:
            self._unreported += size
            if (size and self._paced) or time.monotonic() >= self._due:
                self._report()

    def _report(self) -> None:
        if self._open:
            self._connection.send(("progress", self._unreported))
            if self._paced:
                self._connection.recv()
        self._unreported, self._due = 0, time.monotonic() + _REPORT_EVERY

    def preparing(self) -> None:
        with self._lock:
            self._connection.send(("preparing", None))
            self._due = 0.0

    def opening(self, name: str) -> None:
        """Notes the name in a file that the parent reads after a timeout. A message per file would be too slow."""
        with suppress(OSError):
            os.pwrite(self._slate, raw(name) + b"\0", 0)

    def finish(self, message: tuple[str, Any]) -> None:
        with self._lock:
            if self._unreported:
                self._report()
            self._open = False
            self._connection.send(message)


def _exit_with_parent(lifeline: int) -> None:
    def wait() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)  # the group is this worker and whatever a factory started

    threading.Thread(target=wait, daemon=True).start()
    if sys.platform == "linux":  # this works even while a library hangs with the GIL held
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _give_memory_back() -> None:
    """Returns freed memory to the system. A listing fragments the heap, which would otherwise stay resident."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # only glibc has it
        trim(0)


def _why(error: Exception) -> str:
    if isinstance(error, Unavailable | Unreadable):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__}: {quoted(without_credentials(str(error)), 400)}"
    return no_room(error) or f"the reader failed with {cause} ({os.path.basename(place.filename)}:{place.lineno})"


def main(descriptor: int, lifeline: int, slate: int, kind: str) -> None:
    _exit_with_parent(lifeline)
    connection = Connection(descriptor)
    os.set_inheritable(descriptor, False)
    gc.disable()  # collecting during so large an import finds nothing, and slows it by a tenth
    if kind == "light":
        import auditor.layouts.installed
        import auditor.plan.planner
    elif kind == "factory":
        import auditor.run.engine.factory_work
    else:
        try:
            import auditor.decode.pipeline.shards  # noqa: F401
        except Exception as error:
            cause = error.__context__ or error  # TensorFlow puts its whole traceback into the error that it raises
            connection.send(("failed", f"{type(cause).__name__}: {brief(cause).rstrip('.')}"))
            return
    gc.freeze()
    gc.enable()
    connection.send(("ready", None))
    while True:
        try:
            task, paced, environment = connection.recv()
        except EOFError:
            return
        if environment is not None:
            os.environ.clear()
            os.environ.update(environment)
        channel = _Channel(connection, paced, slate)
        began = time.monotonic()
        if isinstance(task, PlanTask):
            gc.disable()  # a listing is millions of objects, and no garbage
        try:
            channel.finish(("done", task.run(channel)))
        except Exception as error:
            channel.finish(("failed", _why(error)))
        gc.enable()
        if isinstance(task, PlanTask) and time.monotonic() - began > _SECONDS_OF_A_LARGE_PLAN:
            _give_memory_back()
        del task
