"""What must not bog the daemon down."""

import tempfile
from pathlib import Path

import pytest

from auditor.app.daemon import hash_folders
from tests.support.damage import hanging
from tests.support.dead_mount import dead_mount
from tests.support.lab import is_running
from tests.support.needs import eventually
from tests.support.servers import body
from tests.support.timelines import TEAM, mail_number
from tests.support.writers import shards, write

pytestmark = pytest.mark.slow


def count(lab, status):
    return len(lab.sql("SELECT 1 FROM dataset_status WHERE status = :status", status=status))


def test_twelve_datasets_on_a_mount_that_hangs_leave_few_workers_and_make_one_mail(lab, data, mailbox):
    mount = lab.folder / "mount"
    for index in range(12):
        write(mount / f"set{index}/train.csv", "a,b\n1,2\n")
        (data / f"set{index}").symlink_to(mount / f"set{index}")
    shards(data / "elsewhere")
    datasets = {f"set{index}": {"path": f"data/set{index}", "timeout": "5s"} for index in range(12)}
    lab.register_all(datasets | {"toy": {"path": "data/elsewhere"}}, schedule={"scan": "every 1s"}, notify=TEAM)
    with dead_mount(mount):
        daemon = lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="8s")
        eventually(lambda: count(lab, "inconclusive") == 12 and mailbox.mails)
        lab.more_runs(3, "set0")
        lab.more_runs(3, status="passed")
        unkillable = [each for each in daemon.workers() if each.status() == "disk-sleep"]
        assert 4 <= len(unkillable) <= 6
        assert lab.finished(status="inconclusive") == []
        assert ["12 datasets" in subject for subject in mailbox.subjects] == [True]
    eventually(lambda: count(lab, "passed") == 13 and not any(map(is_running, unkillable)))


def test_a_wave_that_outlasts_the_grace_period_makes_one_mail(lab, data, mailbox):
    for index in range(100):
        write(data / f"set{index}/train.csv", "a,b\n1,2\n")
    datasets = {f"set{index}": {"path": f"data/set{index}"} for index in range(100)}
    lab.register_all(datasets, schedule={"stat": "every 7d"}, notify=TEAM)
    data.rename(lab.folder / "unmounted")
    daemon = lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1s")
    assert "100 datasets" in mail_number(mailbox, 1)["Subject"]
    assert "set99" in body(mailbox.mails[0])
    (lab.folder / "unmounted").rename(data)
    assert "100 datasets" in mail_number(mailbox, 2)["Subject"]
    assert "ERROR" not in daemon.log


def test_a_result_that_cannot_be_stored_is_given_up_with_an_alert(any_lab, mailbox):
    lab = any_lab
    write(lab.data / "train.csv", "a,b\n1,2\n")
    lab.register(schedule={"scan": "every 7d"}, changes="allow", notify=TEAM)
    assert lab.audit().status == "passed"
    write(
        lab.data / "README.md", f"---\ndataset_info:\n  splits:\n  - {{name: train, num_examples: {'9' * 20}}}\n---\n"
    )
    assert "was not recorded" in lab.run("audit", "toy", "--depth", "scan", code=1).stderr
    assert lab.status() == "inconclusive"
    daemon = lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1s")
    eventually(lambda: lab.finished(started_by="schedule", status="inconclusive"))
    assert "The result cannot be stored" in body(mail_number(mailbox, 1))
    assert "The audit failed (train: Expected" in body(mailbox.mails[0])
    assert daemon.get("/healthz").status_code == 200


def test_a_run_that_kills_the_daemon_is_given_up_and_its_neighbour_is_not(lab, data, mailbox):
    paths = shards(data)
    innocent = {"format": "tfrecord", "splits": {"train": {"files": paths[1].name}}, "schedule": {"scan": "every 7d"}}
    guilty = innocent | {"splits": {"train": {"files": paths[0].name}}}
    lab.register_all({"guilty": guilty, "toy": innocent}, notify=TEAM)
    with hanging(paths[0]), hanging(paths[1]):
        for attempt in range(1, 5):
            daemon = lab.serve()
            running = [(attempt,), (min(attempt, 2),)]  # from the third start on, they take turns
            eventually(lambda running=running: lab.sql("SELECT attempt FROM runs ORDER BY id") == running)
            daemon.kill()
    lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1s")
    assert "ended abruptly in each of 4 attempts" in body(mail_number(mailbox, 1))
    eventually(lambda: lab.status() == "passed")
    assert lab.status("guilty") == "inconclusive"


def test_the_hashes_of_a_run_that_was_dropped_while_the_daemon_was_dead_are_removed(lab, data):
    paths = shards(data, count=20)
    lab.register(format="tfrecord", duplicates={}, schedule={"scan": "every 7d"})
    with hanging(paths[10]) as reached:
        daemon = lab.serve()
        eventually(reached)
        daemon.kill()
    folder = Path(tempfile.gettempdir(), f"{hash_folders._prefix(lab.database)}1")
    hash_folders.sweep(lab.database)
    assert folder.exists()
    lab.register_all({"other": {"schedule": "never"}})
    lab.serve()
    eventually(lambda: not folder.exists())
