"""Rules for a factory, which is a user's own input pipeline."""

from collections.abc import Iterator, Sequence
from typing import Any

from auditor.core.finding import Finding, finding
from auditor.core.observation import FactoryFacts, Observation
from auditor.core.spec import SplitSpec
from auditor.core.text import some
from auditor.core.vocabulary import Code

_UNBOUNDED = "Remove its `repeat()`, or declare `steps`."


def findings(declared: SplitSpec, seen: Sequence[Observation]) -> Iterator[Finding]:
    for index, each in enumerate(seen):
        facts, which = each.factory or FactoryFacts(), f"Input pipeline {index}" if len(seen) > 1 else "The pipeline"
        if not facts.ended:
            how = (
                "says that it is infinite"
                if facts.cardinality == "infinite"
                else f"was still going after {each.records} records"
            )
            yield finding(Code.UNBOUNDED, f"{which} {how}.", _UNBOUNDED)
        elif not each.complete:
            continue
        elif declared.steps and facts.batches < declared.steps:
            yield finding(
                Code.SIZE_MISMATCH, f"Expected {declared.steps}, found {facts.batches} steps.", f"{which} ran dry."
            )
        elif not declared.steps and isinstance(facts.cardinality, int) and facts.cardinality != facts.batches:
            message = f"{which} declares a cardinality of {facts.cardinality}, but yielded {facts.batches} elements."
            yield finding(Code.SHARD_SIZE_MISMATCH, message)
    if seen and all(each.complete for each in seen) and not declared.steps:
        records, steps = [each.records for each in seen], {each.factory.batches for each in seen if each.factory}
        if len(steps) > 1 or max(records) - min(records) > 1:
            message = f"The input pipelines are uneven, with {some(records, 16)} records."
            advice = "Workers that run dry first stall the rest."
            yield finding(Code.ODDITY, message, advice)
        if not any(records) and declared.size is None and declared.min_size is None:
            yield finding(Code.ODDITY, "The pipeline yields nothing.")


def facts_of(seen: Sequence[Observation]) -> dict[str, Any] | None:
    facts = [each.factory for each in seen if each.factory]
    if not facts:
        return None
    declared = [each.cardinality for each in facts]
    return {
        "cardinality": next((each for each in declared if isinstance(each, str)), None) or sum(map(int, declared)),
        "first_batch": facts[0].first_batch,
        "last_batch": facts[-1].last_batch,
        "input_pipelines": [each.records for each in seen],
    }
