"""The classes and splits of a YOLO dataset: Ultralytics' data.yaml, or Darknet's list of names."""

import re
from dataclasses import dataclass, field
from posixpath import normpath
from typing import Any

from auditor.core import names
from auditor.core.limits import MAX_CLASSES
from auditor.core.plan import Entry
from auditor.core.text import quoted
from auditor.layouts.locating import as_path
from auditor.layouts.vision import labelled_images
from auditor.plan.survey import MALFORMED, Survey

_USUAL_NAMES = ("data.yaml", "dataset.yaml", "data.yml", "dataset.yml")
_CLASS_LIST = re.compile(r"classes\.txt|.*\.names|_darknet\.labels")
_HAS_CLASSES, _HAS_SPLIT = (
    re.compile(rf"""(^|[{{,])\s*["']?({keys})["']?\s*:""", re.M | re.I) for keys in ("names|nc", "train|val|test|path")
)
_HAS_MAPS = re.compile(r"^(masks_dir|depth_scale)\s*:", re.M)
_MOST_BYTES = 1 << 20
_MOST_LOOKS = 20


@dataclass
class Config:
    file: str | None = None
    classes: tuple[str, ...] | None = None
    keypoints: tuple[int, int] | None = None  # how many, and the numbers for each
    base: str = ""
    splits: dict[str, list[str]] = field(default_factory=dict)  # their folders or lists, as written
    is_yaml: bool = False
    masks_dir: str = ""
    has_depth_scale: bool = False
    lacks_val: bool = False
    has_polygons: bool = False  # most label files do


def yaml_at(survey: Survey, root: str) -> Entry | None:
    yamls = [each for each in survey.documents if each.name.endswith((".yaml", ".yml"))]
    own = (each for each in yamls if f"{names.folder(each.name)}/".lstrip("/") == root)
    for entry in sorted(own, key=lambda each: names.base(each.name) not in _USUAL_NAMES)[:_MOST_LOOKS]:
        head = labelled_images.head_of(survey, entry, _MOST_BYTES)
        if _HAS_CLASSES.search(head) and _HAS_SPLIT.search(head):
            return entry
    return None


def names_maps(survey: Survey, yaml: Entry) -> bool:
    """Whether it has a key for masks or depth maps."""
    return bool(_HAS_MAPS.search(labelled_images.head_of(survey, yaml, _MOST_BYTES)))


def class_list_at(survey: Survey, root: str) -> Entry | None:
    lists = (each for each in survey.documents if _CLASS_LIST.fullmatch(names.base(each.name)))
    own = (each for each in lists if each.name.startswith(root))
    near = (each for each in own if labelled_images.is_part(names.folder(each.name[len(root) :])))
    return min(near, key=lambda each: each.name.count("/"), default=None)


def config_at(survey: Survey, root: str) -> Config:
    """Reads the dataset's config. A data.yaml is used even if it is too damaged to recognise."""
    usual = (survey.files.get(root + each) for each in _USUAL_NAMES if not survey.selection.ignores(root + each))
    if entry := yaml_at(survey, root) or next(filter(None, usual), None):
        return _of_yaml(survey, entry)
    if (entry := class_list_at(survey, root)) and (text := labelled_images.text_of(survey, entry.name)):
        return Config(entry.name, tuple(line for _, line in labelled_images.numbered_lines(text)))
    return Config()


def _of_yaml(survey: Survey, entry: Entry) -> Config:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if entry.size > _MOST_BYTES:
        survey.invalid(entry.name, "is larger than the limit of 1 MiB")
    elif (text := labelled_images.text_of(survey, entry.name)) is not None:
        loader = YAML(typ="base", pure=True)  # a class may be called `no` or `007`
        loader.allow_duplicate_keys = True
        try:
            return _understood(entry.name, loader.load(text.encode(errors="replace").decode()))
        except (YAMLError, *MALFORMED) as error:
            survey.invalid(entry.name, f"cannot be understood: {quoted(error, 200)}")
    return Config(entry.name)


def _is_set(value: Any) -> bool:
    return value not in (None, "", "null", "~", "None", [])


def _words(values: Any) -> list[str]:
    """Checks that all values are strings. Nested ones are never printed, since YAML aliases can make them huge."""
    if not all(isinstance(each, str) for each in values):
        raise ValueError("it has a list or a mapping where a name or a path should be")
    return list(values)


def _understood(file: str, keys: Any) -> Config:
    if not isinstance(keys, dict):
        raise ValueError("it has no keys")
    config = Config(file, _classes(keys.get("names"), keys.get("nc")), is_yaml=True)
    if _is_set(shape := keys.get("kpt_shape")):
        count, numbers = map(int, _words(shape))
        config.keypoints = count, max(2, numbers)
        flips = list(map(int, _words(keys["flip_idx"]))) if _is_set(keys.get("flip_idx")) else None
        if flips and (len(flips) != count or max(flips) >= count):
            raise ValueError(f"`flip_idx` does not fit its {count} keypoints")
    config.lacks_val = keys.keys().isdisjoint(("val", "validation"))
    config.base = _words([keys.get("path") or ""])[0]
    if _is_set(masks_dir := keys.get("masks_dir")):
        config.masks_dir = normpath(as_path(_words([masks_dir])[0]))
    config.has_depth_scale = _is_set(keys.get("depth_scale"))
    for key, value in keys.items():
        is_list_file = isinstance(value, str) and value.endswith(".txt") and key != "names"
        if _is_set(value) and (names.meaning_of(key) in ("train", "validation", "test", "minival") or is_list_file):
            config.splits[key.lower()] = _words(value if isinstance(value, list) else [value])
    return config


def _classes(listed: Any, count: Any) -> tuple[str, ...]:
    stated = int(float(count)) if _is_set(count) and count != "inf" else None
    if not _is_set(listed):
        if stated is None or not 0 < stated <= MAX_CLASSES:
            raise ValueError(f"it needs `names`, or an `nc` from 1 to {MAX_CLASSES}")
        return tuple(map(str, range(stated)))
    if isinstance(listed, dict):
        numbered = {int(number): name for number, name in listed.items()}
        if sorted(numbered) != list(range(len(numbered))):
            raise ValueError(f"its {len(numbered)} `names` are not numbered from 0 to {len(numbered) - 1}")
        listed = [numbered[number] for number in range(len(numbered))]
    if not isinstance(listed, list):
        raise ValueError("`names` is neither a list nor a mapping")
    if stated not in (None, len(listed)):
        raise ValueError(f"`nc` is {stated}, but there are {len(listed)} `names`")
    return tuple(_words(listed))
