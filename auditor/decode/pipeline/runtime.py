"""TensorFlow's errors, and the tf.data options of an audit."""

from typing import Any

import tensorflow as tf

from auditor.decode.tf_errors import without_graph

# How TensorFlow rejects its input. The last is raised when its message quotes bad bytes.
REJECTIONS = (tf.errors.InvalidArgumentError, tf.errors.DataLossError, tf.errors.OutOfRangeError, UnicodeDecodeError)


def cause_of(error: BaseException) -> str:
    return without_graph(str(getattr(error, "message", error)), type(error).__name__)


def tuned(dataset: Any) -> Any:
    """Turns off tf.data's tuning and rewrites: our pipelines need none, and they cost more than a small shard."""
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    options.threading.max_intra_op_parallelism = 1
    return dataset.with_options(options)
