"""How the baseline is updated as the data changes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from os.path import dirname

from auditor.core.labels import Labels
from auditor.core.packed import Digested, column, in_any_order, named
from auditor.core.run import Outcome
from auditor.core.snapshot import FeedState, FileState, Snapshot, SplitSnapshot
from auditor.core.spec import DatasetSpec
from auditor.core.stamps import SHARE_IN_A_FEED, dating_of
from auditor.core.vocabulary import Depth, Status
from auditor.rules.changes import Changes, changes, differing, is_silent
from auditor.rules.continuity import as_planned


def _provisional_folders(files: Iterable[FileState], provisional: Collection[str]) -> set[str]:
    """The folders that hold only provisional files. A writer may replace such a partition whole, under new names."""
    firm = {dirname(state.name) for state in files if state.name not in provisional}
    return set(map(dirname, provisional)) - firm


def replaceable(baseline: Snapshot) -> set[str]:
    """The provisional files that may be replaced: all if they await decoding, and otherwise those with findings.

    With only scans, files stay provisional for ever, and an array's rows never move, so neither awaits decoding.
    """
    awaits_decoding = any(Depth.PIPELINE in split.counts for split in baseline.splits.values()) and not baseline.arrays
    return set(baseline.provisional) if awaits_decoding else set(baseline.provisional) & set(baseline.feed.questioned)


def replacements(
    before: SplitSnapshot, found: Changes, provisional: Collection[str]
) -> list[tuple[FileState, FileState | None]]:
    """The provisional files that were rewritten, each with its replacement. Silent corruption does not count."""
    if not (provisional and found):
        return []
    rewritten = [(old, new) for old, new in (*found.changed, *found.renamed) if old[:3] != new[:3]]
    lost = {state.name for state in found.lost}
    left = {dirname(name) for name in column(before.files, "name") if name not in lost} if lost else set()
    renewed = {dirname(state.name) for state in found.added} - left
    pairs = [*rewritten, *((old, None) for old in found.lost if dirname(old.name) in renewed)]
    return [(old, new) for old, new in pairs if old.name in provisional]


def _without(split: SplitSnapshot, names: Collection[str]) -> SplitSnapshot:
    if not (leaving := [state for state in split.files if state.name in names]):
        return split
    records = sum(1 if state.records is None else state.records for state in leaving)
    counts = {depth: max(0, count - records) for depth, count in split.counts.items()}
    files, found = tuple(state for state in split.files if state.name not in names), split.found
    return replace(split, files=files, found=found and max(0, found - records), counts=counts)


def _without_files(snapshot: Snapshot, names: Collection[str]) -> Snapshot:
    return replace(
        snapshot,
        splits={name: _without(split, names) for name, split in snapshot.splits.items()},
        supporting=tuple(state for state in snapshot.supporting if state.name not in names),
        strays=tuple(state for state in snapshot.strays if state.name not in names),
    )


def without_undue(snapshot: Snapshot, undue_now: Iterable[str] = ()) -> Snapshot:
    """Removes the partitions that are not due. One joins the baseline once a run has seen it after its due time."""
    if not (names := {*snapshot.feed.undue, *undue_now}):
        return snapshot
    return replace(_without_files(snapshot, names), feed=replace(snapshot.feed, undue=()))


def without_unsettled(outcome: Outcome, baseline: Snapshot | None) -> Outcome:
    """The outcome without the files that it left to their writer. The baseline keeps what it needs to judge them."""
    if not (now := outcome.snapshot).unsettled:
        return outcome
    now = replace(_without_files(now, {*now.unsettled, *outcome.scope.unread}), unsettled=())
    if baseline:
        now = replace(now, arrays=baseline.arrays, unfilled=tuple(sorted({*baseline.unfilled, *now.unfilled})))
    return replace(outcome, snapshot=now)


def first_baseline(passed: Snapshot) -> Snapshot:
    """Makes the first baseline. Partitions with findings stay provisional, since nobody has accepted them."""
    questioned, passed = set(passed.feed.questioned) - set(passed.feed.undue), without_undue(passed)
    splits = {
        name: replace(split, counts=_without(split, questioned).counts) if questioned else split
        for name, split in passed.splits.items()
    }
    feed = FeedState(is_young=passed.feed.is_young, questioned=tuple(sorted(questioned)))
    return replace(passed, splits=splits, provisional=tuple(sorted(questioned)), feed=feed)


def following(baseline: Snapshot, outcome: Outcome, spec: DatasetSpec) -> Snapshot:
    """The baseline after a run that found nothing wrong, in all splits."""
    now, depth, append = without_undue(outcome.snapshot), outcome.run.depth, spec.changes == "append"
    assert outcome.run.status is Status.PASSED
    baseline = _with_sketches(without_undue(as_planned(baseline, outcome.snapshot), outcome.snapshot.feed.undue), now)
    splits, provisional = dict(baseline.splits), set(baseline.provisional)
    proven, free = all(depth.covers(each) for each in spec.schedule), replaceable(baseline)
    read_splits, questioned = now.splits if depth.deep else {}, set(now.feed.questioned)
    for name, split in read_splits.items():
        before = splits.get(name, SplitSnapshot((), classes=split.classes, sketches=split.sketches))
        stale, fresh = differing(before.files, split.files)
        if stale == fresh and not provisional:
            splits[name] = _counted(before, split, firm=True)
            continue
        found = changes(stale, fresh)
        replaced = replacements(before, found, free)
        joining = [*(found.added if append else ()), *(new for _, new in replaced if new)]
        provisional = provisional - {old.name for old, _ in replaced} | {state.name for state in joining}
        joining += [new for _, new in found.changed if new.name in outcome.rewritten]
        retimed = _with_new_times(stale, fresh, found, keeps_times=_is_dated_by_times(spec, split))
        updated = _updated(retimed, fresh, [old.name for old, _ in replaced], joining)
        if proven:
            provisional -= {each.name for each in named(split.files, provisional) if each.digest} - questioned
        splits[name] = replace(before, files=(files := _swapped(before.files, stale, updated)))
        if not changes(updated, fresh).lost and len(updated) == len(fresh):
            splits[name] = _counted(splits[name], split, firm=not any(named(files, provisional)))
    supporting, strays = _outside(baseline, now, splits.values(), outcome.rewritten)
    return replace(
        baseline,
        splits=splits,
        supporting=supporting,
        strays=strays,
        provisional=tuple(sorted(provisional)),
        labels=_merged_labels(baseline.labels, now.labels),
        feed=replace(baseline.feed, questioned=now.feed.questioned) if depth.deep else baseline.feed,
        tables=now.tables if depth.deep else baseline.tables,
        arrays=now.arrays if depth.deep else baseline.arrays,
        unfilled=now.unfilled if depth.deep else baseline.unfilled,
    )


def _is_dated_by_times(spec: DatasetSpec, split: SplitSnapshot) -> bool:
    """True for a feed with no dates in its names. Its files keep their first times, which decide their partitions."""
    return bool(spec.feed) and not dating_of([state.name for state in split.files], SHARE_IN_A_FEED)


def _with_new_times(
    before: Iterable[FileState], read: Iterable[FileState], found: Changes, *, keeps_times: bool
) -> Iterator[FileState]:
    """Refreshes unchanged files' times, so later corruption is not taken for an edit and listings can match renames."""
    now = {} if keeps_times else {state.name: state for state in read}
    now |= {old.name: new for old, new in found.renamed}
    for old in before:
        new = now.get(old.name, old)
        yield old._replace(mtime_ns=new.mtime_ns, ctime_ns=new.ctime_ns) if new.digest == old.digest else old


def _with_sketches(baseline: Snapshot, now: Snapshot) -> Snapshot:
    """Adds new sketches but keeps existing ones, so that slow drift adds up. A young feed's are replaced."""
    if not any(split.sketches for split in now.splits.values()):
        return baseline
    splits = dict(baseline.splits)
    for name in splits.keys() & now.splits.keys():
        kept = {} if baseline.feed.is_young else splits[name].sketches
        splits[name] = replace(splits[name], sketches={**now.splits[name].sketches, **kept})
    is_young = baseline.feed.is_young and now.feed.is_young
    return replace(baseline, splits=splits, feed=replace(baseline.feed, is_young=is_young))


def _merged_labels(before: Labels | None, now: Labels | None) -> Labels | None:
    """Merges class lists, keeping each as it was first seen."""
    if not (before and now):
        return before or now
    return replace(now, class_lists={**now.class_lists, **before.class_lists})


def _updated(
    before: Iterable[FileState], read: Iterable[FileState], leaving: Iterable[str], joining: Iterable[FileState]
) -> tuple[FileState, ...]:
    """Removes `leaving` and adds `joining`. Other files keep their recorded state, unless they had no digest yet."""
    files = {state.name: state for state in before}
    files |= {each.name: each for each in read if each.digest and each.name in files and not files[each.name].digest}
    for name in leaving:
        del files[name]
    return tuple(sorted((files | {state.name: state for state in joining}).values()))


def _swapped(files: Sequence[FileState], old: Sequence[FileState], new: Sequence[FileState]) -> Sequence[FileState]:
    """Returns `files` with the subset `old` replaced by `new`."""
    if len(old) == len(files):
        return new
    if list(old) == list(new):
        return files
    leaving = {state.name for state in old}
    return Digested.of(FileState, [(state for state in in_any_order(files) if state.name not in leaving), new])


def _counted(split: SplitSnapshot, run: SplitSnapshot, *, firm: bool) -> SplitSnapshot:
    """Updates a split's counts from a run. They become expected counts only if `firm`: no file is provisional."""
    found = run.found if split.found is None or run.counts else split.found
    counts = {**split.counts, **run.counts} if firm else split.counts
    return replace(split, found=found, counts=counts)


def _outside(
    baseline: Snapshot, now: Snapshot, splits: Iterable[SplitSnapshot], rewritten: Collection[str]
) -> tuple[tuple[FileState, ...], tuple[FileState, ...]]:
    known = {state.name: state for state in baseline.outside()}
    present = {state.name for state in now.outside()}
    absent = known.keys() - present
    in_splits = {state.name for split in splits for state in named(split.files, absent)}
    renamed = {old.name for old, _ in changes(baseline.outside(), now.outside(), by_content=False).renamed}

    def group(before: Iterable[FileState], after: Iterable[FileState]) -> tuple[FileState, ...]:
        gone = [each for each in before if each.name not in present and each.name not in in_splits]
        states = [each for each in gone if each.name not in renamed]
        for state in after:
            old = known.get(state.name)
            is_rewritten = state.name in rewritten and state.digest and old and not is_silent(old, state)
            states.append(old if old and old.digest not in (None, state.digest) and not is_rewritten else state)
        return tuple(sorted(states))

    return group(baseline.supporting, now.supporting), group(baseline.strays, now.strays)


def without_rejected(baseline: Snapshot, outcome: Outcome) -> Snapshot:
    """Under `append`, drops files that joined on a scan and then failed unchanged, so a repair is not a change."""
    damaged, splits, provisional = set(outcome.damaged), dict(baseline.splits), set(baseline.provisional)
    for name, before in baseline.splits.items():
        read = outcome.snapshot.splits.get(name, SplitSnapshot(())).files
        failing = {(state.name, state.digest) for state in named(read, damaged) if state.digest}
        rejected = {state.name for state in named(before.files, damaged) if (state.name, state.digest) in failing}
        if outcome.run.depth is not Depth.PIPELINE or Depth.PIPELINE in before.counts:  # else none has been decoded yet
            rejected &= provisional
        if rejected:
            partitions = set(map(dirname, rejected)) & _provisional_folders(in_any_order(before.files), provisional)
            rejected |= {each for each in column(before.files, "name") if dirname(each) in partitions}
            kept = _swapped(before.files, list(named(before.files, rejected)), ())
            splits[name] = replace(before, files=kept, counts=before.counts if rejected <= provisional else {})
            provisional -= rejected
    return replace(baseline, splits=splits, provisional=tuple(sorted(provisional)))
