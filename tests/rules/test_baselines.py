import os
import shutil
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.damage import cut, flip, keep_records, overwrite, relabel
from tests.support.lab import codes, files, found, only, warnings
from tests.support.writers import framed, image_folders, records, shards, tfds, write


def baseline(lab, **entry):
    lab.register(**entry)
    run = lab.audit()
    assert run.status == "passed"
    return run


def parts(data, *numbers):
    return [write(data / f"part-{number}", framed(records(10))) for number in numbers]


def test_touching_is_no_change_and_the_baseline_supplies_the_size(lab, data):
    paths = shards(data)
    first = baseline(lab)
    os.utime(paths[1], (1, 1))
    again = lab.audit()
    assert lab.audit("stat").findings == ()
    assert again.findings == ()
    assert again.fingerprint == first.fingerprint
    assert first.splits[0].expected is None
    assert again.splits[0].expected == 40
    assert again.splits[0].expected_from == "baseline"


def test_a_label_changes_under_an_unchanged_size_time_and_checksum(lab, data):
    paths = shards(data)
    baseline(lab)
    relabel(paths[2])
    assert lab.audit("stat").status == "passed"
    fault = only(lab.audit(), "file_changed")
    assert fault.file == paths[2].name
    assert "size and time are unchanged" in fault.message


def test_two_shards_swapped(lab, data):
    first, second = shards(data)[:2]
    baseline(lab)
    held = first.read_bytes()
    write(first, second.read_bytes())
    write(second, held)
    assert files(lab.audit(), "file_changed") == [first.name, second.name]


@pytest.mark.parametrize("depth", ["stat", "scan"])
def test_lost_added_and_resized_files_are_each_named(lab, data, depth):
    lost, resized = parts(data, 0, 1)
    baseline(lab)
    lost.unlink()
    keep_records(resized, 3)
    write(data / "part-2", framed(records(17)))
    assert {(each.code, each.file) for each in lab.audit(depth).findings} == {
        ("file_missing", "part-0"),
        ("file_changed", "part-1"),
        ("file_unexpected", "part-2"),
    }


def test_with_every_data_file_gone_the_baseline_still_knows_what_is_lost(lab, data):
    write(data / "README", "still here")
    (only_part,) = parts(data, 0)
    baseline(lab)
    only_part.unlink()
    assert files(lab.audit(), "file_missing") == ["part-0"]


def test_a_dropped_mount_is_no_loss(lab, data):
    shards(data)
    baseline(lab)
    shutil.rmtree(data)
    data.mkdir()
    assert codes(run := lab.audit()) == ["path_unavailable"]
    assert found(run) == {"train": None}


def test_a_parquet_value_that_changes_and_still_reads(lab, data):
    pq.write_table(pa.table({"a": range(1000)}), data / "a.parquet", compression="none", use_dictionary=False)
    baseline(lab)
    flip(data / "a.parquet", 3000)
    assert codes(lab.audit()) == ["file_changed"]


def test_a_jpeg_with_a_hole_that_still_decodes(lab, data):
    image_folders(data)
    baseline(lab)
    overwrite(data / "train/cat/1.jpg", 2048, bytes(512))
    assert files(lab.audit("pipeline"), "file_changed") == ["train/cat/1.jpg"]


def test_a_listing_knows_a_renamed_file_with_another_time_once_it_has_been_read(lab, data):
    path = write(data / "train/a.csv", "a\n1\n")
    baseline(lab)
    os.utime(path.rename(data / "train/b.csv"), (1e9, 1e9))
    assert [lab.audit(depth).status for depth in ("scan", "stat")] == ["passed", "passed"]
    assert lab.gate().go
    assert lab.json("diff", "toy")["baseline"]["origin"] == "unreviewed"
    write(data / "train/b.csv", "a\n2\n")
    assert lab.audit().status == "failed"


def test_an_image_that_moves_to_another_class_is_no_mere_rename(lab, data):
    image_folders(data)
    baseline(lab)
    (data / "train/cat/1.jpg").rename(data / "train/dog/9.jpg")
    assert codes(lab.audit()) == ["file_missing", "file_unexpected"]


def test_a_class_added_to_every_split(lab, data):
    image_folders(data)
    baseline(lab, changes="append")
    image_folders(data, classes=["ant"])
    assert codes(lab.audit()) == ["classes_mismatch"]


def test_metadata_is_guarded_too(lab, data):
    names = write(tfds(data) / "label.labels.txt", "cat\ndog\n")
    baseline(lab)
    write(names, "dog\ncat\n")
    assert files(lab.audit("stat"), "file_changed") == ["1.0.0/label.labels.txt"]


@pytest.mark.parametrize("depth", ["stat", "scan"])
def test_another_unicode_form_of_a_name_is_an_oddity(lab, data, depth):
    image_folders(data, classes=["café", "thé"])
    first = baseline(lab)
    for folder in data.glob("*/café"):
        folder.rename(folder.with_name(unicodedata.normalize("NFD", "café")))
    run = lab.audit(depth)
    assert run.status == "passed"
    assert warnings(run) == ["oddity"]
    assert run.fingerprint == (first.fingerprint if depth == "scan" else None)


def test_the_fingerprint_does_not_depend_on_the_mount_point(lab, data):
    shutil.copytree(tfds(data), lab.folder / "elsewhere")
    assert lab.check("scan").fingerprint == lab.check(path="elsewhere").fingerprint is not None


def test_append_lets_new_files_join_and_then_guards_them(lab, data):
    parts(data, 0)
    baseline(lab, changes="append")
    (new,) = parts(data, 1)
    assert found(run := lab.audit()) == {"train": 20}
    assert run.findings == ()
    relabel(new)
    assert files(lab.audit(), "file_changed") == ["part-1"]


def test_allow_keeps_no_baseline(lab, data):
    paths = shards(data)
    baseline(lab, changes="allow")
    relabel(paths[0])
    assert lab.audit().findings == ()


def test_a_failing_run_never_becomes_the_baseline(lab, data):
    shards(data)
    lab.register(splits={"train": 41})
    lab.audit()
    assert "no baseline" in lab.run("manifest", "toy", code=2).stderr


@pytest.mark.parametrize(
    ("entry", "harm", "words"),
    [
        ({}, lambda path: cut(path, -5), "ends at byte"),
        ({}, lambda path: flip(path, 99), "checksum"),
        ({"splits": {"train": 40}}, lambda path: keep_records(path, 5), "Expected 40"),
    ],
    ids=["truncated", "corrupt", "registry size"],
)
def test_accept_refuses_damage_and_never_overrides_the_registry(lab, data, entry, harm, words):
    paths = shards(data)
    baseline(lab, **entry)
    harm(paths[1])
    lab.audit()
    assert words in lab.run("accept", "toy", "--reason", "trust me", code=1).stderr
    assert "file_changed" in codes(lab.audit())


def test_a_waiver_turns_its_finding_into_a_note_until_it_expires(lab, data):
    flip(shards(data)[1], 99)
    waiver = {"code": "file_corrupt", "files": "train-00001-*", "reason": "known"}
    run = lab.check("scan", waive=[waiver | {"until": "2999-01-01"}])
    assert run.status == "passed"
    assert only(run, "file_corrupt").severity == "note"
    assert (
        "expired on 2020-01-01"
        in only(lab.check("scan", waive=waiver | {"until": "2020-01-01"}), "file_corrupt").message
    )
    assert lab.check("scan", waive=waiver | {"files": "train-00002-*"}).status == "failed"
