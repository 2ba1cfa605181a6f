import gzip
import os
import random
import shutil
import zlib

import pytest
from blake3 import blake3

from tests.support.damage import cut, flip, offset_of, overwrite
from tests.support.lab import codes, files, found, only, warnings
from tests.support.writers import FEATURES, LFS_POINTER, WEB_PAGE, framed, header, picture, records, shards, write

SIZED = {"splits": {"train": 40}}
COMPRESSIONS = {
    "gzip": gzip.compress,
    "zlib": zlib.compress,
    "two gzip members": lambda content: gzip.compress(content[:999]) + gzip.compress(content[999:]),
}


@pytest.fixture
def paths(data):
    return shards(data)


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
def test_sound_shards_pass_with_nothing_to_say(lab, paths, depth):
    run = lab.check(depth, features=FEATURES, **SIZED)
    assert run.status == "passed"
    assert run.format == "tfrecord"
    assert found(run) == {"train": 40}
    assert run.findings == ()


def test_stat_counts_nothing(lab, paths):
    split = lab.check("stat", **SIZED).splits[0]
    assert split.status == "passed"
    assert split.expected == 40
    assert split.found is None
    assert split.shards == 4


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_shards_that_tensorflow_wrote(lab, data, compression):
    import tensorflow as tf

    with tf.io.TFRecordWriter(str(data / "train-0"), compression) as writer:
        for payload in records(25):
            writer.write(payload)
    run = lab.check(features=FEATURES)
    assert run.status == "passed"
    assert found(run) == {"train": 25}


@pytest.mark.parametrize("name", COMPRESSIONS)
def test_compression_is_told_from_the_bytes(lab, paths, name):
    for path in paths:
        path.write_bytes(COMPRESSIONS[name](path.read_bytes()))
    assert lab.check(**SIZED).status == "passed"


@pytest.mark.parametrize("length", [0x088B1F, 0x9C78])
def test_a_plain_file_may_start_with_a_compressions_magic(lab, data, length):
    write(data / "train.tfrecord", framed([bytes(length), b"", b"opaque"]))
    run = lab.check()
    assert run.status == "passed"
    assert found(run) == {"train": 3}
    assert list(run.splits[0].element_spec) == ["record"]


def test_records_of_every_size_across_the_readers_window(lab, data):
    rng = random.Random(1)
    write(data / "train.tfrecord", framed(rng.randbytes(int(2 ** rng.uniform(0, 21))) for _ in range(150)))
    assert [found(lab.check(depth)) for depth in ("scan", "pipeline")] == [{"train": 150}] * 2


def test_the_digest_is_blake3_of_the_file(lab, paths):
    lab.register()
    lab.audit()
    assert lab.json("manifest", "toy")["files"][0]["digest"] == blake3(paths[0].read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("size", "text"), [(50, "Expected 50, found 40 (10 short)"), (38, "Expected 38, found 40 (2 too many)")]
)
def test_another_count_than_registered(lab, paths, size, text):
    assert text in only(lab.check("scan", splits={"train": size}), "size_mismatch").message


def test_a_cut_between_records_shows_only_in_the_count(lab, paths):
    cut(paths[1], offset_of(paths[1], 6))
    run = lab.check("scan", **SIZED)
    assert codes(run) == ["size_mismatch"]
    assert found(run) == {"train": 36}


@pytest.mark.parametrize("extra", [1, 7, 11, 12, 100])
def test_a_cut_inside_a_record_is_located(lab, paths, extra):
    cut(paths[1], (offset := offset_of(paths[1], 5)) + extra)
    run = lab.check()
    fault = only(run, "file_truncated")
    assert fault.file == paths[1].name
    assert fault.record == 5
    assert fault.offset == offset
    assert found(run) == {"train": 35}


@pytest.mark.parametrize(("name", "missing"), [("gzip", 8), ("gzip", 1), ("zlib", 4)])
def test_a_compressed_file_without_its_trailer(lab, paths, name, missing):
    paths[2].write_bytes(COMPRESSIONS[name](paths[2].read_bytes())[:-missing])
    assert files(lab.check("scan"), "file_truncated") == [paths[2].name]


def test_a_flipped_payload_costs_one_record(lab, paths):
    flip(paths[1], (offset := offset_of(paths[1], 4)) + 99)
    run = lab.check()
    fault = only(run, "file_corrupt")
    assert fault.record == 4
    assert fault.offset == offset
    assert run.splits[0].found == 39
    assert run.splits[0].complete is True


@pytest.mark.parametrize("bad", [b"\x01\x02", header(1 << 40), header((1 << 64) - 1), bytes(12)])
def test_reading_goes_on_after_a_damaged_header_but_the_count_is_a_lower_bound(lab, paths, bad):
    overwrite(paths[1], offset_of(paths[1], 4), bad)
    run = lab.check(**SIZED)
    assert only(run, "file_corrupt").record == 4
    assert run.splits[0].found == 39
    assert run.splits[0].complete is False
    assert "at least" in only(run, "size_mismatch").message


def test_a_zeroed_block(lab, paths):
    overwrite(paths[3], 1024, bytes(2048))
    assert set(files(lab.check("scan"), "file_corrupt")) == {paths[3].name}


def test_a_record_past_the_limit_is_skipped_and_not_called_damage(lab, data):
    with open(data / "train.tfrecord", "wb") as file:
        file.write(header(600 << 20))
        file.seek((600 << 20) + 4, os.SEEK_CUR)
        file.write(framed([b"after"]))
    run = lab.check("scan", splits={"train": 2})
    assert run.status == "inconclusive"
    assert codes(run) == ["limit_exceeded"]
    assert found(run) == {"train": 1}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (LFS_POINTER, "Git LFS"),
        (WEB_PAGE, "HTML"),
        (bytes(5000), "zeros"),
        (picture(), "PNG"),
        (b"404: Not Found", "error message"),
        (b"to be written", "text"),
    ],
)
def test_something_else_in_a_shards_place_is_named(lab, paths, content, words):
    paths[0].write_bytes(content)
    run = lab.check()
    assert words in only(run, "not_data").message
    assert found(run) == {"train": 30}


def test_a_named_pipe_is_never_opened(lab, paths):
    paths[1].unlink()
    os.mkfifo(paths[1])
    assert files(lab.check(timeout="5s"), "not_data") == [paths[1].name]


def test_an_empty_shard_is_an_error_only_if_data_is_missing(lab, paths):
    cut(paths[2], 0)
    assert codes(lab.check("scan", **SIZED)) == ["file_empty", "size_mismatch"]
    unsized = lab.check("scan")
    assert unsized.status == "passed"
    assert warnings(unsized) == ["file_empty"]


def test_a_gap_filled_with_a_copy_fails_although_the_count_is_right(lab, paths):
    shutil.copy(paths[1], paths[2])
    run = lab.check("scan", **SIZED)
    assert found(run) == {"train": 40}
    assert codes(run) == ["file_duplicate"]


def test_one_run_names_every_fault(lab, paths):
    cut(paths[0], -50)
    paths[1].unlink()
    flip(paths[3], 100)
    flip(paths[3], offset_of(paths[3], 7) + 100)
    faults = {(each.code, each.file, each.record) for each in lab.check().findings}
    assert faults == {
        ("file_truncated", paths[0].name, 9),
        ("file_missing", paths[1].name, None),
        ("file_corrupt", paths[3].name, 0),
        ("file_corrupt", paths[3].name, 7),
    }


def test_many_faults_become_a_sample_and_a_total(lab, data):
    write(data / "train.tfrecord", (header(3) + b"bad" + b"sum!") * 500)
    run = lab.check("scan")
    assert len(run.findings) == 21
    assert sum(each.count for each in run.findings) == 500


@pytest.mark.parametrize("name", ["données [v1] 100%", os.fsdecode(b"caf\xe9"), "two\nlines *"])
def test_any_name_works(lab, data, name):
    shards(data / name, prefix=f"train {name}")
    run = lab.check(features=FEATURES, **SIZED)
    assert run.status == "passed"
    assert found(run) == {"train": 40}
