"""Ratios against other ways of reading the same files. Above 1, we are faster."""

import sys
import time
from pathlib import Path

from tests.benchmarks import workloads
from tests.benchmarks.measure import Figure, audit, best, rates, run_command
from tests.support.lab import COMMAND

RECORDS = {"tiny": 8_000_000, "png": 320_000, "jpeg": 16_000}
FLOORS = {"tiny": 1.3, "png": 1.0, "jpeg": 1.4}


def baseline(kind, folder, *workload):
    return [sys.executable, "-P", Path(__file__).with_name("baselines.py"), kind, folder / "data", *workload]


def marginal(runs, full, least, *theirs):
    """Start-up is taken off both sides, by subtracting the time for 16 records."""
    commands = [audit(each, "scan") for each in (full, least)] + [
        baseline(kind, each, *rest) for kind, *rest in theirs for each in (full, least)
    ]
    times = best(runs, *commands)
    return [(times[at] - times[at + 1]) / (times[0] - times[1]) for at in range(2, len(times), 2)]


def tfrecord(root):
    for kind, records in RECORDS.items():
        full, least, tiny = workloads.tfrecord(root, kind, records), workloads.tfrecord(root, kind, 16), kind == "tiny"
        sha256, read = marginal(7, full, least, ("sha256",), ("read",))
        yield Figure(f"{kind}: marginal scan against SHA-256", sha256, "x", 1.0)
        yield Figure(f"{kind}: marginal scan against a plain read", read, "x", 0.15)
        scan, count, pipeline, decode, start, their_start = best(
            2,
            audit(full, "scan"),
            baseline("count", full, kind),
            audit(full, "pipeline"),
            baseline("decode", full, kind),
            audit(least, "pipeline"),
            baseline("decode", least, kind),
        )
        yield from rates(f"{kind}: scan, whole", full, records, scan)
        yield Figure(f"{kind}: scan ({scan:.2f} s) against a tf.data count", count / scan, "x", 6 if tiny else 3)
        yield from rates(f"{kind}: pipeline, whole", full, records, pipeline)
        yield Figure(
            f"{kind}: pipeline ({pipeline:.1f} s) against a tf.data decode", decode / pipeline, "x", FLOORS[kind]
        )
        yield Figure(
            f"{kind}: marginal pipeline against a tf.data decode",
            (decode - their_start) / (pipeline - start),
            "x",
            2.0 if kind == "jpeg" else None,
        )


def other_formats(root):
    for name, make, size, theirs in (
        (
            "gzip TFRecord against TFRecordDataset",
            lambda count: workloads.tfrecord(root, "tiny", count, compressed=True),
            8_000_000,
            ("gzip", "tiny"),
        ),
        ("Parquet against pyarrow", lambda count: workloads.parquet(root, count), 16_000_000, ("parquet",)),
        ("WebDataset against tarfile", lambda count: workloads.webdataset(root, count), 64_000, ("tar",)),
    ):
        yield Figure(f"marginal scan: {name}", marginal(3, make(size), make(16), theirs)[0], "x", 0.8)


def profile(root):
    """All in this process, so that the time inside the profile can be told from the rest."""
    from auditor.app.config.registry import load
    from auditor.core.vocabulary import Depth
    from auditor.decode.checks import profile as module
    from auditor.run.audit import Audit
    from tests.support.executors import InProcess

    add, spent = module.add, []

    def timed_add(*arguments):
        start = time.thread_time()
        not_finite = add(*arguments)
        spent.append(time.thread_time() - start)
        return not_finite

    module.add = timed_add
    for kind in ("tiny", "png"):
        command = audit(workloads.tfrecord(root, kind, RECORDS[kind]), "pipeline")
        spent.clear()
        start = time.process_time()
        assert (
            Audit(load(command[command.index("--registry") + 1])["toy"], Depth.PIPELINE, InProcess()).run().run.status
            == "passed"
        )
        yield Figure(
            f"{kind}: CPU time that the profile adds, start-up aside",
            100 * sum(spent) / (time.process_time() - start - sum(spent)),
            "%",
            most=10,
        )
    module.add = add


def gate(root):
    folder = workloads.tfrecord(root, "tiny", 10_240, 1024)
    command = audit(folder, "scan", "--db", folder / "gate.db")
    run_command(command)
    asking = [
        *COMMAND,
        "gate",
        "toy",
        "--registry",
        command[command.index("--registry") + 1],
        "--db",
        folder / "gate.db",
    ]
    ours, theirs = best(5, asking, [sys.executable, "-c", "import tensorflow"])
    yield Figure(f"on 1,024 shards ({ours:.2f} s), over importing TensorFlow", ours / theirs, "x", most=0.25)
