"""Which files an entry covers, judged by name alone. A baseline keeps the file selection it was made with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from auditor.core import side_files
from auditor.core.globs import anywhere, fixed_start, matcher
from auditor.core.spec import DatasetSpec
from auditor.core.vocabulary import BYTES_ONLY

ALL_SUBFOLDERS = "/*/**"
"""What an entry ignores that has only the loose files beside other datasets."""


@dataclass(frozen=True)
class FileSelection:
    format: str | None = None  # as the entry states it
    splits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # patterns by declared split
    guard: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    scratch_as_data: tuple[str, ...] = ()  # `logs` and `scripts`, where they are most of the dataset

    @classmethod
    def of(cls, spec: DatasetSpec) -> "FileSelection":
        splits = {name: split.files for name, split in spec.declared_splits().items()}
        return cls(spec.format, splits, spec.guard, spec.ignore)

    @cached_property
    def closed(self) -> bool:
        """True if every split names its files, so the path may hold other datasets too."""
        return bool(self.splits) and all(self.splits.values())

    @cached_property
    def patterns(self) -> tuple[str, ...]:
        return tuple(pattern for patterns in self.splits.values() for pattern in patterns)

    @cached_property
    def _spelled_out(self) -> frozenset[str]:
        return frozenset(each.removeprefix("./").lstrip("/") for each in (*self.patterns, *(self.guard or ())))

    def excludes(self, name: str) -> bool:
        """True if the entry's own `ignore` matches the name."""
        return bool(self.ignore and anywhere(self.ignore).fullmatch(name))

    def _asks_for(self, name: str, mark: str) -> bool:
        """True if a pattern matches the name and contains `mark`, the part that would otherwise get it ignored."""
        mark = ".".join(mark.split(".")[:2])  # `*.log.*` asks for `.log.1`
        in_splits, guarded = ([each for each in group if mark in each] for group in (self.patterns, self.guard or ()))
        return bool(matcher(tuple(in_splits)).fullmatch(name) or anywhere(tuple(guarded)).fullmatch(name))

    def is_side_file(self, name: str) -> bool:
        if name in self._spelled_out:
            return False
        if folder := side_files.working_folder(name):
            return side_files.is_side_file(name) or not self._asks_for(name, folder)
        return side_files.is_side_file(name)

    def is_scratch(self, name: str) -> bool:
        mark = None if self.format == BYTES_ONLY else side_files.scratch_mark(name)
        if mark is None or side_files.kind_of_scratch(mark) in self.scratch_as_data:
            return False
        return not self._asks_for(name, mark)

    def ignores(self, name: str) -> bool:
        if self.excludes(name):
            return True
        return not side_files.is_plain(name) and (self.is_side_file(name) or self.is_scratch(name))

    def guards(self, name: str) -> bool:
        """Whether the baseline covers a file that is not ignored and holds no records."""
        if self.patterns and matcher(self.patterns).fullmatch(name):
            return True
        return not self.closed if self.guard is None else bool(anywhere(self.guard).fullmatch(name))

    def takes(self, name: str, *, as_data: bool) -> bool:
        return not self.ignores(name) and (self.guards(name) or (as_data and not self.closed))

    def may_take_from(self, folder: str) -> bool:
        """Whether an unreadable folder might hold selected files."""
        inside = f"{folder}/"
        named = any(fixed_start(each).startswith(inside) for each in self.patterns)
        if self.excludes(folder) or (self.ignores(f"{inside}file") and not named):
            return False
        if not self.closed or self.guard:
            return True
        return named or any(_may_cross(each, inside) for each in self.patterns)


def _may_cross(pattern: str, inside: str) -> bool:
    start = fixed_start(pattern)
    literal = start == pattern.removeprefix("./")
    deep_enough = "**" in pattern or pattern.removeprefix("./").count("/") >= inside.count("/")
    return inside.startswith(f"{start.rstrip('/')}/") if literal else inside.startswith(start) and deep_enough
