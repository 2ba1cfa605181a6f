"""What the formats of images with label files share."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

from auditor.core import names
from auditor.core.globs import matcher
from auditor.core.labels import IGNORED, MASKS, Labels, Masks, StatedSize
from auditor.core.plan import Entry, Plan, Shard, SplitPlan
from auditor.core.splits import is_training
from auditor.core.text import file_name, plural
from auditor.core.traits import Traits
from auditor.core.vocabulary import Code, Severity
from auditor.plan import patterns
from auditor.plan.buckets import buckets
from auditor.plan.layout import Claim, Format
from auditor.plan.survey import Survey
from auditor.readers.codecs.kinds import medium_of_file
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.media.types import ClassOptions
from auditor.readers.text import encodings

T = TypeVar("T")
Splits = dict[str, list[Entry]]
_MOST_WRAPPERS = 3
_YEAR = re.compile(r"[-_]?(19|20)\d\d")
_TRAINING_OUTPUT = re.compile(r"(^|/)runs/(detect|segment|pose|obb|classify)$")
_PART = re.compile(
    r"(jpeg|png)?[-_]?(images?|imgs?)|labels?|annot\w*|anns?|data|jsons?|xmls?|coco|default|obj(_\w+_data)?", re.I
)
_BACKGROUND = re.compile(r"background|\bbg\b|unlabel|void", re.I)
_CLASS_LISTS = ("labelmap.txt", "labels.txt", "label_list.txt", "classes.txt", "class_names.txt")


class ClassList(NamedTuple):
    file: str | None = None
    classes: tuple[str, ...] = ()


class Paired(NamedTuple):
    """A mask or a depth map, with its image."""

    file: Entry
    image: Entry
    split: str


class LabelledImages(Format):
    """A format of images with label files. The image reader reads the records, and `read` the labels."""

    traits = Traits(files_are_records=True, medium="image")
    options = ClassOptions
    follows_label_links = True

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        """The claim for a dataset at `root`, which is empty or a folder with its final slash."""
        raise NotImplementedError

    def claim(self, survey: Survey) -> Claim | None:
        if survey.spec.format is None and survey.selection.patterns:  # the entry's patterns define the splits
            return None
        for root in roots(survey):
            if claim := self.found_at(survey, root):
                return claim._replace(marks_root=not root and not self._is_nested(survey, claim))
        return None

    def root_of(self, survey: Survey) -> str:
        return next((each for each in roots(survey) if self.found_at(survey, each)), "")

    def _is_nested(self, survey: Survey, claim: Claim) -> bool:
        """Whether the labels are of a dataset in a subfolder, even one named like a part: `coco`, `data`, `test`."""
        top, slash, _ = claim.sign.partition("/")
        others = [each for each in survey.listing.folders if "/" not in each and each != top]
        if not slash or (names.split_token(top, ()) and (not others or any(map(is_part, others)))):
            return False
        inner = self.found_at(survey.of_folder(top), "")
        return inner is not None


def roots(survey: Survey) -> Iterator[str]:
    """The path, and the folders that merely wrap a dataset, as an unpacked archive's does."""
    root = ""
    for _ in range(_MOST_WRAPPERS):
        yield root
        inner = (each for each in survey.listing.folders if each.startswith(root) and "/" not in each[len(root) :])
        if len(folders := [each for each in inner if _may_hold_data(survey, each)]) != 1:
            return
        root = f"{folders[0]}/"


def _may_hold_data(survey: Survey, folder: str) -> bool:
    """Whether a folder has a file that is not ignored, or is empty and so may have lost its data."""
    inside = (each.name for each in survey.inside(folder) or [Entry(f"{folder}/file")])
    return not all(map(survey.selection.ignores, inside))


def is_part(folder: str) -> bool:
    """Whether every folder on this path is named as the parts of one dataset are, and not as datasets or classes."""
    return all(_PART.fullmatch(each) or names.split_token(each, ()) for each in folder.split("/") if each)


def is_image(name: str) -> bool:
    return medium_of_file(name) == "image"


def images_of(survey: Survey) -> list[Entry]:
    outputs = tuple(f"{each}/" for each in training_outputs(survey))
    return [entry for entry in survey.images if not entry.name.startswith(outputs)]


def training_outputs(survey: Survey) -> list[str]:
    """The folders into which Ultralytics writes plots, predictions and weights."""
    return [each for each in survey.listing.folders if _TRAINING_OUTPUT.search(each)]


def spread(items: Sequence[T], count: int) -> Sequence[T]:
    return items[:: len(items) // count + 1]


def decoded(data: bytes) -> str:
    """Decodes text. Bytes that are not UTF-8 are escaped as they are in file names."""
    encoding = encodings.by_mark(data)
    return data.decode(encoding or encodings.UTF8, "replace" if encoding else "surrogateescape")


def head_of(survey: Survey, entry: Entry, size: int) -> str:
    return decoded(survey.head(entry.name, size))


def bytes_of(survey: Survey, name: str) -> bytes | None:
    """A metadata file that the layout needs, or None after reporting why it is unusable."""
    if name not in survey.files:
        survey.missing(name, "the format", None)
    elif (data := survey.read(name)) and (damage := impostor(data[:HEAD_BYTES])):
        survey.report(damage.code, f"{name} {damage.what}", damage.advice, file=name)
    else:
        return data
    return None


def text_of(survey: Survey, name: str) -> str | None:
    text = None if (data := bytes_of(survey, name)) is None else decoded(data)
    if text and "\0" in text:
        survey.invalid(name, "has NUL bytes, as a zeroed block has")
        return None
    return text


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    lines = enumerate(map(str.strip, re.split(r"\r\n?|\n", text.rstrip("\x1a"))), 1)
    return [(number, line) for number, line in lines if line]


def as_declared(survey: Survey, split: str) -> str:
    """The entry's own name for a split, such as `validation` for `val`."""
    alike = [each for each in survey.declared if names.meaning_of(each) == names.meaning_of(split)]
    return alike[0] if len(alike) == 1 else split


def split_namer(survey: Survey, paths: Iterable[str]) -> Callable[[str], str | None]:
    """Gives the split that a path names. The year stays where train2014 lies beside train2017."""

    def parts(path: str) -> tuple[str, str] | None:
        for part in path.split("/"):
            if token := names.split_token(part, survey.words):
                year = _YEAR.match(part, part.rfind(token[1]) + len(token[1]))
                return token[0], year[0] if year else ""
        return None

    known, years = {path: parts(path) for path in paths}, defaultdict[str, set[str]](set)
    for word, year in filter(None, known.values()):
        years[word] |= {year} - {""}

    def name_of(path: str) -> str | None:
        if not (found := known[path] if path in known else parts(path)):
            return None
        word, year = found
        return word + year if len(years[word]) > 1 and word not in survey.declared else as_declared(survey, word)

    return name_of


def by_folders(survey: Survey, images: Iterable[Entry]) -> Splits:
    """Groups images into splits by folder. If no folder names a split they form one; else the unnamed are left out."""
    folders = defaultdict(list)
    for entry in images:
        folders[names.folder(entry.name)].append(entry)
    name_of, splits = split_namer(survey, folders), defaultdict[str, list[Entry]](list)
    for folder, entries in folders.items():
        splits[name_of(folder) or ""] += entries
    unnamed = splits.pop("", [])
    return dict(splits) if splits or not unnamed else {patterns.sole_split(survey): unnamed}


def with_patterns(survey: Survey, splits: Splits, images: Sequence[Entry]) -> Splits:
    """Applies the entry's `files` patterns, which override the splits that the labels give."""
    chosen = {
        name: matched
        for name, split in survey.declared.items()
        if split.files and (matched := [each for each in images if matcher(split.files).fullmatch(each.name)])
    }
    taken = {entry for entries in chosen.values() for entry in entries}
    rest = {name: [each for each in own if each not in taken] for name, own in splits.items()} if taken else splits
    return {
        name: own for name, own in (rest | chosen).items() if name in survey.declared or not survey.selection.closed
    }


def without_copies(splits: Mapping[str, list[T]], doubtful: Iterable[str]) -> dict[str, list[T]]:
    """Drops each `doubtful` split, such as trainval, that only repeats the items of the others."""
    kept = dict(splits)
    for name in sorted(set(doubtful) & splits.keys(), key=lambda name: (len(splits[name]), name)):
        elsewhere = {entry for other, entries in kept.items() if other != name for entry in entries}
        if elsewhere and elsewhere.issuperset(kept[name]):
            del kept[name]
    return kept


def report_absent(survey: Survey, absent: Iterable[tuple[str, str]], split: str | None) -> None:
    """Reports missing files, given as pairs of a name and what refers to it."""
    for name, why in absent:
        if not (survey.listing.hides(name) or survey.selection.excludes(name)):
            message = f"{file_name(name)} is missing, although {why}."
            survey.report(Code.FILE_MISSING, message, "Restore it from a good copy.", split=split, file=name)


def report_unlabelled(
    survey: Survey, split: str, images: Sequence[Entry], lack: str, place: str, *, needed: bool = False
) -> None:
    """Reports images without labels: an error in a training split or if loading `needed` them, else a warning."""
    if not (survey.listing.hides(place) or survey.selection.excludes(place)):
        message = f"The split has {plural(len(images), 'image')}, such as {images[0].name}, but {lack}."
        severity = Severity.ERROR if needed or is_training(split) else Severity.WARNING
        advice = "Restore the labels, or list the images under `ignore`."
        survey.report(Code.FILE_MISSING, message, advice, split=split, file=place, severity=severity)


def by_splits(described: Iterable[tuple[Entry, str]], reader: str = "") -> Iterator[Shard]:
    """Buckets label files by the splits that they describe. Each file is in exactly one bucket."""
    owners: dict[Entry, tuple[str, ...]] = {}
    for entry, split in described:
        if split not in (known := owners.get(entry, ())):
            owners[entry] = (*known, split)
    groups = defaultdict(list)
    for entry, splits in owners.items():
        groups[splits].append(entry)
    for splits, entries in groups.items():
        yield from (replace(shard, splits=splits) for shard in buckets(sorted(entries), reader=reader))


def mask_shards(masks: Iterable[tuple[Entry, str]], reader: str) -> Iterator[Shard]:
    return (replace(shard, context=MASKS) for shard in by_splits(masks, reader))


def masks_of(masks: Iterable[tuple[str, str | None]], listed: ClassList, *, is_whole: bool = False) -> Masks:
    """Unless the list `is_whole`, or names the background, that may come before it."""
    if not listed.classes:
        return Masks(dict(masks))
    count = len(listed.classes) + (not is_whole and not _BACKGROUND.search(listed.classes[0]))
    return Masks(dict(masks), listed.file, (*range(count), *IGNORED))


def class_list_in(survey: Survey, home: str) -> ClassList:
    """The class list's file and names. CVAT and Datumaro write a line of `name:colour:parts:actions` per class."""
    files = (home + each for each in _CLASS_LISTS if home + each in survey.files)
    if not (name := next((each for each in files if not survey.selection.ignores(each)), None)):
        return ClassList()
    lines = (line for _, line in numbered_lines(text_of(survey, name) or ""))
    listed = (line.rsplit(":", 3)[0] if name.endswith("labelmap.txt") else line for line in lines if line[0] != "#")
    return ClassList(name, tuple(listed))


def label_shards(pairs: Sequence[Paired], rules: Any = None) -> Iterator[Shard]:
    """Buckets label files. A shard's context is the `rules` for its reader, and the name of each file's image."""
    image_of = {each.file.name: each.image.name for each in pairs}
    for shard in by_splits((each.file, each.split) for each in pairs):
        yield replace(shard, context=(rules, {each.name: image_of[each.name] for each in shard.files}))


def image_reader(survey: Survey) -> str:
    return survey.types.of_medium("image").name


def layout_of(
    survey: Survey,
    splits: Mapping[str, Sequence[Entry]],
    labels: Labels,
    *,
    label_files: Iterable[Shard] = (),
    masks: Sequence[Paired] = (),
    extras: Iterable[Shard] = (),
    others_are: str = patterns.IN_NO_SPLIT,
) -> Plan:
    """Builds the plan. A mask must have its image's size. Images outside splits, `masks` and `extras` are strays."""
    extras = (*extras, *mask_shards(((each.file, each.split) for each in masks), image_reader(survey)))
    sizes = (StatedSize(mask.name, "", image.name, split) for mask, image, split in masks)
    labels = replace(labels, sizes=[*labels.sizes, *sizes])
    members = {name: set(entries) for name, entries in splits.items()}
    placed = set[Entry]().union(*members.values(), *(shard.files for shard in extras))
    survey.stray((entry for entry in images_of(survey) if entry not in placed), others_are)
    for one, other in combinations(members, 2):
        if is_training(one) != is_training(other) and (shared := members[one] & members[other]):
            message = f"{one} and {other} have {plural(len(shared), 'image')} in common, such as {min(shared).name}."
            survey.report(Code.SPLIT_OVERLAP, message, "Scores on them say nothing of unseen data.")
    survey.skipped += training_outputs(survey)
    plans = tuple(SplitPlan(name, tuple(buckets(sorted(own)))) for name, own in members.items())
    return Plan(plans, image_reader(survey), strays=extras, supporting=tuple(label_files), labels=labels)
