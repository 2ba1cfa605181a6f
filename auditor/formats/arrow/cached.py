"""The folders in which Hugging Face's `load_dataset` keeps what it has built: NAME/CONFIG/VERSION/HASH."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from auditor.model.plan import Layout, Shard, SplitPlan
from auditor.model.text import some
from auditor.model.vocabulary import Code
from auditor.planning import stores
from auditor.planning.format import Claim
from auditor.planning.survey import MALFORMED, NoPlan, Survey, not_understood

_INFO = "dataset_info.json"
_SHARD = re.compile(r"(?!cache-)(?P<dataset>.+?)-(?P<split>\w[\w.]*)(-\d{5}-of-\d{5})?\.arrow")
_UNFINISHED = re.compile(r"\d+\.\d+\.\d+/[0-9a-f]{16,64}\.incomplete$")
_BUILD = re.compile(r"(?P<config>.*?)/?(?P<version>\d+\.\d+\.\d+)/(?:[0-9a-f]{16,64}/)?")


def _is_build(survey: Survey, root: str) -> bool:
    if f"{root}state.json" in survey.files or survey.reach.ignores(f"{root}file"):
        return False
    own = [each.name[len(root) :] for each in stores.files_in(survey, root)]
    has_shards = any(_SHARD.fullmatch(name) for name in own if "/" not in name)
    by_its_place = bool(re.search(r"/\d+\.\d+\.\d+/[0-9a-f]{16,64}/$", f"{survey.spec.shown_path}/{root}"))
    if by_its_place or not has_shards:
        return by_its_place and (has_shards or _INFO in own)
    text = survey.read(root + _INFO, guarded=False) if _INFO in own else None
    return bool(text and b'"builder_name"' in text and b'"num_examples"' in text)


def builds(survey: Survey) -> list[str]:
    if survey.reach.patterns or survey.listing.single_file:
        return []
    return [
        root for root in sorted(set(map(stores.root_of, survey.ending_in(_INFO, ".arrow")))) if _is_build(survey, root)
    ]


def _unfinished(survey: Survey) -> list[str]:
    """Where there is nothing else."""
    found = [each for each in survey.listing.folders if each.endswith(".incomplete") and _UNFINISHED.search(each)]
    return found if found and not survey.candidates else []


def claim(survey: Survey) -> Claim | None:
    if not (found := builds(survey)) and (unfinished := _unfinished(survey)):
        return Claim(True, "`load_dataset` began to build in it", marks_root=unfinished[0].count("/") == 1)
    return Claim(True, "it holds what `load_dataset` has built", marks_root=found == [""]) if found else None


def _age(survey: Survey, root: str) -> tuple[list[int], int, str]:
    """Offline, the loader takes the build that was written last."""
    place, info = _BUILD.fullmatch(root), survey.files.get(root + _INFO)
    return [int(part) for part in place["version"].split(".")] if place else [], info.mtime_ns if info else 0, root


def plan(survey: Survey) -> Layout:
    for folder in _unfinished(survey):
        raise NoPlan(Code.INCOMPLETE, f"The build {folder} never finished.", "Build it again.", folder)
    configs = defaultdict[str, list[str]](list)
    for root in builds(survey):
        configs[place["config"] if (place := _BUILD.fullmatch(root)) else root.rstrip("/")].append(root)
    splits, extras = list[SplitPlan](), list[Shard]()
    for config, roots in configs.items():
        *older, newest = sorted(roots, key=lambda root: _age(survey, root))
        splits += _splits(survey, newest, f"{config}/" if len(configs) > 1 and config != "default" else "")
        extras += [shard for root in older for split in _splits(survey, root, None) for shard in split.shards]
        if older:
            message = f"The build {newest.rstrip('/')} is counted. Older ones are only checked: {some(older, 3)}."
            survey.report(Code.ODDITY, message, "To count another, set `path` to its folder.")
    taken = {shard.name for shard in (*extras, *(shard for split in splits for shard in split.shards))}
    left = (each for each in survey.candidates if each.name.endswith(".arrow") and each.name not in taken)
    survey.stray(left, f"is not listed in {_INFO}")
    return Layout(tuple(splits), extras=tuple(extras))


def _promises(info: Any) -> Iterator[tuple[str, int, list[tuple[str, int]]]]:
    """Each split with its size, and the ending and the size of each of its files."""
    for split, facts in info["splits"].items():
        size, lengths = int(facts["num_examples"]), [int(each) for each in facts.get("shard_lengths") or ()]
        numbered = [(f"-{split}-{at:05d}-of-{len(lengths):05d}.arrow", each) for at, each in enumerate(lengths)]
        yield split, size, numbered if len(lengths) > 1 else [(f"-{split}.arrow", size)]


def _splits(survey: Survey, root: str, prefix: str | None) -> Iterator[SplitPlan]:
    """`prefix` starts their names. It is None for a build that is not counted."""
    try:
        info = json.loads(stores.required(survey, root + _INFO))
        promises, dataset = list(_promises(info)), info.get("dataset_name") or info["builder_name"]
    except MALFORMED as error:
        raise stores.invalid(root + _INFO, not_understood(error)) from None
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
