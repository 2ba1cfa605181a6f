"""Gathers the evidence from a factory, which is a user's own input pipeline."""

from dataclasses import replace
from functools import partial

from auditor.core.finding import finding
from auditor.core.limits import MAX_UNSIZED_PIPELINE
from auditor.core.observation import Observation
from auditor.core.plan import InputPipeline
from auditor.core.spec import DatasetSpec, FactorySpec
from auditor.core.vocabulary import Code, Depth
from auditor.rules.evidence import Evidence
from auditor.run.engine.executor import TaskFailed
from auditor.run.engine.tasks import Call, run_factory
from auditor.run.workers import Workers

_ENDLESS_FACTOR = 10


def _limit(spec: DatasetSpec, factory: FactorySpec, split: str) -> int:
    """How many records make a pipeline of unknown length an endless one."""
    declared = spec.split(split)
    if size := declared.size or (spec.catalog and spec.catalog.size_of(split)):
        return max(_ENDLESS_FACTOR, factory.input_pipelines) * size
    return max(MAX_UNSIZED_PIPELINE, _ENDLESS_FACTOR * (declared.min_size or 0))


def with_factory(evidence: Evidence, factory: FactorySpec, workers: Workers) -> Evidence:
    if evidence.depth is not Depth.PIPELINE:
        note = finding(Code.ODDITY, "A factory runs only at `pipeline` depth, so only its path was checked.")
        return replace(evidence, findings=[note] if evidence.depth.deep else [])
    spec, names, ranks = workers.spec, [split.name for split in evidence.splits()], factory.input_pipelines
    pipelines = tuple(
        InputPipeline(name, rank, spec.split(name).steps, _limit(spec, factory, name))
        for name in names
        for rank in range(ranks)
    )
    try:
        seen = workers.call(Call(partial(run_factory, spec, pipelines), "factory"))
    except TaskFailed as failure:
        found = finding(failure.code, f"The pipeline did not finish: {failure.why}.")
        seen = [Observation(complete=False, findings=(found,))] * len(pipelines)
    return replace(evidence, observations={name: seen[at * ranks :][:ranks] for at, name in enumerate(names)})
