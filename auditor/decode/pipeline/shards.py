"""The audit's tf.data pipeline: verified records in, counts and findings out."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import tensorflow as tf

from auditor.core.machine import cores
from auditor.core.plan import Decoding
from auditor.decode.checks.shard import OwnChecks, ShardChecks
from auditor.decode.parsing import parsed_in_python
from auditor.decode.pipeline.decoder import Decoder, schema_of
from auditor.decode.pipeline.images import as_tensorflow_sees_it
from auditor.decode.pipeline.runtime import REJECTIONS, tuned
from auditor.decode.probe.tf_size import evaluate_size
from auditor.decode.probe.tf_structures import described
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Payloads
from auditor.readers.records.columns import Column


class ShardPipeline:
    """Parses serialized records. It is traced once, and then run over any number of shards."""

    def __init__(self, decoding: Decoding) -> None:
        self._schema = schema_of(decoding)
        self._decoder = Decoder(self._schema)
        self._own_spec = described(self._schema.own.element_spec, batch=True) if self._schema.own else None
        self._blocks: Iterable[tuple[ShardChecks, Any]] = ()
        self._in_flight: deque[tuple[ShardChecks, Payloads]] = deque()
        self._crash: BaseException | None = None
        source = tf.data.Dataset.from_generator(self._feed, output_signature=self._decoder.signature)
        self._dataset = tuned(source.map(self._decoder.decode, num_parallel_calls=cores(), deterministic=True))

    def checks_of(self, reading: Reading, *, sketched: bool = True) -> ShardChecks:
        own = OwnChecks(self._own_spec, as_tensorflow_sees_it) if self._own_spec else None
        return ShardChecks(self._schema, reading, own, sketched=sketched)

    def run(self, blocks: Iterable[tuple[ShardChecks, Block]]) -> None:
        """Decodes the blocks, and credits each to its shard's checks."""
        self._blocks, self._crash = blocks, None
        self._in_flight.clear()
        evaluate_size(self._dataset, batched=True, observe=self._observe, recover=self._recover)
        if self._crash:
            raise self._crash

    def _feed(self) -> Iterator[Any]:
        try:
            for checks, block in self._blocks:
                tensors = self._decoder.feed(block)
                self._in_flight.append((checks, block))
                yield tensors
        except Exception as error:  # raised through TensorFlow, it would look like a record that does not decode
            self._crash = error

    def _credit(self, checks: ShardChecks, block: Payloads, output: Any, size: int) -> Collection[int]:
        decoded = self._decoder.collect(block, output) if output else None
        return checks.observe(block, decoded or self._decoder.take_apart(block, checks.reading.progress), size)

    def _observe(self, output: Any, size: int) -> None:
        self._credit(*self._in_flight.popleft(), output, size)

    def _recover(self, error: Exception) -> int:
        if not self._in_flight or isinstance(error, tf.errors.ResourceExhaustedError):
            raise error
        checks, block = self._in_flight.popleft()
        return len(block) - len(self._credit(checks, block, None, len(block)))

    @cached_property
    def _decode_at_once(self) -> Any:
        return tf.function(self._decoder.decode).get_concrete_function(*self._decoder.signature)

    def _output(self, block: Payloads) -> Any:
        try:
            return self._decode_at_once(*map(tf.convert_to_tensor, self._decoder.feed(block)))
        except REJECTIONS:
            return None

    def check(self, checks: ShardChecks, block: Block) -> Collection[int]:
        """Checks one block as `run` would, for a caller with its own pipeline. Returns the rows that do not count."""
        assert isinstance(block, Payloads)
        return self._credit(checks, block, self._output(block), len(block))

    def columns(self, block: Block) -> dict[str, Column]:
        """A block's values, texts included."""
        assert isinstance(block, Payloads)
        output = self._output(block)
        decoded = self._decoder.collect(block, output, require_sampled=True) if output else None
        if not decoded:
            return parsed_in_python(block, self._schema).columns
        columns = decoded.columns.items()
        return {name: replace(each, values=each.texts()) if each.texts else each for name, each in columns}


pipeline_for = lru_cache(maxsize=16)(ShardPipeline)
