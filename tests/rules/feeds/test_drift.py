"""Sketches, and drift since the baseline."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from auditor.core.spec import FeatureSpec
from auditor.decode.checks.sketching import Sketcher
from auditor.readers.records.columns import from_cells
from auditor.rules import drift, histograms
from tests.support.lab import only
from tests.support.writers import picture, write

SHAPES = {
    "normal": lambda rng: rng.normal(0, 1, 3000),
    "skewed": lambda rng: rng.lognormal(3, 2, 3000),
    "narrow": lambda rng: rng.normal(52.52, 0.001, 3000),
    "with outliers": lambda rng: np.append(rng.normal(300, 1, 3000), [-1e300, 0, 1e300]),
    "few values": lambda rng: rng.integers(-2, 3, 3000).astype(float),
}


def sketch(cells, kind="float", shape=(), batch=1 << 20):
    spec = FeatureSpec("x", kind, shape)
    sketcher = Sketcher(spec)
    for start in range(0, len(cells), batch):
        sketcher.add(from_cells(cells[start : start + batch], spec), 0)
    return dict(sketcher.sketches())


def true_distance(one, other):
    edges = np.concatenate([one, other])
    below = [np.searchsorted(np.sort(side), edges, "right") / len(side) for side in (one, other)]
    return np.abs(below[0] - below[1]).max()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_distance_is_near_the_true_one_and_never_more(shape):
    one, other = (SHAPES[shape](np.random.default_rng(seed)) for seed in (1, 2))
    for step in (0, 0.3, 1, 50):
        moved = other + step * np.subtract(*np.percentile(one, [75, 25]))
        measured = drift.movement(sketch(one.tolist())["x"], sketch(moved.tolist())["x"]).distance
        assert -1e-9 <= true_distance(one, moved) - measured <= 0.06


@pytest.mark.parametrize("shape", SHAPES)
def test_neither_shards_nor_batches_change_a_sketch(shape):
    values = SHAPES[shape](np.random.default_rng(3)).tolist()
    assert histograms.merged(sketch(values[at::9]) for at in range(9)) == sketch(values) == sketch(values, batch=999)


def test_the_end_of_a_large_shard_counts_as_much_as_its_start():
    values = np.random.default_rng(6).random(120_000)
    moved = np.where(np.arange(120_000) < 90_000, values, values + 9).tolist()
    assert sketch(moved) == sketch(moved, batch=7001)
    movement = drift.movement(sketch(values.tolist())["x"], sketch(moved)["x"])
    assert movement.distance == pytest.approx(0.25, abs=0.02)
    assert 0.02 < movement.chance < 0.08


def test_one_value_is_taken_from_each_list_whatever_the_batch():
    cells = [None if at % 7 == 0 else [[at] * (at % 3), [-at]] for at in range(500)]
    whole = sketch(cells, "int", (None, None))
    assert whole == sketch(cells, "int", (None, None), batch=13)
    assert (whole["x"].numbers.count, whole["x"].absent) == (428, 72)


def test_the_distance_of_many_categories_is_certain():
    rng = np.random.default_rng(4)
    one, other = ([f"c{each}" for each in rng.zipf(power, 4000)] for power in (1.2, 1.6))
    parts = [histograms.merged(sketch(side[at::4], "string") for at in range(4))["x"] for side in (one, other)]
    true = (Counter(other) - Counter(one)).most_common(1)[0][1] / 4000
    assert 0 <= true - drift.movement(*parts).distance + 1e-9 <= 0.01


def export(data, seed, rows=2000, **changes):
    rng = np.random.default_rng(seed)
    columns = {
        "price": rng.lognormal(3, 0.5, rows),
        "country": rng.choice(["de", "fr"], rows, p=[0.75, 0.25]),
        "pixels": [list(each) for each in rng.random((rows, 4))],
        "customerId": rng.integers(1000, size=rows) + 1000 * seed,
        "n": np.arange(rows) + rows * seed,
        "seen": 1.7e9 + 1e6 * (seed + rng.random(rows)),
        "batch": [f"2026-0{seed}-01"] * rows,
        "month": [seed] * rows,
        "token": [f"{each:x}" for each in rng.integers(1 << 60, size=rows)],
    }
    pq.write_table(pa.table(columns | {key: how(columns[key]) for key, how in changes.items()}), data / "train.parquet")


def drifted(run):
    return sorted(each.feature for each in run.findings if each.code == "drift")


def test_identifiers_and_timestamps_do_not_drift_and_small_samples_do_not_alarm(lab, data):
    export(data, 1)
    lab.register(max_drift=0.01)
    lab.audit("pipeline")
    export(data, 2)
    assert drifted(lab.audit("pipeline")) == []
    export(data, 3, rows=6, price=lambda price: price * 100)
    assert drifted(lab.audit("pipeline")) == []


def test_a_re_export_is_judged_with_diff_and_then_accepted(any_lab):
    lab = any_lab
    export(lab.data, 1)
    lab.register(max_drift=0.8)
    lab.audit("scan")
    assert "only where both" in lab.run("diff", "toy").stdout
    lab.audit("pipeline")
    export(
        lab.data,
        1,
        price=lambda price: np.where(np.arange(2000) % 2, price, np.nan),
        country=np.char.upper,
        pixels=lambda rows: [[255 * each for each in row] for row in rows],
    )
    run = lab.audit("pipeline")
    assert [(each.feature, each.severity) for each in run.findings if each.code == "drift"] == [
        ("pixels", "error"),
        ("country", "warning"),
        ("price", "warning"),
    ]
    (split,) = lab.json("diff", "toy")["splits"]
    assert [each["feature"] for each in split["features"] if each["significant"]] == ["pixels", "country"]
    assert split["blanks"] == [{"feature": "price", "before": 0, "after": 0.5}]
    assert "'DE' went from 0% to 7" in lab.run("diff", "toy").stdout
    lab.run("accept", "toy", "--reason", "new units")
    assert lab.audit("pipeline").findings == ()


def test_values_that_are_gone_warn_although_each_was_rare(lab, data):
    rng = np.random.default_rng(0)
    lab.register()
    for state, heat in (("S", lambda: rng.random(4000)), ("s", lambda: ["hot"] * 4000)):
        columns = {"state": [f"{state}{each}" for each in rng.integers(50, size=4000)], "heat_index": heat()}
        pq.write_table(pa.table(columns), data / "train.parquet")
        run = lab.audit("pipeline")
    assert "values that made 100% are gone" in only(run, "drift").message
    assert "heat_index moved by 1.00: it went from numbers to text" in lab.run("diff", "toy").stdout


@pytest.mark.parametrize(("added", "words"), [(5.0, "its median went"), (np.nan, "its blanks went from 0% to 83%")])
def test_an_append_is_held_against_a_baseline_that_was_only_scanned(lab, data, added, words):
    rng = np.random.default_rng(0)
    pq.write_table(pa.table({"x": rng.random(400)}), data / "part-0.parquet")
    lab.register(changes="append", max_drift=0.3)
    lab.audit("scan")
    pq.write_table(pa.table({"x": rng.random(2000) + added}), data / "part-1.parquet")
    lab.audit("scan")
    found = only(lab.audit("pipeline"), "drift")
    assert (found.severity, words in found.message) == ("error", True)


def test_slow_drift_adds_up_under_append(lab, data):
    lab.register(changes="append", max_drift=0.3)
    verdicts = []
    for step in range(5):
        values = np.random.default_rng(step).normal(0.7 * step, 1, 2000)
        pq.write_table(pa.table({"x": values}), data / f"part-{step}.parquet")
        verdicts.append([each.severity for each in lab.audit("pipeline").findings])
    assert (verdicts[0], verdicts[2], verdicts[4]) == ([], ["warning"], ["error"])


def test_the_shares_of_class_folders_go_by_name(lab, data):
    for at in range(200):
        write(data / ("bee", "cat", "dog")[at % 3] / f"{at}.png", picture(size=(4, 4)))
    lab.register(changes="append")
    lab.audit("pipeline")
    for at in range(200, 900):
        write(data / "dog" / f"{at}.png", picture(size=(4, 4)))
    assert "'dog' went from 33% to 85%" in only(lab.audit("pipeline"), "drift").message
