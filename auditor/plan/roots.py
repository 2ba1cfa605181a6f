"""Looks under a root, leaving out what is registered, excluded, or no data."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from typing import NamedTuple

from auditor.core.file_selection import ALL_SUBFOLDERS
from auditor.core.globs import anywhere
from auditor.core.listing import Listing
from auditor.core.names import lies_in
from auditor.core.spec import DatasetSpec
from auditor.core.text import without_credentials
from auditor.plan.discovery import Discovered, Found, Walker, folders_above
from auditor.plan.known_formats import KnownFormats
from auditor.plan.subfolders import is_a_part
from auditor.plan.survey import Survey
from auditor.storage.links import resolving
from auditor.storage.locations import tree_at
from auditor.storage.tree import Progress
from auditor.storage.unregistered import listing_beside


class Bounds(NamedTuple):
    """What the registry says of a root. Paths are whole, and have no credentials."""

    taken: frozenset[str] = frozenset()  # datasets that have all below them
    others: frozenset[str] = frozenset()  # those that have only some of it, or have left the registry
    excludes: tuple[tuple[str, tuple[str, ...]], ...] = ()  # the path and patterns of each root


def _without(listing: Listing, is_out: Callable[[str], object]) -> Listing:
    return replace(
        listing,
        folders=tuple(filterfalse(is_out, listing.folders)),
        entries=listing.entries.where(not is_out(name) for name in listing.entries.column("name")),
        unreadable={name: why for name, why in listing.unreadable.items() if not is_out(name)},
    )


def _among(places: Collection[str]) -> Callable[[str], bool]:
    return lambda name: name in places or any(each in places for each in folders_above(name))


def _ignoring(found: Found, places: Iterable[str], excludes: "_Exclusions") -> Found:
    """A dataset does not take in what was left out inside it, nor the next of its kind."""
    start, patterns = f"{found.name}/" if found.name else "", set()
    for name in (each.removeprefix(start) for each in places if each.startswith(start)):
        if not ("/" in name and ALL_SUBFOLDERS in found.ignore):
            patterns.add(excludes.in_any_folder(name) or re.sub(r"(?<=checkpoint-)\d+$", "*", f"/{name}"))
    return found._replace(left_out=tuple(sorted(patterns)))


def _shortcuts(links: Mapping[str, str], found: Found) -> Iterator[str]:
    """A dataset's links to other data under the root, unless it needs that, as it does its `images`."""
    outward = (link for link, target in links.items() if found.name and not lies_in(target, found.name))
    return filterfalse(is_a_part, outward)


class _Exclusions:
    """What the roots' patterns exclude, also through links. The place that is asked for is never excluded."""

    def __init__(self, root: str, real_paths: Mapping[str, str], bounds: Bounds) -> None:
        self._start, self.found = f"{root.rstrip('/')}/", set[str]()
        places = {
            (f"{each.rstrip('/')}/", own)
            for path, own in bounds.excludes
            for each in (path, real_paths.get(path, path))
        }
        patterns = [(start, anywhere(own)) for start, own in places if own]
        self._unanchored = [each for _, own in bounds.excludes for each in own if "/" not in each]
        asked = (root, real_paths.get(root, root))
        self._patterns = [each for each in patterns if not any(self._matches(path, [each]) for path in asked)]

    @staticmethod
    def _matches(path: str, patterns: Iterable[tuple[str, re.Pattern[str]]]) -> bool:
        return any(path.startswith(start) and own.fullmatch(path[len(start) :]) for start, own in patterns)

    def in_any_folder(self, name: str) -> str | None:
        """The pattern without a slash that matches the name, if there is one."""
        return next((each for each in self._unanchored if anywhere((each,)).fullmatch(name)), None)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def __call__(self, name: str, real: str = "") -> bool:
        is_out = self._matches(self._start + name, self._patterns) or self._matches(real, self._patterns)
        if is_out and not _among(self.found)(name):
            self.found.add(name)
        return is_out


def discover(root: str, formats: KnownFormats, bounds: Bounds, progress: Progress) -> Discovered:
    shown, left_out = without_credentials(root), dict[str, str]()
    real = resolving({shown, *bounds.others, *(path for path, _ in bounds.excludes)})
    excludes = _Exclusions(shown, real, bounds)
    listed = partial(
        listing_beside, root, bounds.taken, progress, lambda name, path: name in left_out or excludes(name, path)
    )
    listing, taken = listed()
    if "" in taken:
        return Discovered(taken=taken)
    if listing.single_file:
        return Discovered([Found("", files=1, bytes=listing.entries[0].size)], real_paths=real)
    starts = [f"{each.rstrip('/')}/" for each in (shown, real.get(shown, shown))]
    others = {*bounds.others, *(real.get(each, each) for each in bounds.others)}
    own = [name for name, path in taken.items() if path.endswith(f"/{name}") or not is_a_part(name)]
    registered = [*own, *(each.removeprefix(start) for each in others for start in starts if each.startswith(start))]

    def walker_of(rest: Listing) -> Walker:
        is_aside = _among({*taken, *left_out})
        if taken or left_out or excludes:
            rest = _without(rest, lambda name: is_aside(name) or excludes(name))
        survey = Survey(DatasetSpec(root, root), tree_at(root), rest, progress, formats.file_types())
        return Walker(survey, formats.layouts(), registered)

    walker = walker_of(listing)
    left_out.update(list(walker.working_folders("")))
    if left_out:  # a link into such a folder leads to a dataset, which a second listing has under the link's name
        walker = walker_of(listed()[0] if any(map(_among(left_out), listing.links.values())) else listing)
    walker.visit("")
    aside = (*left_out, *excludes.found, *own)
    datasets = [_ignoring(each, (*aside, *_shortcuts(listing.links, each)), excludes) for each in walker.found.datasets]
    real |= resolving(os.path.join(shown, each.name).rstrip("/") for each in datasets if bounds.others)
    return replace(walker.found, datasets=datasets, real_paths=real, taken=taken, left_out=left_out)
