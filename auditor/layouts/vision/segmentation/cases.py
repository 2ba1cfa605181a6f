"""A case is one record: a volume, or several channels of one, with its masks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from auditor.core.labels import Labels, StatedSize
from auditor.core.plan import Entry, Plan, SplitPlan
from auditor.core.vocabulary import BYTES_ONLY
from auditor.layouts.vision import labelled_images
from auditor.plan.buckets import buckets
from auditor.plan.survey import Survey


class Case(NamedTuple):
    channels: dict[str, Entry]  # by what their names add to the case's
    masks: list[Entry]

    @property
    def first(self) -> Entry:
        return min(self.channels.values())


def in_splits(survey: Survey, splits: labelled_images.Splits, cases: Sequence[Case]) -> dict[str, list[Case]]:
    """`splits` has the cases' first channels. The entry's patterns may place them otherwise."""
    by_first = {case.first: case for case in cases}
    placed = labelled_images.with_patterns(survey, splits, list(by_first))
    return {name: [by_first[each] for each in firsts] for name, firsts in placed.items()}


def plan(survey: Survey, splits: Mapping[str, Sequence[Case]], labels: Labels) -> Plan:
    """The first channel counts. The others, and the masks, are read for their split and measured against it."""
    every = [(split, case) for split, cases in splits.items() for case in cases]
    are_images = any(labelled_images.is_image(case.first.name) for _, case in every[:1])
    reader = labelled_images.image_reader(survey) if are_images else BYTES_ONLY
    channels = ((each, split) for split, case in every for each in case.channels.values() if each != case.first)
    masks = [(mask, split) for split, case in every for mask in case.masks]
    sizes = [
        StatedSize(mask.name, "", volume.name, split)
        for split, case in every
        for mask in case.masks
        for volume in case.channels.values()
    ]
    plans = tuple(SplitPlan(name, tuple(buckets(sorted(each.first for each in own)))) for name, own in splits.items())
    strays = (*labelled_images.by_splits(channels, reader), *labelled_images.mask_shards(masks, reader))
    return Plan(plans, reader, strays=strays, labels=replace(labels, sizes=[*labels.sizes, *sizes]))
