"""What carries over from a baseline when the entry, the release or the dataset's version change."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from auditor.core.names import lies_in
from auditor.core.snapshot import ExcludedFiles, FileState, Snapshot, SplitSnapshot
from auditor.rules.tables import without_superseded


def has_new_version(baseline: Snapshot, now: Snapshot) -> bool:
    """Whether loaders would take another version than the baseline's, which is still there."""
    if not now.version or baseline.format != now.format:
        return False
    shards = {state.name for split in baseline.splits.values() for state in split.files}
    beside = any(state.name in shards for state in now.supporting)
    return beside and not any(name.startswith(f"{now.version}/") for name in shards)


def as_planned(baseline: Snapshot, now: Snapshot) -> Snapshot:
    """Returns the baseline adjusted to this run's plan, ready for comparison."""
    baseline = without_superseded(baseline, now)
    if (baseline.selection, baseline.release) != (now.selection, now.release) or has_new_version(baseline, now):
        return rearranged(baseline, now)
    is_read_alike = baseline.format == now.format and baseline.splits.keys() <= now.splits.keys()
    return baseline if is_read_alike or _has_displaced_records(baseline, now) else rearranged(baseline, now)


def _has_displaced_records(baseline: Snapshot, now: Snapshot) -> bool:
    """Whether new files have pushed counted ones out of every split. Only a table's log may do that."""
    newly_logged = tuple(now.tables.keys() - baseline.tables.keys())
    uncounted = {state.name for state in now.outside() if not state.name.startswith(newly_logged)}
    return any(state.name in uncounted for split in baseline.splits.values() for state in split.files)


def rearranged(baseline: Snapshot, now: Snapshot) -> Snapshot:
    """Returns the baseline with its files moved to the splits that they belong to now.

    Digests are kept by file name. A split whose files differ is counted afresh, and newly selected files join it.
    """
    new_version = has_new_version(baseline, now)
    excluded, present = baseline.excluded, now.files()
    newly_logged = tuple(now.tables.keys() - baseline.tables.keys())  # their logs say which files are lost
    known = {state.name: state for state in (*excluded.records, *excluded.supporting)} | baseline.files()

    def was_not_selected(name: str, as_data: bool) -> bool:
        if new_version and name.startswith(f"{now.version}/"):
            return True
        return not baseline.selection.takes(name, as_data=as_data)

    def sorted_in(before: Iterable[FileState], after: Iterable[FileState], *, as_data: bool) -> tuple[FileState, ...]:
        absent = (each for each in before if each.name not in present and not each.name.startswith(newly_logged))
        gone = (each for each in absent if _is_missed(each.name, now, as_data))
        kept = (
            known.get(each.name, each) for each in after if each.name in known or was_not_selected(each.name, as_data)
        )
        return tuple(sorted((*gone, *kept)))

    splits = {}
    for name in dict.fromkeys((*now.splits, *baseline.splits)):
        before, after = (side.splits.get(name, SplitSnapshot(())) for side in (baseline, now))
        files = sorted_in(before.files, after.files, as_data=True)
        if baseline.format == now.format and files == tuple(sorted(before.files)) and name in baseline.splits:
            splits[name] = before
        elif files:
            splits[name] = SplitSnapshot(files, None, after.classes)
    return replace(
        now,
        splits=splits,
        supporting=sorted_in((*baseline.supporting, *excluded.supporting), now.supporting, as_data=False),
        strays=sorted_in((*baseline.strays, *excluded.records), now.strays, as_data=True),
        provisional=baseline.provisional,
        labels=baseline.labels,
        feed=baseline.feed,
        tables={**now.tables, **baseline.tables} if now.tables else {},
        arrays=baseline.arrays if now.arrays else {},
        unfilled=baseline.unfilled,
        excluded=_excluded(baseline, now, present),
    )


def _excluded(baseline: Snapshot, now: Snapshot, present: Collection[str]) -> ExcludedFiles:
    def let_go(files: Iterable[FileState], *, as_data: bool) -> tuple[FileState, ...]:
        absent = {state.name: state for state in files if state.name not in present}
        return tuple(sorted(state for name, state in absent.items() if not _is_missed(name, now, as_data)))

    in_splits = (state for split in baseline.splits.values() for state in split.files)
    return ExcludedFiles(
        let_go((*baseline.excluded.records, *baseline.strays, *in_splits), as_data=True),
        let_go((*baseline.excluded.supporting, *baseline.supporting), as_data=False),
    )


def _is_missed(name: str, now: Snapshot, as_data: bool) -> bool:
    """Whether a file that the plan does not have is lost, rather than left out."""
    if lies_in(name, *now.skipped) or now.selection.excludes(name):
        return False
    firsts = (split.files[0].name for split in now.splits.values() if split.files)
    logs_are_data = name.endswith(".log") and any(each.endswith(".log") for each in firsts)
    return logs_are_data or now.selection.takes(name, as_data=as_data)
