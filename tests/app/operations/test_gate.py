import os
from hashlib import md5

import pytest

from auditor.core.text import now
from tests.support.damage import flip, keep_records, relabel
from tests.support.needs import without_privileges
from tests.support.writers import shards, write


@pytest.fixture
def paths(lab, data):
    lab.register()
    return shards(data)


def test_nothing_stored_is_unknown_and_creates_nothing(lab, paths):
    lab.run("gate", "toy", code=3)
    assert not list(lab.folder.glob("audits.db*"))


def test_go_needs_depth_and_youth(lab, paths):
    lab.audit("stat")
    assert lab.gate().answer == "unknown"
    assert lab.gate(depth="stat").answer == "go"
    run = lab.audit()
    verdict = lab.gate(max_age="1h")
    assert verdict.go
    assert verdict.run_id == run.id
    assert verdict.fingerprint == run.fingerprint
    assert [lab.gate(depth="pipeline").go, lab.gate(max_age=0.001).go] == [False, False]
    assert f"run {run.id}, fingerprint {run.fingerprint}" in lab.run("gate", "toy").stdout
    assert len(lab.finished()) == 2


@pytest.mark.parametrize(
    "change", [os.utime, os.unlink, lambda path: write(path.with_name("train-extra"), path.read_bytes())]
)
def test_any_change_since_the_pass_is_unknown(lab, paths, change):
    lab.audit()
    change(paths[1])
    assert "Changed since" in lab.run("gate", "toy", code=3).stdout


@pytest.mark.parametrize("change", ["size", "waiver", "listed file", "dangling link"])
def test_a_pass_does_not_outlive_what_it_rested_on(lab, data, paths, change):
    listed = write(data / "labels.txt", "cat")
    write(
        data / "MD5SUMS", "".join(f"{md5(path.read_bytes()).hexdigest()}  {path.name}\n" for path in (listed, *paths))
    )
    entry = {
        "manifest": "MD5SUMS",
        "splits": {"train": {"files": "train-*"}},
        "waive": {"code": "oddity", "reason": "x"},
    }
    lab.register(**entry)
    lab.audit()
    lab.register(**entry, batch_size=3, notify="team@example.org")
    assert lab.gate().go
    {
        "size": lambda: lab.register(**entry | {"splits": {"train": {"files": "train-*", "size": 99}}}),
        "waiver": lambda: lab.register(**entry | {"waive": entry["waive"] | {"until": "2020-01-01"}}),
        "listed file": lambda: write(listed, "dogs"),
        "dangling link": lambda: (data / "train-x").symlink_to("nowhere"),
    }[change]()
    assert lab.gate().answer == "unknown"


def test_a_factory_is_gated_on_the_files_under_its_path(lab, paths):
    write(lab.folder / "feed.py", "import tensorflow as tf\ndef make(): return tf.data.Dataset.range(3)")
    lab.register(factory="feed.py:make")
    lab.audit("scan")
    assert not lab.gate().go
    lab.audit("pipeline")
    assert lab.gate().go
    paths[0].unlink()
    assert not lab.gate().go


def test_an_open_failure_is_no_go_whatever_passed_since(lab, paths):
    lab.register(features={"label": {"type": "int", "max": 3}})
    assert [lab.audit(depth).status for depth in ("pipeline", "scan")] == ["failed", "passed"]
    lab.run("gate", "toy", code=1)


def test_a_dropped_mount_is_unknown(lab, data, paths):
    lab.audit()
    data.rename(lab.folder / "away")
    assert lab.gate().answer == "unknown"
    assert "unavailable" in lab.gate().reason


def test_read_access_is_enough(lab, paths):
    (shelf := lab.folder / "shelf").mkdir()
    lab.run("audit", "toy", "--depth", "scan", DB=shelf / "a.db")
    (shelf / "a.db").chmod(0o444)
    shelf.chmod(0o555)
    assert lab.json("gate", "toy", prefix=without_privileges(), DB=shelf / "a.db")["go"]
    shelf.chmod(0o755)


@pytest.mark.slow
def test_12_callers_at_once(any_lab):
    shards(any_lab.data)
    any_lab.register()
    run = any_lab.audit()
    answers = any_lab.at_once(12, "gate", "toy")
    assert {(each["go"], each["run_id"]) for each in answers} == {(True, run.id)}


def test_was_the_data_fine_then(any_lab):
    lab, moments = any_lab, [now()]
    path = shards(lab.data)[0]
    lab.register(changes="allow")
    for step in (None, None, relabel, lambda each: flip(each, 99), None):
        if step:
            step(path)
        lab.audit()
        moments.append(now())
    answers = [lab.json("status", "toy", "--at", moment.isoformat()) for moment in moments]
    assert [each["status"] for each in answers] == ["unknown", "passed", "unknown", "unknown", "failed", "unknown"]
    assert [(each["before"]["id"], each["after"]["id"], each["same_fingerprint"]) for each in answers[1:3]] == [
        (1, 2, True),
        (2, 3, False),
    ]


def test_a_planned_update(any_lab, mailbox):
    lab = any_lab
    paths = shards(lab.data)
    lab.register(notify="team@example.org")
    lab.audit("pipeline")
    lab.run("pause", "toy", "--for", "6h", "--reason", "dropping a class")
    keep_records(paths[0], 9)
    assert lab.audit("pipeline").status == "failed"
    lab.run("audit", "toy", "--depth", "stat", "--notify", code=1, SMTP_URL=mailbox.url)
    assert lab.status() == "paused"
    assert lab.gate().answer == "no-go"
    difference = lab.run("diff", "toy").stdout
    assert all(
        line in difference for line in ("train: 40 -> 39 records", "label 9: 4 -> 3", f"changed  {paths[0].name}")
    )
    accepted = lab.json("accept", "toy", "--reason", "one was mislabelled")["baseline"]
    assert accepted["reason"] == "one was mislabelled"
    assert accepted["accepted_by"]
    assert accepted["created_at"]
    assert lab.audit("pipeline").findings == ()
    lab.run("unpause", "toy")
    lab.run("audit", "toy", "--depth", "stat", "--notify", SMTP_URL=mailbox.url)
    assert lab.status() == "passed"
    assert lab.gate().go
    assert mailbox.mails == []
