"""Files of arrays: x_train and y_train are companions with equal rows, while part-0 and part-1 are shards."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditor.core import names
from auditor.core.plan import Array, Entry, Shard, SplitPlan
from auditor.core.vocabulary import Code
from auditor.plan import numbering, patterns
from auditor.plan.survey import Survey

_INPUT = re.compile(r"(^|_)(x|images?|imgs?|inputs?|features?|data)($|_)", re.I)
_TARGET = re.compile(r"(^|_)(y|labels?|targets?|masks?|outputs?)($|_)", re.I)
_STATISTIC = re.compile(r"(^|_)(mean|std|var|stats|classes|class_names|class_weights)$", re.I)


class Found(NamedTuple):
    split: str | None
    role: str
    entry: Entry
    member: str | None = None
    rows: int | None = None


def role_of(survey: Survey, stem: str, *, numbered: bool = True) -> str:
    """What is left of a name without its split and, if shards may be `numbered`, its numbers."""
    for part in stem.split("/"):
        if token := names.split_token(part, survey.declared):
            stem = stem.replace(token[1], "", 1)
    words = filter(None, re.split(r"[\W_]+", stem))
    return "_".join(word for word in words if not (numbered and re.fullmatch(r"\d+|of", word)))


def of_file(survey: Survey, entry: Entry, split: str | None, ending: re.Pattern[str]) -> Found:
    """The split and role of a file that holds one array."""
    name = names.unglued(entry.name)
    return Found(split or names.split_of(name, survey.declared), role_of(survey, ending.sub("", name)), entry)


def has_known_role(array: Found) -> bool:
    return bool(_INPUT.search(array.role) or _TARGET.search(array.role))


def are_inputs_and_targets(arrays: Sequence[Found]) -> bool:
    """Whether every array is named as an input or a target, and both kinds occur."""
    targets = sum(bool(_TARGET.search(each.role)) for each in arrays)
    return 0 < targets < len(arrays) and all(map(has_known_role, arrays))


def rank(array: Found) -> tuple[bool, bool, int]:
    return not _INPUT.search(array.role), not _TARGET.search(array.role), -(array.rows or 0)


def companions(survey: Survey, split: str, arrays: list[Found]) -> Iterator[Shard]:
    roles = {array.role for array in arrays}
    inputs = {role for role in roles if _INPUT.search(role)}
    only_some_are_inputs = 0 < len(inputs) < len(roles)
    if len(roles) < 2 or not (any(map(_TARGET.search, roles)) or only_some_are_inputs):
        role = arrays[0].role if len(roles) == 1 and re.fullmatch(r"[a-zA-Z_]+", arrays[0].role) else "array"
        yield from (Shard((each.entry,), arrays=(Array(role, each.entry.name),)) for each in arrays)
        return
    groups = _by_part(arrays)
    roles = {array.role for group in groups for array in group}
    for group in groups:
        group.sort(key=rank)
        for role in sorted(roles - {each.role for each in group}):
            message = f"{group[0].entry.name} has no `{role}` companion, as the other shards do."
            survey.report(Code.FILE_MISSING, message, "Restore it.", split=split)
        members = tuple(Array(each.role or "array", each.entry.name) for each in group)
        yield Shard(tuple(each.entry for each in group), arrays=members)


def _by_part(arrays: list[Found]) -> list[list[Found]]:
    """Groups arrays into shards: x_0 goes with y_0, and north_x with north_y."""
    numbered: dict[object, list[Found]] = defaultdict(list)
    named: dict[object, list[Found]] = defaultdict(list)
    for array in arrays:
        numbers = tuple(re.findall(r"(?<![^\W_])\d+(?![^\W_])", array.entry.name))
        numbered[numbers].append(array)
        word = _TARGET.search(array.role) or _INPUT.search(array.role)
        part = array.role.replace(word[0], "_", 1).strip("_") if word else array.role
        named[numbers, part].append(array._replace(role=word[2] if word else array.role))
    return list((named if all(len(group) > 1 for group in named.values()) else numbered).values())


def placed(matched: patterns.Splits, rest: Sequence[Entry]) -> list[tuple[Entry, str | None]]:
    """Each file, with its split if a pattern gave it one."""
    return [
        *((entry, split) for split, entries in matched.items() for entry in entries),
        *((each, None) for each in rest),
    ]


def by_split(survey: Survey, arrays: Sequence[Found]) -> dict[str, list[Found]]:
    if not any(array.split for array in arrays):
        return {patterns.sole_split(survey): list(arrays)} if arrays else {}
    survey.stray(sorted({array.entry for array in arrays if not array.split}), patterns.IN_NO_SPLIT)
    splits = defaultdict(list)
    for array in arrays:
        if array.split:
            splits[array.split].append(array)
    return splits


def without_statistics(survey: Survey, arrays: list[Found]) -> list[Found]:
    if not (rows := [each for each in arrays if not _STATISTIC.search(each.role)]):
        return arrays
    survey.stray([each.entry for each in arrays if _STATISTIC.search(each.role)], "has no row for each record")
    return rows


def check_numbering(survey: Survey, splits: Sequence[SplitPlan]) -> None:
    for split in splits:
        numbering.check(survey, survey.split(split.name), split.files)
