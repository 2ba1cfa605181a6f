"""Checks a dataset's listings against its files. They form one shard, since a file's row may be in any of them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import isnan
from posixpath import join, normpath

from auditor.core import names
from auditor.core.damage import RESTORE
from auditor.core.finding import FINDINGS_PER_FILE, FindingCap, finding
from auditor.core.globs import anywhere
from auditor.core.labels import Absent, StatedLength
from auditor.core.options import options_from
from auditor.core.plan import Entry
from auditor.core.spec import ListingSpec
from auditor.core.text import file_name, quoted
from auditor.core.vocabulary import Code, Severity
from auditor.layouts.label_report import LabelReport
from auditor.layouts.listings import fields, file_lists
from auditor.layouts.listings.fields import Field
from auditor.layouts.listings.matching import Match, Matcher
from auditor.layouts.listings.outside import Outside
from auditor.layouts.locating import as_path, split_of
from auditor.plan.listings import Beside
from auditor.readers.codecs.kinds import medium_of_file
from auditor.readers.compression import content_of
from auditor.readers.file_checks import Checks
from auditor.readers.reading import Reading
from auditor.readers.text import table_rows
from auditor.readers.text.csv.csv_lines import first_lines, lines_of
from auditor.readers.text.csv.csv_options import Dialect
from auditor.readers.text.table_rows import Row
from auditor.storage.stream import Stream

_SLACK = 0.1  # seconds
_OF_PLAIN_TEXT = ("txt", "lst", "list", "scp")
_NEARLY_ALL = 0.9


def read(reading: Reading, checks: Checks) -> None:
    checker = _Checker(reading, reading.shard.context)
    for entry in checker.in_order(reading.shard.files):
        if not (checker.add(entry) or reading.shard.context.are_records):
            checks.check(entry)
    checks.finish()
    checker.finish()


class _Checker:
    def __init__(self, reading: Reading, beside: Beside) -> None:
        self._reading, self._beside = reading, beside
        self._outside = Outside(beside.root, reading.progress)
        self._report, self._matcher = LabelReport(reading), Matcher(beside, self._outside)
        self._named: set[str] = set()
        self._described: dict[str, str] = {}  # the folders in which each file should have a row, and where
        self._trees: dict[str, str] = {}  # the same, with all that lies below them
        self._is_whole = True
        self._matched = Counter[str]()  # the tables that name files here, by the family of their names
        self._unmatched: list[str] = []  # the plain lists that name none

    def in_order(self, entries: Sequence[Entry]) -> list[Entry]:
        return sorted(entries, key=lambda each: not self._matcher.has_folder_for(each.name))

    def add(self, entry: Entry) -> bool:
        """Returns whether it was read as a listing."""
        name = entry.name
        stated = [each for each in self._beside.stated or () if anywhere(each.files).fullmatch(name)]
        is_promised, matches = bool(stated) or names.is_hub_metadata(name), list[Match]()
        with self._reading.opened(entry) as stream:
            if stream and stream.size:
                matches = self._matches(stream, stated, is_promised)
            elif stream:
                self._report_empty(name, "is empty", is_promised)
        if not matches or name in self._reading.files.void:
            self._reading.unparsed.append(name)
            self._warn_of_lost_training_files(name)
            if entry.size and names.extension(name) in _OF_PLAIN_TEXT:
                self._unmatched.append(name)
            return is_promised
        self._matched[names.family(name)] += 1
        for match in matches:
            self._check_match(name, match, is_alone=len(matches) == 1)
        return True

    def _report_empty(self, name: str, what: str, is_promised: bool) -> None:
        if (is_promised or split_of(names.base(name)) == "train") and not self._beside.are_records:
            severity = Severity.ERROR if is_promised else Severity.WARNING
            self._reading.add(finding(Code.FILE_EMPTY, f"{name} {what}.", RESTORE, file=name, severity=severity))

    def _warn_of_lost_training_files(self, table: str) -> None:
        """Warns of a training table beside test media only. Its ids match no file, so it was not seen as a listing."""
        if split_of(table) == "train" and self._matcher.has_only_a_test_split and not self._beside.are_records:
            fact, advice = f"{table} is here, but all media is of the test split.", "Restore the training files."
            self._reading.add(finding(Code.FILE_MISSING, fact, advice, file=table, severity=Severity.WARNING))

    def _matches(self, stream: Stream, stated: Sequence[ListingSpec], is_promised: bool) -> list[Match]:
        """The fields that list files. Damage is reported only for a listing: other tables may use a looser dialect."""
        name, found, trial = stream.entry.name, list[list[Field]](), self._reading.aside()
        columns, has_rows = [each.column for each in stated], False
        with trial.reporting(name):
            for rows in self._tables_in(trial, stream, columns):
                found.append([])
                has_rows |= fields.gathered(rows, columns, self._matcher.is_stem, found[-1])
                if not found[-1] and names.extension(name) != "json":
                    break
                for _ in rows:
                    pass
        if not (has_rows or stated or trial.findings()):
            self._report_empty(name, "has no rows", is_promised)
        if stated:
            matches = self._stated(name, [each for table in found for each in table], stated, bool(trial.findings()))
        else:
            matches = [each for table in found for each in self._matcher.detected(name, table)]
        for each in trial.findings() if (matches or is_promised) and not self._beside.are_records else ():
            self._reading.add(each)
            self._is_whole = False
        return matches

    def _tables_in(self, trial: Reading, stream: Stream, columns: Sequence[str]) -> Iterable[Iterator[Row]]:
        extension, dialect = names.extension(stream.entry.name), options_from(Dialect, trial.options.settings)
        if extension == "parquet":
            from auditor.readers.tables import parquet

            rows = parquet.rows_of(trial, stream, vectors=False)
            return [(Row(f"row {at}", each) for at, each in enumerate(rows))]
        if extension in _OF_PLAIN_TEXT and not dialect.delimiter:
            lines = lines_of(trial, content_of(stream), dialect.encoding)
            if file_lists.is_spaced(sample := first_lines(lines)):
                return [file_lists.rows_of(sample, iter(lines), self._matcher.is_stem)]
            stream.seek(0)
        return table_rows.rows_of(trial, content_of(stream), extension, columns)

    def _stated(self, name: str, found: Sequence[Field], stated: Sequence[ListingSpec], damaged: bool) -> list[Match]:
        matches = []
        for listing in stated:
            own = [each for each in found if each.name == listing.column and each.texts]
            matches += [self._matcher.stated(name, each, listing) for each in own]
            if not (own or damaged):
                what, advice = f"has no values in `{listing.column}`.", "Restore it, or correct `listings`."
                self._reading.report(Code.SCHEMA_MISMATCH, name, what, advice=advice)
        return matches

    def _check_match(self, table: str, match: Match, *, is_alone: bool) -> None:
        field, selection = match.field, self._beside.selection
        hidden = tuple(f"{each}/" for each in self._beside.unreadable)
        absent = {
            name: place
            for (name, present), place in zip(match.files, field.places, strict=True)
            if not (present or selection.excludes(name) or f"{name}/".startswith(hidden))
        }
        if absent and match.doubt:
            subject = table if field.name.isdigit() else f"`{field.name}` in {table}"
            fact = f"{subject} {match.doubt}, such as {file_name(next(iter(absent)))}."
            advice = "If they should be, state it under `listings`. If not, `listings: []` turns this off."
            self._reading.add(finding(Code.FILE_MISSING, fact, advice, file=table, severity=Severity.WARNING))
        else:
            self._report.labels.absent += (Absent(table, place, name) for name, place in absent.items())
        present = {each.name for each in match.files if each.present}
        self._named |= present
        if not (match.doubt or self._beside.are_records):  # many sets of conversations share one folder of images
            self._described |= dict.fromkeys(map(names.folder, present), table)
        if names.is_hub_metadata(table) and field.is_a_loaders(table):
            self._trees[f"{names.folder(table)}/".lstrip("/")] = table
            self._warn_of_loose_paths(table, match)
        if is_alone or field.is_a_loaders(table):  # otherwise the duration may be another field's
            self._note_lengths(table, match)

    def _warn_of_loose_paths(self, table: str, match: Match) -> None:
        for written, (name, present) in zip(match.field.texts, match.files, strict=True):
            path = as_path(written)
            if present and not re.match(r"/|\w+:", path) and normpath(join(names.folder(table), path)) != name:
                fact = f"says {quoted(written, 100)} for {name}. Hugging Face's loader needs the path from the table."
                self._reading.report(Code.ODDITY, table, fact)
                return

    def _note_lengths(self, table: str, match: Match) -> None:
        field = match.field
        is_rounded = not field.is_a_loaders(table) and not any(each and each % 1 for each in field.ends)
        for (name, present), place, end in zip(match.files, field.places, field.ends, strict=True):
            if end and isnan(end):
                if field.is_a_loaders(table) and not names.is_hub_metadata(table):
                    self._report.invalid(table, f"{place}, for {name}", "its `duration` or start is no number from 0")
            elif present and end and medium_of_file(name) == "audio":
                self._report.labels.lengths.append(
                    StatedLength(table, place, name, None, end, 1 if is_rounded else _SLACK)
                )

    def finish(self) -> None:
        self._reading.consulted += filter(None, [self._outside.consulted])
        for name in (each for each in self._unmatched if self._matched[names.family(each)] > 2 * len(self._unmatched)):
            fact = f"{name} names no file that is here, unlike the other lists."
            self._reading.add(
                finding(Code.FILE_MISSING, fact, "Restore its files.", file=name, severity=Severity.WARNING)
            )
        named, every = (Counter(map(names.folder, each)) for each in (self._named, self._matcher.media))
        of_lists = [folder for folder, table in self._described.items() if names.extension(table) in _OF_PLAIN_TEXT]
        for folder in (each for each in of_lists if named[each] < _NEARLY_ALL * every[each]):
            del self._described[folder]  # such a list often picks a subset
        media = {medium_of_file(name) for name in self._named}
        unnamed = (each for each in self._matcher.media if each not in self._named) if self._is_whole else ()
        cap = FindingCap(FINDINGS_PER_FILE, lambda _: None)
        for name in unnamed:
            above = (table for tree, table in self._trees.items() if name.startswith(tree))
            table = self._described.get(names.folder(name)) or next(above, None)
            if table and medium_of_file(name) in media and not self._beside.selection.ignores(name):
                fact, advice = f"{name} has no row in {table}.", "Add one, or list the file under `ignore`."
                cap.add(finding(Code.FILE_UNEXPECTED, fact, advice, file=name, severity=Severity.WARNING))
        for each in cap.findings():
            self._reading.add(each)
