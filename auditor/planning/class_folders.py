"""[split/]class/file. Loaders number the class folders in sorted order."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from auditor.model.globs import fixed_start
from auditor.model.options import option, options_from
from auditor.model.plan import Entry, SplitPlan
from auditor.model.side_files import SYSTEM_FOLDERS
from auditor.model.spec import SplitSpec
from auditor.model.text import some
from auditor.model.vocabulary import Code
from auditor.planning import names, patterns
from auditor.planning.buckets import buckets
from auditor.planning.file_types import FileType
from auditor.planning.survey import Survey

_NO_CLASSES = ("__MACOSX", ".cache", ".dvc")  # at the top of a dataset

Rooted = dict[str, tuple[str, list[Entry]]]
"""For each split: the folder that holds its classes, with a final slash or empty, and its images."""


@dataclass(frozen=True)
class ClassOptions:
    classes: Literal["shared", "independent"] = option("shared", "Whether the splits must have the same classes.")


def _split_folders(images: Sequence[Entry], declared: Sequence[str], root: str = "") -> Rooted | None:
    tops: dict[str, list[Entry]] = defaultdict(list)
    for entry in images:
        top, slash, _ = entry.name[len(root) :].partition("/")
        tops[top if slash else ""].append(entry)
    tops.pop("", None)
    named = {top: token[0] for top in tops if (token := names.split_token(top, declared))}
    nested = {top for top, entries in tops.items() if any(each.name.count("/", len(root)) > 1 for each in entries)}
    if not named:
        return _split_folders(images, declared, f"{root}{nested.pop()}/") if len(tops) == len(nested) == 1 else None
    # A folder of images named `train` among other such folders is a class.
    if len(named) < len(tops) and not nested & set(named) and not (set(named.values()) - {"train"}) & set(declared):
        return None
    splits: Rooted = {}
    for top, split in named.items():
        clash = list(named.values()).count(split) > 1 and top.lower() != split.lower()
        splits[top if clash else split] = f"{root}{top}/", tops[top]
    return splits


def _root_of(split: SplitSpec) -> str:
    fixed = [fixed_start(each) if re.search(r"[*?\[]", each) else f"{each.rstrip('/')}/" for each in split.files]
    return "".join(os.path.commonprefix(fixed).rpartition("/")[:2])


def splits_of(survey: Survey, own: FileType, matched: patterns.Splits, rest: Sequence[Entry]) -> list[SplitPlan]:
    rooted: Rooted = {name: (_root_of(survey.declared[name]), entries) for name, entries in matched.items()}
    if rest:
        found = _split_folders(rest, survey.words)
        if found is None and not any("/" in entry.name for entry in rest):
            flat = patterns.of_format(survey, rest, own)
            found = {name: ("", entries) for name, entries in flat.items()}
        elif found is None:
            found = {patterns.sole_split(survey): ("", list(rest))}
        else:
            roots = tuple(root for root, _ in found.values())
            survey.stray([entry for entry in rest if not entry.name.startswith(roots)], patterns.IN_NO_SPLIT)
        survey.stray((entry for name in rooted for entry in found.get(name, ("", []))[1]), patterns.IN_NO_SPLIT)
        rooted = found | rooted
    roots = tuple(root for root, _ in rooted.values())
    splits = [_split(survey, name, root, entries, roots.count(root) > 1) for name, (root, entries) in rooted.items()]
    if options_from(ClassOptions, survey.spec.settings).classes == "shared":
        _compare_classes(survey, [split for split in splits if split.classes])
    return splits


def _may_be_class(survey: Survey, root: str, folder: str) -> bool:
    ignored = survey.reach.excludes(f"{root}{folder}/")
    return not (ignored or folder in SYSTEM_FOLDERS or root + folder in _NO_CLASSES)


def _split(survey: Survey, name: str, root: str, entries: Sequence[Entry], shared_root: bool) -> SplitPlan:
    by_class: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        top, slash, _ = entry.name[len(root) :].partition("/")
        by_class[top if slash else ""].append(entry)
    below = (folder[len(root) :] for folder in survey.listing.folders if folder.startswith(root))
    folders = {each for each in below if "/" not in each and _may_be_class(survey, root, each)}
    classes = sorted(set(by_class) - {""} if shared_root else folders) if set(by_class) - {""} else []
    if empty := [label for label in classes if label not in by_class and not survey.listing.hides(root + label)]:
        message = f"These class folders hold no images, but take a label all the same: {some(empty)}."
        survey.report(Code.ODDITY, message, split=name, file=root + empty[0])
    if classes and "" in by_class:
        survey.stray(by_class.pop(""), "lies outside the class folders")
    labels = {label: index for index, label in enumerate(classes)}
    shards = (shard for label, files in by_class.items() for shard in buckets(files, labels.get(label)))
    return SplitPlan(name, tuple(shards), classes=tuple(classes))


def _compare_classes(survey: Survey, splits: Sequence[SplitPlan]) -> None:
    if not splits:
        return
    first = next((split for split in splits if split.name == "train"), splits[0])
    for split in splits:
        sides = (
            (one.name, sorted(set(one.classes) - set(other.classes))) for one, other in ((first, split), (split, first))
        )
        if differences := "; ".join(f"only {name} has {some(extra)}" for name, extra in sides if extra):
            message = (
                f"The class folders of {first.name} and {split.name} differ, so labels would shift: {differences}."
            )
            survey.report(Code.CLASSES_MISMATCH, message, "Make them equal, or set `classes: independent`.")
