"""Pairs images with their XML files and masks: by ImageSets or, as Roboflow and Label Studio export, by name."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from posixpath import join

from auditor.core import names
from auditor.core.labels import Labels, StatedSize, numbered_classes
from auditor.core.plan import Entry, Plan, Shard
from auditor.core.splits import may_lack_labels
from auditor.layouts.vision import labelled_images
from auditor.layouts.vision.labelled_images import LabelledImages, Paired, Splits
from auditor.layouts.vision.voc.pairing import IMAGE_FOLDER, Home, warn_of_backgrounds
from auditor.plan.layout import Claim
from auditor.plan.survey import Survey

_OF_MASKS = re.compile(r"mask|annot|label|segm", re.I)
_XML_FOLDER = re.compile(r"annot\w*|anns?|labels?|xmls?", re.I)
_LOOKS = 4
_MOST_ORPHANS = 1000  # XML files without an image that are opened, per folder


def _homes(survey: Survey, root: str) -> list[str]:
    """The folders that hold ImageSets. VOCdevkit has one for each year."""
    sets = (each.rpartition("ImageSets/") for each in survey.listing.folders if each.startswith(root))
    homes = sorted({home for home, mark, task in sets if mark and task in ("Main", "Segmentation")})
    return [root] if root in homes else [each for each in homes if re.fullmatch(r"VOC\d+\w*/", each[len(root) :])]


def _key(name: str, role: re.Pattern[str]) -> tuple[str, ...]:
    """A key that an image and its XML file share."""
    *folders, stem = names.stem(name).split("/")
    return (*(each for each in folders if not role.fullmatch(each)), stem)


def _xml_files(survey: Survey) -> dict[tuple[str, ...], Entry]:
    return {_key(each.name, _XML_FOLDER): each for each in survey.documents if each.name.endswith(".xml")}


def _is_annotation(survey: Survey, entry: Entry) -> bool:
    """Whether a file is a VOC annotation, and not LabelMe's XML, which has the same root element."""
    head = labelled_images.head_of(survey, entry, 1024)
    return bool(re.search(r"<annotation[\s>]", head)) and "<imagesize>" not in head


def _splits(survey: Survey, homes: Sequence[Home], xml: Mapping[tuple[str, ...], Entry]) -> Splits:
    images = labelled_images.images_of(survey)
    if homes:
        found = {name: entries for home in homes for name, entries in home.splits().items()}
    else:
        paired = {names.folder(each.name) for each in images if _key(each.name, IMAGE_FOLDER) in xml}
        folders = {
            each for each in {names.folder(n.name) for n in images} if each in paired or not _OF_MASKS.search(each)
        }
        found = labelled_images.by_folders(survey, (each for each in images if names.folder(each.name) in folders))
        _require_images(survey, xml)
    return labelled_images.with_patterns(survey, found, images)


def _require_images(survey: Survey, xml: Mapping[tuple[str, ...], Entry]) -> None:
    """Reports XML files whose image is missing. Without ImageSets, loaders go by the XML files."""
    images = {_key(name, IMAGE_FOLDER): name for name in survey.files if labelled_images.is_image(name)}
    examples, orphans = {}, defaultdict(list)
    for key, entry in xml.items():
        if key in images:
            examples[names.folder(entry.name)] = images[key]
        else:
            orphans[names.folder(entry.name)].append(entry)
    for folder, entries in orphans.items():
        example = examples.get(folder, join(folder, "image.jpg"))
        lost = {
            join(names.folder(example), f"{names.stem(names.base(each.name))}.{names.extension(example)}"): each.name
            for each in entries[:_MOST_ORPHANS]
            if _is_annotation(survey, each)
        }
        labelled_images.report_absent(survey, ((name, f"{by} describes it") for name, by in lost.items()), None)


def _masks(
    survey: Survey, homes: Sequence[Home], splits_of: Mapping[Entry, Sequence[str]]
) -> tuple[list[StatedSize], list[Shard]]:
    """The sizes that masks must have, and the shards of all images that are checked but not counted."""
    for home in homes:
        home.require_masks()
    masks = [(mask, image) for home in homes for mask, image in home.masks() if not survey.selection.ignores(mask.name)]
    beside = [(mask, split) for mask, image in masks for split in splits_of.get(image, [""])]
    others = [(each, "") for home in homes for each in home.of_other_tasks() if each not in splits_of]
    reader = labelled_images.image_reader(survey)
    shards = (*labelled_images.mask_shards(beside, reader), *labelled_images.by_splits(others, reader))
    sizes = (StatedSize(mask.name, "", image.name, splits_of.get(image, [None])[0]) for mask, image in masks)
    return list(sizes), [replace(shard, splits=tuple(filter(None, shard.splits))) for shard in shards]


def _require_labels(
    survey: Survey, split: str, images: Sequence[Entry], labels: Mapping[Entry, Entry], homes: Sequence[Home]
) -> None:
    """Reports missing XML files. Each listed id needs one; without lists, an image that has none is a background."""
    lacking = [each for each in images if each not in labels]
    if not lacking or (may_lack_labels(split) and 2 * len(lacking) >= len(images)):
        return
    if len(lacking) == len(images):
        place = names.folder(_xml_name(images[0].name)) or "."
        labelled_images.report_unlabelled(survey, split, images, "none has an XML file", place)
    elif any(home.is_exported for home in homes):
        warn_of_backgrounds(survey, [_xml_name(each.name) for each in lacking], split)
    elif homes:
        absent = ((_xml_name(each.name), f"{each.name} is listed for {split}") for each in lacking)
        labelled_images.report_absent(survey, absent, split)


def _xml_name(image: str) -> str:
    *folders, stem = names.stem(image).split("/")
    return join(*("Annotations" if IMAGE_FOLDER.fullmatch(each) else each for each in folders), f"{stem}.xml")


class Voc(LabelledImages):
    name = "voc"
    record = "an id in ImageSets/Main"
    aliases = ("pascalvoc",)
    module = "auditor.layouts.vision.voc.reader"

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        folders = survey.listing.folders
        for home in _homes(survey, root):
            if any(f"{home}{each}" in folders for each in ("JPEGImages", "Annotations", "SegmentationClass")):
                return Claim(True, f"{home}ImageSets lists its images", rank=3)
        xml = {key: each for key, each in _xml_files(survey).items() if each.name.startswith(root)}
        xml = {key: each for key, each in xml.items() if labelled_images.is_part(names.folder(each.name[len(root) :]))}
        keys = (_key(each.name, IMAGE_FOLDER) for each in labelled_images.images_of(survey)) if xml else ()
        for entry in labelled_images.spread([xml[key] for key in keys if key in xml], _LOOKS):
            if _is_annotation(survey, entry):
                return Claim(True, f"images have XML annotations, such as {entry.name}", rank=6, sign=entry.name)
        return None

    def plan(self, survey: Survey) -> Plan:
        root = self.root_of(survey)
        places, xml = _homes(survey, root), _xml_files(survey)
        homes = [Home(survey, each, each[len(root) :] if len(places) > 1 else "") for each in places]
        found = _splits(survey, homes, xml)
        splits_of = defaultdict[Entry, list[str]](list)
        for split, entries in found.items():
            for entry in entries:
                splits_of[entry].append(split)
        labels = {each: xml[key] for each in splits_of if (key := _key(each.name, IMAGE_FOLDER)) in xml}
        if xml or not homes or any(home.promises_boxes for home in homes):
            for split, entries in found.items():
                _require_labels(survey, split, entries, labels, homes)
        class_list = labelled_images.class_list_in(survey, places[0] if len(places) == 1 else root)
        jpegs_last = sorted(labels, key=lambda each: names.extension(each.name) == "jpg")  # loaders prefer them
        pairs = [Paired(labels[each], each, split) for each in jpegs_last for split in splits_of[each]]
        sizes, extras = _masks(survey, homes, splits_of)
        masks = ((each.file, each.split) for each in sizes if "SegmentationClass" in each.file)
        known = Labels(
            sizes, masks=[labelled_images.masks_of(masks, class_list)], class_lists=numbered_classes(*class_list)
        )
        label_files = labelled_images.label_shards(pairs, class_list)
        return labelled_images.layout_of(survey, found, known, label_files=label_files, extras=extras)
