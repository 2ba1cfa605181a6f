"""The level that each file reached."""

from collections.abc import Iterator

from auditor.judge.evidence import Evidence
from auditor.model.coverage import Coverage, Level, Tally
from auditor.model.observation import Observation
from auditor.model.plan import Entry, Shard
from auditor.model.vocabulary import Code, Depth, Severity

_CONTENT_ONLY = (Code.SCHEMA_MISMATCH, Code.VALUE_OUT_OF_RANGE)  # every record decoded, and some were wrong


def _levels(shard: Shard, seen: Observation | None, evidence: Evidence) -> Iterator[tuple[Entry, Level]]:
    seen, opaque = seen or Observation(), evidence.plan.traits_of(shard.reader).opaque
    digested = {state.name for state in seen.files}
    faults = [each for each in seen.faults if each.severity is not Severity.WARNING and each.code not in _CONTENT_ONLY]
    unparsed = {each.file for each in faults if each.code is not Code.RECORD_UNDECODABLE} | set(seen.undecoded)
    undecoded = {each.file for each in faults}
    for entry in shard.files:
        if entry.name not in digested:
            yield entry, Level.LISTED
        elif opaque or entry.name in unparsed or not entry.size:
            yield entry, Level.DIGESTED
        elif evidence.depth is not Depth.PIPELINE or entry.name in undecoded or seen.opaque:
            yield entry, Level.PARSED
        else:
            yield entry, Level.DECODED


def _planned(evidence: Evidence) -> Iterator[tuple[Entry, Level]]:
    plan = evidence.plan
    for split in plan.splits:
        observations = evidence.seen(split)
        for at, shard in enumerate(split.shards):
            yield from _levels(shard, observations[at] if at < len(observations) else None, evidence)
    for shard in (*plan.strays, *plan.supporting):
        yield from _levels(shard, evidence.outside.get(shard.name), evidence)


def coverage_of(evidence: Evidence) -> Coverage:
    tally, counted = Tally(evidence.plan.passed_over), set(evidence.plan.twins)
    for entry, level in _planned(evidence):
        if entry.name not in counted:  # an archive of arrays may be in several splits
            counted.add(entry.name)
            tally.add(level, entry.size)
    return tally.coverage


def unread(evidence: Evidence) -> tuple[str, ...]:
    """The files that a deep run set out to read, and could not."""
    shards = [pair for split in evidence.splits() for pair in evidence.shards(split)]
    shards += [
        (shard, evidence.outside[shard.name])
        for shard in (*evidence.plan.strays, *evidence.plan.supporting)
        if shard.name in evidence.outside
    ]
    missed = (
        {entry.name for entry in shard.files} - {state.name for state in seen.files}
        for shard, seen in shards
        if len(seen.files) < len(shard.files)
    )
    return tuple(sorted({name for names in missed for name in names} | set(evidence.plan.unreadable)))
