"""Files against the baseline, and against the publisher's manifest."""

from collections.abc import Iterator
from dataclasses import replace

from auditor.judge.changes import Changes, changes, class_changes
from auditor.judge.evidence import Evidence
from auditor.model.finding import Finding, finding
from auditor.model.observation import Observation
from auditor.model.plan import Plan
from auditor.model.snapshot import FileState, Snapshot, SplitSnapshot
from auditor.model.text import some
from auditor.model.vocabulary import Code

_ADVICE = "Restore it or, if the change is meant, run `auditor accept`."


def _how(before: FileState, after: FileState) -> str:
    if before.size != after.size:
        return f"it has {after.size} bytes in place of {before.size}"
    if before.mtime_ns == after.mtime_ns:
        return "its bytes changed although its size and time are unchanged, as with silent corruption"
    return "it has other bytes of the same size"


def _findings(found: Changes, evidence: Evidence) -> Iterator[Finding]:
    for before, after in found.changed:
        yield finding(
            Code.FILE_CHANGED,
            f"{after.name} differs from the baseline: {_how(before, after)}. {_ADVICE}",
            file=after.name,
        )
    for before, after in found.renamed:
        yield finding(
            Code.ODDITY,
            f"{after.name} is the baseline's {before.name}, under another name or Unicode form.",
            file=after.name,
        )
    for state in found.lost:
        if not any(f"{state.name}/".startswith(f"{place}/") for place in evidence.plan.unreadable):
            yield finding(
                Code.FILE_MISSING, f"{state.name} is in the baseline, but is gone. {_ADVICE}", file=state.name
            )
    for state in () if evidence.spec.changes == "append" else found.added:
        message = f"{state.name} is new since the baseline. Remove it, run `auditor accept`, or set `changes: append`."
        yield finding(Code.FILE_UNEXPECTED, message, file=state.name)


def unacceptable(found: Finding) -> Finding:
    """For a file that is also damaged, which `accept` would refuse."""
    return replace(found, message=found.message.replace(f" {_ADVICE}", ""))


def against_baseline(evidence: Evidence, snapshot: Snapshot) -> Iterator[Finding]:
    if not (baseline := evidence.baseline):
        return
    for name, split in snapshot.splits.items():
        before = baseline.splits.get(name, SplitSnapshot(()))
        yield from (replace(each, split=name) for each in _findings(changes(before.files, split.files), evidence))
        lost, added = class_changes(before, split)
        if before.classes and (lost or added) and not evidence.plan.unreadable:
            parts = "; ".join(f"{word} {some(labels)}" for word, labels in (("lost", lost), ("new:", added)) if labels)
            message = f"The class folders differ from the baseline's, so labels would shift: {parts}. {_ADVICE}"
            yield finding(Code.CLASSES_MISMATCH, message, split=name)
    if evidence.spec.changes != "append":  # growing data rewrites its metadata
        unread = {each.file for each in evidence.plan.findings if each.code is Code.UNREADABLE}
        yield from _findings(
            changes((each for each in baseline.metadata if each.name not in unread), snapshot.metadata), evidence
        )


def manifest_mismatches(plan: Plan, seen: Observation) -> Iterator[Finding]:
    for state in seen.files:
        # SHA-256 and BLAKE3 have one length, and a manifest need not say which it holds.
        if (listed := plan.checksums.get(state.name)) and listed.value not in (
            seen.checksums.get(state.name),
            state.digest,
        ):
            message = f"{state.name} does not have the {listed.algorithm} checksum that the manifest lists. Restore it."
            yield finding(Code.FILE_CHANGED, message, file=state.name)
