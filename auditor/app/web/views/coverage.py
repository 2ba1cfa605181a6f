"""How much of all the data is guarded, and what has waited longest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from auditor.history.database.reads import Holding
from auditor.history.database.rows import Copy


@dataclass(frozen=True)
class Totals:
    held: int
    unguarded: int
    ignored: int
    unlisted: int  # datasets of unknown size
    without_baseline: int
    never_read: int
    oldest: tuple[datetime, Copy] | None

    @property
    def guarded(self) -> int:
        return self.held - self.unguarded - self.ignored

    @property
    def percent(self) -> str:
        """The guarded share, rounded down so that 100 means all."""
        return f"{1000 * self.guarded // self.held / 10:g}"


def totals(copies: Sequence[Copy], holdings: Mapping[int, Holding]) -> Totals:
    own = [(holdings[copy.id], copy) for copy in copies]
    reads = [(each.oldest_read_at, copy) for each, copy in own if each.oldest_read_at]
    return Totals(
        sum(each.bytes or 0 for each, _ in own),
        sum(each.unguarded_bytes or 0 for each, _ in own),
        sum(each.ignored_bytes or 0 for each, _ in own),
        sum(each.bytes is None for each, _ in own),
        sum(not each.has_baseline for each, _ in own),
        len(own) - len(reads),
        min(reads, key=lambda pair: pair[0], default=None),
    )
