"""What changes in the layout of a dataset whose entry says that it is a feed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from auditor.model.plan import Entry, SplitPlan
from auditor.model.spec import FeedSpec
from auditor.model.stamps import SHARE_IN_A_FEED, Dating, dating_of

_DAY = 86400


def has_dated_folders(root: str, entries: Sequence[Entry]) -> bool:
    """Whether the folders right under the root are dates, or begin them. Those are no classes."""
    names = [entry.name[len(root) :] for entry in entries]
    dating = dating_of(names, 0.5)
    stamp = dating and next(filter(None, map(dating.stamp, names)), None)
    return bool(stamp and min(stamp.spans)[0] < stamp.name.find("/"))


def _moment(dating: Dating, hourly: bool, entry: Entry) -> object:
    stamp = dating.stamp(entry.name, hourly=hourly)
    return stamp and stamp.moment


def with_buckets_cut(split: SplitPlan, feed: FeedSpec) -> SplitPlan:
    """No bucket of small files spans two partitions, so that each has its own summaries and stored results."""
    if not (dating := dating_of([entry.name for entry in split.files], SHARE_IN_A_FEED)):
        return split
    moment = partial(_moment, dating, feed.every < _DAY)
    cut = (replace(shard, files=tuple(files)) for shard in split.shards for _, files in groupby(shard.files, moment))
    return replace(split, shards=tuple(cut))
