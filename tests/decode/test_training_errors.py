"""`open_split` raises for whatever an audit calls an error."""

import shutil
from datetime import UTC, datetime
from hashlib import md5

import pytest
import tensorflow as tf

import auditor
from auditor.core.finding import fact_of
from auditor.run import training_blocks
from tests.readers.specimens import MEMBERS, SPECIMENS
from tests.support.damage import cut, keep_records, relabel
from tests.support.writers import LFS_POINTER, example, image_folders, picture, records, shards, tar, tfds, write


def empty_shard(data):
    write(data / "train-0.parquet", SPECIMENS["a.parquet"].content)
    write(data / "train-1.parquet", b"")


def empty_tfrecord_shard(data):
    cut(shards(data)[1], 0)
    return {"splits": {"train": 40}}


def unfinished_tar(data):
    write(data / "train.tar", tar(MEMBERS)[:10240])


def short_tfds_shard(data):
    keep_records(next(tfds(data).glob("*train*")), 5)


def label_past_the_classes(data):
    tfds(data, records(at7=example(image=picture(), label=10)))


def tfds_image_of_another_shape(data):
    tfds(data, records(at7=example(image=picture(size=(12, 13)), label=1)))


def value_out_of_range(data):
    shards(data)
    return {"features": {"label": {"type": "int", "max": 8}}}


def copied_shard(data):
    shutil.copy(*shards(data)[:2])


def wrong_size(data):
    shards(data)
    return {"splits": {"train": 41}}


def shifted_classes(data):
    image_folders(data)
    (data / "train/ant").mkdir()


def against_the_manifest(data):
    paths = shards(data)
    write(data / "MD5SUMS", "".join(f"{md5(path.read_bytes()).hexdigest()}  {path.name}\n" for path in paths))
    relabel(paths[2])
    return {"manifest": "MD5SUMS"}


def labels_against_the_manifest(data):
    shards(data)
    write(data / "labels.txt", "dog cat " * 100)
    write(data / "MD5SUMS", f"{md5(b'cat dog').hexdigest()}  labels.txt\n")
    return {"manifest": "MD5SUMS"}


def labels_never_pulled(data):
    shards(data)
    write(data / "labels.txt", LFS_POINTER)


def too_many_repeats(data):
    shards(data, records(at1=(same := example(image=picture(), label=1)), at2=same))
    return {"duplicates": {"max_duplicates": 0}}


def epoch(lab):
    pipeline = auditor.open_split("toy", "train", registry=lab.registry, batch_size=7).pipeline
    return auditor.evaluate_size(pipeline, batched=True)


@pytest.mark.parametrize(
    "make",
    [
        empty_shard, empty_tfrecord_shard, unfinished_tar, short_tfds_shard, label_past_the_classes,
        tfds_image_of_another_shape, value_out_of_range, copied_shard, wrong_size, shifted_classes,
        against_the_manifest, labels_against_the_manifest, labels_never_pulled, too_many_repeats,
    ],
)  # fmt: skip
def test_it_raises_with_the_audits_own_words(lab, data, make):
    errors = [fact_of(each) for each in lab.check(**make(data) or {}).findings if each.severity == "error"]
    with pytest.raises(tf.errors.OpError) as raised:
        epoch(lab)
    assert any(message in raised.value.message for message in errors), (errors, raised.value.message)


@pytest.mark.parametrize("bad", [b"\xff\xff", example(image=picture()[:-30], label=1)], ids=["junk", "cut image"])
@pytest.mark.parametrize("make", [shards, tfds])
def test_a_waived_record_is_left_out_as_the_audit_leaves_it_out(lab, data, make, bad):
    make(data, records(at13=bad))
    waived = ("record_undecodable", "size_mismatch", "shard_size_mismatch")
    run = lab.check(waive=[{"code": code, "reason": "known"} for code in waived])
    assert run.status == "passed"
    assert epoch(lab) == 39


@pytest.mark.parametrize(("zone", "holds"), [("America/Los_Angeles", True), ("Asia/Tokyo", False)])
def test_a_waivers_last_day_is_that_of_the_entrys_time_zone(lab, data, monkeypatch, zone, holds):
    shards(data, records(at13=b"\xff\xff"))
    lab.register(timezone=zone, waive={"code": "record_undecodable", "reason": "known", "until": "2027-06-30"})
    monkeypatch.setattr(training_blocks, "now", lambda: datetime(2027, 7, 1, 3, tzinfo=UTC))
    if holds:
        assert epoch(lab) == 39
    else:
        with pytest.raises(tf.errors.OpError, match="expired on 2027-06-30"):
            epoch(lab)


def test_a_number_is_never_turned_into_infinity(lab, data):
    write(data / "train.jsonl", '{"v": 1.5}\n{"v": 1e60}\n')
    lab.register()
    with pytest.raises(tf.errors.OpError, match="record 1: feature `v` is too large for float32"):
        epoch(lab)


def test_a_list_that_a_late_example_lacks_is_not_taken_for_an_empty_one(lab, data):
    payloads = [example(id=at, tags=[at] * (1 + at % 3)) for at in range(3000)]
    shards(data, [*payloads, example(id=3000)], count=1)
    lab.register()
    with pytest.raises(tf.errors.OpError, match="record 3000: feature `tags` is absent"):
        epoch(lab)
