"""What every layout starts from, and where it reports."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from auditor.model.errors import Unreadable
from auditor.model.finding import Finding, finding
from auditor.model.plan import Entry, Listing
from auditor.model.reach import Reach
from auditor.model.snapshot import FileState
from auditor.model.spec import DatasetSpec, SplitSpec
from auditor.model.text import plural, some
from auditor.model.vocabulary import Code, Rules
from auditor.planning import names
from auditor.planning.file_types import FileTypes, Kinds
from auditor.storage.stream import read_metadata
from auditor.storage.tree import Progress, Subtree, Tree

MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError, RecursionError)
"""What taking metadata of another shape apart raises."""


class NoPlan(Exception):
    """The layout cannot be told."""

    def __init__(self, code: Code, fact: str, advice: str) -> None:
        self.finding = finding(code, fact, advice)


class Sorting(NamedTuple):
    """The files that may be data, before a format is chosen."""

    matched: dict[str, list[Entry]]  # by the splits' patterns
    others: list[Entry]
    kinds: Kinds  # of the others


@dataclass
class Survey:
    spec: DatasetSpec
    tree: Tree
    listing: Listing
    progress: Progress
    types: FileTypes
    reach: Reach = field(default_factory=Reach)
    rules: Rules = Rules.CURRENT
    once_data: Collection[str] = ()  # what passed as records under the first rules, whatever its name
    card: Mapping[str, SplitSpec] = field(default_factory=dict)  # the splits that a Hugging Face card lists
    sorting: Sorting | None = None  # kept, since choosing a format and laying it out both need it
    findings: list[Finding] = field(default_factory=list)
    metadata: list[FileState] = field(default_factory=list)
    strays: dict[str, str] = field(default_factory=dict)  # files of the dataset's format in no split, and why
    foreign: dict[str, str] = field(default_factory=dict)  # data of another kind, and what it is not
    skipped: list[str] = field(default_factory=list)  # folders and files that the format's loaders leave out

    @cached_property
    def files(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.listing.entries}

    @cached_property
    def declared(self) -> dict[str, SplitSpec]:
        """The entry's splits, and the card's."""
        own = self.spec.declared_splits().items()
        return {
            **self.card,
            **{name: replace(each, files=each.files or self.card.get(name, each).files) for name, each in own},
        }

    @cached_property
    def synonyms(self) -> dict[str, str]:
        """Words in names, for the splits that a card or the catalog calls otherwise."""
        if self.card:
            published = [name for name in self.card if not self.declared[name].files]
        else:
            published = [split.name for split in self.spec.catalog.splits] if self.spec.catalog else []
        return {word: name for word, name in names.SYNONYMS.items() if name in published and word not in self.declared}

    @cached_property
    def candidates(self) -> list[Entry]:
        """The files that may be data."""
        if self.listing.single_file:
            return list(self.listing.entries)
        reach = self.reach
        visible = [
            each
            for each in self.listing.entries
            if not (reach.excludes(each.name) or reach.is_side_file(each.name) or each.name == self.spec.manifest)
        ]
        lasting = [each for each in visible if each.name in self.once_data or not reach.is_scratch(each.name)]
        return lasting or [each for each in visible if names.extension(each.name) == "log"]  # then logs are the data

    def of_folder(self, folder: str) -> "Survey":
        """A fresh survey, as if the folder were the dataset's path."""
        path = f"{self.spec.shown_path}/{folder}".rstrip("/")
        tree, listing = Subtree(self.tree, folder), self.listing.inside(folder)
        return Survey(DatasetSpec(path, path), tree, listing, self.progress, self.types)

    def split(self, name: str) -> SplitSpec:
        return self.declared.get(name) or SplitSpec(name)

    def report(
        self, code: Code, fact: str, advice: str | None = None, *, split: str | None = None, file: str | None = None
    ) -> None:
        self.findings.append(finding(code, fact, advice, split=split, file=file))

    def read(self, name: str, *, guarded: bool = True) -> bytes | None:
        """A metadata file. A guarded one becomes part of the baseline, whatever `guard` says."""
        try:
            data, state = read_metadata(self.tree, self.files[name])
        except Unreadable as error:
            self.report(Code.UNREADABLE, f"{name} cannot be read: {error}.", file=name)
            return None
        self.progress(0)
        if guarded:
            self.metadata.append(state)
        return data

    def invalid(self, name: str, why: str) -> None:
        self.report(Code.METADATA_INVALID, f"{name} {why}.", "Restore it from a good copy.", file=name)

    def missing(self, name: str, promised_by: str, split: str | None) -> None:
        if not self.listing.hides(name):
            message = f"{name} is missing, although {promised_by} promises it."
            advice = "Restore it from a good copy."
            self.report(Code.FILE_MISSING, message, advice, split=split, file=name)

    def stray(self, entries: Iterable[Entry], why: str) -> None:
        self.strays |= {entry.name: why for entry in entries}

    @property
    def words(self) -> Sequence[str]:
        """What names a split here, besides the usual words."""
        return (*self.declared, *self.synonyms)

    def warn_of_litter(self) -> None:
        for folder in (each for each in self.listing.folders if names.base(each) == "_temporary"):
            if not self.reach.excludes(folder):
                message = f"{folder} is left by a job that has not finished."
                self.report(Code.ODDITY, message, "Data may be missing.", file=folder)
        litter = [each.name for each in self.listing.entries if names.is_mac_litter(each.name)]
        if litter := [name for name in litter if not self.reach.excludes(name)]:
            message = f"{plural(len(litter), 'macOS side file')} left out of the count: {some(litter, 3)}."
            advice = "Some loaders take `._` files for data, so delete them."
            self.findings.append(finding(Code.ODDITY, message, advice, file=litter[0], count=len(litter)))
