"""Helpers for stores: folders with their own metadata, such as Zarr or Delta. A path holds one, or one per split."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import accumulate

from auditor.core import names
from auditor.core.globs import matcher
from auditor.core.names import lies_in
from auditor.core.plan import Entry, Plan, Shard, SplitPlan
from auditor.core.text import plural, some
from auditor.core.vocabulary import Code
from auditor.plan import roles, splitting
from auditor.plan.layout import Claim, Format
from auditor.plan.patterns import IN_NO_SPLIT
from auditor.plan.survey import NoPlan, Survey

_DOWNLOADS = (".zip", ".tar.gz", ".tgz")
_FORMAT_WORD = re.compile(r"[-._]?(lmdb|zarr|lance|delta|mds)$", re.I)
_NUMBERED = re.compile(r"\d+|[^=]+=.*|(part|shard|chunk|group|rank|worker)[-_]?\d+")


def root_of(name: str) -> str:
    """A file's folder as a root: empty, or with its final slash."""
    return name[: name.rfind("/") + 1]


def parents_of(name: str) -> Iterator[str]:
    """The folders above a file, as roots, outermost first."""
    return accumulate((f"{part}/" for part in name.split("/")[:-1]), initial="")


def topmost(survey: Survey, roots: Iterable[str]) -> list[str]:
    """The roots that are neither inside another nor ignored by the entry."""
    kept = {root for root in set(roots) if not survey.selection.ignores(f"{root}file")}
    return sorted(root for root in kept if not (root and kept.intersection(parents_of(root[:-1]))))


def files_in(survey: Survey, root: str) -> Sequence[Entry]:
    return survey.inside(root[:-1])


def other_data(survey: Survey, roots: Collection[str]) -> list[str]:
    """The files outside the stores that look like data of their own, rather than labels, previews or a download."""
    if "" in roots:
        return []
    inside = frozenset(roots)
    outside = (each.name for each in survey.candidates if inside.isdisjoint(parents_of(each.name)))
    typed = [(name, kind) for name in outside if (kind := survey.types.by_name(name)) and not kind.traits.text]
    typed = [(name, kind) for name, kind in typed if not (name.endswith(_DOWNLOADS) or names.describes_data(name))]
    telling = [name for name, kind in typed if kind.on_the_hub or kind.traits.serialized]
    return telling or ([name for name, _ in typed] if len(typed) > roles.FEW_FILES else [])


def are_alone(survey: Survey, roots: Sequence[str]) -> bool:
    """Whether the top-level folders of these roots are the only ones that hold files."""
    tops = {root.partition("/")[0] for root in roots}
    return all(each.name.partition("/")[0] in tops for each in survey.candidates if "/" in each.name)


def are_parts(survey: Survey, roots: Sequence[str]) -> bool:
    """Whether the folders are the splits or the parts of one dataset, rather than datasets."""
    tops = {_FORMAT_WORD.sub("", root.partition("/")[0]) for root in roots if root}
    return all(names.is_split(each) or _NUMBERED.fullmatch(each) for each in tops) and are_alone(survey, roots)


def claim(survey: Survey, roots: Sequence[str], why: str, *, insists: bool = False) -> Claim | None:
    """Claims the stores. One beside other data passes for a cache, unless the layout `insists` to avoid a miscount."""
    if not (roots := [root for root in roots if is_selected(survey, root)]):
        return None
    others = [] if survey.selection.closed else other_data(survey, roots)
    if others and not insists:
        return None
    return Claim(True, why, marks_root=roots == [""] or (not others and are_parts(survey, roots)))


class Store(Format):
    """A format of stores. The `layout` module of its package has `plan(survey, roots)`, and is imported late."""

    why: str  # the reason for a claim
    insists = False

    def roots(self, survey: Survey) -> list[str]:
        raise NotImplementedError

    def claim(self, survey: Survey) -> Claim | None:
        roots = self.roots(survey)
        beside = Claim(False, self.why, beside=tuple(roots)) if roots and not survey.selection.patterns else None
        return claim(survey, roots, self.why, insists=self.insists) or beside

    def plan(self, survey: Survey) -> Plan:
        plan: Plan = import_module(f"{self.__module__}.layout").plan(survey, self.roots(survey) or [""])
        counted = {None, *(each.name for each in plan.splits)}
        for name in (each.name for each in survey.candidates if "/" not in each.name):
            if names.split_of(name, ()) not in counted and survey.types.by_name(name):
                survey.foreign[name] = f"is named for another split, but is not {self.name} data"
        return plan


def is_selected(survey: Survey, root: str) -> bool:
    return not survey.selection.closed or any(split_by_pattern(survey, each.name) for each in files_in(survey, root))


def split_by_pattern(survey: Survey, name: str) -> str | None:
    """The split whose patterns match the file, or any folder above it."""
    forms = (name, *(each[:-1] for each in parents_of(name) if each))
    own = (split for split in survey.declared.values() if split.files)
    return next((split.name for split in own if any(map(matcher(split.files).fullmatch, forms))), None)


def splits_of(survey: Survey, parts: Iterable[str]) -> dict[str, str | None]:
    """The split of each file, whether or not it is there."""
    found = {name: split_by_pattern(survey, name) if survey.selection.patterns else None for name in parts}
    if not survey.selection.closed:
        rest = [Entry(name) for name, split in found.items() if split is None]
        for split, entries in splitting.by_name(replace(survey, strays={}), rest).items():
            found |= {each.name: None if survey.split(split).files else split for each in entries}
    return found


def require_one_table_each(survey: Survey, roots: Sequence[str], homes: Mapping[str, str | None]) -> None:
    """Raises NoPlan for several tables in a split, or other data beside them, unless the entry says what to read."""
    if survey.selection.closed:
        return
    owners: dict[str | None, set[str]] = defaultdict(set)
    inside = frozenset(roots)
    for name, split in homes.items():
        owners[split].update(inside.intersection(parents_of(name)))
    crowded = [root.rstrip("/") for split, own in owners.items() if split and len(own) > 1 for root in sorted(own)]
    if crowded:
        fact = f"The path holds several tables: {some(crowded)}."
        raise NoPlan(Code.AMBIGUOUS, fact, "Register each by itself, or name each split's `files`.")
    if not survey.spec.format and (others := other_data(survey, roots)):
        fact = f"The path holds the table {roots[0].rstrip('/')}, and other data such as {others[0]}."
        raise NoPlan(Code.AMBIGUOUS, fact, "Set `format`, or register each by itself.")


def total(counts: Sequence[int | None]) -> int | None:
    """The sum, or None if any count is unknown."""
    return None if None in counts else sum(filter(None, counts))


@dataclass
class Parts:
    """Collects shards into a plan. A split has a promised size only if all its parts have one."""

    survey: Survey
    _shards: dict[str | None, list[Shard]] = field(default_factory=lambda: defaultdict(list))
    _promises: dict[str, list[int | None]] = field(default_factory=lambda: defaultdict(list))
    _copies: list[Shard] = field(default_factory=list)

    def wants(self, split: str | None) -> bool:
        """Whether to plan this split's files. If every split has `files`, those in no split are not the dataset's."""
        return split is not None or not self.survey.selection.closed

    def add(self, split: str | None, shards: Iterable[Shard], promised: int | None = None) -> None:
        if self.wants(split):
            self._shards[split] += shards
        if split is not None:
            self._promises[split].append(promised)

    def add_copy(self, shard: Shard) -> None:
        """Adds a shard that is checked but not counted, since it repeats the records of a counted one."""
        self._copies.append(shard)

    def layout(self) -> Plan:
        uncounted = self._shards[None]
        self.survey.stray((shard.files[0] for shard in uncounted), IN_NO_SPLIT)
        splits = (SplitPlan(name, tuple(self._shards[name]), total(own)) for name, own in self._promises.items())
        return Plan(tuple(splits), strays=(*uncounted, *self._copies))


def promised(survey: Survey, name: str, by: str, split: str | None, size: int | None = None) -> Entry | None:
    """A file that metadata promises. Reports another size, or its absence unless a writer has just added it."""
    if entry := survey.files.get(name):
        if entry.kind == "file" and size is not None and entry.size not in (0, size):  # others are reported elsewhere
            code = Code.FILE_TRUNCATED if entry.size < size else Code.FILE_CORRUPT
            message = f"{name} has {plural(entry.size, 'byte')}, but {by} says {size}."
            survey.report(code, message, "Restore it from a good copy.", split=split, file=name)
    elif survey.selection.excludes(name):
        return None
    elif survey.listing.hides(name) or survey.tree.stat(name).kind != "file":
        survey.missing(name, by, split)
    else:
        message = f"{name} appeared during the audit."
        survey.report(Code.CHANGED_WHILE_READING, message, "Run it again.", split=split, file=name)
    return entry


def promised_shards(survey: Survey, records: Mapping[str, int | None], by: str, split: str | None) -> tuple[Shard, ...]:
    """A shard for each file that metadata lists and that is there. `records` has what is promised of each."""
    return tuple(
        Shard((entry,), count) for name, count in records.items() if (entry := promised(survey, name, by, split))
    )


def required(survey: Survey, name: str, *, guarded: bool = True) -> bytes:
    """Reads a metadata file that planning cannot do without. Raises NoPlan."""
    entry = survey.files.get(name)
    if (entry is None or entry.kind == "dangling") and not lies_in(name, *survey.unreadable):
        raise NoPlan(Code.FILE_MISSING, f"{name} is missing.", "Restore it from a good copy.", name)
    if entry is None:
        raise NoPlan(Code.UNREADABLE, f"{name} is in a folder that cannot be listed.", "Check its permissions.", name)
    if (data := survey.read(name, guarded=guarded)) is None:
        raise NoPlan(Code.UNREADABLE, survey.findings.pop().message, "Check permissions and the storage.", name)
    return data
