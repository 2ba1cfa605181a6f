"""Datasets whose shards no metadata lists."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from auditor.formats.parquet import folders
from auditor.model.plan import Entry, Plan, Shard, SplitPlan
from auditor.model.spec import SplitSpec
from auditor.model.vocabulary import Format, Rules
from auditor.planning import arrays, class_folders, detection, names, numbering, patterns
from auditor.planning.buckets import buckets
from auditor.planning.survey import Survey

_TABLES = (Format.CSV, Format.JSONL)
_HUB_METADATA = ("config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json", "dummy_data.zip")


def plan(survey: Survey, declared: Mapping[str, SplitSpec], published: Collection[str] = ()) -> Plan:
    """`published` are the splits that a card or the catalog names, which files may call by another word."""
    survey.synonyms = {
        word: name for word, name in names.SYNONYMS.items() if name in published and word not in declared
    }
    matched = patterns.by_pattern(survey, declared)
    taken = {entry for entries in matched.values() for entry in entries}
    others = [entry for entry in survey.candidates if entry not in taken]
    open_ended = len(matched) < len(declared) or not declared
    container, rest = _container_and_members(survey, declared, sorted(taken), others, open_ended)
    matched = {name: _records_among(survey, declared[name], entries, container) for name, entries in matched.items()}
    if container is Format.PARQUET:
        rest = folders.without_skipped(survey, rest)
    if container is Format.IMAGEFOLDER:
        splits = class_folders.plan(survey, declared, matched, rest)
    elif container in (Format.NUMPY, Format.IDX):
        splits = arrays.plan(survey, declared, matched, rest, container)
        for split in splits:
            numbering.check(survey, declared.get(split.name, SplitSpec(split.name)), split.files)
    else:
        named = patterns.of_format(survey, declared, rest, container)
        survey.stray([entry for name in matched for entry in named.get(name, ())], patterns.IN_NO_SPLIT)
        splits = [
            _split(survey, declared.get(name, SplitSpec(name)), entries, container)
            for name, entries in (named | matched).items()
        ]
    splits = _under_published_names(survey, splits)
    if container is Format.PARQUET:
        splits = folders.with_promises(survey, splits)
    survey.warn_of_litter()
    return Plan(format=container, container=container, splits=tuple(splits))


def _container_and_members(
    survey: Survey, declared: Mapping[str, SplitSpec], taken: list[Entry], others: list[Entry], open_ended: bool
) -> tuple[Format, list[Entry]]:
    """The format, and the files of it that no pattern took. Notes the data files that will be in no split."""
    container = survey.spec.format
    kinds = {} if container is Format.FILES else detection.kinds_of(survey, others)
    if container is None:
        telling = [each for each in taken if not names.base(each.name).startswith("metadata.")] or taken
        container = detection.choose(
            detection.kinds_of(survey, telling) if taken else kinds, bool(survey.listing.unreadable)
        )
    if container is Format.FILES or (survey.listing.single_file and not taken):
        members = others
    elif container is Format.IMAGEFOLDER or not open_ended:
        members = sorted(kinds.get(container, []))
    else:
        members = patterns.members(survey, kinds, container, declared)
    if not open_ended:
        survey.stray((each for each in members if not names.is_document(each.name)), patterns.IN_NO_SPLIT)
    for kind, entries in kinds.items():  # a table beside the data is its labels
        if kind and container not in (kind, Format.FILES) and (kind not in _TABLES or container in _TABLES):
            survey.foreign |= {entry.name: f"is not {container} data" for entry in entries}
    return container, members if open_ended else []


def _records_among(survey: Survey, split: SplitSpec, entries: list[Entry], container: Format) -> list[Entry]:
    """What a pattern matches beside the data is left out where loaders leave it out: among images, and on the Hub."""
    if container is Format.IMAGEFOLDER:
        entries = [each for each in entries if not _is_table_or_document(each.name)]
    from_card = split.name not in survey.reach.splits or not survey.reach.splits[split.name]
    if not from_card or survey.rules is Rules.FIRST or survey.reach.format is Format.FILES:
        return entries
    return [each for each in entries if each.name in split.files or _hub_loads(each.name, split.files, container)]


def _is_table_or_document(name: str) -> bool:
    return names.is_document(name) or names.format_by_name(name) in _TABLES


def _hub_loads(name: str, patterns: Sequence[str], container: Format) -> bool:
    special = (part for part in name.split("/")[:-1] if part.startswith("__"))
    if names.base(name) in _HUB_METADATA or any(part not in "".join(patterns) for part in special):
        return False
    if container in _TABLES and names.extension(name) == {Format.JSONL: "json", Format.CSV: "txt"}[container]:
        return True
    return names.format_by_name(name) in (None, container) and not names.is_document(name)


def _under_published_names(survey: Survey, splits: Sequence[SplitPlan]) -> list[SplitPlan]:
    present = {split.name for split in splits if split.shards}
    renamed = {
        word: name
        for word, name in survey.synonyms.items()
        if word in present and not (name in present and survey.rules is Rules.FIRST)
    }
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


def _split(survey: Survey, split: SplitSpec, entries: list[Entry], container: Format) -> SplitPlan:
    if container is Format.FILES:
        return SplitPlan(split.name, tuple(buckets(entries)))
    entries = [entry for entry in entries if not names.is_index(entry.name) or entry.name in split.files]
    if entries:
        numbering.check(survey, split, entries)
    return SplitPlan(split.name, tuple(Shard((entry,)) for entry in entries))
