"""The images of each split: from data.yaml, from lists, or from the folders."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from posixpath import join, normpath

from auditor.core import names
from auditor.core.plan import Entry
from auditor.core.splits import may_lack_labels
from auditor.core.vocabulary import Code
from auditor.layouts.locating import Locator, as_path
from auditor.layouts.vision import labelled_images
from auditor.layouts.vision.labelled_images import Splits
from auditor.layouts.vision.yolo.config import Config
from auditor.plan.survey import Survey

_HEAD_BYTES = 4096


def lists_at(survey: Survey, root: str) -> list[Entry]:
    """The split lists in the root, such as train.txt, whose lines are paths of images."""
    texts = (each for each in survey.documents if each.name.endswith(".txt") and "/" not in each.name[len(root) :])
    named = [each for each in texts if each.name.startswith(root) and each.name.lower().count("_") < 3]
    named = [each for each in named if names.split_of(names.stem(names.base(each.name)), survey.words)][:20]
    firsts = ((each, labelled_images.head_of(survey, each, _HEAD_BYTES).strip().splitlines()[:1]) for each in named)
    return [each for each, first in firsts if first and labelled_images.is_image(first[0].strip())]


class SplitFinder:
    def __init__(self, survey: Survey, root: str, config: Config, is_image: Callable[[str], bool]) -> None:
        """`is_image` leaves out masks, which must not stand in for lost images of the same name."""
        self._survey, self._root, self._config, self._is_image = survey, root, config, is_image
        self.images = [each for each in labelled_images.images_of(survey) if is_image(each.name)]
        self._folders = set(survey.listing.folders)

    def splits(self) -> Splits:
        if self._config.splits:
            return dict(self._of_config())
        if lists := lists_at(self._survey, self._root):
            name_of = labelled_images.split_namer(self._survey, [names.base(each.name) for each in lists])
            found = Splits()
            for entry in lists:
                split = str(name_of(names.base(entry.name)))
                found.setdefault(split, []).extend(self._of_list(entry.name, split))
            return found
        return self._by_folders

    @cached_property
    def _by_folders(self) -> Splits:
        return labelled_images.by_folders(self._survey, self.images)

    def _of_config(self) -> Iterator[tuple[str, list[Entry]]]:
        for key, paths in self._config.splits.items():
            split = labelled_images.as_declared(self._survey, key)
            places = {path: self._resolved(path) for path in paths}
            entries = [each for place in places.values() if place is not None for each in self._at(place, split)]
            lost = [path for path, place in places.items() if place is None]
            if not entries:  # the paths may be another machine's
                alike = (own for name, own in self._by_folders.items() if self._is_meant(name, key, lost))
                entries = [each for own in alike for each in own]
                for path in filter(self._is_meant_to_be_here, lost if entries else ()):
                    folder = names.folder(entries[0].name)
                    message = f"{self._config.file} names `{path}` for {split}, but its images are in {folder}."
                    self._survey.report(Code.METADATA_INVALID, message, "Correct the path.", file=self._config.file)
                lost = [] if entries else paths
            if entries:
                yield split, entries
            for path in lost:
                self._report_lost(split, path)

    def _is_meant_to_be_here(self, written: str) -> bool:
        return self._root + normpath(as_path(written)).partition("/")[0] in self._folders

    def _is_meant(self, folder: str, key: str, lost: Sequence[str]) -> bool:
        """Whether a split's folder can stand in for paths that were not found. It cannot for a lost .txt list."""
        words = {names.split_of("/".join(as_path(each).split("/")[-2:]), ()) or key for each in lost}
        return names.meaning_of(folder) in map(names.meaning_of, words) and not any(n.endswith(".txt") for n in lost)

    def _report_lost(self, split: str, path: str) -> None:
        """Reports a configured path without images. Roboflow names a test folder whether or not it exports one."""
        survey = self._survey
        if survey.listing.unreadable or self._is_ignored(path) or (may_lack_labels(split) and path.startswith("../")):
            return
        message = f"{self._config.file} names `{path}` for {split}, but there are no images."
        if may_lack_labels(split):
            survey.report(Code.ODDITY, message, file=self._config.file)
        else:
            survey.report(Code.SPLIT_MISSING, message, "Restore them, or correct the path.", split=split, file=path)

    def _is_ignored(self, written: str) -> bool:
        place = self._resolved(written)
        inside = (each.name for each in self._survey.inside(place)) if place else ()
        return any(map(self._survey.selection.excludes, (place or self._root + as_path(written).lstrip("./"), *inside)))

    def _resolved(self, written: str) -> str | None:
        """The longest end of the path that is here."""
        parts = normpath(join(as_path(self._config.base), as_path(written))).split("/")
        word = names.split_of("/".join(parts[-2:]), ())
        for start in range(len(parts)):
            end = "/".join(parts[start:])
            is_here = self._root + end in self._folders or self._root + end in self._survey.files
            if is_here and (not word or names.split_of(end, ())):
                return self._root + end
        return self._root.rstrip("/") if normpath(written) == "." else None

    def _at(self, place: str, split: str) -> list[Entry]:
        if place in self._survey.files and not labelled_images.is_image(place):
            return self._of_list(place, split)
        return [each for each in self.images if not place or f"{each.name}/".startswith(f"{place}/")]

    @cached_property
    def _locator(self) -> Locator:
        return Locator(filter(self._is_image, self._survey.files))

    def _of_list(self, name: str, split: str) -> list[Entry]:
        survey = self._survey
        lines = labelled_images.numbered_lines(labelled_images.text_of(survey, name) or "")
        places = self._locator.locate([line for _, line in lines], name)
        absent = (
            (place.name, f"{name} lists it in line {number}")
            for (number, _), place in zip(lines, places, strict=True)
            if not place.present
        )
        labelled_images.report_absent(survey, absent, split)
        return [survey.files[each] for each, present in places if present and not survey.selection.ignores(each)]
