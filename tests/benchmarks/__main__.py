"""Runs the benchmarks: `python -m tests.benchmarks [NAME]...`. docs/performance.md has the method and the figures."""

import os
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import (
    contents,
    daemon,
    detection,
    feeds,
    file_types,
    history,
    holdout,
    jobs,
    labels,
    media,
    other_formats,
    pages,
    scale,
    scrub,
    server,
    speed,
    stores,
    tables,
    training,
)

BENCHMARKS = {
    "speed": speed.tfrecord,
    "formats": speed.other_formats,
    "others": other_formats.speed,
    "types": file_types.speed,
    "tables": tables.engines,
    "threads": tables.one_file,
    "training": training.epoch,
    "stores": stores.speed,
    "large": stores.memory,
    "photos": media.photos,
    "recordings": media.recordings,
    "film": media.film,
    "faults": detection.shares,
    "profile": speed.profile,
    "gate": speed.gate,
    "callers": jobs.callers,
    "loaders": jobs.loaders,
    "records": jobs.bad_records,
    "planted": holdout.accuracy,
    "holdout": holdout.cost,
    "shards": scale.shards,
    "images": scale.image_folder,
    "listing": scale.listing,
    "million": scale.million,
    "coco": labels.coco,
    "yolo": labels.yolo,
    "duplicates": scale.duplicates,
    "exact": feeds.exact,
    "near": feeds.near,
    "matching": feeds.matching,
    "photographs": feeds.photographs,
    "year": feeds.year,
    "summaries": feeds.summaries,
    "contents": contents.cost,
    "expansion": scale.expansion,
    "discover": scale.discover,
    "storage": history.growth,
    "changed": scrub.changed,
    "appends": scrub.appends,
    "server": server.year,
    "cycle": scrub.cycle,
    "results": scrub.growth,
    "history": history.reading,
    "pages": pages.views,
    "daemon": daemon.memory,
    "mount": daemon.lost_mount,
    "rate": daemon.read_rate,
}


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"unknown: {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}")
    root = Path(os.environ.get("BENCH_DATA") or Path(tempfile.gettempdir(), "auditor-benchmarks"))
    root.mkdir(exist_ok=True)
    print(f"The data, about 70 GB for all of them, is kept in {root}")
    missed = 0
    for name in names or BENCHMARKS:
        for figure in BENCHMARKS[name](root):
            missed += not figure.met
            print(f"{name:11}{figure}", flush=True)
    return int(missed > 0)


sys.exit(main(sys.argv[1:]))
