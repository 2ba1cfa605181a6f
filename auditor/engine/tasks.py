"""The work that workers do. Each imports what it needs when it runs, so that naming a task costs nothing."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from auditor.engine.executor import Channel, Kind
from auditor.formats.readers import read
from auditor.model.errors import Unavailable, Unreadable
from auditor.model.finding import fact_of
from auditor.model.observation import Observation, Repeats
from auditor.model.plan import Decoding, InputPipeline, Plan, Precedent, Shard, Spill
from auditor.model.spec import DatasetSpec, Dialect
from auditor.reading.shard import Reading, ReadOptions
from auditor.records.blocks import Block
from auditor.storage.locations import tree_at
from auditor.storage.tree import Progress


@dataclass(frozen=True)
class PlanTask:
    spec: DatasetSpec
    precedent: Precedent | None = None
    kind: Kind = "light"

    def run(self, channel: Channel) -> Plan:
        from auditor.planning.planner import plan

        return plan(self.spec, channel.progress, self.precedent)


@dataclass(frozen=True)
class DiscoverTask:
    """Returns what was found, or why the root cannot be listed."""

    root: str
    kind: Kind = "light"

    def run(self, channel: Channel) -> Any:
        from auditor.planning.discovery import discover

        try:
            return discover(self.root, channel.progress)
        except (Unavailable, Unreadable) as error:
            return str(error)


@dataclass(frozen=True)
class DialectTask:
    root: str
    shards: tuple[Shard, ...]
    options: ReadOptions
    thorough: bool = False
    kind: Kind = "light"

    def run(self, channel: Channel) -> Dialect:
        from auditor.formats.csv.split_dialect import DialectGuess

        guess = DialectGuess(tree_at(self.root), self.shards, self.options, channel.progress)
        return guess.dialect(thorough=self.thorough)


class Sampled(NamedTuple):
    decoding: Decoding | None
    records: int
    unreadable: str | None = None  # why a shard gave none, if the storage is to blame


@dataclass(frozen=True)
class SampleTask:
    """Looks at the first records of some shards, to see what they hold."""

    root: str
    shards: tuple[Shard, ...]
    options: ReadOptions
    kind: Kind = "light"

    def run(self, channel: Channel) -> Sampled:
        channel.preparing()
        from auditor.records.inference import infer

        channel.progress(0)
        tree, blocks = tree_at(self.root), list[Block]()
        for shard in self.shards:
            reading = Reading(
                tree,
                shard,
                replace(self.options, records=True, sampling=True, batch_size=16),
                lambda _: channel.progress(0),
            )
            with closing(read(reading)) as each:
                block = next(each, None)
            if block:
                blocks.append(block)
            elif unread := reading.unread():
                return Sampled(None, 0, fact_of(unread[0]).removesuffix("."))
        return Sampled(infer(blocks), sum(map(len, blocks)))


@dataclass(frozen=True)
class Hashing:
    """Where each shard's record hashes go, and what they are made of."""

    paths: tuple[str, ...]
    by: tuple[str, ...]
    opaque: bool


@dataclass(frozen=True)
class ReadTask:
    """Reads shards to their end. With a decoding, their records also go through tf.data."""

    root: str
    shards: tuple[Shard, ...]
    options: ReadOptions
    decoding: Decoding | None = None
    hashing: Hashing | None = None

    @property
    def kind(self) -> Kind:
        return "tensorflow" if self.decoding else "light"

    def run(self, channel: Channel) -> list[Observation]:
        options = replace(self.options, records=bool(self.decoding or self.hashing))
        readings = self._readings(options, channel.progress)
        if self.decoding is None:
            for _ in self._blocks(readings):
                pass
            return [reading.observation() for reading in readings]
        from auditor.pipeline.shards import pipeline_for

        channel.preparing()
        pipeline = pipeline_for(self.decoding)
        channel.progress(0)
        pipeline.run(self._blocks(readings))
        return [pipeline.observation(reading) for reading in readings]

    def _readings(self, options: ReadOptions, progress: Progress) -> list[Reading]:
        tree = tree_at(self.root)
        return [Reading(tree, shard, options, progress) for shard in self.shards]

    def _blocks(self, readings: list[Reading]) -> Iterator[tuple[Reading, Block]]:
        for index, reading in enumerate(readings):
            blocks: Iterator[Block] = read(reading)
            if self.hashing:
                from auditor.checks.duplicates import spilled

                blocks = spilled(blocks, reading.shard, self.hashing.paths[index], self.hashing.by, self.hashing.opaque)
            yield from ((reading, block) for block in blocks)


@dataclass(frozen=True)
class RepeatsTask:
    spills: tuple[Spill, ...]
    folder: str
    kind: Kind = "light"

    def run(self, channel: Channel) -> Repeats:
        from auditor.checks.duplicates import find_repeats

        return find_repeats(self.spills, self.folder, channel.progress)


@dataclass(frozen=True)
class FactoryTask:
    """One input pipeline of one split."""

    feed: InputPipeline
    kind: Kind = "factory"

    def run(self, channel: Channel) -> Observation:
        from auditor.pipeline.factory import observe

        return observe(self.feed, channel.progress)
