import json
import random
import resource
import signal
import socket
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from auditor.core.text import now
from tests.support.damage import hanging, keep_records
from tests.support.lab import is_running
from tests.support.needs import eventually
from tests.support.writers import NOISE, shards, write

pytestmark = pytest.mark.slow

OFTEN = {"scan": "every 1s"}


def slow_dataset(lab, **entry):
    """Takes about six seconds to read."""
    paths = shards(lab.data, [NOISE.randbytes(250_000) for _ in range(24)], count=24)
    lab.register(**{"schedule": {"scan": "every 7d"}, "max_read_rate": "1MB/s"} | entry)
    return paths


@pytest.mark.usefixtures("cold_start")
def test_a_scheduled_pass_then_a_mismatch_is_stored_and_logged(any_lab):
    lab, paths = any_lab, shards(any_lab.data)
    lab.register(schedule="every 3s", splits={"train": 40})
    daemon = lab.serve(LOG_FORMAT="json")
    eventually(
        lambda: lab.sql("SELECT 1 FROM split_history WHERE depth = 'pipeline' AND status = 'passed' AND found = 40")
    )
    keep_records(paths[1], 6)
    eventually(lambda: lab.sql("SELECT 1 FROM finding_history WHERE message LIKE 'Expected 40, found 36%'"))
    eventually(lambda: "Expected 40, found 36" in daemon.log)
    assert {json.loads(line)["level"] for line in daemon.log.splitlines() if "Expected 40" in line} == {"warning"}
    assert daemon.get("/healthz").status_code == 200
    assert "s3cr" not in daemon.log
    workers = daemon.workers()
    loaded = [
        "libtensorflow" in Path(f"/proc/{pid}/maps").read_text()
        for pid in (daemon.process.pid, *(each.pid for each in workers))
    ]
    assert not loaded[0]
    assert any(loaded)
    assert {(each.nice() >= 10, each.ionice().value, each.environ()["CUDA_VISIBLE_DEVICES"]) for each in workers} == {
        (True, 7, "-1")
    }


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_an_interrupted_run_goes_on_from_its_finished_shards(any_lab, number):
    lab = any_lab
    paths = slow_dataset(lab, duplicates={}, format="tfrecord", max_read_rate="600kB/s")
    daemon = lab.serve()
    eventually(lambda: len(lab.sql("SELECT 1 FROM checkpoints")) >= 13)
    workers = daemon.workers()
    daemon.process.send_signal(number)
    assert daemon.process.wait(20) == (0 if number == signal.SIGTERM else -9)
    eventually(lambda: not any(map(is_running, workers)), 20)
    keep_records(paths[2], 0)  # finished, but changed since: its checkpoint must not be used
    entry = json.loads(lab.registry.read_text())["datasets"]["toy"]
    lab.register(**entry | {"timeout": "5m", "schedule": {"scan": "0 0 1 1 *"}, "splits": {"train": 24}})
    with hanging(paths[10]) as reread:  # beyond the shards that are sampled
        second = lab.serve()
        eventually(lambda: lab.finished())
        assert not reread()
    assert "run_resumed" in second.log
    assert lab.sql("SELECT run_id, found FROM split_history") == [(1, 23)]


def test_a_slot_missed_while_down_runs_once_and_a_restart_adds_none(lab, data):
    shards(data)
    lab.register(schedule={"scan": "0 0 1 1 *", "stat": "every 7d"})
    for missed, expected in ((False, ["stat"]), (True, ["scan", "stat"]), (False, ["scan", "stat"])):
        if missed:
            lab.sql("UPDATE depths SET since = '2001-01-01 00:00:00.000000' WHERE depth = 'scan'")
        daemon = lab.serve()
        eventually(lambda expected=expected: len(lab.finished()) >= len(expected))
        daemon.kill()
        assert [row[0] for row in lab.sql("SELECT depth FROM runs ORDER BY depth")] == expected


def test_hanging_and_crashing_datasets_delay_no_other_and_do_not_loop(lab, data):
    stuck = shards(data / "stuck")[0]
    shards(data / "fine")
    write(lab.folder / "feed.py", "import os\ndef make(): os.abort()")
    hung = {f"hung{n}": {"path": "data/stuck", "timeout": "40s", "schedule": {"scan": "every 7d"}} for n in range(3)}
    lab.register_all(
        hung
        | {
            "crash": {"factory": "feed.py:make", "schedule": "every 7d"},
            "toy": {"path": "data/fine", "schedule": OFTEN},
        }
    )
    with hanging(stuck):
        lab.serve()
        lab.more_runs(3)
        assert not any(lab.finished(name) for name in hung)
    eventually(lambda: lab.status("crash") == "inconclusive")
    lab.more_runs(2)
    assert lab.sql("SELECT attempt FROM runs WHERE depth = 'pipeline'") == [(1,)]


def test_stat_runs_go_on_beside_a_long_deep_run(lab):
    slow_dataset(lab, schedule={"scan": "every 7d", "stat": "every 1s"}, max_read_rate="10kB/s")
    lab.serve()
    lab.more_runs(3, depth="stat")
    assert lab.sql("SELECT state FROM runs WHERE depth = 'scan'") == [("running",)]


def test_a_change_that_stat_sees_queues_one_deep_run(lab, data):
    path = shards(data)[0]
    lab.register(schedule={"stat": "every 1s", "scan": "every 7d"})
    lab.serve()
    eventually(lambda: lab.finished(depth="scan"))
    path.touch()
    eventually(lambda: lab.finished(started_by="change", status="passed"))
    lab.more_runs(3, depth="stat")
    assert len(lab.finished(depth="scan")) == 2


def test_a_deep_run_pauses_outside_its_window(lab):
    slow_dataset(lab, max_read_rate="400kB/s")
    lab.serve()
    eventually(lambda: lab.sql("SELECT 1 FROM checkpoints"))
    entry = json.loads(lab.registry.read_text())["datasets"]["toy"]
    lab.register(
        **entry
        | {
            "window": f"{now() + timedelta(hours=2):%H:%M}-{now() + timedelta(hours=3):%H:%M}",
            "schedule": entry["schedule"] | {"stat": "every 1s"},
        }
    )
    lab.more_runs(3, depth="stat")
    assert lab.sql("SELECT state FROM runs WHERE depth = 'scan'") == [("queued",)]
    lab.register(**entry)
    assert eventually(lambda: lab.finished(depth="scan")) == [1]


@pytest.mark.usefixtures("cold_start")
def test_systemd_hears_of_readiness_and_sighup_reloads(lab, monkeypatch):
    lab.register(schedule="never", notify="team@example.org")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0auditor-test-{id(lab)}")
        manager.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@auditor-test-{id(lab)}")
        daemon = lab.serve()
        assert [manager.recv(99), manager.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
    assert "NO MAIL WILL BE SENT" in daemon.log
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: daemon.log.count("registry_loaded") == 2)


def test_retention_and_backup_while_it_runs(lab, data):
    shards(data)
    lab.register(schedule=OFTEN)
    lab.serve(RETENTION="2s")
    eventually(lambda: max(lab.finished(), default=0) > 4 and 2 not in lab.finished())
    lab.run("db", "backup", "copy.db")
    assert lab.json("history", "toy", DB="copy.db")["runs"][-1]["id"] == 1


def survives(lab, mailbox, break_database, mend_database):
    """A run that ends during the outage is told of at once, and stored afterwards."""
    paths = shards(lab.data, count=20)
    lab.register(format="tfrecord", schedule={"scan": "every 7d"}, splits={"train": 41}, notify="team@example.org")
    with ExitStack() as outage:
        with hanging(paths[10]) as reached:  # beyond the shards that are sampled
            daemon = lab.serve(SMTP_URL=mailbox.url)
            eventually(reached)
            break_database(daemon)
            outage.callback(mend_database, daemon)
            eventually(lambda: "database_unavailable" in daemon.log and daemon.get("/healthz").status_code == 503)
        eventually(lambda: "result_waiting" in daemon.log and mailbox.mails)
    eventually(lambda: daemon.get("/healthz").status_code == 200)
    assert lab.sql("SELECT thread FROM incidents") == [(mailbox.mails[0]["Message-ID"],)]
    assert lab.sql("SELECT id FROM outbox") == []
    assert lab.sql("SELECT id, attempt, status FROM runs") == [(1, 1, "failed")]
    assert "Expected 41, found 40" in mailbox.subjects[0]
    return len(mailbox.mails)


def test_a_full_disk_loses_nothing(lab, mailbox):
    def limit(size):
        return lambda daemon: psutil.Process(daemon.process.pid).rlimit(
            resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY)
        )

    assert survives(lab, mailbox, limit(1), limit(resource.RLIM_INFINITY)) == 1


def test_a_database_that_goes_away_loses_nothing(postgres_lab, postgres_server, mailbox):
    assert survives(postgres_lab, mailbox, lambda _: postgres_server.stop(), lambda _: postgres_server.start()) == 1


def test_daemons_of_one_site_share_its_work_and_each_site_audits_its_own(postgres_lab, mailbox):
    lab = postgres_lab
    shards(lab.data)
    lab.register(schedule=OFTEN, splits={"train": 41}, notify="team@example.org")
    assert "AUDITOR_SITE" in lab.run("serve", code=2).stderr
    daemons = [lab.serve(SITE=site, SMTP_URL=mailbox.url) for site in ("oslo", "oslo", "paris")]
    lab.more_runs(10)
    assert lab.sql("SELECT copy_id, slot FROM runs GROUP BY 1, 2 HAVING count(*) > 1") == []
    workers = lab.sql(
        "SELECT DISTINCT c.site, "
        "d.site FROM runs r JOIN copies c ON c.id = r.copy_id JOIN daemons d ON d.name = r.daemon"
    )
    assert sorted(workers) == [("oslo", "oslo"), ("paris", "paris")]
    assert sorted(subject.split()[4] for subject in mailbox.subjects) == ["oslo", "paris"]
    assert not any("ERROR" in daemon.log for daemon in daemons)


def test_a_dead_daemons_run_is_taken_over(postgres_lab):
    lab = postgres_lab
    slow_dataset(lab, max_read_rate="600kB/s")
    first = lab.serve()
    eventually(lambda: lab.sql("SELECT 1 FROM checkpoints"))
    first.kill()
    lab.sql("UPDATE daemons SET host = 'another machine'")
    second = lab.serve()
    lab.sql("UPDATE runs SET lease_until = lease_until - interval '25 seconds'")
    eventually(lambda: lab.finished())
    assert lab.sql("SELECT id, attempt FROM runs") == [(1, 2)]
    assert "run_resumed" in second.log


def test_killed_at_20_random_moments(any_lab, mailbox):
    lab, rng = any_lab, random.Random(20)
    paths = shards(lab.data)
    sound = paths[0].read_bytes()
    lab.register(schedule=OFTEN, splits={"train": 40}, notify="team@example.org")
    committed = set()
    for turn in range(20):
        write(paths[0], sound if turn % 2 == 0 else sound[:-9])
        daemon = lab.serve(wait=turn % 5 != 0, SMTP_URL=mailbox.url)
        if turn in (1, 2, 3):  # so that there are incidents, however slow the machine
            eventually(lambda turn=turn: lab.status() == ("failed" if turn % 2 else "passed"))
        time.sleep(rng.uniform(0, 1.2))
        daemon.kill()
        assert committed <= set(lab.finished())
        committed = set(lab.finished())
    write(paths[0], sound)
    interrupted = {row[0] for row in lab.sql("SELECT id FROM runs")}
    lab.serve(SMTP_URL=mailbox.url)
    eventually(
        lambda: (
            interrupted <= set(lab.finished())
            and lab.status() == "passed"
            and not lab.sql("SELECT 1 FROM incidents WHERE NOT settled")
        )
    )
    eventually(lambda: not lab.sql("SELECT 1 FROM outbox WHERE sent_at IS NULL"))
    assert lab.sql("SELECT slot FROM runs r JOIN splits s ON s.run_id = r.id GROUP BY slot HAVING count(*) > 1") == []
    threads = {row[0] for row in lab.sql("SELECT thread FROM incidents WHERE kind = 'failure'")}
    assert len(threads) >= 2
    assert {mail["Message-ID"].strip() for mail in mailbox.mails if not mail["In-Reply-To"]} == threads
    assert {mail["In-Reply-To"].strip() for mail in mailbox.mails if "recovered" in mail["Subject"]} == threads
