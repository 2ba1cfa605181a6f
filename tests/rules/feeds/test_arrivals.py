"""Dates in names, gaps and lateness, at chosen moments."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.feeds import MONDAY, by_day, reviewed


def said(review):
    return [(str(each.code), each.file) for each in review.findings]


def after(days, hours=13):
    return MONDAY + timedelta(days=days, hours=hours)


@pytest.mark.parametrize(
    ("spelling", "partition"),
    [
        ("date=%Y-%m-%d/part-0.parquet", "date=2026-01-21"),
        ("region=eu/dt=%Y%m%d/part-00000-20010203-9f.parquet", "region=eu/dt=20260121"),
        ("year=%Y/month=%-m/day=%-d/0.csv", "year=2026/month=1/day=21"),
        ("%Y/%m/%d/events.jsonl", "2026/01/21"),
        ("%Y/%m/%Y%m%d.jsonl", "2026/01/20260121.jsonl"),
        ("%Y-%m/%d.csv", "2026-01/21.csv"),
        ("export-2025-06-30/events_%Y_%m_%d.csv.gz", "export-2025-06-30/events_2026_01_21.csv.gz"),
        ("dump%Y%m%dT020000Z.tfrecord", "dump20260121T020000Z.tfrecord"),
        ("sales %d.%m.%Y.csv", "sales 21.01.2026.csv"),
        ("%m-%d-%Y.csv", "01-21-2026.csv"),
        ("v1.10/%Y-%m-%d.csv", "v1.10/2026-01-21.csv"),
        ("cam_01_02_%Y_%m_%d.csv", "cam_01_02_2026_01_21.csv"),
        ("snapshot=2026-01-05/%Y-%m-%d/0.csv", "snapshot=2026-01-05/2026-01-21"),
        ("%Y/%m/%m-%d-%Y.csv", "2026/01/01-21-2026.csv"),
    ],
)
def test_a_missing_day_is_named_as_its_neighbours_are(spelling, partition):
    files = {f"{MONDAY + timedelta(days=at):{spelling}}": 100 for at in range(30) if at != 16}
    assert said(reviewed(files, after(30))) == [("partition_missing", partition)]


def test_day_and_month_are_told_apart_by_the_run_of_dates():
    start = datetime(2026, 3, 2, tzinfo=UTC)
    for spelling in ("%d-%m-%Y.csv", "%m-%d-%Y.csv"):
        files = {f"{start + timedelta(days=at):{spelling}}": 100 for at in range(9)}
        assert said(reviewed(files, start + timedelta(days=9))) == []


@pytest.mark.parametrize(
    ("spelling", "partition"),
    [
        ("date=%Y-%m-%d/hour=%H/part-0.parquet", "date=2026-01-07/hour=09"),
        ("dt=%Y-%m-%d/shop=3/hr=%-H/0.parquet", "dt=2026-01-07/shop=3/hr=9"),
        ("%Y/%m/%d/%H/a.json", "2026/01/07/09"),
        ("%Y-%m-%d-%-H.json.gz", "2026-01-07-9.json.gz"),
        ("%Y%m%d%H.csv", "2026010709.csv"),
        ("%Y-%m-%d/clicks-%Y%m%dT%H0000.csv", "2026-01-07/clicks-20260107T090000.csv"),
        ("%Y-%m-%d/clicks_%H.csv", "2026-01-07/clicks_09.csv"),
        ("ts=%Y-%m-%d %H%%3A00%%3A00/0.parquet", "ts=2026-01-07 09%3A00%3A00"),
    ],
)
def test_a_missing_hour(spelling, partition):
    files = {f"{MONDAY + timedelta(hours=at):{spelling}}": 100 for at in range(96) if at != 57}
    assert said(reviewed(files, after(4, 1), every=3600, late=3600)) == [("partition_missing", partition)]
    assert said(reviewed(files, after(4))) == []


def test_a_partition_is_due_late_after_its_period_ends():
    files = by_day([100] * 22)
    assert said(reviewed(files, after(23, 12) - timedelta(seconds=1))) == []
    (late,) = reviewed(files, after(25, 12)).findings
    assert late.message.startswith(
        "2026-01-27.jsonl was due at 2026-01-28 12:00 UTC, and 2 more since. The newest is 2026-01-26.jsonl."
    )
    assert said(reviewed(files, after(23, 4), timezone="Asia/Tokyo")) == [("feed_late", "2026-01-27.jsonl")]


def test_a_date_in_the_future_hides_no_lateness():
    assert said(reviewed(by_day([100] * 22) | {"2031-01-01.jsonl": 5}, after(25))) == [
        ("feed_late", "2026-01-27.jsonl")
    ]


@pytest.mark.parametrize("week", ["1111100", "0111110", "1111001", "1010100"])
def test_days_off_are_neither_gaps_nor_late(week):
    for days in range(14, 36):
        values = [100 if week[at % 7] == "1" else None for at in range(days)]
        assert said(reviewed(by_day(values), after(days))) == []


def test_a_first_weekend_is_no_gap_and_one_extra_saturday_makes_no_habit():
    assert said(reviewed(by_day([100] * 5), after(7))) == []
    values = [100 if at % 7 < 5 or at == 19 else None for at in range(70)]
    assert said(reviewed(by_day(values), after(70))) == []


def test_a_long_outage_is_one_finding_and_teaches_nothing():
    review = reviewed(by_day([100] * 28 + [None] * 70 + [100, 100, None, 100]), after(102))
    assert [(each.count, each.file) for each in review.findings] == [(70, "2026-02-02.jsonl"), (1, "2026-04-15.jsonl")]


def test_office_hours_and_the_hour_that_clocks_skip():
    hours = (datetime(2026, 3, 9, tzinfo=UTC) + timedelta(hours=at) for at in range(24 * 22))
    every = [each for each in hours if (each.day, each.hour) != (29, 2)]
    office = [each for each in every if each.weekday() < 5 and 8 <= each.hour < 18]
    end = datetime(2026, 3, 30, 22, tzinfo=UTC)
    for own in (every, office):
        files = {f"{each:%FT%H}.csv": 100 for each in own}
        assert said(reviewed(files, end, every=3600, late=0, timezone="Europe/Berlin")) == []
    files = {f"{each:%FT%H}.csv": 100 for each in every}
    assert said(reviewed(files, end, every=3600, late=0)) == [("partition_missing", "2026-03-29T02.csv")]


def test_weekly():
    files = by_day([100 if at % 7 == 3 and at != 24 else None for at in range(56)])
    assert [code for code, _ in said(reviewed(files, after(57), every=7 * 86400))] == ["partition_missing"]


def test_splits_side_by_side_are_feeds_of_their_own():
    review = reviewed(
        {"train": by_day([100] * 28), "test": by_day([10] * 25), "val": {"2026-01-09.jsonl": 7}}, after(28)
    )
    assert [(each.code, each.split) for each in review.findings] == [("feed_late", "test")]


def test_splits_that_follow_one_another_are_one_feed():
    splits = {"train": by_day([100] * 21), "test": by_day([None] * 21 + [100] * 7)}
    assert said(reviewed(splits, after(28))) == []
    assert said(reviewed(splits, after(29))) == [("feed_late", "2026-02-02.jsonl")]


def test_under_plain_append_gaps_warn_and_lateness_is_nothing():
    review = reviewed(by_day([100] * 16 + [None] + [100] * 10), after(60), feed=None)
    assert [(each.code, each.severity) for each in review.findings] == [("partition_missing", "warning")]


def test_under_plain_append_neither_odd_dates_nor_shard_numbers_make_gaps():
    now_and_then = by_day([100 if at in (0, 1, 5, 9, 20, 22, 31, 40, 41, 57) else None for at in range(60)])
    shards = {
        f"{MONDAY + timedelta(days=at):%F}/{n}.csv": 600 // (2 + at % 5) for at in range(30) for n in range(2 + at % 5)
    }
    assert said(reviewed(now_and_then, after(60), feed=None)) == said(reviewed(shards, after(30), feed=None)) == []
