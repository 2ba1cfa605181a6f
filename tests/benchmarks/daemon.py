"""The daemon as a neighbour."""

import json
import subprocess
import tempfile
from datetime import datetime
from pathlib import Path

import psutil

from auditor.history.database import copies, queue
from tests.benchmarks import workloads
from tests.benchmarks.measure import MB, Figure, audit
from tests.support.lab import Lab
from tests.support.needs import eventually
from tests.support.servers import Mailbox
from tests.support.writers import shards, write


def memory(root):
    with tempfile.TemporaryDirectory() as scratch, Lab(Path(scratch), f"{scratch}/a.db") as lab:
        shards(lab.data)
        names = [f"set{index}" for index in range(25)]
        lab.register_all({name: {} for name in names}, schedule={"scan": "every 1s"})
        daemon, sizes = lab.serve(), []
        process = psutil.Process(daemon.process.pid)
        for runs in (200, 1200):
            eventually(lambda runs=runs: daemon.log.count("run_finished") >= runs, 600)
            daemon.get("/").raise_for_status()
            sizes.append(process.memory_info().rss / MB)
        yield Figure("memory after 1,200 runs over that after 200", sizes[1] / sizes[0], "x", most=1.1)
        lab.register_all({name: {} for name in names}, schedule="never")
        eventually(lambda: not daemon.workers(), 120)
        yield Figure("memory when idle, with its workers gone", process.memory_info().rss / MB, "MB", most=150)


def read_rate(root):
    command = audit(workloads.tfrecord(root, "png", 32_000), "scan", max_read_rate="10MB/s")
    run = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["runs"][0]
    seconds = (datetime.fromisoformat(run["finished_at"]) - datetime.fromisoformat(run["started_at"])).total_seconds()
    yield Figure(
        "the rate of all workers over max_read_rate", run["splits"][0]["bytes"] / seconds / 10e6, "x", 0.9, 1.1
    )


def _cost_of_a_lost_mount(count):
    """The daemon's CPU seconds for each dataset, from the loss until the mail, and how many mails there were."""
    with tempfile.TemporaryDirectory() as scratch, Lab(Path(scratch), f"{scratch}/a.db") as lab, Mailbox() as mailbox:
        for index in range(count):
            write(lab.data / f"set{index}/train.csv", "a,b\n1,2\n")
        datasets = {f"set{index}": {"path": f"data/set{index}"} for index in range(count)}
        lab.register_all(datasets, schedule={"stat": "every 7d"}, notify="team@example.org")
        daemon = lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1h", WORKERS=2)
        process = psutil.Process(daemon.process.pid)
        eventually(lambda: daemon.log.count("passed at stat") == count, 600)
        lab.data.rename(lab.folder / "unmounted")
        before = sum(process.cpu_times()[:2])
        with lab.database.write() as connection:  # as when all their slots come at once
            queue.enqueue_listings(connection, [each.id for each in copies.at_site(connection, "local")], "schedule")
        eventually(lambda: lab.sql("SELECT 1 FROM incidents LIMIT 1"))
        lab.sql("UPDATE incidents SET opened_at = datetime('now', '-1 hour') WHERE id = 1")  # so its grace is over
        eventually(lambda: mailbox.mails and daemon.log.count("inconclusive at stat") >= count, 600)
        seconds = sum(process.cpu_times()[:2]) - before
        eventually(lambda: not lab.sql("SELECT 1 FROM incidents WHERE announced_at IS NULL"))
        assert "ERROR" not in daemon.log
        return seconds / count, len(lab.sql("SELECT 1 FROM outbox"))


def lost_mount(root):
    (few, _), (many, mails) = _cost_of_a_lost_mount(100), _cost_of_a_lost_mount(1000)
    yield Figure("a lost mount: CPU for each dataset at 1,000", many * 1000, "ms")
    yield Figure("that over the same at 100", many / few, "x", most=1.5)
    yield Figure("mails for the 1,000", mails, "", 1, 1)
