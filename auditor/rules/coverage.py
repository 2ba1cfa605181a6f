"""Works out how closely each file was checked."""

from collections.abc import Iterator
from datetime import datetime

from auditor.core.coverage import Coverage, Level, Tally
from auditor.core.observation import Observation
from auditor.core.plan import Entry, Shard
from auditor.core.vocabulary import Code, Depth, Severity
from auditor.rules.evidence import Evidence

# These codes mean that every record decoded, although some were wrong.
_CONTENT_ONLY = (Code.SCHEMA_MISMATCH, Code.VALUE_OUT_OF_RANGE, Code.ANNOTATION_INVALID)


def _levels(shard: Shard, seen: Observation | None, evidence: Evidence) -> Iterator[tuple[Entry, Level]]:
    seen, opaque = seen or Observation(), evidence.plan.traits_of(shard.reader).opaque
    digested = {state.name for state in seen.files}
    findings = [
        each for each in seen.findings if each.severity is not Severity.WARNING and each.code not in _CONTENT_ONLY
    ]
    unparsed = {each.file for each in findings if each.code is not Code.RECORD_UNDECODABLE} | set(seen.undecoded)
    undecoded = {each.file for each in findings}
    checked = seen.checked.keys() - undecoded
    for entry in shard.files:
        if entry.name not in digested:
            yield entry, Level.LISTED
        elif entry.name in checked:
            yield entry, seen.checked[entry.name]
        elif (opaque and not seen.labels) or entry.name in unparsed or not (entry.size or seen.labels):
            yield entry, Level.DIGESTED
        elif evidence.depth is not Depth.PIPELINE or entry.name in undecoded or seen.opaque or seen.labels:
            yield entry, Level.PARSED
        else:
            yield entry, Level.DECODED


def _planned(evidence: Evidence) -> Iterator[tuple[Shard, Observation | None]]:
    plan = evidence.plan
    for split in plan.splits:
        observations = evidence.seen(split)
        for at, shard in enumerate(split.shards):
            yield shard, observations[at] if at < len(observations) else None
    for shard in (*plan.strays, *plan.supporting):
        yield shard, evidence.outside.get(shard.name)


def coverage_of(evidence: Evidence) -> Coverage:
    plan = evidence.plan
    tally, counted = Tally(plan.passed_over), set(plan.twins)
    for shard, seen in _planned(evidence):
        seen = None if seen and seen.read_at else seen
        if not (seen or plan.twins or plan.repeats_files):
            tally.add(Level.LISTED, shard.size, len(shard.files))
            continue
        for entry, level in _levels(shard, seen, evidence):
            if entry.name not in counted:
                tally.add(level, entry.size)
            if plan.repeats_files:
                counted.add(entry.name)
    return tally.coverage


def oldest_read(evidence: Evidence, finished_at: datetime) -> datetime | None:
    every = evidence.every_observation()
    return min((seen.read_at or finished_at for seen in every if seen.files or seen.factory), default=None)


def unread(evidence: Evidence) -> tuple[str, ...]:
    """The files that a deep run set out to read, and could not."""
    missed = (
        {entry.name for entry in shard.files} - {state.name for state in seen.files}
        for shard, seen in _planned(evidence)
        if seen and len(seen.files) < len(shard.files)
    )
    return tuple(sorted({name for names in missed for name in names} | set(evidence.plan.unreadable)))
