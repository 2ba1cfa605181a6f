"""Where in a folder TFDS keeps a dataset's versions."""

import os
import re
from pathlib import Path

from auditor.core import names
from auditor.core.spec import Published
from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.plan.layout import Claim
from auditor.plan.survey import NoPlan, Survey

NAME = "tfds"
INFO = "dataset_info.json"
_VERSION = re.compile(r"\d+\.\d+\.\d+")
_INCOMPLETE = re.compile(r"\d+\.\d+\.\d+\.incomplete\w*|incomplete\.\w+_\d+\.\d+\.\d+")
SHARD = re.compile(r"[^/]+?-(?P<split>[^/.]+)\.(?P<format>tfrecord|array_record|parquet)(-\d+-of-\d+)?")
_MOST_LEVELS = 3  # name/config/version


def _folders_like(survey: Survey, name: re.Pattern[str]) -> list[str]:
    folders = survey.listing.folders
    return [each for each in folders if name.fullmatch(names.base(each)) and each.count("/") < _MOST_LEVELS]


def version_folders(survey: Survey) -> list[str]:
    marked = set()
    for path in (each for each in survey.unlike_media if each.endswith(".json") or "-" in each):
        folder, _, name = path.rpartition("/")
        own_name = names.base(folder or survey.spec.shown_path)
        if name in (INFO, "features.json") or (_VERSION.fullmatch(own_name) and SHARD.fullmatch(name)):
            marked.add(folder)
    versions = _folders_like(survey, _VERSION)
    if "" in marked and _is_tfds_root(survey):
        return [""]
    return versions if marked & set(versions) or survey.spec.format == NAME else []


def _is_tfds_root(survey: Survey) -> bool:
    """Whether the path itself is a TFDS version folder. Hugging Face and others also write a dataset_info.json."""
    if survey.spec.format == NAME or any(SHARD.fullmatch(name) for name in survey.files):
        return True
    text = survey.read(INFO, guarded=False) if INFO in survey.files else None
    return bool(text and re.search(rb'"(shardLengths|numShards)"', text))


def unfinished_folders(survey: Survey) -> list[str]:
    own = ["."] if _INCOMPLETE.fullmatch(names.base(survey.spec.shown_path)) else []
    return own + _folders_like(survey, _INCOMPLETE)


def newest(survey: Survey, versions: list[str]) -> str:
    configs = sorted({names.folder(each) for each in versions})
    if len(configs) > 1 and (published := survey.spec.catalog):
        configs = [each for each in configs if f"/{published.name}".endswith(f"/{each}")] or configs
    if len(configs) > 1:
        raise NoPlan(
            Code.AMBIGUOUS,
            "The path holds several TFDS datasets or configs.",
            f"Set `path` to one of: {some(configs, 20)}.",
        )
    own = [each for each in versions if names.folder(each) == configs[0]]
    return max(own, key=lambda each: [int(part) for part in re.findall(r"\d+", names.base(each))])


def claim(survey: Survey) -> Claim:
    children = [each for each in survey.listing.folders if "/" not in each]
    has_versions = any(_VERSION.fullmatch(each) or _INCOMPLETE.fullmatch(each) for each in children)
    marks_root = any(name.count("/") == 1 for name in survey.files) if has_versions else INFO in survey.files
    if survey.spec.format == NAME or version_folders(survey):
        return Claim(True, "it has TFDS's metadata, or its shards in a version folder", marks_root)
    if unfinished_folders(survey):
        return Claim(True, "it has a folder that TFDS began to prepare", marks_root)
    return Claim(False, "", marks_root)


def published_place(published: Published, folder: str) -> str:
    """The folder of a catalog dataset, given TFDS's data folder (as for the classic script) or the dataset's own."""
    if published.version is None or "://" in folder:
        return folder
    folder = os.path.expanduser(folder)
    name = published.name.partition("/")[0]
    nested = (os.path.join(folder, each) for each in (f"{published.name}/{published.version}", published.name, name))
    if found := next(filter(os.path.isdir, nested), None):
        return found

    inside = os.listdir(folder) if os.path.isdir(folder) else []
    own = any(each == INFO or _VERSION.fullmatch(each) or names.split_of(each, ()) for each in inside)
    return folder if own or name in Path(folder).absolute().parts[-3:] else os.path.join(folder, name)
