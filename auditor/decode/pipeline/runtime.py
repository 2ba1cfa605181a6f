"""TensorFlow's errors, and the tf.data options of an audit."""

import re
from typing import Any

import tensorflow as tf

from auditor.core.text import quoted

# How TensorFlow rejects its input. The last is raised when its message quotes bad bytes.
REJECTIONS = (tf.errors.InvalidArgumentError, tf.errors.DataLossError, tf.errors.OutOfRangeError, UnicodeDecodeError)
_NOISE = re.compile(r"\{\{[^}]*\}\}|\[\[.*|\[Op:.*|Error in user-defined function.*?iterator: \S+:", re.S)


def cause_of(error: BaseException) -> str:
    """An error's message without the graph's node names and stack."""
    text = str(getattr(error, "message", error))
    if "Graph execution error" in text:
        text = next((part for part in reversed(re.split(r"\n\s*\n", text)) if "[[" in part), text)
    return quoted(_NOISE.sub("", text).rstrip(". \n") or type(error).__name__)


def tuned(dataset: Any) -> Any:
    """Turns off tf.data's tuning and rewrites: our pipelines need none, and they cost more than a small shard."""
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    options.threading.max_intra_op_parallelism = 1
    return dataset.with_options(options)
