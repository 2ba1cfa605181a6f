"""The tasks that read shards. Each imports its readers when it runs, so that naming a task costs nothing."""

import pickle
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from auditor.core.finding import fact_of
from auditor.core.observation import Observation, Sampled
from auditor.core.options import Settings
from auditor.core.plan import Decoding, Entry, Shard
from auditor.core.read_options import Hashing, ReadOptions
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block
from auditor.run.engine.executor import Channel, Kind
from auditor.storage.locations import tree_at
from auditor.storage.tree import Progress, RawFile, Subtree

if TYPE_CHECKING:
    from auditor.decode.pipeline.shards import ShardPipeline
    from auditor.plan.known_formats import KnownFormats


class _NotingTree(Subtree):
    """Tells the channel of each file that it opens."""

    def __init__(self, root: str, channel: Channel) -> None:
        super().__init__(tree_at(root), "")
        self._channel = channel

    def open(self, entry: Entry, *, uncached: bool = False) -> RawFile:
        self._channel.opening(entry.name)
        return self._tree.open(entry, uncached=uncached)

    def stat(self, name: str) -> Entry:
        return self._tree.stat(name)


def _formats() -> "KnownFormats":
    from auditor.layouts.installed import FORMATS

    return FORMATS


def _pipeline(decoding: Decoding, channel: Channel) -> "ShardPipeline":
    from auditor.decode.pipeline.shards import pipeline_for

    channel.preparing()
    pipeline = pipeline_for(decoding)
    channel.progress(0)
    return pipeline


def blocks_of(reading: Reading, hashing: Hashing | None, index: int = 0) -> Iterator[Block]:
    if not hashing:
        return _formats().read(reading)
    from auditor.decode.checks.spills import spilled

    return spilled(_formats().read(reading), reading.shard, hashing.paths[index], hashing)


@dataclass(frozen=True)
class _OnShards:
    root: str
    shards: tuple[Shard, ...]
    options: ReadOptions

    @property
    def kind(self) -> Kind:
        return "light"

    def _readings(self, options: ReadOptions, channel: Channel, progress: Progress | None = None) -> list[Reading]:
        tree, formats = _NotingTree(self.root, channel), _formats()
        return [formats.reading(tree, shard, options, progress or channel.progress) for shard in self.shards]


@dataclass(frozen=True)
class DialectTask(_OnShards):
    thorough: bool = False

    def run(self, channel: Channel) -> Settings:
        reader = _formats().named(self.shards[0].reader)
        return reader.dialect(self._readings(self.options, channel), thorough=self.thorough)


class SampleTask(_OnShards):
    """Looks at the first records of some shards, to see what they hold."""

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
    """Reads shards to their end. With a decoding, their records also go through tf.data."""

    decoding: Decoding | None = None
    hashing: Hashing | None = None

    @property
    def kind(self) -> Kind:
        return "tensorflow" if self.decoding else "light"

    def run(self, channel: Channel) -> list[Observation]:
        readings = self._readings(replace(self.options, records=bool(self.decoding or self.hashing)), channel)
        blocks = ((at, block) for at, reading in enumerate(readings) for block in blocks_of(reading, self.hashing, at))
        if self.decoding is None:
            for _ in blocks:
                pass
            return [reading.observation() for reading in readings]
        pipeline = _pipeline(self.decoding, channel)
        checks = [pipeline.checks_of(reading) for reading in readings]
        pipeline.run((checks[at], block) for at, block in blocks)
        return [each.observation(pipeline.element_spec) for each in checks]


@dataclass(frozen=True)
class ExamineTask(_OnShards):
    """Verifies media files, which is the slow part and needs no TensorFlow. A CountTask takes the result."""

    hashing: Hashing | None = None

    def run(self, channel: Channel) -> bytes:
        """The result is pickled here, so that the parent only passes it on."""
        from auditor.readers.media.media_files import without_files

        readings = self._readings(replace(self.options, records=True), channel)
        blocks = [list(map(without_files, blocks_of(reading, self.hashing, at))) for at, reading in enumerate(readings)]
        return pickle.dumps(
            [(each.observation(), each.traits, own) for each, own in zip(readings, blocks, strict=True)]
        )


@dataclass(frozen=True)
class CountTask:
    """Sends the records of examined files through tf.data."""

    examined: bytes
    decoding: Decoding
    kind: Kind = "tensorflow"

    def run(self, channel: Channel) -> list[Observation]:
        from auditor.decode.checks.shard import Examined

        pipeline = _pipeline(self.decoding, channel)
        shards = [
            (pipeline.checks_of(Examined(seen, traits, channel.progress)), blocks)
            for seen, traits, blocks in pickle.loads(self.examined)
        ]
        pipeline.run((checks, block) for checks, blocks in shards for block in blocks)
        return [checks.observation(pipeline.element_spec) for checks, _ in shards]
