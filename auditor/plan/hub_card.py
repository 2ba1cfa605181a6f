"""The README of a cloned Hugging Face repository, which gives splits and sizes to files of any format."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from posixpath import normpath
from typing import Any

from auditor.core import names
from auditor.core.globs import fixed_start
from auditor.core.plan import SplitPlan
from auditor.core.spec import SplitSpec
from auditor.core.text import brief, some
from auditor.core.vocabulary import Code
from auditor.plan.survey import MALFORMED, Survey
from auditor.readers.file_types import FileType

CARD = "README.md"
_METADATA = ("config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json", "dummy_data.zip")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)\n---", re.S)


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _published_name(word: str, published: Collection[str]) -> str:
    return names.SYNONYMS[word] if word not in published and names.SYNONYMS.get(word) in published else word


def _is_lost(folder: str, present: Iterable[str]) -> bool:
    start = fixed_start(folder)
    return not any(name.startswith(start) for name in present)


def _data_files(
    survey: Survey, config: dict[str, Any], sizes: Collection[str]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    files, folder = config.get("data_files"), f"{normpath(config.get('data_dir') or '.')}/".removeprefix("./")
    items = (
        [{"split": key, "path": value} for key, value in files.items()] if isinstance(files, dict) else _as_list(files)
    )
    if items and all(isinstance(item, str) for item in items):
        items = [{"split": "train", "path": items}]
    if folder and not items and not sizes and _is_lost(folder, survey.files):
        items = [{"split": "train", "path": "**"}]
    elif folder and not items:  # the names in the folder give the splits
        inside = [
            name[len(folder) :] for name in survey.files if name.startswith(folder) and survey.types.by_name(name)
        ]
        words = {name: names.split_of(name, (*sizes, *names.SYNONYMS)) or "train" for name in inside}
        splits = {name: _published_name(word, sizes) for name, word in words.items()}
        items = [
            {"split": split, "path": [name for name in inside if splits[name] == split]}
            for split in dict.fromkeys(splits.values())
        ]
    for item in items:
        yield str(item["split"]), tuple(folder + pattern for pattern in _as_list(item["path"]))


def _columns(survey: Survey, info: dict[str, Any], *, has_configs: bool) -> tuple[str, ...]:
    """The columns that the files must have. None beside a loading script, since a card lists those that it yields."""
    if not has_configs and any("/" not in name for name in survey.ending_in(".py")):
        return ()
    return tuple(
        str(each["name"]) for each in _as_list(info.get("features")) if isinstance(each, dict) and "name" in each
    )


def _card_splits(survey: Survey, card: dict[str, Any]) -> dict[str, SplitSpec]:
    """The splits that a card lists. With several configs, all but the default one get a prefix: `fr/train`."""
    configs = {str(each.get("config_name", "default")): each for each in _as_list(card.get("configs"))}
    infos = {str(each.get("config_name", "default")): each for each in _as_list(card.get("dataset_info"))}
    every, splits = configs or infos, {}
    for config in every:
        prefix = "" if len(every) == 1 or config == "default" or every[config].get("default") else f"{config}/"
        sizes = {str(each["name"]): each.get("num_examples") for each in infos.get(config, {}).get("splits") or ()}
        columns = _columns(survey, infos.get(config, {}), has_configs=bool(configs))
        survey.card_columns = columns if len(every) == 1 else ()
        files = dict(_data_files(survey, configs.get(config, {}), sizes))
        for name in files | sizes if files else sizes:
            patterns = files.get(name) or ((f"{config}/**/*{name}*",) if len(every) > 1 else ())
            splits[prefix + name] = SplitSpec(
                prefix + name, None if sizes.get(name) is None else int(sizes[name]), files=patterns, columns=columns
            )
    return splits


def front_matter(survey: Survey) -> str | None:
    """The README's YAML front matter, if it describes a dataset."""
    data = survey.read(CARD, guarded=False) if CARD in survey.files and survey.files[CARD].kind == "file" else None
    front = _FRONT_MATTER.match(data.decode("utf-8-sig", "replace")) if data else None
    return front[1] if front and re.search(r"^(dataset_info|configs):", front[1], re.M) else None


def card_splits(survey: Survey) -> dict[str, SplitSpec]:
    if not (front := front_matter(survey)):
        return {}
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class LastKeyWins(SafeConstructor):
        """Allows duplicate keys, as PyYAML does when the Hub's loader reads a card."""

        def check_mapping_key(self, *_: Any) -> bool:
            return True

    parser = YAML(typ="safe", pure=True)
    parser.Constructor = LastKeyWins
    try:
        return _card_splits(survey, parser.load(front))
    except (YAMLError, *MALFORMED) as error:
        survey.invalid(CARD, f"has front matter that cannot be understood ({brief(error, 100)})")
        return {}


def loads(survey: Survey, name: str, split: SplitSpec, own: FileType) -> bool:
    """Whether the Hub's loader takes a file that one of the card's patterns matches."""
    special = (part for part in name.split("/")[:-1] if part.startswith("__"))
    if names.base(name) in _METADATA or any(part not in "".join(split.files) for part in special):
        return False
    if own.traits.text and names.extension(name) in own.also_named:
        return True
    named = survey.types.by_name(name)
    return named is own or (named is None and not names.is_document(name))


def with_promises(survey: Survey, found: Sequence[SplitPlan]) -> tuple[SplitPlan, ...]:
    declared = survey.spec.declared_splits()
    splits = {name: SplitPlan(name) for name in survey.card}
    splits |= {split.name: split if survey.card else replace(split, columns=survey.card_columns) for split in found}
    fetched = {names.folder(split.name) for split in found if split.shards}  # the configs
    for name, promised in survey.card.items():
        if name in declared and declared[name].files:
            continue
        if survey.may_be_partial and fetched and names.folder(name) not in fetched and name not in declared:
            del splits[name]
            continue
        splits[name] = replace(splits[name], promised=promised.size, columns=promised.columns)
        is_elsewhere = any(share.placed.get(name) for share in survey.shares.values())  # planned under another type
        if not (splits[name].shards or is_elsewhere) and name not in declared and not survey.listing.unreadable:
            message = f"The split has no files, although {CARD} lists it."
            survey.report(Code.SPLIT_MISSING, message, "Restore them.", split=name)
    if absent := [name for name in survey.card if name not in splits]:
        survey.report(Code.ODDITY, f"The cache has no files of these splits, which {CARD} lists: {some(absent)}.")
    return tuple(splits.values())
