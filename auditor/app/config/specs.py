"""From a validated entry to the value that the rest of the program uses."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from auditor.app.config.schema import Entry
from auditor.core.address import distinct
from auditor.core.spec import (
    USUAL_SETTLE,
    DatasetSpec,
    DuplicatesSpec,
    FactorySpec,
    FeatureSpec,
    FeedSpec,
    HoldoutSpec,
    ListingSpec,
    SplitSpec,
    Waiver,
)
from auditor.core.vocabulary import FACTORY
from auditor.layouts import catalog
from auditor.rules.schedule import NEVER
from auditor.storage.locations import absolute

T = TypeVar("T")
_FACTORY = re.compile(r"(.+\.py|\w+(?:\.\w+)*):(\w+)")


def contradictions(entry: Entry) -> Iterator[tuple[str, str]]:
    """(key, message) for keys that are valid alone, but not together."""
    if entry.format == FACTORY and not entry.factory:
        yield "format", "`format: factory` needs `factory: file.py:function`."
    if entry.factory and not _FACTORY.fullmatch(entry.factory):
        yield "factory", f"`{entry.factory}` must be file.py:function or package.module:function."
    if entry.factory and entry.format not in (None, FACTORY):
        yield "factory", f"a factory cannot have `format: {entry.format}`."
    for key in ("manifest", "duplicates", "holdout", "feed", "max_drift"):
        if entry.factory and getattr(entry, key) not in (None, []):
            yield key, f"`{key}` works on files, so a factory cannot have it. Register its files as well."
    if entry.feed and entry.changes == "forbid" and "changes" in entry.model_fields_set:
        yield "feed", "a feed grows, so it cannot have `changes: forbid`."
    if entry.max_drift is not None and entry.changes == "allow" and not entry.feed:
        yield "max_drift", "`max_drift` needs a baseline or a `feed`, and `changes: allow` keeps no baseline."
    if not entry.factory and any(split.steps for split in entry.splits.values()):
        yield "splits", "`steps` is for a factory's endless pipeline. Use `size` or `min_size`."


def _built(kind: type[T], section: BaseModel, **own: Any) -> T:
    """A value with the section's keys of the same names, and with `own` in place of the others."""
    names = (each.name for each in fields(cast(Any, kind)) if each.name in type(section).model_fields)
    keys = {name: getattr(section, name) for name in names} | own
    return kind(**{name: tuple(each) if isinstance(each, list) else each for name, each in keys.items()})


def spec_of(name: str, entry: Entry, homes: Mapping[str, Path]) -> DatasetSpec:
    """Builds the spec. `homes` has, for each key, the folder of the file that set it."""
    published = catalog.lookup(entry.catalog) if entry.catalog else None
    aliases = published.aliases if published else {}
    features = {spec.name: spec for spec in published.features} if published else {}
    for key, each in entry.features.items():
        features[key] = _built(FeatureSpec, each, name=key, values=each.vocabulary())
    changes = "append" if entry.feed and entry.changes == "forbid" else entry.changes
    return _built(
        DatasetSpec,
        entry,
        name=name,
        path=absolute(str(entry.path), str(homes["path"])),
        format=FACTORY if entry.factory else entry.format,
        catalog=published,
        splits=[_built(SplitSpec, each, name=aliases.get(key, key)) for key, each in entry.splits.items()],
        features=tuple(features.values()),
        schedule={depth: expression for depth, expression in entry.schedule.items() if expression != NEVER},
        cycle=None if entry.factory else entry.cycle,
        changes=changes,
        settle=USUAL_SETTLE * (changes == "append" or bool(entry.feed)) if entry.settle is None else entry.settle,
        feed=_feed(entry),
        manifest_home=str(homes.get("manifest", "")),
        duplicates=entry.duplicates and _built(DuplicatesSpec, entry.duplicates),
        holdouts=[_built(HoldoutSpec, each) for each in entry.holdout],
        listings=entry.listings and [_built(ListingSpec, each) for each in entry.listings],
        waivers=[_built(Waiver, each) for each in entry.waive],
        notify=distinct(entry.notify),
        factory=_factory(entry, homes) if entry.factory else None,
    )


def _feed(entry: Entry) -> FeedSpec | None:
    if not (feed := entry.feed):
        return None
    return FeedSpec(feed.every, feed.every if feed.late is None else feed.late, feed.timezone or entry.timezone)


def _factory(entry: Entry, homes: Mapping[str, Path]) -> FactorySpec:
    (module, _, function), home, python = str(entry.factory).rpartition(":"), str(homes["factory"]), entry.python
    module = os.path.join(home, module) if module.endswith(".py") else module
    if python and "/" in python:  # or else it is looked for on PATH
        python = os.path.join(homes["python"], python)
    return _built(FactorySpec, entry, module=module, function=function, search_path=home, python=python)
