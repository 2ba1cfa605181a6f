"""Turns serialized records into columns: in the TensorFlow graph, or record by record if that fails."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from auditor.core.damage import Damage
from auditor.core.finding import finding
from auditor.core.plan import Decoding
from auditor.core.spec import FeatureSpec
from auditor.core.vocabulary import Code
from auditor.decode.parsing import is_unchecked_text, parsed_in_python
from auditor.decode.pipeline.runtime import REJECTIONS, cause_of
from auditor.decode.schema import Schema
from auditor.layouts.installed import FORMATS
from auditor.readers.records import example
from auditor.readers.records.blocks import Payloads
from auditor.readers.records.columns import Column, Decoded, from_counts
from auditor.storage.tree import Progress

_STORED = {"int": tf.int64, "float": tf.float32}


def _is_dense(spec: FeatureSpec) -> bool:
    return not spec.optional and None not in spec.value_shape


def _has_blanks(texts: Any) -> Any:
    """Whether any has only ASCII's spaces at its start. The whole of a text might be long to copy."""
    return tf.reduce_any(tf.strings.strip(tf.strings.substr(texts, 0, 8)) == b"")


def _key_bytes(name: str) -> bytes:
    """How a feature's name ends in a serialized Example."""
    encoded = name.encode()
    length = bytes([len(encoded)]) if len(encoded) < 128 else b""  # a longer one takes several bytes
    return length + encoded + b"\x12"


def schema_of(decoding: Decoding) -> Schema:
    if not (own := decoding.own_features):
        return Schema(decoding)
    try:
        decoder = FORMATS.layout(own.format).own_decoder(own.description)
    except Exception as error:
        message = f"{own.title} cannot decode with {own.file} here ({cause_of(error)})"
        return Schema(decoding, notes=[finding(Code.ODDITY, f"{message}, so records were read as plain Examples.")])
    return Schema(decoding, decoder)


class Decoder:
    """`feed` gives a block to the graph, `decode` is the graph, and `collect` takes its output. Media stays encoded."""

    signature = (tf.TensorSpec([], tf.string), tf.TensorSpec([None], tf.int64), tf.TensorSpec([None], tf.int64))

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def feed(self, block: Payloads) -> tuple[Any, ...]:
        return block.buffer, np.asarray(block.starts, np.int64), np.asarray(block.lengths, np.int64)

    def decode(self, *fed: Any) -> Any:
        """Returns a value for each record, then each feature's flat values, how many each record has, and texts.

        Copying strings back to Python is slow. So where no check needs them, their lengths stand in, and the texts
        are copied only if they are asked for.
        """
        records = tf.strings.substr(*fed)
        flat, counts = self._parse_in_graph(records)
        rows = tf.strings.length(records)
        if self.schema.own:
            rows = tf.map_fn(self.schema.own.keep_alive, records, fn_output_signature=tf.int32)
        pairs = list(zip(self.schema.features, flat, strict=True))
        outputs = tuple(tf.strings.length(values) if is_unchecked_text(spec) else values for spec, values in pairs)
        texts = {spec.name: (values, _has_blanks(values)) for spec, values in pairs if is_unchecked_text(spec)}
        return rows, outputs, counts, texts

    def _parse_in_graph(self, records: Any) -> tuple[list[Any], dict[str, Any]]:
        features = self.schema.features
        if self.schema.records == "opaque":
            return [records] * len(features), {}
        wanted = {
            spec.name: tf.io.FixedLenFeature(
                [math.prod(filter(None, spec.value_shape))], _STORED.get(spec.type, tf.string)
            )
            if _is_dense(spec)
            else tf.io.RaggedFeature(_STORED.get(spec.type, tf.string), row_splits_dtype=tf.int64)
            for spec in features
        }
        parsed = tf.io.parse_example(records, wanted) if wanted else {}
        flat = [
            tf.reshape(parsed[spec.name], [-1]) if _is_dense(spec) else parsed[spec.name].values for spec in features
        ]
        return flat, {spec.name: parsed[spec.name].row_lengths() for spec in features if not _is_dense(spec)}

    def collect(self, block: Payloads, output: Any, *, require_sampled: bool = False) -> Decoded | None:
        """Turns the graph's output into columns. None if the block must be parsed record by record.

        With `require_sampled`, features that nobody declared must be present too, unless they are optional.
        """
        _, flat, counts, texts = output
        decoded, filled = Decoded(), np.zeros(len(block), bool)
        for spec, values in zip(self.schema.features, flat, strict=True):
            if spec.name in counts:
                lengths = counts[spec.name].numpy()
                column = from_counts(values.numpy(), lengths, spec)
                is_required = (spec.declared or require_sampled) and not spec.optional
                if column is None or (is_required and _may_be_absent(block, lengths, spec)):
                    return None
                filled |= lengths > 0
            else:
                size = math.prod(filter(None, spec.value_shape))
                column = Column(values.numpy(), [np.ones(len(block), np.int64), np.full(len(block), size)])
                filled[:] = True
            if spec.name in texts:
                column.texts, column.may_be_blank = texts[spec.name][0].numpy, bool(texts[spec.name][1].numpy())
            decoded.columns[spec.name] = column
        # TensorFlow's parser passes over bytes that are no Example at all.
        return decoded if filled.all() or self.schema.own or not _has_junk(block, filled) else None

    def take_apart(self, block: Payloads, progress: Progress) -> Decoded:
        decoded = parsed_in_python(block, self.schema)
        if self.schema.own:
            explained = {*decoded.lost}
            for spec in (spec for spec in self.schema.features if spec.declared and not spec.optional):
                explained.update(np.flatnonzero(decoded.columns[spec.name].levels[0] == 0).tolist())
            for row, payload in enumerate(block.payloads()):
                progress(0)
                try:
                    if row not in explained:
                        self.schema.own.keep_alive(tf.constant(payload))
                except REJECTIONS as error:
                    decoded.lost[row] = Damage(
                        Code.RECORD_UNDECODABLE, f"{self.schema.own_title} cannot decode it: {cause_of(error)}."
                    )
        return decoded


def _payloads_at(block: Payloads, rows: Any) -> Iterator[bytes]:
    return (block.buffer[block.starts[row] : block.starts[row] + block.lengths[row]] for row in np.flatnonzero(rows))


def _may_be_absent(block: Payloads, lengths: Any, spec: FeatureSpec) -> bool:
    """Whether a record may lack the feature. TensorFlow's parser returns an empty list for an absent one too."""
    key = _key_bytes(spec.name)
    return any(key not in payload for payload in _payloads_at(block, lengths == 0))


def _has_junk(block: Payloads, filled: Any) -> bool:
    return any(example.parse(payload) is None for payload in _payloads_at(block, ~filled))
