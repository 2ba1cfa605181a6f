"""Arrays in files of their own, and in archives, which may hold several splits."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from auditor.core import names
from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.plan import Array, Entry, Plan, Shard, SplitPlan
from auditor.core.vocabulary import Code
from auditor.layouts.arrays import array_files
from auditor.layouts.arrays.array_files import Found
from auditor.plan import placement
from auditor.plan.layout import Layout
from auditor.plan.survey import Survey
from auditor.storage.stream import open_stream

_ENDING = re.compile(r"(\.np[yz])?(\.(gz|bz2|xz|zst))?$", re.I)
_HEADER_BYTES = 4096
_DAMAGED = -1  # in place of an array's rows


def _members(survey: Survey, entry: Entry) -> list[tuple[str, int | None]]:
    """An archive's arrays with their row counts. Empty if it is not a readable archive: its reader reports that."""
    from auditor.readers.archives.zip_archive import archive_of
    from auditor.readers.arrays.npy_header import header_of
    from auditor.readers.arrays.numpy import member_of

    survey.progress(0)
    if entry.kind != "file" or entry.name.endswith(".npy"):
        return []
    found: list[tuple[str, int | None]] = []
    try:
        with open_stream(survey.tree, entry) as stream:
            archive = archive_of(stream)
            for member in (name for name in archive.namelist() if name.endswith(".npy")):
                try:
                    shape = header_of(member_of(archive, member))[0]
                    found.append((member, shape[0] if shape else None))
                except Damage:
                    found.append((member, _DAMAGED))
    except (Damage, Unreadable):
        return []
    return found


def _arrays_in(survey: Survey, entry: Entry, split: str | None) -> Iterator[Found]:
    if not (members := _members(survey, entry)):
        yield array_files.of_file(survey, entry, split, _ENDING)
        return
    own_splits = {member: names.split_of(member.removesuffix(".npy"), survey.declared) for member, _ in members}
    named = [each for each in own_splits.values() if each]
    for member, rows in members:
        stem, own = member.removesuffix(".npy"), own_splits[member]
        if not named or (split and split not in named):
            yield Found(split or names.split_of(entry.name, survey.declared), stem, entry, member, rows)
        elif own is None:
            yield Found(split or named[0], "", entry, member)
        elif split in (None, own):
            yield Found(own, array_files.role_of(survey, stem, numbered=False) or "array", entry, member, rows)


def _archive(survey: Survey, split: str, members: list[Found]) -> Shard:
    """One shard for an .npz. Arrays of unknown role and another length, such as class names, are only checked."""
    members = sorted(members, key=lambda array: (not array.role or array.rows is None, array_files.rank(array)))
    first, planned = members[0], []
    for array in members:
        names_a_split = array.member != f"{array.role}.npy"
        fits = array_files.has_known_role(array) or names_a_split or array.rows in (first.rows, _DAMAGED)
        planned.append(Array(array.role if fits and array.rows is not None else "", array.entry.name, array.member))
        if array.role and array.rows is not None and not fits:
            message = f"{array.entry.name}: `{array.role}` has {array.rows} rows and `{first.role}` {first.rows}."
            survey.report(Code.ODDITY, message, "The latter are counted.", split=split, file=array.entry.name)
    return Shard((first.entry,), arrays=tuple(planned))


def _type_and_axes(survey: Survey, entry: Entry) -> tuple[object, ...] | None:
    from auditor.readers.arrays.npy_header import header_of

    with suppress(Damage):
        shape, _, dtype = header_of(io.BytesIO(survey.head(entry.name, _HEADER_BYTES)))
        return dtype.kind, len(shape)
    return None


def _by_kind(survey: Survey, split: str, found: list[Found]) -> Iterable[tuple[str, list[Found]]]:
    """Folders of unlike arrays, such as mels and embeddings, are splits of their own, as unrelated tables are."""
    if split in survey.declared or any(each.member or array_files.has_known_role(each) for each in found):
        return [(split, found)]
    common = os.path.commonprefix([each.entry.name for each in found]).rpartition("/")[0]
    folders = defaultdict(list)
    for array in found:
        folders[array.entry.name.removeprefix(common).lstrip("/").partition("/")[0]].append(array)
    are_series = len(set(map(names.family, folders))) > 1 and all(len(own) > 1 for own in folders.values())
    if not are_series:
        return [(split, found)]
    largest = (max(own, key=lambda each: each.entry.size).entry for own in folders.values())
    if len({_type_and_axes(survey, each) for each in largest} - {None}) < 2:
        return [(split, found)]
    return ((f"{split}/{name}" if own[0].split and split not in name else name, own) for name, own in folders.items())


def _split(survey: Survey, name: str, found: list[Found]) -> SplitPlan:
    archives: dict[str, list[Found]] = defaultdict(list)
    for array in (each for each in found if each.member):
        archives[array.entry.name].append(array)
    files = array_files.without_statistics(survey, [each for each in found if not each.member])
    shards = [_archive(survey, name, members) for members in archives.values() if len(members) > 1]
    for only in (members[0] for members in archives.values() if len(members) == 1):
        if names.split_of(str(only.member), survey.declared):
            shards.append(_archive(survey, name, [only]))
        else:  # the file's name says more than the array's
            files.append(only._replace(role=array_files.role_of(survey, _ENDING.sub("", only.entry.name))))
    return SplitPlan(name, (*shards, *array_files.companions(survey, name, files)))


class NumPyLayout(Layout):
    name = "numpy"

    def plan(self, survey: Survey) -> Plan:
        matched, rest = placement.own_files(survey, self.file_type(survey))
        placed = array_files.placed(matched, rest)
        found = [each for entry, split in placed for each in _arrays_in(survey, entry, split)]
        named = (pair for each in array_files.by_split(survey, found).items() for pair in _by_kind(survey, *each))
        splits = [_split(survey, name, own) for name, own in named]
        array_files.check_numbering(survey, splits)
        return placement.layout_of(survey, splits)
