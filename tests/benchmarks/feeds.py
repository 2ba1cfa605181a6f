"""Feeds, summaries and leaks."""

import importlib.util
import io
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
from PIL import Image

from auditor.decode.checks.near_hashes import Kind
from auditor.decode.checks.resemblance import MOST_BITS
from auditor.decode.checks.spills import ROW
from auditor.readers.codecs.likeness import likeness
from tests.benchmarks import workloads
from tests.benchmarks.measure import Figure, audit, best, peak_memory
from tests.support.feeds import reviewed, simulated_year

PHOTOGRAPHS = """astronaut.png brick.png camera.png cell.png chelsea.png clock_motion.png coffee.png coins.png grass.png
gravel.png hubble_deep_field.jpg ihc.png microaneurysms.png moon.png motorcycle_left.png page.png retina.jpg rocket.jpg
text.png""".split()  # noqa: SIM905
MATCHING = """
import sys
from auditor.decode.checks.duplicates import find_repeats
from auditor.core.plan import Spill
folder = sys.argv[1]
repeats = find_repeats([Spill(f"{folder}/{name}", name, ("a",)) for name in ("train", "test")], folder, lambda _: None)
assert 9800 <= repeats.counts["train", "test"] <= 10_000, repeats.counts
"""


def year(_):
    """A partition is judged by earlier ones alone, so one review at the end says what 365 would."""
    false, planted, found = 0, Counter(), Counter()
    for seed in range(100):
        false += len(reviewed(*simulated_year(seed)[:2]).findings)
        shards, now, faults = simulated_year(seed, faults=10)
        named = {each.file for each in reviewed(shards, now).findings}
        planted.update(faults.values())
        found.update(kind for name, kind in faults.items() if name in named)
    yield Figure("false errors in a year of 100 sound feeds", false, "", most=5)
    for kind, what in (("short", "days under a third of their size"), ("nulls", "null shares that rise by 50 points")):
        yield Figure(f"{what}: found, of {planted[kind]}", 100 * found[kind] / planted[kind], "%", least=95)


def timed_into(work, spent):
    def timed(*arguments):
        start = time.thread_time()
        result = work(*arguments)
        result = list(result) if isinstance(result, Iterator) else result
        spent.append(time.thread_time() - start)
        return result

    return timed


def summaries(root):
    """All in this process, so that the time inside them can be told from the rest. The first run starts TensorFlow."""
    from auditor.app.config.registry import load
    from auditor.core.vocabulary import Depth
    from auditor.decode.checks.sketching import Sketcher
    from auditor.rules import drift
    from auditor.run.audit import Audit
    from tests.support.executors import InProcess

    for what, folder in (
        ("tiny records", workloads.tfrecord(root, "tiny", 8_000_000)),
        ("PNGs", workloads.tfrecord(root, "png", 64_000)),
        ("Parquet of reviews", workloads.parquet(root, 4_000_000)),
        ("a year of Parquet orders", workloads.orders(root)),
        ("Parquet of 50 floats", workloads.wide_table(root)),
    ):
        command, shares = audit(folder, "pipeline"), []
        spec = load(command[command.index("--registry") + 1])["toy"]
        for _ in range(4):
            spent, start = [], time.process_time()
            with ExitStack() as stack:
                for owner, name in ((Sketcher, "add"), (Sketcher, "sketches"), (drift, "merged")):
                    stack.enter_context(patch.object(owner, name, timed_into(getattr(owner, name), spent)))
                assert Audit(spec, Depth.PIPELINE, InProcess()).run().snapshot.splits["train"].sketches
            shares.append(sum(spent) / (time.process_time() - start - sum(spent)))
        yield Figure(f"{what}: CPU time that summaries add", 100 * median(shares[1:]), "%", most=15)


def exact(root):
    for what, folder in (
        ("8 million tiny records", workloads.tfrecord(root, "tiny", 8_000_000)),
        ("4 million rows of Parquet", workloads.parquet(root, 4_000_000)),
    ):
        plain, comparing = best(3, audit(folder, "scan"), audit(folder, "scan", duplicates={}))
        yield Figure(f"{what}: a scan with `duplicates` over a plain one", comparing / plain, "x", most=10)


def near(root):
    folder = workloads.tfrecord(root, "jpeg", 16_000)
    yield Figure(
        "95 kB JPEGs a second, in a scan with `near`",
        16_000 / best(2, audit(folder, "scan", duplicates={"near": True}))[0],
        "",
    )
    folder = workloads.parquet(root, 400_000)
    yield Figure(
        "short texts a second, in a scan with `near`",
        400_000 / best(2, audit(folder, "scan", duplicates={"near": True}))[0],
        "",
    )


def matching(root):
    """A tenth of the test hashes are copies, up to 15 bits apart. A tenth of the training ones are of one scene."""
    rng, folder = np.random.default_rng(0), root / "hashes"
    folder.mkdir(exist_ok=True)
    bits = rng.integers(2, size=(1_000_000, 128), dtype=np.uint8)
    bits[:90_000] = bits[0] ^ (rng.random((90_000, 128)) < 0.04)
    for at in range(10_000):
        bits[900_000 + at] = bits[100_000 + at]
        bits[900_000 + at, rng.choice(128, rng.integers(MOST_BITS + 1), replace=False)] ^= 1
    rows = np.zeros(len(bits), ROW)
    (rows["high"], rows["low"]), rows["kind"] = np.packbits(bits, axis=1).view("<u8").T, Kind.PICTURE
    rows[:900_000].tofile(folder / "train")
    rows[900_000:].tofile(folder / "test")
    start = time.perf_counter()
    memory = peak_memory([sys.executable, "-c", MATCHING, folder])[0]
    yield Figure("a million image hashes, within and between splits", time.perf_counter() - start, "s", most=60)
    yield Figure("the same, memory", memory, "MB", most=1000)


def _hash(image, quality):
    out = io.BytesIO()
    image.save(out, "JPEG", quality=quality)
    seen = likeness(out.getvalue(), "JPEG")
    return int.from_bytes(seen) if isinstance(seen, bytes) else None


def _are_alike(one, other):
    return None not in (one, other) and (one ^ other).bit_count() <= MOST_BITS


def photographs(_):
    if not (package := importlib.util.find_spec("skimage")):
        sys.exit("This benchmark reads the photographs that come with scikit-image. Install it.")
    whole = [Image.open(Path(package.origin).parent / "data" / name).convert("RGB") for name in PHOTOGRAPHS]
    corners = (
        (each, x, y)
        for each in whole
        for x in range(0, each.width - 199, 200)
        for y in range(0, each.height - 199, 200)
    )
    tiles = [each.crop((x, y, x + 200, y + 200)) for each, x, y in corners]
    for what, images in ((f"{len(whole)} photographs", whole), (f"{len(tiles)} tiles of 200x200", tiles)):
        originals = [_hash(each, 95) for each in images]
        copies = [_hash(each.resize((each.width // 2, each.height // 2)), 60) for each in images]
        found = sum(map(_are_alike, originals, copies))
        yield Figure(f"{what}: half-size copies of quality 60 found", 100 * found / len(images), "%", least=95)
        every = [*enumerate(originals), *enumerate(copies)]
        wrong = sum(_are_alike(one, other) for at, one in every for other_at, other in every if at < other_at)
        yield Figure(f"{what}: pairs of different ones", wrong, "", most=0)
