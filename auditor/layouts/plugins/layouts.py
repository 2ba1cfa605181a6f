"""What a plug-in sees of a folder, and the plan made from its shards."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from posixpath import normpath
from typing import Any

from auditor import plugin
from auditor.core import names
from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.plan import Plan, Shard, SplitPlan
from auditor.core.snapshot import FileState
from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.plan import numbering, patterns, stores
from auditor.plan.survey import Survey
from auditor.readers.file_types import FileType
from auditor.storage.stream import read_metadata


class SurveyedFolder:
    """A `plugin.Folder`. It reports no findings, since the dataset may turn out to be of another format."""

    def __init__(self, survey: Survey, options: Any) -> None:
        self._survey, self.options = survey, options
        self.files = survey.files.keys()
        self.states: dict[str, FileState] = {}
        self.last_read: str | None = None

    def read(self, name: str, /) -> bytes:
        self.last_read, survey = name, self._survey
        if survey.listing.hides(name):
            raise Unreadable("it cannot be looked at")
        if name not in survey.files or survey.files[name].kind == "dangling":
            raise Damage(Code.METADATA_INVALID, "is absent.")
        data, self.states[name] = read_metadata(survey.tree, survey.files[name])
        survey.progress(0)
        return data

    def split_of(self, name: str, /) -> str:
        return names.split_of(name, self._survey.words) or patterns.sole_split(self._survey)


def _check(shard: plugin.Shard) -> None:
    if not isinstance(shard, plugin.Shard) or isinstance(shard.files, str) or not shard.files:
        raise TypeError(f"`plan` must give auditor.plugin.Shard objects, each with a list of names, not {shard!r}")
    if not all(isinstance(each, str) and each for each in (*shard.files, *filter(None, (shard.split, shard.reader)))):
        raise TypeError(f"the names in {shard!r} must be text")
    if shard.records is not None and not (type(shard.records) is int and 0 <= shard.records < 1 << 62):
        raise ValueError(f"{shard.records!r} is no count of records")


def _check_reader(survey: Survey, shard: plugin.Shard) -> None:
    """Rejects a shard of several files whose reader would read only the first."""
    reader = survey.types.named(shard.reader)
    if reader and len(shard.files) > 1 and not (reader.is_plugin or reader.traits.files_are_records):
        raise ValueError(f"{reader.name} reads one file at a time, so {some(shard.files)} need a Shard each")


def _warn_of_repeats(survey: Survey, own: FileType, split: str, shards: Sequence[plugin.Shard]) -> None:
    for (name, *_), times in Counter(tuple(map(normpath, shard.files)) for shard in shards).items():
        if times > 1:
            fact = f"{name} is listed {times} times by the {own.name} layout, and counted as often."
            survey.report(Code.ODDITY, fact, split=split, file=name)


def _present(survey: Survey, own: FileType, shards: Sequence[plugin.Shard]) -> tuple[Shard, ...]:
    """The shards that have all their files. Reports the missing files of the others."""
    found = []
    for shard in shards:
        wanted = [normpath(name) for name in shard.files]
        absent = [name for name in wanted if name not in survey.files or survey.files[name].kind == "dangling"]
        for name in absent:
            survey.missing(name, f"the {own.name} layout", shard.split)
        if not absent:
            files = tuple(survey.files[name] for name in wanted)
            found.append(Shard(files, shard.records, reader=shard.reader or own.name))
    return tuple(found)


def _split(survey: Survey, own: FileType, name: str, shards: Sequence[plugin.Shard]) -> SplitPlan:
    numbering.check_count(survey, survey.split(name), shards)
    _warn_of_repeats(survey, own, name, shards)
    return SplitPlan(name, _present(survey, own, shards), stores.total([shard.records for shard in shards]))


def layout_from(survey: Survey, own: FileType, shards: Sequence[plugin.Shard]) -> Plan:
    groups: dict[str | None, list[plugin.Shard]] = defaultdict(list)
    for shard in shards:
        _check(shard)
        _check_reader(survey, shard)
        groups[shard.split or None].append(shard)
    readers = {shard.reader or own.name for shard in shards if shard.split}
    if len(readers) > 1:
        raise ValueError(f"the splits' shards need one reader, not {some(sorted(readers))}. Give the others no split")
    splits = tuple(_split(survey, own, str(name), group) for name, group in groups.items() if name)
    reader, listed = min(readers, default=own.name), {normpath(name) for shard in shards for name in shard.files}
    for entry in (each for each in survey.candidates if each.name not in listed):
        if (named := survey.types.by_name(entry.name)) and named.name in (own.name, reader):
            survey.foreign[entry.name] = f"is no part of the {own.name} layout"
    return Plan(splits, reader, strays=_present(survey, own, groups[None]))
