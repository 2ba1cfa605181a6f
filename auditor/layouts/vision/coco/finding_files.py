"""Which JSON files are COCO's, from their names and first bytes."""

import re
from collections import defaultdict
from collections.abc import Iterable

from auditor.core import names
from auditor.core.plan import Entry
from auditor.layouts.locating import as_path
from auditor.layouts.vision import labelled_images
from auditor.plan.layout import Claim
from auditor.plan.survey import Survey

KINDS = re.compile(r"(instances|captions|person_keypoints|panoptic|stuff|image_info)_(?=.)|_annotations\.coco")
_HEAD_BYTES = 1 << 16
_MOST_IN_A_FOLDER = 100  # more are one for each image
_PATH = re.compile(r'"(?:file_name|coco_url)"\s*:\s*"([^"]*)"')
_IMAGES, _ANNOTATIONS, _CATEGORIES = (
    re.compile(rf'"{key}"\s*:\s*\[\s*\{{') for key in ("images", "annotations", "categories")
)
_OF_AN_ANNOTATION = re.compile(r'"(category_id|bbox|caption|segments_info)"\s*:')


def _reads_like_coco(head: str) -> bool:
    if not head.lstrip().startswith("{") or re.match(r"\s*\{.*\}\s*\n\s*\{", head):  # not JSON Lines
        return False
    if _IMAGES.search(head):
        return bool(_PATH.search(head)) and '"id"' in head
    if _ANNOTATIONS.search(head):
        return '"image_id"' in head and bool(_OF_AN_ANNOTATION.search(head)) and not _is_whole(head)
    return bool(_CATEGORIES.search(head)) and not _is_whole(head)


def _is_whole(head: str) -> bool:
    return len(head.encode(errors="replace")) < _HEAD_BYTES // 2 - 4 and head.rstrip().endswith("}")


def _is_named_so(name: str) -> bool:
    """Whether a file has a COCO name. A vague one such as captions_train.json must also lie in `annotations`."""
    folder, _, base = name.lower().rpartition("/")
    return bool(KINDS.match(base)) and (base.startswith(("_", "instances_")) or "annotations" in folder)


def among(survey: Survey, entries: Iterable[Entry]) -> dict[Entry, str]:
    """The COCO files, with their first text. A damaged one is known by its name, or by another split's sibling."""
    folders = defaultdict(list)
    for entry in entries:
        if entry.name.endswith(".json"):
            folders[names.folder(entry.name)].append(entry)
    few = (each for own in folders.values() for each in own if len(own) <= _MOST_IN_A_FOLDER or _is_named_so(each.name))
    heads = {entry: labelled_images.head_of(survey, entry, _HEAD_BYTES) for entry in few}
    sound = {entry for entry, head in heads.items() if _reads_like_coco(head)}
    families = {names.without_split(entry.name) for entry in sound}

    def is_damaged(entry: Entry, head: str) -> bool:
        is_other_json = head.lstrip().startswith("[") or (_is_whole(head) and '"images"' not in head)
        return names.without_split(entry.name) in families or (_is_named_so(entry.name) and not is_other_json)

    found = {entry: head for entry, head in heads.items() if entry in sound or is_damaged(entry, head)}
    return {entry: head for entry, head in found.items() if not names.is_leftover(names.base(entry.name))} or found


def at(survey: Survey, root: str) -> dict[Entry, str]:
    inside = (each for each in survey.documents if each.name.startswith(root) and each.name.endswith(".json"))
    return among(survey, (each for each in inside if labelled_images.is_part(names.folder(each.name[len(root) :]))))


def claim_at(survey: Survey, root: str) -> Claim | None:
    if not (found := at(survey, root)):
        return None
    first = min(found).name
    listed = {names.base(as_path(path)) for head in found.values() for path in _PATH.findall(head)}
    images = [names.base(each.name) for each in labelled_images.images_of(survey)]
    if images and (not listed or any(_is_named_so(each.name) for each in found) or not listed.isdisjoint(images)):
        return Claim(True, f"{first} lists images and their annotations", rank=2, sign=first)
    return None
