"""A run settles only what it checked."""

import json
import shlex
import shutil

import pytest

import auditor
from auditor.core.summary import recheck_command
from tests.support.damage import flip
from tests.support.lab import codes, only
from tests.support.needs import eventually, without_privileges
from tests.support.writers import framed, records, shards, write


def is_open(lab):
    return bool(lab.sql("SELECT id FROM incident_history WHERE resolved_at IS NULL AND kind = 'failure'"))


def private(lab, depth="scan", **entry):
    """An audit from another registry, under the same name."""
    registry = write(lab.folder / "private/registry.yaml", json.dumps({"datasets": {"toy": entry}}))
    return auditor.audit("toy", registry=registry, depth=depth, db=lab.location)


def test_a_leak_is_settled_only_by_comparing_the_splits(lab, data):
    shards(data, train := records())
    test = write(data / "test-0", framed([*records(5), train[0]]))
    lab.register(duplicates={"max_overlap": 0})
    alone = lab.json("audit", "toy", "--split", "test", "--depth", "scan")["runs"][0]
    assert "`max_overlap` was not checked" in alone["findings"][0]["message"]
    run = lab.audit()
    assert codes(run) == ["split_overlap"]
    assert "--split" not in recheck_command(run)
    lab.run("audit", "toy", "--split", "test", "--depth", "scan", code=1)
    assert is_open(lab)
    write(test, framed(records(5)))
    lab.run(*shlex.split(recheck_command(run))[1:])
    assert not is_open(lab)


@pytest.fixture
def failed(lab, data):
    """The dataset has failed, and a sound copy lies at `mirror`."""
    path = shards(data)[0]
    shutil.copytree(data, lab.folder / "mirror")
    lab.register()
    lab.audit()
    flip(path, 99)
    lab.audit()
    return path


def test_another_path_under_the_same_name_settles_nothing(lab, failed):
    run = private(lab, path="../mirror")
    assert run.status == "passed"
    assert "stays open" in only(run, "oddity").message
    assert is_open(lab)
    assert lab.status() == "failed"
    assert lab.gate().answer == "no-go"
    flip(failed, 99)
    lab.audit()
    assert not is_open(lab)
    assert lab.gate().answer == "go"


@pytest.mark.usefixtures("failed")
def test_after_a_move_accept_closes_the_old_paths_failure(lab):
    lab.register(path="mirror")
    advice = only(lab.audit(), "oddity").message.split("`")[1]
    assert is_open(lab)
    lab.run(*shlex.split(advice)[1:])
    assert not is_open(lab)
    assert lab.status() == "passed"
    assert lab.gate().answer == "go"


@pytest.mark.usefixtures("failed")
def test_a_daemons_registry_says_where_the_dataset_is(lab, data):
    lab.register(schedule={"scan": "every 1d"})
    lab.serve()
    eventually(lambda: lab.finished(started_by="schedule"))
    assert "does not change its status" in only(private(lab, path="../mirror"), "oddity").message
    assert is_open(lab)
    assert lab.gate().answer == "no-go"
    lab.register(path="mirror", schedule={"scan": "every 1s"})
    eventually(lambda: not is_open(lab))


def test_laxer_expectations_settle_a_failure_only_as_an_edit_of_the_entry(lab, data):
    shards(data)
    lab.register(splits={"train": 41})
    lab.audit()
    assert private(lab, path=str(data)).status == "passed"
    assert is_open(lab)
    lab.register(splits={"train": 40})
    lab.audit()
    assert not is_open(lab)


def test_a_file_that_could_not_be_read_is_not_mended_by_a_waiver(lab, failed):
    lab.register(changes="allow", waive={"code": "unreadable", "reason": "flaky"})
    failed.chmod(0)
    lab.run("audit", "toy", "--depth", "scan", prefix=without_privileges())
    assert is_open(lab)


@pytest.mark.parametrize(
    "edit",
    [{"format": "tfrecord"}, {"ignore": "*3-of*"}, {"changes": "allow"}, {"quoting": False}],
    ids=lambda edit: next(iter(edit)),
)
def test_the_gate_asks_again_once_the_entry_means_something_else(lab, data, edit):
    flip(shards(data)[0], 99)
    lab.register(format="files")
    lab.audit()
    assert lab.gate().go
    lab.register(**{"format": "files"} | edit)
    assert lab.gate().answer == "unknown"


def test_stating_the_detected_format_changes_nothing(lab, data):
    shards(data)
    lab.register()
    lab.audit()
    lab.register(format="tfrecord", timeout="1m", schedule="never")
    assert lab.gate().go


@pytest.mark.parametrize(("size", "status"), [(1000, "failed"), (101, "passed"), (100, "passed"), (99, "failed")])
def test_a_waived_line_excuses_one_record(lab, data, size, status):
    write(data / "train.jsonl", "{}\n" * 100 + "[" * 101 + "]" * 101 + "\n")
    lab.register(splits={"train": size}, waive={"code": "limit_exceeded", "reason": "one deep line"})
    assert lab.audit().status == status
    assert bool(lab.sql("SELECT id FROM baselines")) == (status == "passed")


def test_a_waived_file_leaves_the_size_unconfirmed(lab, data):
    shards(data)[0].chmod(0)
    lab.register(splits={"train": 1000}, waive={"code": "unreadable", "reason": "locked"})
    run = lab.json("audit", "toy", "--depth", "scan", code=3, prefix=without_privileges())["runs"][0]
    assert "Expected 1000, found 30" in run["findings"][0]["message"]


def test_a_look_at_another_path_does_not_move_the_baseline(lab, data):
    shards(data)
    write(shutil.copytree(data, lab.folder / "mirror") / "notes.txt", "only here")
    lab.register()
    lab.audit()
    private(lab, path="../mirror")
    assert lab.audit().findings == ()


def test_restored_labels_queue_the_deep_run_that_settles_their_loss(lab, data):
    shards(data)
    labels = write(data / "labels.txt", "cat")
    lab.register(schedule={"stat": "every 1s"})
    lab.audit()
    labels.unlink()
    lab.audit()
    write(labels, "cat")
    lab.serve()
    eventually(lambda: not is_open(lab))


def test_a_look_under_another_registry_adopts_no_file(lab, data):
    write(data / "a.jsonl", "[1]\n")
    lab.register()
    lab.audit()
    write(data / "b.jsonl", "[2]\n")
    assert private(lab, path=str(data), changes="append").status == "passed"
    assert "file_unexpected" in codes(lab.audit())


@pytest.mark.parametrize(("entry", "words"), [({}, "failed since"), ({"format": "files"}, "has read other bytes")])
def test_the_gate_heeds_damage_that_an_audit_of_the_bare_path_found_since(lab, data, entry, words):
    shard = shards(data)[1]
    lab.register(ignore_ctime=True, **entry)
    lab.audit()
    flip(shard, 40)
    assert lab.gate().go
    lab.audit(name=data)
    assert (lab.gate().answer, words in lab.gate().reason) == ("unknown", True)


def test_damage_that_the_entry_waives_does_not_stop_the_gate_when_a_bare_path_shows_it(lab, data):
    write(data / "a.jsonl", "[1]\njunk\n[2]\n")
    lab.register(waive={"code": "record_undecodable", "reason": "known"})
    assert lab.audit().status == "passed"
    assert lab.audit(name=data).status == "failed"
    assert lab.gate().go
