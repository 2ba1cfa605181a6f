"""Resolves symbolic links."""

import os
import threading
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from auditor.storage.local_walk import listing_of
from auditor.storage.tree import Progress

_PATIENCE_SECONDS = 5.0


class Resolved(NamedTuple):
    real_paths: dict[str, str]
    linked: list[str]  # where the links to folders in the target lead
    exists: bool


def _real_paths(paths: Iterable[str]) -> dict[str, str]:
    """Resolves paths in parallel and skips those that hang, so that one dead mount does not delay the others."""
    real: dict[str, str] = {}
    threads = [
        threading.Thread(target=lambda p: real.update({p: os.path.realpath(p)}), args=(each,), daemon=True)
        for each in paths
    ]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    return dict(real)


def resolved(target: str, datasets: Collection[str], progress: Progress) -> Resolved:
    """Resolves the datasets' paths and the target's folder links. Skips dataset folders, which may be huge."""
    real, linked = _real_paths(datasets) | {target: os.path.realpath(target)}, list[str]()
    known = tuple(f"{real.get(each, each)}/" for each in datasets)

    def enters(name: str, real_path: str) -> bool:
        if name and real_path != os.path.join(real[target], name):
            linked.append(real_path)
        return not f"{real_path}/".startswith(known)

    with suppress(OSError):
        listing_of(target, progress, enters)
    return Resolved(real, linked, os.path.exists(target))
