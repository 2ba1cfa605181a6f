"""`audit --changed`: what it reads, and what it must not take on trust."""

import shlex
from datetime import datetime

import pytest

from auditor.app.config.registry import load
from auditor.core.snapshot import Reference
from auditor.core.vocabulary import Depth
from auditor.history.database import tables
from auditor.history.runs import record_run
from auditor.run.audit import Audit
from tests.layouts.plugins.plugins import LINES, Site, audited
from tests.support import labelled
from tests.support.damage import flip, overwrite
from tests.support.executors import InProcess
from tests.support.lab import codes, files, files_read, found, levels
from tests.support.needs import without_privileges
from tests.support.timelines import incidents, set_back
from tests.support.writers import FEATURES, framed, records, shards, write


def test_it_reads_what_is_new_or_differs_and_counts_the_whole_split(any_lab):
    lab, paths = any_lab, shards(any_lab.data, prefix="train.tfrecord")
    lab.register(changes="append", features=FEATURES)
    first = lab.audit("pipeline", changed=True)
    assert levels(first) == {"decoded": 4}
    assert first.oldest_read_at == first.finished_at
    paths[1].touch()
    write(lab.data / "train-more.tfrecord", framed(records(5)))
    run = lab.audit("pipeline", changed=True)
    assert levels(run) == {"decoded": 2, "listed": 3}
    assert found(run) == {"train": 45}
    assert run.oldest_read_at == first.finished_at
    shown = lab.json("show", run.id)
    assert datetime.fromisoformat(shown["oldest_read_at"]) == first.finished_at
    assert shown["splits"][0]["profile"] == run.splits[0].profile
    assert "What was not due counts as it was last read" in lab.run("show", run.id).stdout
    assert lab.audit("stat", changed=True).oldest_read_at is None


def test_the_printed_command_reads_the_mended_file_alone_and_closes_the_incident(any_lab):
    lab, paths = any_lab, shards(any_lab.data)
    shards(lab.data, prefix="test")
    lab.register()
    lab.audit()
    flip(paths[2], 99)
    recheck = lab.run("audit", "toy", "--depth", "scan", code=1).stdout.split("Once it is mended: auditor ")[1]
    assert lab.json(*shlex.split(recheck), code=1)["runs"][0]["coverage"]["listed"]["files"] == 7
    flip(paths[2], 99)  # its size and time never changed
    assert lab.json(*shlex.split(recheck))["runs"][0]["coverage"]["listed"]["files"] == 7
    assert incidents(lab) == [("toy", "resolved")]


@pytest.mark.parametrize(("finder", "later"), [("scan", "pipeline"), ("pipeline", "scan")])
def test_damage_that_one_depth_found_is_not_passed_at_the_other(lab, data, finder, later):
    paths = shards(data)
    lab.register(changes="allow")
    lab.audit(later)
    flip(paths[0], 99)
    lab.audit(finder)
    assert files(lab.audit(later, changed=True), "file_corrupt") == [paths[0].name]


def test_other_bytes_that_one_depth_saw_without_a_finding_are_read_at_the_other(lab, data):
    path = write(data / "train.csv", "a,b\n1,2\n3,4\n")
    lab.register(changes="allow")
    lab.audit("pipeline")
    overwrite(path, 4, b"9")
    assert lab.audit("scan").fingerprint == lab.audit("pipeline", changed=True).fingerprint


def test_a_long_run_does_not_store_what_it_read_before_another_saw_other_bytes(lab, data):
    path = write(data / "train.csv", "a,b\n1,2\n3,4\n")
    lab.register(changes="allow")
    spec = load(lab.registry)["toy"]
    long_run = Audit(spec, Depth.SCAN, InProcess(), is_recorded=True).run()
    overwrite(path, 4, b"9")
    meanwhile = lab.audit()
    with lab.database.write() as connection:
        record_run(connection, spec, long_run, Reference())
    assert lab.audit(changed=True).fingerprint == meanwhile.fingerprint


def test_a_file_that_was_lost_is_read_when_it_returns_under_its_old_time(lab, data):
    path = shards(data)[0]
    lab.register()
    lab.audit()
    aside = path.rename(lab.folder / "aside")
    assert lab.audit("stat").status == "failed"
    flip(aside, 99)
    aside.rename(path)
    assert lab.audit("stat").status == "passed"
    assert "file_corrupt" in codes(lab.audit(changed=True))


def test_damage_found_under_the_bare_path_is_not_passed_under_the_name(lab, data):
    paths = shards(data)
    lab.register()
    lab.audit()
    flip(paths[0], 99)
    lab.audit(name=data)
    assert "file_corrupt" in codes(lab.audit(changed=True))


def test_other_bytes_that_another_entry_of_the_path_found_are_read_once(lab, data):
    path = write(data / "train.csv", "a,b\n1,2\n3,4\n")
    lab.register_all({"toy": {"changes": "allow"}, "strict": {}})
    lab.audit()
    lab.audit(name="strict")
    overwrite(path, 4, b"9")
    theirs = lab.audit(name="strict")
    assert "has read other bytes in train.csv" in lab.gate().reason
    assert lab.audit(changed=True).fingerprint == theirs.fingerprint
    assert lab.gate().go
    assert files_read(lab.audit(changed=True)) == 0


def test_the_command_that_an_unrecorded_run_prints_finds_the_damage_again(lab, data):
    paths = shards(data)
    lab.register()
    lab.audit()
    flip(paths[0], 99)
    recheck = lab.run("audit", "toy", "--depth", "scan", "--no-record", code=1).stdout.split("mended: auditor ")[1]
    assert "file_corrupt" in lab.run(*shlex.split(recheck), code=1).stdout


@pytest.mark.parametrize("command", [("audit", "toy", "--depth", "scan"), ("show", "toy")], ids=lambda each: each[0])
def test_the_printed_command_names_the_same_registry_and_database(lab, data, command):
    flip(path := shards(data)[0], 99)
    lab.register()
    lab.audit()
    elsewhere = {"DB": lab.folder / "other.db", "REGISTRY": lab.folder / "other.yaml"}
    printed = lab.run(*command, "--registry", lab.registry, "--db", lab.location, code=None, **elsewhere).stdout
    flip(path, 99)
    lab.run(*shlex.split(printed.split("mended: auditor ")[1]), **elsewhere)
    assert lab.status() == "passed"


def test_a_file_that_could_not_be_read_is_tried_until_it_can(lab, data):
    path = shards(data)[0]
    lab.register()
    lab.audit("pipeline")
    path.chmod(0)
    for depth, more in (("scan", ()), ("pipeline", ("--changed",))):
        lab.run("audit", "toy", "--depth", depth, *more, prefix=without_privileges() or ["env"], code=3)
    path.chmod(0o644)
    assert levels(lab.audit("pipeline", changed=True)) == {"decoded": 1, "listed": 3}
    assert lab.status() == "passed"


@pytest.mark.parametrize(
    ("edit", "read"),
    [
        ({"features": FEATURES}, 4),
        ({"splits": {"train": 40}, "changes": "append", "fail_on": "oddity"}, 0),
        ({"path": "linked"}, 4),
        ({"batch_size": 7, "cycle": "30d", "timeout": "1h", "schedule": "every 1d"}, 0),
    ],
)
def test_results_are_void_if_the_entry_reads_otherwise(lab, data, edit, read):
    shards(data)
    (lab.folder / "linked").symlink_to(data)
    lab.register()
    lab.audit()
    lab.register(**edit)
    assert files_read(lab.audit(changed=True)) == read


@pytest.mark.usefixtures("cold_start")
def test_results_are_void_under_another_version_of_the_reader(lab, data, monkeypatch):
    site = Site(lab.folder / "site")
    monkeypatch.setenv("PYTHONPATH", str(site.folder))
    site.add("lines", LINES)
    write(data / "train.lines", "a\nb\n")
    lab.register()
    assert [audited(lab, "--changed")["coverage"]["listed"]["files"] for _ in range(2)] == [0, 1]
    site.add("lines", LINES.replace("in file", "in list(file)[1:]"))
    assert audited(lab, "--changed")["splits"][0]["found"] == 1
    labelled.replace_in(next(site.folder.glob("*/METADATA")), "1.0", "1.1")
    assert audited(lab, "--changed")["coverage"]["listed"]["files"] == 0


def test_a_waived_fault_is_not_read_again_and_keeps_its_note(lab, data):
    shards(data)
    waiver = {"code": "value_out_of_range", "reason": "known"}
    lab.register(features={"label": {"type": "int", "max": 8}}, waive=[waiver])
    first, again = (lab.audit("pipeline", changed=True) for _ in range(2))
    assert files_read(again) == 0
    assert again.findings == first.findings != ()


def test_a_result_that_is_dated_in_the_future_is_read_again(lab, data):
    shards(data)
    lab.register()
    lab.audit()
    set_back(lab, tables.shard_results.c.read_at, days=-30)
    assert files_read(lab.audit(changed=True)) == 4


def test_without_recording_it_uses_what_is_stored_and_stores_nothing(lab, data):
    paths = shards(data)
    lab.register()
    lab.audit()
    paths[0].touch()
    for _ in range(2):
        assert audited(lab, "--changed", "--no-record")["coverage"]["listed"]["files"] == 3


def test_results_of_files_that_are_gone_go_too(any_lab):
    lab = any_lab
    lab.register(changes="allow")
    for _ in range(3):
        shards(lab.data)
        lab.audit("scan", changed=True)
    assert lab.sql("SELECT count(*) FROM shard_results") == [(4,)]


def test_a_pruned_history_keeps_what_the_latest_run_shares_with_older_ones(any_lab):
    lab = any_lab
    shards(lab.data)
    lab.register(changes="allow")
    lab.audit("pipeline")
    run = lab.audit("pipeline", changed=True)
    lab.run("db", "prune", "--older-than", "1ms")
    assert lab.json("show", run.id)["splits"][0]["profile"] == run.splits[0].profile
    assert files_read(lab.audit("pipeline", changed=True)) == 0


def printed_command(lab, *words):
    return shlex.split(lab.run("audit", "toy", *words, code=1).stdout.rpartition(": auditor ")[2])


def test_the_printed_command_opens_the_gate_and_reads_no_other_split(lab, data):
    path = shards(data)[0]
    shards(data, records(8), prefix="test")
    lab.register()
    lab.audit()
    flip(path, 99)
    command = printed_command(lab, "--depth", "scan")
    flip(path, 99)
    assert "1 file parsed" in lab.run(*command).stdout
    assert lab.gate().go


def test_a_failed_scan_names_the_deeper_failure_that_is_open_too(lab, data):
    path = shards(data)[0]
    lab.register()
    lab.audit("pipeline")
    flip(path, 99)
    lab.audit("pipeline")
    command = printed_command(lab, "--depth", "scan")
    flip(path, 99)
    lab.run(*command)
    assert incidents(lab) == [("toy", "resolved")]
