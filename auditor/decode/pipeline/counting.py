"""The tf.data pipeline for records that were parsed and checked before it. It drops those that were lost."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf

from auditor.core.observation import Batch
from auditor.decode.pipeline.runtime import tuned
from auditor.decode.probe.tf_size import evaluate_size
from auditor.storage.tree import Progress

_BATCH = 1 << 20


class _Pipeline:
    def __init__(self) -> None:
        self.shards: Sequence[Sequence[Batch]] = ()
        signature = (tf.TensorSpec([], tf.int32), tf.TensorSpec([None], tf.bool))
        source = tf.data.Dataset.from_generator(self._feed, output_signature=signature)
        self.dataset = tuned(source.map(lambda shard, is_sound: (tf.where(is_sound), shard)))

    def _feed(self) -> Iterator[tuple[int, Any]]:
        """Yields a shard's number, and for each of some of its records whether it was decoded."""
        for shard, batches in enumerate(self.shards):
            waiting, rows = [], 0
            for at, batch in enumerate(batches, 1):
                waiting.append(is_sound := np.ones(batch.rows, bool))
                is_sound[list(batch.lost)] = False
                if (rows := rows + batch.rows) >= _BATCH or at == len(batches):
                    yield shard, np.concatenate(waiting)
                    waiting, rows = [], 0


_pipeline = cache(_Pipeline)


def counts_of(shards: Sequence[Sequence[Batch]], progress: Progress) -> list[int]:
    """How many records come out of the pipeline, for each shard."""
    pipeline, counts = _pipeline(), [0] * len(shards)

    def credit(element: Any, size: int) -> None:
        counts[int(element[1])] += size
        progress(0)

    pipeline.shards = shards
    evaluate_size(pipeline.dataset, batched=True, observe=credit)
    return counts
