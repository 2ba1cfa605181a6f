"""Run by test_cluster.py, inside a network namespace that has only loopback."""

import json
import os
import socket
import subprocess
import sys

import pytest

from tests.support.damage import flip, hanging
from tests.support.lab import COMMAND
from tests.support.needs import eventually
from tests.support.prose import sentences
from tests.support.writers import FEATURES, NOISE, records, shards, write

pytestmark = pytest.mark.usefixtures("cold_start")

ADDRESS = "tcp://127.0.0.1:8786"
DASK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def client():
    from distributed import Client

    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with subprocess.Popen(
        [sys.executable, "-m", "distributed.cli.dask_scheduler", *DASK], stderr=subprocess.DEVNULL
    ) as scheduler:
        try:
            with Client(ADDRESS, timeout=90) as connected:
                yield connected
        finally:
            scheduler.kill()


@pytest.fixture
def workers(client):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", ADDRESS, "--nthreads", "1", "--no-nanny", *DASK]
    started = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
    client.wait_for_workers(2, timeout=90)
    yield started
    for worker in started:
        worker.kill()
        worker.wait()
    eventually(lambda: not client.nthreads())


def essence(report):
    return [{key: run[key] for key in ("status", "splits", "findings", "fingerprint")} for run in report["runs"]]


def test_results_equal_a_local_runs_and_timeouts_hold(lab, data, workers):
    payloads = records(38)
    paths = shards(data, payloads + payloads[:2])
    flip(paths[1], 99)
    lab.register(features=FEATURES, duplicates={})
    remote = lab.json("audit", "toy", "--cluster", ADDRESS, code=1)
    assert essence(remote) == essence(lab.json("audit", "toy", "--workers", "1", code=1))
    assert [each["code"] for each in remote["runs"][0]["findings"]] == ["file_corrupt", "duplicate_records"]
    held = write(lab.folder / "held.txt", "\n".join(questions := sentences(1, 20)))
    (pair,) = lab.json("overlap", held, write(lab.folder / "a.txt", questions[3]), "--cluster", ADDRESS, code=1)[
        "pairs"
    ]
    assert pair["holdout_record"] == 3
    lab.register(format="tfrecord", splits={"train": {"files": "*[023]-of-*"}}, timeout="2s")
    with hanging(paths[2]):
        run = lab.json("audit", "toy", "--depth", "scan", code=3, CLUSTER=ADDRESS)["runs"][0]
    assert [(each["code"], each["file"]) for each in run["findings"] if each["severity"] == "blocked"] == [
        ("timeout", paths[2].name)
    ]


def test_only_what_is_due_is_sent_to_the_cluster(lab, data, workers):
    payloads = records(38)
    paths = shards(data, payloads + payloads[:2], count=8)
    lab.register(splits={"train": 40}, duplicates={}, cycle="6s", schedule={"scan": "every 1s"})
    command = ("audit", "toy", "--depth", "scan", "--cluster", ADDRESS)
    full = lab.json(*command)
    paths[0].touch()
    changed = lab.json(*command, "--changed")
    assert changed["runs"][0]["coverage"]["listed"]["files"] == 7
    assert essence(changed) == essence(full)
    flip(paths[5], 99)
    lab.serve(CLUSTER=ADDRESS)
    eventually(lambda: lab.status() == "failed")


def test_a_worker_killed_mid_run_loses_nothing(lab, data, client, workers):
    shards(data, [NOISE.randbytes(500_000) for _ in range(12)], count=12)
    lab.register(splits={"train": 12}, max_read_rate="1MB/s")
    command = [*COMMAND, "audit", "toy", "--depth", "scan", "--json", "--cluster", ADDRESS]
    with subprocess.Popen(command, env=lab.environment(), stdout=subprocess.PIPE) as audit:
        eventually(lambda: all(client.processing().values()))
        workers[0].kill()
        report = json.load(audit.stdout)
    assert essence(report) == essence(
        lab.json("audit", "toy", "--depth", "scan", "--no-record", DB=os.devnull + ".none")
    )


def test_the_daemon_sees_progress_and_checkpoints_and_a_worker_of_another_version(lab, data, client, workers):
    shards(data, [NOISE.randbytes(500_000) for _ in range(12)], count=12)
    lab.register(schedule={"scan": "every 7d"}, max_read_rate="1MB/s")
    daemon = lab.serve(CLUSTER=ADDRESS)
    eventually(
        lambda: lab.sql(
            "SELECT 1 FROM runs JOIN checkpoints ON run_id = id WHERE bytes_done > 0 AND bytes_done < bytes_total"
        )
    )
    eventually(lambda: lab.status() == "passed")
    daemon.kill()
    client.run(exec, "import auditor.core.version as version; version.VERSION = '0.0.1'", {})
    assert "runs dataset-auditor 0.0.1" in lab.run("audit", "toy", "--depth", "scan", code=3, CLUSTER=ADDRESS).stdout


SLOW_TRANSFERS = """
import asyncio, distributed
for worker in distributed.Worker._instances:
    async def slowly(comm, send=worker.handlers["get_data"], **request):
        await asyncio.sleep(1)
        return await send(comm, **request)
    worker.handlers["get_data"] = slowly
"""


def test_a_result_that_is_slow_to_fetch_arrives(lab, data, client, workers):
    shards(data)
    lab.register(splits={"train": 40}, timeout="5s")
    client.run(exec, SLOW_TRANSFERS, {})
    assert lab.json("audit", "toy", "--depth", "scan", CLUSTER=ADDRESS)["status"] == "passed"


def test_an_unreachable_cluster(lab, data):
    shards(data)
    lab.register(splits={"train": 40})
    stdout = lab.run("audit", "toy", "--cluster", "tcp://127.0.0.1:9", code=3).stdout
    assert "cannot be reached" in stdout
    assert "size_mismatch" not in stdout
