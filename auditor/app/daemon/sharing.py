"""Lets callers who want the same work share one run of it."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")
_QUIET_SECONDS = 0.05  # a round begins once nobody has joined it for so long
_LONGEST_WAIT = 2.0


@dataclass
class _Round:
    work: Callable[[], Any]
    joined_at: float = 0.0
    result: Future[Any] = field(default_factory=Future)


class Sharing:
    """Nobody gets the result of work that began before they asked: it might miss what they have just changed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next: dict[Hashable, _Round] = {}
        self._busy: set[Hashable] = set()

    def submit(self, key: Hashable, work: Callable[[], T]) -> Future[T]:
        with self._lock:
            if not (coming := self._next.get(key)):
                coming = self._next[key] = _Round(work)
                coming.result.set_running_or_notify_cancel()  # so that one who gives up cannot cancel it for all
            coming.work, coming.joined_at = work, time.monotonic()
            if key not in self._busy:
                threading.Thread(target=self._serve, args=(key,), name="gate", daemon=True).start()
                self._busy.add(key)
            return coming.result

    def call(self, key: Hashable, work: Callable[[], T]) -> T:
        return self.submit(key, work).result()

    def _serve(self, key: Hashable) -> None:
        while coming := self._gathered(key):
            try:
                coming.result.set_result(coming.work())
            except Exception as error:
                coming.result.set_exception(error)

    def _gathered(self, key: Hashable) -> _Round | None:
        latest = time.monotonic() + _LONGEST_WAIT
        while True:
            with self._lock:
                if key not in self._next:
                    self._busy.remove(key)
                    return None
                if (wait := min(self._next[key].joined_at + _QUIET_SECONDS, latest) - time.monotonic()) <= 0:
                    return self._next.pop(key)
            time.sleep(wait)
