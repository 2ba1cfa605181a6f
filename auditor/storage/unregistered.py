"""Finds the files under a root that belong to no dataset."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from auditor.core.errors import Unreadable
from auditor.core.listing import Entries, Listing
from auditor.core.text import without_credentials
from auditor.storage.links import resolving
from auditor.storage.local_walk import Gatekeeper, listing_of
from auditor.storage.locations import is_remote, tree_at
from auditor.storage.tree import Progress


class Unregistered(NamedTuple):
    path: str
    files: int
    bytes: int


class Leftovers(NamedTuple):
    unregistered: list[Unregistered]
    unreadable: dict[str, str]  # path: why


def _steps(path: str) -> Iterator[str]:
    """Each folder on the way down, and the path itself."""
    return accumulate(path.split("/"), lambda above, part: f"{above}/{part}")


def _lies_in(path: str, places: Collection[str]) -> bool:
    return any((step or "/") in places for step in _steps(path))


def _names_inside(root: str, paths: Mapping[str, str]) -> dict[str, str]:
    start = f"{root.rstrip('/')}/"
    return {each.removeprefix(start): value for each, value in paths.items() if each.startswith(start)}


def _holder(path: str, places: Mapping[str, str]) -> str | None:
    return next((places[step or "/"] for step in _steps(path) if (step or "/") in places), None)


def listing_beside(
    root: str, datasets: Collection[str], progress: Progress, skips: Gatekeeper = lambda name, real: False
) -> tuple[Listing, dict[str, str]]:
    """Lists a root, and returns the datasets' paths by the names that they have there, also through links.

    Locally it enters neither them, which may be huge, nor the folders that it `skips`.
    """
    shown, written = without_credentials(root), {each: each for each in datasets}
    real_paths = {} if is_remote(root) else {real: each for each, real in resolving(datasets).items()}
    real_root = shown if is_remote(root) else os.path.realpath(root)
    if holder := _holder(shown, written) or _holder(real_root, real_paths):
        return Listing(Entries.of(())), {"": holder}
    taken = _names_inside(real_root, real_paths) | _names_inside(shown, written)
    if is_remote(root) or not os.path.isdir(root):
        return tree_at(root).list(progress), taken

    def enters(name: str, real: str) -> bool:
        if holder := _holder(real, real_paths):
            taken.setdefault(name, holder)
        return name not in taken and not (name and skips(name, real))

    try:
        return listing_of(root, progress, enters), taken
    except OSError as error:
        raise Unreadable(error.strerror) from None


def leftovers(datasets: Collection[str], loose: Collection[str], root: str, progress: Progress) -> Leftovers:
    """Finds what is in no dataset. Those in `loose` leave out their subfolders. No path has credentials."""
    shown, (listing, taken) = without_credentials(root), listing_beside(root, datasets, progress)
    shallow = {*_names_inside(shown, {each: each for each in loose}), *[""] * (shown in loose)}
    on_the_way = {step for name in (*taken, *shallow) for step in _steps(name)}
    files, sizes = Counter[str](), Counter[str]()
    for entry in (each for each in listing.entries if not _lies_in(each.name, taken)):
        if entry.name.rpartition("/")[0] in shallow:
            continue
        topmost = next((step for step in _steps(entry.name) if step not in on_the_way), entry.name)
        path = shown if listing.single_file else f"{shown.rstrip('/')}/{topmost}"
        files[path] += 1
        sizes[path] += entry.size
    hidden = {name: why for name, why in listing.unreadable.items() if not _lies_in(name, taken)}
    return Leftovers(
        [Unregistered(path, files[path], sizes[path]) for path in files],
        {f"{shown.rstrip('/')}/{name}": why for name, why in hidden.items()},
    )
