"""Whether the ranks of one split get the same records."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pyroaring import BitMap64

from auditor.decode.factories.parts import Part

_MOST_HASHED = 200_000  # records of a rank


@dataclass
class Seen:
    """Numbers that stand for records, and how many were added, repeats included."""

    distinct: BitMap64 = field(default_factory=BitMap64)
    count: int = 0

    def add(self, numbers: Sequence[int]) -> None:
        self.distinct.update(numbers)
        self.count += len(numbers)

    @property
    def repeats(self) -> int:
        return self.count - len(self.distinct)

    def join(self, other: "Seen") -> int:
        """Returns how many of the other's were here already."""
        shared = self.distinct.intersection_cardinality(other.distinct)
        self.distinct |= other.distinct
        return shared


@dataclass
class Shares:
    """The records of one rank, or of all before it: by their indices, and by their contents."""

    indices: Seen = field(default_factory=Seen)
    contents: Seen = field(default_factory=Seen)

    def add_contents(self, parts: Iterable[Part], rows: int) -> None:
        """Only where all of each record is known, or records that differ would look alike."""
        if self.contents.count >= _MOST_HASHED:
            return
        hashes = [0] * rows
        for part in parts:
            if part.covered or any(each.is_summed_up for each in part.numbers):
                return
            for each in part.numbers:
                for row, values in zip(each.rows.tolist(), each.values, strict=True):
                    hashes[row] = hash((hashes[row], values.tobytes()))
            for row, cell in zip(part.rows, part.cells, strict=True):
                hashes[row] = hash((hashes[row], cell if isinstance(cell, str | bytes) else repr(cell)))
        self.contents.add([each % (1 << 64) for each in hashes])
