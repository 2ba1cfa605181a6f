"""The lists of ids under ImageSets."""

import re
from typing import NamedTuple

from auditor.core import names
from auditor.core.plan import Entry
from auditor.layouts.vision import labelled_images
from auditor.plan.survey import Survey

_WITH_A_FLAG = re.compile(r"\s*[^\r\n]*\S[ \t]+(-1|0|1)[ \t]*([\r\n]|$)")
_HEAD_BYTES = 512


class Listed(NamedTuple):
    id: str
    file: str
    line: int

    @property
    def by(self) -> str:
        return f"{self.file} lists it in line {self.line}"


def lists_in(survey: Survey, folder: str) -> dict[str, list[Listed]]:
    """The ids of each split. A class list such as cat_train.txt is no split, but implies that train.txt exists."""
    files = {names.stem(names.base(each.name)): each for each in survey.inside(folder) if each.name.endswith(".txt")}
    files = {split: each for split, each in files.items() if not survey.selection.ignores(each.name)}
    of_classes = {split for split, entry in files.items() if _is_of_a_class(survey, split, entry, files)}
    for promised in sorted({each.rpartition("_")[2] for each in of_classes} - files.keys()):
        if not any(each.endswith(f"_{promised}") for each in files.keys() - of_classes):
            survey.missing(f"{folder}/{promised}.txt", "the list of each class", None)
    return {split: _ids(survey, entry.name) for split, entry in files.items() if split not in of_classes}


def _is_of_a_class(survey: Survey, split: str, entry: Entry, files: dict[str, Entry]) -> bool:
    if "_" not in split:
        return False
    if not entry.size:
        return split.rpartition("_")[2] in files
    return bool(_WITH_A_FLAG.match(labelled_images.head_of(survey, entry, _HEAD_BYTES)))


def _ids(survey: Survey, name: str) -> list[Listed]:
    lines = labelled_images.numbered_lines(labelled_images.text_of(survey, name) or "")
    return [Listed(line.replace("\\", "/"), name, number) for number, line in lines if not line.startswith("# ")]
