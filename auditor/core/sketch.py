"""How a feature's values are distributed, in a few hundred bytes. Each record adds one value."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Numbers:
    """A histogram. A bucket holds the floats that differ only in their last `shift` bits."""

    count: int
    shift: int
    packed: str
    squares: int  # the sum of the squared weights, where one value stands for several
    ascending: bool = False  # whole numbers that only ever rise, as a counter does

    @property
    def worth(self) -> float:
        """The size of a plain sample that is as precise."""
        return self.count**2 / self.squares


@dataclass(frozen=True, slots=True)
class Categories:
    """The commonest values. Any value's true count may exceed that in `common` by up to `slack`."""

    count: int
    common: Mapping[str, int]
    slack: int = 0


@dataclass(frozen=True, slots=True)
class Sketch:
    """One feature's distribution. A sketch of media sizes names the `feature` that it belongs to."""

    records: int = 0
    filled: int = 0  # records whose value is not null, NaN or empty
    absent: int = 0  # records with no value, or with a null inside a list
    not_finite: int = 0  # counts values, not records
    numbers: Numbers | None = None
    categories: Categories | None = None
    feature: str | None = None

    @property
    def blank_share(self) -> float:
        return 1 - self.filled / self.records if self.records else 0.0


Sketches = Mapping[str, Sketch]
