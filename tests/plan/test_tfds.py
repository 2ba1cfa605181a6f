import json
import shutil

import numpy as np
import pytest

import auditor
from tests.support.damage import cut, keep_records, offset_of
from tests.support.lab import codes, files, found, only, warnings
from tests.support.writers import example, framed, picture, records, tfds, write

WHOLE = {"train": 40, "test": 10}


def shard(home, index):
    return home / f"toy-train.tfrecord-{index:05d}-of-00004"


def edit_info(home, change):
    info = json.loads((home / "dataset_info.json").read_text())
    change(info)
    write(home / "dataset_info.json", json.dumps(info))


@pytest.mark.parametrize("path", ["data", "data/toy", "data/toy/small", "data/toy/small/1.10.0"])
def test_any_folder_above_means_the_highest_version(lab, data, path):
    tfds(data / "toy/small", records(8), version="1.9.0")
    tfds(data / "toy/small", version="1.10.0")
    run = lab.check(path=path)
    assert run.findings == ()
    assert run.format == "tfds"
    assert found(run) == WHOLE
    assert run.splits[0].expected_from == "metadata"


def test_an_empty_version_folder_is_not_finished_and_shards_is_checked(lab, data):
    tfds(data)
    (data / "2.0.0").mkdir()
    assert warnings(run := lab.check("scan")) == ["oddity"]
    assert found(run) == WHOLE
    assert codes(lab.check("stat", splits={"test": {"shards": 5}})) == ["file_missing"]


def test_two_configs_are_ambiguous(lab, data):
    for config in ("small", "large"):
        tfds(data / config)
    assert "large, small" in only(lab.check("stat"), "ambiguous").message


def test_an_old_directory_without_features_still_has_its_images_decoded(lab, data):
    (tfds(data, records(at7=example(image=picture()[:80], label=1))) / "features.json").unlink()
    assert only(lab.check(), "record_undecodable").record == 7


def test_a_leftover_shard_that_tfds_ignores_is_a_warning(lab, data):
    write(tfds(data) / "toy-train.tfrecord-00000-of-00002", framed(records(3)))
    run = lab.check("scan")
    assert run.status == "passed"
    assert warnings(run) == ["file_unexpected"]
    assert found(run) == WHOLE


def test_unlabelled_records(lab, data):
    tfds(data, [example(image=picture(), label=-1) for _ in range(40)])
    assert lab.check().findings == ()


def test_a_short_shard_shows_at_every_depth(lab, data):
    keep_records(shard(home := tfds(data), 1), 6)
    assert codes(lab.check("stat")) == ["file_truncated"]
    run = lab.check()
    assert codes(run) == ["shard_size_mismatch", "size_mismatch"]
    assert files(run, "shard_size_mismatch") == [f"1.0.0/{shard(home, 1).name}"]


def test_records_that_moved_between_shards(lab, data):
    first, second = shard(home := tfds(data), 1), shard(home, 2)
    second.write_bytes(first.read_bytes()[offset_of(first, 7) :] + second.read_bytes())
    keep_records(first, 7)
    run = lab.check("scan")
    assert len(files(run, "shard_size_mismatch")) == 2
    assert found(run) == WHOLE


def test_a_shard_listed_as_empty_is_read_all_the_same(lab, data):
    edit_info(tfds(data), lambda info: info["splits"][0]["shardLengths"].__setitem__(1, "0"))
    assert "has 10 records" in only(lab.check("scan"), "shard_size_mismatch").message


def test_a_missing_shard(lab, data):
    shard(tfds(data), 2).unlink()
    assert codes(lab.check("stat")) == ["file_missing"]


@pytest.mark.parametrize("depth", ["stat", "scan"])
def test_metadata_that_agrees_with_the_shards_but_not_the_registry(lab, data, depth):
    tfds(data)
    assert "Expected 50000" in only(lab.check(depth, splits={"train": 50000}), "size_mismatch").message


@pytest.mark.parametrize(
    "content", ["", '{"name": "to', "[]", '{"name": "toy", "splits": [{"name": "train", "shardLengths": "12"}]}', None]
)
def test_shards_are_counted_without_usable_metadata(lab, data, content):
    info = tfds(data) / "dataset_info.json"
    info.unlink() if content is None else write(info, content)
    run = lab.check("scan")
    assert files(run, "metadata_invalid") == ["1.0.0/dataset_info.json"]
    assert found(run) == WHOLE


def test_a_cut_features_file(lab, data):
    cut(tfds(data) / "features.json", 50)
    assert codes(lab.check()) == ["metadata_invalid"]


@pytest.mark.parametrize("name", ["1.0.0.incompleteX7K2", "incomplete.X7K2_1.0.0"])
def test_an_interrupted_preparation_fails_unless_a_finished_one_is_there(lab, data, name):
    tfds(data).rename(data / name)
    assert codes(lab.check("stat")) == ["incomplete"]
    tfds(data, version="0.9.0")
    assert lab.check("stat").status == "passed"


@pytest.mark.parametrize(
    ("payload", "code", "count"),
    [
        (example(image=picture(size=(12, 13)), label=0), "schema_mismatch", 40),
        (example(image=picture(), label=10), "value_out_of_range", 40),
        (example(image=picture()), "schema_mismatch", 40),
        (example(image=picture("TIFF"), label=0), "record_undecodable", 39),
        (b"\xff\xff", "record_undecodable", 39),
    ],
    ids=["shape", "label", "absent", "tiff", "junk"],
)
def test_records_are_held_against_the_features(lab, data, payload, code, count):
    tfds(data, records(at11=payload))
    run = lab.check()
    assert only(run, code).record == 1
    assert found(run)["train"] == count


def test_features_json_cannot_name_code_to_run(lab, data):
    path = tfds(data) / "features.json"
    write(path, path.read_text().replace("tensorflow_datasets.core.features.image_feature", "this"))
    assert "custom feature this.Image" in lab.check().findings[0].message


def test_the_catalog_checks_sizes_image_shape_and_classes(lab, data):
    tfds(data, name="cifar10", version="3.0.2", classes=12)
    messages = " ".join(each.message for each in lab.check(catalog="cifar10").findings)
    assert all(text in messages for text in ("Expected 50000, found 40", "12 classes", "[32, 32, 3]"))
    unnamed = lab.check("scan")
    assert unnamed.status == "passed"
    assert "published cifar10 has 50000" in unnamed.findings[0].message


@pytest.fixture(scope="module")
def prepare():
    import tensorflow_datasets as library

    library.core.utils.gcs_utils._is_gcs_disabled = True
    f = library.features

    class Rich(library.core.GeneratorBasedBuilder):
        VERSION = library.core.Version("2.0.0")
        BUILDER_CONFIGS = (library.core.BuilderConfig(name="full"),)

        def _info(self):
            features = {
                "image": f.Image(shape=(None, None, 3)),
                "depth": f.Image(shape=(4, 4, 1), dtype=np.float32),
                "frames": f.Sequence(f.Image(shape=(4, 4, 3))),
                "label": f.ClassLabel(names=["a", "b"]),
                "objects": f.Sequence({"box": f.BBoxFeature(), "kind": f.ClassLabel(num_classes=2)}),
                "nested": {"text": f.Text(), "ragged": f.Sequence(f.Sequence(np.int32))},
                "packed": f.Tensor(shape=(3,), dtype=np.float64, encoding="zlib"),
                "steps": f.Dataset({"reward": np.float32}),
            }
            return library.core.DatasetInfo(builder=self, features=f.FeaturesDict(features))

        def _split_generators(self, dl_manager):
            return {"train": self._generate_examples(9), "test": self._generate_examples(3)}

        def _generate_examples(self, count):
            for n in range(count):
                yield (
                    n,
                    {
                        "image": np.full((5 + n, 6, 3), count, np.uint8),
                        "depth": np.ones((4, 4, 1), np.float32),
                        "frames": [np.zeros((4, 4, 3), np.uint8)] * (n % 3),
                        "label": n % 2,
                        "objects": [{"box": f.BBox(0.0, 0.0, 1.0, 1.0), "kind": k} for k in range(n % 3)],
                        "nested": {"text": f"n{n}", "ragged": [[1], [2, 3]][: n % 3]},
                        "packed": np.zeros(3),
                        "steps": [{"reward": 1.0}] * 2,
                    },
                )

    def prepared(folder, file_format):
        Rich(data_dir=str(folder), file_format=file_format).download_and_prepare(
            download_config=library.download.DownloadConfig(try_download_gcs=False)
        )
        shutil.rmtree(folder / "downloads", ignore_errors=True)
        return folder / "rich/full/2.0.0"

    return prepared


@pytest.mark.parametrize("file_format", ["tfrecord", "array_record", "parquet"])
def test_a_directory_that_tfds_itself_prepared(lab, data, prepare, file_format):
    prepare(data, file_format)
    run = lab.check(path="data/rich")
    assert run.findings == ()
    assert found(run) == {"train": 9, "test": 3}
    assert run.splits[0].profile["objects/kind"]["classes"] == {"0": 6, "1": 3}
    assert lab.check("stat", path="data/rich").findings == ()


def test_what_only_tfds_can_decode_is_decoded(lab, data, prepare):
    import tensorflow as tf

    path = next(prepare(data, "tfrecord").glob("*train*"))
    payloads = [tf.train.Example.FromString(each.numpy()) for each in tf.data.TFRecordDataset(str(path))]
    payloads[4].features.feature["packed"].bytes_list.value[0] = b"not zlib"
    write(path, framed(each.SerializeToString() for each in payloads))
    assert only(lab.check(), "record_undecodable").record == 4


def test_training_code_gets_tfds_own_tensors(data):
    tfds(data)
    batch = next(iter(auditor.open_split(data, "test", batch_size=4).pipeline))
    assert batch["image"].shape == (4, 12, 12, 3)
    assert batch["label"].numpy().tolist() == [0, 1, 2, 3]
