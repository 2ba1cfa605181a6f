"""Hugging Face: folders from `save_to_disk`, and cloned Hub repositories."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from posixpath import normpath
from typing import Any

from auditor.model.globs import fixed_start
from auditor.model.plan import Plan, Shard, SplitPlan
from auditor.model.spec import SplitSpec
from auditor.model.text import brief
from auditor.model.vocabulary import Code, Format
from auditor.planning import names, placement
from auditor.planning.survey import Survey

STATE, DICT, CARD = "state.json", "dataset_dict.json", "README.md"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)\n---", re.S)
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)
_SAVED_SHARD = re.compile(r"(data-\d+-of-\d+|dataset)\.arrow")


def _saved_folders(survey: Survey) -> list[str]:
    def has(folder: str, name: str) -> bool:
        return f"{folder}/{name}".lstrip("/") in survey.files

    with_shards = {names.folder(name) for name in survey.files if _SAVED_SHARD.fullmatch(names.base(name))}
    return [
        folder
        for folder in ("", *(each for each in survey.listing.folders if "/" not in each))
        if has(folder, STATE) + has(folder, "dataset_info.json") + (folder in with_shards) >= 2
    ]


def is_saved(survey: Survey) -> bool:
    if survey.spec.format not in (None, Format.ARROW) or any(split.files for split in survey.spec.splits):
        return False
    return DICT in survey.files or bool(_saved_folders(survey))


def _json(survey: Survey, name: str, key: str, *, required: bool = True) -> Any:
    """The file must be there, and so must the key if it is `required`."""
    if name not in survey.files:
        if not survey.listing.hides(name):
            survey.invalid(name, "is absent")
        return None
    try:
        data = survey.read(name)
        return None if data is None else json.loads(data)[key] if required else json.loads(data).get(key)
    except _MALFORMED as error:
        survey.invalid(name, f"cannot be understood ({brief(repr(error), 100)})")
        return None


def plan_saved(survey: Survey) -> Plan:
    listed = _json(survey, DICT, "splits") if DICT in survey.files else None
    folders = [str(each) for each in listed] if isinstance(listed, list) else _saved_folders(survey)
    splits = [_saved_split(survey, folder) for folder in ([""] if "" in folders else folders)]
    taken = {entry.name for split in splits for entry in split.files}
    left = [each for each in survey.candidates if each.name.endswith(".arrow") and each.name not in taken]
    survey.skipped += [each.name for each in left if names.base(each.name).startswith("cache-")]
    survey.stray(left, f"is not listed in {STATE}")
    return Plan(format=Format.ARROW, container=Format.ARROW, splits=tuple(splits))


def _saved_split(survey: Survey, folder: str) -> SplitPlan:
    prefix, declared = f"{folder}/" if folder else "", survey.spec.declared_splits()
    own = names.split_of(names.base(survey.spec.shown_path), declared)
    name = folder or (next(iter(declared)) if len(declared) == 1 else own or "train")
    if folder and folder not in survey.listing.folders:
        survey.report(
            Code.SPLIT_MISSING, f"The folder {folder} is missing, although {DICT} lists it.", "Restore it.", split=name
        )
        return SplitPlan(name)
    files = [each for each in survey.files if names.folder(each) == folder and _SAVED_SHARD.fullmatch(names.base(each))]
    described = _json(survey, f"{prefix}dataset_info.json", "splits", required=False)
    hinted = None
    try:
        if (listed := _json(survey, prefix + STATE, "_data_files")) is not None:
            files = [prefix + each["filename"] for each in listed]
        if isinstance(described, dict) and name in described:
            hinted = int(described[name]["num_examples"])
    except _MALFORMED as error:
        survey.invalid(
            prefix + STATE, f"or the dataset_info.json beside it cannot be understood ({brief(repr(error), 100)})"
        )
    for file in files:
        if file not in survey.files:
            survey.missing(file, STATE, name)
    return SplitPlan(name, tuple(Shard((survey.files[each],)) for each in files if each in survey.files), hinted=hinted)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _published_name(word: str, published: Collection[str]) -> str:
    return names.SYNONYMS[word] if word not in published and names.SYNONYMS.get(word) in published else word


def _is_lost(folder: str, present: Iterable[str]) -> bool:
    start = fixed_start(folder)
    return not any(name.startswith(start) for name in present)


def _data_files(
    config: dict[str, Any], sizes: Collection[str], present: Iterable[str]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    files, folder = config.get("data_files"), f"{normpath(config.get('data_dir') or '.')}/".removeprefix("./")
    items = (
        [{"split": key, "path": value} for key, value in files.items()] if isinstance(files, dict) else _as_list(files)
    )
    if items and all(isinstance(item, str) for item in items):
        items = [{"split": "train", "path": items}]
    if folder and not items and not sizes and _is_lost(folder, present):
        items = [{"split": "train", "path": "**"}]
    elif folder and not items:  # the names in the folder give the splits
        inside = [name[len(folder) :] for name in present if name.startswith(folder) and names.format_by_name(name)]
        words = {name: names.split_of(name, (*sizes, *names.SYNONYMS)) or "train" for name in inside}
        splits = {name: _published_name(word, sizes) for name, word in words.items()}
        items = [
            {"split": split, "path": [name for name in inside if splits[name] == split]}
            for split in dict.fromkeys(splits.values())
        ]
    for item in items:
        yield str(item["split"]), tuple(folder + pattern for pattern in _as_list(item["path"]))


def _card_splits(card: dict[str, Any], present: Collection[str]) -> dict[str, SplitSpec]:
    """Where there are several configs, all but the default one prefix their splits: `fr/train`."""
    configs = {str(each.get("config_name", "default")): each for each in _as_list(card.get("configs"))}
    infos = {str(each.get("config_name", "default")): each for each in _as_list(card.get("dataset_info"))}
    every, splits = configs or infos, {}
    for config in every:
        prefix = "" if len(every) == 1 or config == "default" or every[config].get("default") else f"{config}/"
        sizes = {str(each["name"]): each.get("num_examples") for each in infos.get(config, {}).get("splits") or ()}
        files = dict(_data_files(configs.get(config, {}), sizes, present))
        for name in files | sizes if files else sizes:
            patterns = files.get(name) or ((f"{config}/**/*{name}*",) if len(every) > 1 else ())
            splits[prefix + name] = SplitSpec(
                prefix + name, None if sizes.get(name) is None else int(sizes[name]), files=patterns
            )
    return splits


def card_splits(survey: Survey) -> dict[str, SplitSpec]:
    """What the README's front matter promises."""
    data = survey.read(CARD, guarded=False) if CARD in survey.files and survey.files[CARD].kind == "file" else None
    front = _FRONT_MATTER.match(data.decode("utf-8-sig", "replace")) if data else None
    if not front or not re.search(r"^(dataset_info|configs):", front[1], re.M):
        return {}
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return _card_splits(YAML(typ="safe", pure=True).load(front[1]), survey.files)
    except (YAMLError, *_MALFORMED) as error:
        survey.invalid(CARD, f"has front matter that cannot be understood ({brief(error, 100)})")
        return {}


def plan_repository(survey: Survey, promised: dict[str, SplitSpec]) -> Plan:
    declared = survey.spec.declared_splits()
    merged = promised | {
        name: replace(own, files=own.files or promised.get(name, own).files) for name, own in declared.items()
    }
    plan = placement.plan(
        survey, merged, [name for name, split in merged.items() if name in promised and not split.files]
    )
    splits = {name: SplitPlan(name) for name in promised} | {split.name: split for split in plan.splits}
    for name, split in splits.items():
        if name in promised and not (name in declared and declared[name].files):
            splits[name] = replace(split, promised=promised[name].size)
            if not split.shards and name not in declared and not survey.listing.unreadable:
                survey.report(
                    Code.SPLIT_MISSING,
                    f"The split has no files, although {CARD} lists it.",
                    "Restore them.",
                    split=name,
                )
    return replace(plan, splits=tuple(splits.values()))
