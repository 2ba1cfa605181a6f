import textwrap
from dataclasses import replace

import pytest

from tests.support.damage import cut
from tests.support.lab import codes, found, only, warnings
from tests.support.writers import shards, write

RANGE = "tf.data.Dataset.range"
FROM_FILES = (
    'tf.data.experimental.make_batched_features_dataset(f"{path}/train-*", 16, '
    '{"label": tf.io.FixedLenFeature([], tf.int64), "image": tf.io.VarLenFeature(tf.string)}, '
    'label_key="label", num_epochs=%s, reader_num_threads=2, parser_num_threads=2)'
)
ROWS = (
    "tf.data.Dataset.from_generator(lambda: ([1] * n for n in range(40)), output_signature=tf.TensorSpec([None], "
    "tf.int32))"
)
SHARDED = f"{RANGE}(%d).shard(input_context.num_input_pipelines, input_context.input_pipeline_id).batch(4)"


@pytest.fixture
def feed(lab):
    def audit(*expressions, size=40, before="", **entry):
        """Each expression is a split, named by its place, since TensorFlow starts once for each audit."""
        choices = ", ".join(f"lambda: {each}" for each in expressions)
        body = textwrap.indent(f"{textwrap.dedent(before)}\nreturn [{choices}][int(split)]()", "    ")
        write(
            lab.folder / "feed.py",
            f"import os\nimport tensorflow as tf\ndef make(split, path, input_context, **args):\n{body}\n",
        )
        sizes = size if isinstance(size, list) else [size] * len(expressions)
        splits = {str(at): each for at, each in enumerate(sizes)}
        run = lab.check(**{"factory": "feed.py:make", "splits": splits} | entry)
        return [
            replace(run, status=each.status, splits=(each,), findings=findings_of(run, each.name))
            for each in run.splits
        ]

    return audit


def findings_of(run, split):
    return tuple(each for each in run.findings if each.split in (split, None))


def test_any_pipeline_is_counted(feed, data):
    shards(data)
    runs = feed(
        f"{RANGE}(40)",
        f"{RANGE}(80).filter(lambda n: n % 2 == 0).map(lambda n: {{'a': n, 'b': {{'c': 'text'}}}})",
        ROWS,
    )
    runs += feed(
        "tf.data.Dataset.from_tensors(tf.zeros([40, 3]))",
        "tf.data.Dataset.from_tensor_slices((tf.zeros([40, 8]), tf.range(40))).map(lambda x, y: (x / 2, "
        "y)).shuffle(9).batch(32).prefetch(2)",
        f"{ROWS}.padded_batch(7)",
        f"{ROWS}.ragged_batch(7)",
        f"{RANGE}(40).map(lambda n: tf.sparse.from_dense([n, 0])).batch(6)",
        f"{RANGE}(40).batch(6).map(lambda n: (tf.constant(1.0), tf.ones(3), n))",
        FROM_FILES % 1,
        f"{RANGE}(40).batch(8).map(tf.keras.layers.IntegerLookup(vocabulary=[1, 2]))",
        batched=True,
    )
    assert [(run.findings, run.splits[0].found) for run in runs] == [((), 40)] * 11


def test_a_tfds_builder(feed, data):
    from tests.support.writers import tfds

    tfds(data)
    (run,) = feed(
        "tfds.builder_from_directory(path + '/1.0.0').as_dataset(split='train', batch_size=16)",
        before="import tensorflow_datasets as tfds",
        batched=True,
    )
    assert (run.status, found(run)) == ("passed", {"0": 40})


def test_batches_are_described_and_a_mismatch_is_explained(feed, data):
    shards(data)
    sound, dropped, twice, dry = feed(
        f"{RANGE}(40).map(lambda n: {{'label': n % 2}}).batch(16)",
        f"{RANGE}(40).batch(12, drop_remainder=True)",
        FROM_FILES % 2,
        f"{RANGE}(10).batch(4)",
        size=[40, 40, 40, {"steps": 50}],
        batched=True,
    )
    (split,) = sound.splits
    assert split.batches == 3
    assert split.element_spec == {"label": {"dtype": "int64", "shape": [None]}}
    assert split.pipeline == {
        "cardinality": 3,
        "first_batch": {"label": [16]},
        "last_batch": {"label": [8]},
        "input_pipelines": [40],
    }
    assert split.profile["label"]["classes"] == {"0": 20, "1": 20}
    assert "4 short: the size of a dropped last batch" in only(dropped, "size_mismatch").message
    assert "exactly 2 epochs" in only(twice, "size_mismatch").message
    assert "Expected 50, found 3" in only(dry, "size_mismatch").message


def test_input_pipelines_add_up_and_uneven_ones_warn(feed):
    even, uneven, whole = feed(
        SHARDED % 40, SHARDED % 33, f"{RANGE}(40).batch(4)", size=[40, 33, 40], batched=True, input_pipelines=4
    )
    assert even.findings == ()
    assert (uneven.status, warnings(uneven)) == ("passed", ["oddity"])
    assert "4 times the expected size: each input pipeline reads everything" in only(whole, "size_mismatch").message


def test_lengths_that_are_not_what_they_seem(feed):
    asserted = f"{RANGE}(40).filter(lambda n: True).apply(tf.data.experimental.assert_cardinality(%d))"
    endless = [f"{RANGE}(40).repeat()", f"{RANGE}(40).repeat().filter(lambda n: n > 2)"]
    batches, *others = feed(
        f"{RANGE}(40).batch(8)", asserted % 39, asserted % 41, *endless, *endless, size=[40] * 5 + [{"steps": 99}] * 2
    )
    assert "set `batched: true`" in only(batches, "size_mismatch").message
    assert list(map(codes, others[:4])) == [["shard_size_mismatch"]] * 2 + [["unbounded"]] * 2
    assert [each.findings for each in others[4:]] == [(), ()]


def test_a_pipeline_that_yields_nothing_times_out(feed):
    (run,) = feed(f"{RANGE}(10).repeat().filter(lambda n: n > 99)", timeout="2s")
    assert (run.status, codes(run), found(run)) == ("inconclusive", ["timeout"], {"0": None})


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("{}['key']", 'feed.py", line 2, in make'),
        ("None", "not NoneType"),
        ("exit(3)", "SystemExit"),
        ("__import__('os').abort()", "signal 6"),
    ],
)
def test_a_factory_that_fails_says_nothing_of_the_data(lab, body, words):
    write(lab.folder / "feed.py", f"def make():\n    return {body}\n")
    run = lab.check(factory="feed.py:make", splits={"train": 40})
    assert run.status == "inconclusive"
    assert words in only(run, "reader_failed").message


def test_data_loss_is_damage(feed, data):
    cut(shards(data)[1], -40)
    assert list(map(codes, feed(FROM_FILES % 1, batched=True))) == [["file_truncated"]]


def test_repeatable_checks_a_shuffles_seed(feed):
    shuffles = (f"{RANGE}(40).shuffle(40, seed={seed}).batch(8)" for seed in (7, None))
    assert list(map(codes, feed(*shuffles, batched=True, repeatable=True))) == [[], ["not_repeatable"]]


def test_declared_features_are_checked_against_the_elements(feed):
    def pipeline(image="'image': tf.zeros([4, 4, 3])", tags="tf.range(n % 3)", label="n"):
        return f"{RANGE}(40).map(lambda n: ({{{image}, 'tags': {tags}}}, {label})).ragged_batch(16)"

    features = {
        "image": {"type": "image", "shape": [4, 4, 3]},
        "tags": {"type": "int", "shape": [None]},
        "1": {"type": "int", "max": 39},
    }
    misfits = pipeline(image="'image': tf.zeros([5, 4, 3])"), pipeline(tags="n"), pipeline(image="'other': n")
    sound, too_large, *others = feed(pipeline(), pipeline(label="n + 1"), *misfits, batched=True, features=features)
    assert sound.findings == ()
    assert only(too_large, "value_out_of_range").record == 39
    assert list(map(codes, others)) == [["schema_mismatch"]] * 3


def test_code_is_loaded_afresh_gets_its_arguments_and_leaves_no_bytecode(lab, data):
    write(
        data / "team/feeds.py",
        "from team.sizes import N\ndef make(times, name):\n    assert name == '7'\n    return range(N * times)\n",
    )
    lab.registry = data / "registry.yaml"
    for size in (3, 4):
        write(data / "team/sizes.py", f"N = {size}\n")
        assert found(lab.check(path=".", factory="team.feeds:make", args={"times": 2, "name": "7"})) == {
            "train": 2 * size
        }
    assert not list(data.rglob("__pycache__"))


def test_an_absent_path_is_not_the_factorys_fault(feed):
    assert codes(*feed(f"{RANGE}(40)", path="gone")) == ["path_unavailable"]
