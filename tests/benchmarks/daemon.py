"""The daemon as a neighbour."""

import json
import subprocess
import tempfile
from datetime import datetime
from pathlib import Path

import psutil

from tests.benchmarks import workloads
from tests.benchmarks.measure import MB, Figure, audit
from tests.support.lab import Lab
from tests.support.needs import eventually
from tests.support.writers import shards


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
