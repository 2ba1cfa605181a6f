"""`cycle`: each scheduled run reads a share, oldest first."""

import random
import re
from collections import Counter
from datetime import UTC, datetime, time, timedelta

import pytest

from auditor.app.config.registry import load
from auditor.core.spec import DatasetSpec
from auditor.core.text import now
from auditor.core.vocabulary import Depth
from auditor.history.database import copies, queue, tables
from auditor.rules.due import Waiting, share_of
from auditor.rules.pacing import rota_of
from auditor.rules.schedule import Schedule
from tests.support.calendar import calendar_of
from tests.support.damage import flip
from tests.support.needs import eventually
from tests.support.servers import body
from tests.support.timelines import TEAM, incidents, mail_number
from tests.support.writers import NOISE, example, framed, picture, records, shards, write

pytestmark = pytest.mark.slow

START = datetime(2027, 1, 4, 2, tzinfo=UTC)


def waits(sizes, expression, days, window=None, missed=(), run_time=timedelta(minutes=20)):
    """Over three cycles: the longest that a shard waited for each run, and the bytes that the run read."""
    spec, cycle = DatasetSpec("toy", "", window=window), timedelta(days=days)
    schedule, read_at = Schedule(expression, "UTC", START), [START + run_time] * len(sizes)
    for turn in rota_of(spec, schedule, START, 3 * cycle).turns:
        if (turn - START).days not in missed:
            order = sorted(range(len(sizes)), key=read_at.__getitem__)
            waiting, rota = [Waiting(read_at[at], sizes[at]) for at in order], rota_of(spec, schedule, turn, cycle)
            due = order[: share_of(waiting, sum(sizes), rota)]
            yield turn, turn + run_time - min(read_at), sum(sizes[at] for at in due)
            for at in due:
                read_at[at] = turn + run_time


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    ("expression", "days", "window"),
    [
        ("0 2 * * *", 30, None),
        ("0 2 * * *", 2, None),
        ("0 2 * * 1-5", 14, None),
        ("0 2 * * 1", 30, None),
        ("every 1h", 3, (time(22), time(6))),
        ("0 2 * * *", 7, (time(20), time(23))),
    ],
)
def test_shards_of_any_sizes_are_each_read_in_every_cycle_and_not_much_more(seed, expression, days, window):
    rng = random.Random(seed)
    sizes = [int(rng.lognormvariate(10, seed % 3)) + 1 for _ in range(rng.choice([1, 3, 35, 200]))]
    runs = list(waits(sizes, expression, days, window))
    assert max(wait for _, wait, _ in runs) <= timedelta(days=days)
    assert sum(read for _, _, read in runs) <= 3 * 1.5 * sum(sizes)


def test_a_lone_shard_is_read_once_in_a_cycle():
    assert sum(read for _, _, read in waits([1], "0 2 * * *", 30)) == 3


@pytest.mark.parametrize("start", [5, 25, 40])
def test_an_outage_is_caught_up_with_and_no_run_is_overloaded(start):
    runs = list(waits([1] * 600, "0 2 * * *", 30, missed=range(start, start + 7)))
    assert max(read for _, _, read in runs) == 30
    assert max(wait for turn, wait, _ in runs if (turn - START).days > start + 7 + 14) <= timedelta(days=30)


def test_a_dense_schedule_spreads_its_share_over_the_whole_cycle():
    rota = rota_of(DatasetSpec("toy", ""), Schedule("every 1m", "UTC", START), START, timedelta(days=30))
    assert rota.turns_until(START + timedelta(days=30)) == 30 * 24 * 60


def test_each_depth_reads_every_file_in_each_cycle_across_restarts(any_lab):
    lab, paths = any_lab, shards(any_lab.data, count=20)
    lab.register(cycle="5d", schedule={"scan": "0 2 * * *", "pipeline": "0 2 * * *"})
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        days = []
        for _ in range(9):
            calendar.turn_to(2)
            days.append(Counter(calendar.start_a_daemon()))
        assert days[0] == {path.name: 2 for path in paths}
        assert [day.total() for day in days[1:]] == [10] * 8
        assert sum(days[1:5], Counter()) == sum(days[5:], Counter()) == days[0]
        assert lab.gate(max_age="5d", depth="pipeline").go
        assert not lab.gate(max_age="2d").go
    assert {each["splits"][0]["found"] for each in lab.json("history", "toy")["runs"]} == {40}


def test_rot_is_found_within_a_cycle_and_the_file_is_read_until_it_is_mended(lab, data):
    paths = shards(data, count=20)
    lab.register(cycle="5d", schedule={"scan": "0 2 * * *"})
    lab.audit()
    flip(paths[12], 99)
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        for _ in range(5):
            calendar.turn_to(2)
            calendar.start_a_daemon()
        assert lab.status() == "failed"
        flip(paths[12], 99)
        calendar.turn_to(2)
        assert paths[12].name in calendar.start_a_daemon()
        assert incidents(lab) == [("toy", "resolved")]


@pytest.mark.parametrize(("entry", "is_spread"), [({}, True), ({"duplicates": {}}, False)])
def test_after_an_upgrade_the_new_code_reads_everything_within_a_cycle(lab, data, entry, is_spread):
    paths = shards(data, count=20)
    lab.register(cycle="5d", schedule={"scan": "0 2 * * *"}, **entry)
    lab.audit()
    for key, terms in lab.sql("SELECT key, terms FROM shard_results WHERE terms LIKE '% %'"):
        with lab.database.write() as connection:
            older = tables.shard_results.update().where(tables.shard_results.c.key == key)
            connection.execute(older.values(terms=f"{terms.split()[0]} older code"))
    with calendar_of(lab) as calendar:
        nights = [calendar.start_a_daemon()]
        for _ in range(5):
            calendar.turn_to(2)
            nights.append(calendar.start_a_daemon())
    assert (max(map(len, nights)) <= 8) == is_spread
    assert {name for night in nights for name in night} == {each.name for each in paths}
    assert lab.status() == "passed"


def test_without_a_cycle_a_scheduled_run_reads_everything_and_the_one_that_a_stat_queues_does_not(lab, data):
    paths = shards(data)
    lab.register(schedule={"stat": "every 1h", "scan": "every 7d"})
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        paths[1].touch()
        calendar.turn(hours=1)
        assert calendar.start_a_daemon() == [paths[1].name]
        calendar.turn(days=7)
        assert len(calendar.start_a_daemon()) == 4


def test_a_slot_that_finds_a_run_of_changes_waiting_makes_it_its_own(lab, data):
    shards(data)
    lab.register()
    lab.audit()
    with lab.database.write() as connection:
        copy = copies.at(connection, "toy", "local")
        for started_by in ("change", "schedule", "change"):
            queue.enqueue(connection, copy.id, Depth.SCAN, started_by)
        assert [row.started_by for row in queue.unfinished(connection)] == ["schedule"]


def overdue_in_days(lab):
    with lab.database.read() as connection:
        return round((copies.at(connection, "toy", "local").overdue_at - now()) / timedelta(days=1))


def test_runs_of_changes_do_not_stand_for_the_scheduled_reading(lab, data):
    shards(data)
    lab.register(schedule={"scan": "every 7d"})
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        calendar.turn(days=20)
        lab.audit(changed=True)
        assert overdue_in_days(lab) == -6


def test_files_that_have_waited_well_past_the_cycle_make_it_overdue(lab, data):
    shards(data, count=20)
    lab.register(cycle="8d", schedule={"scan": "every 1d"})
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        calendar.turn(days=7)
        calendar.start_a_daemon()
        assert overdue_in_days(lab) == 2
        calendar.turn(days=6)
        calendar.start_a_daemon()
        assert overdue_in_days(lab) == -3
        lab.register(schedule={"scan": "every 1d"})
        calendar.start_a_daemon()
        assert overdue_in_days(lab) == 2


def test_a_daemon_goes_round_and_a_restore_closes_the_incident_after_one_shard(any_lab, mailbox):
    lab, paths = any_lab, shards(any_lab.data, records(40), count=20)
    lab.register(cycle="8s", schedule={"scan": "every 1s"}, notify=TEAM)
    daemon = lab.serve(SMTP_URL=mailbox.url)
    lab.more_runs(2)
    flip(paths[15], 99)
    assert "auditor audit toy --depth scan --changed" in body(mail_number(mailbox, 1))
    daemon.kill()
    lab.sql("DELETE FROM runs WHERE state <> 'done'")  # as a turn of the yearly schedule, it would read everything
    lab.register(cycle="30d", schedule={"stat": "every 1s", "scan": "0 0 1 1 *"}, notify=TEAM)
    flip(paths[15], 99)
    paths[15].touch()
    lab.serve(SMTP_URL=mailbox.url)
    eventually(lambda: "recovered" in mailbox.subjects[-1])
    reads = [row[0] for row in lab.sql("SELECT bytes_read FROM read_history ORDER BY run_id")]
    assert reads[0] == sum(path.stat().st_size for path in paths) > reads[1]
    assert reads[-1] == paths[15].stat().st_size


def test_a_share_that_is_interrupted_keeps_the_damage_that_it_found(lab, data):
    paths = shards(data, [NOISE.randbytes(300_000) for _ in range(12)], count=12)
    lab.register()
    lab.audit()
    flip(paths[0], 99)
    lab.register(cycle="1s", schedule={"scan": "every 7d"}, max_read_rate="600kB/s")
    daemon = lab.serve()
    eventually(lambda: lab.sql("SELECT 1 FROM checkpoints"))
    daemon.kill()
    lab.register(cycle="365d", schedule={"scan": "every 7d"})  # under which nothing is due
    lab.serve()
    eventually(lambda: lab.status() == "failed")


@pytest.mark.parametrize(("written", "days"), [("30 days", 30), ("4w", 28), ("never", None), ("off", None)])
def test_a_cycle_as_people_write_it(lab, written, days):
    lab.register_all({"toy": {"cycle": written}}, cycle="7d")
    assert load(lab.registry)["toy"].cycle == (days and days * 86400)


@pytest.mark.parametrize("written", ["1 month", "monthly", "3mo"])
def test_a_cycle_in_months_is_refused_with_the_remedy(lab, written):
    lab.register(cycle=written)
    assert "Write days, as in 30d" in lab.run("registry", "check", code=2).stderr


def test_a_new_name_takes_over_the_stored_results_and_what_was_found_bad(any_lab):
    lab, paths = any_lab, shards(any_lab.data)
    entry = {"cycle": "30d", "schedule": {"scan": "0 0 1 * *", "stat": "every 1h"}}
    lab.register(**entry)
    lab.audit()
    flip(paths[1], 99)
    lab.audit()
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        flip(paths[1], 99)
        lab.register_all({"renamed": entry})
        assert calendar.start_a_daemon() == [paths[1].name]
    assert lab.status("renamed") == "passed"


def test_without_a_cycle_a_name_that_returns_reads_everything_again(lab, data):
    path = shards(data)[0]
    lab.register()
    lab.audit()
    lab.register_all({"interim": {}})
    lab.audit(name="interim")
    flip(path, 99)
    lab.register()
    assert lab.audit(changed=True).status == "failed"


def test_a_change_that_a_scan_saw_first_is_still_decoded(lab, data):
    shards(data, prefix="train.tfrecord")
    lab.register(changes="append", settle=0, schedule={"stat": "every 1h", "pipeline": "every 7d"})
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        for image, status in ((picture()[:-30], "failed"), (picture(), "passed")):
            write(data / "train-more.tfrecord", framed([example(image=image, label=1)]))
            assert lab.audit("scan", changed=True).status == "passed"
            calendar.turn(hours=1)
            assert set(calendar.start_a_daemon()) == {"train-more.tfrecord"}
            assert lab.status() == status


def test_the_mail_of_a_failed_stat_has_a_command_that_settles_the_deep_run_too(lab, data, mailbox):
    path = shards(data)[0]
    lab.register(schedule={"stat": "every 1s", "scan": "every 7d"}, notify=TEAM)
    daemon = lab.serve(SMTP_URL=mailbox.url)
    eventually(lambda: lab.finished(depth="scan"))
    aside = path.rename(lab.folder / "aside")
    text = body(mail_number(mailbox, 1))
    eventually(lambda: lab.finished(depth="scan", status="failed"))
    daemon.kill()
    aside.rename(path)
    assert (
        "is still open. To settle it: auditor audit toy --depth scan"
        in lab.run("audit", "toy", "--depth", "stat").stdout
    )
    assert "still open" not in lab.run(*re.search(r"auditor (audit .*)", text)[1].split()).stdout
    assert incidents(lab) == [("toy", "resolved")]
