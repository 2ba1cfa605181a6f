"""Plans datasets that have no metadata listing their shards."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from auditor.core import names
from auditor.core.field_names import names_a_record
from auditor.core.listing import Entries
from auditor.core.plan import Entry, Plan, Shard, SplitPlan
from auditor.core.spec import SplitSpec
from auditor.core.splits import is_training
from auditor.core.text import some
from auditor.core.vocabulary import BYTES_ONLY, Code
from auditor.plan import detection, hub_card, numbering, patterns, plain_files, roles, splitting, tables
from auditor.plan.buckets import buckets
from auditor.plan.survey import Share, Survey
from auditor.readers.file_types import FileType, Typed

_NUMBERED = re.compile(r"\d{3}[-_]of[-_]\d{3}")


def shares_of(survey: Survey, stated: FileType | None = None) -> dict[FileType, Share]:
    """The record files of each type, the main one first. Notes the data that is in no split."""
    matched, _, kinds = detection.sorting_of(survey)
    types = {name: stated or _type_of_pattern(survey, entries) for name, entries in matched.items() if entries}
    wanted = [stated] if stated else list(dict.fromkeys(types.values()))
    kinds = plain_files.with_types(survey, kinds, next(iter(wanted), None))
    records = {kind: kinds.get(kind, []) for kind in wanted} or roles.record_files(survey, kinds)
    wanted = wanted or survey.types.in_order(records)
    shares = {
        kind: Share({}, _members(survey, kinds | {kind: own}, kind, len(wanted))) for kind, own in records.items()
    }
    for name, entries in matched.items():
        kind = types.get(name, wanted[0])
        shares[kind].placed[name] = _records_among(survey, survey.declared[name], entries, kind)
    if survey.declared and len(matched) == len(survey.declared):
        left = (each for share in shares.values() for each in share.rest if not names.is_document(each.name))
        survey.stray(left, patterns.IN_NO_SPLIT)
        shares = {kind: share._replace(rest=[]) for kind, share in shares.items()}
    elif len(shares) > 1:
        shares = _divided(survey, {kind: shares[kind] for kind in wanted})
    _note_other_data(survey, kinds, shares)
    return shares


def own_files(survey: Survey, own: FileType) -> Share:
    return survey.shares.get(own) or shares_of(survey, own)[own]


def _type_of_pattern(survey: Survey, entries: Sequence[Entry]) -> FileType:
    records = roles.record_files(survey, plain_files.with_types(survey, detection.types_of(survey, entries)))
    found = [tables.Table(kind, list(records[kind])) for kind in survey.types.in_order(records)]
    found.sort(key=lambda each: each.type.traits.text)
    return found[0].type if len(found) == 1 else tables.counted(found)[0].type


def _members(survey: Survey, kinds: Typed, kind: FileType, types: int) -> Sequence[Entry]:
    (matched, others, _), own = detection.sorting_of(survey), kinds[kind]
    if kind.traits.opaque or (survey.listing.single_file and not any(matched.values())):
        return others
    if kind.traits.files_are_records:
        return Entries.of(own)
    every = patterns.members(survey, kinds, kind) if own or types == 1 else []
    loaded = kind.loaded_among(every) or every
    if skipped := sorted(set(every).difference(loaded)):
        survey.skipped += [each.name for each in skipped]
        fact = f"Loaders skip names that start with `_`, and so did the count: {some(each.name for each in skipped)}."
        survey.report(Code.ODDITY, fact, "To count them, name them in a split's `files`.", file=skipped[0].name)
    return loaded


def _divided(survey: Survey, shares: dict[FileType, Share]) -> dict[FileType, Share]:
    """Gives each split to one type."""
    found = splitting.of_tables(survey, {kind: share.rest for kind, share in shares.items()})
    found = {name: table for name, table in found.items() if not survey.split(name).files}
    order = sorted(found, key=lambda name: not is_training(name))
    with_patterns = (kind for kind, share in shares.items() if share.placed)
    counted = dict.fromkeys((*with_patterns, *(found[name].type for name in order)))
    if len(counted) == 1:  # leave it to that type's layout, which may find more, such as splits in an .npz
        return {kind: shares[kind] for kind in counted}
    for name, table in found.items():
        shares[table.type].placed[name] = table.files
    _note_strays(survey, [each for kind in counted for each in shares[kind].rest], found)
    return {kind: shares[kind]._replace(rest=[]) for kind in counted}


def _note_strays(survey: Survey, entries: Sequence[Entry], found: Mapping[str, tables.Table]) -> None:
    """Marks the files in no split as strays, except models and copies of counted data in another format."""
    taken = {each for table in found.values() for each in table.files}
    if left := [each for each in entries if each not in taken and not names.is_derived(each.name)]:
        stems = {(names.folder(each.name), names.bare_stem(each.name)) for each in taken}
        strays = (each for each in left if (names.folder(each.name), names.bare_stem(each.name)) not in stems)
        survey.stray(strays, patterns.IN_NO_SPLIT)


def _note_other_data(survey: Survey, kinds: Typed, shares: Mapping[FileType, Share]) -> None:
    """Marks data of other types for a warning. Labels, downloads, figures and sidecars are normal, and get none."""
    main = next(iter(shares))
    media = shares[main].rest or [each for own in shares[main].placed.values() for each in own]
    for kind, entries in kinds.items() if not main.traits.opaque else ():
        if kind and kind not in shares and not kind.is_archive and (main.traits.text or not kind.traits.text):
            if kind.traits.medium and not main.traits.medium and roles.has_conversations(survey, main, media):
                continue
            own = roles.without_companions(kind, entries, media) if main.traits.medium else entries
            if main.traits.medium and kind.traits.tabular:
                own = [
                    each for each in own if not any(map(names_a_record, detection.columns_of(survey, kind, each) or ()))
                ]
            others = (
                each.name for each in own if not (names.describes_data(each.name) or roles.FIGURES.search(each.name))
            )
            survey.foreign |= dict.fromkeys(others, f"is not {main.name} data")


def _records_among(survey: Survey, split: SplitSpec, entries: list[Entry], own: FileType) -> list[Entry]:
    """Drops the non-data files that a pattern matched, where loaders drop them too: among media, and on the Hub."""
    if own.traits.files_are_records and not own.traits.opaque:
        entries = [each for each in entries if not _is_table_or_document(survey, each.name, own)]
    if own.traits.medium in ("audio", "video"):  # transcripts and alignments have any number of endings
        return sorted(detection.types_of(survey, entries).get(own, entries))
    from_card = not survey.selection.splits.get(split.name)
    if not from_card or survey.selection.format == BYTES_ONLY:
        return entries
    return [each for each in entries if each.name in split.files or hub_card.loads(survey, each.name, split, own)]


def _is_table_or_document(survey: Survey, name: str, own: FileType) -> bool:
    named = survey.types.by_name(name)
    return named is not own and (names.is_document(name) or bool(named and named.traits.text))


def plain_splits(survey: Survey, own: FileType, matched: patterns.Splits, rest: Sequence[Entry]) -> list[SplitPlan]:
    if own.traits.files_are_records:
        named = splitting.of_single_records(survey, rest)
    else:
        _note_strays(survey, rest, found := splitting.of_tables(survey, {own: rest}))
        named = {name: table.files for name, table in found.items()}
    survey.stray([entry for name in matched for entry in named.get(name, ())], patterns.IN_NO_SPLIT)
    return [_split(survey, survey.split(name), entries, own) for name, entries in {**named, **matched}.items()]


def _split(survey: Survey, split: SplitSpec, entries: Sequence[Entry], own: FileType) -> SplitPlan:
    if own.traits.files_are_records:
        if numbered := [each for each in entries if "of" in each.name and _NUMBERED.search(each.name)]:
            numbering.check(survey, split, numbered)
        return SplitPlan(split.name, tuple(buckets(entries)))

    def is_shard(name: str) -> bool:
        return not names.is_index(name) or name in split.files or survey.types.by_name(name) is own

    entries = [entry for entry in entries if is_shard(entry.name)]
    if entries:
        numbering.check(survey, split, entries)
    return SplitPlan(split.name, tuple(Shard((entry,)) for entry in entries))


def layout_of(survey: Survey, splits: Sequence[SplitPlan]) -> Plan:
    """Gives the splits their published names, and a card's promises."""
    splits = _under_published_names(survey, splits)
    return Plan(hub_card.with_promises(survey, splits))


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
