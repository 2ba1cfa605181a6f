"""The folders in which Hugging Face's `datasets` keeps what it has built.

`load_dataset` writes to NAME/CONFIG/VERSION/HASH. `from_generator`, `from_csv` and similar functions leave out HASH.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from auditor.core.plan import Plan, Shard, SplitPlan
from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.plan import stores
from auditor.plan.layout import Claim
from auditor.plan.survey import NoPlan, Survey, parsing

_INFO = "dataset_info.json"
_SHARD = re.compile(r"(?!cache-)(?P<dataset>.+?)-(?P<split>\w[\w.]*)(-\d{5}-of-\d{5})?\.arrow")
_VERSION, _HASH = r"\d+\.\d+\.\d+", "[0-9a-f]{16,64}"
# A version alone could be anybody's folder. Without HASH, the config ends in a fingerprint of the arguments.
_PLACE = rf"(/{_VERSION}/{_HASH}|-({_HASH}|fingerprint=[^/]+)/{_VERSION})"
_BUILD = re.compile(rf"(?P<config>(.*/)?)(?P<version>{_VERSION})/({_HASH}/)?")


def _is_in_place(survey: Survey, folder: str, ending: str) -> bool:
    """Whether a folder's full path looks like a build's. The dataset's path may be at any level of the cache."""
    return bool(re.search(f"{_PLACE}{ending}$", f"{survey.spec.shown_path}/{folder}"))


def _config_and_version(survey: Survey, root: str) -> tuple[str, list[int]]:
    """A build's config folder (with a final slash; empty if it lies above the path) and its version."""
    above = f"{survey.spec.shown_path}/"
    if not (place := _BUILD.fullmatch(above + root)):
        return root, []
    return place["config"][len(above) :], [int(part) for part in place["version"].split(".")]


def _is_build(survey: Survey, root: str) -> bool:
    if f"{root}state.json" in survey.files or survey.selection.ignores(f"{root}file"):
        return False
    own = [each.name[len(root) :] for each in stores.files_in(survey, root)]
    has_shards = any(_SHARD.fullmatch(name) for name in own if "/" not in name)
    by_its_place = _is_in_place(survey, root, "/")
    if by_its_place or not has_shards:
        return by_its_place and (has_shards or _INFO in own)
    text = survey.read(root + _INFO, guarded=False) if _INFO in own else None
    return bool(text and b'"builder_name"' in text and b'"num_examples"' in text)


def builds(survey: Survey) -> list[str]:
    if survey.selection.patterns or survey.listing.single_file:
        return []
    return [
        root for root in sorted(set(map(stores.root_of, survey.ending_in(_INFO, ".arrow")))) if _is_build(survey, root)
    ]


def _unfinished(survey: Survey) -> list[str]:
    """The folders of unfinished builds, if the path holds no data besides."""
    folders = (each for each in survey.listing.folders if each.endswith(".incomplete"))
    found = [each for each in folders if _is_in_place(survey, each, r"\.incomplete")]
    return found if found and not survey.candidates else []


def claim(survey: Survey) -> Claim | None:
    found = builds(survey)
    if not (roots := found or [f"{each.removesuffix('.incomplete')}/" for each in _unfinished(survey)]):
        return None
    why = "it holds what `datasets` has built" if found else "`datasets` began to build in it"
    is_one_config = not any(_config_and_version(survey, root)[0] for root in roots)
    # TFDS claims any version folder with a dataset_info.json. It may be right only if there is other data.
    rank = 0 if stores.other_data(survey, [*roots, "downloads/"]) else -1
    return Claim(True, why, marks_root=is_one_config, rank=rank)


def _age(survey: Survey, root: str) -> tuple[list[int], int, str]:
    """A sort key that puts the newest build last. Offline, the loader takes the one written last."""
    info = survey.files.get(root + _INFO)
    return _config_and_version(survey, root)[1], info.mtime_ns if info else 0, root


def plan(survey: Survey) -> Plan:
    for folder in _unfinished(survey):
        raise NoPlan(Code.INCOMPLETE, f"The build {folder} never finished.", "Build it again.", folder)
    configs = defaultdict[str, list[str]](list)
    for root in builds(survey):
        configs[_config_and_version(survey, root)[0]].append(root)
    splits, extras = list[SplitPlan](), list[Shard]()
    for config, roots in configs.items():
        *older, newest = sorted(roots, key=lambda root: _age(survey, root))
        splits += _splits(survey, newest, config if len(configs) > 1 and config != "default/" else "")
        extras += [shard for root in older for split in _splits(survey, root, None) for shard in split.shards]
        if older:
            counted, *others = (root.rstrip("/") or "the path itself" for root in (newest, *older))
            message = f"The build in {counted} is counted. Older ones are only checked: {some(others, 3)}."
            survey.report(Code.ODDITY, message, "To count another, set `path` to its folder.")
    taken = {shard.name for shard in (*extras, *(shard for split in splits for shard in split.shards))}
    left = (each for each in survey.candidates if each.name.endswith(".arrow") and each.name not in taken)
    survey.stray(left, f"is not listed in {_INFO}")
    return Plan(tuple(splits), strays=tuple(extras))


def _promises(info: Any) -> Iterator[tuple[str, int, list[tuple[str, int]]]]:
    """Each split with its size, and the ending and the size of each of its files."""
    for split, facts in info["splits"].items():
        size, lengths = int(facts["num_examples"]), [int(each) for each in facts.get("shard_lengths") or ()]
        numbered = [(f"-{split}-{at:05d}-of-{len(lengths):05d}.arrow", each) for at, each in enumerate(lengths)]
        yield split, size, numbered if len(lengths) > 1 else [(f"-{split}.arrow", size)]


def _splits(survey: Survey, root: str, prefix: str | None) -> Iterator[SplitPlan]:
    """The splits of one build. `prefix` starts their names, and is None for a build that is not counted."""
    with parsing(root + _INFO):
        info = json.loads(stores.required(survey, root + _INFO))
        promises, dataset = list(_promises(info)), info.get("dataset_name") or info["builder_name"]
    matches = ((each, _SHARD.fullmatch(each.name[len(root) :])) for each in stores.files_in(survey, root))
    own = {match[0][match.end("dataset") :]: entry for entry, match in matches if match}  # by their endings
    for split, size, files in promises:
        name, shards = f"{prefix or ''}{split}", []
        for ending, rows in files:
            if entry := survey.files.get(f"{root}{dataset}{ending}") or own.get(ending):
                shards.append(Shard((entry,), promised=rows if len(files) > 1 or prefix is None else None))
            else:
                survey.missing(f"{root}{dataset}{ending}", _INFO, None if prefix is None else name)
        yield SplitPlan(name, tuple(shards), size)
