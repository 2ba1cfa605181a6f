"""NumPy and IDX: x_train and y_train are companions with equal rows, while part-0 and part-1 are shards."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from auditor.model.damage import Damage
from auditor.model.errors import Unreadable
from auditor.model.plan import Array, Entry, Shard, SplitPlan
from auditor.model.spec import SplitSpec
from auditor.model.vocabulary import Code, Format, Rules
from auditor.planning import names, patterns
from auditor.planning.survey import Survey
from auditor.storage.stream import Stream

_INPUT = re.compile(r"(^|_)(x|images?|imgs?|inputs?|features?|data)($|_)", re.I)
_TARGET = re.compile(r"(^|_)(y|labels?|targets?|masks?|outputs?)($|_)", re.I)
_STATISTIC = re.compile(r"(^|_)(mean|std|var|stats|classes|class_names|class_weights)$", re.I)
_ENDING = re.compile(r"(\.np[yz]|[-.]idx\d?(-\w+)?)?(\.(gz|bz2|xz|zst))?$", re.I)
_GLUED = re.compile(r"(?<![a-z])(?:([xy])(train|test|val(?:id)?)|(train|test|val(?:id)?)([xy]))(?![a-z])", re.I)


class Found(NamedTuple):
    split: str | None
    role: str
    entry: Entry
    member: str | None = None
    rows: int | None = None


def _unglued(survey: Survey, name: str) -> str:
    """trainX and ytest, as train_X and y_test."""
    return name if survey.rules is Rules.FIRST else _GLUED.sub(lambda word: "_".join(filter(None, word.groups())), name)


def _role(name: str, declared: Mapping[str, SplitSpec], numbered: bool = True) -> str:
    stem = _ENDING.sub("", name)
    for part in stem.split("/"):
        if token := names.split_token(part, declared):
            stem = stem.replace(token[1], "", 1)
    return "_".join(
        word for word in re.split(r"[\W_]+", stem) if word and not (numbered and re.fullmatch(r"\d+|of", word))
    )


def _members(survey: Survey, entry: Entry) -> list[tuple[str, int | None]]:
    """An archive's arrays with their rows. None if it is no readable archive: its reader will say why."""
    from auditor.formats.numpy.reader import archive_of, header_of, member_of

    survey.progress(0)
    if entry.kind != "file" or entry.name.endswith(".npy"):
        return []
    found: list[tuple[str, int | None]] = []
    try:
        stream = Stream(survey.tree, entry)
        try:
            archive = archive_of(stream)
            for member in (name for name in archive.namelist() if name.endswith(".npy")):
                try:
                    shape = header_of(member_of(archive, member))[0]
                    found.append((member, shape[0] if shape else None))
                except Damage:
                    found.append((member, -1))
        finally:
            stream.release()
    except (Damage, Unreadable):
        return []
    return found


def _arrays(
    survey: Survey, declared: Mapping[str, SplitSpec], entry: Entry, split: str | None, idx: bool
) -> Iterator[Found]:
    members = [] if idx else _members(survey, entry)
    tokens = {member: names.split_of(member.removesuffix(".npy"), declared) for member, _ in members}
    if not members:
        name = _unglued(survey, entry.name)
        role = _role(name, declared)
        if idx and (usual := re.search("image|label", role.lower())):
            role = role.lower().replace(f"{usual[0]}s", usual[0])
        yield Found(split or names.split_of(name, declared), role, entry)
    for member, rows in members:
        if any(tokens.values()) and (not split or split in tokens.values()):
            if tokens[member] is None:
                yield Found(split or next(filter(None, tokens.values())), "", entry, member)
            elif split in (None, tokens[member]):
                yield Found(tokens[member], _role(member, declared, False) or "array", entry, member, rows)
        else:
            yield Found(split or names.split_of(entry.name, declared), member.removesuffix(".npy"), entry, member, rows)


def _rank(array: Found) -> tuple[bool, bool, int]:
    return not _INPUT.search(array.role), not _TARGET.search(array.role), -(array.rows or 0)


def _archive(survey: Survey, split: str, arrays: list[Found]) -> Shard:
    """Arrays of an unknown role and another length, such as class names, are checked but are no companions."""
    arrays = sorted(arrays, key=lambda array: (not array.role or array.rows is None, _rank(array)))
    roles = []
    for array in arrays:
        bound = not all(_rank(array)[:2]) or array.member != f"{array.role}.npy"
        roles.append(array.role if array.rows is not None and (bound or array.rows in (arrays[0].rows, -1)) else "")
        if array.role and array.rows is not None and not roles[-1]:
            message = (
                f"{array.entry.name}: `{array.role}` has {array.rows} rows and `{arrays[0].role}` {arrays[0].rows}."
            )
            survey.report(Code.ODDITY, message, "The latter are counted.", split=split, file=array.entry.name)
    return Shard(
        (arrays[0].entry,),
        arrays=tuple(Array(role, each.entry.name, each.member) for role, each in zip(roles, arrays, strict=True)),
    )


def _companions(survey: Survey, split: str, arrays: list[Found]) -> Iterator[Shard]:
    roles = {array.role for array in arrays}
    inputs = {role for role in roles if _INPUT.search(role)}
    if len(roles) == 1 or not (any(map(_TARGET.search, roles)) or set() < inputs < roles):
        role = arrays[0].role if len(roles) == 1 and re.fullmatch(r"[a-zA-Z_]+", arrays[0].role) else "array"
        yield from (Shard((each.entry,), arrays=(Array(role, each.entry.name),)) for each in arrays)
        return
    groups = _by_part(arrays)
    roles = {array.role for group in groups for array in group}
    for group in groups:
        group.sort(key=_rank)
        for role in sorted(roles - {each.role for each in group}):
            message = f"{group[0].entry.name} has no `{role}` companion, as the other shards do."
            survey.report(Code.FILE_MISSING, message, "Restore it.", split=split)
        members = tuple(Array(each.role or "array", each.entry.name) for each in group)
        yield Shard(tuple(each.entry for each in group), arrays=members)


def _by_part(arrays: list[Found]) -> list[list[Found]]:
    """x_0 goes with y_0, and north_x with north_y."""
    numbered: dict[object, list[Found]] = defaultdict(list)
    named: dict[object, list[Found]] = defaultdict(list)
    for array in arrays:
        numbers = tuple(re.findall(r"(?<![^\W_])\d+(?![^\W_])", array.entry.name))
        numbered[numbers].append(array)
        word = _TARGET.search(array.role) or _INPUT.search(array.role)
        part = array.role.replace(word[0], "_", 1).strip("_") if word else array.role
        named[numbers, part].append(array._replace(role=word[2] if word else array.role))
    return list((named if all(len(group) > 1 for group in named.values()) else numbered).values())


def plan(
    survey: Survey,
    declared: Mapping[str, SplitSpec],
    matched: patterns.Splits,
    rest: Sequence[Entry],
    container: Format,
) -> list[SplitPlan]:
    idx = container is Format.IDX
    placed: list[tuple[str | None, Entry]] = [(split, entry) for split, entries in matched.items() for entry in entries]
    placed += [(None, entry) for entry in rest]
    listed = {entry.name for _, entry in placed}
    twins = [entry for _, entry in placed if idx and entry.name.endswith(".gz") and entry.name[:-3] in listed]
    survey.stray(twins, "is the compressed twin of the file beside it")
    arrays = [
        each for split, entry in placed if entry not in twins for each in _arrays(survey, declared, entry, split, idx)
    ]
    if any(array.split for array in arrays):
        survey.stray(sorted({array.entry for array in arrays if not array.split}), patterns.IN_NO_SPLIT)
    else:
        arrays = [array._replace(split=patterns.sole_split(declared)) for array in arrays]
    splits = []
    for split in dict.fromkeys(array.split for array in arrays if array.split):
        archives: dict[str, list[Found]] = defaultdict(list)
        for array in (each for each in arrays if each.split == split):
            archives[array.entry.name if array.member else ""].append(array)
        files = archives.pop("", [])
        if rows := [each for each in files if not _STATISTIC.search(each.role)]:
            survey.stray([each.entry for each in files if _STATISTIC.search(each.role)], "has no row for each record")
            files = rows
        shards = [_archive(survey, split, members) for members in archives.values() if len(members) > 1]
        singles = [members[0] for members in archives.values() if len(members) == 1]
        files += [
            each._replace(role=_role(each.entry.name, declared))
            for each in singles
            if names.split_of(str(each.member), declared) is None
        ]
        shards += [_archive(survey, split, [each]) for each in singles if names.split_of(str(each.member), declared)]
        splits.append(SplitPlan(split, (*shards, *(_companions(survey, split, files) if files else ()))))
    if idx and not matched:
        _check_pairs(survey, splits)
    return splits


def _check_pairs(survey: Survey, splits: Sequence[SplitPlan]) -> None:
    for split in splits:
        for shard in split.shards:
            if len(shard.files) == 1 and (half := re.search(r"images([-.])idx3|labels([-.])idx1", shard.name)):
                partner = shard.name.replace(half[0], f"labels{half[1]}idx1" if half[1] else f"images{half[2]}idx3")
                if any(len(other.files) > 1 for each in splits for other in each.shards) or not half[1]:
                    survey.missing(partner, "the pairing of images and labels", split.name)
                else:
                    survey.report(
                        Code.ODDITY, f"{shard.name} has no labels beside it.", split=split.name, file=shard.name
                    )
