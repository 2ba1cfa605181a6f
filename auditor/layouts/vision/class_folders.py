"""[split/]class/file. Loaders number the class folders in sorted order."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from auditor.core import names
from auditor.core.globs import fixed_start
from auditor.core.listing import Entries
from auditor.core.options import options_from
from auditor.core.packed import column
from auditor.core.plan import Entry, Plan, SplitPlan
from auditor.core.side_files import SYSTEM_FOLDERS
from auditor.core.spec import SplitSpec
from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.plan import feeds, partners, patterns, placement, splitting
from auditor.plan.buckets import MOST_BYTES, buckets
from auditor.plan.layout import Layout
from auditor.plan.survey import Survey
from auditor.readers.media.types import ClassOptions

_NO_CLASSES = ("__MACOSX", ".cache", ".dvc")  # at the top of a dataset
_WRAPPER = re.compile(r"images?|imgs?|unknown|unlabell?ed", re.I)
_OF_IMAGES = re.compile(r"(images?|imgs?)([-_]?\d+)?", re.I)

Rooted = dict[str, tuple[str, Sequence[Entry]]]
"""For each split: the folder that holds its classes, with a final slash or empty, and its files."""


def split_folders(images: Sequence[Entry], declared: Sequence[str], root: str = "") -> Rooted | None:
    tops = by_top_folder(root, images)
    tops.pop("", None)
    named = {top: token[0] for top in tops if (token := names.split_token(top, declared))}
    nested = {top for top, own in tops.items() if any(each.count("/", len(root)) > 1 for each in own.column("name"))}
    if not named:
        return split_folders(images, declared, f"{root}{nested.pop()}/") if len(tops) == len(nested) == 1 else None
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


def splits_of(survey: Survey, matched: patterns.Splits, rest: Sequence[Entry]) -> list[SplitPlan]:
    found = split_folders(rest, survey.words) if rest else {}
    if found is None and not any("/" in name for name in column(rest, "name")):
        found = {name: ("", entries) for name, entries in splitting.of_single_records(survey, rest).items()}
    elif found is None:
        found = {patterns.sole_split(survey): ("", rest)}
    rooted = with_patterns(survey, matched, {name: _unwrapped(*each) for name, each in found.items()}, rest)
    roots = [root for root, _ in rooted.values()]
    classes = {name: _classes(survey, root, own, roots.count(root) > 1) for name, (root, own) in rooted.items()}
    if _are_only_folders(survey, rooted, classes):
        classes = {name: [] for name in rooted}
    splits = [
        _under_dates(survey, name, root, entries) or labelled(survey, name, root, entries, classes[name])
        for name, (root, entries) in rooted.items()
    ]
    compare(survey, splits)
    return splits


def _unwrapped(root: str, entries: Sequence[Entry]) -> tuple[str, Sequence[Entry]]:
    """Goes into a split's only folder, if that is no class: train/train as archives unpack, or test/images."""
    top = next(_top_folders(len(root), column(entries[:1], "name")), "")
    is_wrapper = top.lower() == names.base(root[:-1]).lower() or _WRAPPER.fullmatch(top)
    is_alone = root and is_wrapper and all(name.startswith(f"{root}{top}/") for name in column(entries, "name"))
    return f"{root}{top}/" if is_alone else root, entries


def _under_dates(survey: Survey, name: str, root: str, entries: Sequence[Entry]) -> SplitPlan | None:
    if not (survey.spec.feed and feeds.has_dated_folders(root, entries)):
        return None
    by_class = feeds.classes_under_dates(entries, survey.spec.feed)
    shards = (shard for label, files in enumerate(by_class.values()) for shard in buckets(files, label))
    return SplitPlan(name, tuple(shards), classes=tuple(by_class)) if by_class else None


def _are_only_folders(survey: Survey, rooted: Rooted, classes: Mapping[str, Sequence[str]]) -> bool:
    """Whether the subfolders are not classes, because the labels are clearly elsewhere."""
    held = [set(each) for each in classes.values() if each]
    if not held:
        return False
    for name, (root, entries) in rooted.items():
        if classes[name] and _has_table(survey, f"{root}metadata") and "" in by_top_folder(root, entries):
            return True
    if all(each == held[0] for each in held) or options_from(ClassOptions, survey.spec.settings).classes != "shared":
        return False
    tops = {root: by_top_folder(root, entries).keys() for root, entries in rooted.values()}
    if all(_OF_IMAGES.fullmatch(top) for own in tops.values() for top in own):  # KITTI's image_2, beside label_2
        return True
    if not set.intersection(*held) and any(each.endings[0].endswith("/") for each in partners.links_of(survey)):
        return True  # clips, each with a file of labels for its frames
    have_tables = all(_has_table(survey, root[:-1]) or _has_table(survey, f"{root}metadata") for root in tops)
    return have_tables and not set.intersection(*held)  # CheXpert's patients


def _has_table(survey: Survey, stem: str) -> bool:
    return any(f"{stem}.{ending}" in survey.files for ending in ("csv", "tsv", "jsonl"))


def with_patterns(survey: Survey, matched: patterns.Splits, found: Rooted, rest: Sequence[Entry]) -> Rooted:
    """Joins the splits that were found among the rest to those that patterns made. Notes what is left over."""
    roots = tuple(root for root, _ in found.values())
    if found and "" not in roots and sum(len(own) for _, own in found.values()) < len(rest):
        entries = Entries.of(rest)
        survey.stray(entries.where(not name.startswith(roots) for name in entries.column("name")), patterns.IN_NO_SPLIT)
    survey.stray((entry for name in matched for entry in found.get(name, ("", []))[1]), patterns.IN_NO_SPLIT)
    return found | {name: (_root_of(survey.declared[name]), entries) for name, entries in matched.items()}


def folders_under(survey: Survey, root: str) -> set[str]:
    """The folders under the root that loaders would take for classes."""
    below = (folder[len(root) :] for folder in survey.listing.folders if folder.startswith(root))
    return {each for each in below if "/" not in each and _may_be_class(survey, root, each)}


def _may_be_class(survey: Survey, root: str, folder: str) -> bool:
    ignored = survey.selection.excludes(f"{root}{folder}/")
    return not (ignored or folder in SYSTEM_FOLDERS or root + folder in _NO_CLASSES)


def by_top_folder(root: str, files: Sequence[Entry]) -> dict[str, Entries]:
    """Groups files by their first folder under the root. Files in the root itself are under ""."""
    entries = Entries.of(files)
    return entries.grouped(_top_folders(len(root), entries.column("name")))


def _top_folders(start: int, files: Iterable[str]) -> Iterator[str]:
    prefix, top = "\0", ""
    for name in files:
        if not name.startswith(prefix):  # a folder's files come in one long run
            end = name.find("/", start)
            prefix, top = (name[: end + 1], name[start:end]) if end >= 0 else ("\0", "")
        yield top


def _classes(survey: Survey, root: str, entries: Sequence[Entry], shared_root: bool) -> list[str]:
    if not any("/" in entry.name[len(root) :] for entry in entries):
        return []
    if survey.spec.feed and feeds.has_dated_folders(root, entries):
        return []
    return sorted(by_top_folder(root, entries).keys() - {""} if shared_root else folders_under(survey, root))


def labelled(
    survey: Survey, name: str, root: str, entries: Sequence[Entry], classes: Sequence[str], most_bytes: int = MOST_BYTES
) -> SplitPlan:
    by_class = by_top_folder(root, entries) if classes else {"": Entries.of(entries)}
    empty = [label for label in classes if label not in by_class and not survey.listing.hides(root + label)]
    if empty and not all(_OF_IMAGES.fullmatch(top) for top in by_class if top):  # such as images/ beside meta/
        message = f"These class folders hold no records, but take a label all the same: {some(empty)}."
        survey.report(Code.ODDITY, message, split=name, file=root + empty[0])
    if classes and "" in by_class:
        survey.stray(by_class.pop(""), "lies outside the class folders")
    labels = {label: index for index, label in enumerate(classes)}
    shards = (
        shard for label, files in by_class.items() for shard in buckets(files, labels.get(label), most_bytes=most_bytes)
    )
    return SplitPlan(name, tuple(shards), classes=tuple(classes))


def compare(survey: Survey, splits: Sequence[SplitPlan]) -> None:
    splits = [split for split in splits if split.classes]
    if not splits or options_from(ClassOptions, survey.spec.settings).classes != "shared":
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


class ImageFolderLayout(Layout):
    name = "imagefolder"

    def plan(self, survey: Survey) -> Plan:
        return placement.layout_of(survey, splits_of(survey, *placement.own_files(survey, self.file_type(survey))))
