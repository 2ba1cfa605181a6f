"""The probe's process, as the worker that started it sees it."""

import ctypes
import fcntl
import json
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

import psutil

from auditor.core.text import duration
from auditor.core.vocabulary import Code
from auditor.decode import probe
from auditor.decode.probe.main import PICKLE_PROTOCOL
from auditor.run.engine.executor import TaskFailed
from auditor.run.engine.last_words import LastWords
from auditor.storage.tree import Progress

_POLL_SECONDS = 0.1
_SECONDS_TO_EXIT = 2.0  # so that it can remove its temporary files
_PIPE_BYTES = 1 << 20
_PR_SET_CHILD_SUBREAPER = 36
_BOOT = """
import json, sys, types
folder, path, *descriptors = json.loads(sys.argv.pop())
sys.path[:] = path or filter(None, sys.path)
sys.modules["auditor_probe"] = package = types.ModuleType("auditor_probe")
package.__path__ = [folder]
from auditor_probe.main import main
main(*descriptors)
"""


class ProbeProcess:
    """It stays in the worker's process group, and so ends with the worker."""

    def __init__(self, python: str | None, request: Any, progress: Progress) -> None:
        self._progress = progress
        (their_requests, self._requests), (self._messages, their_messages) = Pipe(duplex=False), Pipe(duplex=False)
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)  # what a crashed probe leaves becomes ours
            with suppress(OSError):
                fcntl.fcntl(self._messages.fileno(), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        descriptors = their_requests.fileno(), their_messages.fileno()
        arguments = json.dumps([probe.__path__[0], None if python else sys.path, *descriptors])
        try:
            with their_requests, their_messages:
                self._process = subprocess.Popen(
                    [python or sys.executable, "-B", "-c", _BOOT, arguments],
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    pass_fds=descriptors,
                )
        except OSError as error:
            why = f"{python} cannot be started ({error.strerror}); `python` must name an interpreter"
            raise TaskFailed(Code.READER_FAILED, why, hopeless=True) from None
        self._last_words = LastWords(self._process)
        self.send(request)

    def send(self, value: Any) -> None:
        with suppress(OSError):  # its end is told by `receive`
            self._requests.send_bytes(pickle.dumps(value, PICKLE_PROTOCOL))

    def receive(self, timeout: float) -> tuple[str, Any]:
        """Raises TaskFailed. A loader's workers hold the pipe open, so the probe's end need not close it."""
        deadline = time.monotonic() + timeout
        with suppress(EOFError, OSError):
            while True:
                self._progress(0)
                has_ended = self._process.poll() is not None
                if self._messages.poll(_POLL_SECONDS):
                    message: tuple[str, Any] = pickle.loads(self._messages.recv_bytes())
                    return message
                if has_ended:
                    break
                if time.monotonic() > deadline:
                    raise TaskFailed(Code.TIMEOUT, f"there was no progress for {duration(timeout)}")
        raise TaskFailed(Code.READER_FAILED, f"its process {self._last_words.epitaph()}")

    def wait(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_EXIT)

    def close(self) -> None:
        """Ends all that is left of it. One that was starting another meanwhile takes a second turn."""
        self._process.kill()
        self.wait()
        for _ in range(3):
            for each in (left := psutil.Process().children(recursive=True)):
                with suppress(psutil.Error):
                    each.kill()
            psutil.wait_procs(left, 0.3)
        self._requests.close()
        self._messages.close()
