"""A feed's latest periods, for its chart."""

from collections.abc import Container, Mapping, Sequence
from datetime import datetime

from auditor.core.figures import Bar, Series
from auditor.core.partitions import Feed
from auditor.rules.feeds.contents import Read

_MOST_BARS = 96


def series_of(
    feed: Feed, now: datetime, reads: Sequence[Read], gaps: Mapping[int, str], questioned: Container[str]
) -> Series:
    """Builds a feed's chart. `gaps` has each absent period's state, and `questioned` the files with findings."""
    current, last_due = feed.periods.at(now), feed.periods.last_due(now)
    arrived = {each.period: each for each in feed.partitions if each.period <= current}
    records, periods = {each.period: each.records for each in reads}, arrived.keys() | gaps.keys()
    last = max(periods, default=current)
    first, bars = max(min(periods, default=last + 1), last - _MOST_BARS + 1), []
    for period in range(first, last + 1):
        text = feed.periods.text(period)
        if partition := arrived.get(period):
            state = "provisional" if period > last_due else "usual"
            state = "unusual" if any(name in questioned for name in partition.files) else state
            bars.append(Bar(text, state, len(partition.files), records.get(period)))
        else:
            bars.append(Bar(text, gaps.get(period, "idle")))
    return Series(feed.split, tuple(bars), sum(period < first for period in gaps))
