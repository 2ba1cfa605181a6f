"""Each file is a shard, except that train_x.h5 and train_y.h5 are one."""

import re
from collections.abc import Sequence
from dataclasses import replace

from auditor.core.plan import Plan, SplitPlan
from auditor.core.splits import is_training
from auditor.core.vocabulary import Code
from auditor.layouts.arrays import array_files
from auditor.plan import placement
from auditor.plan.layout import Layout
from auditor.plan.survey import Survey
from auditor.readers.arrays.hdf5.surroundings import Surroundings

_ENDING = re.compile(r"\.\w+$")


def _with_companions(survey: Survey, split: SplitPlan) -> SplitPlan:
    found = [array_files.of_file(survey, each, split.name, _ENDING) for each in split.files]
    if not array_files.are_inputs_and_targets(found):
        return split
    return replace(split, shards=tuple(array_files.companions(survey, split.name, found)))


def _miss_targets(survey: Survey, splits: Sequence[SplitPlan]) -> None:
    """Reports a training split that lacks a companion file which other splits have. A test split may lack it."""
    paired = (each for split in splits for shard in split.shards if shard.arrays for each in shard.files)
    roles = {array_files.of_file(survey, each, None, _ENDING).role for each in paired}
    for split in (each for each in splits if is_training(each.name) and not any(shard.arrays for shard in each.shards)):
        own = {array_files.of_file(survey, each, split.name, _ENDING).role for each in split.files}
        for role in sorted(roles - own) if own < roles else ():
            message = f"The split has no `{role}` file, as the others do."
            survey.report(Code.FILE_MISSING, message, "Restore it.", split=split.name)


class Hdf5Layout(Layout):
    name = "hdf5"

    def plan(self, survey: Survey) -> Plan:
        own, splits = self.file_type(survey), []
        for split in placement.plain_splits(survey, own, *placement.own_files(survey, own)):
            alone, stated = survey.listing.single_file, "record" in survey.spec.settings
            context = Surroundings(survey.split(split.name).files, tuple(survey.words), alone, stated)
            shards = (replace(each, context=context) for each in _with_companions(survey, split).shards)
            splits.append(replace(split, shards=tuple(shards)))
        _miss_targets(survey, splits)
        return placement.layout_of(survey, splits)
