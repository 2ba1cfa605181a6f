"""Workers keep within what the machine allows them."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from auditor.core import machine
from auditor.run.engine import pool, process
from auditor.run.engine.executor import Watch
from tests.support.needs import eventually
from tests.support.writers import write

GB = 1 << 30
UNLIMITED = "9223372036854771712"
V2 = "30 23 0:26 / {} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = (
    "31 25 0:27 {root} {{0}}/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "32 25 0:28 {root} {{0}}/memory rw master:9 - cgroup cgroup rw,memory\n"
    "33 25 0:29 {root} {{0}}/cpuset rw - cgroup cgroup rw,cpuset"
)
# The mount table, the process's cgroups, the files in them, and the cores and GB that follow.
LAYOUTS = {
    "kubernetes": (V2, "0::/", {"cpu.max": "250000 100000", "memory.max": 2 * GB, "memory.high": "max"}, 3, 2),
    "systemd slice": (
        V2,
        "0::/audit.slice/a:b.service",
        {
            "audit.slice/cpu.max": "200000 100000",
            "audit.slice/memory.max": 3 * GB,
            "audit.slice/a:b.service/cpu.max": "max 100000",
            "audit.slice/a:b.service/memory.max": "max",
            "audit.slice/a:b.service/memory.high": GB,
            "other.slice/cpu.max": "1000 100000",
        },
        2,
        1,
    ),
    "slurm on version 1": (
        V1.format(root="/"),
        "5:memory:/slurm/job_7/step_0\n4:cpu,cpuacct:/slurm/job_7/step_0\n3:cpuset:/other\n0::/",
        {
            "cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us": 50_000,
            "cpu,cpuacct/slurm/job_7/cpu.cfs_period_us": 100_000,
            "cpu,cpuacct/slurm/job_7/step_0/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/slurm/job_7/step_0/cpu.cfs_period_us": 100_000,
            "memory/slurm/job_7/memory.limit_in_bytes": 2 * GB,
            "memory/slurm/job_7/step_0/memory.limit_in_bytes": UNLIMITED,
        },
        1,
        2,
    ),
    "docker on version 1, under a parent that it cannot see": (
        V1.format(root="/docker/abc"),
        "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc",
        {
            "cpu,cpuacct/cpu.cfs_quota_us": 400_000,
            "cpu,cpuacct/cpu.cfs_period_us": 100_000,
            "memory/memory.limit_in_bytes": UNLIMITED,
            "memory/memory.stat": f"cache 12\nhierarchical_memory_limit {GB}\nhierarchical_memsw_limit 5",
        },
        4,
        1,
    ),
    "no limit": (V2, "0::/user.slice", {"user.slice/cpu.max": "max 100000", "user.slice/memory.max": "max"}, 64, None),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_cgroup_limits(tmp_path, monkeypatch, name):
    table, groups, files, cores, gigabytes = LAYOUTS[name]
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    write(tmp_path / "self/mountinfo", table.format(rf"{tmp_path}/c\040groups") + "\n")
    write(tmp_path / "self/cgroup", groups + "\n")
    for file, content in files.items():
        write(tmp_path / "c groups" / file, f"{content}\n")
    assert machine.cores(tmp_path / "self") == cores
    assert machine.memory(tmp_path / "self") == (gigabytes * GB if gigabytes else machine.memory(tmp_path / "none"))


@pytest.mark.parametrize(("gigabytes", "light", "heavy"), [(1, 3, 1), (12, 40, 2), (256, 64, 8)])
def test_memory_bounds_the_workers(monkeypatch, gigabytes, light, heavy):
    monkeypatch.setattr(pool, "cores", lambda: 64)
    monkeypatch.setattr(pool, "memory", lambda: gigabytes * GB)
    with closing(pool.Pool()) as workers:
        assert (workers.width("light"), workers.width("tensorflow")) == (light, heavy)


@dataclass
class Pid:
    kind: str = "light"

    def run(self, channel):
        return os.getpid()


@pytest.mark.skipif(not os.path.exists("/proc/self/autogroup"), reason="this kernel has no autogroup")
def test_a_workers_session_is_nice_too():
    ours = Path("/proc/self/autogroup").read_text()
    with closing(pool.Pool(1, low_priority=True)) as workers:
        session = Path(f"/proc/{workers.run(Pid(), Watch('a', 60))}/autogroup")
        eventually(lambda: session.read_text().endswith("nice 10\n"))
    assert Path("/proc/self/autogroup").read_text() == ours


@pytest.mark.parametrize("name", ["NO_GCE_CHECK", "AWS_EC2_METADATA_DISABLED"])
def test_a_worker_may_use_the_machines_service_account(monkeypatch, name):
    """Only the environment is looked at: a worker without these would be free to ask a metadata address."""
    assert process._environment()[name] == "true"
    monkeypatch.delenv(name)
    assert name not in process._environment()
