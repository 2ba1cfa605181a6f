"""NumPy and IDX."""

import gzip

import numpy as np
import pytest

import auditor
from tests.readers.specimens import idx
from tests.support.damage import cut, flip
from tests.support.lab import codes, files, found, only
from tests.support.writers import write


def test_the_keras_layout_gives_splits(lab, data):
    arrays = {
        "x_train": np.ones((50, 4)),
        "y_train": np.arange(50),
        "x_test": np.ones((10, 4)),
        "y_test": np.arange(10),
    }
    np.savez_compressed(data / "toy.npz", **arrays, class_names=np.array(["a", "b"]), version=3)
    run = lab.check(features={"y": {"type": "int", "max": 49}})
    assert run.findings == ()
    assert found(run) == {"train": 50, "test": 10}


def test_inputs_and_labels_are_companions_and_numbered_parts_are_shards(lab, data):
    for part in range(2):
        np.save(data / f"x_train_{part}.npy", np.full((20 + part, 4), np.nan))
        np.save(data / f"y_train_{part}.npy", np.arange(20 + part))
        np.save(data / f"test-{part}.npy", np.full((3, 4), part))
    np.save(data / "train_mean.npy", np.ones(4))
    run = lab.check()
    assert run.status == "passed"
    assert found(run) == {"train": 41, "test": 6}


@pytest.mark.parametrize("names", [["data_a", "data_b"], ["north_x", "south_x", "north_y", "south_y"]])
def test_parts_may_have_names(lab, data, names):
    for index, name in enumerate(names):
        np.save(data / name, np.full(3 + index % 2, index))
    run = lab.check("scan")
    assert run.findings == ()
    assert found(run) == {"train": 7}


def test_companions_must_have_equal_rows(lab, data):
    np.savez(data / "train.npz", images=np.ones((5, 2)), labels=np.ones(4))
    assert codes(lab.check("scan")) == ["shard_size_mismatch"]


def test_shards_must_agree_on_type_and_shape(lab, data):
    for part, width in enumerate((4, 4, 5)):
        np.save(data / f"part-{part}.npy", np.full((3, width), part))
    assert files(lab.check("scan"), "schema_mismatch") == ["part-2.npy"]


def test_a_file_shorter_than_its_header_says(lab, data):
    np.save(data / "train.npy", np.arange(400).reshape(100, 4))
    cut(data / "train.npy", -40)
    run = lab.check()
    assert only(run, "file_truncated").record == 98
    assert found(run) == {"train": 98}


def test_a_zip_checksum_is_compared(lab, data):
    np.savez(data / "train.npz", x=np.ones((5000, 4)))
    flip(data / "train.npz", 100_000)
    assert codes(lab.check("scan")) == ["file_corrupt"]


def test_nothing_is_ever_unpickled(lab, data):
    class Bomb:
        def __reduce__(self):
            return open, (str(lab.folder / "ran"), "w")

    np.save(data / "train.npy", np.array([Bomb()]), allow_pickle=True)
    assert lab.check().status == "inconclusive"
    assert not (lab.folder / "ran").exists()


@pytest.mark.parametrize("stored", [np.asfortranarray, lambda array: array.astype(">i2")])
def test_rows_come_out_as_they_were_saved(lab, data, stored):
    np.save(data / "train.npy", stored(array := np.arange(24).reshape(4, 3, 2)))
    assert (next(iter(auditor.open_split(data, "train").pipeline))["array"].numpy() == array).all()


def test_an_idx_pair_with_its_compressed_twins(lab, data):
    for name, content in (("t10k-images-idx3-ubyte", idx(20, 4, 4)), ("t10k-labels-idx1-ubyte", idx(20))):
        write(data / name, content)
        write(data / f"{name}.gz", gzip.compress(content))
    run = lab.check(features={"image": {"type": "image", "shape": [4, 4, 1]}, "label": "int"})
    assert run.status == "passed"
    assert found(run) == {"test": 20}


def test_idx_with_fewer_labels_than_images_or_none(lab, data):
    for split, labels in (("train", 19), ("t10k", 20)):
        write(data / f"{split}-images-idx3-ubyte", idx(20, 4, 4))
        write(data / f"{split}-labels-idx1-ubyte", idx(labels))
    (data / "t10k-labels-idx1-ubyte").unlink()
    assert codes(lab.check("scan")) == ["file_missing", "shard_size_mismatch"]


@pytest.mark.parametrize("values", [np.random.default_rng(0).normal(size=999), np.arange(999) // 900])
def test_raw_values_named_npy_are_not_called_damaged(lab, data, values):
    values.tofile(data / "feat.npy")
    assert "`format: files`" in only(lab.check("scan"), "ambiguous").message


@pytest.mark.parametrize("at", range(6))
def test_a_damaged_magic_is_not_taken_for_raw_values(lab, data, at):
    np.save(data / "feat.npy", np.arange(999))
    flip(data / "feat.npy", at)
    assert codes(lab.check("scan")) == ["file_corrupt"]


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_fields_of_a_structured_array_are_features_under_their_own_names(lab, data):
    rows = np.zeros(5, [("größe/体重", "f4"), ("box", [("corner", "i2", (2,))])])
    rows["box"]["corner"][3] = 70
    np.save(data / "train.npy", rows)
    run = lab.check(features={"größe/体重": "float", "box/corner": {"type": "int", "shape": [2], "max": 9}})
    assert [(each.code, each.record) for each in run.findings] == [("value_out_of_range", 3)]


def test_structured_shards_are_compared_by_field_and_not_by_width(lab, data):
    np.save(data / "part-0.npy", np.zeros(3, [("id", "i4"), ("name", "U3")]))
    np.save(data / "part-1.npy", np.zeros(4, [("id", "i4"), ("name", "U9")]))
    assert lab.check("scan").findings == ()
    np.save(data / "part-2.npy", np.zeros(5, [("id", "f4"), ("name", "U3")]))
    assert files(lab.check("scan"), "schema_mismatch") == ["part-2.npy"]


def test_a_zip_method_that_python_lacks_is_not_damage(lab, data):
    np.savez(data / "train.npz", x=np.ones(3))
    content = bytearray((data / "train.npz").read_bytes())
    content[8] = content[content.index(b"PK\1\2") + 10] = 9  # Deflate64, which Windows uses for large files
    write(data / "train.npz", content)
    assert codes(lab.check("scan")) == ["ambiguous"]


@pytest.mark.parametrize("name", ["{split}{role}", "{role}{split}"])
def test_a_role_may_be_glued_to_its_split(lab, data, name):
    for split, rows in (("train", 10), ("test", 4)):
        np.save(data / name.format(split=split, role="X"), np.full((rows, 3), 0.5))
        np.save(data / name.format(split=split, role="y"), np.arange(rows))
    run = lab.check("scan")
    assert run.findings == ()
    assert found(run) == {"train": 10, "test": 4}
