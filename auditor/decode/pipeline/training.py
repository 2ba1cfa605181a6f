"""The pipeline that `open_split` hands to training code: real tensors, and an error at the first damage."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import tensorflow as tf

from auditor.core.damage import Damage
from auditor.core.errors import UsageError
from auditor.core.plan import Decoding
from auditor.core.spec import FeatureSpec
from auditor.core.text import sentences
from auditor.decode.parsing import parsed_in_python
from auditor.decode.pipeline.batching import Nested, in_batches, nested, ragged_and_fixed
from auditor.decode.pipeline.decoder import schema_of
from auditor.decode.pipeline.images import decode_one
from auditor.decode.pipeline.shards import pipeline_for
from auditor.decode.schema import Schema, element_shape
from auditor.readers.codecs.description import Undecoded
from auditor.readers.records.blocks import Block, Payloads
from auditor.readers.records.columns import Column, Values

Checked = Iterable[tuple[Block, Collection[int]]]
"""Blocks, each with the rows to leave out."""


def data_loss(message: str) -> Exception:
    error: Exception = tf.errors.DataLossError(None, None, message)
    return error


def epoch_of(blocks: Callable[[], Checked], decoding: Decoding, batch_size: int) -> Any:
    """One epoch of decoded batches."""
    schema = schema_of(decoding)
    if schema.own:
        payloads = tf.data.Dataset.from_generator(
            lambda: (
                np.array(block.payloads(), object)[_kept(block, lost)]
                for block, lost in blocks()
                if isinstance(block, Payloads)
            ),
            output_signature=tf.TensorSpec([None], tf.string),
        )
        return batches_of(payloads.unbatch().map(schema.own.decode, num_parallel_calls=tf.data.AUTOTUNE), batch_size)
    if not (specs := schema.features):
        next(iter(blocks()), None)  # it raises if damage is the reason
        raise UsageError("the split has no records, or no column of numbers, text or bytes.")
    batches = tf.data.Dataset.from_generator(
        lambda: in_batches(_features(blocks(), decoding, schema), batch_size),
        output_signature=tuple(each for spec in specs for each in _signature(spec)),
    ).map(lambda *tensors: _by_feature(specs, iter(tensors)))
    if all(spec.type != "image" for spec in specs):
        return batches.prefetch(tf.data.AUTOTUNE)
    # Images are decoded one by one, since their sizes may differ.
    records = batches.unbatch().map(
        lambda record: {spec.name: _decoded(spec, record[spec.name]) for spec in specs},
        num_parallel_calls=tf.data.AUTOTUNE,
    )
    return batches_of(records, batch_size)


def batches_of(records: Any, batch_size: int) -> Any:
    return records.ragged_batch(batch_size).prefetch(tf.data.AUTOTUNE)


def _kept(block: Block, lost: Collection[int]) -> Values:
    kept = np.ones(len(block), bool)
    kept[list(lost)] = False
    return kept


def _features(blocks: Checked, decoding: Decoding, schema: Schema) -> Iterator[tuple[int, list[Nested]]]:
    graph = pipeline_for(decoding) if decoding.in_graph else None
    for block, lost in blocks:
        columns = graph.columns(block) if graph else parsed_in_python(block, schema).columns
        problems = (each for spec in schema.features for each in _unusable(columns[spec.name], spec))
        if problem := next((each for each in problems if each[0] not in lost), None):
            file, record, *_ = block.position(problem[0])
            raise data_loss(f"{file} record {record}: {problem[1]}")
        kept = _kept(block, lost)
        yield len(block) - len(lost), [nested(columns[spec.name], spec, kept) for spec in schema.features]


def _signature(spec: FeatureSpec) -> list[Any]:
    """A feature's tensors in a batch. `from_generator` converts the values to their type."""
    ragged, fixed = ragged_and_fixed(spec)
    dtype = spec.tensor_dtype if spec.type in ("int", "float") else tf.string
    return [tf.TensorSpec([None, *fixed], dtype), *[tf.TensorSpec([None], tf.int64)] * ragged]


def _by_feature(specs: Iterable[FeatureSpec], tensors: Iterator[Any]) -> dict[str, Any]:
    return {
        spec.name: tf.RaggedTensor.from_nested_row_lengths(
            next(tensors), list(islice(tensors, ragged_and_fixed(spec)[0])), validate=False
        )
        for spec in specs
    }


def _unusable(column: Column, spec: FeatureSpec) -> Iterator[tuple[int, str]]:
    advice = "" if spec.declared else ", unlike in most sampled records. Declare it under `features`"
    for row in np.flatnonzero(column.levels[0] == 0).tolist():
        if row in column.misfits or not spec.optional:
            yield row, f"feature `{spec.name}` {column.misfits.get(row, 'is absent')}{advice}"
    if spec.type not in ("string", "bytes") or len(spec.value_shape) > 1:  # the values after it would shift
        for row in column.with_nulls:
            yield row, f"feature `{spec.name}` has a null inside a list, which its tensor cannot hold"
    if spec.type == "float" and spec.tensor_dtype == "float32":
        huge = np.isfinite(column.values) & (np.abs(column.values) > np.finfo(np.float32).max)
        if huge.any():
            for row in column.owners()[huge].tolist():
                yield row, f"feature `{spec.name}` is too large for float32, and would become infinite"


def _pixels(encoded: bytes, channels: int) -> Any:
    try:
        return decode_one(encoded, channels)
    except Undecoded as kind:
        raise ValueError(f"the split holds {kind}. Declare it as `type: bytes`, and decode it yourself") from None
    except Damage as damage:
        raise data_loss(sentences(f"an image {damage.what}", damage.advice)) from None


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
    return _of_any_sizes(spec, value)


def _of_any_sizes(spec: FeatureSpec, encoded: Any) -> Any:
    """Decodes images of varying sizes. `map_fn` cannot stack zero ragged values, so that case is built by hand."""
    channels, none = spec.image_shape[2], tf.zeros([0], tf.int64)
    return tf.cond(
        tf.size(encoded) > 0,
        lambda: tf.map_fn(
            lambda one: tf.RaggedTensor.from_tensor(_image(spec, one)),
            encoded,
            fn_output_signature=tf.RaggedTensorSpec([None, None, channels], tf.uint8, ragged_rank=1),
        ),
        lambda: tf.RaggedTensor.from_nested_row_lengths(tf.zeros([0, channels], tf.uint8), [none, none]),
    )
