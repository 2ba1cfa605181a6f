"""One pass over a tf.data pipeline."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from .sink import Sink
from .tf_size import evaluate_size
from .tf_structures import described, named_parts

_MOST_SCALARS_IN_A_BATCH = 1 << 20
_MOST_RECORDS_IN_A_BATCH = 1024
_CARDINALITY_WORDS = {int(tf.data.INFINITE_CARDINALITY): "infinite", int(tf.data.UNKNOWN_CARDINALITY): "unknown"}


def input_context(rank: int, world_size: int) -> Any:
    return tf.distribute.InputContext(
        num_input_pipelines=world_size, input_pipeline_id=rank, num_replicas_in_sync=world_size
    )


def cardinality_of(dataset: Any) -> int | str:
    cardinality = int(dataset.cardinality())
    return _CARDINALITY_WORDS.get(cardinality, cardinality)


def _batchable(element_spec: Any) -> int | None:
    specs = tf.nest.flatten(element_spec)
    if not specs or not all(isinstance(spec, tf.TensorSpec) and spec.shape.is_fully_defined() for spec in specs):
        return None
    scalars = sum(spec.shape.num_elements() for spec in specs)
    return int(max(1, min(_MOST_RECORDS_IN_A_BATCH, _MOST_SCALARS_IN_A_BATCH // max(1, scalars))))


def _value(part: Any, batched: bool) -> Any:
    if isinstance(part, tf.data.Dataset):
        return [[_value(each, False) for each in tf.nest.flatten(inner)] for inner in part]
    if isinstance(part, tf.SparseTensor):
        part = tf.sparse.reorder(part)
        if not (batched and part.shape.rank == 2):
            return tf.sparse.to_dense(part).numpy()
        part = tf.RaggedTensor.from_value_rowids(part.values, part.indices[:, 0], part.dense_shape[0])
    if isinstance(part, tf.RaggedTensor):
        return part.to_list()
    return part.numpy() if isinstance(part, tf.Tensor) else None


def go_through(dataset: Any, sink: Sink, *, batched: bool) -> None:
    size = None if batched else _batchable(dataset.element_spec)  # Python is slow to take elements one at a time
    sink.begin(
        batched=batched or bool(size),
        cardinality=cardinality_of(dataset),
        element_spec=described(dataset.element_spec),
        is_tf_data=True,
        is_stacked=True,
        rebatched=bool(size),
    )
    dataset = dataset.take(sink.steps) if sink.steps else dataset

    def observe(element: Any, records: int) -> None:
        parts = {name: _value(each, batched or bool(size)) for name, each in named_parts(element).items()}
        sink.take(parts, records, None)
        sink.step(records if size else 1)

    evaluate_size(dataset.batch(size) if size else dataset, batched=batched or bool(size), observe=observe)
