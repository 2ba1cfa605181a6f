"""Which records a finding is about, in little room however many they are."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat

from auditor.core.limits import MAX_BAD_RECORDS


@dataclass(frozen=True, slots=True)
class Places:
    """Records of one file. With neither numbers nor keys, it is the whole file."""

    file: str | None
    numbers: str = ""  # such as "3,7-9"
    keys: tuple[str, ...] = ()  # their names: one for each number, if there are any

    @classmethod
    def of(cls, file: str | None, number: int | None, key: str | None = None) -> "Places":
        return cls(file, "" if number is None else str(number), (key,) if key else ())

    def ranges(self) -> Iterator[range]:
        for part in filter(None, self.numbers.split(",")):
            first, _, last = part.partition("-")
            yield range(int(first), int(last or first) + 1)

    def each(self) -> Iterator[tuple[int | None, str | None]]:
        """Each record's number and key."""
        if not self.numbers:
            return zip(repeat(None), self.keys or [None])
        return zip(chain.from_iterable(self.ranges()), self.keys or repeat(None), strict=False)

    @property
    def weight(self) -> int:
        return len(self.keys) or self.numbers.count(",") + 1


ELSEWHERE = Places(None)
"""Stands for records whose places were not kept."""


class PlaceLog:
    """Joins the places of each file, up to a limit."""

    def __init__(self) -> None:
        self._parts = defaultdict[tuple[str | None, bool, bool], tuple[list[str], list[str]]](lambda: ([], []))
        self._room = MAX_BAD_RECORDS

    def add(self, new: Iterable[Places]) -> None:
        for each in new:
            each = each if self._room > 0 else ELSEWHERE
            self._room -= each.weight
            numbers, keys = self._parts[each.file, bool(each.numbers), bool(each.keys)]
            if each.numbers:
                numbers.append(each.numbers)
            keys += each.keys

    def places(self) -> tuple[Places, ...]:
        return tuple(
            Places(file, ",".join(numbers), tuple(keys)) for (file, *_), (numbers, keys) in self._parts.items()
        )
