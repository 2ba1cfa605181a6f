"""What must not bog the daemon down."""

from tests.support.dead_mount import dead_mount
from tests.support.lab import is_running
from tests.support.needs import eventually
from tests.support.writers import shards, write

TEAM = "team@example.org"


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
