"""The nested elements of a tf.data pipeline, as flat names."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf


def named_parts(structure: Any, prefix: str = "") -> dict[str, Any]:
    """Flattens nested dicts and tuples into names such as `0/image`."""
    if isinstance(structure, Mapping):
        children = structure.items()
    elif isinstance(structure, (tuple, list)):
        children = dict(zip(getattr(structure, "_fields", range(len(structure))), structure)).items()
    else:
        return {prefix or "element": structure}
    parts = (named_parts(child, f"{prefix}/{key}" if prefix else str(key)) for key, child in children)
    return {name: part for each in parts for name, part in each.items()}


def described(element_spec: Any, *, batch: bool = False) -> dict[str, Any]:
    def describe(spec: Any) -> dict[str, Any]:
        if not isinstance(spec, (tf.TensorSpec, tf.RaggedTensorSpec, tf.SparseTensorSpec)):
            return {"dtype": type(spec).__name__.removesuffix("Spec").lower(), "shape": None}
        leading = [None] if batch else []
        return {"dtype": spec.dtype.name, "shape": None if spec.shape.rank is None else leading + spec.shape.as_list()}

    return {name: describe(spec) for name, spec in named_parts(element_spec).items()}
