"""A clock that was 30 days ahead."""

import subprocess
from pathlib import Path

import pytest

from auditor.history.database import tables
from tests.support.damage import flip
from tests.support.needs import eventually, program
from tests.support.servers import body
from tests.support.timelines import TEAM, WATCHED, mail_number, set_back
from tests.support.writers import shards, write

pytestmark = pytest.mark.slow


@pytest.fixture
def clock(tmp_path):
    """The environment of a process whose clock is ahead by the seconds in the file `offset`."""
    source, library = Path(__file__).parents[1] / "support/shifted_clock.c", tmp_path / "clock.so"
    subprocess.run([program("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
    return {"LD_PRELOAD": str(library), "CLOCK_OFFSET": str(write(tmp_path / "offset", str(30 * 86400)))}


def ahead(clock):
    return ["env", *(f"{name}={value}" for name, value in clock.items())]


@pytest.mark.usefixtures("cold_start")
@pytest.mark.parametrize("restarted", [False, True])
def test_audits_go_on_and_a_failure_of_that_time_is_settled(lab, data, mailbox, clock, monkeypatch, restarted):
    flip(path := shards(data)[0], 99)
    lab.register(**WATCHED)
    with monkeypatch.context() as patch:
        for name, value in clock.items():
            patch.setenv(name, value)
        daemon = lab.serve(SMTP_URL=mailbox.url)
    mail_number(mailbox, 1)
    if restarted:
        daemon.kill()
        assert "No daemon is running" in lab.run("status").stdout
        assert "last ran in the future" in lab.run("doctor", SMTP_URL=mailbox.url).stdout
        daemon = lab.serve(SMTP_URL=mailbox.url)
    (lab.folder / "offset").unlink()
    eventually(lambda: "clock_set_back" in daemon.log)
    flip(path, 99)
    lab.more_runs(3, status="passed")
    eventually(lambda: "recovered" in mailbox.subjects[-1])
    assert lab.gate(max_age="1h").go
    assert lab.sql("SELECT count(*) FROM copies WHERE overdue_at > datetime('now', '+1 day')") == [(0,)]
    assert lab.sql("SELECT count(*) FROM runs WHERE slot > datetime('now', '+1 day')") == [(0,)]
    assert "ERROR" not in daemon.log


def test_without_a_daemon_the_later_run_is_the_one_that_counts(any_lab, clock):
    lab, path = any_lab, shards(any_lab.data)[0]
    lab.register()
    lab.run("audit", "toy", "--depth", "scan", prefix=ahead(clock))
    assert lab.gate().go
    assert "in the future" in lab.gate(max_age="1d").reason
    flip(path, 99)
    lab.audit(name=lab.data)
    assert lab.gate().answer == "unknown"
    lab.run("audit", "toy", "--depth", "scan", code=1, prefix=ahead(clock))
    flip(path, 99)
    run = lab.audit("pipeline")
    assert lab.status() == "passed"
    assert lab.gate(max_age="1d").run_id == run.id
    assert [each["id"] for each in lab.json("history", "toy", "--limit", 2)["runs"]] == [4, 3]


def test_what_was_to_wait_until_then_is_due(any_lab, mailbox):
    lab = any_lab
    lab.register(path="absent", schedule={"stat": "every 7d"}, notify=TEAM)
    mailbox.stop()
    lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1h")
    eventually(lambda: lab.status() == "inconclusive")
    set_back(lab, tables.incidents.c.opened_at, days=-30)
    eventually(lambda: lab.sql("SELECT 1 FROM outbox WHERE error IS NOT NULL"))
    set_back(lab, tables.outbox.c.next_attempt_at, days=-30)
    mailbox.start()
    assert "could not be audited" in body(mail_number(mailbox, 1))
    set_back(lab, tables.depths.c.last_slot, days=-30)
    eventually(lambda: len(lab.finished()) == 2)
