"""Masks and depth maps, which label each pixel. Ultralytics drops an image that lacks its own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from posixpath import normpath
from typing import NamedTuple

from auditor.core import names
from auditor.core.plan import Entry
from auditor.core.splits import may_lack_labels
from auditor.layouts.vision import labelled_images
from auditor.layouts.vision.labelled_images import Paired, Splits
from auditor.layouts.vision.yolo.config import Config
from auditor.plan.survey import Survey
from auditor.readers.codecs.images import EXTENSIONS

_MASK, _DEPTH_MAP = "mask", "depth map"
_ENDINGS = {_MASK: ("png", *EXTENSIONS), _DEPTH_MAP: ("png", "npy")}  # the first that is there is loaded


class Kind(NamedTuple):
    noun: str
    folder: str  # it takes the place of `images` in an image's path

    def holds(self, name: str) -> bool:
        """Whether a file is a map of this kind. With `images` in its path it is an image, whatever else is there."""
        return f"/{self.folder}/" in f"/{name}" and "/images/" not in f"/{name}"


def kinds_of(survey: Survey, config: Config, *, has_labels: bool) -> Iterator[Kind]:
    """The kinds of map in use. The YAML names no task, so a folder alone counts only if there are no label files."""
    unlabelled = not has_labels and (config.file or "").endswith((".yaml", ".yml"))
    folders = set(map(names.base, (*survey.listing.folders, *survey.listing.links))) if unlabelled else set[str]()
    if "labels" in folders:
        folders.clear()
    if config.masks_dir or "masks" in folders:
        yield Kind(_MASK, config.masks_dir or "masks")
    is_named = unlabelled and config.classes == ("depth",)
    if config.has_depth_scale or is_named or ("depth" in folders and len(config.classes or ()) <= 1):
        yield Kind(_DEPTH_MAP, "depth")


def _stem_for(survey: Survey, kind: Kind, image: str) -> str:
    stem = normpath(f"/{kind.folder}/".join(f"/{names.stem(image)}".rsplit("/images/", 1))).lstrip("/")
    for link, target in survey.listing.links.items():  # a listing has each file only under its folder's real name
        if stem.startswith(f"{link}/"):
            return target + stem[len(link) :]
    return stem


def _pairs(survey: Survey, kind: Kind, split: str, images: Sequence[Entry]) -> list[Paired]:
    """Reports the images that are left without a partner."""
    if astray := [each for each in images if "/images/" not in f"/{each.name}"]:
        lack = f"trainers find {kind.noun}s only for those in a folder called images"
        labelled_images.report_unlabelled(survey, split, astray, lack, names.folder(astray[0].name) or ".")
        return []
    pairs, absent = [], []
    for image in images:
        stem = _stem_for(survey, kind, image.name)
        if file := next(filter(None, (survey.files.get(f"{stem}.{each}") for each in _ENDINGS[kind.noun])), None):
            pairs.append(Paired(file, image, split))
        else:
            absent.append((stem, f"{image.name} needs its {kind.noun}"))
    if pairs:
        ending = names.extension(pairs[0].file.name)
        labelled_images.report_absent(survey, ((f"{stem}.{ending}", why) for stem, why in absent), split)
    elif absent and not may_lack_labels(split):
        folder = names.folder(absent[0][0])
        lack = f"none has a {kind.noun} in {folder}"
        labelled_images.report_unlabelled(survey, split, images, lack, folder, needed=True)
    return [each for each in pairs if not survey.selection.ignores(each.file.name)]


def orphans(survey: Survey, kind: Kind, used: Iterable[Entry]) -> list[str]:
    """The files without an image, in the folders that are in use."""
    wanted = {_stem_for(survey, kind, name) for name in survey.files if "/images/" in f"/{name}"}
    folders = {names.folder(each.name) for each in used} & set(map(names.folder, wanted))
    beside = (each.name for each in survey.candidates if names.folder(each.name) in folders)
    return [name for name in beside if names.extension(name) in _ENDINGS[kind.noun] and names.stem(name) not in wanted]


def paired(survey: Survey, kinds: Iterable[Kind], splits: Splits) -> tuple[list[Paired], list[Paired]]:
    """The masks, and the depth maps."""
    pairs = {noun: list[Paired]() for noun in _ENDINGS}
    for kind, (split, images) in product(kinds, splits.items()):
        pairs[kind.noun] += _pairs(survey, kind, split, images)
    return pairs[_MASK], pairs[_DEPTH_MAP]
