"""The probe's process. It gets a request on one pipe, and sends (kind, value) on another."""

from __future__ import annotations

import atexit
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from . import user_code
from .packing import Packer
from .passes import go_through
from .sink import Enough, How, LimitPassed, Sink
from .structure import Parts

PICKLE_PROTOCOL = 4  # one that both interpreters know
_SEND_EVERY = 0.02  # seconds
_OF_THE_SETUP = (ImportError, MemoryError)  # these say nothing of a record


class _Reporter(Sink):
    goes_on = True

    def __init__(
        self, out: Connection, replies: SimpleQueue[Any], request: dict[str, Any], pipeline: dict[str, Any]
    ) -> None:
        super().__init__(pipeline["limit"], pipeline["steps"])
        self._out, self._replies, self._request = out, replies, request
        self.has_begun = False
        self._waiting: list[tuple[int, Sequence[int] | None, Parts]] = []
        self._due = 0.0

    def send(self, kind: str, value: Any) -> None:
        self._flush()
        self._out.send_bytes(pickle.dumps((kind, value), PICKLE_PROTOCOL))

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting:
            self._out.send_bytes(pickle.dumps(("elements", waiting), PICKLE_PROTOCOL))
        self._due = time.monotonic() + _SEND_EVERY

    def begin(self, *, batched: bool, cardinality: int | str, **facts: Any) -> None:
        self._packer = Packer(self._request["bounds"], batched=batched, with_digests=self._request["repeatable"])
        self.has_begun = True
        self.send("begin", {"batched": batched, "cardinality": cardinality, **facts})
        if cardinality == "infinite" and not self.steps:
            raise LimitPassed
        if self.steps or (facts.get("is_tf_data") and isinstance(cardinality, int)):
            self.limit = None
        elif self.limit:
            self.limit *= facts.get("workers", 1)  # each may yield everything, and yet end

    def take(self, parts: Parts, size: int, indices: Sequence[int] | None) -> None:
        self._waiting.append((size, indices, self._packer.packed(parts)))  # at once, since a loader may reuse buffers
        if time.monotonic() >= self._due:
            self._flush()
        super().take(parts, size, indices)

    def suspects(self) -> list[list[int]]:
        self.send("suspects", None)
        batches: list[list[int]] = self._replies.get()
        return batches

    def take_alone(self, parts: Parts, size: int, index: int) -> None:
        self.send("alone", (size, [index] * size, self._packer.packed(parts)))

    def raised(self, error: Exception, indices: Sequence[int] | None, how: How = "alone") -> None:
        if isinstance(error, _OF_THE_SETUP):
            raise error
        self.send("raised", (user_code.described(error), indices, how))


def _run(reporter: _Reporter, request: dict[str, Any], offered: dict[str, Any], *, is_first: bool) -> None:
    ended = True
    try:
        with user_code.loaded(*request["code"]) as function:
            reporter.send("loaded", None)
            dataset = user_code.built(function, offered, request["args"])
            with suppress(Enough):
                go_through(dataset, reporter, batched=request["batched"])
    except LimitPassed:
        ended = False
    except (Exception, SystemExit) as error:
        if not (is_first or reporter.has_begun):  # code that registers a name cannot run twice in a process
            reporter.send("again", None)
            sys.exit()
        reporter.send("failed", user_code.described(error))
    reporter.send("end", (reporter.records, reporter.elements, ended))


def _listen(requests: Connection, replies: SimpleQueue[Any]) -> None:
    with suppress(EOFError, OSError):
        while True:
            replies.put(pickle.loads(requests.recv_bytes()))
    os.killpg(0, signal.SIGKILL)  # the worker is gone, and the loader's processes must not outlive it


def main(requests_descriptor: int, out_descriptor: int) -> None:
    requests, out = Connection(requests_descriptor, writable=False), Connection(out_descriptor, readable=False)
    replies: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, replies), daemon=True).start()
    request = replies.get()
    for at, pipeline in enumerate(request["pipelines"]):
        _run(_Reporter(out, replies, request, pipeline), request, pipeline["offered"], is_first=not at)
    atexit._run_exitfuncs()  # they remove temporary files. Tearing down PyTorch would take longer than a small pass
    os._exit(0)
