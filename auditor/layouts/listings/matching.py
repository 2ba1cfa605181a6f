"""Decides whether a field lists files, and finds the file that each value names."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from auditor.core import names
from auditor.core.packed import column
from auditor.core.spec import ListingSpec
from auditor.core.text import plural
from auditor.layouts.listings.fields import Field, has_media_ending
from auditor.layouts.listings.outside import Outside
from auditor.layouts.locating import Located, Locator, as_path, split_of
from auditor.plan.listings import Beside
from auditor.readers.codecs.kinds import medium_of_file

_NEARLY_ALL = 0.9
_OF_THE_PAST = re.compile(r"(?<![a-z])(orig|(raw|old|previous)(?![a-z]))", re.I)
_ROW_NUMBERS = ("0", "index", "Unnamed: 0", "row", "level_0")


class Match(NamedTuple):
    field: Field
    files: Sequence[Located]
    doubt: str | None = None  # why its absent files get one warning, and no errors
    is_outside: bool = False  # its paths lead to a folder outside the dataset

    @property
    def share(self) -> float:
        return sum(each.present for each in self.files) / len(self.files)


def _is_literal(match: Match) -> bool:
    return match.files[0].name.endswith(as_path(match.field.texts[0]).removeprefix("./"))


class Matcher:
    def __init__(self, beside: Beside, outside: Outside) -> None:
        self._outside = outside
        self._every = list(column(beside.files, "name"))
        self.media = [name for name in self._every if medium_of_file(name)]
        self._endings = Counter(name.rpartition(".")[2] for name in self.media)

    @cached_property
    def _by_name(self) -> Locator:
        return Locator(self._every)

    @cached_property
    def _by_stem(self) -> Locator:
        return Locator(self.media, by_stem=True)

    @cached_property
    def has_only_a_test_split(self) -> bool:
        return {split_of(folder) for folder in set(map(names.folder, self.media))} == {"test"}

    def has_folder_for(self, table: str) -> bool:
        return self._by_stem.has_folder_for(table)

    def is_stem(self, text: str) -> bool:
        return bool(self._by_stem.holders(text))

    def stated(self, table: str, field: Field, listing: ListingSpec) -> Match:
        paths = [listing.template.replace("{}", each) for each in field.texts] if listing.template else field.texts
        by_name = self._of_paths(table, field, paths)
        if by_name.share or any(map(has_media_ending, paths)):
            return by_name
        return self._of_stems(table, field, paths)

    def detected(self, table: str, fields: Sequence[Field]) -> list[Match]:
        """The fields that list files. If none holds file names, the best field of identifiers is used."""
        named = [each for each in fields if 2 * sum(map(has_media_ending, each.texts)) > len(each.texts)]
        matches = [self._of_names(table, each) for each in named]
        plain = [each for each in matches if each.share >= 0.5 or each.is_outside or each.field.is_a_loaders(table)]
        if plain := [each for each in plain if not _OF_THE_PAST.search(each.field.name)] or plain:
            lost = [each for each in matches if each not in plain and self._names_a_lost_folder(each)]
            return [self._unless_it_is_anothers(each, plain) for each in plain] + lost
        identifiers = filter(None, (self._of_identifiers(table, each) for each in fields if each not in named))
        if best := max(identifiers, key=lambda each: (each.share, len(each.files)), default=None):
            return [best]
        return [own for each in matches if (own := self._if_it_is_of_our_files(table, each))]

    def _of_paths(self, table: str, field: Field, paths: Sequence[str]) -> Match:
        inside = self._by_name.locate(paths, table, field.name)
        outside = [self._outside.located(path, table, each) for path, each in zip(paths, inside, strict=True)]
        match = Match(field, [there or here for there, here in zip(outside, inside, strict=True)], None, any(outside))
        is_sure = match.share or field.is_a_loaders(table)  # other paths may only say where a record came from
        if (match.is_outside and is_sure) or (not match.is_outside and self.media):
            return match
        return match._replace(doubt=f"names {plural(len(paths), 'file')}, and none of them is here")

    def _of_names(self, table: str, field: Field) -> Match:
        """Matches by file name, or else by stem: the files may have been converted, as from MP3 to WAV."""
        match = self._of_paths(table, field, field.texts)
        if match.share or match.is_outside or field.is_a_loaders(table):
            return match
        converted = self._of_stems(table, field, [names.stem(each) for each in field.texts])
        return converted if converted.share >= _NEARLY_ALL else match

    def _names_a_lost_folder(self, match: Match) -> bool:
        """Whether values name a folder of ours, like source/1.png. A bare name or a URL may only be a file's origin."""
        first = as_path(match.field.texts[0])
        is_ours = any(medium_of_file(first) == medium_of_file(f".{each}") for each in self._endings)
        return is_ours and bool(re.match(r"[^/:~]+/(?!/)", first)) and not _OF_THE_PAST.search(match.field.name)

    def _unless_it_is_anothers(self, match: Match, plain: Sequence[Match]) -> Match:
        """Rejects a match on another field's files: with source/ lost, source/1.png would match target/1.png."""
        taken = any(each.files == match.files and _is_literal(each) for each in plain)
        if taken and not _is_literal(match) and self._names_a_lost_folder(match):
            return Match(match.field, [Located(as_path(each), False) for each in match.field.texts])
        return match

    def _if_it_is_of_our_files(self, table: str, match: Match) -> Match | None:
        """Judges a field whose files are mostly absent. They may be mere sources: URLs, or the videos behind frames."""
        first = match.field.texts[0]
        has_no_file_here = match.doubt and "://" not in first and not _OF_THE_PAST.search(match.field.name)
        if match.share or has_no_file_here or self._names_a_lost_folder(match):
            return match
        if "://" in first or first.rpartition(".")[2] not in self._endings:
            return None
        if split_of(table) == "train" and not self.has_folder_for(table):
            return match
        return match._replace(doubt=f"names {plural(len(match.files), 'file')}, and none of them is here")

    def _of_stems(self, table: str, field: Field, stems: Sequence[str]) -> Match:
        files = self._by_stem.locate(stems, table, field.name)
        endings = Counter(each.name.rpartition(".")[2] for each in files if each.present) or self._endings
        ending = "".join(f".{each}" for each, _ in endings.most_common(1))
        return Match(field, [each if each.present else Located(each.name + ending, False) for each in files])

    def _of_identifiers(self, table: str, field: Field) -> Match | None:
        texts = field.texts
        repeats = len(set(texts)) < _NEARLY_ALL * len(texts) and field.name != "recording_id"  # of Lhotse's segments
        counts_rows = field.name in _ROW_NUMBERS and texts == list(map(str, range(len(texts))))
        if repeats or not texts:
            return None
        match = self._of_stems(table, field, texts)
        if counts_rows and not match.files[0].present:
            return None
        if match.share >= (0.5 if "/" in texts[0] else _NEARLY_ALL):  # a folder's name is no chance
            return match
        present = {each.name for each in match.files if each.present}
        folders = set(map(names.folder, present))
        if present and len(present) >= _NEARLY_ALL * sum(names.folder(each) in folders for each in self.media):
            absent = len(texts) - sum(each.present for each in match.files)
            return match._replace(doubt=f"names the files that are here, and {absent} more that are not")
        return None
