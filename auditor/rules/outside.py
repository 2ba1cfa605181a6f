"""Rules for what was read in no split: strays, which hold records, and supporting files."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from auditor.core.finding import Finding, advised, finding
from auditor.core.marks import Mark
from auditor.core.snapshot import place_of
from auditor.core.vocabulary import Code, Severity
from auditor.rules import fixity, shards
from auditor.rules.evidence import Evidence
from auditor.rules.marks import FEW


def _of_reads(evidence: Evidence) -> Iterator[Finding]:
    """Findings for files in no split. An unreadable one that the baseline never read gives only a warning."""
    baseline = evidence.baseline
    vouched = {state.name for state in baseline.outside() if state.digest} if baseline else set()
    moving = {entry.name for entry in evidence.plan.supporting_files()} if evidence.spec.changes == "append" else set()
    describing = {shard.name: shard for shard in (*evidence.plan.strays, *evidence.plan.supporting) if shard.splits}
    said = {each.file for each in evidence.plan.findings if each.severity is Severity.ERROR and each.file}
    for name, seen in evidence.outside.items():
        digested = {state.name for state in seen.files}
        for found in (each for each in seen.findings if not (each.file in said and each.file in seen.checked)):
            excused = (baseline and found.file not in vouched) or (
                found.code is Code.CHANGED_WHILE_READING and found.file in moving
            )
            if name in describing:  # a split needs this file
                yield replace(found, split=describing[name].split)
            elif found.severity is not Severity.BLOCKED:
                yield found
            elif found.file in digested:
                yield shards.as_oddity(found, "It is in no split, so its bytes alone are guarded.")
            elif excused and found.file not in evidence.plan.checksums:
                yield shards.as_oddity(found, "It is in no split, so the audit went on without it.")
            else:
                yield advised(found, "If it is no part of the dataset, list it under `ignore`.")
    yield from fixity.checksum_mismatches(evidence, evidence.outside.values())


def _with_nan(evidence: Evidence) -> Iterator[Finding]:
    """The few files of features beside the records that have NaN."""
    supporting = [evidence.outside[each.name] for each in evidence.plan.supporting if each.name in evidence.outside]
    marks = [each for seen in supporting for each in seen.marks if each.mark is Mark.NOT_FINITE]
    if not (named := {each.file for each in marks if each.file}):
        return
    unnamed = sum(each.records for each in marks if not each.file)  # they may lie in any of the folders
    places = Counter(place_of(each.name) for each in evidence.plan.supporting_files())
    among = Counter(map(place_of, named))
    for name in sorted(named):
        if among[place_of(name)] + unnamed <= FEW * places[place_of(name)]:
            yield finding(Code.VALUE_UNUSUAL, f"{name} has NaN or infinity, unlike the files beside it.", file=name)


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield from _of_reads(evidence)
    yield from _with_nan(evidence)
    for shard in filter(evidence.wants_beside, evidence.plan.strays):
        may_be_empty = evidence.plan.traits_of(shard.reader).may_be_empty and not shard.promised
        for entry in shard.files:
            if not (entry.size or may_be_empty):
                advice = "Restore it." if shard.splits else "Restore it, or remove it."
                yield finding(Code.FILE_EMPTY, f"{entry.name} is empty.", advice, split=shard.split, file=entry.name)
        if seen := evidence.outside.get(shard.name):
            yield from shards.broken_promise(shard, seen)
            yield from shards.end_markers([seen], count_confirmed=seen.records == shard.promised)
