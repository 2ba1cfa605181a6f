"""What a split holds: each feature as the latest run that looked at it saw it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from auditor.core.run import Run, SplitResult
from auditor.core.standing import Standing
from auditor.core.summary import class_counts
from auditor.core.vocabulary import Status

_MOST_FEATURES, _MOST_CLASSES, _AT_EACH_END = 40, 24, 8


@dataclass(frozen=True)
class Balance:
    classes: int
    empty: int
    largest: int
    rows: list[tuple[str, int]]


@dataclass(frozen=True)
class Feature:
    name: str
    spec: Mapping[str, Any] | None
    profile: Mapping[str, Any]
    balance: Balance | None
    run: Run
    is_outdated: bool  # the split's files have changed since


@dataclass(frozen=True)
class Contents:
    features: list[Feature]
    left_out: int


def contents_of(standing: Standing, name: str, *, in_full: bool) -> Contents:
    """A split's features. Blocked runs (which saw a part) and listings (no records) are used only as a last resort."""
    seen = [(each.run, split) for each in standing.witnesses if (split := each.split(name))]
    specs: dict[str, Any] = {}
    sources: dict[str, tuple[Run, SplitResult]] = {}
    for run, split in sorted(seen, key=lambda pair: (pair[1].status is not Status.INCONCLUSIVE, pair[0].depth.deep)):
        specs = dict(split.element_spec or specs)
        if split.element_spec:  # the run decoded the records, so features that it lacks are gone
            sources = dict.fromkeys(split.element_spec, (run, split))
        sources |= dict.fromkeys(split.profile or (), (run, split))
    with_classes_first = sorted(
        sources, key=lambda each: "classes" not in (sources[each][1].profile or {}).get(each, ())
    )
    wanted = set(with_classes_first if in_full else with_classes_first[:_MOST_FEATURES])
    features = []
    for feature, (run, split) in ((each, source) for each, source in sources.items() if each in wanted):
        profile = (split.profile or {}).get(feature, {})
        later = (other for other_run, other in seen if other_run.finished_at > run.finished_at)
        is_outdated = any(differs(split, other) for other in later)
        features.append(Feature(feature, specs.get(feature), profile, _balance(profile, in_full), run, is_outdated))
    return Contents(features, len(sources) - len(features))


def differs(then: SplitResult, now: SplitResult) -> bool:
    if now.status is Status.INCONCLUSIVE:
        return False
    return then.fingerprint != now.fingerprint if then.fingerprint and now.fingerprint else then.bytes != now.bytes


def _balance(profile: Mapping[str, Any], in_full: bool) -> Balance | None:
    if not (rows := class_counts(profile)):
        return None
    ranked = sorted(rows, key=lambda row: -row[1])
    shown = rows
    if len(rows) > _MOST_CLASSES:
        shown = ranked if in_full else ranked[:_AT_EACH_END] + ranked[-_AT_EACH_END:]
    return Balance(len(rows), sum(not count for _, count in rows), ranked[0][1], shown)
