"""Tells a feed that is still arriving from one that has ended, for `discover`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from auditor.core.partitions import DAY, Feed
from auditor.core.plan import Plan
from auditor.core.spec import DatasetSpec, FeedSpec
from auditor.rules.feeds.arrivals import absences
from auditor.rules.feeds.finding_partitions import feeds_of, period_in_names

_HOURS_LATE_BY_DAY, _HOURS_LATE_BY_HOUR = (12, 24, 48, 72), (2, 6, 12, 24)
_LATEST = 14


def _was_in_time(feeds: Sequence[Feed]) -> bool:
    """Whether the latest partitions came on time, by modification times. In a copy, most will look late."""
    return all(
        min(each.times) / 1e9 <= feed.periods.due(each.period).timestamp()
        for feed in feeds
        for each in feed.partitions[-_LATEST:]
    )


def arriving_feed(spec: DatasetSpec, plan: Plan, now: datetime) -> FeedSpec | None:
    """Proposes a feed with the shortest delay that its deliveries have met. None if it has ended or is no feed."""
    if not (plan.splits and (every := period_in_names(plan, least_periods=3))):
        return None
    delays = _HOURS_LATE_BY_DAY if every >= DAY else _HOURS_LATE_BY_HOUR
    candidates = (FeedSpec(every.total_seconds(), 3600.0 * hours) for hours in delays)
    tried = ((rules, feeds_of(replace(spec, feed=rules), plan)) for rules in candidates)
    met = [
        (rules, feeds)
        for rules, feeds in tried
        if not any(each.is_late for feed in feeds for each in absences(feed, now))
    ]
    return next((rules for rules, feeds in met if _was_in_time(feeds)), met[0][0] if met else None)
