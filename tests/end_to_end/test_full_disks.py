"""With no room left, people are still told, and the cause is named."""

import resource

import psutil
import pytest

from tests.support.damage import relabel
from tests.support.needs import eventually, program
from tests.support.servers import body
from tests.support.timelines import TEAM
from tests.support.writers import shards, write

pytestmark = pytest.mark.slow


def with_files_of_at_most(size):
    return [program("prlimit"), f"--fsize={size}"]


def test_audit_tells_of_rot_once_although_it_cannot_be_recorded(lab, data, mailbox):
    path = shards(data)[0]
    lab.register(notify=TEAM)
    lab.audit()
    lab.database.close()
    relabel(path)  # which only the baseline shows
    for _ in range(2):
        done = lab.run(
            "audit", "toy", "--depth", "scan", "--notify", code=1, prefix=with_files_of_at_most(1), SMTP_URL=mailbox.url
        )
        assert "was not recorded" in done.stderr
    (mail,) = mailbox.mails
    assert path.name in mail["Subject"]
    assert "The database cannot be written" in body(mail)
    assert "auditor ack" not in body(mail)

    def audit(code, **options):
        lab.run("audit", "toy", "--depth", "scan", "--notify", code=code, SMTP_URL=mailbox.url, **options)
        return ["recovered" if "recovered" in each else "failed" for each in mailbox.subjects]

    assert audit(1) == ["failed"]
    relabel(path)
    assert audit(0) == ["failed", "recovered"]
    relabel(path)
    assert audit(1, prefix=with_files_of_at_most(1)) == ["failed", "recovered", "failed"]


def test_a_daemon_that_can_start_no_run_says_so_once(lab, data, mailbox):
    shards(data)
    lab.register(notify=TEAM, schedule={"stat": "every 1s"})
    daemon = lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1s")
    eventually(lab.finished)
    process = psutil.Process(daemon.process.pid)
    process.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    eventually(lambda: mailbox.mails)
    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    lab.more_runs(3)
    assert [each for each in mailbox.subjects if "overdue" not in each] == [
        "[auditor] Audits at local cannot be recorded"
    ]


def test_a_full_tmpdir_is_named(lab, data, tmp_path, monkeypatch):
    write(data / "train.csv", "a\n" + "".join(f"{at}\n" for at in range(9000)))
    lab.register(duplicates={})
    (tmp_path / "small").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "small"))
    for size in (0, 9000):
        run = lab.json("audit", "toy", "--depth", "scan", "--no-record", code=3, prefix=with_files_of_at_most(size))[
            "runs"
        ][0]
        assert f"no room in {tmp_path}/small" in run["findings"][0]["message"]
        assert "TMPDIR" in run["findings"][0]["message"]
