"""A split for training code. Unlike an audit, this reads in the caller's process."""

from dataclasses import replace
from typing import Any, Protocol

from auditor.core.errors import UsageError
from auditor.core.plan import Plan, SplitPlan
from auditor.core.spec import DatasetSpec
from auditor.core.vocabulary import Depth
from auditor.decode.pipeline import training
from auditor.decode.probe import user_code
from auditor.decode.probe.passes import is_tf_data
from auditor.decode.probe.tf_size import evaluate_size
from auditor.decode.schema import decoding_of
from auditor.layouts.installed import FORMATS
from auditor.plan.planner import plan as plan_of
from auditor.rules.counts import expected_of
from auditor.rules.evidence import Evidence
from auditor.run.engine.executor import Channel, T, Task, TaskFailed
from auditor.run.sampling import dialect_of, read_options, sample_of
from auditor.run.training_blocks import TrainingBlocks
from auditor.storage.tree import unwatched


class _Epoch(Protocol):
    def __call__(self, batch_size: int | None, *, sized: bool) -> Any:
        """Makes the dataset. None keeps a factory's own batches. With `sized`, an unexpected count is an error."""


def _valid_batch_size(batch_size: int | None) -> int | None:
    if batch_size is not None and batch_size < 1:
        raise UsageError(f"a batch size must be at least 1, not {batch_size}.")
    return batch_size


def _here(task: Task[T]) -> T:
    return task.run(Channel())


class Split:
    """One split of a dataset.

    `pipeline` is a tf.data.Dataset of one epoch of batches. `size` is the expected size, or None.
    """

    def __init__(self, spec: DatasetSpec, name: str, batch_size: int | None) -> None:
        plan = plan_of(spec, FORMATS, unwatched)
        if not plan.usable:
            raise OSError(plan.findings[-1].message)
        spec = spec.for_format(plan.format)
        splits = {each.name: each for each in plan.splits}
        split = splits[spec.split_named(name, list(splits))]
        expected = expected_of(Evidence(spec, Depth.PIPELINE, plan), split)
        self.size: int | None = expected.size if expected else None
        self._spec, self._batch_size = spec, batch_size or spec.batch_size
        self._own_size = None if spec.factory and spec.factory.batched and not batch_size else self._batch_size
        self._epoch = self._of_factory(split.name) if spec.factory else self._of_files(plan, split)
        self.pipeline: Any = self._epoch(_valid_batch_size(self._own_size), sized=True)

    def evaluate_size(self, micro_batch_size: int | None = None) -> int:
        """Counts the records by reading and decoding all of them. It is exact at any batch size.

        It raises where `pipeline` does, except that it returns a count which is not the expected one.
        """
        size = self._own_size if micro_batch_size is None else micro_batch_size
        return evaluate_size(self._epoch(_valid_batch_size(size), sized=False), batched=True)

    def _of_factory(self, name: str) -> _Epoch:
        assert self._spec.factory
        factory, offered = self._spec.factory, {"split": name, "path": self._spec.path, "rank": 0, "world_size": 1}
        with user_code.loaded(factory.module, factory.function, factory.search_path) as function:
            dataset = user_code.built(function, offered, factory.args)
        if not is_tf_data(dataset):
            raise UsageError(f"the factory returns {type(dataset).__name__}, not a tf.data.Dataset. Call it yourself.")
        steps = self._spec.split(name).steps
        elements = dataset.take(steps) if steps else dataset

        def epoch(batch_size: int | None, *, sized: bool) -> Any:
            if batch_size is None:
                return elements
            return training.batches_of(elements.unbatch() if factory.batched else elements, batch_size)

        return epoch

    def _of_files(self, plan: Plan, split: SplitPlan) -> _Epoch:
        spec, dialect = self._spec, dialect_of(self._spec, plan, split, _here, thorough=True)
        options = replace(read_options(spec, plan, split, dialect), records=True, contents=True)
        try:
            decoding = decoding_of(spec, plan, split, sample_of(plan, split, options, _here))
        except TaskFailed as failure:
            raise OSError(f"{failure.why}.") from None

        def epoch(batch_size: int | None, *, sized: bool) -> Any:
            blocks = TrainingBlocks(spec, plan, split, options, decoding, sized).blocks
            return training.epoch_of(blocks, decoding, batch_size or self._batch_size)

        return epoch
