"""Compares files with the baseline, and with the publisher's manifest."""

from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import replace
from os.path import splitext

from auditor.core.damage import RESTORE, RESTORE_IF_UNMEANT
from auditor.core.finding import Finding, finding, unadvised
from auditor.core.names import lies_in
from auditor.core.observation import Observation
from auditor.core.packed import column
from auditor.core.plan import OwnChecksum, Plan
from auditor.core.snapshot import FileState, Snapshot, SplitSnapshot
from auditor.core.text import plural, some
from auditor.core.traits import Traits
from auditor.core.vocabulary import Code, Severity
from auditor.rules import appends
from auditor.rules.baseline import replaceable, replacements
from auditor.rules.changes import Changes, changes, class_changes, is_silent
from auditor.rules.evidence import Evidence
from auditor.rules.tables import is_bookkeeping

_RECORD_OR_RESTORE = "If it was changed on purpose, run `dvc commit`. If not, restore it."
_ADVICE_OR_IGNORE = f"{RESTORE_IF_UNMEANT} If it is no part of the dataset, list it under `ignore`."


def _how(before: FileState, after: FileState) -> str:
    if before.size != after.size:
        return f"it has {after.size} bytes in place of {before.size}"
    if is_silent(before, after):
        return "its bytes changed although its size and time are unchanged, as with silent corruption"
    return "it has other bytes of the same size"


def _renamed(found: Changes) -> Iterator[Finding]:
    for before, after in found.renamed:
        message = f"{after.name} is the baseline's {before.name}, under another name or Unicode form."
        yield finding(Code.ODDITY, message, file=after.name)


def _is_same_type(before: FileState, after: FileState) -> bool:
    return splitext(before.name)[1] == splitext(after.name)[1]


def of_damaged_file(found: Finding) -> Finding:
    """Drops the advice to restore a file, since the file's damage finding already gives advice."""
    return unadvised(found) if found.advice in (RESTORE, RESTORE_IF_UNMEANT, _ADVICE_OR_IGNORE) else found


def new_version(plan: Plan) -> Finding:
    folder, title = plan.version, plan.traits_of(plan.format).title
    message = f"{folder} is a new {title} version beside the baseline's, and loaders will take it."
    advice = "To stay with the older one, set `path` to its folder."
    return finding(Code.FILE_UNEXPECTED, message, advice, file=folder)


class Comparison:
    def __init__(self, evidence: Evidence, baseline: Snapshot, snapshot: Snapshot) -> None:
        self._plan, self._baseline, self._snapshot = evidence.plan, baseline, snapshot
        self._append = evidence.spec.changes == "append"
        self._evidence, self._unfilled = evidence, set(baseline.unfilled)

    def _still_listed(self, lost: Iterable[FileState]) -> set[str]:
        names = {state.name for state in lost}
        listed = (name for shard in self._plan.shards() for name in column(shard.files, "name"))
        return names.intersection(listed) if names else names

    def _lost(self, state: FileState, advice: str = RESTORE_IF_UNMEANT) -> Iterator[Finding]:
        if not lies_in(state.name, *self._plan.unreadable):
            yield finding(Code.FILE_MISSING, f"{state.name} is in the baseline, but is gone.", advice, file=state.name)

    def _is_vouched_for(self, name: str) -> bool:
        return any(isinstance(each, OwnChecksum) for each in self._plan.checksums.get(name, ()))

    def _is_refilled(self, old: FileState, new: FileState) -> bool:
        """Whether a file of records had room for more, and was written again."""
        return self._append and new.name in self._unfilled and not is_silent(old, new)

    def _changed(self, old: FileState, new: FileState, advice: str = RESTORE_IF_UNMEANT) -> Finding:
        how = _how(old, new)
        if self._evidence.only_grew(old):
            how = f"it has {plural(new.size - old.size, 'more byte')} at its end, and its old ones are intact"
            advice = "To let files grow, set `changes: append`."
        elif old.name in self._evidence.starts:
            how += ", and its old ones have changed too"
        message = f"{new.name} differs from the baseline: {how}."
        return finding(Code.FILE_CHANGED, message, RESTORE if is_silent(old, new) else advice, file=new.name)

    def _is_appended_to(self, old: FileState, new: FileState) -> bool:
        return self._append and appends.is_appended_to(self._evidence, old, new)

    def in_splits(self) -> Iterator[Finding]:
        traits = {split.name: self._plan.split_traits(split) for split in self._plan.splits}
        for name, split in self._snapshot.splits.items():
            before = self._baseline.splits.get(name, SplitSnapshot(()))
            yield from (
                replace(each, split=name)
                for each in self._of_split(before, split, traits.get(name, self._plan.main_traits))
            )

    def _of_split(self, before: SplitSnapshot, after: SplitSnapshot, traits: Traits) -> Iterator[Finding]:
        found = changes(before.files, after.files)
        replaced = {old.name for old, _ in replacements(before, found, replaceable(self._baseline))}
        for old, new in found.changed:
            if self._is_refilled(old, new):
                yield from appends.findings(self._evidence, old, new)
            elif self._is_appended_to(old, new):
                yield from appends.of_joined_line(self._evidence, new.name, traits)
            elif old.name not in replaced:
                yield self._changed(old, new)
        if traits.opaque:  # only the changed ending shows that labels.csv.bak is out of use
            found.lost += [old for old, new in found.renamed if not _is_same_type(old, new)]
            found.renamed = [(old, new) for old, new in found.renamed if _is_same_type(old, new)]
        elif traits.names_matter:
            found.lost, found.renamed = found.lost + [old for old, _ in found.renamed], []
        yield from _renamed(found)
        listed = self._still_listed(found.lost)
        for state in (each for each in found.lost if each.name not in replaced):
            if state.name in listed:
                message = f"{state.name} is still there, but its name or content no longer puts it in this split."
                yield finding(Code.FILE_CHANGED, message, RESTORE_IF_UNMEANT, file=state.name)
            else:
                yield from self._lost(state)
        if self._append:
            yield from appends.of_blank_chunks(self._evidence, found.added)
        else:
            for state in found.added:
                message = f"{state.name} is new since the baseline."
                advice = "To let new files join, set `changes: append`."
                yield finding(Code.FILE_UNEXPECTED, message, advice, file=state.name)
        lost, added = class_changes(before, after)
        if before.classes and (lost or added) and not self._plan.unreadable:
            parts = "; ".join(f"{word} {some(labels)}" for word, labels in (("lost", lost), ("new:", added)) if labels)
            message = f"The class folders differ from the baseline's, so labels would shift: {parts}."
            yield finding(Code.CLASSES_MISMATCH, message, RESTORE_IF_UNMEANT)

    def outside_splits(self) -> Iterator[Finding]:
        found = changes(self._baseline.outside(), self._snapshot.outside(), by_content=False)  # code opens them by name
        strays = {state.name for state in (*self._baseline.strays, *self._snapshot.strays)}
        # Skip the digests taken in planning: a writer may have come between the listing and that read.
        read = (
            {state.name for seen in self._evidence.outside.values() for state in seen.files} if found.changed else set()
        )
        for old, new in found.changed:
            if not old.digest and new.size > old.size:  # it may have been listed while it was being written
                continue
            is_rot = is_silent(old, new) and new.name in read
            if self._append and not is_rot and (new.name not in strays or self._is_refilled(old, new)):
                yield from appends.findings(self._evidence, old, new)
            elif not self._is_appended_to(old, new):
                yield self._changed(old, new, _ADVICE_OR_IGNORE)
        yield from _renamed(found)
        listed = self._still_listed(found.lost)
        for state in found.lost:
            if state.name not in listed:
                yield from self._lost(state, _ADVICE_OR_IGNORE)
        known = self._baseline.named({state.name for state in found.added})
        expected = {*strays, *self._plan.label_names(), *self._snapshot.feed.undue} if self._append else strays
        for state in (each for each in found.added if each.name not in expected and each.name not in known):
            if self._is_vouched_for(state.name) or is_bookkeeping(state.name, self._plan.tables):
                continue
            message = f"{state.name} is a new supporting file."
            advice = "It joins the baseline, unless `ignore` lists it."
            yield finding(Code.FILE_UNEXPECTED, message, advice, file=state.name, severity=Severity.WARNING)


def manifest_mismatches(plan: Plan, seen: Observation, may_have_changed: Container[str] = ()) -> Iterator[Finding]:
    """Reports files that lack their listed checksum. Any algorithm may match, since a manifest need not name it."""
    for name in column(seen.files, "name") if plan.checksums else ():
        computed = seen.checksums.get(name, ())
        if wrong := [each for each in plan.checksums.get(name, ()) if each.value not in computed]:
            source = wrong[0].source if isinstance(wrong[0], OwnChecksum) else "the manifest lists"
            algorithms = some(dict.fromkeys(each.algorithm for each in wrong))
            message = f"{name} does not have the {algorithms} checksum that {source}."
            if all(isinstance(each, OwnChecksum) and each.may_lag for each in wrong):
                severity = Severity.WARNING if name in may_have_changed else Severity.ERROR
                yield finding(Code.FILE_CHANGED, message, _RECORD_OR_RESTORE, file=name, severity=severity)
            else:
                yield finding(Code.FILE_CHANGED, message, "Restore it.", file=name)


def checksum_mismatches(evidence: Evidence, observations: Collection[Observation]) -> Iterable[Finding]:
    """A checksum that may lag vouches for a file at first sight. From then on the baseline does, or nothing need."""
    names = {str(each.file) for seen in observations for each in manifest_mismatches(evidence.plan, seen)}
    if not names:
        return ()
    if evidence.spec.changes != "allow":
        names = set(evidence.baseline.named(names)) if evidence.baseline else set()
    return (each for seen in observations for each in manifest_mismatches(evidence.plan, seen, names))
