"""Warns when a few records differ from all the rest in an undeclared field."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, starmap
from typing import NamedTuple

from auditor.core.finding import Finding, finding
from auditor.core.observation import Occurrence, Summary
from auditor.core.plan import SplitPlan
from auditor.core.text import field_name, some
from auditor.core.vocabulary import Code, Severity
from auditor.rules.evidence import Evidence
from auditor.rules.marks import FEW

_MOST_WARNINGS = 10
_UNTYPED = "empty"


class _Irregularity(NamedTuple):
    how: str
    file: str
    record: int | None  # the first
    records: int


def _warning(found: _Irregularity, fields: Sequence[str]) -> Finding:
    how, file, record, count = found
    place = file if record is None else f"{file} record {record}"
    message = f"The field {field_name(fields[0])} {how}, such as {place}."
    if fields[1:]:
        message += f" The same goes for {some(map(field_name, fields[1:]))}."
    advice = "To make that an error, or to allow it, declare it."
    return finding(
        Code.SCHEMA_MISMATCH,
        message,
        advice,
        file=file,
        record=record,
        count=count,
        feature=fields[0],
        severity=Severity.WARNING,
    )


def _of_field(
    evidence: Evidence, split: SplitPlan, name: str, kinds: Counter[str], records: int, blank: int
) -> Iterator[_Irregularity]:
    def by_shard() -> Iterator[tuple[str, int, tuple[Occurrence, ...]]]:
        return ((shard.name, seen.records, seen.fields.get(name, ())) for shard, seen in evidence.shards(split))

    are_told = evidence.traits(split).spells_numbers and blank  # an empty cell of text is a blank one
    if 0 < (absent := records - kinds.total()) <= FEW * records and not are_told:
        file, own = next((file, own) for file, count, own in by_shard() if sum(each.records for each in own) < count)
        record = own[0].gap if len(own) == 1 else None
        yield _Irregularity(f"has no value in {absent} of {records} records", file, record, absent)
    typed = Counter({kind: count for kind, count in kinds.items() if kind != _UNTYPED})
    if len(typed) < 2:
        return
    usual, count = typed.most_common(1)[0]
    spelled_numbers = evidence.traits(split).spells_numbers and usual == "text"  # a title may be 1984
    if (odd := typed.total() - count) <= FEW * typed.total() and not spelled_numbers:
        file, first = next(
            (file, each) for file, _, own in by_shard() for each in own if each.kind not in (usual, _UNTYPED)
        )
        yield _Irregularity(f"is {usual} in {count} records, but {first.kind} in {odd}", file, first.first, odd)


def irregular(
    evidence: Evidence, split: SplitPlan, profile: Mapping[str, Summary], told: tuple[str, ...]
) -> Iterator[Finding]:
    """Fields that start as one of `told` have an error already."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for seen in evidence.seen(split):
        for name, occurrences in seen.fields.items():
            totals[name].update({each.kind: each.records for each in occurrences})
    records = sum(seen.records for seen in evidence.seen(split))
    alike = defaultdict[_Irregularity, list[str]](list)
    for name in (each for each in totals if not f"{each}/".startswith(told)):
        blank = profile[name].blank if name in profile else 0
        for found in _of_field(evidence, split, name, totals[name], records, blank):
            alike[found].append(name)
    return starmap(_warning, islice(alike.items(), _MOST_WARNINGS))
