"""What labels state, and what was measured of their media. The rules compare the two."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.core.finding import Finding

MASKS = "masks"  # as the `context` of a shard of images
MOST_MASK_VALUES = 64
IGNORED = (255, 65535)  # in a mask, the pixels that have no class


class Measure(NamedTuple):
    """The size and length of one media file. Unknown values are 0."""

    width: int = 0
    height: int = 0
    turned: bool = False  # its EXIF orientation swaps the sides
    seconds: float = 0.0
    fps: float = 0.0
    depth: int = 0  # of a volume
    placement: Sequence[float] = ()  # of a volume: the three rows of the matrix that takes voxels to space
    values: Sequence[float] | None = None  # all that a mask holds, or none if it has too many. A colour is below 0
    series: str = ""  # of a slice: a digest that the slices of one stack share
    position: float = 0.0  # of a slice: along its stack, from an arbitrary origin
    lengths: Sequence[int] = ()  # the lines of a text, or the first and last axis of an array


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


class Masks(NamedTuple):
    """Masks of one kind, and the values that `file` allows in them, if there is one."""

    splits: Mapping[str, str | None]  # of each mask
    file: str | None = None
    allowed: Sequence[int] = ()
    is_promised: bool = False  # or else the list may be of something else


class Link(NamedTuple):
    """How a file's name gives its partner's. A name that ends with a slash is that of a folder of frames."""

    endings: tuple[str, str]  # what follows the stem that they share
    folders: tuple[str, str] = ("", "")  # in which their paths differ, if they do

    def reversed(self) -> "Link":
        return Link(self.endings[::-1], self.folders[::-1])

    def partner_of(self, name: str) -> str | None:
        (own, other), (here, there) = self
        if not name.endswith(own) or (len(other) > len(own) and name.endswith(other) and not here):
            return None
        if not here:
            return name[: -len(own)] + other
        above, found, below = f"/{name[: -len(own)]}".rpartition(f"/{here}/")
        return f"{above}/{there}/{below}{other}"[1:] if found else None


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
    masks: list[Masks] = field(default_factory=list)
    sizes_are_guessed: bool = False  # nothing says that a mask has its image's size
    smallest_side: int = 0  # of an image that the trainer takes
    links: list[Link] = field(default_factory=list)
    absent: list[Absent] = field(default_factory=list)
    class_lists: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by file; an item reads "3: dog"
    counts: dict[str, dict[str, int]] = field(default_factory=dict)  # such as boxes, by class; "" for no class
    labelled: int | None = None  # images that have a box, where the others are backgrounds
    blemishes: dict[str, Finding] = field(default_factory=dict)  # the first of each kind, with their count


def numbered_classes(file: str | None, classes: Iterable[str] | None) -> dict[str, tuple[str, ...]]:
    """The `class_lists` of a file that names classes in the order of their numbers."""
    return {file: tuple(f"{at}: {name}" for at, name in enumerate(classes))} if file and classes else {}
