"""Other bytes under a file's old size and time are never taken for an edit."""

import os
import shutil

import pytest

from tests.app.web.visiting import BEARER, TOKEN, send, signed_in, words
from tests.support.damage import relabel
from tests.support.lab import codes, files_read
from tests.support.needs import eventually
from tests.support.writers import framed, records, shards, write

ROTTEN, NEW = "train-00001-of-00004", "train-new"


@pytest.fixture
def both(lab, data):
    """One shard was added, and another has rotted."""
    write(data / ROTTEN, framed(records(5)))
    lab.register(format="tfrecord", schedule="never", splits={"train": {"files": "train-*", "min_size": 1}})
    for at in (0, 2, 3):
        write(data / f"train-0000{at}-of-00004", framed(records(5)))
    lab.audit()
    relabel(data / ROTTEN)
    write(data / NEW, framed(records(5)))
    return lab.audit()


def test_accept_takes_rot_only_where_it_is_named(lab, both):
    assert codes(both) == ["file_changed", "file_unexpected"]
    assert "accept" not in str(both.findings)
    assert {each["file"]: each["silent"] for each in lab.json("diff", "toy")["files"]} == {ROTTEN: True, NEW: False}
    assert ["silent" in line for line in lab.run("diff", "toy").stdout.split("\n") if "train-" in line].count(True) == 1
    for more in ((), ("--include", NEW)):
        assert ROTTEN in lab.run("accept", "toy", "--reason", "one more", *more, code=1).stderr
    assert lab.gate().answer == "no-go"
    lab.run("accept", "toy", "--reason", "relabelled in place", "--include", "train-0*")
    assert lab.gate().go


def test_once_it_is_restored_the_rest_can_be_accepted(lab, data, both):
    relabel(data / ROTTEN)
    assert "auditor accept" in lab.audit().findings[0].message
    lab.run("accept", "toy", "--reason", "one more")


def test_the_review_marks_it_and_the_api_refuses_it(lab, both):
    web = signed_in(lab.serve("--no-audits", TOKEN=TOKEN).client)
    page = web.get("/review/toy?site=local")
    assert "silent corruption" in words(page)
    assert send(web, page, "/actions/accept", reason="one more").status_code == 409
    request = {"reason": "one more", "run_id": both.id}
    refused = web.post("/api/v1/datasets/toy/accept", json=request, headers=BEARER)
    assert (refused.status_code, ROTTEN in refused.text, "--include" in refused.text) == (409, True, False)
    assert web.post("/api/v1/datasets/toy/accept", json=request | {"include": [ROTTEN]}, headers=BEARER).is_success
    assert lab.json("diff", "toy")["files"] == []


def copy_over(path):
    """As `cp -p` does from a file of equal size and time."""
    shutil.copy2(path, other := path.parent.with_name("other"))
    relabel(other)
    shutil.copy2(other, path)


def test_a_file_that_was_copied_over_is_due(lab, data):
    path = shards(data)[0]
    lab.register()
    lab.audit()
    copy_over(path)
    assert (lab.gate().answer, path.name in lab.gate().reason) == ("unknown", True)
    assert lab.audit("stat").findings == ()
    run = lab.audit(changed=True)
    assert (codes(run), files_read(run)) == (["file_changed"], 1)


def test_a_new_mode_is_no_finding_and_costs_one_read(lab, data):
    path = shards(data)[0]
    lab.register()
    lab.audit()
    path.chmod(0)
    assert lab.gate().answer == "unknown"
    path.chmod(0o600)
    run = lab.audit(changed=True)
    assert (run.findings, files_read(run), lab.gate().go) == ((), 1, True)
    assert files_read(lab.audit(changed=True)) == 0


def test_the_daemon_reads_it_after_its_next_listing(lab, data):
    path = shards(data)[0]
    lab.register(schedule={"stat": "every 1s", "scan": "0 0 1 1 *"})
    lab.audit()
    lab.serve()
    lab.more_runs(1, depth="stat")
    copy_over(path)
    eventually(lambda: lab.gate().answer == "no-go")


def test_ignore_ctime_is_for_mounts_where_it_means_nothing(lab, data):
    path = shards(data)[0]
    lab.register()
    lab.audit()
    lab.register(ignore_ctime=True)
    os.chmod(path, 0o600)
    assert lab.gate().go
    lab.audit(changed=True)
    os.chmod(path, 0o644)
    assert files_read(lab.audit(changed=True)) == 0
