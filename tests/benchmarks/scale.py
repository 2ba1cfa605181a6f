"""How time and memory grow."""

import time

from tests.benchmarks import workloads
from tests.benchmarks.measure import MB, Figure, audit, best, peak_memory, run_command
from tests.support.lab import COMMAND
from tests.support.writers import records, tfds, write


def _tenfold(what, small, large, depth):
    commands = audit(small, depth), audit(large, depth)
    times, memory = best(2, *commands), [peak_memory(command)[0] for command in commands]
    yield Figure(f"{depth}: time at ten times the {what} ({times[1]:.1f} s)", times[1] / times[0], "x", most=11)
    yield Figure(f"{depth}: memory at ten times the {what} ({memory[1]:.0f} MB)", memory[1] / memory[0], "x", most=1.2)


def shards(root):
    yield Figure(
        "a scan worker on a 5 GB shard",
        peak_memory(audit(workloads.tfrecord(root, "jpeg", 54_000, 1), "scan"))[1],
        "MB",
        most=150,
    )
    for depth in ("scan", "pipeline"):
        yield from _tenfold(
            "records", *(workloads.tfrecord(root, "tiny", count) for count in (800_000, 8_000_000)), depth
        )
        yield from _tenfold(
            "shards", *(workloads.tfrecord(root, "tiny", 10 * count, count) for count in (1000, 10_000)), depth
        )
    one, many = best(2, *(audit(workloads.tfrecord(root, "jpeg", 8000, count), "pipeline") for count in (1, 16)))
    yield Figure("pipeline: one shard over sixteen, of the same records", one / many, "x", most=1.2)


def image_folder(root):
    small, large = (audit(workloads.image_folder(root, count), "scan") for count in (20_000, 200_000))
    few, many = best(2, small, large)
    yield Figure(f"time per file, 200,000 ({many:.1f} s) over 20,000", many / few / 10, "x", most=1.3)
    yield Figure("memory of all processes, 200,000 files", peak_memory(large)[0], "MB", most=400)


def listing(root):
    folder = workloads.image_folder(root, 500_000)
    database = ("--db", folder / "listing.db")
    run_command(scan := audit(folder, "scan", *database))
    commands = {
        "stat": audit(folder, "stat", *database),
        "gate": [*COMMAND, "gate", "toy", "--registry", scan[scan.index("--registry") + 1], *database],
    }
    find, *times = best(5, ["find", folder / "data", "-type", "f", "-printf", r"%p %s %T@\n"], *commands.values())
    for (name, command), seconds in zip(commands.items(), times, strict=True):
        yield Figure(f"{name} on 500,000 files ({seconds:.1f} s), over find", seconds / find, "x", most=4)
        yield Figure(f"{name}: memory of all processes", peak_memory(command)[0], "MB", most=300)


def million(root):
    """What `--changed` holds for each file. The first scan makes the baseline and the stored results."""
    peaks = []
    for files in (200, 1_000_000):
        folder = workloads.image_folder(root, files)
        run_command(scan := audit(folder, "scan", "--changed", "--db", folder / "million.db"))
        peaks.append(peak_memory(scan)[0])
    each = (peaks[1] - peaks[0]) * MB / 1_000_000
    yield Figure(f"--changed: memory for each of a million files ({peaks[1]:.0f} MB)", each, "B", most=300)


def duplicates(root):
    folder = workloads.tfrecord(root, "tiny", 20_000_000)
    plain, comparing = (peak_memory(audit(folder, "scan", **entry))[0] for entry in ({}, {"duplicates": {}}))
    yield Figure("memory above a plain scan, 20 million records", comparing - plain, "MB", most=500)


def discover(root):
    if not (folder := root / "tfds-200").exists():
        payloads = records()
        for index in range(200):
            tfds(folder / f"set{index}", payloads, name=f"set{index}")
    yield Figure("200 TFDS datasets", best(2, [*COMMAND, "discover", folder])[0], "s", most=10)


def expansion(root):
    """Small files that stand for gigabytes. Whether one is read or refused, it must be quick and small."""
    import gzip

    import pyarrow as pa
    import pyarrow.parquet as pq

    from tests.readers.test_expansion import one_long_value

    folder = root / "expansion"
    for name, rows in (("14,000 rows", 14_000), ("a million rows", 1_000_000)):
        table = pa.table({"text": one_long_value(rows)})
        pq.write_table(table, write(folder / f"one long value in {name}.parquet", b""), store_schema=False)
    write(folder / "100 MB of empty lists.jsonl.gz", gzip.compress(b"[" + b"[]," * 33_000_000 + b"0]"))
    write(folder / "lines just under the limit.jsonl.gz", gzip.compress((b"[" + b"[]," * 4_900_000 + b"0]\n") * 3))
    for path in sorted(folder.iterdir()):
        command, start = [*COMMAND, "audit", path, "--no-record", "--db", folder / "none.db"], time.perf_counter()
        worker = peak_memory(command, codes=(0, 3))[1]
        yield Figure(f"{path.name} ({time.perf_counter() - start:.0f} s)", worker, "MB", most=2000)
