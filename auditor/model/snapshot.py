"""A dataset's files at one moment. A baseline is a snapshot that later runs are held against."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

DIGEST = "blake3"


class FileState(NamedTuple):
    name: str
    size: int
    mtime_ns: int
    digest: str | None = None
    records: int | None = None


@dataclass(frozen=True)
class SplitSnapshot:
    files: tuple[FileState, ...]
    found: int | None = None
    classes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Snapshot:
    splits: Mapping[str, SplitSnapshot] = field(default_factory=dict)
    metadata: tuple[FileState, ...] = ()

    def files(self) -> dict[str, FileState]:
        groups = (self.metadata, *(split.files for split in self.splits.values()))
        return {state.name: state for group in groups for state in group}

    def same_listing(self, other: "Snapshot") -> bool:
        return not self.listing_changes(other)

    def listing_changes(self, other: "Snapshot") -> list[str]:
        """The names whose presence, size or time differs, and the class folders that came or went."""
        mine, theirs = ({state[:3] for state in side.files().values()} for side in (self, other))
        my_classes, their_classes = (
            {f"{name}: {label}/" for name, split in side.splits.items() for label in split.classes}
            for side in (self, other)
        )
        return sorted({name for name, _, _ in mine ^ theirs} | (my_classes ^ their_classes))
