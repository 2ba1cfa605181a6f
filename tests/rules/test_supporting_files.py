"""Baselines over time: supporting files, appended files, and entries that change."""

import os

import pytest

from tests.support.damage import overwrite, relabel
from tests.support.lab import codes, files, found, only, warnings
from tests.support.writers import framed, image_folders, records, shards, tfds, write


@pytest.fixture
def labels(lab, data):
    shards(data)
    lab.register()
    return write(data / "labels.txt", "cat dog")


def test_labels_are_guarded_and_part_of_the_fingerprint_of_the_run_alone(lab, data, labels):
    first = lab.audit()
    write(labels, "dog cat")
    run = lab.audit()
    assert files(run, "file_changed") == ["labels.txt"]
    assert run.fingerprint != first.fingerprint
    assert run.splits[0].fingerprint == first.splits[0].fingerprint
    assert lab.run("show", "toy", "--files").stdout == "labels.txt\n"
    lab.run("accept", "toy", "--reason", "swapped")
    assert lab.gate().fingerprint == run.fingerprint
    assert lab.audit().findings == ()
    write(labels, "cat dog")
    write(data / "convert.log", "done")
    assert lab.audit().fingerprint == first.fingerprint


@pytest.mark.parametrize("depth", ["stat", "scan"])
def test_a_new_supporting_file_warns_once_and_is_guarded_from_then_on(lab, data, labels, depth):
    lab.audit()
    notes = write(data / "notes.txt", "blurred")
    assert (gate := lab.gate()).go
    assert "notes.txt" in gate.reason
    assert warnings(run := lab.audit(depth)) == ["file_unexpected"]
    assert run.status == "passed"
    assert lab.audit(depth).findings == ()
    notes.unlink()
    assert not lab.gate().go
    assert files(lab.audit(depth), "file_missing") == ["notes.txt"]
    assert lab.sql("SELECT origin FROM baselines") == [("unreviewed",)]


def test_one_that_was_only_listed_may_still_have_been_growing(lab, data, labels):
    lab.audit()
    write(data / "notes.txt", "blu")
    lab.audit("stat")
    write(data / "notes.txt", "b")
    assert codes(lab.audit("stat")) == ["file_changed"]
    write(data / "notes.txt", "blurred")
    assert lab.audit().findings == ()
    write(data / "notes.txt", "sharper")
    assert codes(lab.audit()) == ["file_changed"]


def test_under_append_they_may_grow_but_not_vanish(lab, labels):
    lab.register(changes="append")
    lab.audit()
    write(labels, "cat dog eel")
    assert lab.gate().answer == "unknown"
    assert lab.audit().findings == ()
    labels.unlink()
    assert codes(lab.audit()) == ["file_missing"]


@pytest.mark.parametrize("entry", [{"ignore": "labels.txt"}, {"guard": []}])
def test_a_file_that_the_entry_takes_in_is_not_new_and_one_that_it_lets_go_is_not_lost(lab, labels, entry):
    lab.register(**entry)
    lab.audit()
    lab.register()
    assert lab.audit().findings == ()
    labels.unlink()
    assert codes(lab.audit()) == ["file_missing"]
    lab.register(**entry)
    assert lab.audit().findings == ()


@pytest.mark.parametrize("name", ["labels.txt", "train-a.jsonl"])
@pytest.mark.parametrize("harm", [None, "file_changed", "file_missing"])
def test_a_digest_holds_again_when_the_entry_takes_its_file_back(lab, data, name, harm):
    for number, each in enumerate(("labels.txt", "train-a.jsonl", "train-b.jsonl")):
        write(data / each, f"[{number}]\n")
    for entry in ({}, {"ignore": name}, {"ignore": [name, "*.bak"]}):
        lab.register(**entry)
        assert lab.audit().status == "passed"
    if harm == "file_changed":
        write(data / name, "[9]\n")
    elif harm:
        (data / name).unlink()
    lab.register()
    assert [(each.code, each.file) for each in lab.audit().findings] == ([(harm, name)] if harm else [])
    assert lab.gate().go == (harm is None)


@pytest.mark.parametrize(
    "entry", [{"format": "files"}, {"splits": {"a": {"files": "*0-of*"}, "b": {"files": "*[123]-of*"}}}]
)
def test_with_another_format_or_splits_digests_hold_and_counts_start_afresh(lab, data, labels, entry):
    lab.audit()
    lab.register(**entry)
    relabel(path := next(data.glob("*1-of*")))
    assert [(each.code, each.file) for each in lab.audit().findings if each.severity == "error"] == [
        ("file_changed", path.name)
    ]
    relabel(path)
    assert lab.audit().status == "passed"
    assert {split.expected_from for split in lab.audit().splits} == {"baseline"}


def test_an_edit_of_the_entry_does_not_let_a_new_shard_slip_in(lab, data, labels):
    lab.audit()
    lab.register(ignore="*.bak")
    write(data / "train-extra", framed(records(3)))
    assert "file_unexpected" in codes(lab.audit())


def test_records_that_take_the_place_of_the_baselines_are_a_change(lab, data):
    write(data / "train.csv", "a,b\n1,2\n")
    lab.register()
    lab.audit()
    shards(data)
    run = lab.audit()
    assert (run.format, found(run), files(run, "file_changed")) == ("tfrecord", {"train": 40}, ["train.csv"])
    assert codes(run) == ["file_changed", "file_unexpected", "size_mismatch"]


@pytest.mark.parametrize("changes", ["forbid", "append"])
def test_a_new_tfds_version_is_one_finding_until_it_is_accepted(lab, data, changes):
    old = tfds(data)
    lab.register(changes=changes)
    lab.audit()
    tfds(data, records(80), version="2.0.0")
    for depth in ("stat", "scan"):
        (finding,) = lab.audit(depth).findings
        assert finding.severity == "error"
        assert "2.0.0 is a new TFDS version" in finding.message
    lab.run("accept", "toy", "--reason", "more data")
    assert lab.audit().findings == ()
    next(old.glob("*train*")).unlink()
    assert codes(lab.audit()) == ["file_missing"]


def test_a_preparation_at_work_beside_the_version_is_not_adopted(lab, data):
    tfds(data)
    lab.register()
    lab.audit()
    partial = write(data / "incomplete.X7_2.0.0/toy-train.tfrecord-00000", "x")
    lab.audit()
    partial.unlink()
    assert lab.audit().status == "passed"


@pytest.fixture
def feed(lab, data):
    write(data / "day=1/a.tfrecord", framed(records(10)))
    lab.register(changes="append")
    lab.audit("pipeline")


@pytest.mark.usefixtures("feed")
@pytest.mark.parametrize("repair", ["rewrite", "rename", "remove"])
def test_a_partition_that_a_scan_took_and_the_pipeline_rejects_may_be_mended(lab, data, repair):
    bad = write(data / "day=2/a.tfrecord", framed(records(10, at3=b"\xff\xff")))
    assert [lab.audit(depth).status for depth in ("scan", "pipeline")] == ["passed", "failed"]
    bad.unlink()
    if repair != "remove":
        write(bad if repair == "rewrite" else bad.with_name("b.tfrecord"), framed(records(9)))
    assert [lab.audit(depth).findings for depth in ("stat", "scan", "pipeline")] == [()] * 3
    assert lab.status() == "passed"


@pytest.mark.usefixtures("feed")
def test_an_appended_file_may_be_replaced_until_it_has_passed_the_deepest_depth(lab, data):
    path = write(data / "day=2/a.tfrecord", framed(records(10)))
    lab.audit()
    write(path, framed(records(4)))
    assert lab.audit().findings == ()
    assert lab.audit("pipeline").findings == ()
    write(path, framed(records(5)))
    assert codes(lab.audit()) == ["file_changed"]


@pytest.mark.parametrize(("first", "entry"), [("pipeline", {"schedule": {"scan": "every 1d"}}), ("scan", {})])
def test_where_only_scans_are_scheduled_or_run_a_scan_is_enough(lab, data, first, entry):
    write(data / "part-0", framed(records(10)))
    lab.register(changes="append", **entry)
    lab.audit(first)
    path = write(data / "part-1", framed(records(10)))
    lab.audit()
    write(path, framed(records(11)))
    assert codes(lab.audit()) == ["file_changed"]


@pytest.mark.usefixtures("feed")
def test_a_writers_temporary_file_is_neither_audited_nor_adopted(lab, data):
    temporary = write(data / "day=1/b.tfrecord.tmp", framed(records(10))[:-9])
    assert lab.audit().findings == ()
    os.rename(write(temporary, framed(records(10))), temporary.with_suffix(""))
    assert found(run := lab.audit()) == {"train": 20}
    assert run.findings == ()


@pytest.mark.parametrize("order", [("pipeline", "scan", "stat"), ("scan", "pipeline", "stat")])
@pytest.mark.parametrize("kind", ["records", "images"])
def test_counts_of_different_depths_are_not_held_against_each_other(lab, data, order, kind):
    if kind == "records":
        shards(data, records(at3=b"\xff\xff"))
    else:
        image_folders(data)
        overwrite(data / "train/cat/1.jpg", 4, b"\0\2\xff\xda\0\2")
    lab.register(waive={"code": "record_undecodable", "reason": "known"})
    runs = [lab.audit(depth) for depth in order * 2]
    assert {run.status for run in runs} == {"passed"}
    assert sorted(run.splits[0].expected for run in runs[3:5]) == ([39, 40] if kind == "records" else [5, 6])


def test_labels_under_another_name_are_lost(lab, labels):
    lab.audit()
    labels.rename(labels.with_name("labels.old"))
    assert files(lab.audit(), "file_missing") == ["labels.txt"]


@pytest.mark.usefixtures("feed")
@pytest.mark.parametrize(("folder", "expected"), [("day=1", ["file_missing"]), ("day=2", [])])
def test_a_later_file_replaces_a_provisional_one_only_with_its_whole_partition(lab, data, folder, expected):
    earlier = write(data / folder / "b.tfrecord", framed(records(10)))
    lab.audit()
    earlier.unlink()
    write(data / folder / "c.tfrecord", framed(records(10)))
    assert codes(lab.audit()) == expected


def test_in_a_plain_tree_a_file_with_another_extension_is_lost(lab, labels):
    lab.register(format="files")
    lab.audit()
    labels.rename(labels.with_suffix(".txt.bak"))
    assert files(lab.audit(), "file_missing") == ["labels.txt"]


def test_a_guard_that_matches_nothing_is_reported(lab, labels):
    assert lab.check("stat", guard="*.txt").findings == ()
    assert "`label.txt`" in only(lab.check("stat", guard=["*.txt", "label.txt"]), "oddity").message


def test_accept_says_that_a_listing_cannot_be_accepted(lab, labels):
    lab.audit()
    write(labels, "cat dog eel")
    lab.audit("stat")
    assert "the failure stays" in lab.run("accept", "toy", "--reason", "eels").stdout
    assert lab.status() == "failed"
