"""What labels state, and what was measured of their media. The rules compare the two."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.core.finding import Finding


class Measure(NamedTuple):
    """The size and length of one media file. Unknown values are 0."""

    width: int = 0
    height: int = 0
    turned: bool = False  # its EXIF orientation swaps the sides
    seconds: float = 0.0
    fps: float = 0.0
    depth: int = 0  # of a volume
    placement: Sequence[float] = ()  # of a volume: the three rows of the matrix that takes voxels to space
    values: Sequence[float] = ()  # all that a volume holds, if they are as few as in a mask
    series: str = ""  # of a slice: a digest that the slices of one stack share
    position: float = 0.0  # of a slice: along its stack, from an arbitrary origin


class StatedSize(NamedTuple):
    """A size stated at `place` in `file`, such as "image 7". With no width, `file` is a mask whose size counts."""

    file: str
    place: str
    media: str
    split: str | None
    width: int | None = None
    height: int | None = None


class StatedLength(NamedTuple):
    """A label's claim that a recording lasts until `seconds`, give or take `slack`."""

    file: str
    place: str
    media: str
    split: str | None
    seconds: float
    slack: float
    fps: float = 0.0  # set if every frame of the video is labelled, so a shorter video has lost frames


class MaskValues(NamedTuple):
    """The values that `file` allows in some masks."""

    file: str
    masks: Mapping[str, str]  # each with its split
    allowed: Sequence[int]


class Absent(NamedTuple):
    """A missing file that a row of a listing names."""

    file: str
    place: str
    media: str


@dataclass
class Labels:
    """What some label files say."""

    sizes: list[StatedSize] = field(default_factory=list)
    lengths: list[StatedLength] = field(default_factory=list)
    mask_values: list[MaskValues] = field(default_factory=list)
    absent: list[Absent] = field(default_factory=list)
    class_lists: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by file; an item reads "3: dog"
    counts: dict[str, dict[str, int]] = field(default_factory=dict)  # such as boxes, by class; "" for no class
    labelled: int | None = None  # images that have a box, where the others are backgrounds
    blemishes: dict[str, Finding] = field(default_factory=dict)  # the first of each kind, with their count


def numbered_classes(file: str | None, classes: Iterable[str] | None) -> dict[str, tuple[str, ...]]:
    """The `class_lists` of a file that names classes in the order of their numbers."""
    return {file: tuple(f"{at}: {name}" for at, name in enumerate(classes))} if file and classes else {}
