"""The audit's tf.data pipeline: verified records in, counts and findings out."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any

import tensorflow as tf

from auditor.checks import profile, values
from auditor.model.damage import RESTORE
from auditor.model.finding import finding
from auditor.model.machine import cores
from auditor.model.observation import Observation
from auditor.model.plan import Decoding
from auditor.model.spec import FeatureSpec
from auditor.model.text import sentences
from auditor.model.vocabulary import Code
from auditor.pipeline import undeclared
from auditor.pipeline.decoder import Decoded, Decoder
from auditor.pipeline.runtime import REJECTIONS, tuned
from auditor.pipeline.schema import Schema
from auditor.pipeline.size import evaluate_size
from auditor.reading.shard import Reading
from auditor.records import census
from auditor.records.blocks import Block

_ADVICE = {
    Code.RECORD_UNDECODABLE: "Replace or remove it.",
    Code.SCHEMA_MISMATCH: "Mend the data, or correct `features`.",
    Code.VALUE_OUT_OF_RANGE: "Mend the data, or correct `features`.",
}


def _as_tensor(value: Any, spec: Any) -> Any:
    return tf.convert_to_tensor(value, spec.dtype)


class ShardPipeline:
    """Traced once, and then run over any number of shards."""

    def __init__(self, decoding: Decoding) -> None:
        self._schema = Schema(decoding)
        self._decoder = Decoder(self._schema)
        self._declared = {spec.name for spec in self._schema.features if spec.declared}
        self._images = {spec.name for spec in self._schema.features if spec.type == "image"}
        self._element_spec = self._schema.element_spec()
        self._blocks: Iterable[tuple[Reading, Block]] = ()
        self._in_flight: deque[tuple[Reading, Block, Decoded | None]] = deque()
        self._crash: BaseException | None = None
        source = tf.data.Dataset.from_generator(self._feed, output_signature=self._decoder.signature)
        self._dataset = tuned(source.map(self._decoder.decode, num_parallel_calls=cores(), deterministic=True))

    def run(self, blocks: Iterable[tuple[Reading, Block]]) -> int:
        """Decodes the blocks, and credits each to its reading. Returns how many records came out."""
        self._blocks, self._crash = blocks, None
        self._in_flight.clear()
        total = evaluate_size(self._dataset, batched=True, observe=self._observe, recover=self._recover)
        if self._crash:
            raise self._crash
        return total

    def observation(self, reading: Reading) -> Observation:
        for note in self._schema.notes:
            reading.content_faults.add(note)
        reading.decoded = reading.decoded or 0
        classes = {spec.name: spec.classes for spec in self._schema.features if spec.classes}
        opaque = self._schema.records == "opaque" and all(spec.type == "bytes" for spec in self._schema.features)
        return reading.observation(element_spec=self._element_spec, declared_classes=classes, opaque=opaque)

    def _feed(self) -> Iterator[Any]:
        try:
            for reading, block in self._blocks:
                tensors, parsed = self._decoder.feed(block)
                self._in_flight.append((reading, block, parsed))
                yield tensors
        except Exception as error:  # raised through TensorFlow, it would look like a record that does not decode
            self._crash = error

    def _observe(self, output: Any, size: int) -> None:
        reading, block, parsed = self._in_flight.popleft()
        decoded = self._decoder.collect(block, parsed, output) or self._decoder.take_apart(block, reading.progress)
        self._credit(reading, block, decoded, size)

    def _recover(self, error: Exception) -> int:
        if not self._in_flight or isinstance(error, tf.errors.ResourceExhaustedError):
            raise error
        reading, block, _ = self._in_flight.popleft()
        return self._credit(reading, block, self._decoder.take_apart(block, reading.progress), len(block))

    @cached_property
    def _decode_at_once(self) -> Any:
        return tf.function(self._decoder.decode).get_concrete_function(*self._decoder.signature)

    def check(self, reading: Reading, block: Block) -> Collection[int]:
        """What `run` does to one block, for a caller with a pipeline of its own. Returns the rows that do not count."""
        tensors, parsed = self._decoder.feed(block)
        try:
            output = self._decode_at_once(*map(_as_tensor, tensors, self._decoder.signature))
            decoded = self._decoder.collect(block, parsed, output)
        except REJECTIONS:
            decoded = None
        decoded = decoded or self._decoder.take_apart(block, reading.progress)
        self._credit(reading, block, decoded, len(block))
        return decoded.lost.keys()

    def _look_past_the_schema(self, reading: Reading, block: Block, decoded: Decoded) -> None:
        counts = [each for each in census.of_block(block) if each.name not in self._declared]
        if self._schema.records != "opaque":
            undeclared.tally(reading, block, counts)
        for name in (each for each in census.image_fields(counts) if each not in self._images):
            spec, pairs = FeatureSpec(name, "image", declared=False), list(undeclared.encoded_images(block, name))
            sizes = undeclared.sizes_if_sound([encoded for _, encoded in pairs])
            if sizes is None:
                sizes = self._decoder.sizes(pairs, spec, decoded, reading.progress)
            profile.add(reading.profile, sizes, spec)

    def _credit(self, reading: Reading, block: Block, decoded: Decoded, size: int) -> int:
        if not (self._schema.tfds or reading.options.format.files_are_records):
            self._look_past_the_schema(reading, block, decoded)

        def report(code: Code, row: int, what: str, advice: str | None = None, **parts: Any) -> None:
            file, record, offset = block.position(row)
            fact = f"{file}{'' if record is None else f' record {record}'}: {what}"
            advice = _ADVICE.get(code) if advice in (None, RESTORE) else advice
            reading.content_faults.add(finding(code, fact, advice, file=file, record=record, offset=offset, **parts))

        for row, damage in sorted(decoded.lost.items()):
            report(damage.code, row, damage.what, damage.advice)
        for row, what in decoded.undecoded.items():
            report(Code.ODDITY, row, what)
            reading.undecoded.add(str(block.position(row).file))
        every = reading.options.format.files_are_records
        for spec in self._schema.features:
            column = decoded.columns[spec.name]
            if spec.type == "image":
                problems = values.image_sizes(column, spec, every=every, cmyk=not every)
            else:
                problems = values.values(column, spec, every=every)
            for problem in (*values.presence(column, spec), *problems):
                if problem.row not in decoded.lost:
                    report(
                        problem.code,
                        problem.row,
                        f"feature `{spec.name}` {problem.what}.",
                        sentences(problem.remedy, _ADVICE.get(problem.code)),
                        count=problem.rows,
                        feature=spec.name,
                    )
            profile.add(reading.profile, column.values, spec)
        reading.decoded = (reading.decoded or 0) + size - len(decoded.lost)
        reading.progress(0)
        return size - len(decoded.lost)


pipeline_for = lru_cache(maxsize=16)(ShardPipeline)
