"""Reads a holdout, and has a worker make of it what readers look for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from auditor.core import names
from auditor.core.errors import UsageError
from auditor.core.finding import Finding, fact_of, finding
from auditor.core.holdout import HeldSize, Holdout, is_within, may_hold_data, paths_of
from auditor.core.packed import column
from auditor.core.spec import DatasetSpec, HoldoutSpec
from auditor.core.text import now, some
from auditor.core.vocabulary import DAMAGE, Code, Depth, Severity
from auditor.readers.codecs.kinds import medium_of_file
from auditor.rules.evidence import Evidence
from auditor.rules.holdouts import not_searched
from auditor.rules.verdict import judge
from auditor.run.engine.executor import TaskFailed
from auditor.run.engine.tasks import Call, prepare_holdout
from auditor.run.gathering import with_records_held
from auditor.run.workers import Workers

_LOSSES = (*DAMAGE, Code.FILE_MISSING, Code.FILE_EMPTY, Code.SPLIT_MISSING, Code.INCOMPLETE)


def for_reading(entry: DatasetSpec) -> DatasetSpec:
    """The entry without the checks that would cost time, and say nothing of what its records hold."""
    return replace(entry, duplicates=None, feed=None, holdouts=())


def planned(workers: Workers) -> Evidence:
    plan = workers.plan(deep=True)
    return Evidence(workers.spec.for_format(plan.format), Depth.SCAN, plan)


def losses_of(evidence: Evidence, subject: str) -> list[Finding]:
    """A finding if some records were not seen."""
    for each in judge(replace(evidence, holdouts=()), "", now(), now()).run.findings:
        if each.severity is Severity.BLOCKED or (each.severity is Severity.ERROR and each.code in _LOSSES):
            return [finding(Code.UNREADABLE, f"{subject} cannot be read whole: {fact_of(each)}")]
    return []


def _blocked(spec: HoldoutSpec, code: Code, what: str, advice: str | None = None) -> Holdout:
    return Holdout(spec, findings=(finding(code, f"The holdout {spec.dataset} {what}", advice),))


def _read(spec: HoldoutSpec, workers: Workers) -> Evidence:
    if not (evidence := planned(workers)).plan.usable:
        return evidence
    if spec.split:
        known = [each.name for each in evidence.plan.splits]
        of_every_config = tuple(each for each in known if spec.split in (each, each.rpartition("/")[2]))
        evidence = replace(evidence, only_splits=of_every_config or (workers.spec.split_named(spec.split, known),))
    return with_records_held(evidence, workers, spec.by)


def holdout_of(spec: HoldoutSpec, workers: Workers) -> Holdout:
    assert spec.entry
    workers = replace(workers, spec=for_reading(spec.entry))
    try:
        evidence = _read(spec, workers)
    except UsageError as error:
        return _blocked(spec, Code.AMBIGUOUS, f"cannot be used: {error}")
    records, size = [each for seen in evidence.every_observation() for each in seen.held], HeldSize()
    size.add(records)
    if size.excess:
        advice = "Choose a split or fewer fields, or divide it."
        return _blocked(spec, Code.LIMIT_EXCEEDED, f"is too large: {size.excess}.", advice)
    losses = losses_of(evidence, f"The holdout {spec.dataset}")
    try:
        holdout = workers.call(Call(partial(prepare_holdout, replace(spec, entry=None), records)))
    except TaskFailed as failure:
        return _blocked(spec, failure.code, f"could not be prepared: {failure.why}.")
    fields = {text.field for each in records for text in each.texts}
    fields |= {field for each in records for field, _ in each.pictures}
    if not losses and (absent := [name for name in spec.by if not any(is_within(each, name) for each in fields)]):
        return _blocked(spec, Code.AMBIGUOUS, f"has no text or image in {some(f'`{each}`' for each in absent)}.")
    if not (losses or (holdout.sought and len(holdout.unjudged) < len(records))):
        where = f" in {' or '.join(f'`{each}`' for each in spec.by)}" if spec.by else ""
        what = f"has no record that can be judged: none has an image, or about nine words of its own{where}."
        losses += _blocked(spec, Code.AMBIGUOUS, what, "`duplicates` compares whole records of any kind.").findings
    shards = [shard for split in evidence.splits() for shard in split.shards]
    shards += filter(evidence.wants_beside, (*evidence.plan.strays, *may_hold_data(evidence.plan)))
    files = frozenset(paths_of(evidence.plan, shards))
    return replace(holdout, spec=spec, files=files, findings=losses, notes=list(_left_out(spec, evidence)))


def _left_out(spec: HoldoutSpec, evidence: Evidence) -> Iterator[Finding]:
    """Text beside its records may be prompts or results, which are no leak."""
    plan, inside = evidence.plan, chain.from_iterable(evidence.observations.values())
    if skipped := not_searched(each.searched for each in inside):
        yield finding(Code.ODDITY, f"In the holdout {spec.dataset}, {skipped} could not be read as text or images.")
    own = {names.base(each.name).partition(".")[0] for split in plan.splits for each in split.shards}
    beside = (each for each in may_hold_data(plan) if evidence.wants_beside(each) and not each.splits)
    files = (name for shard in beside for name in column(shard.files, "name"))
    data = (each for each in files if not (medium_of_file(each) or names.is_metadata(each)))
    if others := [each for each in data if names.base(each).partition(".")[0] not in own]:
        fact = f"The holdout {spec.dataset} has files beside its records, whose text is not looked for: {some(others)}."
        yield finding(Code.ODDITY, fact, "Name any that holds questions as a holdout of its own.")
