"""What every layout starts from."""

from dataclasses import dataclass, field
from functools import cached_property

from auditor.layouts import names
from auditor.model.finding import Finding, finding
from auditor.model.plan import Entry, Listing
from auditor.model.snapshot import FileState
from auditor.model.spec import DatasetSpec
from auditor.model.text import plural, some
from auditor.model.vocabulary import Code, Severity
from auditor.storage.stream import read_metadata
from auditor.storage.tree import Progress, Tree, Unreadable

_STRAYS_NAMED = 20


class NoPlan(Exception):
    """The layout cannot be told."""

    def __init__(self, code: Code, message: str) -> None:
        self.finding = finding(code, message)


@dataclass
class Survey:
    spec: DatasetSpec
    tree: Tree
    listing: Listing
    progress: Progress
    findings: list[Finding] = field(default_factory=list)
    metadata: list[FileState] = field(default_factory=list)

    @cached_property
    def by_name(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.listing.entries}

    @cached_property
    def candidates(self) -> list[Entry]:
        """The files that may be data."""
        if self.listing.single_file:
            return list(self.listing.entries)
        named = any(names.in_working_folder(each) for split in self.spec.splits for each in split.files)
        visible = (each for each in self.listing.entries if named or not names.in_working_folder(each.name))
        return [each for each in visible if not names.is_sidecar(each.name) and each.name != self.spec.manifest]

    def report(self, code: Code, message: str, *, split: str | None = None, file: str | None = None) -> None:
        self.findings.append(finding(code, message, split=split, file=file))

    def read(self, name: str, *, guarded: bool = True) -> bytes | None:
        """A metadata file. A guarded one becomes part of the baseline."""
        try:
            data, state = read_metadata(self.tree, self.by_name[name])
        except Unreadable as error:
            self.report(Code.UNREADABLE, f"{name} cannot be read: {error}.", file=name)
            return None
        self.progress(0)
        if guarded:
            self.metadata.append(state)
        return data

    def invalid(self, name: str, why: str) -> None:
        self.report(Code.METADATA_INVALID, f"{name} {why}. Restore it from a good copy.", file=name)

    def missing(self, name: str, promised_by: str, split: str | None) -> None:
        if not self.listing.hides(name):
            message = f"{name} is missing, although {promised_by} promises it. Restore it from a good copy."
            self.report(Code.FILE_MISSING, message, split=split, file=name)

    def strays(self, entries: list[Entry], why: str) -> None:
        """Warns of files that are not audited."""
        for at, entry in enumerate(entries[: _STRAYS_NAMED + 1]):
            rest = len(entries) - at if at == _STRAYS_NAMED else 1
            more = f" So it is with {plural(rest - 1, 'more file')}." if rest > 1 else ""
            message = f"{entry.name} {why}, so it was not audited.{more}"
            self.findings.append(
                finding(Code.FILE_UNEXPECTED, message, file=entry.name, count=rest, severity=Severity.WARNING)
            )

    def warn_of_litter(self) -> None:
        for folder in (each for each in self.listing.folders if names.base(each) == "_temporary"):
            self.report(
                Code.ODDITY, f"{folder} is left by a job that has not finished. Data may be missing.", file=folder
            )
        if litter := [entry.name for entry in self.listing.entries if names.is_mac_litter(entry.name)]:
            message = f"{plural(len(litter), 'macOS side file')} left out of the count: {some(litter, 3)}."
            advice = "Some loaders take `._` files for data, so delete them."
            self.findings.append(finding(Code.ODDITY, f"{message} {advice}", file=litter[0], count=len(litter)))
