"""Sorts files into splits, by the registry's patterns or by their names."""

from collections.abc import Mapping, Sequence

from auditor.layouts import names
from auditor.layouts.survey import Survey
from auditor.model.globs import matcher
from auditor.model.plan import Entry
from auditor.model.spec import SplitSpec
from auditor.model.vocabulary import Format

Splits = dict[str, list[Entry]]
IN_NO_SPLIT = "is in no split"


def by_pattern(survey: Survey, declared: Mapping[str, SplitSpec]) -> Splits:
    """The splits that have `files`. A side file counts only where a pattern spells out its name."""
    splits = {}
    for name, split in declared.items():
        if split.files:
            matches = matcher(split.files).fullmatch
            spelled = [survey.by_name[each] for each in split.files if each in survey.by_name]
            splits[name] = sorted({*(entry for entry in survey.candidates if matches(entry.name)), *spelled})
    return splits


def sole_split(declared: Mapping[str, SplitSpec]) -> str:
    """The split of files whose names say nothing."""
    unplaced = [name for name, split in declared.items() if not split.files]
    return unplaced[0] if len(unplaced) == 1 else "train"


def by_name(survey: Survey, declared: Mapping[str, SplitSpec], entries: Sequence[Entry]) -> Splits:
    splits: Splits = {}
    unnamed = []
    for entry in entries:
        split = names.split_of(entry.name, declared)
        if split is None:
            unnamed.append(entry)
        else:
            splits.setdefault(split, []).append(entry)
    if unnamed and not splits:
        return {sole_split(declared): unnamed}
    survey.strays(unnamed, IN_NO_SPLIT)
    return splits


def members(
    kinds: Mapping[Format | None, list[Entry]], container: Format, declared: Mapping[str, SplitSpec]
) -> list[Entry]:
    """The files of the format, and those of no known type that are named as its shards are: they may be damaged."""
    known = kinds.get(container, [])
    extensions = {names.extension(entry.name) for entry in known}
    unknown = [entry for entry in kinds.get(None, ()) if not names.is_index(entry.name)]
    if not known:
        data = [entry for entry in unknown if not names.is_document(entry.name)]
        text = [entry for entry in unknown if names.extension(entry.name) in ("txt", "json")]
        return data or (text if container in (Format.CSV, Format.JSONL) else [])
    alike = (entry for entry in unknown if names.extension(entry.name) in extensions)
    return sorted(known + [each for each in alike if names.split_of(each.name, declared) or "-of-" in each.name])
