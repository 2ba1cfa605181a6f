"""Finds perceptual hashes that differ in few bits, without comparing all pairs.

Two such hashes agree in some piece, or nearly. So each piece is looked up as it is, and with each of its bits flipped.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from auditor.decode.checks.hashes import Hashes
from auditor.readers.records.columns import Values
from auditor.storage.tree import Progress, unwatched

_BITS = 128
MOST_BITS = 15  # that differ
NONE = -1
_PAIRS_AT_ONCE = 1 << 15
_FEW = 100_000  # known hashes. With more, too many share each 16-bit piece


def _pieces(hashes: Hashes, width: int) -> Iterator[Values]:
    """Cuts hashes into pieces. Eight of 16 bits find every pair; six of 21 find all within 11 bits, and most others."""
    for half in (0, 1):
        for shift in range(0, 65 - width, width):
            yield (hashes[:, half] >> shift & (1 << width) - 1).astype(np.int32)


class _Index:
    """The known hashes, sorted by one piece."""

    def __init__(self, known: Hashes, pieces: Values, width: int) -> None:
        self._order = np.argsort(pieces, kind="stable")
        self._known = known[self._order]
        self._starts = np.bincount(pieces + 1, minlength=(1 << width) + 1).cumsum(dtype=np.int32)

    def search(self, hashes: Hashes, pieces: Values, before: Values, found: Values) -> Iterator[None]:
        """Fills in `found` from the known hashes that share the piece. Yields only to report progress.

        A hash drops out once it has a match, so a thousand copies of one image cost no more than a thousand others.
        """
        starts, ends = self._starts.take(pieces), self._starts[1:].take(pieces)
        at = np.flatnonzero((found == NONE) & (starts < ends))
        first, last = starts[at], ends[at] - 1
        while len(at):
            step = max(1, min(_PAIRS_AT_ONCE // len(at), int((last - first).max()) + 1))
            places = np.minimum(first[:, None] + np.arange(step), last[:, None])
            bits = np.bitwise_count(self._known.take(places, axis=0) ^ hashes.take(at, axis=0)[:, None])
            rows, columns = np.nonzero(bits[..., 0] + bits[..., 1] <= MOST_BITS)
            indices = self._order[places[rows, columns]]
            is_earlier = indices < before[at[rows]]
            found[at[rows[is_earlier]]] = indices[is_earlier]
            goes_on = first + step <= last
            goes_on[rows] = False  # if its match was not an earlier one, neither are those that follow
            at, first, last = at[goes_on], first[goes_on] + step, last[goes_on]
            yield


def scores(ours: Hashes, theirs: Hashes) -> Values:
    """The share of the bits that are equal."""
    share: Values = (1 - np.bitwise_count(ours ^ theirs).sum(axis=-1) / _BITS).round(3)
    return share


def _width(known: Hashes) -> int:
    return 16 if len(known) <= _FEW else 21


def _indexes(known: Hashes) -> Iterator[_Index]:
    return (_Index(known, pieces, _width(known)) for pieces in _pieces(known, _width(known)))


def _found(indexes: Iterable[_Index], width: int, asking: Hashes, before: Values, progress: Progress) -> Values:
    found = np.full(len(asking), NONE)
    for index, ours in zip(indexes, _pieces(asking, width), strict=True):
        rows = np.argsort(ours)  # sorted, for CPU cache locality
        hashes, pieces, limits, own = asking[rows], ours[rows], before[rows], found[rows]
        for flip in (0, *(1 << bit for bit in range(width))):
            for _ in index.search(hashes, pieces ^ flip, limits, own):
                progress(0)
        found[rows] = own
    return found


def matches(known: Hashes, sought: Hashes | None, progress: Progress) -> Values:
    """For each sought hash, the index of a similar known one, or NONE. Without `sought`, matches earlier known ones."""
    before = np.arange(len(known)) if sought is None else np.full(len(sought), len(known))
    return _found(_indexes(known), _width(known), known if sought is None else sought, before, progress)


class Gallery:
    """Known hashes that are asked about again and again."""

    def __init__(self, known: Hashes) -> None:
        self._known, self._indexes = known, list(_indexes(known)) if len(known) else []

    def every_match(self, sought: Hashes) -> Iterator[tuple[int, int, float]]:
        """Yields the index of a sought hash, that of a similar known one, and their score."""
        if not (self._indexes and len(sought)):
            return
        found = _found(self._indexes, _width(self._known), sought, np.full(len(sought), len(self._known)), unwatched)
        for at in np.flatnonzero(found != NONE).tolist():
            alike = np.flatnonzero(np.bitwise_count(self._known ^ sought[at]).sum(axis=1) <= MOST_BITS)
            for known, score in zip(alike.tolist(), scores(self._known[alike], sought[at]).tolist(), strict=True):
                yield at, known, score
