import dataclasses
import datetime
import json
import random
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import auditor
from tests.support.damage import flip
from tests.support.writers import example, picture, shards, write

RANGE = tf.data.Dataset.range


@pytest.mark.parametrize(
    ("make", "batched", "size"),
    [
        (lambda: RANGE(0), False, 0),
        (lambda: RANGE(10_001).filter(lambda n: n > 0), False, 10_000),
        (lambda: RANGE(10).batch(4), False, 3),
        (lambda: RANGE(10).batch(4), True, 10),
        (lambda: RANGE(10).map(lambda n: (tf.range(n), {"a": n})), False, 10),
        (lambda: RANGE(10).map(tf.range).ragged_batch(3), True, 10),
        (lambda: RANGE(10).window(5), False, 2),
        (lambda: tf.data.Dataset.from_tensors(tf.SparseTensor([[0]], [1], [1 << 30])).repeat(3), True, 3 << 30),
    ],
)
def test_evaluate_size(make, batched, size):
    assert auditor.evaluate_size(make(), batched=batched, limit=size) == size


@pytest.mark.parametrize(
    "make", [lambda: RANGE(11), lambda: RANGE(3).repeat(), lambda: RANGE(3).repeat().filter(lambda n: True)]
)
def test_past_the_limit_it_raises(make):
    with pytest.raises(ValueError, match="limit"):
        auditor.evaluate_size(make(), limit=10)


def test_counting_does_not_skip_the_pipelines_work():
    with pytest.raises(tf.errors.InvalidArgumentError):
        auditor.evaluate_size(tf.data.Dataset.from_tensors(b"junk").map(tf.io.decode_png))


def test_scalars_cannot_be_batches():
    with pytest.raises(ValueError, match="leading dimension"):
        auditor.evaluate_size(RANGE(3), batched=True)


def test_a_split_is_exact_at_any_micro_batch_size_and_ragged_where_sizes_vary(lab, data):
    shards(
        data,
        [
            example(image=picture(size=(4, 4 + n)), tags=[n] * (n % 3), **({"w": 1.0} if n % 2 else {}))
            for n in range(40)
        ],
    )
    lab.register(
        splits={"train": 50},
        features={"image": "image", "tags": {"type": "int", "shape": [None]}, "w": {"type": "float", "optional": True}},
    )
    split = auditor.open_split("toy", "train", registry=lab.registry, batch_size=3)
    assert split.size == 50
    assert [split.evaluate_size(size) for size in (None, 1, 7, 64)] == [40] * 4
    batch = next(iter(split.pipeline))
    assert batch["tags"].to_list() == [[], [1], [2, 2]]
    assert batch["w"].to_list() == [[], [1.0], []]
    assert batch["image"].row_lengths().numpy().tolist() == [4, 5, 6]


def test_training_never_skips_damage_quietly(data):
    flip((paths := shards(data))[2], 99)
    with pytest.raises(tf.errors.OpError, match=paths[2].name):
        auditor.open_split(data, "train").evaluate_size()


def test_keras_takes_as_many_steps_as_the_audit_reports_batches(lab, data):
    shards(data)
    reported = (
        lab.check(batch_size=16, features={"image": {"type": "image", "shape": [12, 12, 3]}, "label": "int"})
        .splits[0]
        .batches
    )
    pipeline = auditor.open_split("toy", "train", registry=lab.registry).pipeline
    model = tf.keras.Sequential(
        [tf.keras.layers.Rescaling(1 / 255), tf.keras.layers.Flatten(), tf.keras.layers.Dense(10, "softmax")]
    )
    model.compile("sgd", "sparse_categorical_crossentropy")
    model.fit(pipeline.map(lambda batch: (batch["image"], batch["label"])), verbose=0, shuffle=False)
    assert int(model.optimizer.iterations) == reported == 3


def test_a_script_without_a_main_guard_runs_once_and_records_nothing(lab, data):
    shards(data)
    script = write(
        lab.folder / "script.py", "import auditor\nprint('once')\nprint(auditor.audit('data', depth='scan').status)\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert done.stdout == "once\npassed\n"
    assert done.stderr == ""
    assert list(lab.folder.rglob("*.db")) == []


def test_results_are_frozen_and_wrong_arguments_are_named(data):
    shards(data)
    with pytest.raises(dataclasses.FrozenInstanceError):
        auditor.audit(data, depth="stat").status = "failed"
    with pytest.raises(ValueError, match="`deep` is not a depth"):
        auditor.audit(data, depth="deep")
    with pytest.raises(ValueError, match="It has: train"):
        auditor.open_split(data, "tran")


def _random_row(rng):
    def numbers(count):
        return [rng.randrange(100) for _ in range(count)]

    return {
        "id": rng.randrange(1 << 40),
        "gap": rng.choice([None, rng.randrange(8) / 2]),
        "text": "é" * rng.randrange(4),
        "pair": rng.choice([None, numbers(2)]),
        "tokens": rng.choice([None, numbers(rng.randrange(4))]),
        "boxes": [numbers(4) for _ in range(rng.randrange(3))],
        "lines": [numbers(rng.randrange(3)) for _ in range(rng.randrange(3))],
    }


@pytest.mark.parametrize("batch_size", [1, 7, 40, 1000])
def test_batches_hold_the_records_in_order_across_shards_and_waived_ones(lab, data, batch_size):
    rng, rows = random.Random(batch_size), []
    for at, count in enumerate((40, 3, 1, 90)):
        own = [_random_row(rng) for _ in range(count)]
        write(data / f"train-{at}.jsonl", "".join(f"{json.dumps(each)}\n" + "{oops}\n" * (at == 1) for each in own))
        rows += own
    features = {
        "id": "int",
        "gap": {"type": "float", "optional": True},
        "text": "string",
        "pair": {"type": "int", "shape": [2], "optional": True},
        "tokens": {"type": "int", "shape": [None], "optional": True},
        "boxes": {"type": "int", "shape": [None, 4]},
        "lines": {"type": "int", "shape": [None, None]},
    }
    lab.register(features=features, waive=[{"code": "record_undecodable", "reason": "known"}])
    batches = list(auditor.open_split("toy", "train", registry=lab.registry, batch_size=batch_size).pipeline)
    assert [len(each["id"]) for each in batches[:-1]] == [batch_size] * ((len(rows) - 1) // batch_size)
    expected = {name: [row[name] for row in rows] for name in features}
    expected["text"] = [each.encode() for each in expected["text"]]
    expected["tokens"] = [each or [] for each in expected["tokens"]]
    expected |= {name: [[] if each is None else [each] for each in expected[name]] for name in ("gap", "pair")}
    for name, values in expected.items():
        tensors = (each[name] for each in batches)
        lists = (each.to_list() if isinstance(each, tf.RaggedTensor) else each.numpy().tolist() for each in tensors)
        assert [value for each in lists for value in each] == values


def test_a_split_without_anything_for_a_tensor_is_named(data):
    pq.write_table(pa.table({"day": [datetime.date(2020, 1, 1)]}), data / "train.parquet")
    with pytest.raises(ValueError, match="no column of numbers"):
        auditor.open_split(str(data), "train")
