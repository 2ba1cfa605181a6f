"""What a run is held against, and how that follows the data."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import islice
from os.path import dirname

from auditor.judge.changes import Changes, changes
from auditor.model.plan import Precedent
from auditor.model.reach import Reach
from auditor.model.run import Outcome
from auditor.model.snapshot import FileState, Snapshot, SplitSnapshot
from auditor.model.spec import DatasetSpec
from auditor.model.vocabulary import Depth, Format, Rules, Status

_WITNESSES = 100  # files of each split, by which the planner sees that the data is still the same


def precedent_of(passed: Snapshot | None, spec: DatasetSpec) -> Precedent | None:
    """None once the entry states another format or other splits."""
    if not passed or passed.format in (None, Format.FACTORY) or spec.format not in (None, passed.format):
        return None
    assert passed.format
    reach = Reach.of(spec.for_format(passed.format))
    if passed.reach and (passed.reach.format, passed.reach.splits) != (reach.format, reach.splits):
        return None
    most = None if passed.rules is Rules.FIRST else _WITNESSES
    splits = {name: tuple(state.name for state in islice(split.files, most)) for name, split in passed.splits.items()}
    return Precedent(passed.format, passed.rules, splits)


def has_new_version(baseline: Snapshot, now: Snapshot) -> bool:
    """Whether TFDS would load another version than the baseline's, which is still there."""
    if not now.version or baseline.format is not Format.TFDS:
        return False
    shards = {state.name for split in baseline.splits.values() for state in split.files}
    beside = any(state.name in shards for state in now.supporting)
    return beside and not any(name.startswith(f"{now.version}/") for name in shards)


def as_planned(baseline: Snapshot, now: Snapshot) -> Snapshot:
    """The baseline with its files where they belong now, if the entry, the rules or the version have changed.

    Digests still hold. A split with other files is counted afresh, and files that were out of its reach join it.
    """
    new_version = has_new_version(baseline, now)
    if (baseline.reach, baseline.rules, baseline.format) == (now.reach, now.rules, now.format) and not new_version:
        return baseline
    known, present = baseline.files(), now.files()

    def is_newly_seen(name: str, as_data: bool, in_split: bool) -> bool:
        if new_version and name.startswith(f"{now.version}/"):
            return True
        return not baseline.reach.takes(name, as_data=as_data) if baseline.reach else not in_split

    def sorted_in(before: Iterable[FileState], after: Iterable[FileState], *roles: bool) -> tuple[FileState, ...]:
        gone = (each for each in before if each.name not in present and _is_missed(each.name, now, roles[0]))
        kept = (known.get(each.name, each) for each in after if each.name in known or is_newly_seen(each.name, *roles))
        return tuple(sorted((*gone, *kept)))

    splits = {}
    for name in dict.fromkeys((*now.splits, *baseline.splits)):
        before, after = (side.splits.get(name, SplitSnapshot(())) for side in (baseline, now))
        files = sorted_in(before.files, after.files, True, True)
        if baseline.format is now.format and files == tuple(sorted(before.files)) and name in baseline.splits:
            splits[name] = before
        elif files:
            splits[name] = SplitSnapshot(files, None, after.classes)
    return replace(
        now,
        splits=splits,
        supporting=sorted_in(baseline.supporting, now.supporting, False, False),
        strays=sorted_in(baseline.strays, now.strays, True, False),
        provisional=baseline.provisional,
    )


def _is_missed(name: str, now: Snapshot, as_data: bool) -> bool:
    """Whether a file that the plan does not have is lost, rather than left out."""
    assert now.reach
    if f"{name}/".startswith(tuple(f"{each}/" for each in now.skipped)) or now.reach.excludes(name):
        return False
    firsts = (split.files[0].name for split in now.splits.values() if split.files)
    logs_are_data = name.endswith(".log") and any(each.endswith(".log") for each in firsts)
    return logs_are_data or now.reach.takes(name, as_data=as_data)


def replacements(found: Changes, provisional: Collection[str]) -> list[tuple[FileState, FileState | None]]:
    """The provisional files that were written anew, under their own name or another. Silent corruption is not that."""
    rewritten = [(old, new) for old, new in (*found.changed, *found.renamed) if old[:3] != new[:3]]
    refilled = {dirname(state.name) for state in found.added}
    pairs = [*rewritten, *((old, None) for old in found.lost if dirname(old.name) in refilled)]
    return [(old, new) for old, new in pairs if old.name in provisional]


def following(baseline: Snapshot, outcome: Outcome, spec: DatasetSpec) -> Snapshot:
    """The baseline after a run that found nothing wrong, in all splits."""
    now, depth, append = outcome.snapshot, outcome.run.depth, spec.changes == "append"
    assert outcome.run.status is Status.PASSED
    baseline = as_planned(baseline, now)
    splits, provisional = dict(baseline.splits), set(baseline.provisional)
    proven = all(depth.covers(each) for each in spec.schedule)
    for name, split in now.splits.items() if depth.deep else ():
        before = splits.get(name, SplitSnapshot((), classes=split.classes))
        if before.files == split.files and not provisional:
            splits[name] = _counted(before, split, firm=True)
            continue
        found = changes(before.files, split.files)
        replaced = replacements(found, provisional)
        joining = [*(found.added if append else ()), *(new for _, new in replaced if new)]
        files = _updated(before.files, split.files, [old.name for old, _ in replaced], joining)
        provisional = provisional - {old.name for old, _ in replaced} | {state.name for state in joining}
        if proven:
            provisional -= {state.name for state in split.files if state.digest}
        splits[name] = replace(before, files=files)
        if not changes(files, split.files).lost and len(files) == len(split.files):
            splits[name] = _counted(splits[name], split, firm=provisional.isdisjoint(each.name for each in files))
    in_splits = {state.name for split in splits.values() for state in split.files} if baseline.outside() else set()
    supporting, strays = _outside(baseline, now, in_splits, append)
    return replace(
        baseline, splits=splits, supporting=supporting, strays=strays, provisional=tuple(sorted(provisional))
    )


def _updated(
    before: Iterable[FileState], read: Iterable[FileState], leaving: Iterable[str], joining: Iterable[FileState]
) -> tuple[FileState, ...]:
    """What was there stays as it was recorded, unless it has never been read."""
    files = {state.name: state for state in before}
    files |= {each.name: each for each in read if each.digest and each.name in files and not files[each.name].digest}
    for name in leaving:
        del files[name]
    return tuple(sorted((files | {state.name: state for state in joining}).values()))


def _counted(split: SplitSnapshot, run: SplitSnapshot, *, firm: bool) -> SplitSnapshot:
    """A count that takes in provisional files promises nothing, since they may be replaced."""
    found = run.found if split.found is None or run.counts else split.found
    return replace(split, found=found, counts={**split.counts, **(run.counts if firm else {})})


def _outside(
    baseline: Snapshot, now: Snapshot, in_splits: Collection[str], append: bool
) -> tuple[tuple[FileState, ...], tuple[FileState, ...]]:
    known = {state.name: state for state in baseline.outside()}
    present = {state.name for state in now.outside()}
    renamed = {old.name for old, _ in changes(baseline.outside(), now.outside()).renamed}

    def group(before: Iterable[FileState], after: Iterable[FileState], may_change: bool) -> tuple[FileState, ...]:
        gone = [each for each in before if each.name not in present and each.name not in in_splits]
        states = [each for each in gone if each.name not in renamed]
        for state in after:
            old = known.get(state.name)
            states.append(old if old and old.digest and not (may_change and state.digest) else state)
        return tuple(sorted(states))

    return group(baseline.supporting, now.supporting, append), group(baseline.strays, now.strays, False)


def without_rejected(baseline: Snapshot, outcome: Outcome) -> Snapshot:
    """Under `append`, files that joined on a scan and fail as they are leave again: mending them is no change."""
    damaged, splits, leaving = set(outcome.damaged), dict(baseline.splits), set[str]()
    for name, before in baseline.splits.items():
        read = outcome.snapshot.splits.get(name, SplitSnapshot(())).files
        digests = {state.name: state.digest for state in read if state.name in damaged and state.digest}
        never_decoded = outcome.run.depth is Depth.PIPELINE and Depth.PIPELINE not in before.counts
        unproven = {each.name for each in before.files} if never_decoded else set(baseline.provisional)
        rejected = {
            each.name for each in before.files if each.name in unproven and each.digest == digests.get(each.name, "")
        }
        folders = {dirname(each) for each in rejected}  # a partition is written again whole
        rejected |= {
            each.name for each in before.files if each.name in baseline.provisional and dirname(each.name) in folders
        }
        if rejected:
            counts = before.counts if rejected <= set(baseline.provisional) else {}
            splits[name] = replace(
                before, files=tuple(each for each in before.files if each.name not in rejected), counts=counts
            )
            leaving |= rejected
    return replace(
        baseline, splits=splits, provisional=tuple(each for each in baseline.provisional if each not in leaving)
    )
