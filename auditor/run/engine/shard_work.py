"""What a worker does with shards. NumPy and TensorFlow are imported only where they are needed."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from auditor.core.finding import fact_of
from auditor.core.observation import Observation, Sampled
from auditor.core.options import Settings
from auditor.core.plan import Decoding, Entry, Shard
from auditor.core.read_options import Hashing, ReadOptions
from auditor.layouts.installed import FORMATS
from auditor.readers.media.media_files import without_files
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block
from auditor.run.engine.executor import Channel
from auditor.storage.locations import tree_at
from auditor.storage.tree import Progress, RawFile, Subtree

if TYPE_CHECKING:
    from auditor.decode.pipeline.shards import ShardPipeline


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


def _readings(
    root: str, shards: Sequence[Shard], options: ReadOptions, channel: Channel, progress: Progress | None = None
) -> list[Reading]:
    tree = _NotingTree(root, channel)
    return [FORMATS.reading(tree, shard, options, progress or channel.progress) for shard in shards]


def dialect(root: str, shards: Sequence[Shard], options: ReadOptions, channel: Channel, *, thorough: bool) -> Settings:
    return FORMATS.named(shards[0].reader).dialect(_readings(root, shards, options, channel), thorough=thorough)


def sample(root: str, shards: Sequence[Shard], options: ReadOptions, channel: Channel) -> Sampled:
    channel.preparing()
    from auditor.decode.inference import infer

    channel.progress(0)
    options, blocks = replace(options, records=True, sampling=True, batch_size=16), list[Block]()
    for reading in _readings(root, shards, options, channel, lambda _: channel.progress(0)):
        with closing(FORMATS.read(reading)) as each:
            block = next(each, None)
        if block:
            blocks.append(block)
        elif unread := next(iter(reading.files.void.values()), None):
            return Sampled(None, 0, fact_of(unread).removesuffix("."))
    return Sampled(infer(blocks), sum(map(len, blocks)))


def blocks_of(reading: Reading, hashing: Hashing | None = None, index: int = 0) -> Iterator[Block]:
    if not hashing:
        return FORMATS.read(reading)
    from auditor.decode.checks.spills import spilled

    return spilled(FORMATS.read(reading), reading.shard, hashing.paths[index], hashing)


def _pipeline(decoding: Decoding, channel: Channel) -> "ShardPipeline":
    from auditor.decode.pipeline.shards import pipeline_for

    channel.preparing()
    pipeline = pipeline_for(decoding)
    channel.progress(0)
    return pipeline


def read(
    root: str,
    shards: Sequence[Shard],
    options: ReadOptions,
    channel: Channel,
    decoding: Decoding | None,
    hashing: Hashing | None,
) -> list[Observation]:
    readings = _readings(root, shards, replace(options, records=bool(decoding or hashing)), channel)
    if decoding is None:
        for index, reading in enumerate(readings):
            for _ in blocks_of(reading, hashing, index):
                pass
        return [reading.observation() for reading in readings]
    pipeline = _pipeline(decoding, channel)
    checks = [pipeline.checks_of(reading) for reading in readings]
    pipeline.run(
        (each, block) for index, each in enumerate(checks) for block in blocks_of(readings[index], hashing, index)
    )
    return [each.observation(pipeline.element_spec) for each in checks]


def examine(
    root: str, shards: Sequence[Shard], options: ReadOptions, channel: Channel, hashing: Hashing | None
) -> bytes:
    """Verifies media files. The result is pickled here, so that the parent only passes it on."""
    readings = _readings(root, shards, replace(options, records=True), channel)
    blocks = [list(map(without_files, blocks_of(reading, hashing, index))) for index, reading in enumerate(readings)]
    return pickle.dumps([(each.observation(), each.traits, own) for each, own in zip(readings, blocks, strict=True)])


def count(examined: bytes, decoding: Decoding, channel: Channel) -> list[Observation]:
    from auditor.decode.checks.shard import Examined

    pipeline = _pipeline(decoding, channel)
    shards = [
        (pipeline.checks_of(Examined(seen, traits, channel.progress)), blocks)
        for seen, traits, blocks in pickle.loads(examined)
    ]
    pipeline.run((checks, block) for checks, blocks in shards for block in blocks)
    return [checks.observation(pipeline.element_spec) for checks, _ in shards]
