"""Finds perceptual hashes that differ in few bits, without comparing all pairs.

Two such hashes agree in some piece, or nearly. So each piece is looked up as it is, and with each of its bits flipped.
"""

from collections.abc import Iterator

import numpy as np

from auditor.checks.hashes import Hashes
from auditor.records.columns import Values
from auditor.storage.tree import Progress

MOST_BITS = 15  # of 128
NONE = -1
_FEW = 100_000  # beyond these, pieces of 16 bits are shared by too many


def _pieces(hashes: Hashes, width: int) -> Iterator[Values]:
    """Eight of 16 bits find every pair. Six of 21 find all that differ in 11 bits, and most of the others."""
    for half in (0, 1):
        for shift in range(0, 65 - width, width):
            yield (hashes[:, half] >> shift & (1 << width) - 1).astype(np.int32)


def matches(known: Hashes, sought: Hashes | None, progress: Progress) -> Values:
    """For each sought hash, the index of a known one like it, or NONE. Without `sought`, of an earlier one."""
    asking = known if sought is None else sought
    found, width = np.full(len(asking), NONE), 16 if len(known) <= _FEW else 21
    before = np.arange(len(asking)) if sought is None else np.full(len(asking), len(known))
    for theirs, ours in zip(_pieces(known, width), _pieces(asking, width), strict=True):
        order = np.argsort(theirs, kind="stable")
        keys, indices, candidates = np.append(theirs[order], NONE), np.append(order, 0), known[order]
        rows = np.argsort(ours)
        pieces, own, limits = ours[rows], asking[rows], before[rows]
        for flip in (0, *(1 << bit for bit in range(width))):
            # Whatever has a match drops out, so a thousand copies of one image cost no more than a thousand others.
            at = np.flatnonzero(found[rows] == NONE)
            place = np.searchsorted(keys[:-1], pieces[at] ^ flip)
            while len(at):
                progress(0)
                more = (keys[place] == pieces[at] ^ flip) & (indices[place] < limits[at])
                at, place = at[more], place[more]
                bits = np.bitwise_count(candidates.take(place, axis=0) ^ own.take(at, axis=0))
                alike = bits[:, 0] + bits[:, 1] <= MOST_BITS
                found[rows[at[alike]]] = indices[place[alike]]
                at, place = at[~alike], place[~alike] + 1
    return found
