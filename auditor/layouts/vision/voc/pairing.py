"""The images of each split, and their masks, as ImageSets lists them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from auditor.core import names
from auditor.core.plan import Entry
from auditor.core.text import plural
from auditor.core.vocabulary import Code, Severity
from auditor.layouts.vision import labelled_images
from auditor.layouts.vision.labelled_images import Splits
from auditor.plan.survey import Survey

IMAGE_FOLDER = re.compile(r"(jpeg|png)?[-_]?(images?|imgs?)", re.I)
_MOST_LIST_BYTES = 1 << 24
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


Lists = Mapping[str, Sequence[Listed]]


def warn_of_backgrounds(survey: Survey, absent: Sequence[str], split: str | None) -> None:
    message = f"{absent[0]} is absent. Datumaro writes none for an image without objects."
    details = {"split": split, "file": absent[0], "count": len(absent), "severity": Severity.WARNING}
    survey.report(Code.FILE_MISSING, message, "If it had some, restore it.", **details)


class Home:
    """The folder that holds ImageSets. `prefix` goes before the names of its splits."""

    def __init__(self, survey: Survey, home: str, prefix: str) -> None:
        self._survey, self._home, self._prefix = survey, home, prefix
        self._folders = [each for each in survey.listing.folders if f"{names.folder(each)}/".lstrip("/") == home]
        of_images = (each for each in self._folders if IMAGE_FOLDER.fullmatch(names.base(each)))
        self._folder = next(of_images, f"{home}JPEGImages")
        self._images = self._by_id(self._folder)
        self._main, self._segmentation = (lists_in(survey, f"{home}ImageSets/{n}") for n in ("Main", "Segmentation"))
        self.is_exported = f"{home}labelmap.txt" in survey.files  # by Datumaro or CVAT

    @property
    def promises_boxes(self) -> bool:
        """Whether XML files are expected. An export for classification has only ImageSets/Main, with class lists."""
        lists = [each.name[len(self._home) :] for each in self._survey.inside(f"{self._home}ImageSets")]
        are_of_classes = len(lists) > len(self._main) and all(each.startswith("ImageSets/Main/") for each in lists)
        return bool(self._main) and not (self.is_exported and (are_of_classes or self._segmentation))

    def splits(self) -> Splits:
        survey, lists = self._survey, self._main or self._segmentation
        ids = {name: [each.id for each in own] for name, own in lists.items() if own}
        doubtful = {name for name in ids if names.meaning_of(name) not in ("train", "validation", "test")}
        kept = labelled_images.without_copies(ids, doubtful - survey.declared.keys())
        if "trainval" in kept and "trainval" not in survey.declared and self._report_cut_lists(lists):
            del kept["trainval"]
        named = {name: self._prefix + labelled_images.as_declared(survey, name) for name in kept}
        every = [(named.get(name), own) for name, own in lists.items()]
        every += [(None, own) for own in self._segmentation.values() if self._main]
        said = set[str]()
        for split, own in sorted(every, key=lambda pair: pair[0] is None):
            absent = {each.id: each.by for each in own if each.id not in self._images and each.id not in said}
            labelled_images.report_absent(survey, ((f"{self._folder}/{n}.jpg", by) for n, by in absent.items()), split)
            said |= absent.keys()
        return {named[name]: self._present(own) for name, own in kept.items()}

    def _report_cut_lists(self, lists: Lists) -> bool:
        """Returns whether train and val are only a part of trainval."""
        parts = {each.id for name in ("train", "val") for each in lists.get(name, ())}
        whole = {each.id for each in lists["trainval"]}
        if not ("train" in lists and "val" in lists and parts and parts < whole):
            return False
        what = f"has {plural(len(whole - parts), 'id')} that train.txt and val.txt lack, such as {min(whole - parts)}"
        file = lists["trainval"][0].file
        self._survey.report(Code.METADATA_INVALID, f"{file} {what}.", "Restore the list that was cut.", file=file)
        return True

    def masks(self) -> Iterator[tuple[Entry, Entry]]:
        """Yields each mask with its image."""
        for folder in (each for each in self._folders if names.base(each).startswith("Segmentation")):
            yield from ((mask, self._images[key]) for key, mask in self._by_id(folder).items() if key in self._images)

    def require_masks(self) -> None:
        masks = self._by_id(folder := f"{self._home}SegmentationClass")
        wanted = (each for name in ("train", "val", "trainval") for each in self._segmentation.get(name, ()))
        absent = {f"{folder}/{each.id}.png": each.by for each in wanted if each.id not in masks}
        if not self.is_exported or not (masks or self._main):
            labelled_images.report_absent(self._survey, absent.items(), None)
        elif absent and masks:
            warn_of_backgrounds(self._survey, list(absent), None)

    def of_other_tasks(self) -> list[Entry]:
        """The images listed for tasks other than Main. They are not strays, even if no split has them."""
        lists = (each for each in self._survey.inside(f"{self._home}ImageSets") if "_" not in names.base(each.name))
        others = (each for each in lists if not names.folder(each.name).endswith("/Main"))
        texts = (labelled_images.head_of(self._survey, each, _MOST_LIST_BYTES) for each in others)
        return self._present({line.split()[0] for text in texts for _, line in labelled_images.numbered_lines(text)})

    def _by_id(self, folder: str) -> dict[str, Entry]:
        images = (each for each in self._survey.inside(folder) if labelled_images.is_image(each.name))
        return {names.stem(each.name[len(folder) + 1 :]): each for each in images}

    def _present(self, ids: Iterable[str]) -> list[Entry]:
        present = (self._images[each] for each in ids if each in self._images)
        return [each for each in present if not self._survey.selection.ignores(each.name)]
