"""Real feeds, with their baselines, the gate and the daemon."""

import json
import os
import random
import shutil
from datetime import UTC, datetime, time, timedelta

import numpy as np
import pyarrow as pa
import pytest

import auditor
from auditor.app.config.registry import load
from auditor.core.errors import UsageError
from tests.support.calendar import calendar_of
from tests.support.damage import flip
from tests.support.feeds import DAILY, day, four_weeks, orders
from tests.support.lab import codes, files_read, only, warnings
from tests.support.writers import example, framed, picture, write

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def calendar(lab):
    """It is 13:00, so yesterday is due."""
    with calendar_of(lab) as made:
        made.turn_to(13)
        yield made


def accept(lab):
    lab.run("accept", "toy", "--reason", "meant")


def test_stat_finds_a_late_feed_and_its_arrival_clears_it(any_lab):
    four_weeks(any_lab.data, newest=2)
    any_lab.register(feed=DAILY)
    assert only(any_lab.audit("stat"), "feed_late").file == f"date={day(1)}"
    assert any_lab.gate().answer == "no-go"
    orders(any_lab.data, 1)
    assert any_lab.audit("pipeline").findings == ()
    assert any_lab.gate().go


def test_the_gate_closes_when_a_partition_is_overdue_although_nothing_ran(lab, data, calendar):
    four_weeks(data)
    lab.register(feed=DAILY)
    lab.audit()
    calendar.turn(hours=22)
    assert lab.gate().go
    calendar.turn(hours=2)
    assert (gate := lab.gate()).answer == "no-go"
    assert f"date={day(1)} was due at" in gate.reason


def test_a_short_partition_is_judged_when_it_comes_due(lab, data, calendar):
    four_weeks(data)
    orders(data, 0, 35)
    lab.register(feed=DAILY, schedule={"stat": "every 1h", "scan": "0 0 29 2 *"})
    assert lab.audit().findings == ()
    assert lab.gate().go
    calendar.turn(days=1)
    assert "has 35 rows" in lab.gate().reason
    assert calendar.start_a_daemon() == []
    assert lab.status() == "failed"


def test_a_partition_may_change_until_it_is_due_and_is_guarded_afterwards(lab, data, calendar):
    four_weeks(data)
    first = orders(data, 0, 2000, "first")
    orders(data, 0, 30, "second")
    lab.register(feed=DAILY)
    assert lab.audit("pipeline").findings == ()
    first.unlink()
    path = orders(data, 0, name="second")
    calendar.turn(days=1)
    assert lab.audit("pipeline").findings == ()
    orders(data, 1, name="second", price=np.sort)
    assert only(lab.audit(), "file_changed").file == str(path.relative_to(data))


@pytest.mark.parametrize("change", [{"rows": 35}, {"price": lambda price: price * np.nan}])
def test_a_replaced_partition_clears_the_failure_and_old_ones_are_not_read_again(lab, data, change):
    four_weeks(data, newest=2)
    lab.register(feed={"every": "1d", "late": "2d"})
    lab.audit("pipeline")
    lab.register(feed=DAILY)
    lab.audit("pipeline")
    orders(data, 1, **change)
    run = lab.audit("pipeline", changed=True)
    assert (only(run, "partition_unusual").file, files_read(run)) == (f"date={day(1)}", 1)
    assert lab.run("show", "toy", "--files").stdout == f"date={day(1)}/part-0.parquet\n"
    orders(data, 1)
    assert lab.audit("pipeline", changed=True).findings == ()
    assert lab.gate().go


def test_a_partition_that_only_warned_may_be_replaced_but_not_rot(lab, data):
    four_weeks(data)
    path = orders(data, 1, price=lambda price: price * 100)
    lab.register(feed=DAILY)
    assert warnings(lab.audit("pipeline")) == ["drift"]
    orders(data, 1)
    assert lab.audit("pipeline").findings == ()
    flip(path, 100)
    assert "file_changed" in codes(lab.audit())


@pytest.mark.parametrize("changes", ["append", "allow"])
def test_accept_settles_what_was_found_and_no_more(any_lab, calendar, changes):
    lab, data = any_lab, any_lab.data
    four_weeks(data)
    shutil.rmtree(data / f"date={day(9)}")
    orders(data, 3, 35)
    lab.register(feed=DAILY, changes=changes)
    assert codes(lab.audit()) == ["partition_missing", "partition_unusual"]
    accept(lab)
    assert lab.gate().go
    calendar.turn(days=1)
    orders(data, 1)
    assert lab.audit().findings == ()
    calendar.turn(days=2)
    orders(data, 1, 35)
    assert [each.file for each in lab.audit().findings] == [f"date={day(2)}", f"date={day(1)}"]


def test_to_accept_a_scan_is_not_to_accept_blanks_that_it_cannot_see(lab, data):
    four_weeks(data)
    orders(data, 2, price=lambda price: price * np.nan)
    lab.register(feed=DAILY)
    assert codes(lab.audit("pipeline")) == ["partition_unusual"]
    lab.audit("scan")
    accept(lab)
    assert lab.gate().answer == "no-go"
    lab.audit("pipeline", changed=True)
    accept(lab)
    assert lab.gate().go


def test_weekends_are_no_skipped_shard_numbers_under_append(lab, data):
    for ago in (each for each in range(70) if day(each).weekday() < 5):
        write(data / f"{day(ago)}.jsonl", f"{ago}\n")
    assert lab.check("stat", changes="append").findings == ()


def test_a_warning_under_append_is_not_accepted_by_passing(lab, data):
    four_weeks(data)
    shutil.rmtree(data / f"date={day(9)}")
    lab.register(changes="append")
    assert warnings(lab.audit()) == warnings(lab.audit()) == ["partition_missing"]
    lab.register(feed=DAILY)
    assert codes(lab.audit()) == ["partition_missing"]


def test_a_waiver_of_one_day_does_not_cover_the_next(lab, data):
    four_weeks(data)
    for ago in (9, 8):
        shutil.rmtree(data / f"date={day(ago)}")
    run = lab.check("stat", feed=DAILY, waive={"code": "partition_missing", "files": f"*{day(9)}", "reason": "holiday"})
    assert [(each.severity, each.file) for each in run.findings] == [
        ("error", f"date={day(8)}"),
        ("note", f"date={day(9)}"),
    ]


def test_a_waived_holiday_is_not_late_either(lab, data, calendar):
    four_weeks(data, newest=2)
    lab.register(feed=DAILY, waive={"code": "partition_missing", "files": f"*{day(1)}*", "reason": "holiday"})
    assert [each.severity for each in lab.audit().findings] == ["note"]
    assert lab.gate().go
    calendar.turn(days=1)
    assert only(lab.audit("stat"), "feed_late").file == f"date={day(1)}"


def test_a_new_column_can_be_accepted(lab, data, calendar):
    def deliver(ago, header):
        write(data / f"{day(ago)}.csv", f"{header}\n" + f"{','.join([str(ago)] * len(header.split(',')))}\n" * 9)

    for ago in range(1, 9):
        deliver(ago, "a,b" if ago > 1 else "a,b,coupon")
    lab.register(feed=DAILY)
    assert only(lab.audit(), "schema_mismatch").file == f"{day(1)}.csv"
    accept(lab)
    calendar.turn(days=2)
    deliver(2, "a,b,coupon")
    deliver(1, "a,b")
    assert "lacks 'coupon'" in only(lab.audit(), "schema_mismatch").message


@pytest.mark.parametrize("blank", [{"price": "$20.5"}, {"price": float("nan")}, {"tags": []}, {"turns": []}])
def test_what_counts_as_blank(lab, data, blank):
    for ago in range(1, 17):
        rows = (
            {"n": ago, "price": at, "tags": ["a"], "turns": [{"a": 1}]} | (blank if ago == 1 else {})
            for at in range(60)
        )
        write(data / f"{day(ago)}.jsonl", WRITERS["jsonl"](rows))
    assert only(lab.check(feed=DAILY), "partition_unusual").feature in blank


def test_a_table_may_overwrite_its_provisional_partition_alone(lab, data, calendar):
    from deltalake import write_deltalake

    def put(ago, rows, **options):
        write_deltalake(
            data,
            pa.table({"date": [str(day(ago))] * rows, "n": range(ago, ago + rows)}),
            partition_by=["date"],
            **options,
        )

    calendar.ahead = timedelta()  # the log has real times
    for ago in range(5):
        put(ago, 9, mode="append")
    lab.register(feed=DAILY)
    lab.audit()
    put(0, 2, mode="overwrite", predicate=f"date = '{day(0)}'")
    assert lab.audit().findings == ()
    put(3, 10, mode="overwrite", predicate=f"date = '{day(3)}'")
    assert codes(lab.audit()) == ["file_changed"]


def test_an_error_of_drift_does_not_end_by_growing_old(lab, data, calendar):
    four_weeks(data)
    lab.register(feed=DAILY, max_drift=0.3)
    lab.audit("pipeline")
    calendar.turn(days=12)
    for ago in range(1, 13):
        orders(data, ago, **{"country": np.char.upper} if ago == 12 else {})
    found = only(lab.audit("pipeline", changed=True), "drift")
    assert (found.severity, found.file, found.feature) == ("error", f"date={day(12)}", "country")


WRITERS = {
    "jsonl": lambda rows: "".join(json.dumps(each) + "\n" for each in rows),
    "csv": lambda rows: (
        "t,size,kind\n"
        + "".join(",".join(str(each.get(key, "")) for key in ("t", "size", "kind")) + "\n" for each in rows)
    ),
    "tfrecord": lambda rows: framed(example(**each | {"kind": each["kind"].encode()}) for each in rows),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_blanks_and_drift_in_other_formats_whatever_is_declared(lab, data, ending):
    rng = random.Random(1)
    for ago in range(1, 23):
        rows = [{"t": rng.random() - ago, "size": rng.randrange(90), "kind": rng.choice("aab")} for _ in range(200)]
        rows = [{"t": each["t"], "kind": each["kind"]} if ago == 1 else each for each in rows]
        rows = [each | {"kind": "c"} if ago == 2 else each for each in rows]
        write(data / f"{day(ago)}.{ending}", WRITERS[ending](rows))
    run = lab.check(feed=DAILY, features={"t": "float"})
    assert [
        (each.code, each.file, each.feature) for each in run.findings if each.file and each.code != "schema_mismatch"
    ] == [
        ("partition_unusual", f"{day(1)}.{ending}", "size"),
        ("drift", f"{day(2)}.{ending}", "kind"),
    ]


@pytest.mark.parametrize("layout", ["{day}/{at}.png", "{day}/{label}/{at}.png", "{label}/{day}_{at}.png"])
def test_images_by_the_day(lab, data, calendar, layout):
    def deliver(ago, count=40, side=8):
        for at in range(count):
            write(data / layout.format(day=day(ago), at=at, label="ab"[at % 2]), picture(size=(side, 8)))

    for ago in range(1, 17):
        deliver(ago)
    lab.register(feed=DAILY)
    run = lab.audit("pipeline")
    assert (run.findings, "label" in run.splits[0].profile) == ((), "label" in layout)
    calendar.turn(days=2)
    deliver(2, side=16)
    deliver(1, count=3)
    assert "has 3 files" in only(lab.audit("stat"), "partition_unusual").message
    assert "The width of `image` has moved by 1.00" in only(lab.audit("pipeline"), "drift").message


def _arrive(data, ago, at):
    path = write(data / f"batch-{1000 - ago}.jsonl", f'{{"n": {ago}}}\n' * 50)
    os.utime(path, (0, (datetime.combine(day(ago), time(), UTC) + at).timestamp()))
    return path


def test_without_dates_in_names_times_decide(lab, data):
    paths = {ago: _arrive(data, ago, timedelta(minutes=-2 if ago % 5 == 0 else 2)) for ago in range(1, 29)}
    lab.register(feed=DAILY)
    assert lab.audit().findings == ()
    paths[17].touch()
    assert lab.audit().findings == ()
    assert lab.gate().go
    write(paths[20], '{"n": 0}\n' * 50)
    assert "file_changed" in codes(lab.audit())
    paths[12].unlink()
    assert f"The partition of {day(12)} is missing." in str(lab.audit("stat").findings)


def test_a_copy_without_dates_or_times_says_so(lab, data):
    for at in range(9):
        write(data / f"sales_{at}Dec.jsonl", f"{at}\n")
    assert "No date was recognised" in only(lab.check("stat", feed=DAILY), "oddity").message


def test_hours_cannot_be_told_from_names_of_days(lab, data):
    four_weeks(data)
    assert codes(lab.check("stat", feed="hourly")) == ["ambiguous"]


def test_training_does_not_stop_at_a_gap(lab, data):
    for ago in (9, 8, 6):
        orders(data, ago, 10)
    lab.register(feed=DAILY)
    assert auditor.open_split("toy", "train", registry=lab.registry).evaluate_size() == 30


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"feed": True}, "how often"),
        ({"feed": {"late": "1h"}}, "feed.every"),
        ({"feed": "5h"}, "divide a day"),
        ({"feed": {"every": "1d", "lte": "1h"}}, "Did you mean `late`"),
        ({"feed": "1d", "changes": "forbid"}, "a feed grows"),
        ({"max_drift": 30}, "write 30%"),
        ({"max_drift": 0.3, "changes": "allow"}, "needs a baseline"),
    ],
)
def test_entries_that_make_no_sense(lab, entry, words):
    lab.register(**entry)
    with pytest.raises(UsageError, match=words):
        load(lab.registry)


def test_an_entry_overrides_defaults_that_contradict_it(lab):
    lab.register_all({"a": {"feed": {"every": "daily", "late": 0}}}, changes="forbid", timezone="Asia/Tokyo")
    spec = load(lab.registry)["a"]
    assert (spec.changes, spec.feed.late, spec.feed.timezone) == ("append", 0, "Asia/Tokyo")
    lab.register_all({"a": {"changes": "forbid"}, "b": {"feed": False}}, feed="1d")
    assert [each.feed for each in load(lab.registry).values()] == [None, None]


def test_discover_writes_feed_only_for_one_that_is_still_arriving(lab, data):
    four_weeks(data / "live", newest=2)
    four_weeks(data / "ended", newest=40)
    write(lab.registry, lab.run("discover", data).stdout)
    live, ended = (load(lab.registry)[name] for name in ("live", "ended"))
    assert (live.feed.every, live.feed.late, live.split("train").min_size) == (86400, 86400, None)
    assert (ended.feed, bool(ended.split("train").min_size)) == (None, True)
    assert lab.audit("pipeline", "live").findings == ()


@pytest.mark.parametrize(("weekdays", "days"), [(range(7), 1), ((0, 2, 4), 1), ((3,), 7)])
def test_discover_takes_folders_that_are_dates_for_one_feed(lab, data, weekdays, days):
    for ago in (each for each in range(1, 30) if day(each).weekday() in weekdays):
        write(data / f"sales/{day(ago)}/part-0.csv", f"a,b\n{ago},1\n")
    write(lab.registry, lab.run("discover", data).stdout)
    assert {name: spec.feed.every for name, spec in load(lab.registry).items()} == {"sales": days * 86400}
    assert lab.audit(name="sales").findings == ()


def test_another_timezone_is_another_expectation(lab, data):
    four_weeks(data, newest=0)
    lab.register(feed={"every": "1d", "late": "3d"})
    lab.audit()
    assert lab.gate().go
    lab.register(feed={"every": "1d", "late": "3d", "timezone": "Asia/Tokyo"})
    assert "another registry entry" in lab.gate().reason
