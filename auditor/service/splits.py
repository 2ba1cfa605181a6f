"""A split for training code. Unlike an audit, this reads in the caller's process."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from auditor.formats.blocks import Block
from auditor.formats.readers import read
from auditor.formats.reading import Reading
from auditor.judge.counts import expected_of
from auditor.judge.evidence import Evidence
from auditor.judge.waivers import waived
from auditor.layouts.planner import plan as plan_of
from auditor.model.errors import UsageError
from auditor.model.finding import Finding
from auditor.model.plan import Feed, Plan, SplitPlan
from auditor.model.spec import DatasetSpec
from auditor.model.text import now, some
from auditor.model.vocabulary import Depth, Severity
from auditor.pipeline import factory, training, user_code
from auditor.pipeline.size import evaluate_size
from auditor.service.decodings import decoding_of, read_options, sample_of
from auditor.storage.tree import tree_at, unwatched


class _Unwatched:
    progress = staticmethod(unwatched)

    def preparing(self) -> None:
        pass


class Split:
    """One split of a dataset.

    `pipeline` is a tf.data.Dataset of one epoch of batches. `size` is the expected size, or None.
    """

    def __init__(self, spec: DatasetSpec, name: str, batch_size: int | None) -> None:
        plan = plan_of(spec, unwatched)
        if not plan.usable:
            raise OSError(plan.findings[-1].message)
        name = spec.catalog.aliases.get(name, name) if spec.catalog else name
        split = next((each for each in plan.splits if each.name == name), None)
        if split is None:
            raise UsageError(
                f"{spec.name} has no split `{name}`. It has: {some((each.name for each in plan.splits), 20)}."
            )
        expected = expected_of(Evidence(spec, Depth.PIPELINE, plan), split)
        self.size: int | None = expected.size if expected else None
        self._spec, self._batch_size = spec, batch_size or spec.batch_size
        self._batched = bool(spec.factory and spec.factory.batched)
        self._elements = self._of_factory(name) if spec.factory else self._of_files(plan, split)
        self.pipeline: Any = self._batches(self._batch_size if batch_size or not self._batched else None)

    def evaluate_size(self, micro_batch_size: int | None = None) -> int:
        """Counts the records by reading and decoding all of them. It is exact at any batch size."""
        return evaluate_size(
            self._batches(micro_batch_size) if micro_batch_size is not None else self.pipeline, batched=True
        )

    def _batches(self, size: int | None) -> Any:
        if size is None:
            return self._elements
        if size < 1:
            raise UsageError(f"a batch size must be at least 1, not {size}.")
        return training.batches_of(self._elements.unbatch() if self._batched else self._elements, size)

    def _of_factory(self, name: str) -> Any:
        assert self._spec.factory
        whole = replace(self._spec.factory, input_pipelines=1)
        with user_code.loaded(whole) as function:
            dataset = factory.build(function, Feed(whole, name, self._spec.path, 0, (), None, 0, self._batch_size))
        steps = self._spec.split(name).steps
        return dataset.take(steps) if steps else dataset

    def _of_files(self, plan: Plan, split: SplitPlan) -> Any:
        spec, options = self._spec, replace(read_options(self._spec, plan), records=True, contents=True)
        decoding = decoding_of(spec, plan, sample_of(spec, plan, split, lambda task: task.run(_Unwatched())))

        def blocks() -> Iterator[Block]:
            self._stop_at([each for each in plan.findings if each.split == split.name])
            tree = tree_at(plan.root)
            for shard in split.shards:
                reading = Reading(tree, shard, options)
                for block in read(reading):
                    self._stop_at(reading.faults(), split.name)
                    yield block
                self._stop_at(reading.faults(), split.name)

        return training.records_of(blocks, decoding)

    def _stop_at(self, findings: list[Finding], split: str | None = None) -> None:
        for each in (
            waived(replace(each, split=each.split or split), self._spec.waivers, now().date()) for each in findings
        ):
            if each.severity in (Severity.ERROR, Severity.BLOCKED):
                raise training.data_loss(each.message)
