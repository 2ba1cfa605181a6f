import textwrap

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
    def audit(expression, size=40, before="", **entry):
        body = textwrap.indent(f"{textwrap.dedent(before)}\nreturn {expression}", "    ")
        write(
            lab.folder / "feed.py",
            f"import os\nimport tensorflow as tf\ndef make(split, path, input_context, **args):\n{body}\n",
        )
        return lab.check(**{"factory": "feed.py:make", "splits": {"train": size}} | entry)

    return audit


@pytest.mark.parametrize(
    ("expression", "batched"),
    [
        (f"{RANGE}(40)", False),
        ("tf.data.Dataset.from_tensors(tf.zeros([40, 3]))", True),
        (
            "tf.data.Dataset.from_tensor_slices((tf.zeros([40, 8]), tf.range(40))).map(lambda x, y: (x / 2, "
            "y)).shuffle(9).batch(32).prefetch(2)",
            True,
        ),
        (f"{RANGE}(80).filter(lambda n: n % 2 == 0).map(lambda n: {{'a': n, 'b': {{'c': 'text'}}}})", False),
        (ROWS, False),
        (f"{ROWS}.padded_batch(7)", True),
        (f"{ROWS}.ragged_batch(7)", True),
        (f"{RANGE}(40).map(lambda n: tf.sparse.from_dense([n, 0])).batch(6)", True),
        (f"{RANGE}(40).batch(6).map(lambda n: (tf.constant(1.0), tf.ones(3), n))", True),
        (FROM_FILES % 1, True),
        (f"{RANGE}(40).batch(8).map(tf.keras.layers.IntegerLookup(vocabulary=[1, 2]))", True),
    ],
)
def test_any_pipeline_is_counted(feed, data, expression, batched):
    shards(data)
    run = feed(expression, batched=batched)
    assert run.findings == ()
    assert found(run) == {"train": 40}


def test_a_tfds_builder(feed, data):
    from tests.support.writers import tfds

    tfds(data)
    run = feed(
        "tfds.builder_from_directory(path + '/1.0.0').as_dataset(split=split, batch_size=16)",
        before="import tensorflow_datasets as tfds",
        batched=True,
    )
    assert run.status == "passed"
    assert found(run) == {"train": 40}


def test_the_report_describes_the_pipeline(feed):
    split = feed(f"{RANGE}(40).map(lambda n: {{'label': n % 2}}).batch(16)", batched=True).splits[0]
    assert split.batches == 3
    assert split.element_spec == {"label": {"dtype": "int64", "shape": [None]}}
    assert split.pipeline == {
        "cardinality": 3,
        "first_batch": {"label": [16]},
        "last_batch": {"label": [8]},
        "input_pipelines": [40],
    }
    assert split.profile["label"]["classes"] == {"0": 20, "1": 20}


@pytest.mark.parametrize(
    ("expression", "entry", "explanation"),
    [
        (f"{RANGE}(40).batch(12, drop_remainder=True)", {"batched": True}, "4 short: the size of a dropped last batch"),
        (f"{RANGE}(40)", {"input_pipelines": 4}, "4 times the expected size: each input pipeline reads everything"),
        (FROM_FILES % 2, {"batched": True}, "exactly 2 epochs"),
        (f"{RANGE}(40).batch(8)", {}, "set `batched: true`"),
    ],
)
def test_a_mismatch_is_explained(feed, data, expression, entry, explanation):
    shards(data)
    assert explanation in only(feed(expression, **entry), "size_mismatch").message


def test_input_pipelines_add_up_and_uneven_ones_warn(feed):
    assert feed(SHARDED % 40, batched=True, input_pipelines=4).findings == ()
    uneven = feed(SHARDED % 33, 33, batched=True, input_pipelines=4)
    assert uneven.status == "passed"
    assert warnings(uneven) == ["oddity"]


@pytest.mark.parametrize("declared", [39, 41])
def test_a_cardinality_that_the_count_contradicts(feed, declared):
    assert codes(
        feed(f"{RANGE}(40).filter(lambda n: True).apply(tf.data.experimental.assert_cardinality({declared}))")
    ) == ["shard_size_mismatch"]


@pytest.mark.parametrize("expression", [f"{RANGE}(40).repeat()", f"{RANGE}(40).repeat().filter(lambda n: n > 2)"])
def test_an_endless_pipeline_needs_steps(feed, expression):
    assert codes(feed(expression)) == ["unbounded"]
    assert feed(expression, {"steps": 99}).findings == ()


def test_a_pipeline_that_runs_dry_before_its_steps(feed):
    assert (
        "Expected 50, found 3"
        in only(feed(f"{RANGE}(10).batch(4)", {"steps": 50}, batched=True), "size_mismatch").message
    )


def test_a_pipeline_that_yields_nothing_times_out(feed):
    run = feed(f"{RANGE}(10).repeat().filter(lambda n: n > 99)", timeout="2s")
    assert run.status == "inconclusive"
    assert codes(run) == ["timeout"]
    assert found(run) == {"train": None}


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("{}['key']", 'feed.py", line 5, in make'),
        ("None", "not NoneType"),
        ("exit(3)", "SystemExit"),
        ("os.abort()", "signal 6"),
    ],
)
def test_a_factory_that_fails_says_nothing_of_the_data(feed, expression, words):
    run = feed(expression)
    assert run.status == "inconclusive"
    assert words in only(run, "reader_failed").message


def test_data_loss_is_damage(feed, data):
    cut(shards(data)[1], -40)
    assert codes(feed(FROM_FILES % 1, batched=True)) == ["file_truncated"]


@pytest.mark.parametrize(("seed", "expected"), [("7", []), ("None", ["not_repeatable"])])
def test_repeatable_checks_a_shuffles_seed(feed, seed, expected):
    feed(f"{RANGE}(40)", before="tf.random.set_seed(1)")
    assert codes(feed(f"{RANGE}(40).shuffle(40, seed={seed}).batch(8)", batched=True, repeatable=True)) == expected


def test_declared_features_are_checked_against_the_elements(feed):
    expression = (
        f"{RANGE}(40).map(lambda n: ({{'image': tf.zeros([4, 4, 3]), 'tags': tf.range(n % 3)}}, n)).ragged_batch(16)"
    )
    sound = {
        "image": {"type": "image", "shape": [4, 4, 3]},
        "tags": {"type": "int", "shape": [None]},
        "1": {"type": "int", "max": 39},
    }
    assert feed(expression, batched=True, features=sound).findings == ()
    assert (
        only(feed(expression, batched=True, features={"1": {"type": "int", "max": 38}}), "value_out_of_range").record
        == 39
    )
    for wrong in ({"image": {"type": "image", "shape": [5, 4, 3]}}, {"tags": "int"}, {"absent": "int"}):
        assert codes(feed(expression, batched=True, features=wrong)) == ["schema_mismatch"]


def test_code_is_loaded_afresh_gets_its_arguments_and_leaves_no_bytecode(lab, data):
    write(
        data / "team/feeds.py",
        "import tensorflow as tf\nfrom team.sizes import N\ndef make(times, "
        "name):\n    assert name == '7'\n    return tf.data.Dataset.range(N * times)\n",
    )
    lab.registry = data / "registry.yaml"
    for size in (3, 4):
        write(data / "team/sizes.py", f"N = {size}\n")
        assert found(lab.check(path=".", factory="team.feeds:make", args={"times": 2, "name": "7"})) == {
            "train": 2 * size
        }
    assert not list(data.rglob("__pycache__"))


def test_an_absent_path_is_not_the_factorys_fault(feed):
    assert codes(feed(f"{RANGE}(40)", path="gone")) == ["path_unavailable"]
