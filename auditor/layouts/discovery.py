"""Finds the folders under a root that are datasets."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from auditor.layouts import detect, huggingface, names, tfds
from auditor.layouts.survey import NoPlan, Survey
from auditor.model.plan import Entry, Listing
from auditor.model.spec import DatasetSpec
from auditor.model.vocabulary import Format
from auditor.storage.tree import Progress, tree_at


@dataclass
class Discovered:
    """Names are relative to the root."""

    datasets: list[tuple[str, Format | None]] = field(default_factory=list)
    unrecognised: list[tuple[str, str]] = field(default_factory=list)


class _Walker:
    def __init__(self, root: str, listing: Listing, progress: Progress) -> None:
        self._survey = Survey(DatasetSpec(root, root), tree_at(root), listing, progress)
        self._files: dict[str, list[Entry]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        self._kinds: dict[str, detect.Kinds] = {}
        self.found = Discovered(
            unrecognised=[(name, f"cannot be read: {why}") for name, why in listing.unreadable.items()]
        )
        for entry in listing.entries:
            self._files[names.folder(entry.name)].append(entry)
        for folder in listing.folders:
            if not names.in_working_folder(f"{folder}/"):
                self._children[names.folder(folder)].append(folder)

    def _own_kinds(self, folder: str) -> detect.Kinds:
        if folder not in self._kinds:
            data = (entry for entry in self._files[folder] if not names.is_sidecar(entry.name))
            self._kinds[folder] = detect.kinds_of(self._survey, data)
        return self._kinds[folder]

    def _below(self, folder: str) -> Iterator[str]:
        yield folder
        for child in self._children[folder]:
            yield from self._below(child)

    def _formats_below(self, folder: str) -> set[Format]:
        return {kind for each in self._below(folder) for kind in self._own_kinds(each) if kind}

    def _has_metadata(self, folder: str) -> bool:
        own = {names.base(entry.name): entry for entry in self._files[folder]}
        versions = (names.base(child) for child in self._children[folder])
        if any(tfds.VERSION.fullmatch(name) or tfds.INCOMPLETE.fullmatch(name) for name in versions):
            return any(self._files[child] for child in self._children[folder])
        if huggingface.CARD in own:
            card = self._survey.read(own[huggingface.CARD].name, guarded=False) or b""
            if card.startswith(b"---") and (b"\ndataset_info:" in card or b"\nconfigs:" in card):
                return True
        return bool({tfds.INFO, huggingface.DICT} & set(own))

    def _is_one_dataset(self, folder: str) -> bool:
        """Whether the subfolders are splits, classes or partitions rather than datasets of their own."""
        children = [
            child for child in self._children[folder] if not self._has_metadata(child) and self._formats_below(child)
        ]
        if not children or any(self._has_metadata(each) for each in self._below(folder)):
            return False
        own_names = [names.base(child) for child in children]
        if all("=" in name or name.isdigit() for name in own_names):
            return True
        splits = [
            name for name in own_names if (token := names.split_token(name, ())) and len(name) <= len(token[1]) + 6
        ]
        if 2 * len(splits) > len(children):
            return True
        loose = [self._own_kinds(child).keys() - {None} for child in children]
        return len(children) > 1 and any(
            all(kinds == {kind} for kinds in loose) for kind in (Format.IMAGEFOLDER, Format.FILES)
        )

    def visit(self, folder: str) -> None:
        if self._has_metadata(folder) or self._is_one_dataset(folder):
            self.found.datasets.append((folder, None))
            return
        kinds = self._own_kinds(folder)
        nested = any(
            self._has_metadata(each) or self._own_kinds(each).keys() - {None} for each in list(self._below(folder))[1:]
        )
        try:
            container = None if nested or not kinds else detect.choose(kinds, False)
        except NoPlan:
            container = None
        if container:
            self.found.datasets.append((folder, container))
            return
        self._loose_files(folder, kinds)
        for child in self._children[folder]:
            if names.base(child) != "downloads" or not any(map(self._has_metadata, self._children[folder])):
                self.visit(child)
            else:
                self.found.unrecognised.append((child, "TFDS's download cache"))

    def _loose_files(self, folder: str, kinds: detect.Kinds) -> None:
        """Files beside other datasets, or of several formats, are each a dataset."""
        for kind, entries in kinds.items():
            if (
                kind
                and not kind.files_are_records
                and len({names.family(entry.name) for entry in entries}) == len(entries)
            ):
                self.found.datasets += [(entry.name, kind) for entry in entries]
            elif entries:
                what = f"{kind} files beside other data" if kind else "files of no known format"
                self.found.unrecognised.append(
                    (folder, f"{len(entries)} {what}, such as {names.base(entries[0].name)}")
                )


def discover(root: str, progress: Progress) -> Discovered:
    listing = tree_at(root).list(progress)
    if listing.single_file:
        return Discovered([("", None)])
    walker = _Walker(root, listing, progress)
    walker.visit("")
    return walker.found
