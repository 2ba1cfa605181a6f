"""The pipeline that `open_split` hands to training code: real tensors, and an error at the first damage."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from auditor.formats.blocks import Block, Payloads
from auditor.formats.columns import Column, column_of
from auditor.formats.images import Undecoded
from auditor.formats.reading import Damage
from auditor.model.plan import Decoding
from auditor.model.spec import FeatureSpec, Shape
from auditor.pipeline.decoder import as_table
from auditor.pipeline.images import decode_one
from auditor.pipeline.schema import Schema, element_shape

Blocks = Callable[[], Iterable[Block]]


def data_loss(message: str) -> Exception:
    error: Exception = tf.errors.DataLossError(None, None, message)
    return error


def records_of(blocks: Blocks, decoding: Decoding) -> Any:
    """One epoch of single, decoded records."""
    schema = Schema(decoding)
    if schema.tfds:
        payloads = tf.data.Dataset.from_generator(
            lambda: (np.array(block.payloads(), object) for block in blocks() if isinstance(block, Payloads)),
            output_signature=tf.TensorSpec([None], tf.string),
        )
        return payloads.unbatch().map(schema.tfds.decode, num_parallel_calls=tf.data.AUTOTUNE)
    signature = {
        spec.name: (
            tf.TensorSpec([None], _carried(spec)),
            *[tf.TensorSpec([None], tf.int64)] * (len(spec.value_shape) + 1),
        )
        for spec in schema.features
    }
    columns = tf.data.Dataset.from_generator(lambda: _columns(blocks(), schema), output_signature=signature)
    records = columns.map(
        lambda flat: {spec.name: _nested(spec, *flat[spec.name]) for spec in schema.features}
    ).unbatch()
    return records.map(
        lambda record: {spec.name: _decoded(spec, record[spec.name]) for spec in schema.features},
        num_parallel_calls=tf.data.AUTOTUNE,
    )


def batches_of(records: Any, batch_size: int) -> Any:
    return records.ragged_batch(batch_size).prefetch(tf.data.AUTOTUNE)


def _carried(spec: FeatureSpec) -> Any:
    return {"int": tf.int64, "float": tf.float64}.get(spec.type, tf.string)


def _columns(blocks: Iterable[Block], schema: Schema) -> Iterator[dict[str, Any]]:
    for block in blocks:
        lost: dict[int, Damage] = {}
        table = as_table(block, schema, lost)
        columns = {spec.name: column_of(table, spec) for spec in schema.features}
        problems = [(row, damage.what) for row, damage in lost.items()]
        problems += [problem for spec in schema.features for problem in _unusable(columns[spec.name], spec)]
        if problems:
            file, record, _ = block.position(problems[0][0])
            raise data_loss(f"{file} record {record}: {problems[0][1]}")
        yield {name: (column.values, *column.levels) for name, column in columns.items()}


def _unusable(column: Column, spec: FeatureSpec) -> Iterator[tuple[int, str]]:
    advice = "" if spec.declared else ", unlike in the first records. Declare it under `features`"
    for row in np.flatnonzero(column.levels[0] == 0).tolist():
        if row in column.misfits or not spec.optional:
            yield row, f"feature `{spec.name}` {column.misfits.get(row, 'is absent')}{advice}"


def _nested(spec: FeatureSpec, values: Any, present: Any, *lengths: Any) -> Any:
    shape: Shape = spec.value_shape
    if spec.type in ("int", "float"):
        values = tf.cast(values, spec.tensor_dtype)
    if spec.optional and shape[:1] == (None,):  # an absent list is an empty one
        lengths = (tf.scatter_nd(tf.where(present > 0), lengths[0], tf.shape(present, tf.int64)), *lengths[1:])
    elif spec.optional:
        shape, lengths = (None, *shape), (present, *lengths)
    ragged = max((at + 1 for at, length in enumerate(shape) if length is None), default=0)
    values = tf.reshape(values, [-1, *shape[ragged:]])
    return tf.RaggedTensor.from_nested_row_lengths(values, lengths[:ragged], validate=False)


def _pixels(encoded: bytes, channels: int) -> Any:
    try:
        return decode_one(encoded, channels)
    except Undecoded as kind:
        raise ValueError(f"an image is {kind}. Declare it as `type: bytes`, and decode it yourself") from None
    except Damage as damage:
        raise data_loss(f"an image {damage.what}") from None


def _image(spec: FeatureSpec, encoded: Any) -> Any:
    channels = spec.image_shape[2]
    magic = tf.strings.substr(encoded, 0, 1)
    pixels = tf.cond(
        (magic == b"\x89") | ((magic == b"\xff") & (channels in (1, 3))),
        lambda: tf.io.decode_image(encoded, channels=channels, expand_animations=False),
        lambda: tf.numpy_function(lambda data: _pixels(data, channels), [encoded], tf.uint8),
    )
    return tf.ensure_shape(pixels, spec.image_shape)


def _decoded(spec: FeatureSpec, value: Any) -> Any:
    if spec.type != "image":
        return value if isinstance(value, tf.RaggedTensor) else tf.identity(value)
    if len(element_shape(spec)) == 3:
        return _image(spec, value)
    if None not in spec.image_shape:
        return tf.map_fn(
            lambda one: _image(spec, one), value, fn_output_signature=tf.TensorSpec(spec.image_shape, tf.uint8)
        )
    return tf.map_fn(
        lambda one: tf.RaggedTensor.from_tensor(_image(spec, one)),
        value,
        fn_output_signature=tf.RaggedTensorSpec([None, None, spec.image_shape[2]], tf.uint8, ragged_rank=1),
    )
