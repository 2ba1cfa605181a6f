"""Splits and files as the formats' own loaders see them."""

import json
import shutil

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

from tests.readers.specimens import array_record
from tests.support.lab import codes, files, found, levels, only
from tests.support.media import wav
from tests.support.writers import picture, records, tfds, write


def table(path, rows):
    pq.write_table(pa.table({"id": [f"{path}{row}" for row in range(rows)]}), write(path, b""))


def card(data, sizes, **config):
    front = {"dataset_info": {"splits": [{"name": name, "num_examples": size} for name, size in sizes.items()]}}
    front |= {"configs": [{"config_name": "default", **config}]} if config else {}
    write(
        data / "README.md", "---\n" + "".join(f"{key}: {json.dumps(value)}\n" for key, value in front.items()) + "---\n"
    )


@pytest.mark.parametrize(
    ("names", "entry", "expected"),
    [
        (["train_sft", "train_gen", "unsupervised"], {}, {"train_sft": 2, "train_gen": 2, "unsupervised": 2}),
        (["part"], {}, {"train": 2}),
        (["train_sft", "train_gen"], {"splits": {"train": 4}}, {"train": 4}),
    ],
)
def test_a_hub_shard_names_its_own_split(lab, data, names, entry, expected):
    for name in names:
        table(data / f"data/{name}-00000-of-00001.parquet", 2)
    run = lab.check("scan", **entry)
    assert run.findings == ()
    assert found(run) == expected


@pytest.mark.parametrize("config", [{}, {"data_dir": "en"}])
@pytest.mark.parametrize("form", ["{}.parquet", "{}/0.parquet", "my_{}2.parquet"])
def test_a_card_takes_the_hubs_keywords_for_its_splits(lab, data, form, config):
    for word, rows in (("training", 5), ("dev", 2), ("val", 1), ("evaluation", 4)):
        table(data / "en" / form.format(word), rows)
    card(data, {"train": 5, "validation": 3, "test": 4}, **config)
    run = lab.check("scan")
    assert run.findings == ()
    assert found(run) == {"train": 5, "validation": 3, "test": 4}


@pytest.mark.parametrize("kind", ["parquet", "png", "json", "wav"])
def test_what_the_hub_drops_from_a_pattern_is_guarded_and_not_counted(lab, data, kind):
    for index in range(2):
        if kind == "parquet":
            table(data / f"train/{index}.parquet", 1)
        else:
            write(
                data / f"train/{index}.{kind}",
                {"png": picture(), "wav": wav(index)}.get(kind, f'{{"a": {index}}}\n' * 2),
            )
    write(data / "train/metadata.csv", f"file_name,text\n0.{kind},a\n1.{kind},b\n")
    write(data / "train/config.json", "{}")
    write(data / "train/make.py", "print()\n")
    size = 4 if kind == "json" else 2
    card(data, {"train": size}, data_files=[{"split": "train", "path": "train/*"}])
    run = lab.check("scan")
    assert run.findings == ()
    assert found(run) == {"train": size}
    assert levels(run)["ignored"] == 2


@pytest.fixture
def summarised(data):
    seen, whole = [], pa.table({"id": range(6), "k": list("aabbcc")})
    pq.write_to_dataset(whole, data, partition_cols=["k"], metadata_collector=seen, basename_template="{i}.parquet")
    pq.write_metadata(whole.drop_columns("k").schema, data / "_metadata", metadata_collector=seen)


@pytest.mark.usefixtures("summarised")
def test_a_parquet_summary_promises_files_and_rows(lab, data):
    assert lab.check("scan").findings == ()
    pq.write_table(pa.table({"id": [9]}), data / "k=a/0.parquet")
    shutil.rmtree(data / "k=b")
    run = lab.check("scan")
    assert files(run, "shard_size_mismatch") == ["k=a/0.parquet"]
    assert files(run, "file_missing") == ["k=b/0.parquet"]


@pytest.mark.usefixtures("summarised")
def test_a_damaged_summary_is_named(lab, data):
    write(data / "_metadata", b"PAR1")
    assert only(lab.check("stat"), "metadata_invalid").file == "_metadata"


def test_names_with_an_underscore_are_skipped_as_pyarrow_skips_them(lab, data):
    for name in ("a", "_staging/a", "sub/_b"):
        table(data / f"{name}.parquet", 5)
    run = lab.check("scan")
    assert found(run) == {"train": pyarrow.dataset.dataset(data).count_rows()} == {"train": 5}
    assert "_staging" in only(run, "oddity").message
    assert found(lab.check("scan", splits={"train": {"files": "**/*.parquet"}})) == {"train": 15}


def test_tfds_shards_in_a_second_file_format_are_held_to_the_same_promises(lab, data):
    home = tfds(data)
    info = json.loads((home / "dataset_info.json").read_text())
    write(home / "dataset_info.json", json.dumps(info | {"alternativeFileFormats": ["array_record"]}))
    assert "no files" in only(lab.check("stat"), "oddity").message
    twins = [
        write(path.with_name(path.name.replace("tfrecord", "array_record")), array_record(records(10)))
        for path in sorted(home.glob("*.tfrecord-*"))
    ]
    run = lab.check()
    assert run.findings == ()
    assert found(run) == {"train": 40, "test": 10}
    assert levels(run)["decoded"] == 10
    write(twins[0], array_record(records(9)))
    twins[1].unlink()
    assert codes(lab.check("scan")) == ["file_missing", "shard_size_mismatch"]


def test_features_are_missed_only_where_tfds_was_new_enough_to_write_them(lab, data):
    (tfds(data) / "features.json").unlink()
    assert lab.check("stat").findings == ()
    info = next(data.rglob("dataset_info.json"))
    write(info, json.dumps(json.loads(info.read_text()) | {"fileFormat": "tfrecord"}))
    assert "features.json is absent" in only(lab.check("stat"), "oddity").message
