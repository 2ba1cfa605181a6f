"""Planning for feeds: datasets that gain a dated partition on a schedule."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from auditor.core.partitions import Periods
from auditor.core.plan import Entry, SplitPlan
from auditor.core.spec import FeedSpec
from auditor.core.stamps import SHARE_IN_A_FEED, Dating, dating_of

_DAY = 86400


def has_dated_folders(root: str, entries: Sequence[Entry]) -> bool:
    """Whether the folders right under the root are dates or parts of dates, and so not classes."""
    names = [entry.name[len(root) :] for entry in entries]
    dating = dating_of(names, 0.5)
    stamp = dating and next(filter(None, map(dating.stamp, names)), None)
    return bool(stamp and min(stamp.spans)[0] < stamp.name.find("/"))


def classes_under_dates(entries: Sequence[Entry], feed: FeedSpec) -> dict[str, list[Entry]]:
    """The files of each class in a date/class/file tree. Empty unless every file fits that pattern."""
    dating, by_class = dating_of([entry.name for entry in entries], 0.5), defaultdict(list)
    for entry in entries:
        stamp = dating and dating.stamp(entry.name.rpartition("/")[0], hourly=feed.every < _DAY)
        label, slash, _ = entry.name[len(stamp.path) + 1 :].partition("/") if stamp else ("", "", "")
        if not slash or "=" in label:
            return {}
        by_class[label].append(entry)
    return dict(sorted(by_class.items()))


def _moment(dating: Dating, hourly: bool, entry: Entry) -> object:
    stamp = dating.stamp(entry.name, hourly=hourly)
    return stamp and stamp.moment


def with_buckets_cut(split: SplitPlan, feed: FeedSpec) -> SplitPlan:
    """Cuts buckets at partition boundaries, so that each partition has its own summaries and cached results."""
    if not (dating := dating_of([entry.name for entry in split.files], SHARE_IN_A_FEED)):
        return split
    moment = partial(_moment, dating, feed.every < _DAY)
    cut = (replace(shard, files=tuple(files)) for shard in split.shards for _, files in groupby(shard.files, moment))
    return replace(split, shards=tuple(cut))


def was_provisional(name: str, feed: FeedSpec | None, milliseconds: int | None) -> bool:
    """Whether a table's file was in a partition that was not yet due at the given time."""
    dating = dating_of([name], 1) if feed else None
    if not (feed and milliseconds and dating and (stamp := dating.stamp(name, hourly=feed.every < _DAY))):
        return False
    periods = Periods(feed)
    return milliseconds / 1000 < periods.due(periods.of(stamp.moment)).timestamp()
