"""Each file is a shard, except that train_x.h5 and train_y.h5 are one."""

import re
from dataclasses import replace
from typing import NamedTuple

from auditor.model.globs import matcher
from auditor.model.plan import Layout, SplitPlan
from auditor.planning import arrays, names, placement
from auditor.planning.file_types import FileType
from auditor.planning.survey import Survey

_ENDING = re.compile(r"\.\w+$")


class Neighbours(NamedTuple):
    """Tells which other files are shards of the same split, so that rows behind a link are counted once."""

    patterns: tuple[str, ...]
    words: tuple[str, ...]

    def include(self, own: str, other: str) -> bool:
        if other.startswith(("../", "/")) or names.extension(other) != names.extension(own):
            return False
        if self.patterns:
            return bool(matcher(self.patterns).fullmatch(other))
        return names.split_of(other, self.words) == names.split_of(own, self.words)


def _with_companions(survey: Survey, split: SplitPlan) -> SplitPlan:
    found = [arrays.of_file(survey, each, split.name, _ENDING) for each in split.files]
    if not arrays.are_inputs_and_targets(found):
        return split
    return replace(split, shards=tuple(arrays.companions(survey, split.name, found)))


def plan(survey: Survey, own: FileType) -> Layout:
    splits = []
    for split in placement.plain_splits(survey, own, *placement.own_files(survey, own)):
        about = Neighbours(survey.split(split.name).files, tuple(survey.words))
        shards = _with_companions(survey, split).shards
        splits.append(
            split
            if survey.listing.single_file
            else replace(split, shards=tuple(replace(each, about=about) for each in shards))
        )
    return placement.layout_of(survey, splits)
