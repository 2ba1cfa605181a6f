"""Finds the datasets under a root that the registry does not have, and never had."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from auditor.core.file_selection import FileSelection
from auditor.core.names import lies_in
from auditor.core.spec import DatasetSpec, RootSpec
from auditor.core.text import with_query_apart, without_credentials
from auditor.layouts.installed import FORMATS, datasets_under
from auditor.plan.discovery import Found
from auditor.plan.roots import Bounds
from auditor.run.engine.executor import Executor
from auditor.run.workers import from_listing

_TIMEOUT = 600.0


class New(NamedTuple):
    spec: DatasetSpec
    found: Found


@dataclass
class UnderRoot:
    """The new datasets, and a line on each place that is none."""

    new: list[New] = field(default_factory=list)
    registered: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    unrecognised: list[str] = field(default_factory=list)


def look_under(
    root: RootSpec,
    roots: Iterable[RootSpec],
    registered: Mapping[str, DatasetSpec],
    removed: Collection[str],
    executor: Executor,
) -> UnderRoot:
    """`removed` has the paths of former entries. What any of the `roots` excludes stays out."""
    entries = [each for each in registered.values() if not each.factory]
    whole = {each.shown_path: each.name for each in reversed(entries) if _takes_all(each)}
    others = {*removed, *(each.shown_path for each in entries)}.difference(whole)
    bounds = Bounds(
        frozenset(whole), frozenset(others), tuple((each.shown_path, each.exclude) for each in (root, *roots))
    )
    found = from_listing(executor, root.path, partial(datasets_under, bounds), _TIMEOUT)
    base, query = with_query_apart(root.path)

    def shown(name: str) -> str:
        return without_credentials(os.path.join(base, name)).rstrip("/")

    result = UnderRoot(
        registered=[f"{shown(name)} (as {whole[path]})" for name, path in sorted(found.taken.items())],
        left_out=[f"{shown(name)}: {why}" for name, why in found.left_out.items()],
        unrecognised=[f"{shown(name)}: {why}" for name, why in found.unrecognised],
    )

    def real(spec: DatasetSpec) -> DatasetSpec:
        return replace(spec, path=found.real_paths.get(spec.shown_path, spec.path))

    owners = [real(each) for each in entries if not _takes_all(each)]
    gone = {found.real_paths.get(each, each) for each in removed}
    for each in found.datasets:
        path, name = os.path.join(base, each.name).rstrip("/") + query, each.name or os.path.basename(base)
        spec = DatasetSpec(name, path, ignore=(*each.ignore, *each.left_out), manifest=each.manifest)
        if owner := next(
            (other.name for other in owners if _takes(other, real(spec)) or _takes(real(spec), other)), None
        ):
            result.registered.append(f"{spec.shown_path} (as {owner})")
        elif "${" in path:
            result.unrecognised.append(f"{spec.shown_path}: a registry would take part of its path for a variable")
        elif real(spec).shown_path in gone:
            result.left_out.append(f"{spec.shown_path}: it was removed from the registry")
        else:
            result.new.append(New(spec, each))
    return result


def _takes_all(spec: DatasetSpec) -> bool:
    """Whether no other dataset can lie below its path."""
    return not FileSelection.of(spec).closed and not any("/" in each for each in spec.ignore)


def _takes(outer: DatasetSpec, inner: DatasetSpec) -> bool:
    if not lies_in(inner.shown_path, outer.shown_path):
        return False
    name, selection = inner.shown_path.removeprefix(outer.shown_path).lstrip("/"), FileSelection.of(outer)
    if FORMATS.file_types().by_name(name):  # a file
        return selection.takes(name, as_data=True)
    return not name or selection.may_take_from(name)
