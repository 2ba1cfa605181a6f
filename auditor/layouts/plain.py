"""Text and JSON: whether files hold records or are records, and which of them are parallel."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import median

from auditor.core import names, text_names
from auditor.core.options import RecordOption, options_from
from auditor.core.plan import Array, Entry, Plan, Shard, SplitPlan
from auditor.core.splits import is_training
from auditor.core.stamps import dating_of
from auditor.core.vocabulary import Code
from auditor.layouts.vision.labelled_images import spread
from auditor.plan import detection, placement, roles
from auditor.plan.layout import Layout
from auditor.plan.survey import Survey
from auditor.readers.text import json_values
from auditor.readers.text.types import Json, JsonDocuments, Text, TextDocuments

_SHARD = re.compile(
    r"(?<![a-z])(part|shard|chunk|batch|split|corpus|data|wiki)[-_.]?(\d|a[a-z](?![a-z]))|\d-of-\d", re.I
)
_LARGEST_DOCUMENTS = 4 << 20  # by their median
_SMALLEST_SHARDS, _MOST_SMALL_SHARDS = 8 << 10, 100
_FEW_IN_CLASSES = 3
_LOOKS = 8
_NAMES_LOOKED_AT = 1000


class _PlainLayout(Layout):
    documents: TextDocuments | JsonDocuments

    def are_documents(self, survey: Survey, entries: Sequence[Entry]) -> bool:
        raise NotImplementedError

    def plan(self, survey: Survey) -> Plan:
        own = self.file_type(survey)
        matched, rest = placement.own_files(survey, own)
        every = [*rest, *(each for entries in matched.values() for each in entries)]
        stated = options_from(RecordOption, survey.spec.settings).record
        may_guess = not stated and every and len(survey.shares) < 2
        if stated == "file" or (may_guess and self.are_documents(survey, every)):
            splits = placement.plain_splits(survey, self.documents, matched, _in_the_deepest(rest))
            return replace(placement.layout_of(survey, splits), reader=self.documents.name)
        return placement.layout_of(survey, self.joined(survey, placement.plain_splits(survey, own, matched, rest)))

    def joined(self, survey: Survey, splits: list[SplitPlan]) -> list[SplitPlan]:
        return splits


def _in_the_deepest(entries: Sequence[Entry]) -> Sequence[Entry]:
    """Drops the few lists and notes that lie above the folders of documents."""
    folders = {names.folder(each.name) for each in entries}
    above = {each.rsplit("/", up)[0] for each in folders for up in range(1, each.count("/") + 1)} | {""}
    deepest = [each for each in entries if names.folder(each.name) not in above]
    return deepest if len(deepest) > 4 * (len(entries) - len(deepest)) else entries


class JsonLayout(_PlainLayout):
    name = Json.name
    documents = JsonDocuments()

    def are_documents(self, survey: Survey, entries: Sequence[Entry]) -> bool:
        """A few files, or large ones, are counted alike by the reader of shards."""
        if len(entries) <= roles.FEW_FILES:
            return False
        votes = Counter(_is_one_record(detection.first_text(survey, each)) for each in spread(entries, _LOOKS))
        return votes[True] > votes[False] and votes[True] >= votes[None]


def _is_one_record(start: str) -> bool | None:
    """None where the start is not the whole of a sound file."""
    with suppress(ValueError, RecursionError):
        value = json.loads(start.removeprefix("\ufeff"))
        return isinstance(value, dict) and not json_values.records_in(value)
    return None


class TextLayout(_PlainLayout):
    name = Text.name
    documents = TextDocuments()

    def are_documents(self, survey: Survey, entries: Sequence[Entry]) -> bool:
        """They are many and small, and nothing in their names says that they hold rows."""
        is_in_classes = len({names.without_split(names.folder(each.name)) for each in entries}) > 1
        if len(entries) <= (_FEW_IN_CLASSES if is_in_classes else roles.FEW_FILES):
            return False
        firsts = entries[:_NAMES_LOOKED_AT]
        parallel = sum(len(each.files) for each in _parallel(firsts) if len(each.files) > 1)
        bases = [names.base(each.name) for each in spread(entries, _NAMES_LOOKED_AT)]
        size = median(each.size for each in entries)
        is_a_feed = len(set(map(names.family, bases))) == 1 and dating_of(bases, 1)
        has_rows = any(names.extension(each) in text_names.WITH_ROWS for each in bases)
        if 2 * parallel >= len(firsts) or size > _LARGEST_DOCUMENTS or is_a_feed or has_rows:
            return False
        shards = sum(bool(_SHARD.search(each) or names.split_of(each, ())) for each in bases)
        are_named_as_shards = 2 * shards >= len(bases)
        return not are_named_as_shards or (size < _SMALLEST_SHARDS and len(entries) > _MOST_SMALL_SHARDS)

    def joined(self, survey: Survey, splits: list[SplitPlan]) -> list[SplitPlan]:
        splits = [replace(each, shards=tuple(_parallel(each.files))) for each in splits]
        _report_lone_sides(survey, splits)
        return splits


def _parallel(entries: Sequence[Entry]) -> Iterator[Shard]:
    """A file's side is the name of its feature."""
    groups = defaultdict[str, list[Array]](list)
    for entry in entries:
        shared, side = text_names.side_of(entry.name)
        key = shared if text_names.may_be_parallel(entry.name) else entry.name
        groups[key].append(Array(side or "text", entry.name))
    by_name = {each.name: each for each in entries}
    has_parallel_files = any(len(own) > 1 for own in groups.values())
    for own in groups.values():
        if len({each.role for each in own}) == len(own) and has_parallel_files:
            yield Shard(tuple(by_name[each.file] for each in own), arrays=tuple(own))
        else:
            yield from (Shard((by_name[each.file],)) for each in own)


def _report_lone_sides(survey: Survey, splits: Sequence[SplitPlan]) -> None:
    """Other splits may lack their targets, but the one to train on has each side that they all have."""

    def corpus_of(shard: Shard) -> str:
        return re.sub(r"[\d.]", "", names.without_split(text_names.side_of(shard.name)[0]))

    def sides_of(shard: Shard) -> set[str]:
        return {text_names.side_of(each.name)[1] for each in shard.files}

    def shared(shards: Iterable[Shard]) -> dict[str, set[str]]:
        """By corpus, the sides that all its parallel files have."""
        found = dict[str, set[str]]()
        for shard in (each for each in shards if each.files[1:]):
            found[corpus_of(shard)] = found.get(corpus_of(shard), sides_of(shard)) & sides_of(shard)
        return found

    of_others = shared(each for split in splits if not is_training(split.name) for each in split.shards)
    for split in (each for each in splits if is_training(each.name)):
        usual = shared(split.shards) | of_others
        for shard in (each for each in split.shards if usual and any(sides_of(each))):
            if lacking := usual.get(corpus_of(shard), set()) - sides_of(shard):
                fact = f"{shard.name} has no side `{min(lacking)}`, which the other files of its corpus have."
                survey.report(Code.FILE_MISSING, fact, "Restore it.", split=split.name, file=shard.name)
