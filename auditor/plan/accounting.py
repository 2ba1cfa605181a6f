"""Accounts for every listed file: as a record, a stray, a supporting file, or a file that is only tallied."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise, starmap
from operator import eq, not_

from auditor.core import names
from auditor.core.coverage import Level, Tally
from auditor.core.finding import FindingCap, finding
from auditor.core.globs import anywhere
from auditor.core.packed import column
from auditor.core.plan import Entry, Plan, Shard
from auditor.core.side_files import is_counter, kind_of_scratch, scratch_mark
from auditor.core.text import plural, some
from auditor.core.vocabulary import BYTES_ONLY, Code, Severity
from auditor.plan.buckets import buckets
from auditor.plan.layout import Layout
from auditor.plan.survey import Survey
from auditor.readers.codecs.kinds import medium_of_file

_FOLDERS_NAMED, _HEAD_BYTES = 20, 4096
_MOST_INCIDENTAL = 20  # scripts or logs


def scratch_as_data(survey: Survey) -> tuple[str, ...]:
    """The kinds of script or log that outweigh the rest and so count as data. They stay so, or a loss would hide."""
    kinds, sizes = set(survey.last_pass.scratch_as_data if survey.last_pass else ()), defaultdict(list)
    for name in survey.unusual:
        if (kind := kind_of_scratch(scratch_mark(name))) and not (
            survey.selection.excludes(name) or survey.selection.is_side_file(name)
        ):
            sizes[kind].append(survey.files[name].size)
    if many := {kind: sum(own) for kind, own in sizes.items() if len(own) > _MOST_INCIDENTAL}:
        rest = sum(each.size for each in survey.candidates if not survey.selection.is_scratch(each.name))
        kinds |= {kind for kind, size in many.items() if size > rest}
    return tuple(sorted(kinds))


def _names_media(survey: Survey, name: str) -> bool:
    """A table with a row for each image holds labels, even if it is called player_stats.csv."""
    words = re.findall(r"\w\.\w{3,4}\b", survey.head(name, _HEAD_BYTES).decode(errors="replace"))
    return any(map(medium_of_file, words))


def counters(survey: Survey, plan: Plan, kind: Layout, *, is_plugin: bool) -> frozenset[str]:
    """The metadata files that an append may rewrite. For a plug-in that is all of them, as it cannot name any."""
    if survey.spec.changes != "append":
        return frozenset()
    own = anywhere(kind.counters) if kind.counters else None
    named = (
        each.name
        for each in plan.supporting_files()
        if (is_counter(each.name, each.size) and not _names_media(survey, each.name))
        or each.name == survey.spec.manifest
        or (own and own.fullmatch(each.name))
    )
    return frozenset((*named, *(state.name for state in survey.metadata if is_plugin)))


def accounted(survey: Survey, plan: Plan, originals: Mapping[str, str]) -> Plan:
    """Adds the files that the layout left out. `originals` maps a linked name to the real one, to count it once."""
    shards = (*(shard for split in plan.splits for shard in split.shards), *plan.strays, *plan.supporting)
    placed = sorted(chain.from_iterable(column(shard.files, "name") for shard in shards))
    twins, entered = _twins(placed, originals)
    listed, is_placed, tally = survey.listing.entries, bytes(_among(survey.files, placed)), Tally()
    for entry in listed.where(is_placed) if survey.has_irregular_files else ():
        if entry.kind != "file" and entry.name not in twins:
            tally.add(Level.LISTED, entry.size)
    rest = (
        each for each in listed.where(map(not_, is_placed)) if each.name not in originals and each.name not in entered
    )
    strays, supporting, unguarded = _sorted_out(survey, plan, rest, tally)
    planned = (shard.files[0] for shard in plan.strays if shard.name in survey.strays)
    uncounted = [*planned, *strays, *(each for each in supporting if each.name in survey.foreign)]
    _warn(survey, uncounted, "It is checked, but not counted.")
    _warn(survey, unguarded, "It is not audited. List it under `guard` or `ignore`.")
    _warn_of_idle_guards(survey)
    _warn_of_litter(survey)
    own = buckets(strays) if plan.main_traits.files_are_records else (Shard((each,)) for each in strays)
    stray_shards = (*plan.strays, *(replace(shard, reader=str(plan.reader)) for shard in own))
    return replace(
        plan,
        splits=tuple(replace(each, shards=tuple(_regular(survey, each.shards, each.name))) for each in plan.splits),
        strays=tuple(_regular(survey, stray_shards, None)),
        supporting=(*_regular(survey, plan.supporting, None), *buckets(supporting, reader=BYTES_ONLY)),
        passed_over=tally.coverage,
        repeats_files=any(starmap(eq, pairwise(placed))),
        twins=twins,
    )


def _among(every: Iterable[str], chosen: Iterable[str]) -> Iterator[bool]:
    """Whether each of `every` is in `chosen`. Both are sorted: a set would be a sixth of a listing's memory."""
    rest = iter(chosen)
    upcoming = next(rest, None)
    for name in every:
        while upcoming is not None and upcoming < name:
            upcoming = next(rest, None)
        yield upcoming == name


def _twins(every: Iterable[str], originals: Mapping[str, str]) -> tuple[frozenset[str], set[str]]:
    """Returns the planned names that repeat a file, and the real names of the files planned through a link."""
    twins, entered, placed = set(), set[str](), set(every if originals else ())
    for name in sorted(placed & originals.keys()):
        if originals[name] in placed or originals[name] in entered:
            twins.add(name)
        entered.add(originals[name])
    return frozenset(twins), entered


def _sorted_out(
    survey: Survey, plan: Plan, entries: Iterable[Entry], tally: Tally
) -> tuple[list[Entry], list[Entry], list[Entry]]:
    """Returns strays, supporting files, and the unguarded files that look like data. The others are only tallied."""
    selection, skipped = survey.selection, tuple(f"{each}/" for each in survey.skipped)
    relied_on = {state.name for state in survey.metadata} | plan.checksums.keys()
    strays, supporting, unguarded = [], [], []
    for entry in entries:
        name = entry.name
        is_stray = name in survey.strays and not (selection.closed or survey.is_opaque(name))
        if entry.kind == "dangling" and name in plan.checksums:  # the manifest has reported it
            tally.add(Level.LISTED, entry.size)
        elif entry.kind == "file" and name in relied_on and not is_stray:
            supporting.append(entry)
        elif (
            name in survey.outdated
            or selection.ignores(name)
            or f"{name}/".startswith(skipped)
            or entry.kind == "special"
        ):
            tally.add(Level.IGNORED, entry.size)
        elif entry.kind == "unreadable" and name not in survey.listing.unreadable:  # outside the file selection
            tally.add(Level.UNGUARDED, entry.size)
        elif entry.kind == "file" and is_stray:
            strays.append(entry)
        elif entry.kind == "file" and selection.guards(name):
            supporting.append(entry)
        elif entry.kind == "unreadable" or selection.takes(name, as_data=is_stray):
            _report_irregular(survey, entry, None)
            tally.add(Level.LISTED, entry.size)
        else:
            tally.add(Level.UNGUARDED, entry.size)
            if name in survey.strays or name in survey.foreign:
                unguarded.append(entry)
    return strays, supporting, unguarded


def _warn(survey: Survey, entries: Sequence[Entry], consequence: str) -> None:
    """Warns of unexpected files, once for each cause in each folder."""
    groups, cap = defaultdict[tuple[str, str], list[str]](list), FindingCap(_FOLDERS_NAMED, lambda _: None)
    for name in (each.name for each in entries):
        groups[names.folder(name), survey.strays.get(name) or survey.foreign[name]].append(name)
    for (_, why), (first, *others) in groups.items():
        more = f" The same goes for {plural(len(others), 'more file')} in its folder." if others else ""
        found = finding(Code.FILE_UNEXPECTED, f"{first} {why}.", consequence + more, file=first, count=1 + len(others))
        cap.add(replace(found, severity=Severity.WARNING))
    survey.findings += cap.findings()


def warn_of_empty_files(survey: Survey, plan: Plan) -> None:
    """Warns of side files that their type would give rows. Label files and listings speak for themselves."""
    plain = (entry for shard in plan.supporting if shard.reader == BYTES_ONLY for entry in shard.files)
    if empty := [each.name for each in plain if not each.size and _is_never_empty(survey, each.name)]:
        fact = f"These files beside the records are empty: {some(empty, 3)}."
        survey.report(Code.FILE_EMPTY, fact, file=empty[0], count=len(empty), severity=Severity.WARNING)


def _is_never_empty(survey: Survey, name: str) -> bool:
    checked = survey.types.checked_by_name(name)
    return bool(survey.types.by_name(name) or (checked and not checked.traits.text))


def _warn_of_idle_guards(survey: Survey) -> None:
    for pattern in survey.selection.guard or ():
        if not any(map(anywhere((pattern,)).fullmatch, survey.files)) and not survey.listing.unreadable:
            survey.report(
                Code.ODDITY, f"No file matches `{pattern}` in `guard`.", "Restore it, or correct the pattern."
            )


def _warn_of_litter(survey: Survey) -> None:
    for folder in (each for each in survey.listing.folders if names.base(each) == "_temporary"):
        if not survey.selection.excludes(folder):
            message = f"{folder} is left by a job that has not finished."
            survey.report(Code.ODDITY, message, "Data may be missing.", file=folder)
    litter = sorted(filter(names.is_mac_litter, survey.unusual))
    if litter := [name for name in litter if not survey.selection.excludes(name)]:
        message = f"{plural(len(litter), 'macOS side file')} left out of the count: {some(litter, 3)}."
        advice = "Some loaders take `._` files for data, so delete them."
        survey.report(Code.ODDITY, message, advice, file=litter[0], count=len(litter))


def _regular(survey: Survey, shards: Iterable[Shard], split: str | None) -> Iterator[Shard]:
    """Reports and drops entries that are not regular files: a named pipe would hang a reader."""
    for shard in shards:
        irregular = [each for each in shard.files if each.kind != "file"] if survey.has_irregular_files else []
        for entry in irregular:
            _report_irregular(survey, entry, split or shard.split)
        if files := tuple(each for each in shard.files if each.kind == "file") if irregular else shard.files:
            kept = {each.name for each in files} if shard.arrays else ()
            yield replace(shard, files=files, arrays=tuple(array for array in shard.arrays if array.file in kept))


def _report_irregular(survey: Survey, entry: Entry, split: str | None) -> None:
    why = survey.listing.unreadable.get(entry.name)
    code, what, advice = {
        "dangling": (Code.FILE_MISSING, "is a link to nothing.", "Restore its target."),
        "special": (Code.NOT_DATA, "is not a regular file, but a pipe, a socket or a device.", "Restore it."),
        "unreadable": (Code.UNREADABLE, f"cannot be looked at: {why}.", "Check the permissions of its folder."),
    }[entry.kind]
    survey.report(code, f"{entry.name} {what}", advice, split=split, file=entry.name)


def unplanned(survey: Survey) -> Plan:
    """The plan when no layout was found: every file is tallied as listed or ignored."""
    tally = Tally()
    for entry in survey.listing.entries:
        tally.add(Level.IGNORED if survey.selection.ignores(entry.name) else Level.LISTED, entry.size)
    return Plan(findings=tuple(survey.findings), passed_over=tally.coverage)
