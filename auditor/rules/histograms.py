"""Makes, merges and compares sketches. The order in which they are merged makes no difference."""

import base64
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from auditor.core.sketch import Categories, Numbers, Sketch, Sketches

_MOST_BUCKETS = 128
_MOST_CATEGORIES = 50
_MANY_TIMES = 20
_SIGN = np.uint64(1 << 63)


class Histogram(NamedTuple):
    """Counts by bucket. `keys` are sorted integers that encode floats and keep their order."""

    keys: Any
    counts: Any
    shift: int

    @classmethod
    def of(cls, finite: Any, weight: int, least_shift: int = 0) -> "Histogram":
        values = np.add(finite, 0.0, dtype=np.float64)  # which makes -0.0 plain zero
        values.sort()
        keys, negative = values.view(np.uint64), values.searchsorted(0)
        np.invert(keys[:negative], out=keys[:negative])
        keys[negative:] |= _SIGN
        exact = cls(keys, np.full(len(keys), weight), 0)
        return (exact.coarsened(least_shift) if least_shift else exact).fitted()

    def fitted(self) -> "Histogram":
        """Returns the finest histogram that fits the limit on buckets."""
        steps = self.keys[1:] ^ self.keys[:-1]
        widest_left_out = np.partition(steps, -_MOST_BUCKETS)[-_MOST_BUCKETS] if len(steps) >= _MOST_BUCKETS else 0
        return self.coarsened(self.shift + int(widest_left_out).bit_length())

    def coarsened(self, shift: int) -> "Histogram":
        keys = self.keys >> np.uint64(shift - self.shift)
        starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        return Histogram(keys[starts], np.add.reduceat(self.counts, starts), shift)

    def value_at(self, share: float) -> float:
        """The middle of the bucket that has this share of the values below it."""
        key = int(self.keys[np.searchsorted(np.cumsum(self.counts), share * self.counts.sum())])
        key = key << self.shift | (1 << self.shift) >> 1
        return float(np.uint64(key ^ (int(_SIGN) if key & int(_SIGN) else (1 << 64) - 1)).view(np.float64))

    def packed(self, squares: int, *, ascending: bool = False) -> Numbers:
        steps = np.concatenate([self.keys[:1], np.diff(self.keys), self.counts.astype(np.uint64)]).astype("<u8")
        by_byte = steps.view(np.uint8).reshape(-1, 8).T.tobytes()  # most of them are zero
        text = base64.b64encode(zlib.compress(by_byte, 1)).decode()
        return Numbers(int(self.counts.sum()), self.shift, text, squares, ascending)


@lru_cache(maxsize=64)  # a partition is compared with several others
def unpacked(numbers: Numbers) -> Histogram:
    by_byte = np.frombuffer(zlib.decompress(base64.b64decode(numbers.packed)), np.uint8)
    steps, counts = by_byte.reshape(8, -1).T.copy().view("<u8").reshape(2, -1)
    return Histogram(steps.cumsum(), counts.astype(np.int64), numbers.shift)


def joined(histograms: Sequence[Histogram]) -> Histogram:
    if len(histograms) == 1:
        return histograms[0]
    shift = max(each.shift for each in histograms)
    keys = np.concatenate([each.keys >> np.uint64(shift - each.shift) for each in histograms])
    order = np.argsort(keys)
    return Histogram(keys[order], np.concatenate([each.counts for each in histograms])[order], shift).fitted()


def commonest(counts: Mapping[str, int], total: int, slack: int = 0) -> Categories:
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    cut = ranked[_MOST_CATEGORIES][1] if len(ranked) > _MOST_CATEGORIES else 0
    return Categories(total, {value: count for value, count in ranked if count > cut}, slack + cut)


def _merged(sketches: Sequence[Sketch]) -> Sketch:
    numbers, categories = [each.numbers for each in sketches if each.numbers], None
    if parts := [each.categories for each in sketches if each.categories]:
        counts = Counter[str]()
        for each in parts:
            counts.update(each.common)
        categories = commonest(counts, sum(each.count for each in parts), sum(each.slack for each in parts))
    squares = sum(each.squares for each in numbers)
    ascending = 2 * sum(each.count for each in numbers if each.ascending) > sum(each.count for each in numbers)
    return Sketch(
        sum(each.records for each in sketches),
        sum(each.filled for each in sketches),
        sum(each.absent for each in sketches),
        sum(each.not_finite for each in sketches),
        joined(list(map(unpacked, numbers))).packed(squares, ascending=ascending) if numbers else None,
        categories,
        sketches[0].feature,
    )


def merged(shards: Iterable[Sketches]) -> dict[str, Sketch]:
    by_name = defaultdict(list)
    for sketches in shards:
        for name, sketch in sketches.items():
            by_name[name].append(sketch)
    return {name: own[0] if len(own) == 1 else _merged(own) for name, own in by_name.items()}


def cumulative_distance(one: Numbers, other: Numbers) -> float:
    """The Kolmogorov-Smirnov distance at bucket edges, which never exceeds that of the samples."""
    left, right = (unpacked(each).coarsened(max(one.shift, other.shift)) for each in (one, other))
    edges = np.union1d(left.keys, right.keys)
    below = [
        np.concatenate([[0], side.counts.cumsum()])[np.searchsorted(side.keys, edges, "right")] / side.counts.sum()
        for side in (left, right)
    ]
    return float(np.abs(below[0] - below[1]).max())


def share_gone(before: Categories, after: Categories) -> float:
    """The share of earlier values that should have appeared many times in `after`, but did not appear."""
    least = (_MANY_TIMES + 4 * after.slack) * before.count / after.count
    gone = (count for value, count in before.common.items() if value not in after.common)
    return sum(count for count in gone if count >= max(least, _MANY_TIMES)) / before.count


def category_distance(one: Categories, other: Categories) -> tuple[float, str | None]:
    """The largest certain difference in a category's share, and that category."""
    differences = (
        (count / side.count - (rest.common.get(value, 0) + rest.slack) / rest.count, value)
        for side, rest in ((other, one), (one, other))
        for value, count in side.common.items()
    )
    distance, value = max(differences, key=lambda pair: pair[0], default=(0.0, None))
    return max(0.0, distance), value
