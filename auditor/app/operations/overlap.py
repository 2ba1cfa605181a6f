"""Looks for one holdout in some datasets, and stores nothing."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import NamedTuple

from auditor.core.finding import Finding, finding, status_of
from auditor.core.pairs import Pairs
from auditor.core.run import HoldoutResult
from auditor.core.spec import DatasetSpec, HoldoutSpec
from auditor.core.vocabulary import Code, Status
from auditor.rules.holdouts import Leaks, result_of
from auditor.run.control import Control
from auditor.run.engine.executor import Executor
from auditor.run.gathering import with_files_read
from auditor.run.holdouts import for_reading, holdout_of, losses_of, planned
from auditor.run.workers import Workers

Watching = Callable[[str, Control], AbstractContextManager[None]]


class Answer(NamedTuple):
    status: Status
    result: HoldoutResult
    pairs: Mapping[str, Pairs]  # by dataset
    findings: Sequence[Finding]  # on what could not be searched


def search(spec: HoldoutSpec, targets: Sequence[DatasetSpec], executor: Executor, watching: Watching) -> Answer:
    assert spec.entry
    with watching(spec.dataset, control := Control()):
        holdout = holdout_of(spec, Workers(spec.entry, executor, control))
    found, pairs, findings = set[int](), {}, [*holdout.findings, *holdout.notes]
    for target in targets if holdout.sought else ():
        with watching(target.name, control := Control()):
            workers = Workers(for_reading(target), executor, control)
            evidence = replace(planned(workers), holdouts=[holdout])
            evidence = with_files_read(evidence, workers, None) if evidence.plan.usable else evidence
        leaks = Leaks(evidence, holdout)
        found |= leaks.found
        pairs[target.name] = leaks.pairs()
        findings += (*losses_of(evidence, target.name), *leaks.notes)
        if more := pairs[target.name].incomplete:
            findings.append(finding(Code.ODDITY, f"{target.name}: {more}"))
    result = result_of(holdout, found)
    is_too_much = result.share > spec.max_overlap
    return Answer(Status.FAILED if is_too_much else status_of(findings), result, pairs, findings)
