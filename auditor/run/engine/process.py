"""One worker process, as its parent sees it."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from auditor.core.errors import Cancelled
from auditor.core.text import duration
from auditor.core.vocabulary import Code
from auditor.run.engine.executor import NO_TENSORFLOW, Kind, Task, TaskFailed, Watch
from auditor.run.engine.last_words import LastWords

_PREPARATION_SECONDS = 300.0
_POLL_SECONDS = 0.1
_NICE = 10
# Started with -c rather than multiprocessing, which would run a script with no __main__ guard again.
_BOOT = (
    "import json, sys; sys.path[:], *rest = json.loads(sys.argv[1]); from auditor.run.engine.worker import main; "
    "main(*rest)"
)
_QUIET = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "CUDA_VISIBLE_DEVICES": "-1",
    "OPENBLAS_NUM_THREADS": "1",
}


# glibc would hand each batch's memory back at once, and faulting it in again slows JPEG and Parquet by a third.
_KEEP_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "MALLOC_TOP_PAD_": str(64 << 20),
}


def _environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AUDITOR_")}
    return _KEEP_MEMORY | inherited | _QUIET


class Worker:
    def __init__(self, kind: Kind, low_priority: bool) -> None:
        self.kind = kind
        self.idle_since = time.monotonic()
        self._ready, self._environment = False, _environment()
        ours, theirs = socket.socketpair()
        lifeline, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb")
        slate = os.memfd_create("slate") if hasattr(os, "memfd_create") else os.open(os.devnull, os.O_RDWR)
        self._slate = os.fdopen(slate, "rb")  # where the worker notes the file that it is reading
        self._silent_since: float | None = None
        with ours, theirs, os.fdopen(lifeline, "rb"):
            descriptors = (theirs.fileno(), lifeline, slate)
            arguments = json.dumps([[os.path.abspath(each) for each in sys.path], *descriptors, kind])
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=descriptors,
                env=self._environment,
                start_new_session=True,
            )
            self._connection = Connection(ours.detach())
        self._last_words = LastWords(self._process)
        if low_priority:
            self._lower_priority()

    def _lower_priority(self) -> None:
        import psutil

        with contextlib.suppress(psutil.Error, AttributeError):
            process = psutil.Process(self._process.pid)
            process.nice(max(_NICE, process.nice()))
            process.ionice(psutil.IOPRIO_CLASS_BE, 7)  # the idle class could starve an audit for ever
        threading.Thread(target=self._lower_session_priority, daemon=True).start()

    def _lower_session_priority(self) -> None:
        """Under autogroup, Linux weighs sessions against each other, and a nice value counts only within one."""
        while self._process.returncode is None:
            try:
                Path(f"/proc/{self._process.pid}/autogroup").write_text(str(_NICE))
                return
            except BlockingIOError:  # the whole machine may do this ten times a second
                time.sleep(_POLL_SECONDS)
            except OSError:
                return

    def call(self, task: Task[Any], watch: Watch) -> Any:
        try:
            if not self._ready:
                if why := self._receive(watch, preparing=True)[1]:
                    raise self._failure(why)
                self._ready = True
            previous, self._environment = self._environment, _environment()
            self._connection.send(
                (task, bool(watch.throttle), None if previous == self._environment else self._environment)
            )
            preparing = False
            while True:
                message, value = self._receive(watch, preparing)
                preparing = message == "preparing"
                if message == "done":
                    return value
                if message == "failed":
                    raise TaskFailed(Code.READER_FAILED, value)
                if message == "progress":
                    watch.progress(value)
                    if watch.throttle:
                        watch.throttle.pay(value, watch.cancelled)
                        self._connection.send(None)
        except (EOFError, OSError):
            raise self._failure(f"the worker {self._last_words.epitaph()}") from None

    def _failure(self, why: str) -> TaskFailed:
        is_of_the_import = self.kind == "tensorflow" and not self._ready
        return TaskFailed(
            Code.READER_FAILED, f"{NO_TENSORFLOW}: {why}" if is_of_the_import else why, hopeless=not self._ready
        )

    def _receive(self, watch: Watch, preparing: bool) -> tuple[str, Any]:
        allowed = max(watch.timeout, _PREPARATION_SECONDS) if preparing else watch.timeout
        deadline = time.monotonic() + allowed
        self._silent_since = None if preparing else time.monotonic()
        while not watch.cancelled.is_set():
            if self._connection.poll(_POLL_SECONDS):
                message: tuple[str, Any] = self._connection.recv()
                self._silent_since = None
                return message
            if not self.alive:
                raise EOFError
            if preparing:
                watch.progress(0)
            if time.monotonic() > deadline:
                raise TaskFailed(Code.TIMEOUT, f"there was no progress for {duration(allowed)}", file=self._open_file())
        raise Cancelled

    def _open_file(self) -> str | None:
        name = os.pread(self._slate.fileno(), 1 << 16, 0).partition(b"\0")[0]
        return name.decode("utf-8", "surrogateescape") or None

    @property
    def silent_for(self) -> float:
        since = self._silent_since
        return 0.0 if since is None else time.monotonic() - since

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        if self._process.returncode is None:  # once it has been waited for, its id may be another's
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def wait(self, seconds: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return not self.alive

    def release(self) -> None:
        self._connection.close()
        self._lifeline.close()
        self._slate.close()
