"""Counts the records of batches whose form only their collate function knows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

Axis = tuple[str, int]  # a part's name, and which of its dimensions
_NEARLY_ALWAYS = 0.7


@dataclass
class _Lengths:
    total: int = 0
    longest: int = 0
    last: int = 0
    seen: int = 0
    as_asked: int = 0
    is_too_long: bool = False


class Tally:
    """A pass shows which axis runs over records. One batch does not: it may hold boxes, or have time first."""

    def __init__(self) -> None:
        self._axes = defaultdict[Axis, _Lengths](_Lengths)
        self._batches = self._asked = 0

    def add(self, lengths: Mapping[Axis, int], asked: int | None) -> None:
        if lengths:
            self._batches, self._asked = self._batches + 1, self._asked + (asked or 0)
        for axis, length in lengths.items():
            own = self._axes[axis]
            own.total, own.seen, own.last = own.total + length, own.seen + 1, length
            own.longest = max(own.longest, length)
            own.as_asked += length == asked
            own.is_too_long |= asked is not None and length > asked

    def records(self) -> int | None:
        """None if no axis stands out."""
        axes = {axis: own for axis, own in self._axes.items() if own.seen == self._batches and not own.is_too_long}
        if self._asked:
            if {own.longest for axis, own in self._axes.items() if not (axis[1] or axis[0].endswith("[]"))} == {1}:
                return self._asked  # each batch is packed into one row
            merits = [self._merit(own, is_leading=not axis[1]) for axis, own in axes.items() if own.as_asked]
            return -max(merits)[-1] if merits else None
        # Only the last batch is short.
        totals = {own.total for own in axes.values() if own.total - own.last == own.longest * (own.seen - 1) > 0}
        totals -= {own.total for own in axes.values() if own.last == own.longest}
        return totals.pop() if len(totals) == 1 else None

    def _merit(self, own: _Lengths, *, is_leading: bool) -> tuple[bool, int, bool, int]:
        """A leading axis that nearly always fits goes before a constant one that happens to."""
        return is_leading and own.as_asked >= _NEARLY_ALWAYS * self._batches, own.as_asked, is_leading, -own.total
