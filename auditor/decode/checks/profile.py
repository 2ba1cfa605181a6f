"""Summary statistics of decoded values, gathered block by block."""

from collections import Counter

import numpy as np

from auditor.core.observation import Summary
from auditor.core.spec import FeatureSpec
from auditor.readers.arrays.summaries import counted, summary_of_numbers
from auditor.readers.codecs.description import Recording
from auditor.readers.records.columns import Values


def summary_of(values: Values, spec: FeatureSpec) -> Summary | None:
    if spec.type == "image":
        sides = values[values[:, 0] > 0, :2]
        return Summary(len(sides), image_sizes=_least_and_most(sides)) if len(sides) else None
    if spec.is_media:
        return _of_recordings(values[values.any(axis=1)])
    if spec.type in ("int", "float"):
        return _of_numbers(values, spec)
    if not spec.is_label:
        return None
    words = Counter[str]()
    for word, count in Counter(values.tolist()).items():
        words[word[:200].decode(errors="replace")] += count
    return Summary(len(values), classes=dict(words))


def _least_and_most(sides: Values) -> list[int] | None:
    return [*map(int, sides.min(0)), *map(int, sides.max(0))] if len(sides) else None


def _of_recordings(values: Values) -> Summary | None:
    if not len(values):
        return None
    each = dict(zip(Recording._fields, values.T, strict=True))
    seconds, sides = each["seconds"], np.stack([each["height"], each["width"]], axis=1)
    return Summary(
        len(values),
        float(seconds.sum()),
        float(seconds.min()),
        float(seconds.max()),
        image_sizes=_least_and_most(sides[each["frames"] > 0]),
        sample_rates=dict(Counter(f"{rate:.0f}" for rate in each["sample_rate"] if rate)),
        frame_rates=dict(Counter(f"{rate:.4g}" for rate in each["fps"] if rate)),
    )


def _of_numbers(values: Values, spec: FeatureSpec) -> Summary:
    summary = summary_of_numbers(values)
    if summary.count and spec.is_label:
        labels, counts = counted(values[np.isfinite(values)] if summary.not_finite else values)
        summary.classes = dict(zip(map(str, labels), counts.tolist(), strict=True))
    return summary


def add(profile: dict[str, Summary], name: str, summary: Summary | None) -> None:
    if summary and (summary.count or summary.not_finite or summary.null or summary.blank):
        profile.setdefault(name, Summary()).absorb(summary)
