"""Which mount a path lies on, and whether workers may still be sent there."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from auditor.core.machine import mounts
from auditor.run.engine.process import Worker
from auditor.storage.tree import Progress

_MOST_HANGING = 4
_SILENT_SECONDS = 1.0
_LONGEST_REFUSAL = 60.0
_WITHOUT_A_SERVER = frozenset({"tmpfs", "ramfs", "rootfs", "overlay", "zfs"})


class Place(NamedTuple):
    path: str
    mount: str
    has_server: bool = False  # True if a silent server would hang every read of the mount


def place_of(path: str, resolved: str) -> Place:
    """Finds the mount that a path lies on. A URL counts as its own mount."""
    around = [each for each in mounts() if f"{resolved}/".startswith(each.point.rstrip("/") + "/")]
    if not around:
        return Place(path, path)
    mount = max(reversed(around), key=lambda each: len(each.point))  # a later one hides an earlier one
    return Place(path, mount.point, not (mount.source.startswith("/dev/") or mount.kind in _WITHOUT_A_SERVER))


def past_one_link(path: str, mount: str, progress: Progress) -> str:
    """Replaces the first link in a path. It touches one mount only, so a hang is put down to the right one."""
    parts = PurePosixPath(path).parts
    for length in range(len(PurePosixPath(mount).parts), len(parts)):
        with suppress(OSError):
            target = os.readlink(os.path.join(*parts[: length + 1]))
            return os.path.normpath(os.path.join(*parts[:length], target, *parts[length + 1 :]))
    return path


def _blame_the_mount(mount: str, hanging: Iterable[Place]) -> bool:
    """True if enough reads hang on the mount, in several datasets. One dataset's files may be links to elsewhere."""
    paths = [each.path for each in hanging if each.mount == mount]
    return len(paths) >= _MOST_HANGING and len(set(paths)) > 1


class Hangs:
    """What the pool knows of reads that hang. The pool's lock guards it."""

    def __init__(self) -> None:
        self._unkillable: dict[Worker, Place] = {}
        self._refused_until: dict[str, float] = {}

    def refusal(self, place: Place) -> str | None:
        self._unkillable = {worker: where for worker, where in self._unkillable.items() if worker.alive}
        if sum(each.path == place.path for each in self._unkillable.values()) >= _MOST_HANGING:
            return "earlier reads of this path still hang"
        refused = time.monotonic() < self._refused_until.get(place.mount, 0.0)
        if refused or _blame_the_mount(place.mount, self._unkillable.values()):
            return f"other reads of the mount {place.mount} hang"
        return None

    def must_wait(self, place: Place, busy: Mapping[Worker, Place]) -> bool:
        """True if too many workers on the mount are silent and may prove unkillable. Silent factories do not count."""
        silent = [where for each, where in busy.items() if each.kind != "factory" and each.silent_for > _SILENT_SECONDS]
        return place.has_server and _blame_the_mount(place.mount, [*silent, *self._unkillable.values()])

    def timed_out(self, place: Place, timeout: float, busy: Mapping[Worker, Place]) -> None:
        """If the mount hangs, refuses it for a while, so that its other datasets fail together, not a timeout apart."""
        if self.must_wait(place, busy):
            self._refused_until[place.mount] = time.monotonic() + min(timeout, _LONGEST_REFUSAL)

    def abandon(self, worker: Worker, place: Place) -> None:
        self._unkillable[worker] = place
