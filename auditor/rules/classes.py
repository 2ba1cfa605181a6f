"""What the profile says of labels, and the profile as users see it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from auditor.core.finding import Finding, advised, finding
from auditor.core.limits import MAX_CLASSES
from auditor.core.observation import Summary
from auditor.core.plan import SplitPlan, feature_key
from auditor.core.text import figure, plural, some
from auditor.core.vocabulary import Code
from auditor.rules.evidence import Evidence


def declared_classes(evidence: Evidence, split: SplitPlan) -> dict[str, Sequence[int | float | str]]:
    declared: dict[str, Sequence[int | float | str]] = {}
    for seen in evidence.seen(split)[:1]:
        declared |= {name: range(count) for name, count in seen.declared_classes.items()}
    for spec in evidence.spec.features:
        if spec.values is not None and spec.type != "float":
            declared[spec.name] = spec.values
        elif spec.is_label and spec.type == "int" and spec.min is not None and spec.max is not None:
            declared[spec.name] = range(max(0, int(spec.min)), min(int(spec.max) + 1, 1 << 62))
    return declared


def _absent(declared: Mapping[str, Sequence[Any]], profile: Mapping[str, Summary]) -> Iterator[tuple[str, list[str]]]:
    for name, labels in declared.items():
        counts = profile[name].classes if name in profile else None
        if counts and set(counts) != {"-1"} and len(labels) <= MAX_CLASSES:
            if absent := [str(label) for label in labels if str(label) not in counts]:
                yield name, absent


def empty_classes(declared: Mapping[str, Sequence[Any]], profile: Mapping[str, Summary]) -> Iterator[Finding]:
    for name, absent in _absent(declared, profile):
        message = f"Feature `{name}` has no examples of {plural(len(absent), 'class')}: {some(absent, 10)}."
        yield finding(Code.ODDITY, message, feature=name)


def with_hint(found: Finding, declared: Mapping[str, Sequence[Any]], profile: Mapping[str, Summary]) -> Finding:
    """Adds an off-by-one hint to an out-of-range finding if the labels fill the declared range shifted by one."""
    if found.code is not Code.VALUE_OUT_OF_RANGE or found.feature is None:
        return found
    labels, seen = declared.get(found.feature), profile.get(found.feature)
    if not (isinstance(labels, range) and labels and seen):
        return found
    first, last = labels[0], labels[-1]
    if (seen.min, seen.max) not in ((first - 1, last - 1), (first + 1, last + 1)):
        return found
    return advised(found, f"The labels run from {seen.min} to {seen.max}, not {first} to {last}: they look off by one.")


def published_classes(evidence: Evidence, split: SplitPlan) -> Iterator[Finding]:
    published = evidence.spec.catalog
    if published and published.classes and len(split.classes) not in (0, published.classes):
        message = (
            f"There are {len(split.classes)} class folders, but the published {published.name} has {published.classes}."
        )
        yield finding(Code.CLASSES_MISMATCH, message, "Compare them with a good copy.")


def shown_profile(evidence: Evidence, split: SplitPlan, profile: Mapping[str, Summary]) -> dict[str, Any]:
    records = sum(seen.records for seen in evidence.seen(split))
    shown = {name: _shown(summary, records) for name, summary in profile.items()}
    for name, absent in _absent(declared_classes(evidence, split), profile):
        shown[name]["empty_classes"] = absent
    for first in evidence.seen(split)[:1]:
        for name, count in first.declared_classes.items():
            _, labels = evidence.plan.class_names.get(feature_key(name), (None, ()))
            if len(labels) == count and "classes" in shown.get(name, ()):  # any other list could name them wrongly
                shown[name]["class_names"] = labels
    if split.classes:
        counts = dict.fromkeys(split.classes, 0)
        for index, shard in enumerate(split.shards):
            seen = evidence.seen(split)
            counts[split.classes[shard.label or 0]] += seen[index].records if seen else len(shard.files)
        shown["label"] = {"count": sum(counts.values()), "classes": counts}
    return shown


def _of_recordings(summary: Summary) -> dict[str, Any]:
    seconds = {"min": summary.min or 0, "max": summary.max or 0, "mean": summary.total / summary.count}
    shown = {
        "hours": float(f"{summary.total / 3600:.6g}"),
        "duration": {name: float(f"{value:.6g}") for name, value in seconds.items()},
    }
    rates = {"sample_rates": summary.sample_rates, "frame_rates": summary.frame_rates}
    by_rate = {name: sorted(each.items(), key=lambda pair: float(pair[0])) for name, each in rates.items() if each}
    return shown | {name: dict(pairs) for name, pairs in by_rate.items()}


def _shown(summary: Summary, records: int) -> dict[str, Any]:
    lacks = {"nan": summary.not_finite, "null": summary.null, "blank": summary.blank}
    count = summary.count if summary.count or summary.not_finite else records - summary.null  # texts are not counted
    shown: dict[str, Any] = {"count": count} | {name: each for name, each in lacks.items() if each}
    if summary.sample_rates is not None:
        shown |= _of_recordings(summary)
    elif summary.min is not None:
        mean = summary.total / summary.count
        shown |= {"min": summary.min, "max": summary.max, "mean": float(figure(mean)) if math.isfinite(mean) else None}
    if summary.classes is not None:
        numbered = summary.min is not None
        shown["classes"] = dict(
            sorted(summary.classes.items(), key=lambda pair: float(pair[0]) if numbered else pair[0])
        )
    if sizes := summary.image_sizes:
        shown |= {"height": sizes[0::2], "width": sizes[1::2]}
    return shown
