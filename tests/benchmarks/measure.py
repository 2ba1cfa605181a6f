"""Time and memory of whole processes."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import partial

import psutil

from tests.support.lab import COMMAND

ENVIRONMENT = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3", "CUDA_VISIBLE_DEVICES": "-1", "NO_GCE_CHECK": "true"}
MB = 1e6


@dataclass
class Figure:
    what: str
    value: float
    unit: str
    least: float | None = None
    most: float | None = None

    @property
    def met(self):
        return (self.least is None or self.value >= self.least) and (self.most is None or self.value <= self.most)

    def __str__(self):
        target = ", ".join(
            f"{word} {bound}" for word, bound in (("at least", self.least), ("at most", self.most)) if bound is not None
        )
        return f"{self.what:62}{self.value:11.2f} {self.unit:4}{target}{'' if self.met else '  MISSED'}"


def run_command(command, code=0):
    done = subprocess.run(command, env=ENVIRONMENT, check=False, capture_output=True)
    assert done.returncode == code, done.stderr


def _timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def quickest(runs, *works):
    """The best time of each function. They take turns, so that a slow spell of the machine hits them all."""
    turns = [[_timed(work) for work in works] for _ in range(runs)]
    return [min(times) for times in zip(*turns, strict=True)]


def best(runs, *commands):
    return quickest(runs, *(partial(run_command, command) for command in commands))


def rates(what, folder, records, seconds):
    size = sum(each.stat().st_size for each in (folder / "data").rglob("*") if each.is_file())
    yield Figure(f"{what}: records a second", records / seconds, "")
    yield Figure(f"{what}: megabytes a second", size / MB / seconds, "")


def peak_memory(command, codes=(0,)):
    """In MB: of the process with its workers, and of the largest worker. Shared libraries count in each."""
    whole = worker = 0
    with tempfile.TemporaryFile() as out, subprocess.Popen(command, env=ENVIRONMENT, stdout=out) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                sizes = [each.memory_info().rss for each in (parent, *parent.children())]
                whole, worker = max(whole, sum(sizes)), max([worker, *sizes[1:]])
            time.sleep(0.02)
    assert process.returncode in codes
    return whole / MB, worker / MB


def audit(folder, depth, *more, **entry):
    """The command that audits a workload. It fails unless the count is right."""
    registry = folder / f"registry-{abs(hash(json.dumps(entry)))}.yaml"
    registry.write_text(json.dumps({"datasets": {"toy": json.loads((folder / "entry.json").read_text()) | entry}}))
    return [
        *COMMAND,
        "audit",
        "toy",
        "--registry",
        registry,
        "--depth",
        depth,
        "--json",
        *(more or ("--no-record", "--db", folder / "none.db")),
    ]
