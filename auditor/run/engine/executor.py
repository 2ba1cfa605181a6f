"""What the local pool and a cluster have in common."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeVar

from auditor.core.vocabulary import Code

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")

Kind = Literal["light", "tensorflow", "factory"]
"""The kinds of worker. One that watches a user's factory counts as heavy, as its probe is."""

NO_TENSORFLOW = "TensorFlow cannot be imported"
"""How the reason starts if a task fails for that."""


class Channel:
    """What a task tells its supervisor. This one has nobody to tell."""

    def progress(self, size: int) -> None:
        """Reports bytes read; 0 is a heartbeat."""

    def preparing(self) -> None:
        """Reports that an import or a trace begins, to which the dataset's `timeout` does not apply."""

    def opening(self, name: str) -> None:
        """Names the file to report if the task hangs from here on."""


class Task(Protocol[T_co]):
    @property
    def kind(self) -> Kind: ...

    def run(self, channel: Channel) -> T_co: ...


class TaskFailed(Exception):
    def __init__(self, code: Code, why: str, *, hopeless: bool = False, file: str | None = None) -> None:
        """`hopeless` says that other tasks would fail in the same way. `file` is the one that a read hung in."""
        super().__init__(code, why)
        self.code, self.why, self.hopeless, self.file = code, why, hopeless, file


@dataclass(frozen=True)
class Watch:
    subject: str  # the dataset's path. Hung readers are counted by its mount
    timeout: float
    progress: Callable[[int], None] = lambda size: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    throttle: "Throttle | None" = None


class Executor(Protocol):
    def width(self, kind: Kind) -> int:
        """How many tasks of one run should be in flight."""

    def run(self, task: Task[T], watch: Watch) -> T:
        """Blocks. Raises TaskFailed or Cancelled."""

    def close(self) -> None: ...


class Throttle:
    """One read rate, shared by `readers` tasks at a time."""

    def __init__(self, rate: float, readers: int = 1) -> None:
        self.rate, self.readers = rate, readers
        self._lock = threading.Lock()
        self._free_at = 0.0

    def pay(self, size: int, cancelled: threading.Event) -> None:
        with self._lock:
            # A little credit makes up for the time between reads.
            self._free_at = until = max(self._free_at, time.monotonic() - 0.1) + size / self.rate
        cancelled.wait(until - time.monotonic())
