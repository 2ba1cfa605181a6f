"""The layout of datasets whose shards no metadata lists."""

from collections.abc import Sequence
from dataclasses import replace

from auditor.model.plan import Entry, Layout, Shard, SplitPlan
from auditor.model.spec import SplitSpec
from auditor.model.vocabulary import BYTES_ONLY
from auditor.planning import detection, hub_card, names, numbering, patterns
from auditor.planning.buckets import buckets
from auditor.planning.file_types import FileType
from auditor.planning.survey import Survey

_MOST_PREVIEWS = 5  # beside records of another format. More are data


def own_files(survey: Survey, own: FileType) -> tuple[patterns.Splits, list[Entry]]:
    """The files that patterns put into splits, and the others of this format. Notes the data that is in no split."""
    matched, others, kinds = detection.sorting_of(survey)
    open_ended = len(matched) < len(survey.declared) or not survey.declared
    if own.traits.opaque or (survey.listing.single_file and not any(matched.values())):
        members = others
    elif own.traits.files_are_records or not open_ended:
        members = sorted(kinds.get(own, []))
    else:
        members = patterns.members(survey, kinds, own)
    if not open_ended:
        survey.stray((each for each in members if not names.is_document(each.name)), patterns.IN_NO_SPLIT)
    for kind, entries in kinds.items():
        if kind and _is_foreign(kind, own):
            survey.foreign |= {entry.name: f"is not {own.name} data" for entry in entries}
            if kind.traits.medium and (own.traits.medium or len(entries) > _MOST_PREVIEWS):
                survey.other_media[kind] = entries
    records = {name: _records_among(survey, survey.declared[name], entries, own) for name, entries in matched.items()}
    return records, members if open_ended else []


def _is_foreign(kind: FileType, own: FileType) -> bool:
    is_labels = kind.traits.text and not own.traits.text
    return kind is not own and not own.traits.opaque and not is_labels


def _records_among(survey: Survey, split: SplitSpec, entries: list[Entry], own: FileType) -> list[Entry]:
    """What a pattern matches beside the data is left out where loaders leave it out: among media, and on the Hub."""
    if own.traits.files_are_records and not own.traits.opaque:
        entries = [each for each in entries if not _is_table_or_document(survey, each.name, own)]
    if own.traits.medium in ("audio", "video"):  # transcripts and alignments have any number of endings
        return sorted(detection.kinds_of(survey, entries).get(own, entries))
    from_card = not survey.reach.splits.get(split.name)
    if not from_card or survey.reach.format == BYTES_ONLY:
        return entries
    return [each for each in entries if each.name in split.files or hub_card.loads(survey, each.name, split, own)]


def _is_table_or_document(survey: Survey, name: str, own: FileType) -> bool:
    named = survey.types.by_name(name)
    return named is not own and (names.is_document(name) or bool(named and named.traits.text))


def plain_splits(survey: Survey, own: FileType, matched: patterns.Splits, rest: Sequence[Entry]) -> list[SplitPlan]:
    named = patterns.of_format(survey, rest, own)
    survey.stray([entry for name in matched for entry in named.get(name, ())], patterns.IN_NO_SPLIT)
    return [_split(survey, survey.split(name), entries, own) for name, entries in (named | matched).items()]


def _split(survey: Survey, split: SplitSpec, entries: list[Entry], own: FileType) -> SplitPlan:
    if own.traits.files_are_records:
        return SplitPlan(split.name, tuple(buckets(entries)))

    def is_shard(name: str) -> bool:
        return not names.is_index(name) or name in split.files or survey.types.by_name(name) is own

    entries = [entry for entry in entries if is_shard(entry.name)]
    if entries:
        numbering.check(survey, split, entries)
    return SplitPlan(split.name, tuple(Shard((entry,)) for entry in entries))


def layout_of(survey: Survey, splits: Sequence[SplitPlan]) -> Layout:
    """Gives the splits their published names, and a card's promises."""
    splits = _under_published_names(survey, splits)
    survey.warn_of_litter()
    return Layout(hub_card.with_promises(survey, splits))


def _under_published_names(survey: Survey, splits: Sequence[SplitPlan]) -> list[SplitPlan]:
    present = {split.name for split in splits if split.shards}
    renamed = {word: name for word, name in survey.synonyms.items() if word in present}
    if len({split.classes for split in splits}) > 1:  # labels of several folders would not agree, so none are joined
        targets = [*present, *renamed.values()]
        renamed = {word: name for word, name in renamed.items() if targets.count(name) == 1}
    merged: dict[str, SplitPlan] = {}
    for split in splits:
        name = renamed.get(split.name, split.name)
        earlier = merged.get(name, replace(split, shards=()))
        merged[name] = replace(split, name=name, shards=(*earlier.shards, *split.shards))
    survey.findings[:] = [replace(each, split=renamed.get(each.split or "", each.split)) for each in survey.findings]
    return list(merged.values())
