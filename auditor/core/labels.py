"""What labels say, and what was measured of the media that they describe. The judge holds one against the other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.core.finding import Finding


class Measure(NamedTuple):
    """Of one media file. What is not known is 0."""

    width: int = 0
    height: int = 0
    turned: bool = False  # its EXIF orientation swaps the sides
    seconds: float = 0.0
    fps: float = 0.0


class StatedSize(NamedTuple):
    """`place` says where in `file`, as in "image 7". Without sides, `file` is a mask, and its own size is meant."""

    file: str
    place: str
    media: str
    split: str | None
    width: int | None = None
    height: int | None = None


class StatedLength(NamedTuple):
    """The recording lasts until `seconds`, give or take `slack`."""

    file: str
    place: str
    media: str
    split: str | None
    seconds: float
    slack: float
    fps: float = 0.0  # of a video whose every frame is meant, so a shorter one has lost some


class Absent(NamedTuple):
    """A file that a row of a listing names."""

    file: str
    place: str
    media: str


@dataclass(frozen=True)
class Labels:
    """What some label files say."""

    sizes: tuple[StatedSize, ...] = ()
    lengths: tuple[StatedLength, ...] = ()
    absent: tuple[Absent, ...] = ()
    class_lists: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by file; an item reads "3: dog"
    counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # such as boxes, by class; "" for no class
    labelled: int | None = None  # images that have a box, where the others are backgrounds
    blemishes: Mapping[str, Finding] = field(default_factory=dict)  # the first of each kind, with their count


@dataclass(frozen=True)
class LabelMemory:
    """What a baseline keeps of labels."""

    class_lists: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
