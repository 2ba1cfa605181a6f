"""The rule that puts files into splits by their names."""

import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import takewhile

from auditor.core import names
from auditor.core.packed import column
from auditor.core.plan import Entry
from auditor.plan import detection, tables
from auditor.plan.patterns import IN_NO_SPLIT, Splits, sole_split
from auditor.plan.survey import Survey
from auditor.plan.tables import ColumnsOf, Table
from auditor.readers.file_types import FileType

Named = dict[str | None, list[Entry]]
"""Files by split. Those whose names give no split are under None."""

_CAPITALISED = re.compile(r"(Train|Test|Validation|Valid|Val)(?![a-z])")
_HUB_SHARD = re.compile(r"data/(\w+(?:\.\w+)*)-\d{5}-of-\d{5}[^/]*\.[^/]*")


def _grouped(entries: Sequence[Entry], split_of: Callable[[str], str | None]) -> Named:
    found = Named()
    for entry in entries:
        found.setdefault(split_of(entry.name), []).append(entry)
    return found


def by_words(entries: Sequence[Entry], words: Sequence[str]) -> Named:
    """Groups files by the outermost path part that names a split, unless all share it, as in train_data/test.csv."""
    shared = os.path.commonprefix([entry.name for entry in entries]).rfind("/") + 1
    inner = list(takewhile(bool, (names.split_of(entry.name[shared:], words) for entry in entries if shared)))
    start = shared if len(inner) == len(entries) and len(set(inner)) > 1 else 0
    return _grouped(entries, lambda name: names.split_of(name[start:], words))


def by_name(survey: Survey, entries: Sequence[Entry]) -> Splits:
    """Groups files into splits by name. If only some name a split, the others become strays."""
    found = by_words(entries, survey.words)
    if list(found) == [None]:
        return {sole_split(survey): found[None]}
    survey.stray(found.get(None, ()), IN_NO_SPLIT)
    return {name: own for name, own in found.items() if name}


def of_single_records(survey: Survey, entries: Sequence[Entry]) -> Mapping[str, Sequence[Entry]]:
    """Splits files that are one record each. A lone train_station.jpg must not turn the rest into strays."""
    words = survey.words
    if 2 * sum(names.split_of(name, words) is not None for name in column(entries, "name")) >= len(entries):
        return by_name(survey, entries)
    if len(survey.declared) < 2:
        return {sole_split(survey): entries}
    splits = by_name(survey, entries)
    for name in [each for each in splits if each not in (*words, sole_split(survey))]:
        if not any(names.split_of(names.folder(each.name), words) for each in splits[name]):
            survey.stray(splits.pop(name), IN_NO_SPLIT)
    return splits


def _by_hub_names(entries: Sequence[Entry]) -> Named | None:
    """Hugging Face's data/{split}-00000-of-00001.parquet, where a split may have any name."""
    found = _grouped(entries, lambda name: match[1] if (match := _HUB_SHARD.fullmatch(name)) else None)
    splits = list(filter(None, found))
    are_splits = len(splits) > 1 or any(names.split_of(each, ()) for each in splits)  # `part` alone is no split
    return found if are_splits else None


def _by_capitals(entries: Sequence[Entry]) -> Named | None:
    """As in fraudTrain.csv and fraudTest.csv. One such name alone may be ABTest.csv."""
    found = _grouped(entries, lambda name: match[0].lower() if (match := _CAPITALISED.search(name)) else None)
    return found if "train" in found and len(found.keys() - {None}) > 1 else None


def _is_by_chance(found: Named, words: Sequence[str]) -> bool:
    """Whether the split words are parts of longer names, on a small minority of the files: format_eval.jsonl."""
    named = [(split, each.name) for split, own in found.items() if split for each in own]
    if 4 * len(named) > len(found.get(None, ())):
        return False
    counterparts = Counter(rest for _, rest in {(split, names.without_split(name)) for split, name in named})
    return not any(
        split in words
        or names.split_of(names.folder(name), words)
        or names.is_split(names.family(names.bare_stem(name)).rstrip("#-_. of"))
        or counterparts[names.without_split(name)] > 1
        for split, name in named
    )


def into_tables(
    files: Mapping[FileType, Sequence[Entry]], columns_of: ColumnsOf, declared: Sequence[str] = (), sole: str = "train"
) -> dict[str, Table]:
    """Each split's table. A `declared` split takes all the files of its main type, whatever their columns."""
    type_of = {entry: kind for kind, own in files.items() for entry in tables.without_twins(own)}
    entries = sorted(type_of)
    found = _by_hub_names(entries) if not declared and any(kind.on_the_hub for kind in files) else None
    found = found or by_words(entries, declared)
    if list(found) == [None]:
        found = _by_capitals(entries) or found
    if _is_by_chance(found, declared):
        found = {None: entries}
    splits: dict[str, Table] = {}
    spread = Counter(kind for name, own in found.items() if name for kind in {type_of[each] for each in own})
    preferred = sorted(files, key=lambda kind: (-spread[kind], kind.traits.text))  # of two encodings
    for name, own in found.items():
        if not own or (name is None and len(found) > 1):
            continue
        by_type = {kind: part for kind in preferred if (part := [each for each in own if type_of[each] is kind])}
        main, *others = tables.counted(
            table for kind, part in by_type.items() for table in tables.grouped(kind, part, columns_of)
        )
        if not others or (name or sole) in declared:
            same = (each for table in (main, *others) if table.type is main.type for each in table.files)
            splits[name or sole] = Table(main.type, sorted(same))
        else:
            splits |= tables.named([main, *others], name, {*splits, *filter(None, found)} - {name})
    return splits


def of_tables(survey: Survey, files: Mapping[FileType, Sequence[Entry]]) -> dict[str, Table]:
    """Each split's table. Declaring the splits that would be found anyway does not change the result."""
    columns_of = partial(detection.columns_of, survey)
    wanted = {name for name, split in survey.declared.items() if not split.files}
    plain = into_tables(files, columns_of)
    if wanted <= {*plain, *(survey.synonyms.get(name) for name in plain)}:
        return plain
    return into_tables(files, columns_of, survey.words, sole_split(survey))
