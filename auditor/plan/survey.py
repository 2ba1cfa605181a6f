"""The input to every layout: a dataset's entry and listing, and the findings made while planning."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, filterfalse, repeat
from operator import not_
from typing import Any, NamedTuple

from auditor.core import names, side_files
from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.file_selection import FileSelection
from auditor.core.finding import Finding, finding
from auditor.core.globs import anywhere
from auditor.core.labels import Link
from auditor.core.listing import Entries, Listing
from auditor.core.plan import Entry, LastPass, OwnChecksum
from auditor.core.side_files import kind_of_scratch, scratch_mark
from auditor.core.snapshot import FileState
from auditor.core.spec import DatasetSpec, SplitSpec
from auditor.core.text import brief, sentences
from auditor.core.vocabulary import Code
from auditor.readers.codecs.kinds import medium_of_file
from auditor.readers.file_types import FileType, FileTypes, Typed
from auditor.storage.stream import read_head, read_metadata
from auditor.storage.tree import Progress, Subtree, Tree

MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError, OverflowError, RecursionError)
"""The exceptions that parsing malformed metadata can raise."""
_TEXT_ENDINGS = (".json", ".yaml", ".yml", ".txt", ".xml", ".names", ".labels")


class NoPlan(Exception):
    """Planning failed; `finding` says why."""

    def __init__(self, code: Code, fact: str, advice: str, file: str | None = None) -> None:
        self.finding = finding(code, fact, advice, file=file)


def invalid(name: str, why: str) -> NoPlan:
    return NoPlan(Code.METADATA_INVALID, f"{name} {why}.", "Restore it from a good copy.", name)


def unsupported(name: str, what: str) -> NoPlan:
    return NoPlan(Code.AMBIGUOUS, f"{name} {what}.", "Set `format: files` to guard the bytes alone.", name)


@contextmanager
def parsing(name: str, beside: str = "") -> Iterator[None]:
    """Turns what goes wrong in a metadata file into NoPlan. `beside` names other files that may be the cause."""
    try:
        yield
    except Damage as damage:
        raise (unsupported if damage.code is Code.AMBIGUOUS else invalid)(name, damage.what.removesuffix(".")) from None
    except NotImplementedError as error:
        raise unsupported(name, f"describes {error}, which cannot be read here") from None
    except MALFORMED as error:
        raise invalid(
            name, sentences(beside and f"or {beside}", f"cannot be understood ({brief(repr(error), 100)})")
        ) from None


class Sorting(NamedTuple):
    """The files that may be data, grouped by split pattern and by type."""

    matched: dict[str, list[Entry]]  # by the splits' patterns
    others: Sequence[Entry]
    kinds: Typed  # of the others


class Share(NamedTuple):
    """The record files of one type."""

    placed: dict[str, list[Entry]]  # in their splits already
    rest: Sequence[Entry]


class _ByName(Mapping[str, Entry]):
    def __init__(self, entries: Entries) -> None:
        self._entries = entries

    def __getitem__(self, name: object) -> Entry:
        if entry := self._entries.named(str(name)):
            return entry
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return self._entries.column("name")

    def __len__(self) -> int:
        return len(self._entries)


@dataclass
class Survey:
    spec: DatasetSpec
    tree: Tree
    listing: Listing
    progress: Progress
    types: FileTypes
    selection: FileSelection = field(default_factory=FileSelection)
    card: Mapping[str, SplitSpec] = field(default_factory=dict)  # the splits that a Hugging Face card lists
    card_columns: tuple[str, ...] = ()  # of a card's only config, which need list no splits
    sorting: Sorting | None = None  # cached result of `detection.sorting_of`
    findings: list[Finding] = field(default_factory=list)
    shares: dict[FileType, Share] = field(default_factory=dict)  # the record files of each type
    columns: dict[Entry, frozenset[str] | None] = field(default_factory=dict)  # of the tables that were looked at
    links: list[Link] | None = None  # cached result of `partners.links_of`
    metadata: list[FileState] = field(default_factory=list)
    strays: dict[str, str] = field(default_factory=dict)  # files of the dataset's format in no split, and why
    foreign: dict[str, str] = field(default_factory=dict)  # data of another type, with the text of its warning
    skipped: list[str] = field(default_factory=list)  # folders and files that the format's loaders leave out
    outdated: set[str] = field(default_factory=set)  # files that only a table's older versions use
    checksums: dict[str, OwnChecksum] = field(default_factory=dict)
    stores_beside: tuple[str, ...] = ()  # their roots. Their files have no say in which type holds the records
    unreadable: tuple[str, ...] = ()  # all such paths. The listing has only those inside the file selection
    last_pass: LastPass | None = None
    may_be_partial: bool = False  # a cache holds only the configs that somebody asked for

    @cached_property
    def files(self) -> Mapping[str, Entry]:
        return _ByName(self.listing.entries)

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
        """Maps split words in file names to the names that the card or the catalog uses, such as val to validation."""
        if self.card:
            published = [name for name in self.card if not self.declared[name].files]
        else:
            published = [split.name for split in self.spec.catalog.splits] if self.spec.catalog else []
        return {word: name for word, name in names.SYNONYMS.items() if name in published and word not in self.declared}

    @cached_property
    def candidates(self) -> Entries:
        """The files that may be data."""
        selection, entries = self.selection, self.listing.entries
        if self.listing.single_file:
            return entries
        if selection.ignore:
            entries = entries.where(not selection.excludes(name) for name in entries.column("name"))
        hidden = {self.spec.manifest, *filter(selection.is_side_file, self.unusual)}
        scratch = set(filter(selection.is_scratch, self.unusual - hidden))
        lasting = entries.where(map(not_, map((hidden | scratch).__contains__, entries.column("name"))))
        logs = (name in scratch and kind_of_scratch(scratch_mark(name)) for name in entries.column("name"))
        return lasting or entries.where(logs)  # scripts and logs are the data where there is no other

    @cached_property
    def has_irregular_files(self) -> bool:
        return any(map("file".__ne__, self.listing.entries.column("kind")))

    def is_opaque(self, name: str) -> bool:
        return bool(self.spec.opaque and anywhere(self.spec.opaque).fullmatch(name))

    @cached_property
    def unusual(self) -> set[str]:
        """The names that may be ignored by default."""
        return set(filterfalse(side_files.is_plain, self.unlike_media))

    @cached_property
    def unlike_media(self) -> list[str]:
        return side_files.unlike_media(self.files)

    def ending_in(self, *endings: str) -> list[str]:
        """The names of non-media files with these endings. It must be fast, as every layout's `claim` calls on it."""
        return list(compress(self.unlike_media, map(str.endswith, self.unlike_media, repeat(endings))))

    @cached_property
    def documents(self) -> list[Entry]:
        """The text files that may hold labels, found in one fast pass since claims run on every listing."""
        fitting = self.listing.entries.where(map(str.endswith, self.files, repeat(_TEXT_ENDINGS)))
        return list(fitting.where(map(not_, map(self.selection.ignores, fitting.column("name")))))

    @cached_property
    def images(self) -> Entries:
        return self.candidates.where(medium_of_file(name) == "image" for name in self.candidates.column("name"))

    def inside(self, folder: str) -> Entries:
        return self.listing.entries.inside(folder)

    def of_folder(self, folder: str) -> "Survey":
        """A fresh survey, as if the folder were the dataset's path."""
        path = f"{self.spec.shown_path}/{folder}".rstrip("/")
        tree, listing = Subtree(self.tree, folder), self.listing.inside(folder)
        return Survey(DatasetSpec(path, path), tree, listing, self.progress, self.types)

    def split(self, name: str) -> SplitSpec:
        return self.declared.get(name) or SplitSpec(name)

    def report(self, code: Code, fact: str, advice: str | None = None, **details: Any) -> None:
        self.findings.append(finding(code, fact, advice, **details))

    @contextmanager
    def parsing(self, name: str, beside: str = "") -> Iterator[None]:
        """For metadata that planning can do without: its damage is reported, and the rest of the block skipped."""
        try:
            with parsing(name, beside):
                yield
        except NoPlan as refusal:
            if refusal.finding.code is not Code.AMBIGUOUS:  # a form that is unknown here is no damage
                self.findings.append(refusal.finding)

    def read(self, name: str, *, guarded: bool = True) -> bytes | None:
        """Reads a metadata file, or reports why not. If `guarded`, it joins the baseline whatever `guard` says."""
        try:
            data, state = read_metadata(self.tree, self.files[name])
        except Unreadable as error:
            self.report(Code.UNREADABLE, f"{name} cannot be read: {error}.", file=name)
            return None
        self.progress(0)
        if guarded:
            self.metadata.append(state)
        return data

    def head(self, name: str, size: int) -> bytes:
        """A file's first bytes, or none if it is unreadable. The error is reported later, where the file is needed."""
        self.progress(0)
        with suppress(Unreadable):
            if (entry := self.files.get(name)) and entry.kind == "file":
                return read_head(self.tree, entry, size)
        return b""

    def invalid(self, name: str, why: str) -> None:
        self.findings.append(invalid(name, why).finding)

    def missing(self, name: str, promised_by: str, split: str | None) -> None:
        if not self.listing.hides(name):
            message = f"{name} is missing, although {promised_by} promises it."
            advice = "Restore it from a good copy."
            self.report(Code.FILE_MISSING, message, advice, split=split, file=name)

    def stray(self, entries: Iterable[Entry], why: str) -> None:
        self.strays |= {entry.name: why for entry in entries}

    @property
    def words(self) -> Sequence[str]:
        """The words that name a split in this dataset, besides the usual ones."""
        return (*self.declared, *self.synonyms)
