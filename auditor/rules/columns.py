"""Columns that Hugging Face's loader would refuse, or fill with nulls: against the card, and among JSON files."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Set
from itertools import islice
from typing import NamedTuple

from auditor.core.finding import Finding, finding
from auditor.core.limits import MAX_FEATURES
from auditor.core.observation import Observation
from auditor.core.plan import SplitPlan
from auditor.core.splits import SPLIT_WORD, may_lack_labels
from auditor.core.text import field_name, some
from auditor.core.vocabulary import Code, Severity
from auditor.rules.evidence import Evidence

_ROW_NUMBER = re.compile(r"__index_level_\d+__|Unnamed: \d+|")
_MOST_WARNINGS = 5
_FEWEST_RECORDS = 5  # in fewer, every record may have an optional field


class _Fields(NamedTuple):
    """The outermost fields of records that have no schema."""

    always: frozenset[str]
    ever: frozenset[str]


def _fields_in(shards: Iterable[Observation]) -> _Fields:
    counts, records = Counter[str](), 0
    for seen in shards:
        counts.update({name: sum(each.records for each in own) for name, own in seen.fields.items()})
        records += seen.records
    always = (name for name, count in counts.items() if count >= records and len(counts) < MAX_FEATURES)
    return _Fields(*(frozenset(name.partition("/")[0] for name in each) for each in (always, counts)))


def _is_of_json(evidence: Evidence, split: SplitPlan) -> bool:
    traits = evidence.traits(split)
    return traits.text and not (traits.tabular or traits.files_are_records)


def _how(extra: Collection[str], lacking: Collection[str]) -> str:
    sides = (("has", extra), ("has no values in", lacking))
    return " and ".join(f"{verb} {some(map(field_name, sorted(own)))}" for verb, own in sides if own)


def _is_inside(column: str, outer: str) -> bool:
    return column == outer or column.startswith((f"{outer}: ", f"{outer}/", f"{outer}[]"))


def against_the_card(evidence: Evidence, split: SplitPlan) -> Iterator[Finding]:
    """JSON does not tell an absent field from a null one, so there only others than the card's count."""
    listed, is_of_json = (
        [each for each in split.columns if not _ROW_NUMBER.fullmatch(each)],
        _is_of_json(evidence, split),
    )
    told = set[object]()
    for shard, seen in evidence.shards(split) if listed and (is_of_json or evidence.traits(split).tabular) else ():
        if (columns := tuple(seen.fields) if is_of_json else seen.schema) and columns not in told:
            told.add(columns)
            others = (each.partition(": ")[0] for each in columns if not any(_is_inside(each, n) for n in listed))
            extra = {re.split(r"[/\[]", each)[0] for each in others if not _ROW_NUMBER.fullmatch(each)}
            lacking = {n for n in listed if not (f"{n}=" in shard.name or any(_is_inside(each, n) for each in columns))}
            if how := _how(extra, () if is_of_json else lacking):
                fact = f"{shard.name} {how}, unlike the `features` in README.md."
                advice = "Loaders raise at an unlisted column, and fill a lacking one with nulls. Mend one of them."
                yield finding(Code.SCHEMA_MISMATCH, fact, advice, file=shard.name)


def _warning(fact: str, split: str | None = None, file: str | None = None) -> Finding:
    advice = "Loaders take the fields from the first file, and raise at others."
    return finding(Code.SCHEMA_MISMATCH, fact, advice, split=split, file=file, severity=Severity.WARNING)


def _unlike(own: _Fields, usual: _Fields) -> tuple[Set[str], Set[str]]:
    return own.always - usual.ever, usual.always - own.ever


def within(evidence: Evidence, split: SplitPlan) -> Iterator[Finding]:
    """A feed's partitions have their own rule."""
    if not _is_of_json(evidence, split) or evidence.spec.feed or len(split.shards) < 2:
        return
    shards = [
        (shard.name, _fields_in([seen])) for shard, seen in evidence.shards(split) if seen.records >= _FEWEST_RECORDS
    ]
    firsts = {fields: name for name, fields in reversed(shards) if fields.ever}
    counts = Counter(fields for _, fields in shards if fields.ever)
    ranked = [fields for fields, _ in counts.most_common()]
    differing = ((firsts[each], how) for each in ranked[1:] if (how := _how(*_unlike(each, ranked[0]))))
    for name, how in islice(differing, _MOST_WARNINGS):
        yield _warning(f"{name} {how}, unlike {firsts[ranked[0]]}.", file=name)


def between(evidence: Evidence) -> Iterator[Finding]:
    """Splits that are named after a table may differ, and one for testing may lack its labels."""
    first: dict[str, tuple[str, _Fields]] = {}
    for split in sorted(evidence.splits(), key=lambda each: "train" not in each.name):
        config, _, word = split.name.rpartition("/")
        if (
            _is_of_json(evidence, split)
            and SPLIT_WORD.fullmatch(word)
            and (own := _fields_in(evidence.seen(split))).ever
        ):
            name, usual = first.setdefault(config, (split.name, own))
            extra, lacking = _unlike(own, usual)
            if extra or (lacking and not may_lack_labels(word)):
                yield _warning(f"The split {_how(extra, lacking)}, unlike {name}.", split=split.name)
