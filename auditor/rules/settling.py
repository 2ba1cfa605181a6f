"""Files that are still being written. A scheduled run leaves them alone, and says nothing that they may explain."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from auditor.core.clock import SKEW, has_elapsed
from auditor.core.finding import Finding, advised, finding
from auditor.core.observation import Observation
from auditor.core.packed import column
from auditor.core.plan import Entry, Shard
from auditor.core.snapshot import Snapshot
from auditor.core.spec import USUAL_SETTLE
from auditor.core.text import duration, plural, some
from auditor.core.vocabulary import DAMAGE, OF_FEEDS, OF_PAIRS, Code, Severity
from auditor.rules.evidence import Evidence

_LONGEST_WAIT = timedelta(days=1)
# What is found where files that belong together have not all arrived.
_OF_ABSENCE = frozenset({
    Code.SIZE_MISMATCH, Code.SHARD_SIZE_MISMATCH, Code.SPLIT_MISSING, Code.FILE_MISSING, Code.FILE_UNEXPECTED,
    Code.INCOMPLETE, Code.METADATA_INVALID, Code.ANNOTATION_INVALID, Code.CLASSES_MISMATCH,
})  # fmt: skip
_OF_ONE_FILE = (*DAMAGE, Code.ANNOTATION_INVALID, Code.UNREADABLE, Code.READER_FAILED, Code.LIMIT_EXCEEDED)
_OF_HALF_FILES = (Code.FILE_EMPTY, Code.FILE_TRUNCATED, Code.FILE_CORRUPT, Code.RECORD_UNDECODABLE)
# What cannot be ruled out without reading every shard.
_OF_WHOLE_SPLITS = (
    Code.SIZE_MISMATCH, *OF_PAIRS, Code.DRIFT, Code.PARTITION_UNUSUAL,
    Code.VALUE_UNUSUAL, Code.CONVERSATION_INVALID, Code.SCHEMA_MISMATCH,
)  # fmt: skip


def _recent_times(seconds: float, now: datetime) -> range:
    """In nanoseconds. A time far ahead does not count as recent, or its file would never be read."""
    return range(int((now.timestamp() - seconds) * 1e9), int((now + SKEW).timestamp() * 1e9))


def _recent(shard: Shard, span: range) -> Iterator[Entry]:
    newest = max(max(column(shard.files, each), default=0) for each in ("mtime_ns", "ctime_ns"))
    if newest >= span.start:
        yield from (each for each in shard.files if each.mtime_ns in span or each.ctime_ns in span)


def with_writers(evidence: Evidence, now: datetime, waiting_since: datetime | None) -> Evidence:
    """Notes the files that are new or have grown within `settle`.

    One that came with an older time, as from rsync, is whole and can be read. Only its partners may be to come.
    Errors that have waited for a day are told, or a steady writer would hide them for ever.
    """
    span = _recent_times(evidence.spec.settle, now)
    recent = {each.name: each for shard in evidence.plan.shards() for each in _recent(shard, span)}
    known = evidence.baseline.named(recent) if evidence.baseline and recent else {}
    arrived = [each for name, each in recent.items() if name not in known or each.size > known[name].size]
    unsettled = frozenset(each.name for each in arrived if each.mtime_ns in span)
    has_waited = waiting_since and has_elapsed(_LONGEST_WAIT, waiting_since, now)
    return replace(
        evidence, arriving=frozenset(() if has_waited else (each.name for each in arrived)), unsettled=unsettled
    )


def _unfinished(seen: Observation, names: Collection[str]) -> Observation:
    """Rules take the shard as they take any that could not be read. What is wrong inside its other files stands."""
    found = finding(Code.CHANGED_WHILE_READING, f"{min(names)} is still being written.", file=min(names))
    others = (each for each in seen.findings if each.file and (each.code in _OF_ONE_FILE or each.record is not None))
    return replace(seen, complete=False, findings=(found, *others), unless_counted=())


def left_alone(evidence: Evidence, shard: Shard) -> Observation | None:
    """What stands for a shard that is not to be read yet. One that has other files too is read for their sake."""
    is_left = evidence.unsettled and evidence.unsettled.issuperset(column(shard.files, "name"))
    return _unfinished(Observation(), [shard.name]) if is_left else None


def after_reading(evidence: Evidence) -> Evidence:
    """Adds the files whose writers began during the run, and marks the shards that hold any unsettled file."""
    findings = (each for seen in evidence.every_observation() for each in seen.findings)
    late = {each.file for each in findings if each.file and each.code is Code.CHANGED_WHILE_READING}
    if not (unsettled := evidence.unsettled | late):
        return evidence

    def marked(seen: Observation) -> Observation:
        names = unsettled.intersection((*column(seen.files, "name"), *(each.file for each in seen.findings)))
        return _unfinished(seen, names) if names else seen

    observations = {split: list(map(marked, own)) for split, own in evidence.observations.items()}
    outside = {name: marked(seen) for name, seen in evidence.outside.items()}
    return replace(evidence, unsettled=unsettled, observations=observations, outside=outside)


class Waiting:
    """Holds back the findings that a writer may explain. What has happened to the baseline's files stands."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._held = evidence, set[Code]()
        self.has_errors = False
        own = (each for seen in evidence.every_observation() for each in seen.findings) if evidence.arriving else ()
        self._of_reads = {(each.code, each.file) for each in own if each.code is not Code.FILE_MISSING}
        partitions = (each for feed in evidence.feeds for each in feed.partitions) if evidence.unsettled else ()
        self._partitions = {each.path for each in partitions if not evidence.unsettled.isdisjoint(each.files)}

    def standing(self, findings: Sequence[Finding]) -> list[Finding]:
        baseline, kept = self._evidence.baseline, []
        if not (self._evidence.arriving or self._evidence.unsettled):
            return list(findings)
        known = baseline.named({each.file for each in findings if each.file}) if baseline else {}
        for each in findings:
            if each.file in self._evidence.unsettled or (each.file not in known and self._may_be_explained(each)):
                self._held.add(each.code)
                self.has_errors |= each.severity is Severity.ERROR
            else:
                kept.append(each)
        return kept

    def _may_be_explained(self, found: Finding) -> bool:
        if found.code in OF_FEEDS:
            return found.file in self._partitions
        is_of_absence = found.code in _OF_ABSENCE and (found.code, found.file) not in self._of_reads
        return bool(self._evidence.arriving) and is_of_absence and found.severity is Severity.ERROR

    @property
    def files(self) -> tuple[str, ...]:
        """The files that the verdict waits for. A baseline that may not grow waits for the last of them."""
        evidence = self._evidence
        would_be_half = not evidence.baseline and evidence.spec.changes == "forbid"
        return tuple(sorted(evidence.unsettled or (evidence.arriving if self._held or would_be_half else ())))

    @property
    def obstacle(self) -> str | None:
        """Accepting the run must not bless what it has not judged."""
        evidence = self._evidence
        known = evidence.baseline.named(evidence.unsettled) if evidence.baseline else {}
        if not (evidence.depth.deep and (known or self.has_errors)):
            return None
        return f"It has no verdict on {some(known or self.files, 3)}, which changed moments before. Audit it again."

    @property
    def unchecked(self) -> set[Code]:
        of_whole_splits = _OF_WHOLE_SPLITS if self._evidence.unsettled and self._evidence.depth.deep else ()
        return self._held.union(of_whole_splits) - {Code.CHANGED_WHILE_READING}

    def findings(self) -> Iterator[Finding]:
        if files := self.files:
            fact = f"{plural(len(files), 'file')} changed moments ago: {some(files, 3)}."
            advice = f"The verdict on a file waits until it has been still for {duration(self._evidence.spec.settle)}."
            yield finding(Code.CHANGED_WHILE_READING, fact, advice, count=len(files), severity=Severity.WARNING)


def noting_recent_writes(findings: Sequence[Finding], snapshot: Snapshot, now: datetime) -> Iterable[Finding]:
    """Adds to the first error of each damaged file whether its writer may still be at work."""
    errors = [each for each in findings if each.severity is Severity.ERROR and each.code in _OF_HALF_FILES]
    firsts, span = {each.file: each for each in reversed(errors) if each.file}, _recent_times(USUAL_SETTLE, now)
    states = snapshot.named(firsts).values() if firsts else ()
    recent = {firsts[each.name] for each in states if each.mtime_ns in span}
    advice = "It was written moments ago, so first see that its writer has finished."
    return (advised(each, advice) if each in recent else each for each in findings) if recent else findings
