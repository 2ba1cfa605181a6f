"""How much of all the data is guarded, and what has waited longest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from auditor.history.database.copies import has_baseline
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


def totals(copies: Sequence[Copy], oldest_reads: Mapping[int, datetime | None]) -> Totals:
    reads = [(at, each) for each in copies if (at := oldest_reads.get(each.id))]
    return Totals(
        sum(each.bytes or 0 for each in copies),
        sum(each.unguarded_bytes or 0 for each in copies),
        sum(each.ignored_bytes or 0 for each in copies),
        sum(each.bytes is None for each in copies),
        sum(not has_baseline(each) for each in copies),
        len(copies) - len(reads),
        min(reads, key=lambda pair: pair[0], default=None),
    )
