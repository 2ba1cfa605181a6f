"""A window or a cycle that cannot be met is said, with the figures."""

import pytest

from auditor.core.text import now
from auditor.history.database import tables
from auditor.run import meter
from tests.support.needs import eventually
from tests.support.servers import body
from tests.support.timelines import TEAM, mail_number, set_back
from tests.support.writers import NOISE, shards, write


def sparse(folder, count, size):
    for at in range(count):
        with write(folder / f"train-{at:05d}-of-{count:05d}.tfrecord", b"").open("r+b") as file:
            file.truncate(size)


def warnings_of_doctor(lab):
    return [each["detail"] for each in lab.json("doctor")["checks"] if each["name"] == "schedule"]


@pytest.mark.parametrize(
    ("entry", "figures"),
    [
        ({"cycle": "30d", "window": "22:00-06:00"}, None),
        ({"cycle": "365d", "window": "02:00-03:00"}, ["open for 60 min", "(1.0 TB) takes 83.3 min at 200.0 MB/s"]),
        ({"cycle": "2d"}, ["`cycle` is 2 d", "40.0 TB take 2.3 d", "set `cycle: 3d`"]),
        ({"cycle": "7d", "window": "22:00-06:00"}, ["a `window` of 8 h makes that 8.0 d"]),  # five shards a night
        ({"cycle": "8d", "window": "22:00-06:00"}, None),
        ({"cycle": "4d", "schedule": {"scan": "daily", "pipeline": "daily"}}, ["take 4.6 d"]),
        ({"cycle": "5d", "schedule": "weekly"}, ["7 d pass between runs at pipeline depth"]),
        ({"cycle": "30d", "schedule": {"stat": "daily"}}, ["no deep run is scheduled"]),
        ({}, ["reads all 40.0 TB, which takes 2.3 d", "Set a `cycle`"]),
        ({"schedule": "weekly"}, None),
    ],
)
def test_doctor_says_what_the_read_rate_cannot_meet(lab, data, entry, figures):
    sparse(data, 40, 10**12)
    lab.register(format="tfrecord", max_read_rate="200MB/s", **entry)
    said = warnings_of_doctor(lab)
    assert len(said) == bool(figures), said
    assert [each for each in figures or () if each not in said[0]] == []


def test_without_a_limit_it_goes_by_the_rate_that_was_measured(lab, data, monkeypatch):
    shards(data)
    lab.register(format="tfrecord", cycle="1d", changes="allow")
    lab.audit("pipeline")
    sparse(data, 40, 10**12)
    assert warnings_of_doctor(lab) == []  # so short a run measures nothing
    for path in data.glob("*.tfrecord"):
        path.unlink()
    monkeypatch.setattr(meter, "_LEAST_SECONDS", 0)
    lab.audit("pipeline")
    sparse(data, 40, 10**12)
    assert "(as measured)" in warnings_of_doctor(lab)[0]
    lab.register(format="tfrecord", cycle="1d", max_read_rate="1GB/s")
    assert warnings_of_doctor(lab) == []


def test_a_run_that_never_ends_gets_its_reason_into_the_overdue_alert(lab, data, mailbox):
    shards(data, [NOISE.randbytes(100_000) for _ in range(2)], count=2)
    opens = now().hour
    window = f"{opens:02d}:00-{(opens + 2) % 24:02d}:00"
    lab.register(schedule={"scan": "every 7d"}, window=window, cycle="7d", max_read_rate="0.2B/s", notify=TEAM)
    lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1s")
    eventually(lambda: lab.sql("SELECT 1 FROM depths WHERE workload IS NOT NULL"))
    set_back(lab, tables.copies.c.overdue_at, minutes=1)
    text = " ".join(body(mail_number(mailbox, 1)).split())
    assert "`window` is open for 2 h, but the shard train-00000-of-00002 (100.0 kB) takes 5.8 d" in text
    assert "200.0 kB take 11.6 d" in text
    assert "Run 1 has read" in text


def test_discovery_proposes_a_cycle_for_a_large_dataset_and_does_not_read_it(lab, data):
    sparse(data / "large", 40, 10**12)
    shards(data / "small")
    report = lab.json("discover", data, REGISTRY="")
    assert {each["name"]: each["cycle"] for each in report["datasets"]} == {"large": "30d", "small": None}
    assert "a first pass over 40.0 TB should take about 2.3 d at 200.0 MB/s" in report["registry"]
    write(lab.registry, report["registry"])
    assert lab.audit("stat", "large").status == "passed"
    assert lab.audit("scan", "small").splits[0].expected == 40
