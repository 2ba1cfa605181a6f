"""A TFDS directory's features.json, as TFDS's own feature objects."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds

from auditor.core.spec import FeatureSpec

_CLASS_NAME = re.compile(r'"(?:pythonClassName|python_class_name|type)\\*":\s*\\*"(\w+(?:\.\w+)+)')


class TfdsFeatures:
    def __init__(self, text: str) -> None:
        described = json.loads(text)
        # TFDS would import whatever module the file names, and a dataset must not choose code to run.
        for name in _CLASS_NAME.findall(json.dumps(described)):
            if not name.startswith("tensorflow_datasets.core.features."):
                raise ValueError(f"it uses the custom feature {name}")
        self._features = tfds.features.FeatureConnector.from_json(described)
        self._leaves = list(_leaves(self._features, (), 0))
        self.keep_alive = tf.function(self._keep_alive).get_concrete_function(tf.TensorSpec([], tf.string))

    def specs(self) -> Iterator[FeatureSpec]:
        """The images, labels and numbers, under their keys in the stored Example."""
        for path, feature, depth in self._leaves:
            name = "/".join(path) + ("/ragged_flat_values" if depth > 1 else "")
            if isinstance(feature, tfds.features.Image):
                yield FeatureSpec(name, "image", tuple(feature.shape), many=depth > 0, optional=depth > 0)
            elif isinstance(feature, tfds.features.ClassLabel):
                shape = (None,) if depth else ()
                yield FeatureSpec(name, "int", shape, classes=feature.num_classes or None, optional=depth > 0)
            elif isinstance(feature, tfds.features.Tensor) and isinstance(
                info := feature.get_serialized_info(), tfds.features.TensorInfo
            ):
                kind = np.dtype(info.np_dtype).kind
                if kind in "bif" and depth + list(info.shape).count(None) <= 1:
                    yield FeatureSpec(name, "float" if kind == "f" else "int", (None,), declared=False, optional=True)

    def decode(self, record: Any) -> Any:
        return self._features.deserialize_example(record)

    def _keep_alive(self, record: Any) -> Any:
        """Decodes all but the images, and returns a number that depends on every part, so that none is pruned.

        TFDS sets an image's shape without checking it, so images take the same route as in other formats.
        """
        decoders: dict[str, Any] = {}
        for path, feature, _ in self._leaves:
            if isinstance(feature, tfds.features.Image):
                holder = decoders
                for key in path[:-1]:
                    holder = holder.setdefault(key, {})
                holder[path[-1]] = tfds.decode.SkipDecoding()
        return _touch(self._features.deserialize_example(record, decoders=decoders or None))

    @cached_property
    def element_spec(self) -> Any:
        return tf.data.Dataset.from_tensors(b"").map(self.decode).element_spec


def _touch(decoded: Any) -> Any:
    total = tf.constant(0)
    for part in tf.nest.flatten(decoded):
        if isinstance(part, tf.data.Dataset):
            total += part.reduce(0, lambda _, step: _touch(step))
            continue
        for tensor in tf.nest.flatten(part, expand_composites=True):
            total += tf.strings.length(tf.io.serialize_tensor(tf.reshape(tensor, [-1])[:1]))
    return total


def _leaves(feature: Any, path: tuple[str, ...], depth: int) -> Iterator[tuple[tuple[str, ...], Any, int]]:
    """Each innermost feature, with its path and the number of sequences around it."""
    if isinstance(feature, tfds.features.Dataset):  # the steps of an episode, whose other values TFDS alone checks
        inner = _leaves(feature.feature, path, depth + 1)
        yield from (leaf for leaf in inner if isinstance(leaf[1], tfds.features.Image))
    elif isinstance(feature, tfds.features.Sequence):
        yield from _leaves(feature.feature, path, depth + 1)
    elif isinstance(feature, tfds.features.FeaturesDict):
        for key, child in feature.items():
            yield from _leaves(child, (*path, key), depth)
    else:
        yield path, feature, depth
