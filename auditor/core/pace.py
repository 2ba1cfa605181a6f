"""How much there is to read, how fast that goes, and when."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime, timedelta

from auditor.core.plan import Plan

USUAL_RATE = 200e6  # bytes a second, for estimates where nothing has been measured


@dataclass(frozen=True)
class Workload:
    bytes: int = 0
    largest: str = ""  # the largest shard's name
    largest_bytes: int = 0
    usual_bytes: int = 0  # the mean shard size, weighted by size

    @classmethod
    def of(cls, plan: Plan) -> "Workload":
        shards = plan.shards()
        sizes = [shard.size for shard in shards]
        if not (total := sum(sizes)):
            return cls()
        return cls(total, shards[sizes.index(max(sizes))].name, max(sizes), sum(each * each for each in sizes) // total)


@dataclass(frozen=True)
class Pace:
    """Measured read rates, in bytes a second."""

    rate: float
    reader_rate: float  # of one shard, while the others are read beside it
    limit: float | None  # the `max_read_rate` that it was measured under


@dataclass(frozen=True)
class Rota:
    """The upcoming runs of a schedule, seen from the run that starts at `now`."""

    now: datetime
    cycle: timedelta
    turns: tuple[datetime, ...]  # start times. For a dense schedule, the list stops before the cycle ends

    def turns_until(self, moment: datetime) -> int:
        if moment <= self.turns[-1]:
            return bisect_right(self.turns, moment)
        return int(len(self.turns) * ((moment - self.now) / (self.turns[-1] - self.now)))
