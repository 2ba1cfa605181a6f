"""Counting what a tf.data pipeline yields."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from .sink import LimitPassed
from .structure import NOT_BATCHED

_COUNTING_BATCH = 4096


def _batched_part(element_spec: Any) -> int:
    """The index of the element's part that gives the batch size. Constants beside the batch have fixed shapes."""
    shapes = [getattr(spec, "shape", tf.TensorShape([])) for spec in tf.nest.flatten(element_spec)]
    leading = {at: shape[0] if shape.rank else None for at, shape in enumerate(shapes) if shape.rank != 0}
    if not leading:
        raise ValueError(NOT_BATCHED)
    lengths = list(leading.values())
    return max(leading, key=lambda at: (leading[at] is None, shapes[at].rank is not None, lengths.count(leading[at])))


def _leading_dimension(part: Any) -> int:
    if isinstance(part, tf.SparseTensor):
        return int(part.dense_shape[0])
    if isinstance(part, tf.RaggedTensor):
        return int(part.nrows())
    if not part.shape.rank:
        raise ValueError(NOT_BATCHED)
    return int(part.shape[0])


def evaluate_size(
    dataset: Any,
    *,
    batched: bool = False,
    limit: int | None = None,
    observe: Callable[[Any, int], object] | None = None,
    recover: Callable[[Exception], int] | None = None,
) -> int:
    """Counts by iterating in Python: `cardinality` is only a promise, and `reduce` blocks signals.

    `observe` sees each element with its size. `recover` is asked how many records a failed element held.
    """
    if not batched and not observe:
        # Ones stand in for the elements, which may be of shapes that do not batch.
        size = _COUNTING_BATCH if limit is None else max(1, min(_COUNTING_BATCH, limit + 1))
        dataset, batched = dataset.map(lambda *_: tf.ones([], tf.int8)).batch(size), True
        options = tf.data.Options()
        # Fused with ours, a user's map would have its work pruned, and its errors with it.
        options.experimental_optimization.apply_default_optimizations = False
        dataset = dataset.with_options(options)
    total, elements, part = 0, iter(dataset), _batched_part(dataset.element_spec) if batched else 0
    while True:
        try:
            element = next(elements)
        except StopIteration:
            return total
        except (tf.errors.OpError, UnicodeDecodeError) as error:  # the latter if TensorFlow's message quotes bad bytes
            if not recover:
                raise
            total += recover(error)
            continue
        size = _leading_dimension(tf.nest.flatten(element)[part]) if batched else 1
        total += size
        if observe:
            observe(element, size)
        if limit is not None and total > limit:
            raise LimitPassed(f"the dataset has more than the limit of {limit} records")
