"""Resolves symbolic links."""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import filterfalse
from typing import NamedTuple, TypeVar

from auditor.storage.local_walk import listing_of
from auditor.storage.locations import is_remote
from auditor.storage.tree import Progress

T = TypeVar("T")
_PATIENCE_SECONDS = 5.0


class Resolved(NamedTuple):
    real_paths: dict[str, str]
    linked: list[str]  # where the links to folders in the target lead
    exists: bool


def _patiently(ask: Callable[[str], T], paths: Iterable[str]) -> dict[str, T]:
    """Asks in parallel and skips paths that fail or hang, so that one dead mount does not delay the others."""
    answers: dict[str, T] = {}

    def answer(path: str) -> None:
        with suppress(OSError):
            answers[path] = ask(path)

    threads = [threading.Thread(target=answer, args=(each,), daemon=True) for each in paths]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    return dict(answers)


def resolving(paths: Iterable[str]) -> dict[str, str]:
    """The real path of each local one that answers."""
    return _patiently(os.path.realpath, filterfalse(is_remote, paths))


def statuses(paths: Collection[str], _: Progress) -> dict[str, os.stat_result]:
    return _patiently(os.stat, paths)


def real_paths(root: str, names: Iterable[str], progress: Progress) -> list[str]:
    real = []
    for name in names:
        progress(0)
        real.append(os.path.realpath(os.path.join(root, name)))
    return real


def resolved(target: str, datasets: Collection[str], progress: Progress) -> Resolved:
    """Resolves the datasets' paths and the target's folder links. Skips dataset folders, which may be huge."""
    real, linked = resolving(datasets) | {target: os.path.realpath(target)}, list[str]()
    known = tuple(f"{real.get(each, each)}/" for each in datasets)

    def enters(name: str, real_path: str) -> bool:
        if name and real_path != os.path.join(real[target], name):
            linked.append(real_path)
        return not f"{real_path}/".startswith(known)

    with suppress(OSError):
        listing_of(target, progress, enters)
    return Resolved(real, linked, os.path.exists(target))
