"""Groups multi-record files into tables, and names the tables."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from auditor.core import names
from auditor.core.packed import column
from auditor.core.plan import Entry
from auditor.readers.file_types import FileType, Holds

Columns = frozenset[str]
ColumnsOf = Callable[[FileType, Entry], Columns | None]
"""Returns a file's columns, or None if they cannot be read."""

_FIRST_LOOKS = 32
# A source, a copy or a by-product of a table has its columns, but is none of its shards.
_OTHER_VERSION = re.compile(
    r"^(.*/)?(raw|old|bak|backups?|orig(inals?)?|deprecated)([-_]\w+)?/"
    r"|[-_ ](old|backup|copy|sample|pred(s|ictions?)?)\.",
    re.I,
)
# Where words were added to another file's name, as in train_labels.csv. Those that mean more rows do not count.
_MORE_WORDS = re.compile(r"[-_ ](?!extra|more|part)(?=[a-z_ -]+(?P<ending>\.[^/]+)$)", re.I)
# Such as table1: no leading zero, and no word that writers of shards use.
_NUMBERED_BY_HAND = re.compile(r"(?!.*(part|shard|chunk|batch|data))[a-z_ -]+[1-9]\d?", re.I)
_SHARD_NUMBER = re.compile(r"([-_. ]*(\d+|of(?![a-z])))*[-_. ]*$")


class Table(NamedTuple):
    type: FileType
    files: list[Entry]

    @property
    def stem(self) -> str:
        """What the names of its files start with, less a shard's number."""
        stems = [names.bare_stem(each.name) for each in self.files]
        is_whole = len(stems) == 1 and "-of-" not in stems[0]
        return stems[0] if is_whole else _SHARD_NUMBER.sub("", os.path.commonprefix(stems))

    @property
    def folder(self) -> str:
        """The deepest folder that holds all its files, above any partitions."""
        shared = names.folder(os.path.commonprefix([each.name for each in self.files]))
        return re.sub(r"(^|/)[^/]*=.*", "", shared)


def size_of(entries: Iterable[Entry]) -> int:
    return sum(column(entries, "size"))


def share_half(tables: Collection[Columns]) -> bool:
    return 2 * len(frozenset.intersection(*tables)) >= len(frozenset.union(*tables))


def grouped(kind: FileType, entries: Sequence[Entry], columns_of: ColumnsOf) -> list[Table]:
    """Files are one table if their names differ only in numbers or hashes, or if they share half of their columns."""
    if kind.holds is not Holds.ROWS:
        derived = {each for each in entries if names.is_derived(each.name)}
        parts = [each for each in entries if each not in derived], sorted(derived)
        return [Table(kind, part) for part in parts if part]
    versions, by_name = defaultdict[str, list[Entry]](list), {each.name: each for each in entries}
    for entry in entries:
        version = match[0].lower() if (match := _OTHER_VERSION.search(entry.name)) else ""
        shorter = (entry.name[: each.start()] + each["ending"] for each in _MORE_WORDS.finditer(entry.name))
        if source := next(filter(None, map(by_name.get, shorter)), None):  # train.csv, for train_labels.csv
            version = version if columns_of(kind, source) == columns_of(kind, entry) else entry.name
        versions[version].append(entry)
    return [table for own in versions.values() for table in _by_columns(kind, own, columns_of)]


def _by_columns(kind: FileType, entries: Sequence[Entry], columns_of: ColumnsOf) -> list[Table]:
    by_name = defaultdict[str, list[Entry]](list)
    for entry in entries:
        by_name[names.family(entry.name)].append(entry)

    def columns(files: list[Entry]) -> Columns | None:
        return columns_of(kind, max(files, key=lambda each: each.size))

    series: list[list[Entry]] = []
    for family in by_name.values():
        series += [[each] for each in family] if _are_unrelated(family, columns) else [family]
    looked_at = series[:: len(series) // _FIRST_LOOKS + 1] if len(series) > 1 else []
    if not (seen := set(filter(None, map(columns, looked_at)))) or share_half(seen):
        return [Table(kind, list(entries))]
    alike = defaultdict[Columns, list[Entry]](list)
    for files in series:
        alike[columns(files) or frozenset({files[0].name})] += files
    tables: dict[Columns, list[Entry]] = {}
    for own, files in sorted(alike.items(), key=lambda pair: -len(pair[1])):
        # Among unrelated tables, two that share their keys are not one. But an odd shard still belongs to its series.
        home = next((other for other, its in tables.items() if len(its) > 1 and _is_odd_one(own, other)), own)
        tables.setdefault(home, []).extend(files)
    return [Table(kind, sorted(files)) for files in tables.values()]


def _are_unrelated(files: list[Entry], columns: Callable[[list[Entry]], Columns | None]) -> bool:
    """Whether a person numbered the files, as in table1.csv, and no two of them could be shards of one table."""
    stems = [names.bare_stem(each.name) for each in files]
    are_numbered = all(_NUMBERED_BY_HAND.fullmatch(stem) and not names.split_of(stem, ()) for stem in stems)
    if not (are_numbered and 1 < len(stems) == len(set(stems))):
        return False
    pairs = permutations((columns([each]) for each in files), 2)
    return all(one and other and not _is_odd_one(one, other) for one, other in pairs)


def _is_odd_one(own: Columns, usual: Columns) -> bool:
    """A shard may have lost its header, and is then known only by its number of columns."""
    return share_half((own, usual)) or own == {str(len(usual))}


def without_twins(entries: Sequence[Entry]) -> list[Entry]:
    """Keeps only the first of files such as a.csv, a.csv.gz and a.tsv."""
    firsts: dict[tuple[str, str], Entry] = {}
    for entry in sorted(entries, key=lambda each: (names.is_compressed(each.name), each.name)):
        is_typed = names.extension(entry.name) in ("csv", "tsv", "json", "jsonl", "ndjson")
        stem = names.bare_stem(entry.name) if is_typed else names.uncompressed(names.base(entry.name))
        firsts.setdefault((names.folder(entry.name), stem), entry)
    return sorted(firsts.values())


def counted(tables: Iterable[Table]) -> list[Table]:
    """The tables of one split that are data rather than metadata: the main one first, then in the given order."""

    def is_named(table: Table, as_such: Callable[[str], bool]) -> bool:
        return all(as_such(each.name) for each in table.files)

    def rank(table: Table) -> tuple[bool, ...]:
        is_samples = table.type.holds is Holds.SAMPLES
        return is_named(table, names.is_derived), is_named(table, names.describes_data), not is_samples

    main, *others = sorted(tables, key=rank)
    kept = [main]
    for table in others if main.type.holds is not Holds.SAMPLES else ():  # what lies beside samples is their labels
        is_sibling = table.type is main.type and table.type.holds is Holds.ROWS
        is_twin = any(each.type is not table.type and each.stem == table.stem for each in kept)
        is_metadata = is_named(table, names.describes_data) and size_of(table.files) < size_of(main.files)
        if is_sibling or not (is_twin or is_metadata or is_named(table, names.is_derived)):
            kept.append(table)
    return kept


def named(tables: Sequence[Table], split: str | None, taken: Collection[str]) -> Mapping[str, Table]:
    """Names each table after its folder if it has one to itself, and else after its stem."""
    folders = [each.folder for each in tables]
    shared = len(os.path.commonprefix([f"{each}/" for each in folders]).rpartition("/")[0])
    found: dict[str, Table] = {}
    for table, folder in zip(tables, folders, strict=True):
        own = folder[shared:].lstrip("/")
        has_own_folder = own and sum(f"{each}/".startswith(f"{folder}/") for each in folders) == 1
        if has_own_folder:
            name = f"{own}/{split}" if split and split.lower() not in own.lower() else own
        else:
            name = table.stem or split or "train"
        if split and split.lower() not in name.lower():
            name = f"{split}/{name}"
        path = table.files[0].name
        found[next(each for each in (name, names.stem(path), path) if each not in found and each not in taken)] = table
    return found
