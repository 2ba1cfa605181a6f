"""Finds the files under a root that belong to no dataset."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import NamedTuple

from auditor.core.errors import Unreadable
from auditor.core.listing import Entries, Listing
from auditor.core.text import without_credentials
from auditor.storage.local_walk import listing_of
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


def _names_inside(root: str, paths: Collection[str]) -> set[str]:
    start = f"{root.rstrip('/')}/"
    return {each.removeprefix(start) for each in paths if each.startswith(start)}


def _local(root: str, datasets: Collection[str], progress: Progress) -> tuple[Listing, set[str]]:
    """Lists a local root, skipping datasets, which may be huge. They are matched by their real paths too."""
    real_paths = {os.path.realpath(each) for each in datasets if not is_remote(each)}
    taken = _names_inside(root, datasets) | _names_inside(os.path.realpath(root), real_paths)
    if _lies_in(os.path.realpath(root), real_paths):
        return Listing(Entries.of(())), taken
    if not os.path.isdir(root):
        return tree_at(root).list(progress), taken

    def enters(name: str, real: str) -> bool:
        if _lies_in(real, real_paths):
            taken.add(name)
        return name not in taken

    try:
        return listing_of(root, progress, enters), taken
    except OSError as error:
        raise Unreadable(error.strerror) from None


def leftovers(datasets: Collection[str], root: str, progress: Progress) -> Leftovers:
    """Finds what is in no dataset. `datasets` holds paths without credentials. Listing errors propagate."""
    shown = without_credentials(root)
    if _lies_in(shown, datasets):
        return Leftovers([], {})
    if is_remote(root):
        listing, taken = tree_at(root).list(progress), _names_inside(shown, datasets)
    else:
        listing, taken = _local(root, datasets, progress)
    on_the_way = {step for name in taken for step in _steps(name)}
    files, sizes = Counter[str](), Counter[str]()
    for entry in (each for each in listing.entries if not _lies_in(each.name, taken)):
        topmost = next((step for step in _steps(entry.name) if step not in on_the_way), entry.name)
        path = shown if listing.single_file else f"{shown.rstrip('/')}/{topmost}"
        files[path] += 1
        sizes[path] += entry.size
    hidden = {name: why for name, why in listing.unreadable.items() if not _lies_in(name, taken)}
    return Leftovers(
        [Unregistered(path, files[path], sizes[path]) for path in files],
        {f"{shown.rstrip('/')}/{name}": why for name, why in hidden.items()},
    )
