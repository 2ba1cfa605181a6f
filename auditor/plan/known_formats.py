"""Looks up file types and layouts, built in or from plug-ins."""

from collections.abc import Collection, Generator, Sequence
from functools import cache
from typing import Protocol

from auditor.core.damage import Damage
from auditor.core.finding import fact_of
from auditor.core.plan import Shard
from auditor.core.read_options import ReadOptions
from auditor.core.vocabulary import BYTES_ONLY
from auditor.plan.layout import Format, Layout
from auditor.readers.file_types import CheckedType, FileType, FileTypes
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block
from auditor.storage.tree import Progress, Tree, unwatched


class Plugins(Protocol):
    def names(self) -> Collection[str]: ...

    def named(self, name: str) -> Format: ...

    def every(self) -> Sequence[Format]: ...


class KnownFormats:
    """Loads plug-ins only when needed, so that an entry with a built-in `format` never waits for one."""

    def __init__(
        self, built_in: Sequence[FileType], layouts: Sequence[Layout], plugins: Plugins, others: Sequence[FileType]
    ) -> None:
        """The `others` are types and readers that are no formats."""
        self._others, self._layouts = others, {each.name: each for each in layouts}
        self.built_in = {each.name: each for each in built_in}
        self._by_name = {each.name: each for each in (*built_in, *others) if not isinstance(each, CheckedType)}
        self.plugins = plugins
        self._file_types = cache(FileTypes)

    def named(self, name: str) -> FileType:
        return self._by_name.get(name) or self.plugins.named(name)

    def layout(self, name: str) -> Layout:
        if isinstance(own := self._layouts.get(name) or self.named(name), Layout):
            return own
        (plain := Layout()).name = name
        return plain

    def layouts(self, stated: str | None = None) -> list[Layout]:
        return [self.layout(each.name) for each in self.candidates(stated)]

    def candidates(self, stated: str | None = None) -> tuple[FileType, ...]:
        """The built-in types, plus the stated plug-in, or all plug-ins if no format is stated."""
        if stated is None:
            return (*self.built_in.values(), *self.plugins.every())
        return tuple((self.built_in | {stated: self.named(stated)}).values())

    def file_types(self, stated: str | None = None) -> FileTypes:
        """A plug-in that is stated comes first, so it gets the files that a built-in format would take."""
        in_turn = sorted(self.candidates(stated), key=lambda each: not (each.is_plugin and each.name == stated))
        return self._file_types((*in_turn, *(each for each in self._others if isinstance(each, CheckedType))))

    def reading(self, tree: Tree, shard: Shard, options: ReadOptions, progress: Progress = unwatched) -> Reading:
        describe = self.file_types(BYTES_ONLY if shard.reader in self._by_name else shard.reader).describe
        return Reading(tree, shard, options, progress, self.named(shard.reader).traits, describe)

    def read(self, reading: Reading) -> Generator[Block, None, None]:
        reader = self.named(reading.shard.reader)
        if not reader.loaded and (problem := reader.problem()):  # on a worker of a cluster
            damage = Damage(problem.code, f"was not checked. {fact_of(problem)}", problem.advice)
            reading.damaged(reading.shard.name, damage)
        else:
            yield from reader.read(reading)
