"""Checks the statistics that a policy normalises with. They can be recomputed, so their absence is not reported."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from auditor.core.damage import RESTORE
from auditor.core.plan import Shard
from auditor.core.text import brief, some
from auditor.core.vocabulary import Code
from auditor.layouts.label_report import LabelReport
from auditor.layouts.lerobot.frames import MUST_BE_FINITE
from auditor.layouts.vision.labelled_images import decoded, numbered_lines
from auditor.plan.survey import MALFORMED, Survey
from auditor.readers.reading import Reading


def shards_of(survey: Survey, root: str, episodes: int) -> Iterator[Shard]:
    for name in (f"{root}meta/stats.json", f"{root}meta/episodes_stats.jsonl"):
        if name in survey.files and not survey.selection.ignores(name):
            yield Shard((survey.files[name],), context=episodes)


def read(reading: Reading) -> None:
    data = LabelReport(reading).whole(entry := reading.shard.files[0])
    if (data or not entry.size) and (what := _damage_in(entry.name, decoded(data or b""), reading.shard.context)):
        reading.report(Code.METADATA_INVALID, entry.name, what, advice=RESTORE)


def _damage_in(name: str, text: str, episodes: int) -> str | None:
    try:
        if name.endswith(".json"):
            return _unusable(json.loads(text))
        listed = {json.loads(line)["episode_index"] for _, line in numbered_lines(text)}
    except MALFORMED as error:
        return f"cannot be understood: {brief(error, 150)}."
    lacking = [each for each in range(episodes) if each not in listed]
    return f"lacks these episodes: {some(lacking)}." if lacking else None


def _unusable(statistics: Any) -> str | None:
    for name, own in statistics.items():
        if MUST_BE_FINITE.search(name) and not all(
            np.isfinite(np.array(own.get(key, 0), float)).all() for key in ("mean", "std")
        ):
            return f"has a mean or a deviation of `{name}` that is no number."
    return None
