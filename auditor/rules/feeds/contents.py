"""Compares each partition with earlier ones: record counts, blanks, values and columns."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from blake3 import blake3

from auditor.core.finding import Finding, finding
from auditor.core.observation import Observation
from auditor.core.partitions import Feed, Partition
from auditor.core.sketch import Sketches
from auditor.core.text import field_name, plural
from auditor.core.vocabulary import DAMAGE, Code, Severity
from auditor.rules import drift
from auditor.rules.evidence import Evidence
from auditor.rules.feeds.tracks import Blanks, Volume
from auditor.rules.schemas import Schema, difference, typed_like

_PRECEDING, _PAIRS_OF_PRECEDING = 3, 7
_DAYS_TO_A_NEW_LEVEL = 7
_ADVICE = "Have it replaced."


class PartitionFinding(NamedTuple):
    """A finding on a partition that is present."""

    key: str  # identifies an accepted finding. Baselines store it, so its form must not change
    finding: Finding
    files: Sequence[str]  # the files that would have to be replaced
    period: int = 0


@dataclass
class Read:
    """A partition that was read whole. `seen` is empty where only its files were counted."""

    partition: Partition
    records: int
    seen: Sequence[Observation]
    classes: Sequence[str]
    is_due: bool

    @property
    def period(self) -> int:
        return self.partition.period

    @cached_property
    def sketches(self) -> Sketches:
        return drift.merged((seen.sketches for seen in self.seen), self.classes)

    @cached_property
    def filled(self) -> Counter[str]:
        """By field, the records that have a value."""
        filled = Counter[str]()
        for seen in self.seen:
            tallied = {
                name: sum(each.records for each in own if each.kind != "empty") for name, own in seen.fields.items()
            }
            filled.update(tallied | {name: each.filled for name, each in seen.sketches.items() if not each.feature})
        return filled


def _is_whole(seen: Observation) -> bool:
    return seen.complete and not any(each.severity is Severity.BLOCKED or each.code in DAMAGE for each in seen.findings)


def reads_of(evidence: Evidence, feed: Feed, current: int, last_due: int) -> Iterator[Read]:
    """Yields the partitions to compare. Skips damaged ones, which have their own finding and a misleading count."""
    classes = {split.name: split.classes for split in evidence.plan.splits}
    for partition in (each for each in feed.partitions if each.period <= current):
        own = [evidence.observations[split][at] for split, at in partition.shards if split in evidence.observations]
        is_read = len(own) == len(partition.shards) and all(partition.shards.values())
        seen = own if is_read and all(map(_is_whole, own)) else []
        if seen or evidence.plan.main_traits.files_are_records:
            records = (
                len(partition.files)
                if evidence.plan.main_traits.files_are_records
                else sum(each.records for each in seen)
            )
            yield Read(partition, records, seen, classes.get(partition.split or "", ()), partition.period <= last_due)


def _key(feed: Feed, read: Read, what: str) -> str:
    return f"{what} {feed.periods.text(read.period)} {feed.split} {read.records}"


def _partition_finding(key: str, found: Finding, read: Read) -> PartitionFinding:
    return PartitionFinding(
        key, replace(found, split=read.partition.split, file=read.partition.path), read.partition.files, read.period
    )


def _range(figures: Sequence[str]) -> str:
    return figures[0] if figures[0] == figures[-1] else f"{figures[0]} to {figures[-1]}"


def of_volume(feed: Feed, reads: Sequence[Read], accepted: Container[str], noun: str) -> Iterator[PartitionFinding]:
    """Reports partitions with an unusual record count, including those that are not due yet."""
    track, counts = Volume(feed.periods), {read.period: read.records for read in reads}
    for read in reads:
        value, key = Volume.value_of(read.records), _key(feed, read, "volume")
        if others := track.unlike(read.period, value, read.records):
            usual = _range([str(count) for count in sorted(counts[each] for each in others)])
            then = feed.periods.comparable_text(read.period, others)
            fact = f"{feed.name_of(read.partition)} has {plural(read.records, noun)}; {then} had {usual}."
            yield _partition_finding(key, finding(Code.PARTITION_UNUSUAL, fact, _ADVICE), read)
        if others and read.is_due:
            track.add_unusual(read.period, value, others, is_accepted=key in accepted)
        elif read.is_due:
            track.add_usual(read.period, value)


def of_blanks(feed: Feed, reads: Sequence[Read], accepted: Container[str], noun: str) -> Iterator[PartitionFinding]:
    reads = [read for read in reads if read.records and read.filled]
    for name in dict.fromkeys(name for read in reads for name in read.filled):
        shares = {read.period: max(0.0, 1 - read.filled[name] / read.records) for read in reads}
        if not Blanks.is_a_rise(min(shares.values()), max(shares.values())):
            continue
        track = Blanks(feed.periods)
        for read in reads:
            share, key = shares[read.period], _key(feed, read, f"blanks {name}")
            if not (others := track.unlike(read.period, share, read.records)):
                track.add_usual(read.period, share)
                continue
            track.add_unusual(read.period, share, others, is_accepted=key in accepted)
            usual = _range([f"{each:.0%}" for each in sorted(shares[each] for each in others)])
            fact = (
                f"{feed.name_of(read.partition)} has {field_name(name)} blank in {share:.0%} of its "
                f"{plural(read.records, noun)}; {feed.periods.comparable_text(read.period, others)} had {usual}."
            )
            advice = f"Blank is null, NaN, empty, or text in place of a number. {_ADVICE}"
            yield _partition_finding(key, finding(Code.PARTITION_UNUSUAL, fact, advice, feature=name), read)


def _typical(name: str, read: Read, others: Sequence[Read]) -> tuple[drift.Movement, Read] | None:
    """The median drift from the other partitions, so that one odd partition among them has no effect."""
    pairs = ((drift.movement(other.sketches.get(name), read.sketches[name]), other) for other in others)
    ranked = sorted(((moved, other) for moved, other in pairs if moved), key=lambda pair: pair[0].distance)
    return ranked[(len(ranked) - 1) // 2] if len(ranked) > 1 else None


def _usual_step(name: str, earlier: Sequence[Read]) -> float:
    pairs = pairwise([each.sketches[name] for each in earlier if name in each.sketches])
    return median([moved.distance for pair in pairs if (moved := drift.movement(*pair))] or [0.0])


def _drift(feed: Feed, name: str, read: Read, trusted: dict[int, Read], max_drift: float | None) -> Finding | None:
    """Reports drift if a partition differs from comparable and recent ones, by more than their usual variation."""
    least, comparable = drift.least_that_counts(max_drift), feed.periods.comparable(read.period, trusted)
    if not (typical := _typical(name, read, [trusted[each] for each in comparable])) or not typical[0].exceeds(least):
        return None
    (moved, other), latest = typical, [trusted[each] for each in sorted(trusted)[-_PAIRS_OF_PRECEDING - 1 :]]
    if (recent := _typical(name, read, latest[-_PRECEDING:])) and not recent[0].exceeds(least):
        return None
    if moved.distance <= 2 * _usual_step(name, latest) or not drift.can_drift(name, other.sketches[name]):
        return None
    where = read.partition.path if len(read.partition.paths) == 1 else feed.periods.text(read.period)
    since = f"in {where}, against {feed.periods.comparable_text(read.period, comparable)}"
    story = drift.how(other.sketches[name], read.sketches[name], moved)
    return drift.reported(name, read.sketches[name], moved.distance, since, story, max_drift)


def of_values(
    feed: Feed, reads: Sequence[Read], accepted: Container[str], judged: Container[int], max_drift: float | None
) -> Iterator[PartitionFinding]:
    """Reports drift in the partitions whose periods are in `judged`."""
    reads = [read for read in reads if any(seen.sketches for seen in read.seen)]
    for name in dict.fromkeys(name for read in reads if read.period in judged for name in read.sketches):
        trusted, in_a_row = dict[int, Read](), list[Read]()
        for read in reads:
            is_wanted = read.period in judged and name in read.sketches
            found = _drift(feed, name, read, trusted, max_drift) if is_wanted else None
            in_a_row = [*in_a_row, read] if found else []
            if not found:
                trusted[read.period] = read
                continue
            key = _key(feed, read, f"drift {name}")
            yield _partition_finding(key, found, read)
            if key in accepted:
                trusted[read.period] = read
            elif len(in_a_row) >= _DAYS_TO_A_NEW_LEVEL * feed.periods.in_a_day:
                trusted |= {each.period: each for each in in_a_row}


def _digest(schema: Schema) -> str:
    return blake3(ascii(schema).encode()).hexdigest(8)


def of_columns(evidence: Evidence, feed: Feed, accepted: Container[str]) -> Iterator[PartitionFinding]:
    """Reports changed columns. Each change can be accepted, since old partitions keep the old columns."""
    shards = {split.name: split.shards for split in evidence.plan.splits}
    usual: dict[str, Schema] = {}
    for partition in feed.partitions:
        for split, at in (place for place in partition.shards if place[0] in evidence.observations):
            if not (schema := evidence.observations[split][at].schema):
                continue
            if not (how := difference(schema, usual.setdefault(split, schema))):
                usual[split] = typed_like(usual[split], schema)
            elif (key := f"columns {feed.periods.text(partition.period)} {split} {_digest(schema)}") in accepted:
                usual[split] = schema
            else:
                name = shards[split][at].name
                fact = f"{name} {how}, unlike the partitions before it."
                yield PartitionFinding(key, finding(Code.SCHEMA_MISMATCH, fact, split=split, file=name), [name])
