"""Checks that span files stay true, or read what they need."""

import os
import shutil

import numpy as np
import pytest

from auditor.run import result_cache
from tests.support import labelled, stores
from tests.support.damage import cut, overwrite
from tests.support.lab import codes, files, files_read, levels, only
from tests.support.writers import framed, records, shards, write


def _wrong_row(data):
    labelled.put(data, {**labelled.images("a.png", "b.png"), "metadata.csv": b"file_name\na.png\nb.png\n"})
    return data / "metadata.csv", 10, b"c"


def _wrong_width(data):
    labelled.put(data, labelled.coco({"train": 2}))
    image = next(data.rglob("*.jpg"))
    at = image.read_bytes().index(b"\xff\xc0") + 8
    return image, at, bytes([image.read_bytes()[at] - 1])


def _leaked_row(data):
    write(data / "train.csv", "a,b\n1,2\n3,4\n")
    return write(data / "test.csv", "a,b\n1,5\n"), 6, b"2"


def _leaking_row(data):
    write(data / "test.csv", "a,b\n1,5\n")
    return write(data / "train.csv", "a,b\n1,2\n3,4\n"), 6, b"5"


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (_wrong_row, "file_missing"),
        (_wrong_width, "annotation_invalid"),
        (_leaked_row, "split_overlap"),
        (_leaking_row, "split_overlap"),
    ],
)
def test_where_two_files_disagree_either_may_be_restored_under_its_old_time(lab, data, fault, code):
    path, at, wrong = fault(data)
    right = path.read_bytes()[at : at + 1]
    overwrite(path, at, wrong)
    lab.register(duplicates={"max_overlap": 0} if code == "split_overlap" else False)
    assert codes(lab.audit("pipeline")) == [code]
    overwrite(path, at, right)
    assert lab.audit("pipeline", changed=True).status == "passed"


def test_a_wrong_count_that_no_file_explains_is_counted_again(lab, data):
    path = write(data / "train-0.csv", "a\n1\n2x3\n")
    write(data / "train-1.csv", "a\n4\n")
    lab.register(splits={"train": 4}, header=True)
    assert codes(lab.audit()) == ["size_mismatch"]
    overwrite(path, 5, b"\n")
    assert lab.audit(changed=True).status == "passed"


def test_of_two_equal_shards_either_may_be_the_one_that_is_mended(lab, data):
    first = write(data / "train-0.csv", "a\n1\n")
    write(data / "train-1.csv", "a\n1\n")
    lab.register(header=True)
    assert files(lab.audit(), "file_duplicate") == ["train-1.csv"]
    overwrite(first, 2, b"2")
    assert lab.audit(changed=True).status == "passed"


def test_a_changed_manifest_is_held_against_the_file(lab, data):
    write(data / "train.csv", "a,b\n1,2\n")
    write(lab.folder / "MD5SUMS", "e5ebd4c02cefbe7955977c67ada242b7  train.csv\n")
    lab.register(manifest="MD5SUMS")
    assert lab.audit().status == "passed"
    write(lab.folder / "MD5SUMS", f"{'0' * 32}  train.csv\n")
    assert codes(lab.audit(changed=True)) == ["file_changed"]


@pytest.mark.parametrize("place", ["train_b.h5", "../outside.h5"])
def test_an_hdf5_file_is_read_again_once_the_target_of_its_link_has_changed(lab, data, place):
    import h5py

    target = stores.hdf5(data / place, {"labels": np.arange(12)})
    with h5py.File(stores.hdf5(data / "train_a.h5", {"labels": np.arange(12) + 1}), "a") as file:
        file["more"] = h5py.ExternalLink(place, "labels")
    lab.register(changes="allow")
    assert lab.audit().status == "passed"
    assert (files_read(lab.audit(changed=True)) == 0) == (place == "train_b.h5")
    stores.hdf5(target, {"other": np.arange(12)})
    assert "file_corrupt" in codes(lab.audit(changed=True))


def test_labels_that_were_not_read_are_held_against_an_image_that_was(lab, data):
    labelled.put(data, labelled.coco({"train": 2}))
    lab.register(changes="allow")
    lab.audit("pipeline")
    image = next(data.rglob("*.jpg"))
    write(image, labelled.image(image.name, (20, 20)))
    run = lab.audit("pipeline", changed=True)
    assert codes(run) == ["annotation_invalid"]
    assert levels(run)["listed"] == 1


class TestDuplicates:
    @pytest.fixture
    def leak(self, lab, data):
        """Appends a shard that repeats the test split."""
        shards(data, prefix="train.tfrecord")
        write(data / "test.tfrecord", test := framed(records(5)))
        lab.register(changes="append", duplicates={"max_overlap": 0})
        return lambda: write(data / "train-more.tfrecord", test + framed(records(1)))

    def test_a_new_shard_is_compared_with_stored_hashes(self, lab, leak):
        lab.audit()
        leak()
        run = lab.audit(changed=True)
        assert codes(run) == ["split_overlap"]
        assert files_read(run) == 1

    def test_past_the_limit_it_reads_what_it_needs(self, lab, leak, monkeypatch):
        monkeypatch.setattr(result_cache, "MAX_STORED_HASH_BYTES", 0)
        lab.audit()
        assert files_read(lab.audit(changed=True)) == 0
        leak()
        run = lab.audit(changed=True)
        assert codes(run) == ["split_overlap"]
        assert files_read(run) == 6
        again = lab.audit(changed=True)
        assert only(again, "split_overlap") == only(run, "split_overlap")
        assert files_read(again) == 2  # those that the finding names

    def test_past_the_limit_a_restored_shard_costs_only_itself(self, lab, data, leak, monkeypatch):
        monkeypatch.setattr(result_cache, "MAX_STORED_HASH_BYTES", 0)
        lab.audit()
        path, kept = data / "test.tfrecord", shutil.copy(data / "test.tfrecord", lab.folder / "kept")
        cut(path, 99)
        lab.audit(changed=True)
        os.replace(kept, path)
        run = lab.audit(changed=True)
        assert run.status == "passed"
        assert files_read(run) == 1
