"""Finds changes in a feed's columns. Each change can be accepted, since old partitions keep the old columns."""

from collections.abc import Container, Iterator

from blake3 import blake3

from auditor.core.finding import finding
from auditor.core.partitions import Feed
from auditor.core.vocabulary import Code
from auditor.rules.evidence import Evidence
from auditor.rules.feeds.contents import PartitionFinding
from auditor.rules.schemas import Schema, difference, typed_like


def _digest(schema: Schema) -> str:
    return blake3(ascii(schema).encode()).hexdigest(8)


def changes(evidence: Evidence, feed: Feed, accepted: Container[str]) -> Iterator[PartitionFinding]:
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
