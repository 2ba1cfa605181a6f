"""The audit's tf.data pipeline: verified records in, counts and findings out."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import tensorflow as tf

from auditor.core.machine import cores
from auditor.core.plan import Decoding
from auditor.core.traits import Traits
from auditor.decode import hidden_media
from auditor.decode.checks import media, profile
from auditor.decode.checks.shard import ShardChecks
from auditor.decode.pipeline.decoder import Decoder, schema_of
from auditor.decode.pipeline.images import as_tensorflow_sees_it
from auditor.decode.pipeline.runtime import REJECTIONS, tuned
from auditor.decode.pipeline.size import evaluate_size
from auditor.decode.pipeline.structures import element_spec_of
from auditor.readers.records import census
from auditor.readers.records.blocks import OUTCOME, Block, Table
from auditor.readers.records.columns import Decoded
from auditor.storage.tree import Progress


class ShardPipeline:
    """Traced once, and then run over any number of shards."""

    def __init__(self, decoding: Decoding) -> None:
        self.schema = schema_of(decoding)
        self._decoder = Decoder(self.schema)
        self._declared = {spec.name for spec in self.schema.features if spec.declared}
        self.element_spec = element_spec_of(self.schema)
        self._blocks: Iterable[tuple[ShardChecks, Block]] = ()
        self._in_flight: deque[tuple[ShardChecks, Block, Decoded | None]] = deque()
        self._crash: BaseException | None = None
        source = tf.data.Dataset.from_generator(self._feed, output_signature=self._decoder.signature)
        self._dataset = tuned(source.map(self._decoder.decode, num_parallel_calls=cores(), deterministic=True))

    def run(
        self, shards: Sequence[Traits], blocks: Iterable[tuple[int, Block]], progress: Progress
    ) -> list[ShardChecks]:
        """Decodes the blocks, each of which comes with the number of its shard. Returns every shard's checks."""
        checks = [ShardChecks(self.schema, traits, progress) for traits in shards]
        self._blocks, self._crash = ((checks[at], block) for at, block in blocks), None
        self._in_flight.clear()
        evaluate_size(self._dataset, batched=True, observe=self._observe, recover=self._recover)
        if self._crash:
            raise self._crash
        return checks

    def _feed(self) -> Iterator[Any]:
        try:
            for checks, block in self._blocks:
                tensors, parsed = self._decoder.feed(block)
                self._in_flight.append((checks, block, parsed))
                yield tensors
        except Exception as error:  # raised through TensorFlow, it would look like a record that does not decode
            self._crash = error

    def _observe(self, output: Any, size: int) -> None:
        checks, block, parsed = self._in_flight.popleft()
        decoded = self._decoder.collect(block, parsed, output) or self._decoder.take_apart(block, checks.progress)
        self._credit(checks, block, decoded, size)

    def _recover(self, error: Exception) -> int:
        if not self._in_flight or isinstance(error, tf.errors.ResourceExhaustedError):
            raise error
        checks, block, _ = self._in_flight.popleft()
        return self._credit(checks, block, self._decoder.take_apart(block, checks.progress), len(block))

    @cached_property
    def _decode_at_once(self) -> Any:
        return tf.function(self._decoder.decode).get_concrete_function(*self._decoder.signature)

    def check(self, checks: ShardChecks, block: Block) -> Collection[int]:
        """Checks one block as `run` would, for a caller with its own pipeline. Returns the rows that do not count."""
        (tensors, parsed), signature = self._decoder.feed(block), self._decoder.signature
        try:
            output = self._decode_at_once(*map(tf.convert_to_tensor, tensors, (each.dtype for each in signature)))
            decoded = self._decoder.collect(block, parsed, output)
        except REJECTIONS:
            decoded = None
        decoded = decoded or self._decoder.take_apart(block, checks.progress)
        self._credit(checks, block, decoded, len(block))
        return decoded.lost.keys()

    def _describe_media(self, checks: ShardChecks, block: Block, decoded: Decoded) -> None:
        second_opinion = as_tensorflow_sees_it if self.schema.own else None
        for spec in (each for each in self.schema.features if each.is_media):
            column = decoded.columns[spec.name]
            rows = column.owners().tolist()
            if isinstance(block, Table) and checks.traits.medium and {spec.name, OUTCOME} <= block.columns.keys():
                column.values = media.descriptions(rows, list(block.columns[OUTCOME]), spec, decoded)
            else:
                values, progress = column.values.tolist(), checks.progress
                column.values = media.verified(rows, values, spec, decoded, progress, second_opinion)

    def _look_past_the_schema(self, checks: ShardChecks, block: Block, decoded: Decoded) -> None:
        """Tallies the fields that nobody declared, and verifies the media among them."""
        counts = [each for each in census.of_block(block) if each.name not in self._declared]
        if self.schema.records != "opaque" and not self.schema.own:
            checks.fields.add(block, counts)
        for spec, encoded in hidden_media.in_block(block, counts, self.schema):
            rows, values = [row for row, _ in encoded], [value for _, value in encoded]
            profile.add(checks.profile, media.verified(rows, values, spec, decoded, checks.progress), spec)

    def _credit(self, checks: ShardChecks, block: Block, decoded: Decoded, size: int) -> int:
        self._describe_media(checks, block, decoded)
        if not checks.traits.features:
            self._look_past_the_schema(checks, block, decoded)
        checks.progress(0)
        return checks.observe(block, decoded, size)


pipeline_for = lru_cache(maxsize=16)(ShardPipeline)
