"""Datasets whose shards no metadata lists."""

from collections.abc import Mapping

from auditor.layouts import arrays, class_folders, detect, names, numbering, patterns
from auditor.layouts.buckets import buckets
from auditor.layouts.survey import Survey
from auditor.model.plan import Entry, Plan, Shard, SplitPlan
from auditor.model.spec import SplitSpec
from auditor.model.vocabulary import Format

_MOST_DOCUMENTS = 10


def plan(survey: Survey, declared: Mapping[str, SplitSpec]) -> Plan:
    matched = patterns.by_pattern(survey, declared)
    taken = {entry for entries in matched.values() for entry in entries}
    others = [entry for entry in survey.candidates if entry not in taken]
    open_ended = len(matched) < len(declared) or not declared
    container, rest = _container_and_members(survey, declared, sorted(taken), others, open_ended)
    if container is Format.IMAGEFOLDER:
        matched = {
            name: [each for each in entries if not names.is_document(each.name)] for name, entries in matched.items()
        }
        splits = class_folders.plan(survey, declared, matched, rest)
    elif container in (Format.NUMPY, Format.IDX):
        splits = arrays.plan(survey, declared, matched, rest, container)
        for split in splits:
            numbering.check(survey, declared.get(split.name, SplitSpec(split.name)), split.files)
    else:
        named = (
            _of_files(survey, declared, rest) if container is Format.FILES else patterns.by_name(survey, declared, rest)
        )
        survey.strays([entry for name in matched for entry in named.get(name, ())], patterns.IN_NO_SPLIT)
        splits = [
            _split(survey, declared.get(name, SplitSpec(name)), entries, container)
            for name, entries in (named | matched).items()
        ]
    survey.warn_of_litter()
    return Plan(format=container, container=container, splits=tuple(splits))


def _container_and_members(
    survey: Survey, declared: Mapping[str, SplitSpec], taken: list[Entry], others: list[Entry], open_ended: bool
) -> tuple[Format, list[Entry]]:
    """The format, and the files of it that no pattern took. Warns of data files that will not be read."""
    container = survey.spec.format
    kinds = {} if container is Format.FILES else detect.kinds_of(survey, others)
    if container is None:
        container = detect.choose(detect.kinds_of(survey, taken) if taken else kinds, bool(survey.listing.unreadable))
    if container is Format.FILES or (survey.listing.single_file and not taken):
        members = others
    elif container is Format.IMAGEFOLDER:
        members = sorted(kinds.get(container, []))
    else:
        members = patterns.members(survey, kinds, container, declared)
    chosen = set(members) if open_ended else set()
    left = [entry for entry in others if entry not in chosen]
    unknown = set(kinds.get(None, left if container is Format.FILES else ()))
    data = [entry for entry in left if entry not in unknown or not names.is_document(entry.name)]
    documents = [
        entry for entry in left if entry in unknown and names.is_document(entry.name) and not names.is_index(entry.name)
    ]
    data += documents if len(documents) > _MOST_DOCUMENTS else []  # so many are data, such as a label for each image
    survey.strays(data, f"is not {container} data" if open_ended else patterns.IN_NO_SPLIT)
    return container, members if open_ended else []


def _of_files(survey: Survey, declared: Mapping[str, SplitSpec], entries: list[Entry]) -> patterns.Splits:
    """Among thousands of free names, a stray `test` or `dev` must not push the rest out of the audit."""
    named = sum(names.split_of(entry.name, declared) is not None for entry in entries)
    if 2 * named < len(entries) and len(declared) < 2:
        return {patterns.sole_split(declared): entries}
    return patterns.by_name(survey, declared, entries)


def _split(survey: Survey, split: SplitSpec, entries: list[Entry], container: Format) -> SplitPlan:
    if container is Format.FILES:
        return SplitPlan(split.name, tuple(buckets(entries)))
    entries = [entry for entry in entries if not names.is_index(entry.name) or entry.name in split.files]
    if entries:
        numbering.check(survey, split, entries)
    return SplitPlan(split.name, tuple(Shard((entry,)) for entry in entries))
