"""Digests of the configuration behind a verdict. When that changes, an old pass no longer applies."""

import dataclasses
import json
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from blake3 import blake3

from auditor.core.plain import to_plain
from auditor.core.plan import Plan
from auditor.core.spec import DatasetSpec

# Every key that is not listed here goes into the digest, so that a new one cannot be forgotten.
_CANNOT_CHANGE_A_VERDICT = frozenset({
    "name", "path", "registered", "registry", "entries", "twins", "batch_size", "schedule", "timezone", "timeout",
    "max_read_rate", "window", "cycle", "notify", "manifest_home", "search_path", "reason", "until", "converted_to",
    "ignore_ctime", "settle", "entry",
})  # fmt: skip


def day_of(spec: DatasetSpec, moment: datetime) -> date:
    """The date for waiver expiry, in the dataset's timezone."""
    return moment.astimezone(ZoneInfo(spec.timezone)).date() if spec.waivers else moment.date()


def _digest(value: Any) -> str:
    return blake3(json.dumps(to_plain(value), sort_keys=True).encode()).hexdigest(16)


def _stated(value: Any, *, is_entry: bool = False) -> Any:
    """Converts to plain values, omitting defaults so that a later release can add keys without changing digests."""
    if isinstance(value, tuple):
        return [_stated(each) for each in value]
    if not dataclasses.is_dataclass(value):
        return value
    left_out = _CANNOT_CHANGE_A_VERDICT if is_entry else _CANNOT_CHANGE_A_VERDICT - {"name"}
    fields = (each for each in dataclasses.fields(value) if each.name not in left_out)
    return {each.name: _stated(held) for each in fields if (held := getattr(value, each.name)) != each.default}


def _of_keys(spec: DatasetSpec, today: date) -> str:
    in_force = tuple(each for each in spec.waivers if today <= (each.until or today))
    return _digest(_stated(dataclasses.replace(spec, waivers=in_force), is_entry=True))


def _of_the_feeds_timezone(spec: DatasetSpec) -> str:
    return _digest(spec.feed.timezone) if spec.feed else ""


def expectations_of(spec: DatasetSpec, today: date) -> str:
    return _of_keys(spec, today) + _of_the_feeds_timezone(spec)


def reading_terms_of(spec: DatasetSpec) -> str:
    """A digest of the keys that may change what is seen in a shard. The others only choose files, or judge."""
    judging: dict[str, Any] = {"waivers": (), "fail_on": (), "splits": (), "max_drift": None, "changes": "forbid"}
    bare = dataclasses.replace(spec, **judging, guard=None, ignore=(), holdouts=())
    return _digest([expectations_of(bare, date.min), spec.shown_path])


def config_digest_of(spec: DatasetSpec, plan: Plan, today: date, read_as: str | None = None) -> str:
    """A digest of the expectations, manifest and factory inputs. Stating the detected format does not change it."""
    keys = _of_keys(dataclasses.replace(spec, format=read_as or plan.format), today)
    return _digest([keys, plan.in_manifest(), [each[:-1] for each in plan.inputs]]) + _of_the_feeds_timezone(spec)


def still_apply(stored: str | None, current: str | None) -> bool:
    """Compares expectations or config digests. A stored one without the feed's timezone matches any timezone."""
    return current.startswith(stored) if stored and current else stored == current
