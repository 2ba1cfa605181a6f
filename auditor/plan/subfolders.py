"""Whether the subfolders of a folder are the parts of one dataset, or datasets of their own."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from auditor.core import names
from auditor.core.stamps import dating_of
from auditor.readers.file_types import FileType

_LABELS = re.compile(
    r"label|annot|meta|caption|class|categor|split|mask|transcri|vocab|synset|attrib|bbox|truth|imagesets|submission|"
    r"manifest|(^|[\W_])(gt|list|docs?|assets|fig(ure)?s?|plots?)([\W_]|$)",
    re.I,
)
_PART = re.compile(
    r"(.*[-_])?(images?|imgs?|jpe?g(images)?|png|frames|audios?|wavs?|clips|videos?|data|shards|masks?|features|raw"
    r"|(pre)?processed)([-_].*|\d*)",
    re.I,
)
_VERSION = re.compile(r"(.*[-_])?(v|ver|version|release|run|exp|dataset|set)[-_]?#[#.]*", re.I)
_MANY = 4
_MANY_AT_THE_ROOT = 10  # which the user may well have chosen as a collection


class Subfolder(NamedTuple):
    name: str
    types: frozenset[FileType]  # of the files in and below it
    own_types: frozenset[FileType]
    shape: frozenset[str]  # the names of its files, without numbers
    is_whole: bool  # it is one dataset, not a collection
    names_media: bool = False  # its tables list media files


def is_labels(name: str) -> bool:
    return bool(_LABELS.search(names.base(name)))


def is_a_part(name: str) -> bool:
    """Whether a folder is named as a part of a dataset is: its images, its labels or a split."""
    return bool(_PART.fullmatch(names.base(name)) or is_labels(name) or names.split_of(names.base(name), ()))


def are_one_dataset(folders: Sequence[Subfolder], beside: Sequence[str], *, is_root: bool = False) -> bool:
    """Whether the folders form one dataset. `beside` names the files next to them, and folders of documents only."""
    data = [each for each in folders if not _describes_others(each)] or list(folders)
    own = [each.name for each in data]
    if all("=" in name or name.isdigit() for name in own) or 2 * sum(map(names.is_split, own)) > len(own):
        return True
    if _are_a_series(data) or _are_classes(data):
        return True
    shapes = Counter(each.shape for each in data)
    if len(data) >= (_MANY_AT_THE_ROOT if is_root else _MANY) and 5 * max(shapes.values()) >= 4 * len(data):
        return True
    with_media = [each for each in data if any(kind.traits.medium for kind in each.types)]
    if len(with_media) == 1 < len(data) and not is_root and _PART.fullmatch(with_media[0].name):
        return with_media[0].is_whole  # the other folders describe its media
    beside = [*beside, *(each.name for each in folders if each not in data)]
    are_media = all(kind.traits.medium for each in data for kind in each.types)
    if all(_PART.fullmatch(name) or (are_media and is_labels(name)) for name in own):
        return (bool(beside) or len(data) > 1) and all(each.is_whole for each in data)
    is_described = any(is_labels(name) or names.split_of(name, ()) for name in beside) or len(data) < len(folders)
    return len(data) == 1 and is_described and data[0].is_whole


def _describes_others(folder: Subfolder) -> bool:
    is_figures = is_labels(folder.name) and not _PART.fullmatch(folder.name) and len(folder.shape) < 20
    are_tables = all(kind.traits.text for kind in folder.types)
    return (are_tables and (folder.names_media or is_labels(folder.name))) or is_figures


def _are_a_series(folders: Sequence[Subfolder]) -> bool:
    """Whether the folders are a series, such as patients or days. Two may be versions, unless they hold recordings."""
    own, types = [each.name for each in folders], {each.types for each in folders}
    media = {kind.traits.medium for each in types for kind in each if not kind.traits.text}
    are_recordings = len(own) > 1 and bool(media) and media <= {"audio", "video"}
    if are_recordings and all(map(names.names_a_split, own)):
        return True
    family, count = Counter(map(names.family, own)).most_common(1)[0]
    if 5 * count < 4 * len(own) or not (count > 2 or are_recordings):
        return False
    have_one_type = not any(types) or bool(frozenset.intersection(*types))
    return have_one_type and (dating_of(own, 1) is not None or not _VERSION.fullmatch(family))


def _are_classes(folders: Sequence[Subfolder]) -> bool:
    first, *others = ({kind for kind in each.own_types if not kind.traits.text} for each in folders)
    return (
        bool(first and others)
        and all(kind.traits.files_are_records for kind in first)
        and all(each == first for each in others)
    )
