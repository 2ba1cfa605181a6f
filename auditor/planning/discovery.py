"""Finds the datasets under a root, so that each file belongs to one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from auditor.model import side_files
from auditor.model.plan import Entry, Listing
from auditor.model.reach import Reach
from auditor.model.spec import DatasetSpec
from auditor.model.stamps import dating_of
from auditor.model.text import plural
from auditor.model.vocabulary import BYTES_ONLY
from auditor.planning import choosing, detection, hub_cache, hub_card, manifests, names, recording_folders
from auditor.planning.file_types import FileType, Kinds
from auditor.planning.format import Format
from auditor.planning.known_formats import KnownFormats
from auditor.planning.survey import Survey
from auditor.storage.locations import tree_at
from auditor.storage.tree import Progress

_ALL_SUBFOLDERS = "/*/**"
_LABELS = re.compile(
    r"label|annot|meta|caption|class|categor|split|mask|transcri|vocab|synset|attrib|bbox|truth|imagesets|submission|"
    r"(^|[\W_])(gt|list)([\W_]|$)",
    re.I,
)
_PART = re.compile(
    r"(.*[-_])?(images?|imgs?|jpe?g(images)?|png|frames|audios?|wavs?|clips|videos?|data|shards|masks?)([-_].*|\d*)",
    re.I,
)
_MONTH = re.compile(r"20\d\d[-_](0[1-9]|1[0-2])")
_FEW_SCRATCH_FILES = 10
_MOST_LOOSE_FILES = 100


class Found(NamedTuple):
    """`ignore` leaves out what belongs to other datasets. `scratch` is what `format: files` would not ignore itself."""

    name: str
    format: str | None = None
    ignore: tuple[str, ...] = ()
    scratch: tuple[str, ...] = ()
    manifest: str | None = None


@dataclass
class Discovered:
    """Names are relative to the root."""

    datasets: list[Found] = field(default_factory=list)
    unrecognised: list[tuple[str, str]] = field(default_factory=list)
    links: Mapping[str, str] = field(default_factory=dict)


class _Walker:
    def __init__(self, survey: Survey, formats: Sequence[Format]) -> None:
        self._survey, self._formats, listing = survey, formats, survey.listing
        self._has_metadata = cache(self._starts_a_dataset)
        self._files: dict[str, list[Entry]] = defaultdict(list)
        self._data: dict[str, list[Entry]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        self._kinds: dict[str, Kinds] = {}
        reach = Reach()
        unreadable = [name for name in listing.unreadable if reach.may_take_from(name)]
        self.found = Discovered(
            unrecognised=[(name, f"cannot be read: {listing.unreadable[name]}") for name in unreadable],
            links=listing.links,
        )
        for entry in listing.entries:
            self._files[names.folder(entry.name)].append(entry)
            if not reach.ignores(entry.name) and entry.kind != "special":
                self._data[names.folder(entry.name)].append(entry)
        for folder in listing.folders:
            if not side_files.working_folder(f"{folder}/"):
                self._children[names.folder(folder)].append(folder)

    def _own_kinds(self, folder: str) -> Kinds:
        if folder not in self._kinds:
            self._kinds[folder] = detection.kinds_of(self._survey, self._data[folder])
        return self._kinds[folder]

    def _below(self, folder: str) -> Iterator[str]:
        yield folder
        for child in self._children[folder]:
            yield from self._below(child)

    def _formats_below(self, folder: str) -> set[FileType]:
        return {kind for each in self._below(folder) for kind in self._own_kinds(each) if kind}

    def _starts_a_dataset(self, folder: str) -> bool:
        """Asks of the folder what the planner would ask."""
        survey = self._survey.of_folder(folder)
        claims = choosing.claims_on(survey, self._formats).values()
        return (
            any(each.marks_root for each in claims)
            or manifests.BAG in survey.files
            or hub_cache.is_repository(survey.listing)
            or bool(hub_card.front_matter(survey))
        )

    def _is_one_dataset(self, folder: str) -> bool:
        """Whether the subfolders are splits, classes, partitions or labels rather than datasets of their own."""
        children = [child for child in self._children[folder] if self._formats_below(child)]
        if not children or any(self._has_metadata(each) for each in self._below(folder)):
            return False
        data = [
            each for each in children if not (_are_tables(self._formats_below(each)) and _is_labels(each))
        ] or children
        own_names = [names.base(child) for child in data]
        if all("=" in name or name.isdigit() for name in own_names):
            return True
        if _are_dates(own_names) and len({frozenset(self._formats_below(each)) for each in data}) == 1:
            return True
        if self._are_parts_of_a_corpus(data):
            return True
        if 2 * sum(map(names.is_split, own_names)) > len(data) or self._has_labels_beside(folder, data):
            return True
        first, *others = ({kind for kind in self._own_kinds(child) if kind and not kind.traits.text} for child in data)
        is_one_kind = len(first) == 1 or (bool(first) and all(kind.traits.medium for kind in first))
        return is_one_kind and _are_media(first) and bool(others) and all(kinds == first for kinds in others)

    def _are_parts_of_a_corpus(self, folders: Sequence[str]) -> bool:
        """Sound and video come in splits with long names, and in numbered folders for speakers."""
        media = {kind.traits.medium for each in folders for kind in self._formats_below(each) if not kind.traits.text}
        if len(folders) < 2 or not media or not media <= {"audio", "video"}:
            return False
        own_names = [names.base(each) for each in folders]
        return all(map(recording_folders.names_a_split, own_names)) or len(set(map(names.family, own_names))) == 1

    def _has_labels_beside(self, folder: str, data: Sequence[str]) -> bool:
        own, formats = self._own_kinds(folder), set[FileType]().union(*map(self._formats_below, data))
        is_media = any(kind.traits.files_are_records for kind in formats)
        if any(kind and not (is_media and kind.traits.text) for kind in own):
            return False
        beside = [entry.name for entry in self._data[folder]]
        beside += [child for child in self._children[folder] if child not in data and self._holds_files(child)]
        if all(_PART.fullmatch(names.base(each)) or (is_media and _is_labels(each)) for each in data):
            return bool(beside) or (len(data) > 1 and _are_media(formats))
        return len(data) == 1 and any(_is_labels(name) or names.split_of(names.base(name), ()) for name in beside)

    def _holds_files(self, folder: str) -> bool:
        return any(self._data[each] for each in self._below(folder))

    def _scratch(self, folders: Sequence[str]) -> tuple[str, ...]:
        """Patterns for the logs and scripts among other files. Where they are most of the files, they are the data."""
        marks = [side_files.scratch_mark(entry.name) for each in folders for entry in self._files[each]]
        if sum(map(bool, marks)) > max(_FEW_SCRATCH_FILES, len(marks) // 2):
            return ()
        return tuple(sorted({f"*{mark}" for mark in marks if mark}))

    def _to_state(self, container: str | None) -> str | None:
        kind = self._survey.types.named(container)
        return None if kind and kind.may_be_another else container

    def _add(self, folder: str, container: str | None) -> None:
        scratch = self._scratch(list(self._below(folder)))
        if hub_cache.snapshots_in(self._survey.listing.inside(folder)):
            scratch = (*scratch, "/blobs")  # the snapshots' links lead to the same bytes
        container = self._to_state(container)
        is_bag = any(names.base(entry.name) == manifests.BAG for entry in self._files[folder])
        self.found.datasets.append(Found(folder, container, (), scratch, manifests.BAG if is_bag else None))
        if scratch or container != BYTES_ONLY:
            self._note_scratch(folder)

    def _note_scratch(self, folder: str) -> None:
        """Logs and scripts that outweigh the rest may be the data."""
        below = list(self._below(folder))
        scratch = [entry for each in below for entry in self._files[each] if side_files.scratch_mark(entry.name)]
        if sum(entry.size for entry in scratch) > sum(entry.size for each in below for entry in self._data[each]):
            largest = names.base(max(scratch, key=lambda entry: entry.size).name)
            what = f"{plural(len(scratch), 'file')} taken for logs, scripts or unfinished writes, such as {largest}"
            self.found.unrecognised.append((folder, f"{what}, left out. `guard` or `format: files` takes them in"))

    def visit(self, folder: str) -> None:
        if self._has_metadata(folder) or self._is_one_dataset(folder):
            self._add(folder, None)
            return
        kinds, inner = self._own_kinds(folder), list(self._below(folder))[1:]
        nested = any(self._has_metadata(each) or self._own_kinds(each).keys() - {None} for each in inner)
        if not nested and (container := _chosen(kinds)) and not self._are_unrelated(folder):
            self._add(folder, container)
        elif not nested and not kinds.keys() - {None} and (self._data[folder] or folder):
            if entries := [entry for each in self._below(folder) for entry in self._data[each]]:
                self._add(folder, BYTES_ONLY)
                self._unrecognised(folder, entries)
            else:
                self._note_scratch(folder)
        else:
            self._loose_files(folder, detection.each_by_itself(self._survey, self._data[folder]))
            self._visit_children(folder)

    def _are_unrelated(self, folder: str) -> bool:
        """As in a folder of downloads: files of several formats, of which no two have a name or a split in common."""
        if not 1 < len(self._data[folder]) <= _MOST_LOOSE_FILES:
            return False
        kinds = {kind: own for kind, own in detection.each_by_itself(self._survey, self._data[folder]).items() if kind}
        files = [names.base(entry.name) for own in kinds.values() for entry in own]
        are_apart = len({names.family(name).partition(".")[0] for name in files}) == len(files)
        are_parts = any(
            _is_labels(name) or _PART.fullmatch(names.stem(name)) or names.split_of(name, ()) for name in files
        )
        gave_way = not kinds.keys() <= self._own_kinds(folder).keys()
        return gave_way and are_apart and not are_parts and not any(kind.traits.files_are_records for kind in kinds)

    def _visit_children(self, folder: str) -> None:
        caches = {name: what for each in self._formats for name, what in each.caches.items()}
        for child in self._children[folder]:
            if names.base(child) in caches and any(map(self._has_metadata, self._children[folder])):
                self.found.unrecognised.append((child, f"{caches[names.base(child)]}, which is left out"))
            elif f"{child}/{hub_cache.SHARED_BLOBS}" in self._survey.files:
                self.found.unrecognised.append((child, "the hub cache's blobs, which its repositories' entries guard"))
            else:
                self.visit(child)

    def _unrecognised(self, folder: str, entries: Sequence[Entry]) -> None:
        what = f"{plural(len(entries), 'file')} of no one known format, such as {names.base(entries[0].name)}"
        self.found.unrecognised.append((folder, f"{what}; their entry guards the bytes alone"))

    def _claiming(self, folder: str, files: Kinds) -> str | None:
        """The format whose metadata is among these files of the folder."""
        own = {names.base(entry.name) for entries in files.values() for entry in entries}
        survey = self._survey.of_folder(folder)
        survey.listing = Listing(tuple(each for each in survey.listing.entries if each.name in own))
        return next(
            (each.name for each, claim in choosing.claims_on(survey, self._formats).items() if claim.sure), None
        )

    def _loose_files(self, folder: str, kinds: Kinds) -> None:
        """Files beside other datasets, or of several formats, are each a dataset. The rest form one together."""
        singles, rest = list[Found](), Kinds()
        for kind, entries in kinds.items():
            if (
                kind
                and not kind.traits.files_are_records
                and len({names.family(each.name) for each in entries}) == len(entries)
            ):
                singles += [Found(entry.name, self._to_state(kind.name)) for entry in entries]
            elif entries:
                rest[kind] = entries
        self.found.datasets += singles
        if rest:
            container = self._claiming(folder, rest) or _chosen(detection.settled(self._survey, rest))
            ignore = (_ALL_SUBFOLDERS, *(f"/{names.base(each.name)}" for each in singles))
            self.found.datasets.append(Found(folder, container or BYTES_ONLY, ignore, self._scratch([folder])))
            if not container:
                self._unrecognised(folder, [entry for entries in rest.values() for entry in entries])


def _are_dates(folders: Sequence[str]) -> bool:
    """Two may be versions of one dataset."""
    is_one_series = len(folders) > 2 and len(set(map(names.family, folders))) == 1
    return is_one_series and (dating_of(folders, 1) is not None or all(map(_MONTH.fullmatch, folders)))


def _are_tables(kinds: Iterable[FileType]) -> bool:
    return all(kind.traits.text for kind in kinds)


def _are_media(kinds: Iterable[FileType]) -> bool:
    return all(kind.traits.files_are_records for kind in kinds)


def _chosen(kinds: Kinds) -> str | None:
    choice = choosing.by_files(kinds)
    return choice.format if choice else None


def _is_labels(name: str) -> bool:
    return bool(_LABELS.search(names.base(name)))


def discover(root: str, formats: KnownFormats, progress: Progress) -> Discovered:
    tree = tree_at(root)
    listing = tree.list(progress)
    if listing.single_file:
        return Discovered([Found("")])
    walker = _Walker(
        Survey(DatasetSpec(root, root), tree, listing, progress, formats.file_types()), formats.candidates()
    )
    walker.visit("")
    return walker.found
