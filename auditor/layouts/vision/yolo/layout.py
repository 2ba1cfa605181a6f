"""Pairs each image with its label file, as Ultralytics and Darknet do."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from auditor.core import names
from auditor.core.labels import Labels, numbered_classes
from auditor.core.plan import Entry, Plan
from auditor.core.splits import may_lack_labels
from auditor.core.vocabulary import Code, Severity
from auditor.layouts.vision import labelled_images
from auditor.layouts.vision.labelled_images import ClassList, LabelledImages, Paired
from auditor.layouts.vision.yolo import config, maps, splits, ultralytics
from auditor.plan.layout import Claim
from auditor.plan.survey import Survey

_NUMBER = r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?"
_ROW = re.compile(rf"\s*{_NUMBER}([ \t]+{_NUMBER}){{4,}}[ \t]*([\r\n]|$)")
_LOOKS = 8
_HEAD_BYTES = 1 << 16


def label_of(image: str) -> str:
    """The last folder `images` becomes `labels`. Without one, the label lies beside the image."""
    path = f"/{names.stem(image)}.txt"
    folder = "/images/" if "/images/" in path else "/JPEGImages/"
    return "/labels/".join(path.rsplit(folder, 1))[1:]


def _label_files(survey: Survey, images: Sequence[Entry], *, beside_too: bool) -> dict[str, Entry]:
    """Each image's label file, by image name. With `beside_too`, it may lie beside the image, as Darknet allows."""
    texts = {each.name: each for each in survey.documents if each.name.endswith(".txt")}
    found = {each.name: texts[label] for each in images if (label := label_of(each.name)) in texts}
    if found or not beside_too:
        return found
    return {each.name: texts[label] for each in images if (label := f"{names.stem(each.name)}.txt") in texts}


def _has_only_maps(survey: Survey, images: Sequence[Entry], root: str) -> bool:
    """Whether all images are masks or depth maps. The real ones are then lost, and these must not pass for them."""
    trees = tuple(f"{root}{each}/" for each in ("masks", "depth") if survey.inside(root + each))
    return bool(trees) and all(each.name.startswith(trees) for each in images)


def _has_only_empty_labels(survey: Survey, root: str) -> bool:
    """Whether there are images and every label file is empty, as after a failed conversion."""
    labels = [each for each in survey.inside(f"{root}labels") if not survey.selection.ignores(each.name)]
    are_empty = bool(labels) and all(each.name.endswith(".txt") and not each.size for each in labels)
    return are_empty and any(labelled_images.is_image(each.name) for each in survey.inside(f"{root}images"))


def _starts_with_a_row(survey: Survey, label: Entry) -> bool:
    """Whether a file starts with a YOLO row. Pixels and decimal commas are accepted (as mistakes) only in `labels`."""
    if not (row := _ROW.match(labelled_images.head_of(survey, label, _HEAD_BYTES))):
        return False
    if "/labels/" in f"/{label.name}":
        return True
    return "," not in row[0] and all(abs(float(each)) <= 2 for each in row[0].split()[1:])


def _is_ours(folder: str, root: str) -> bool:
    """Whether an image folder is part of this dataset. Below `images`, folders may have any name."""
    outer, *_ = f"/{folder[len(root) :]}/".partition("/images/")
    return labelled_images.is_part(outer)


def _is_a_splits(folder: str) -> bool:
    return bool(names.split_of(folder, ())) and labelled_images.is_part(folder) and not names.is_leftover(folder)


def _orphans(survey: Survey, labels: Mapping[str, Entry], settings: config.Config) -> list[str]:
    used, lists = set(labels.values()), ("classes.txt", "labels.txt", names.base(settings.file or ""))
    folders = {names.folder(each.name) for each in used} - {""}
    texts = (each for each in survey.documents if each.name.endswith(".txt") and each.size and each not in used)
    inside = [each for each in texts if names.folder(each.name) in folders or "/labels/" in f"/{each.name}"]
    outputs = tuple(f"{each}/" for each in labelled_images.training_outputs(survey))
    inside = [each for each in inside if names.base(each.name) not in lists and not each.name.startswith(outputs)]
    present = {label_of(name) for name in survey.files if labelled_images.is_image(name)} if inside else ()
    return [each.name for each in inside if each.name not in present]


def _report_orphans(
    survey: Survey, orphans: Sequence[str], used: Collection[Entry], settings: config.Config, noun: str
) -> None:
    """Reports labels without an image. Ultralytics' samples have a few, so it is an error only for most of a folder."""
    if orphans and not survey.listing.unreadable:
        message, advice = f"{orphans[0]} has no image.", f"Restore the image, or remove the {noun}."
        paired, alone = Counter(names.folder(each.name) for each in used), Counter(map(names.folder, orphans))
        in_use = (each for each in alone if paired[each] or (not settings.splits and _is_a_splits(each)))
        are_most = any(alone[folder] > paired[folder] for folder in in_use)
        severity = Severity.ERROR if are_most else Severity.WARNING
        survey.report(Code.FILE_MISSING, message, advice, file=orphans[0], count=len(orphans), severity=severity)


class Yolo(LabelledImages):
    name = "yolo"
    record = "an image"
    module = "auditor.layouts.vision.yolo.reader"

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        folders = set(survey.listing.folders)
        bases = set(map(names.base, folders))
        if "labelTxt" in bases and "labels" not in bases:  # DOTA's rows, which Roboflow calls YOLOv5 OBB
            return None
        yaml = config.yaml_at(survey, root)
        if not yaml and _has_only_empty_labels(survey, root):
            return Claim(True, f"{root}images has {root}labels beside it", rank=4)
        if not (yaml or any(each.name.endswith(".txt") for each in survey.documents)):
            return None
        images = [each for each in labelled_images.images_of(survey) if each.name.startswith(root)]
        has_parts = any("/images/" in f"/{each.name}" or f"{root}labels" in folders for each in images)
        if yaml and (has_parts or _has_only_maps(survey, images, root) or config.names_maps(survey, yaml)):
            return Claim(True, f"{yaml.name} names its classes and splits", rank=1)
        ours = {folder for folder in {names.folder(each.name) for each in images} if yaml or _is_ours(folder, root)}
        labels = _label_files(survey, [each for each in images if names.folder(each.name) in ours], beside_too=True)
        looked_at = labelled_images.spread([each for each in labels.values() if each.size], _LOOKS)
        fitting = [each for each in looked_at if _starts_with_a_row(survey, each)]
        if not fitting or 2 * len(fitting) < len(looked_at):
            return None
        why = f"images have label files, such as {fitting[0].name}"
        describing = [yaml] if yaml else splits.lists_at(survey, root)
        return Claim(True, why, rank=1 if describing else 4, sign=(describing or fitting)[0].name)

    def plan(self, survey: Survey) -> Plan:
        root = self.root_of(survey)
        settings, images = config.config_at(survey, root), labelled_images.images_of(survey)
        labels = _label_files(survey, images, beside_too=not settings.is_yaml)
        kinds = list(maps.kinds_of(survey, settings, has_labels=bool(labels)))

        def is_image(name: str) -> bool:
            return labelled_images.is_image(name) and not any(kind.holds(name) for kind in kinds)

        finder = splits.SplitFinder(survey, root, settings, is_image)
        found = labelled_images.without_copies(finder.splits(), ["minival"])
        found = labelled_images.with_patterns(survey, found, finder.images)
        for split, entries in found.items() if labels or not kinds else ():
            if entries and not may_lack_labels(split) and not any(each.name in labels for each in entries):
                folder = names.folder(label_of(entries[0].name)) or "."
                labelled_images.report_unlabelled(survey, split, entries, f"none has a label file in {folder}", folder)
        if settings.is_yaml:
            ultralytics.warn(survey, settings, found)
            settings.has_polygons = ultralytics.have_polygons(survey, list(labels.values()))
        masks, depth_maps = maps.paired(survey, kinds, found)
        used = [*{each.file for each in masks}, *{each.file for each in depth_maps}]
        _report_orphans(survey, _orphans(survey, labels, settings), set(labels.values()), settings, "label file")
        for kind in kinds:
            _report_orphans(survey, maps.orphans(survey, kind, used), used, settings, kind.noun)
        images_in = ((each, split) for split, own in found.items() for each in own)
        pairs = [Paired(labels[each.name], each, split) for each, split in images_in if each.name in labels]
        label_files = [*labelled_images.label_shards(pairs, settings), *labelled_images.label_shards(depth_maps)]
        listed = ClassList(settings.file, settings.classes or ())
        values = labelled_images.masks_of(
            ((each.file.name, each.split) for each in masks), listed, is_whole=len(listed.classes) > 1
        )
        known = Labels(masks=[values], class_lists=numbered_classes(*listed))
        known.smallest_side = ultralytics.SMALLEST_SIDE if settings.is_yaml else 0
        return labelled_images.layout_of(survey, found, known, label_files=label_files, masks=masks)
