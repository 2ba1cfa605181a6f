"""Rules about single shards, and about shards beside each other."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from auditor.core.finding import Finding, advised, finding
from auditor.core.observation import Observation
from auditor.core.packed import column, named
from auditor.core.plan import Shard, SplitPlan
from auditor.core.text import plural
from auditor.core.vocabulary import Code, Severity
from auditor.rules.evidence import Evidence


def _is_blocked(seen: Observation) -> bool:
    return any(found.severity is Severity.BLOCKED for found in seen.findings)


def broken_promise(shard: Shard, seen: Observation) -> Iterator[Finding]:
    is_explained = _is_blocked(seen) or (len(shard.files) > 1 and not seen.complete)  # it would blame the first file
    if shard.size and shard.promised not in (None, seen.records) and not is_explained:
        message = f"{shard.name} has {'' if seen.complete else 'at least '}{plural(seen.records, 'record')}"
        yield finding(
            Code.SHARD_SIZE_MISMATCH,
            f"{message}, but its metadata says {shard.promised}.",
            "Restore it.",
            file=shard.name,
        )


def shard_counts(evidence: Evidence, split: SplitPlan) -> Iterator[Finding]:
    if evidence.traits(split).files_are_records:
        return
    for shard, seen in evidence.shards(split):
        yield from broken_promise(shard, seen)
        if shard.promised is None and not (seen.records or seen.findings) and all(column(shard.files, "size")):
            yield finding(Code.ODDITY, f"{shard.name} holds no records.", file=shard.name)


def empty_files(evidence: Evidence, split: SplitPlan, short: bool) -> Iterator[Finding]:
    """Reports empty files. Where the format allows them, one is an error only if something else shows missing data."""
    before = evidence.baseline.splits.get(split.name) if evidence.baseline else None
    with_empty = (shard for shard in split.shards if 0 in column(shard.files, "size"))
    empty = [(shard, entry) for shard in with_empty for entry in shard.files if not entry.size]
    names = {entry.name for _, entry in empty}
    had_bytes = {state.name for state in named(before.files, names) if state.size} if before else ()
    for shard, entry in empty:
        tolerated = evidence.traits(split).may_be_empty
        if not tolerated or shard.promised or entry.name in had_bytes or (short and shard.promised is None):
            yield finding(Code.FILE_EMPTY, f"{entry.name} is empty.", "Restore it from a good copy.", file=entry.name)
        elif shard.promised is None:
            yield finding(Code.FILE_EMPTY, f"{entry.name} is empty.", file=entry.name, severity=Severity.WARNING)


def as_oddity(found: Finding, excuse: str) -> Finding:
    return replace(advised(found, excuse), code=Code.ODDITY, severity=Severity.WARNING)


def end_markers(observations: Iterable[Observation], count_confirmed: bool) -> Iterator[Finding]:
    for seen in observations:
        for found in seen.unless_counted:
            if found.advice and count_confirmed:
                yield as_oddity(found, "But the count is right.")
            elif found.advice:
                yield advised(found, "Restore it or, if it is whole, declare the split's size.")
            elif count_confirmed:
                yield as_oddity(found, "The count is right, so its writer probably left the marker out.")
            else:
                advice = (
                    "It was probably cut: restore it. If its writer leaves the marker out, declare the split's size."
                )
                yield advised(found, advice)


def duplicate_shards(evidence: Evidence, split: SplitPlan) -> Iterator[Finding]:
    if evidence.traits(split).files_are_records or evidence.traits(split).equal_files:
        return
    first: dict[tuple[str | None, ...], str] = {}
    for shard, seen in evidence.shards(split):
        if seen.records and seen.files:
            partition = [part for part in shard.name.split("/")[:-1] if "=" in part]  # part of each row's data
            original = first.setdefault((*partition, *(state.digest for state in seen.files)), shard.name)
            if original != shard.name:
                message = f"{shard.name} holds the same bytes as {original}."
                advice = "Restore the one that was overwritten."
                yield finding(Code.FILE_DUPLICATE, message, advice, file=shard.name)
