"""Folders that Hugging Face's `save_to_disk` wrote."""

import json
import re
from typing import Any

from auditor.core import names
from auditor.core.plan import Hint, Plan, SplitPlan
from auditor.core.vocabulary import Code
from auditor.plan import stores
from auditor.plan.layout import Claim
from auditor.plan.survey import Survey, invalid

_STATE, _DICT, _INFO = "state.json", "dataset_dict.json", "dataset_info.json"
_SAVED_SHARD = re.compile(r"(data-\d+-of-\d+|dataset)\.arrow")


def _saved_folders(survey: Survey) -> list[str]:
    def has(folder: str, name: str) -> bool:
        return f"{folder}/{name}".lstrip("/") in survey.files

    with_shards = {
        names.folder(name) for name in survey.ending_in(".arrow") if _SAVED_SHARD.fullmatch(names.base(name))
    }
    return [
        folder
        for folder in ("", *(each for each in survey.listing.folders if "/" not in each))
        if has(folder, _STATE) + has(folder, _INFO) + (folder in with_shards) >= 2
    ]


def claim(survey: Survey) -> Claim | None:
    folders, has_dict = _saved_folders(survey), _DICT in survey.files
    if not (has_dict or folders) or any(split.files for split in survey.spec.splits):
        return None
    return Claim(True, "it is laid out as `save_to_disk` does it", marks_root=has_dict or "" in folders)


def _json(survey: Survey, name: str, key: str, *, required: bool = True) -> Any:
    """Reads one key of a JSON file. Reports a missing file, and a missing key if it is `required`."""
    with survey.parsing(name):
        if name not in survey.files and not survey.listing.hides(name):
            raise invalid(name, "is absent")
        if name in survey.files and (data := survey.read(name)) is not None:
            return json.loads(data)[key] if required else json.loads(data).get(key)
    return None


def plan(survey: Survey) -> Plan:
    listed = _json(survey, _DICT, "splits") if _DICT in survey.files else None
    folders = [str(each) for each in listed] if isinstance(listed, list) else _saved_folders(survey)
    splits = [_saved_split(survey, folder) for folder in ([""] if "" in folders else folders)]
    taken = {entry.name for split in splits for entry in split.files}
    left = [each for each in survey.candidates if each.name.endswith(".arrow") and each.name not in taken]
    survey.skipped += [each.name for each in left if names.base(each.name).startswith("cache-")]
    survey.stray(left, f"is not listed in {_STATE}")
    return Plan(tuple(splits))


def _saved_split(survey: Survey, folder: str) -> SplitPlan:
    prefix, declared = f"{folder}/" if folder else "", survey.spec.declared_splits()
    own = names.split_of(names.base(survey.spec.shown_path), declared)
    name = folder or (next(iter(declared)) if len(declared) == 1 else own or "train")
    if folder and folder not in survey.listing.folders:
        survey.report(
            Code.SPLIT_MISSING, f"The folder {folder} is missing, although {_DICT} lists it.", "Restore it.", split=name
        )
        return SplitPlan(name)
    files = [each for each in survey.files if names.folder(each) == folder and _SAVED_SHARD.fullmatch(names.base(each))]
    described = _json(survey, prefix + _INFO, "splits", required=False)
    hint = None
    with survey.parsing(prefix + _STATE, "the dataset_info.json beside it"):
        if (listed := _json(survey, prefix + _STATE, "_data_files")) is not None:
            files = [prefix + each["filename"] for each in listed]
        if isinstance(described, dict) and name in described:
            hint = Hint(int(described[name]["num_examples"]), _INFO, "a `select` or `filter`")
    return SplitPlan(name, stores.promised_shards(survey, dict.fromkeys(files), _STATE, name), hint=hint)
