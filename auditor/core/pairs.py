"""Pairs of records that match, in little room however many they are."""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

from auditor.core.limits import MAX_PAIRS
from auditor.core.places import ELSEWHERE, Places

_IN_A_PIECE = 10_000
TOO_MANY_PAIRS = f"There are more than the {MAX_PAIRS:,} pairs that can be listed."


class Pair(NamedTuple):
    """A record, and the one that it repeats. `holdout` names the other one's dataset, unless that is the same."""

    split: str | None
    file: str
    record: int | None
    holdout: str | None
    other_file: str
    other_record: int | None
    score: float  # 1 for equal content
    field: str | None = None  # of a held-out record, that was found


@dataclass(frozen=True)
class Pairs:
    pieces: tuple[str, ...] = ()
    incomplete: str | None = None  # why there may be more

    @classmethod
    def of(cls, pairs: Iterable[Iterable[object]], *, are_all: bool = True) -> Self:
        remaining, pieces = iter(pairs), []
        while piece := list(islice(remaining, _IN_A_PIECE)):
            pieces.append(base64.b64encode(zlib.compress(json.dumps(piece).encode(), 1)).decode())
        return cls(tuple(pieces), None if are_all else TOO_MANY_PAIRS)

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(self.pieces + other.pieces, self.incomplete or other.incomplete)

    def __iter__(self) -> Iterator[Pair]:
        for piece in self.pieces:
            yield from (Pair(*each) for each in json.loads(zlib.decompress(base64.b64decode(piece))))


def places_of_pairs(pairs: Iterable[Pair], *, are_all: bool) -> tuple[Places, ...]:
    """Of the first record in each pair."""
    by_file = defaultdict[str, set[int | None]](set)
    for each in pairs:
        by_file[each.file].add(each.record)
    numbers = {file: sorted(each for each in own if each is not None) for file, own in by_file.items()}
    return (*(Places(file, ",".join(map(str, own))) for file, own in numbers.items()), *[ELSEWHERE] * (not are_all))


def place_text(file: str, record: int | None) -> str:
    return file if record is None else f"{file} record {record}"
