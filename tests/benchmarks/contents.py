"""What the checks of contents add to a run at `pipeline` depth, in CPU time and without any start-up."""

import io
import time
from contextlib import ExitStack
from statistics import median
from unittest.mock import patch

import numpy as np
from PIL import Image

from tests.benchmarks import workloads
from tests.benchmarks.feeds import timed_into
from tests.benchmarks.measure import Figure, audit
from tests.benchmarks.table_workloads import ROWS, built
from tests.support.media import photo, saved
from tests.support.writers import write


def _arrays(root, name, make):
    def fill(data, _):
        for at in range(4):
            np.save(out := io.BytesIO(), make(np.random.default_rng(at)))
            write(data / f"part-{at}.npy", out.getvalue())

    return workloads.once(root / name, {}, fill)


def _masks(root):
    def fill(data, _):
        rng = np.random.default_rng(0)
        for at in range(1000):
            mask = Image.fromarray(rng.integers(0, 5, (12, 16), np.uint8)).resize((500, 375), Image.Resampling.NEAREST)
            write(data / f"images/{at}.jpg", photo(at, (500, 375)))
            write(data / f"masks/{at}.png", saved(mask, "PNG"))

    return workloads.once(root / "masks", {}, fill)


def _workloads(root):
    yield from ((write.__name__, built(root, write, rows // 4)) for write, rows in ROWS.items())
    yield "tiny records", workloads.tfrecord(root, "tiny", 2_000_000)
    yield "PNGs in records", workloads.tfrecord(root, "png", 64_000)
    yield "photographs", workloads.photos(root, 4000)
    yield "images with masks", _masks(root)
    yield "vectors of 16", _arrays(root, "vectors-16", lambda rng: rng.random((1_000_000, 16), np.float32))
    yield "vectors of 768", _arrays(root, "vectors-768", lambda rng: rng.random((30_000, 768), np.float32))
    yield "sparse counts", _arrays(root, "sparse", lambda rng: rng.poisson(0.01, (20_000, 1000)).astype("i2"))


def _checks():
    from auditor.decode.checks import shard, unusual
    from auditor.decode.checks.conversations import checks
    from auditor.readers.codecs import jpeg, measuring
    from auditor.rules import joins, marks

    yield from ((unusual, "of_column"), (unusual, "of_only_feature"), (checks, "check"), (marks, "groups_of"))
    yield from ((jpeg, "_content"), (measuring, "with_values"), (joins.masks, "findings"), (shard, "widened"))


def cost(root):
    from auditor.app.config.registry import load
    from auditor.core.vocabulary import Depth
    from auditor.run.audit import Audit
    from tests.support.executors import InProcess

    for what, folder in _workloads(root):
        command, shares = audit(folder, "pipeline"), []
        spec = load(command[command.index("--registry") + 1])["toy"]
        for _ in range(4):  # the first starts TensorFlow
            spent, start = [], time.process_time()
            with ExitStack() as stack:
                for owner, name in _checks():
                    stack.enter_context(patch.object(owner, name, timed_into(getattr(owner, name), spent)))
                assert Audit(spec, Depth.PIPELINE, InProcess()).run().run.status == "passed"
            shares.append(sum(spent) / (time.process_time() - start - sum(spent)))
        yield Figure(f"{what}: CPU time that the checks add", 100 * median(shares[1:]), "%", most=15)
