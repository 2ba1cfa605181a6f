"""The tasks that read shards. Each imports its readers when it runs, so that naming a task costs nothing."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from auditor.core.finding import fact_of
from auditor.core.observation import Batch, Observation, Sampled
from auditor.core.options import Settings
from auditor.core.plan import Decoding, Entry, Shard
from auditor.core.read_options import Hashing, ReadOptions
from auditor.core.vocabulary import BYTES_ONLY
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block
from auditor.run.engine.executor import Channel, Kind
from auditor.storage.locations import tree_at
from auditor.storage.tree import Progress, RawFile, Subtree, Tree

if TYPE_CHECKING:
    from auditor.plan.known_formats import KnownFormats


class _NotingTree(Subtree):
    """Tells the channel of each file that it opens."""

    def __init__(self, tree: Tree, channel: Channel) -> None:
        super().__init__(tree, "")
        self._channel = channel

    def open(self, entry: Entry, *, uncached: bool = False) -> RawFile:
        self._channel.opening(entry.name)
        return self._tree.open(entry, uncached=uncached)

    def stat(self, name: str) -> Entry:
        return self._tree.stat(name)


def _formats() -> "KnownFormats":
    from auditor.layouts.installed import FORMATS

    return FORMATS


def blocks_of(reading: Reading, hashing: Hashing | None, index: int = 0) -> Iterator[Block]:
    blocks: Iterator[Block] = _formats().read(reading)
    options = reading.options
    if hashing:
        from auditor.decode.checks.spills import spilled

        blocks = spilled(blocks, reading.shard, hashing.paths[index], hashing)
    if options.is_for_holdouts:
        from auditor.decode.holdout import passes

        types = _formats().file_types(BYTES_ONLY)
        return (passes.searched if options.held_by is None else passes.collected)(blocks, reading, types)
    return blocks


@dataclass(frozen=True)
class _OnShards:
    root: str
    shards: tuple[Shard, ...]
    options: ReadOptions
    reads_everything = True

    @property
    def kind(self) -> Kind:
        return "light"

    def _readings(self, options: ReadOptions, channel: Channel, progress: Progress | None = None) -> list[Reading]:
        files = (entry for shard in self.shards for entry in shard.files) if self.reads_everything else None
        tree, formats = _NotingTree(tree_at(self.root, files), channel), _formats()
        return [formats.reading(tree, shard, options, progress or channel.progress) for shard in self.shards]


@dataclass(frozen=True)
class DialectTask(_OnShards):
    thorough: bool = False
    reads_everything = False

    def run(self, channel: Channel) -> Settings:
        reader = _formats().named(self.shards[0].reader)
        return reader.dialect(self._readings(self.options, channel), thorough=self.thorough)


class SampleTask(_OnShards):
    """Looks at the first records of some shards, to see what they hold."""

    reads_everything = False

    def run(self, channel: Channel) -> Sampled:
        channel.preparing()
        from auditor.decode.inference import infer

        channel.progress(0)
        options, blocks = replace(self.options, records=True, sampling=True, batch_size=16), list[Block]()
        for reading in self._readings(options, channel, lambda _: channel.progress(0)):
            with closing(_formats().read(reading)) as each:
                block = next(each, None)
            if block:
                blocks.append(block)
            elif unread := next(iter(reading.files.void.values()), None):
                return Sampled(None, 0, fact_of(unread).removesuffix("."))
        return Sampled(infer(blocks), sum(map(len, blocks)))


@dataclass(frozen=True)
class ReadTask(_OnShards):
    """Reads shards to their end. With a decoding, TensorFlow parses and counts their records."""

    decoding: Decoding | None = None
    hashing: Hashing | None = None

    @property
    def kind(self) -> Kind:
        return "tensorflow" if self.decoding else "light"

    def run(self, channel: Channel) -> list[Observation]:
        are_searched = self.options.is_for_holdouts and not self.options.opens_files
        needs_records = bool(self.decoding or self.hashing or are_searched)
        readings = self._readings(replace(self.options, records=needs_records), channel)
        blocks = ((at, block) for at, reading in enumerate(readings) for block in blocks_of(reading, self.hashing, at))
        if self.decoding is None:
            for _ in blocks:
                pass
            return [reading.observation() for reading in readings]
        from auditor.decode.pipeline.shards import pipeline_for

        channel.preparing()
        pipeline = pipeline_for(self.decoding)
        channel.progress(0)
        checks = list(map(pipeline.checks_of, readings))
        pipeline.run((checks[at], block) for at, block in blocks)
        return [each.observation() for each in checks]


@dataclass(frozen=True)
class CheckTask(_OnShards):
    """Reads and checks records that TensorFlow need not parse, so it may still be starting. A CountTask follows."""

    decoding: Decoding
    hashing: Hashing | None = None

    def run(self, channel: Channel) -> list[tuple[Observation, list[Batch]]]:
        channel.preparing()
        from auditor.decode.checks.shard import ShardChecks
        from auditor.decode.schema import Schema
        from auditor.readers.records.joining import joined

        channel.progress(0)
        schema, results = Schema(self.decoding), []
        for at, reading in enumerate(self._readings(replace(self.options, records=True), channel)):
            checks = ShardChecks(schema, reading)
            blocks = joined(blocks_of(reading, self.hashing, at))
            batches = [Batch(len(block), tuple(checks.parse(block))) for block in blocks]
            results.append((checks.observation(), batches))
        return results


@dataclass(frozen=True)
class CountTask:
    """Sends the checked records of some shards through tf.data, and returns how many came out for each."""

    shards: list[list[Batch]]
    kind: Kind = "tensorflow"

    def run(self, channel: Channel) -> list[int]:
        from auditor.decode.pipeline.counting import counts_of

        return counts_of(self.shards, channel.progress)
