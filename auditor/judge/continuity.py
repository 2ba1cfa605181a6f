"""What carries over from a baseline when the entry, the rules or the dataset's version change."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import islice
from typing import Literal

from auditor.judge.tables import without_superseded
from auditor.model.packed import in_any_order
from auditor.model.plan import Precedent
from auditor.model.reach import Reach
from auditor.model.snapshot import FileState, Shelf, Snapshot, SplitSnapshot
from auditor.model.spec import DatasetSpec
from auditor.model.vocabulary import FACTORY, ONCE_MEANT, Rules

_Role = Literal["split", "stray", "supporting"]
_SNAPSHOT = re.compile(r"snapshots/[0-9a-f]{40}/")
_WITNESSES = 100  # files of each split, by which the planner sees that the data is still the same


def precedent_of(passed: Snapshot | None, spec: DatasetSpec) -> Precedent | None:
    """None once the entry states another format or other splits."""
    if not passed or not passed.format or passed.format == FACTORY:
        return None
    if spec.format and passed.format not in (spec.format, ONCE_MEANT.get(spec.format)):
        return None
    reach = Reach.of(spec.for_format(passed.format))
    if passed.reach and (passed.reach.format, passed.reach.splits) != (reach.format, reach.splits):
        return None
    most = None if passed.rules is Rules.FIRST else _WITNESSES
    splits = {
        name: tuple(state.name for state in islice(in_any_order(split.files), most))
        for name, split in passed.splits.items()
    }
    return Precedent(
        passed.format, passed.rules, splits, passed.tables, passed.reach.scratch_as_data if passed.reach else ()
    )


def has_new_version(baseline: Snapshot, now: Snapshot) -> bool:
    """Whether loaders would take another version than the baseline's, which is still there."""
    if not now.version or baseline.format != now.format:
        return False
    shards = {state.name for split in baseline.splits.values() for state in split.files}
    beside = any(state.name in shards for state in now.supporting)
    return beside and not any(name.startswith(f"{now.version}/") for name in shards)


def as_planned(baseline: Snapshot, now: Snapshot) -> Snapshot:
    """The baseline with its files where they belong now, if the entry, the rules or the version have changed.

    Digests still hold. A split with other files is counted afresh, and files that were out of its reach join it.
    """
    baseline, new_version = without_superseded(baseline, now), has_new_version(baseline, now)
    if (baseline.reach, baseline.rules, baseline.format) == (now.reach, now.rules, now.format) and not new_version:
        return baseline
    baseline = _named_from_its_snapshot(baseline, now)
    shelf, present = baseline.shelf, now.files()
    newly_logged = tuple(now.tables.keys() - baseline.tables.keys())  # their logs say which files are lost
    known = {state.name: state for state in (*shelf.records, *shelf.supporting)} | baseline.files()

    def was_out_of_reach(name: str, role: _Role) -> bool:
        if new_version and name.startswith(f"{now.version}/"):
            return True
        if baseline.reach is None:
            return role != "split"
        return not baseline.reach.takes(name, as_data=role != "supporting")

    def sorted_in(before: Iterable[FileState], after: Iterable[FileState], role: _Role) -> tuple[FileState, ...]:
        absent = (each for each in before if each.name not in present and not each.name.startswith(newly_logged))
        gone = (each for each in absent if _is_missed(each.name, now, role))
        kept = (known.get(each.name, each) for each in after if each.name in known or was_out_of_reach(each.name, role))
        return tuple(sorted((*gone, *kept)))

    splits = {}
    for name in dict.fromkeys((*now.splits, *baseline.splits)):
        before, after = (side.splits.get(name, SplitSnapshot(())) for side in (baseline, now))
        files = sorted_in(before.files, after.files, "split")
        if baseline.format == now.format and files == tuple(sorted(before.files)) and name in baseline.splits:
            splits[name] = before
        elif files:
            splits[name] = SplitSnapshot(files, None, after.classes)
    return replace(
        now,
        splits=splits,
        supporting=sorted_in((*baseline.supporting, *shelf.supporting), now.supporting, "supporting"),
        strays=sorted_in((*baseline.strays, *shelf.records), now.strays, "stray"),
        provisional=baseline.provisional,
        labels=baseline.labels,
        feed=baseline.feed,
        tables={**now.tables, **baseline.tables} if now.tables else {},
        arrays=baseline.arrays if now.arrays else {},
        unfilled=baseline.unfilled,
        shelf=_shelf(baseline, now, present),
    )


def _named_from_its_snapshot(baseline: Snapshot, now: Snapshot) -> Snapshot:
    """For an entry that read a folder of the hub cache whole, and now reads one snapshot in it."""

    def is_whole(snapshot: Snapshot) -> bool:
        return any(_SNAPSHOT.match(state.name) for split in snapshot.splits.values() for state in split.files)

    def renamed(files: Iterable[FileState]) -> tuple[FileState, ...]:
        inside = ((_SNAPSHOT.match(state.name), state) for state in files)
        states = {state.name[match.end() :]: state for match, state in inside if match}
        return tuple(state._replace(name=name) for name, state in sorted(states.items()))

    if not is_whole(baseline) or is_whole(now):
        return baseline
    splits = {name: replace(split, files=renamed(split.files)) for name, split in baseline.splits.items()}
    return replace(baseline, splits=splits, supporting=renamed(baseline.supporting), strays=renamed(baseline.strays))


def _shelf(baseline: Snapshot, now: Snapshot, present: Collection[str]) -> Shelf:
    def let_go(files: Iterable[FileState], role: _Role) -> tuple[FileState, ...]:
        absent = {state.name: state for state in files if state.name not in present}
        return tuple(sorted(state for name, state in absent.items() if not _is_missed(name, now, role)))

    in_splits = (state for split in baseline.splits.values() for state in split.files)
    return Shelf(
        let_go((*baseline.shelf.records, *baseline.strays, *in_splits), "stray"),
        let_go((*baseline.shelf.supporting, *baseline.supporting), "supporting"),
    )


def _is_missed(name: str, now: Snapshot, role: _Role) -> bool:
    """Whether a file that the plan does not have is lost, rather than left out."""
    assert now.reach
    if f"{name}/".startswith(tuple(f"{each}/" for each in now.skipped)) or now.reach.excludes(name):
        return False
    firsts = (split.files[0].name for split in now.splits.values() if split.files)
    logs_are_data = name.endswith(".log") and any(each.endswith(".log") for each in firsts)
    return logs_are_data or now.reach.takes(name, as_data=role != "supporting")
