"""Finds the datasets under a root, so that each file belongs to one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from auditor.core import names, side_files
from auditor.core.file_selection import ALL_SUBFOLDERS, FileSelection
from auditor.core.plan import Entry
from auditor.core.text import plural
from auditor.plan import detection, hub_cache, hub_card, manifests, roles, working_folders
from auditor.plan.claims import claims_on
from auditor.plan.layout import Layout
from auditor.plan.subfolders import Subfolder, are_one_dataset, is_labels
from auditor.plan.survey import Survey
from auditor.readers.file_types import Typed

_FEW_SCRATCH_FILES = 10
_FILES_IN_A_SHAPE = 1000


class Found(NamedTuple):
    """A dataset. `ignore` excludes other datasets' files; `scratch`, the logs that `format: files` would include."""

    name: str
    ignore: tuple[str, ...] = ()
    scratch: tuple[str, ...] = ()
    manifest: str | None = None
    left_out: tuple[str, ...] = ()  # patterns for what lies inside it, and is registered, excluded or scratch space
    files: int = 0
    bytes: int = 0


@dataclass
class Discovered:
    """The result of discovery, with names relative to the root."""

    datasets: list[Found] = field(default_factory=list)
    unrecognised: list[tuple[str, str]] = field(default_factory=list)
    real_paths: Mapping[str, str] = field(default_factory=dict)  # of the root, its datasets, and the bounds' others
    taken: Mapping[str, str] = field(default_factory=dict)  # the registered path of each
    left_out: Mapping[str, str] = field(default_factory=dict)  # why


def folders_above(name: str) -> Iterator[str]:
    while name:
        yield (name := names.folder(name))


class Walker:
    def __init__(self, survey: Survey, formats: Sequence[Layout], registered: Collection[str]) -> None:
        self._around_entries = {above for name in registered for above in folders_above(name)}
        self._survey, self._formats, listing = survey, formats, survey.listing
        self._has_metadata, self._is_whole = cache(self._starts_a_dataset), cache(self._is_one_dataset)
        self._files: dict[str, list[Entry]] = defaultdict(list)
        self._data: dict[str, list[Entry]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        self._kinds: dict[str, Typed] = {}
        selection = FileSelection()
        unreadable = [name for name in listing.unreadable if selection.may_take_from(name)]
        self.found = Discovered(
            unrecognised=[(name, f"cannot be read: {listing.unreadable[name]}") for name in unreadable],
        )
        for entry in listing.entries:
            self._files[names.folder(entry.name)].append(entry)
            if not selection.ignores(entry.name) and entry.kind != "special":
                self._data[names.folder(entry.name)].append(entry)
        for folder in listing.folders:
            if not side_files.working_folder(f"{folder}/"):
                self._children[names.folder(folder)].append(folder)

    def _own_kinds(self, folder: str) -> Typed:
        if folder not in self._kinds:
            self._kinds[folder] = detection.types_of(self._survey, self._data[folder])
        return self._kinds[folder]

    def _below(self, folder: str) -> Iterator[str]:
        yield folder
        for child in self._children[folder]:
            yield from self._below(child)

    def _data_below(self, folder: str) -> Iterator[Entry]:
        return (entry for each in self._below(folder) for entry in self._data[each])

    def _subfolder(self, folder: str) -> Subfolder:
        own = names.base(folder)
        types = frozenset(kind for each in self._below(folder) for kind in self._own_kinds(each) if kind)
        files = list(islice(self._data_below(folder), _FILES_IN_A_SHAPE))
        shape = frozenset(names.family(each.name[len(folder) :].replace(own, "")) for each in files)
        are_tables = bool(types) and all(kind.traits.text for kind in types)
        names_media = are_tables and roles.name_media(self._survey, files)
        own_types = frozenset(filter(None, self._own_kinds(folder)))
        return Subfolder(own, types, own_types, shape, self._is_whole(folder), names_media)

    def _starts_a_dataset(self, folder: str) -> bool:
        """Whether metadata marks the folder as a dataset's root, by the same tests that the planner uses."""
        survey = self._survey.of_folder(folder)
        claims = claims_on(survey, self._formats).values()
        return (
            any(each.marks_root for each in claims)
            or manifests.BAG in survey.files
            or hub_cache.is_repository(survey.listing)
            or bool(hub_card.front_matter(survey))
        )

    def _is_one_dataset(self, folder: str) -> bool:
        if folder in self._around_entries:
            return False
        if self._has_metadata(folder):
            return True
        children = [each for each in self._children[folder] if any(self._data_below(each))]
        if not children:
            return not self._are_downloads(folder)
        if any(map(self._has_metadata, self._below(folder))):
            return False
        folders, own = list(map(self._subfolder, children)), [kind for kind in self._own_kinds(folder) if kind]
        if not (typed := [each for each in folders if each.types]):
            return bool(folder or self._data[folder]) or are_one_dataset(folders, (), is_root=True)
        beside = [
            *(names.base(each.name) for each in self._data[folder]),
            *(each.name for each in folders if not each.types),
        ]
        if own and all(is_labels(each.name) for each in typed):
            return True
        may_be_labels = all(kind.traits.text for kind in own)
        return are_one_dataset(typed, beside if may_be_labels else (), is_root=not folder)

    def _are_downloads(self, folder: str) -> bool:
        """Whether the folder holds several archives with unrelated names."""
        archives = [
            each.name for kind, own in self._own_kinds(folder).items() if kind and kind.is_archive for each in own
        ]
        families = {names.family(names.base(name)).partition(".")[0] for name in archives}
        are_parts = any(is_labels(name) or names.split_of(names.base(name), ()) for name in archives)
        return len(families) == len(archives) > 1 and not are_parts and len(set(map(names.extension, archives))) > 1

    def _holds_checkpoints(self, folder: str) -> bool:
        own = (*(each.name for each in self._files[folder]), *self._children[folder])
        return any(working_folders.is_checkpoint(names.base(each)) for each in own)

    def _is_of_training(self, folder: str) -> bool:
        if working_folders.is_of_training(names.base(folder)):
            return True
        if working_folders.may_be_of_training(names.base(folder)):
            return any(map(self._holds_checkpoints, self._below(folder)))
        if not self._holds_checkpoints(folder) or self._has_metadata(folder):
            return False
        with_data = (each for each in self._children[folder] if any(self._data_below(each)))
        has_only_a_model = all(working_folders.is_of_a_model(names.base(each.name)) for each in self._data[folder])
        return has_only_a_model and all(map(self._is_of_training, with_data))

    def _is_scratch(self, folder: str) -> bool:
        """A class or a variable may be called so too, and then looks like its neighbours."""
        if not working_folders.is_scratch(names.base(folder)) or any(map(self._has_metadata, folders_above(folder))):
            return False
        own, parent = self._subfolder(folder), names.folder(folder)
        others = (self._subfolder(each) for each in self._children[parent] if each != folder)
        alike = [each for each in others if each.types == own.types and not names.is_split(each.name)]
        return not (alike and (self._is_whole(parent) or (parent and any(each.shape == own.shape for each in alike))))

    def _why_left_out(self, folder: str) -> str | None:
        if folder in self._around_entries:
            return None
        inside = (each.name[len(folder) + 1 :] for each in self._data_below(folder))
        if any(self._data_below(folder)) and all(map(working_folders.is_stored_by_dvc, inside)):
            return "a cache or remote of DVC"
        if self._is_of_training(folder):
            return "the output of training"
        return "scratch space" if self._is_scratch(folder) else None

    def working_folders(self, folder: str) -> Iterator[tuple[str, str]]:
        for child in self._children[folder]:
            yield from [(child, why)] if (why := self._why_left_out(child)) else self.working_folders(child)

    def _found(self, name: str, entries: Iterable[Entry], **keys: Any) -> None:
        sizes = [each.size for each in entries]
        self.found.datasets.append(Found(name, **keys, files=len(sizes), bytes=sum(sizes)))

    def _scratch(self, folders: Sequence[str]) -> tuple[str, ...]:
        """Patterns for the logs and scripts among other files. Where they are most of the files, they are the data."""
        marks = [side_files.scratch_mark(entry.name) for each in folders for entry in self._files[each]]
        if sum(map(bool, marks)) > max(_FEW_SCRATCH_FILES, len(marks) // 2):
            return ()
        return tuple(sorted({f"*{mark}" for mark in marks if mark}))

    def _add(self, folder: str) -> None:
        scratch = self._scratch(list(self._below(folder)))
        if hub_cache.snapshots_in(self._survey.listing.inside(folder)):
            scratch = (*scratch, "/blobs")  # the snapshots' links lead to the same bytes
        is_bag = any(names.base(entry.name) == manifests.BAG for entry in self._files[folder])
        if self._has_metadata(folder) or any(self._data_below(folder)):
            self._found(folder, self._data_below(folder), scratch=scratch, manifest=manifests.BAG if is_bag else None)
        self._note_scratch(folder)

    def _note_scratch(self, folder: str) -> None:
        """Reports skipped logs and scripts if they outweigh the rest, since they may be the data."""
        below = list(self._below(folder))
        scratch = [entry for each in below for entry in self._files[each] if side_files.scratch_mark(entry.name)]
        if sum(entry.size for entry in scratch) > sum(entry.size for each in below for entry in self._data[each]):
            largest = names.base(max(scratch, key=lambda entry: entry.size).name)
            what = f"{plural(len(scratch), 'file')} taken for logs, scripts or unfinished writes, such as {largest}"
            self.found.unrecognised.append((folder, f"{what}, left out. `guard` or `format: files` takes them in"))

    def visit(self, folder: str) -> None:
        is_empty_root = not (folder or self._has_metadata(folder) or any(self._data_below(folder)))
        if self._is_whole(folder) and not is_empty_root:
            self._add(folder)
        else:
            self._loose_files(folder)
            self._visit_children(folder)

    def _visit_children(self, folder: str) -> None:
        caches = {name: what for each in self._formats for name, what in each.caches.items()}
        for child in self._children[folder]:
            if names.base(child) in caches and any(map(self._has_metadata, self._children[folder])):
                self.found.unrecognised.append((child, f"{caches[names.base(child)]}, which is left out"))
            elif f"{child}/{hub_cache.SHARED_BLOBS}" in self._survey.files:
                self.found.unrecognised.append((child, "the hub cache's blobs, which its repositories' entries guard"))
            else:
                self.visit(child)

    def _loose_files(self, folder: str) -> None:
        """Makes a dataset of each table that lies beside other datasets, and one more of the remaining files."""
        singles = {
            entry.name: entry
            for kind, entries in self._own_kinds(folder).items()
            if kind and not kind.traits.files_are_records
            if len({names.family(each.name) for each in entries}) == len(entries)
            for entry in entries
        }
        for name, entry in singles.items():
            self._found(name, [entry])
        if len(singles) < len(self._data[folder]):
            ignore = (ALL_SUBFOLDERS, *(f"/{names.base(each)}" for each in singles))
            rest = (each for each in self._data[folder] if each.name not in singles)
            self._found(folder, rest, ignore=ignore, scratch=self._scratch([folder]))
