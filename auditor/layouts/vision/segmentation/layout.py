"""Each image needs its mask, and each mask its image."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from posixpath import commonprefix

from auditor.core import names
from auditor.core.labels import Labels
from auditor.core.plan import Entry, Plan
from auditor.core.splits import SPLIT_WORD, may_lack_labels
from auditor.core.text import plural
from auditor.core.vocabulary import Code, Severity
from auditor.layouts.vision import labelled_images
from auditor.layouts.vision.labelled_images import LabelledImages, Paired
from auditor.layouts.vision.segmentation import endings, nnunet, volumes
from auditor.layouts.vision.segmentation.pairs import USUAL_SHARE, Pair, Pairing, Words, by_analogy, folder_of
from auditor.plan.layout import Claim
from auditor.plan.survey import Survey

_OF_INSTANCES = re.compile(r"inst|object|panoptic", re.I)  # their values number things, and are no classes


def _lie_beside(survey: Survey, root: str, beside: tuple[str, ...]) -> bool:
    masks = (name for name in survey.files if name.endswith(beside) and name.startswith(root)) if beside else ()
    return any(map(labelled_images.is_part, {names.folder(each[len(root) :]) for each in masks}))


def _pairing(survey: Survey, root: str, beside: tuple[str, ...]) -> Pairing:
    return Pairing([each for each in labelled_images.images_of(survey) if each.name.startswith(root)], root, beside)


def _may_be_chance(pairing: Pairing, pair: Pair, root: str) -> bool:
    """Whether a pair may be a coincidence: a photo may be called a_mask.png, and classes `labels` and `photos`."""
    assert pair.image
    if not pairing.folder(pair.mask).of_masks:
        return True
    is_a_part = labelled_images.is_part(names.folder(pair.image.name[len(root) :]))
    return names.folder(pair.mask.name) == f"{root}labels" and not is_a_part


def _may_be_a_part(folder: str) -> bool:
    """Whether a folder of masks may be part of this dataset, rather than of one dataset among several."""
    top, slash, _ = folder.partition("/")
    return labelled_images.is_part(names.folder(folder)) or bool(slash and SPLIT_WORD.fullmatch(top))


def _in_the_tree(pairing: Pairing) -> list[Entry]:
    """The images in folders that masks match, or that are named like those. Previews and depth maps are left out."""

    def tree_of(entry: Entry) -> str:
        return names.without_split(entry.name.partition("/")[0]) if "/" in entry.name else ""

    def kind_of(entry: Entry) -> tuple[str, bool]:
        return tree_of(entry), pairing.folder(entry).named_for_images

    kinds = {kind_of(each.image) for each in pairing.pairs if each.image}
    return [each for each in pairing.images if not kinds or kind_of(each) in kinds]


def _absent_masks(images: Sequence[Entry], pairs: Sequence[Pair], complete: set[Words]) -> Iterator[tuple[str, str]]:
    """Yields each missing mask, and why. `complete` are the kinds of mask that all images of some split have."""
    kinds = defaultdict[Words, dict[Entry | None, Pair]](dict)
    for pair in pairs:
        kinds[pair.kind][pair.image] = pair
    usual = [own for kind, own in kinds.items() if kind in complete or len(own) >= USUAL_SHARE * len(images)]
    for own in usual or [{pair.image: pair for pair in pairs}]:
        examples = {names.folder(image.name): pair for image, pair in own.items() if image}
        for image in (each for each in images if each not in own):
            example = examples.get(names.folder(image.name)) or next(iter(examples.values()))
            assert example.image
            yield by_analogy(image.name, example.image.name, example.mask.name), f"{image.name} needs its mask"


def _later_frames(images: Sequence[Entry], with_masks: Set[Entry]) -> set[Entry]:
    """Those of the clips that have a mask for their first frame alone."""
    clips = defaultdict[str, list[Entry]](list)
    for image in sorted(images):
        clips[names.folder(image.name)].append(image)
    bare = (own[1:] for own in clips.values() if own[2:] and own[0] in with_masks and with_masks.isdisjoint(own[1:]))
    return {each for own in bare for each in own}


def _report_absent(
    survey: Survey, split: str, images: Sequence[Entry], pairs: Sequence[Pair], complete: set[Words]
) -> None:
    """Where most have no mask, as when only first frames do, it was a wrong guess that each needs one."""
    with_masks = {each.image for each in pairs if each.image}
    if survey.spec.format:
        excused, needing = set[Entry](), images
    elif 2 * len(with_masks) >= len(images):
        excused = _later_frames(images, with_masks)
        needing = [each for each in images if each not in excused]
    else:
        excused, needing = set(images) - with_masks, []
    if needing:
        labelled_images.report_absent(survey, _absent_masks(needing, pairs, complete), split)
    if excused and not (may_lack_labels(split) or survey.listing.unreadable):
        first = min(excused).name
        fact = f"Only {len(with_masks)} of the split's {len(images)} images have a mask, and {first} has none."
        advice = "If each needs one, restore them, and set `format: segmentation` to make this an error."
        survey.report(Code.FILE_MISSING, fact, advice, split=split, file=first, severity=Severity.WARNING)


def _labels(survey: Survey, root: str, pairs: Mapping[str, Sequence[Pair]]) -> Labels:
    kinds = defaultdict[str, list[tuple[str, str]]](list)
    for split, own in pairs.items():
        for pair in own:
            kinds[names.without_split("/".join(pair.kind))].append((pair.mask.name, split))
    listed = labelled_images.class_list_in(survey, root)
    masks = [labelled_images.masks_of(own, listed) for kind, own in kinds.items() if not _OF_INSTANCES.search(kind)]
    return Labels(masks=masks, sizes_are_guessed=not survey.spec.format)


def _report_orphans(survey: Survey, pairing: Pairing, root: str) -> None:
    """Reports masks without an image: a loader that zips two sorted lists would mismatch every later pair."""
    orphans = [each.mask for each in pairing.pairs if not each.image]
    if orphans and survey.selection.ignore:
        with_ignored = Pairing(
            [each for each in survey.inside(root[:-1]) if labelled_images.is_image(each.name)], root, pairing.endings
        )
        paired = {each.mask for each in with_ignored.pairs if each.image}
        orphans = [each for each in orphans if each not in paired]
    examples = defaultdict[str, dict[Words, tuple[str, str]]](dict)  # a mask of each kind in a folder, and its image
    for mask, image, kind in pairing.pairs:
        if image:
            examples[names.folder(mask.name)][kind] = mask.name, image.name
    trees = {folder.partition("/")[0] for folder in examples}
    absent, without_folder = {}, defaultdict[str, list[str]](list)
    for mask in orphans:
        if alike := examples.get(folder := names.folder(mask.name)):
            example = max(alike.values(), key=lambda pair: len(commonprefix([pair[0][::-1], mask.name[::-1]])))
            if (name := by_analogy(mask.name, *example)) not in survey.files:
                absent[name] = f"its mask {mask.name} is there"
        elif folder.partition("/")[0] in trees or names.split_of(mask.name, ()):
            without_folder[folder].append(mask.name)
    labelled_images.report_absent(survey, absent.items(), None)
    for folder, masks in without_folder.items() if not survey.listing.unreadable else ():
        message = f"{folder} has {plural(len(masks), 'mask')}, such as {masks[0]}, but their images are missing."
        survey.report(Code.FILE_MISSING, message, "Restore them, or list the masks under `ignore`.", file=folder)


class Segmentation(LabelledImages):
    name = "segmentation"
    record = "an image or a volume, with its mask"
    counters = (nnunet.DESCRIPTION,)

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        if nnunet.is_at(survey, root):
            return Claim(True, f"it has nnU-Net's folder {root}imagesTr", rank=5)
        if cases := volumes.cases_at(survey, root):
            mask = next(each for case in cases for each in case.masks).name
            return Claim(True, f"volumes have masks, such as {mask}", rank=5, sign=mask)
        inside = [each[len(root) :] for each in survey.listing.folders if each.startswith(root)]
        if "ImageSets/Main" in inside or "ImageSets/Segmentation" in inside:  # VOC's lists say which images need a mask
            return None
        has_a_tree = any(folder_of(each).of_masks and _may_be_a_part(each) for each in inside)
        if not (_lie_beside(survey, root, beside := endings.of_masks(survey)) or has_a_tree):
            return None
        pairing = _pairing(survey, root, beside)
        if not pairing.pairs:
            emptied = (root + each for each in inside if names.base(each) == "masks" and not survey.inside(root + each))
            folder = next((each for each in emptied if not survey.selection.excludes(each)), None)
            if folder and pairing.images and all(pairing.folder(each).named_for_images for each in pairing.images):
                return Claim(True, f"images have a folder for masks, {folder}", rank=5, sign=f"{folder}/")
        if not (matched := [each for each in pairing.pairs if each.image]):
            return None
        must_cover = _may_be_chance(pairing, matched[0], root)
        if 2 * len(matched) < (len(pairing.images) if must_cover else min(len(pairing.pairs), len(pairing.images))):
            return None
        return Claim(True, f"images have masks, such as {matched[0].mask.name}", rank=5, sign=matched[0].mask.name)

    def plan(self, survey: Survey) -> Plan:
        root = self.root_of(survey)
        if nnunet.is_at(survey, root):
            return nnunet.plan(survey, root)
        if cases := volumes.cases_at(survey, root):
            return volumes.plan(survey, cases)
        pairing = _pairing(survey, root, endings.of_masks(survey))
        images = _in_the_tree(pairing)
        splits = labelled_images.with_patterns(survey, labelled_images.by_folders(survey, images), images)
        split_of = {entry: split for split, entries in splits.items() for entry in entries}
        pairs = defaultdict[str, list[Pair]](list)
        for pair in pairing.pairs:
            if pair.image in split_of:
                pairs[split_of[pair.image]].append(pair)
        counts = Counter((split, pair.kind) for split, own in pairs.items() for pair in own)
        complete = {kind for (split, kind), count in counts.items() if count >= len(splits[split]) > 1}
        for split, entries in splits.items():
            if pairs[split]:
                _report_absent(survey, split, entries, pairs[split], complete)
            elif not (may_lack_labels(split) or survey.listing.unreadable):
                message = f"The split has {plural(len(entries), 'image')}, such as {entries[0].name}, but no masks."
                survey.report(Code.FILE_MISSING, message, "Restore them.", split=split, file=entries[0].name)
        _report_orphans(survey, pairing, root)
        masks = [Paired(pair.mask, pair.image, split) for split, own in pairs.items() for pair in own if pair.image]
        return labelled_images.layout_of(survey, splits, _labels(survey, root, pairs), masks=masks)
