"""Text and tables against query engines that read every value, and against what people run instead."""

import os

from tests.benchmarks.measure import Figure, audit, best, peak_memory
from tests.benchmarks.speed import baseline
from tests.benchmarks.table_workloads import ROWS, built, chat_jsonl, clicks_csv, clicks_parquet

FEW_ROWS = 64


def _marginal(runs, *pairs):
    """Each command's time, less that for a few rows. Reading that TensorFlow's start hides can leave none."""
    times = best(runs, *(command for pair in pairs for command in pair))
    return [max(0.01, times[at] - times[at + 1]) for at in range(0, len(times), 2)], times[::2]


def engines(root):
    for write, rows in ROWS.items():
        name, both = write.__name__, [built(root, write, count) for count in (rows, FEW_ROWS)]
        ours = ([audit(each, depth) for each in both] for depth in ("scan", "pipeline"))
        theirs = ([baseline(kind, each) for each in both] for kind in ("duckdb", "polars"))
        (scan, pipeline, *peers), whole = _marginal(2, *ours, *theirs)
        yield Figure(f"{name}: marginal scan ({scan:.2f} s) against the faster engine", min(peers) / scan, "x", 0.6)
        yield Figure(f"{name}: marginal pipeline ({whole[1]:.1f} s whole)", min(peers) / pipeline, "x", 0.4)
        (loading,) = best(1, baseline("load_dataset", both[0]))
        for depth, seconds in zip(("scan", "pipeline"), whole, strict=False):
            yield Figure(f"{name}: whole {depth} against load_dataset and SHA-256", loading / seconds, "x")


def one_file(root):
    first, second, *_ = sorted(os.sched_getaffinity(0))
    for write in (chat_jsonl, clicks_csv, clicks_parquet):
        rows = 4 * ROWS[write]  # about 2 GB
        few, tenth, full = (built(root, write, count) for count in (FEW_ROWS, rows // 10, rows))
        pinned = (["taskset", "-c", cores] for cores in (f"{first}", f"{first},{second}"))
        (one, two), _ = _marginal(5, *([[*cores, *audit(each, "scan")] for each in (full, few)] for cores in pinned))
        yield Figure(f"{write.__name__}: a scan on two cores against one", one / two, "x", 1.6)
        small, large = (peak_memory(audit(each, "pipeline"))[0] for each in (tenth, full))
        yield Figure(f"{write.__name__}: memory ({large:.0f} MB) at ten times the rows", large / small, "x", most=1.2)
