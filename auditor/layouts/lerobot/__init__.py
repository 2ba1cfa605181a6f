"""LeRobot 2 and 3: frames in Parquet, cameras in video, and episodes in meta/."""

from collections.abc import Iterator

from auditor.core.plan import Plan
from auditor.core.traits import Traits
from auditor.layouts.vision import labelled_images
from auditor.plan.layout import Claim, Format
from auditor.plan.survey import Survey
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block

_HEAD_BYTES = 1 << 20


def _root_of(survey: Survey) -> str | None:
    """The dataset's root, found by meta/info.json or, if that is damaged or lost, by the episodes and data."""
    for root in labelled_images.roots(survey):
        info = survey.files.get(f"{root}meta/info.json")
        if info and '"codebase_version"' in labelled_images.head_of(survey, info, _HEAD_BYTES):
            return root
        has_episodes = f"{root}meta/episodes.jsonl" in survey.files or survey.inside(f"{root}meta/episodes")
        if has_episodes and any(each.name.startswith(f"{root}data/chunk-") for each in survey.inside(f"{root}data")):
            return root
    return None


class LeRobot(Format):
    name = "lerobot"
    record = "a frame"
    traits = Traits(counts_in_metadata=True)
    requires = ("pyarrow",)
    counters = ("**/meta/info.json", "**/meta/stats.json")

    def claim(self, survey: Survey) -> Claim | None:
        if (survey.spec.format is None and survey.selection.patterns) or (root := _root_of(survey)) is None:
            return None
        return Claim(True, f"{root}meta describes its episodes", marks_root=not root)

    def plan(self, survey: Survey) -> Plan:
        from auditor.layouts.lerobot import layout

        return layout.plan(survey, _root_of(survey) or "")

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.layouts.lerobot import frames, statistics

        if reading.shard.name.endswith(".parquet"):
            yield from frames.read(reading)
        else:
            statistics.read(reading)
