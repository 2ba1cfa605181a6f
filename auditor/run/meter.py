"""Measures how fast a run reads."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from auditor.core.pace import Pace

_LEAST_SECONDS = 30.0  # a shorter read mostly measures how long workers take to start


class Meter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bytes = self._readers = 0
        self._seconds = self._reader_seconds = 0.0
        self._ticked_at = time.monotonic()

    def add(self, size: int) -> None:
        with self._lock:
            self._bytes += size

    @contextmanager
    def reader(self) -> Iterator[None]:
        self._tick(1)
        try:
            yield
        finally:
            self._tick(-1)

    def _tick(self, more_readers: int) -> None:
        with self._lock:
            before, self._ticked_at = self._ticked_at, time.monotonic()
            if self._readers:
                self._seconds += self._ticked_at - before
                self._reader_seconds += (self._ticked_at - before) * self._readers
            self._readers += more_readers

    def pace(self, limit: float | None) -> Pace | None:
        self._tick(0)
        if self._seconds < _LEAST_SECONDS or not self._bytes:
            return None
        return Pace(self._bytes / self._seconds, self._bytes / self._reader_seconds, limit)
