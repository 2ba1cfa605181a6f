"""The share of a cycle that one run reads. It follows from stored times alone, so a restart loses nothing."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from typing import NamedTuple

from auditor.core.pace import Rota

_MOST_SHARES = 1.5  # per run, while catching up
_MARGIN = 0.1  # the part of a cycle reserved for run time and a few missed runs
_FEWEST_TURNS = 3  # with fewer runs per cycle, a margin would cost more than half a share
_ROUNDING = 1 + 1e-9


class Waiting(NamedTuple):
    read_at: datetime
    size: int


def _span(rota: Rota) -> timedelta:
    """How long a shard may wait."""
    short = rota.cycle * (1 - _MARGIN)
    return short if rota.turns_until(rota.now + short) >= _FEWEST_TURNS else rota.cycle


def share_of(waiting: Sequence[Waiting], total: int, rota: Rota) -> int:
    """How many of these shards, oldest first, to read now, so that later runs finish in time at an even pace."""
    if not waiting:
        return 0
    span = _span(rota)
    pace = total / max(1, rota.turns_until(rota.now + span))
    ends = list(accumulate(each.size for each in waiting))
    backlogs = {each.read_at: end for each, end in zip(waiting, ends, strict=True)}
    needed = max(end - pace * rota.turns_until(read_at + span) for read_at, end in backlogs.items())
    even_share = total / max(1, rota.turns_until(rota.now + rota.cycle))
    # Shards are read whole, so part of the first may have been left over from the last run.
    most = max(_MOST_SHARES * even_share, pace + waiting[0].size)
    return sum(end <= min(needed, most) * _ROUNDING for end in ends)
