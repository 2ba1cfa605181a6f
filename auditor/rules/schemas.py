"""Shards and splits that should have the same columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from auditor.core.finding import Finding, finding
from auditor.core.observation import UNTYPED
from auditor.core.plan import SplitPlan
from auditor.core.splits import SPLIT_WORD
from auditor.core.text import quoted, some
from auditor.core.vocabulary import Code, Severity
from auditor.rules.evidence import Evidence

Schema = tuple[str, ...]
_SHAPE, _ANY = re.compile(r" \[[\d, ]+\]$"), "any"


def typed_like(schema: Schema, other: Schema) -> Schema:
    """Gives each column of nulls the type that it has in the other schema."""
    if not any(each.endswith(UNTYPED) for each in schema):
        return schema
    typed: list[str] = []
    for entry in schema:
        name = entry.removesuffix(UNTYPED)
        same = [each for each in other if each.startswith((f"{name}: ", f"{name}/", f"{name}[]"))]
        typed += same if same and entry.endswith(UNTYPED) else [entry]
    return tuple(sorted(typed))


def _of_any_length(schema: Schema) -> Schema:
    return tuple(_SHAPE.sub(lambda shape: re.sub(r"\d+", _ANY, shape[0]), each) for each in schema)


def _schemas(evidence: Evidence, split: SplitPlan) -> list[Schema]:
    """Each shard's. Where most arrays have a shape of their own, as spectrograms do, only their axes count."""
    schemas = [seen.schema or () for seen in evidence.seen(split)]
    counts = Counter(filter(None, schemas))
    have_no_usual = len(counts) > 2 and 2 * max(counts.values()) <= counts.total()
    return list(map(_of_any_length, schemas)) if have_no_usual else schemas


def _usual(every: Iterable[Schema]) -> Schema:
    schemas = Counter(filter(None, every))
    usual: Schema = ()
    for schema, _ in schemas.most_common():
        usual = typed_like(usual or schema, schema)
    return usual


def _shown(column: str) -> str:
    """Formats a column. An untyped one comes from a text table, whose header may be data, so it is quoted."""
    return f"`{column}`" if ": " in column else quoted(column, 100)


def difference(schema: Schema, usual: Schema) -> str | None:
    schema, usual = typed_like(schema, usual), typed_like(usual, schema)
    if schema == usual:
        return None
    extra, lacking = [each for each in schema if each not in usual], [each for each in usual if each not in schema]
    parts = [
        f"{verb} {some(map(_shown, columns))}" for verb, columns in (("has", extra), ("lacks", lacking)) if columns
    ]
    return " and ".join(parts) or "has its columns in another order"


def within(evidence: Evidence, split: SplitPlan) -> Iterator[Finding]:
    schemas = _schemas(evidence, split)
    usual, feeds = _usual(schemas), evidence.feeds if evidence.spec.feed else ()
    dated = {place for feed in feeds for each in feed.partitions for place in each.shards}  # they have their own rule
    for at, (shard, schema) in enumerate(zip(split.shards, schemas, strict=False)):
        if schema and (split.name, at) not in dated and (how := difference(schema, usual)):
            message = f"{shard.name} {how}, unlike the other shards."
            yield finding(Code.SCHEMA_MISMATCH, message, "Write it again.", file=shard.name)


def between(evidence: Evidence) -> Iterator[Finding]:
    """Compares columns between splits of one config and reader. Splits named after a table may differ."""
    first: dict[tuple[str, str | None], tuple[str, Schema]] = {}
    for split in evidence.splits():
        config, _, own = split.name.rpartition("/")
        if schema := _usual(_schemas(evidence, split)):
            name, usual = first.setdefault((config, evidence.plan.reader_of(split)), (split.name, schema))
            are_splits = SPLIT_WORD.fullmatch(own) and SPLIT_WORD.fullmatch(name.rpartition("/")[2])
            if any(f"[{_ANY}" in each for each in (*schema, *usual)):
                schema, usual = _of_any_length(schema), _of_any_length(usual)
            if (are_splits or split.promised is not None) and (how := difference(schema, usual)):
                message = f"The split {how}, unlike {name}."
                yield finding(Code.SCHEMA_MISMATCH, message, split=split.name, severity=Severity.WARNING)
