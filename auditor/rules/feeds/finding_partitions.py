"""Sorts a plan's files into partitions."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import combinations, pairwise

from auditor.core.packed import column
from auditor.core.partitions import DAY, WEEK, Feed, Partition, Periods
from auditor.core.plan import Plan, SplitPlan
from auditor.core.snapshot import Snapshot
from auditor.core.spec import DatasetSpec, FeedSpec
from auditor.core.stamps import SHARE_IN_A_FEED, Dating, Stamp, dating_of, spread_over

_LEAST_PERIODS = 7  # needed to treat a dataset as a feed when its entry does not say so
_LEAST_REGULAR = 0.6  # the share of steps between periods that must be equal. Working days reach 0.8

Placing = Callable[[str, int], tuple[int, Stamp | None, int] | None]
"""Maps a file's name and time to (period, stamp, arrival time), or to None if it has no period."""


def _names(split: SplitPlan) -> list[str]:
    return [name for shard in split.shards for name in column(shard.files, "name")]


def _stamper(dating: Dating, hourly: bool) -> Callable[[str], Stamp | None]:
    @lru_cache(maxsize=1)
    def of_folder(folder: str) -> Stamp | None:
        stamp = dating.stamp(folder, hourly=hourly)
        return stamp if stamp and stamp.has_hour == hourly else None

    return lambda name: of_folder(name[: name.rfind("/") + 1]) or dating.stamp(name, hourly=hourly)


def _by_name(dating: Dating, periods: Periods) -> Placing:
    stamp_of = _stamper(dating, periods.are_hours)
    return lambda name, time: (periods.of(stamp.moment), stamp, time) if (stamp := stamp_of(name)) else None


def _by_time(periods: Periods, baseline: Snapshot | None) -> Placing:
    """Places files by modification time. Guarded files use the baseline's time, even if touched or rewritten since."""
    undue = set(baseline.feed.undue if baseline else ())
    known = {name: each.mtime_ns for name, each in baseline.files().items() if name not in undue} if baseline else {}

    def place(name: str, time: int) -> tuple[int, None, int] | None:
        time = known.get(name, time)
        return (periods.at(datetime.fromtimestamp(time // 10**9, UTC)), None, time) if time > 0 else None

    return place


def _partitions(placed: Iterable[tuple[SplitPlan, Placing]]) -> dict[int, Partition]:
    partitions: dict[int, Partition] = {}
    for split, place in placed:
        for index, shard in enumerate(split.shards):
            homes = set[int | None]()
            for name, time in zip(column(shard.files, "name"), column(shard.files, "mtime_ns"), strict=True):
                period, stamp, came = place(name, time) or (None, None, time)
                homes.add(period)
                if period is not None:
                    own = partitions.get(period) or partitions.setdefault(period, Partition(period, stamp))
                    own.paths[stamp.path if stamp else name] = None
                    own.files.append(name)
                    own.times.append(came)
            for period in (each for each in homes if each is not None):
                partitions[period].shards[split.name, index] = len(homes) == 1
    return partitions


def _feeds(placed: Sequence[tuple[SplitPlan, Placing]], periods: Periods, *, as_one: bool) -> list[Feed]:
    """Groups splits into feeds. Alternating or consecutive splits form one; a split delivered once is skipped."""
    own = [(pair, partitions) for pair in placed if (partitions := _partitions([pair]))]
    if any(len(partitions) > 2 for _, partitions in own):
        own = [(pair, partitions) for pair, partitions in own if len(partitions) > 1]
    feeds: list[tuple[str | None, dict[int, Partition]]] = [(split.name, each) for (split, _), each in own]
    shared = (len(one.keys() & other.keys()) for (_, one), (_, other) in combinations(own, 2))
    if len(own) > 1 and (as_one or max(shared) <= 1):
        feeds = [(None, _partitions(pair for pair, _ in own))]
    return [Feed(split, periods, [each[period] for period in sorted(each)]) for split, each in feeds]


def _regular_step(moments: Set[datetime], least_periods: int) -> timedelta | None:
    steps = Counter(later - earlier for earlier, later in pairwise(sorted(moments)))
    if steps.total() + 1 < least_periods:
        return None
    step, count = steps.most_common(1)[0]
    if count >= _LEAST_REGULAR * steps.total() and (step == WEEK or not DAY % step):
        return step
    weekdays = {each.weekday() for each in moments}
    weeks = (max(moments) - min(moments)) / WEEK  # on some days of each week, as Monday, Wednesday and Friday
    return DAY if step > DAY and weeks >= 2 and len(moments) >= 0.9 * weeks * len(weekdays) else None


def _names_hours(dating: Dating, names: Sequence[str]) -> bool:
    """Whether the names give hours. Numbers that run from 0 or 1 and stop below 22 are taken for shard numbers."""
    stamps = [stamp for name in spread_over(names) if (stamp := dating.stamp(name, hourly=True))]
    hours = sorted({each.moment.hour for each in stamps})
    counts_shards = hours[0] <= 1 and hours[-1] < 22 and hours[-1] - hours[0] < len(hours)
    return all(each.has_hour for each in stamps) and not counts_shards


def period_in_names(plan: Plan, least_periods: int = _LEAST_PERIODS) -> timedelta | None:
    """The feed period that the names show in the split with most files, or None if they show no regular one."""
    names = _names(max(plan.splits, key=lambda split: sum(len(shard.files) for shard in split.shards)))
    if not (dating := dating_of(names, 0.5)):
        return None
    hourly = _names_hours(dating, names)
    moments = {stamp.moment for stamp in map(_stamper(dating, hourly), names) if stamp}
    step = _regular_step(moments, least_periods) if hourly else None
    return step or _regular_step({each.replace(hour=0) for each in moments}, least_periods)


def feeds_of(spec: DatasetSpec, plan: Plan, baseline: Snapshot | None = None) -> list[Feed]:
    """Finds a dataset's feeds. Under `append` without `feed`, a partition is due half a day after it ends."""
    rules = spec.feed
    if not rules and spec.changes == "append" and plan.splits and (every := period_in_names(plan)):
        rules = FeedSpec(every.total_seconds(), DAY.total_seconds() / 2, spec.timezone)
    if not rules:
        return []
    periods, least = Periods(rules), SHARE_IN_A_FEED if spec.feed else 0.5
    named = [(split, _by_name(dating, periods)) for split in plan.splits if (dating := dating_of(_names(split), least))]
    by_names = _feeds(named, periods, as_one=False)
    if by_names or not spec.feed:
        return by_names
    by_time = _by_time(periods, baseline)
    return _feeds([(split, by_time) for split in plan.splits], periods, as_one=True)
