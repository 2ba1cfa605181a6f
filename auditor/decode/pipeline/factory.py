"""Runs a user's own tf.data pipeline, and reports what it yields."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import tensorflow as tf
from blake3 import blake3

from auditor.core.finding import Finding, finding
from auditor.core.observation import FactoryFacts, Observation
from auditor.core.plan import InputPipeline
from auditor.core.vocabulary import Code
from auditor.decode.pipeline import user_code
from auditor.decode.pipeline.elements import Inspector, digest_into, shapes_of
from auditor.decode.pipeline.runtime import cause_of
from auditor.decode.pipeline.size import LimitPassed, evaluate_size
from auditor.decode.pipeline.structures import described
from auditor.storage.tree import Progress

_MOST_SCALARS_IN_A_BATCH = 1 << 20

_CARDINALITY_WORDS = {int(tf.data.INFINITE_CARDINALITY): "infinite", int(tf.data.UNKNOWN_CARDINALITY): "unknown"}


def build(function: Callable[..., Any], pipeline: InputPipeline) -> Any:
    count = pipeline.factory.input_pipelines
    context = tf.distribute.InputContext(
        num_input_pipelines=count, input_pipeline_id=pipeline.index, num_replicas_in_sync=count
    )
    dataset = user_code.call(
        function, {"split": pipeline.split, "path": pipeline.path, "input_context": context}, pipeline.factory.args
    )
    if not isinstance(dataset, tf.data.Dataset):
        raise TypeError(f"the factory returned {type(dataset).__name__}, not a tf.data.Dataset")
    return dataset


class _Pass:
    def __init__(self, pipeline: InputPipeline, progress: Progress) -> None:
        self._pipeline, self._progress = pipeline, progress
        self._inspector: Inspector | None = None
        self._element_spec: dict[str, Any] | None = None
        self._records, self._facts = 0, FactoryFacts()
        self._batches, self._last, self._rebatched = 0, None, False
        self.digest = blake3()

    def run(self) -> Observation:
        failure = None
        try:
            tf.random.set_seed(None)  # or another factory's seed would make this one look repeatable
            with user_code.loaded(self._pipeline.factory) as function:
                self._count(build(function, self._pipeline))
        except (Exception, SystemExit) as error:
            failure = self._explained(error)
        return self._observation(failure)

    def _explained(self, error: BaseException) -> Finding:
        if isinstance(error, tf.errors.DataLossError):
            code = Code.FILE_TRUNCATED if "truncated" in error.message else Code.FILE_CORRUPT
            what = f"The pipeline met damaged data after {self._records} records: {cause_of(error)}."
            return finding(code, what, "Audit its files to find which one it is.", record=self._records)
        if isinstance(error, tf.errors.FailedPreconditionError) and "expected to contain" in error.message:
            return finding(Code.SHARD_SIZE_MISMATCH, f"The declared cardinality is wrong: {cause_of(error)}.")
        return finding(Code.READER_FAILED, f"The factory failed:\n{user_code.users_traceback(error)}")

    def _count(self, dataset: Any) -> None:
        pipeline, cardinality = self._pipeline, int(dataset.cardinality())
        self._element_spec = described(dataset.element_spec)
        self._inspector = Inspector(pipeline.features, dataset.element_spec, self._progress)
        endless = cardinality == tf.data.INFINITE_CARDINALITY
        self._facts = FactoryFacts(cardinality=_CARDINALITY_WORDS.get(cardinality, cardinality))
        if endless and pipeline.steps is None:
            self._facts = replace(self._facts, ended=False)
            return
        if pipeline.steps is not None:
            dataset = dataset.take(pipeline.steps)
        if not pipeline.factory.batched and (size := _batchable(dataset.element_spec, pipeline.batch_size)):
            dataset, self._rebatched = dataset.batch(size), True  # Python is slow to take elements one at a time
        limit = None if pipeline.steps is not None or cardinality >= 0 else pipeline.limit
        batched = pipeline.factory.batched or self._rebatched
        try:
            evaluate_size(dataset, batched=batched, limit=limit, observe=self._observe)
        except LimitPassed:
            self._facts = replace(self._facts, ended=False)

    def _observe(self, element: Any, size: int) -> None:
        self._progress(0)
        if not self._batches:
            batch_size = size if self._pipeline.factory.batched else None
            self._facts = replace(self._facts, first_batch=self._shapes(element), batch_size=batch_size)
        self._batches += size if self._rebatched else 1
        self._records += size
        self._last = element
        if self._inspector:
            self._inspector.look(element, size, self._pipeline.factory.batched or self._rebatched)
        if self._pipeline.factory.repeatable:
            digest_into(self.digest, element)

    def _shapes(self, element: Any) -> dict[str, Any]:
        added_axes = 1 if self._rebatched else 0
        return {name: shape[added_axes:] for name, shape in shapes_of(element).items()}

    def _observation(self, failure: Finding | None) -> Observation:
        last = None if self._last is None else self._shapes(self._last)
        findings = [failure] if failure else []
        if self._inspector:
            findings += self._inspector.findings.findings()
        return Observation(
            self._records,
            complete=failure is None and self._facts.ended,
            findings=tuple(findings),
            profile=self._inspector.profile if self._inspector else {},
            element_spec=self._element_spec,
            factory=replace(self._facts, batches=self._batches, last_batch=last),
        )


def _batchable(element_spec: Any, batch_size: int) -> int | None:
    specs = tf.nest.flatten(element_spec)
    if not specs or not all(isinstance(spec, tf.TensorSpec) and spec.shape.is_fully_defined() for spec in specs):
        return None
    scalars = sum(spec.shape.num_elements() for spec in specs)
    return max(1, min(batch_size, _MOST_SCALARS_IN_A_BATCH // max(1, scalars)))


def observe(pipeline: InputPipeline, progress: Progress) -> Observation:
    first = _Pass(pipeline, progress)
    seen = first.run()
    if not (pipeline.factory.repeatable and seen.complete):
        return seen
    second = _Pass(pipeline, progress)
    again = second.run()
    if not again.complete:
        return again
    if first.digest.digest() == second.digest.digest():
        return seen
    how = "content or order" if again.records == seen.records else f"size ({seen.records} and {again.records} records)"
    message = f"Two passes of the pipeline differ in {how}."
    advice = "Seed every shuffle and random op, or drop `repeatable`."
    return replace(seen, findings=(*seen.findings, finding(Code.NOT_REPEATABLE, message, advice)))
