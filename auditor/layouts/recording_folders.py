"""Splits and classes of sound and video. A folder is as likely a speaker, a chapter or a day as it is a class."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from auditor.core import names
from auditor.core.plan import Entry, Plan
from auditor.layouts.vision import class_folders
from auditor.layouts.vision.class_folders import Rooted
from auditor.plan import patterns, placement, splitting
from auditor.plan.layout import Layout
from auditor.plan.survey import Survey

_BUCKET_BYTES = 16 << 20  # recordings decode slowly, and smaller buckets spread better over workers
_PARTITION = re.compile(r"=|^(fold|part|shard)[-_ ]?\d+$|\d{4}[-_]?[01]\d[-_]?[0-3]\d|\d{4}-[01]\d")


def _by_folders(survey: Survey, entries: Sequence[Entry]) -> Rooted:
    """Splits from folder names. Beside train-clean-100 and train-other-500, dev-clean keeps its whole name too."""
    root = _innermost("", entries)
    tops = class_folders.by_top_folder(root, entries)
    if (
        len(tops) > 1
        and all(map(names.names_a_split, tops))
        and not all(names.split_token(each, survey.words) for each in tops)
    ):
        return _as_declared(survey, {top: (f"{root}{top}/", files) for top, files in tops.items()})
    found = class_folders.split_folders(entries, survey.words) or {}
    folders = {name: names.base(root.rstrip("/")) for name, (root, _) in found.items()}
    words = [token[0] for each in folders.values() if (token := names.split_token(each, ()))]
    if len(set(words)) == len(words):
        return found
    return _as_declared(
        survey, {name if name in survey.declared else folders[name]: place for name, place in found.items()}
    )


def _as_declared(survey: Survey, rooted: Rooted) -> Rooted:
    """Merges folders into the declared splits: `train` takes every folder whose name has that word."""
    joined = Rooted()
    for name, (root, entries) in rooted.items():
        token = names.split_token(name, survey.words)
        split = token[0] if token and token[0] in survey.declared else name
        earlier_root, earlier = joined.get(split, (root, []))
        shared = "".join(os.path.commonprefix([earlier_root, root]).rpartition("/")[:2])
        joined[split] = shared, [*earlier, *entries]
    return joined


def _by_names(survey: Survey, entries: Sequence[Entry]) -> Rooted:
    if not entries:
        return {}
    folders = _direct_folders(_innermost("", entries), entries)
    words = [token[0] for each in folders if (token := names.split_token(each, survey.words))]
    if len(set(words)) == 1 and (len(words) == 1 or len(words) < len(folders)):  # `train_whistle` is a class
        return {patterns.sole_split(survey): ("", list(entries))}
    return {name: ("", files) for name, files in splitting.of_single_records(survey, entries).items()}


def _innermost(root: str, entries: Sequence[Entry]) -> str:
    """Goes down through folders that hold one folder of folders, and nothing else."""
    while entries:
        inner = f"{root}{entries[0].name[len(root) :].partition('/')[0]}/"
        if not all(each.name.startswith(inner) and "/" in each.name[len(inner) :] for each in entries):
            break
        root = inner
    return root


def _direct_folders(root: str, entries: Sequence[Entry]) -> set[str]:
    """The folders right under the root, if most files lie directly in them."""
    parents = Counter(names.folder(each.name[len(root) :]) for each in entries)
    direct = sum(count for parent, count in parents.items() if parent and "/" not in parent)
    return {parent.partition("/")[0] for parent in parents if parent} if 2 * direct > len(entries) else set()


def _classes(survey: Survey, rooted: Rooted) -> dict[str, list[str]]:
    """Each split's classes: its folders, if there are several and splits share some. Speakers are never shared."""
    held = {name: folders for name, place in rooted.items() if (folders := _direct_folders(*place))}
    every = Counter(folder for folders in held.values() for folder in folders)
    are_apart = len(held) > 1 and max(every.values()) == 1
    if are_apart or all(_PARTITION.search(each) or names.names_a_split(each) for each in every):
        return {}
    roots = [root for root, _ in rooted.values()]
    for name, folders in held.items():
        if roots.count(root := rooted[name][0]) == 1:
            folders |= _emptied(survey, root)
    if all(len(folders) < 2 for folders in held.values()):
        return {}
    return {name: sorted(folders) for name, folders in held.items()}


def _emptied(survey: Survey, root: str) -> set[str]:
    """The empty folders, which count as classes that lost their files. A folder of transcripts does not."""
    return {
        folder
        for folder in class_folders.folders_under(survey, root)
        if all(survey.selection.ignores(each.name) for each in survey.inside(root + folder))
    }


class RecordingLayout(Layout):
    def __init__(self, name: str) -> None:
        self.name = name

    def plan(self, survey: Survey) -> Plan:
        matched, rest = placement.own_files(survey, self.file_type(survey))
        found = _by_folders(survey, rest) or _by_names(survey, rest)
        joined = class_folders.with_patterns(survey, matched, found, rest).items()
        rooted = {name: (_innermost(root, entries), entries) for name, (root, entries) in joined}
        classes = _classes(survey, rooted)
        splits = [
            class_folders.labelled(survey, name, root, entries, classes.get(name, []), _BUCKET_BYTES)
            for name, (root, entries) in rooted.items()
        ]
        class_folders.compare(survey, splits)
        return placement.layout_of(survey, splits)
