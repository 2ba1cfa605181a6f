"""Feeds on disk, and simulated ones for the rules alone."""

import math
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from auditor.core import text
from auditor.core.observation import Observation
from auditor.core.plan import Entry, Plan, Shard, SplitPlan
from auditor.core.sketch import Sketch
from auditor.core.spec import DatasetSpec, FeedSpec
from auditor.core.vocabulary import Depth
from auditor.rules.evidence import Evidence
from auditor.rules.feeds.finding_partitions import feeds_of
from auditor.rules.feeds.review import Review

DAILY = {"every": "1d", "late": "12h"}
MONDAY = datetime(2026, 1, 5, tzinfo=UTC)


def day(ago):
    return (text.now() - timedelta(days=ago)).date()


def orders(folder, ago, rows=None, name="part-0", **changes):
    """Weekends bring a third of a working day's rows."""
    rng = np.random.default_rng(day(ago).toordinal())
    rows = rows or int((300 if day(ago).weekday() > 4 else 900) * rng.uniform(0.95, 1.05))
    columns = {
        "price": rng.lognormal(3, 0.5, rows),
        "country": rng.choice(["de", "fr", "jp"], rows, p=[0.6, 0.3, 0.1]),
        "order_id": np.arange(rows) + day(ago).toordinal() * 1000,
    }
    path = folder / f"date={day(ago)}/{name}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns | {key: change(columns[key]) for key, change in changes.items()}), path)
    return path


def four_weeks(folder, newest=1):
    for ago in range(newest, newest + 28):
        orders(folder, ago)


def reviewed(shards, now, every=86400, late=43200, timezone="UTC", accepted=(), **entry):
    """`shards` has, by split or for `train` alone, each file's name and its Observation or number of records."""
    splits = shards if isinstance(next(iter(shards.values())), dict) else {"train": shards}
    plans = (SplitPlan(name, tuple(Shard((Entry(each, 1, 1),)) for each in own)) for name, own in splits.items())
    plan = Plan(format="jsonl", splits=tuple(plans))
    spec = DatasetSpec("toy", "", changes="append", **{"feed": FeedSpec(every, late, timezone)} | entry)
    seen = {
        name: [each if isinstance(each, Observation) else Observation(each) for each in own.values()]
        for name, own in splits.items()
    }
    feeds = feeds_of(spec, plan)
    return Review(
        Evidence(spec, Depth.PIPELINE, plan, observations=seen, feeds=feeds, accepted=frozenset(accepted)), now
    )


def by_day(values, start=MONDAY):
    """None is a day without a partition."""
    return {f"{start + timedelta(days=at):%F}.jsonl": each for at, each in enumerate(values) if each is not None}


def simulated_year(seed, faults=0):
    """Returns the files, the end of the year, and the names of the faults that were planted after five weeks.

    Each feed has its own size, weekly rhythm, growth, yearly swing, noise and share of nulls. A fifth rest at weekends.
    """
    rng = np.random.default_rng(seed)
    size, growth, swing = 10 ** rng.uniform(2.3, 6), rng.uniform(-0.002, 0.01), rng.uniform(0, 0.3)
    noise, nulls, phase = rng.uniform(0.02, 0.2), rng.uniform(0, 0.4), rng.uniform(0, 2 * math.pi)
    weekend = 0 if rng.random() < 0.2 else rng.uniform(0.25, 1.5)
    rhythm = [*rng.uniform(0.8, 1.2, 5), *weekend * rng.uniform(0.9, 1.1, 2)]
    days = [at for at in range(365) if rhythm[at % 7]]
    planted = {at: rng.choice(["short", "nulls"]) for at in rng.choice([at for at in days if at > 35], faults, False)}
    values = [None] * 365
    for at in days:
        usual = size * rhythm[at % 7] * math.exp(growth * at + swing * math.sin(phase + at / 58))
        rows = int(rng.poisson(usual * rng.lognormal(0, noise)))
        rows = int(usual * rng.uniform(0, 1 / 3)) if planted.get(at) == "short" else rows
        share = nulls * rng.lognormal(0, 0.1) + 0.5 * (planted.get(at) == "nulls")
        values[at] = Observation(rows, sketches={"x": Sketch(rows, int(rng.binomial(rows, max(0, 1 - share))))})
    names = {f"{MONDAY + timedelta(days=int(at)):%F}.jsonl": kind for at, kind in planted.items()}
    return by_day(values), MONDAY + timedelta(days=365, hours=13), names
