"""What a verdict rested on besides the audited files. When that changes, an old pass says nothing."""

import json
from datetime import date, datetime
from zoneinfo import ZoneInfo

from blake3 import blake3

from auditor.model.plain import to_plain
from auditor.model.plan import Plan
from auditor.model.spec import DatasetSpec

_KEYS = ("catalog", "splits", "features", "duplicates", "shared_classes", "header", "delimiter")


def day_of(spec: DatasetSpec, moment: datetime) -> date:
    """As the dataset's waivers count days."""
    return moment.astimezone(ZoneInfo(spec.timezone)).date() if spec.waivers else moment.date()


def terms_of(spec: DatasetSpec, plan: Plan, today: date) -> str:
    waivers = [(each.code, each.files, each.split) for each in spec.waivers if today <= (each.until or today)]
    factory = spec.factory and {**to_plain(spec.factory), "search_path": None}
    terms = [[getattr(spec, key) for key in _KEYS], waivers, factory, plan.checksums, plan.listed_only]
    return blake3(json.dumps(to_plain(terms), sort_keys=True).encode()).hexdigest(16)
