"""The layout of IDX files, as in MNIST: a file of images goes with a file of labels."""

import re
from collections.abc import Sequence
from types import MappingProxyType

from auditor.core.plan import Entry, Plan, SplitPlan
from auditor.core.vocabulary import Code
from auditor.layouts.arrays import array_files
from auditor.layouts.arrays.array_files import Found
from auditor.plan import placement
from auditor.plan.layout import Layout
from auditor.plan.survey import Survey

_ENDING = re.compile(r"([-.]idx\d?(-\w+)?)?(\.(gz|bz2|xz|zst))?$", re.I)


def _array_in(survey: Survey, entry: Entry, split: str | None) -> Found:
    found = array_files.of_file(survey, entry, split, _ENDING)
    role = found.role.lower()
    if usual := re.search("image|label", role):
        return found._replace(role=role.replace(f"{usual[0]}s", usual[0]))
    return found


def _check_pairs(survey: Survey, splits: Sequence[SplitPlan]) -> None:
    for split in splits:
        for shard in split.shards:
            if len(shard.files) == 1 and (half := re.search(r"images([-.])idx3|labels([-.])idx1", shard.name)):
                partner = shard.name.replace(half[0], f"labels{half[1]}idx1" if half[1] else f"images{half[2]}idx3")
                if any(len(other.files) > 1 for each in splits for other in each.shards) or not half[1]:
                    survey.missing(partner, "the pairing of images and labels", split.name)
                else:
                    survey.report(
                        Code.ODDITY, f"{shard.name} has no labels beside it.", split=split.name, file=shard.name
                    )


class IdxLayout(Layout):
    name = "idx"
    usual_folders = MappingProxyType({"mnist": ("MNIST/raw",), "fashion_mnist": ("FashionMNIST/raw",)})

    def plan(self, survey: Survey) -> Plan:
        matched, rest = placement.own_files(survey, self.file_type(survey))
        placed = array_files.placed(matched, rest)
        listed = {entry.name for entry, _ in placed}
        twins = [entry for entry, _ in placed if entry.name.endswith(".gz") and entry.name[:-3] in listed]
        survey.stray(twins, "is the compressed twin of the file beside it")
        found = [_array_in(survey, entry, split) for entry, split in placed if entry not in twins]
        splits = [
            SplitPlan(name, tuple(array_files.companions(survey, name, array_files.without_statistics(survey, own))))
            for name, own in array_files.by_split(survey, found).items()
        ]
        if not matched:
            _check_pairs(survey, splits)
        array_files.check_numbering(survey, splits)
        return placement.layout_of(survey, splits)
