"""Rules for a factory, which is a user's own input pipeline."""

from collections.abc import Iterator, Sequence
from typing import Any

from auditor.core.finding import Finding, finding
from auditor.core.observation import FactoryFacts, Observation
from auditor.core.spec import SplitSpec
from auditor.core.splits import is_training
from auditor.core.text import plural, some
from auditor.core.vocabulary import Code, Severity

_MORE_THAN_CHANCE = 10
_SAME_SEED = "Shuffle with the same seed on every rank, and then take each rank's own share."
_UNBOUNDED = "Remove its `repeat()`, or declare `steps`."


def _of_one(declared: SplitSpec, seen: Observation, which: str) -> Iterator[Finding]:
    facts = seen.factory or FactoryFacts()
    if not facts.ended:
        is_said = facts.cardinality == "infinite"
        how = "says that it is infinite" if is_said else f"was still going after {seen.records} records"
        yield finding(Code.UNBOUNDED, f"{which} {how}.", _UNBOUNDED)
    elif not seen.complete:
        return
    elif declared.steps:
        if facts.batches < declared.steps:
            fact = f"Expected {declared.steps}, found {facts.batches} steps."
            yield finding(Code.SIZE_MISMATCH, fact, f"{which} ran dry.")
    elif isinstance(facts.cardinality, int) and facts.cardinality != facts.batches:
        promise = "declares a cardinality" if facts.is_tf_data else "has a `__len__`"
        fact = f"{which} {promise} of {facts.cardinality}, but yielded {facts.batches} elements."
        yield finding(Code.SHARD_SIZE_MISMATCH, fact)
    elif (stated := facts.stated_records) is not None and not 0 <= stated - seen.records <= facts.droppable:
        fact = f"{which} has a dataset with a `__len__` of {stated}, but yielded {seen.records} records."
        is_repeated = seen.records == facts.workers * stated
        yield finding(
            Code.SHARD_SIZE_MISMATCH,
            fact,
            f"So {_by_every_worker(facts.workers)}. Divide it by `get_worker_info()`." if is_repeated else None,
        )


def _uneven(split: str, seen: Sequence[Observation], facts: Sequence[FactoryFacts]) -> Iterator[Finding]:
    records, steps = [each.records for each in seen], [each.batches for each in facts]
    if len(set(steps)) > 1 and any(each.batch_size and not each.is_tf_data for each in facts):
        fact = f"The ranks get unequal numbers of batches: {some(steps, 16)}."
        advice = "A job hangs when its ranks wait for one that has run dry."
        yield finding(Code.SHARD_SIZE_MISMATCH if is_training(split) else Code.ODDITY, fact, advice)
    elif len(set(steps)) > 1 or max(records) - min(records) > 1:
        fact = f"The input pipelines are uneven, with {some(records, 16)} records."
        yield finding(Code.ODDITY, fact, "Workers that run dry first stall the rest.")


def _overlapping(seen: Sequence[Observation], facts: Sequence[FactoryFacts]) -> Iterator[Finding]:
    """The count is right even if some records come in the place of others."""
    records, length, ranks = sum(each.records for each in seen), facts[0].indexed, len(seen)
    are_shares = length and all(each.indexed == length for each in facts)
    own, shared = map(sum, zip(*(each.by_index if are_shares else each.by_content for each in facts), strict=True))
    if length and are_shares and own:  # as one that balances classes does on purpose
        fact = f"The sampler gives {plural(own, 'record')} again, and so leaves out others of the {length}."
        yield finding(Code.DUPLICATE_RECORDS, fact)
    elif length and are_shares and shared > max(0, records - length):
        fact = f"The ranks' shares overlap: {plural(shared, 'record')} of {length} came again, in place of others."
        yield finding(Code.DUPLICATE_RECORDS, fact, _SAME_SEED, severity=Severity.ERROR)
    elif not are_shares and shared >= ranks * (1 + _MORE_THAN_CHANCE * own):  # the data's own repeats are in a rank too
        yield finding(Code.DUPLICATE_RECORDS, f"{plural(shared, 'record')} came to more than one rank.", _SAME_SEED)


def findings(declared: SplitSpec, split: str, seen: Sequence[Observation]) -> Iterator[Finding]:
    for rank, each in enumerate(seen):
        yield from _of_one(declared, each, f"Input pipeline {rank}" if len(seen) > 1 else "The pipeline")
    if seen and all(each.complete for each in seen) and not declared.steps:
        facts = [each.factory for each in seen if each.factory]
        yield from _uneven(split, seen, facts)
        yield from _overlapping(seen, facts)
        if not any(each.records for each in seen) and declared.size is None and declared.min_size is None:
            yield finding(Code.ODDITY, "The pipeline yields nothing.")


def _by_every_worker(workers: int) -> str:
    return f"each of the loader's {workers} workers yields everything"


def _why_too_many(expected: int, found: int, ranks: int, workers: int, batch_size: int | None) -> str | None:
    """`batch_size` is given if all batches are full, so that each reader may have dropped its last one."""
    if found == expected + -expected % ranks:
        return f"a sampler pads the {ranks} ranks to equal lengths, by repeating records"
    causes = {
        ranks * workers: "each worker of each rank reads everything",
        ranks: "each input pipeline reads everything",
        workers: _by_every_worker(workers),
    }
    if cause := found % expected == 0 and causes.get(found // expected):
        return f"{found // expected} times the expected size: {cause}"
    for times, cause in causes.items() if batch_size else ():
        if found == times * (expected - expected % (batch_size or 1)):
            return f"{cause}, and drops its last batch"
    return None if found % expected else f"exactly {found // expected} epochs"


def _why_too_few(expected: int, seen: Sequence[Observation], workers: int, batch_size: int | None) -> str | None:
    ranks, found = len(seen), sum(each.records for each in seen)
    if found == expected - expected % ranks and len({each.records for each in seen}) == 1 and not batch_size:
        return f"a sampler drops what does not divide among the {ranks} ranks"
    if batch_size and expected - found < ranks * workers * batch_size:
        where = " in each worker" if workers > 1 else " in each input pipeline" if ranks > 1 else ""
        return f"the size of a dropped last batch{where}"
    first = seen[0].factory.first_batch if seen[0].factory and not seen[0].factory.batch_size else None
    leading = {shape[0] if shape else None for shape in (first or {}).values()}
    if len(leading) == 1 and (rows := leading.pop()) and found > 1 and expected > 8:
        if (found - ranks) * rows < expected <= (found + ranks) * rows:
            return f"the elements look like batches of {rows}, so set `batched: true`"
    return None


def explanation(expected: int, found: int, seen: Sequence[Observation]) -> str | None:
    """Why a factory's count is off, where the numbers allow only one likely cause."""
    facts = [each.factory for each in seen if each.factory]
    if not (expected and facts) or any(each.code is Code.RECORD_UNDECODABLE for own in seen for each in own.findings):
        return None
    sizes, workers = {each.batch_size for each in facts if each.batch_size}, facts[0].workers
    has_only_full_batches = len(sizes) == 1 and found == min(sizes) * sum(each.batches for each in facts)
    full_size = min(sizes) if has_only_full_batches else None
    if found < expected:
        return _why_too_few(expected, seen, workers, full_size)
    return _why_too_many(expected, found, len(seen), workers, full_size)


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
