"""What a run in progress shares with whoever watches it."""

import threading
import time
from collections.abc import Mapping

from auditor.core.observation import Observation
from auditor.core.pace import Workload
from auditor.core.plan import Shard
from auditor.run.engine.executor import TaskFailed
from auditor.run.meter import Meter


class Control:
    def __init__(self, checkpoints: Mapping[str, Observation] | None = None, scratch: str | None = None) -> None:
        self.cancelled = threading.Event()
        self.checkpoints = checkpoints  # None where nobody will resume the run
        self.unsaved: dict[str, Observation] = {}  # new checkpoints, until whoever stores them takes them out
        self.scratch = scratch  # a folder that outlives an interruption
        self.done = self.total = 0
        self.alive_at = time.monotonic()
        self.workload: Workload | None = None  # once a deep run has its plan
        self.meter = Meter()
        self._lock = threading.Lock()
        self._hung: dict[str, TaskFailed] = {}

    def note(self, failure: TaskFailed) -> None:
        """Remembers a file that hung, so that it costs the run only one timeout."""
        if failure.file:
            self._hung[failure.file] = failure

    def hang_in(self, shard: Shard) -> TaskFailed | None:
        hung = (self._hung[each.name] for each in shard.files if each.name in self._hung)
        return next(hung, None) if self._hung else None

    def advance(self, size: int) -> None:
        with self._lock:
            self.done += size
            self.alive_at = time.monotonic()

    def advance_reading(self, size: int) -> None:
        self.meter.add(size)
        self.advance(size)
