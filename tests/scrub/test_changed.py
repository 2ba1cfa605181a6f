"""`audit --changed`: what it reads, and what it must not take on trust."""

import os
import shlex
import shutil
from datetime import datetime

import numpy as np
import pytest

from auditor.auditing import memory
from auditor.auditing.audit import Audit
from auditor.config.registry import load
from auditor.model.snapshot import Reference
from auditor.model.text import now
from auditor.model.vocabulary import Depth
from auditor.recording.runs import record_run
from auditor.store import tables
from tests.plugin_host.plugins import LINES, Site, audited
from tests.support import labelled, stores
from tests.support.damage import cut, flip, overwrite
from tests.support.executors import InProcess
from tests.support.lab import codes, files, files_read, found, levels, only
from tests.support.needs import without_privileges
from tests.support.servers import body
from tests.support.timelines import TEAM, incidents, mail_number, set_back
from tests.support.writers import FEATURES, framed, picture, records, shards, write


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


@pytest.mark.parametrize(
    ("edit", "read"),
    [
        ({"features": FEATURES}, 4),
        ({"splits": {"train": 40}}, 4),
        ({"path": "linked"}, 4),
        ({"batch_size": 7, "cycle": "30d", "timeout": "1h", "schedule": "every 1d"}, 0),
    ],
)
def test_results_are_void_under_other_expectations(lab, data, edit, read):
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


def test_a_changed_manifest_is_held_against_the_file(lab, data):
    write(data / "train.csv", "a,b\n1,2\n")
    write(lab.folder / "MD5SUMS", "e5ebd4c02cefbe7955977c67ada242b7  train.csv\n")
    lab.register(manifest="MD5SUMS")
    assert lab.audit().status == "passed"
    write(lab.folder / "MD5SUMS", f"{'0' * 32}  train.csv\n")
    assert codes(lab.audit(changed=True)) == ["file_changed"]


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


def test_one_new_image_among_thousands_costs_a_bucket_or_two(lab, data):
    image = picture()
    for at in range(1, 6000):
        write(data / f"{at:05d}.png", image)
    lab.register(changes="append")
    lab.audit()
    write(data / "00000.png", image)
    run = lab.audit(changed=True)
    assert found(run) == {"train": 6000}
    assert files_read(run) <= 2048


def _grow_zarr(data):
    import zarr

    zarr.open_group(str(data))["x"].append(stores.noise(4, 16))


@pytest.mark.parametrize(
    ("fill", "grow", "entry", "records"),
    [
        (stores.delta, lambda data: stores.delta(data, range(5, 9)), {}, 9),
        (stores.lance_table, lambda data: stores.lance_table(data, range(30, 35), "append"), {}, 35),
        (lambda data: stores.zarr_store(data, {"x": stores.noise(1100, 16)}, rows=1), _grow_zarr, {}, 1104),
        (
            lambda data: stores.zarr_store(data, {"x": stores.noise(2200, 16)}, rows=1),
            _grow_zarr,
            {"record": "file"},
            1,
        ),
    ],
    ids=["delta", "lance", "zarr", "zarr as one record"],
)
def test_an_append_to_a_store_leaves_its_old_parts_alone(lab, data, fill, grow, entry, records):
    fill(data)
    lab.register(changes="append", **entry)
    before = lab.audit()
    grow(data)
    run = lab.audit(changed=True)
    assert run.status == "passed"
    assert found(run) == {"train": records}
    assert run.oldest_read_at == before.finished_at
    assert run.fingerprint == lab.audit().fingerprint


def test_a_lance_table_whose_schema_alone_has_changed_is_read_again(lab, data):
    table = stores.lance_table(data, range(30), columns={"extra": range(30)})
    lab.register(changes="allow", features={"extra": "int"})
    assert lab.audit("pipeline").status == "passed"
    table.drop_columns(["extra"])
    assert codes(lab.audit("pipeline", changed=True)) == ["schema_mismatch"]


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
        monkeypatch.setattr(memory, "MAX_STORED_HASH_BYTES", 0)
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
        monkeypatch.setattr(memory, "MAX_STORED_HASH_BYTES", 0)
        lab.audit()
        path, kept = data / "test.tfrecord", shutil.copy(data / "test.tfrecord", lab.folder / "kept")
        cut(path, 99)
        lab.audit(changed=True)
        os.replace(kept, path)
        run = lab.audit(changed=True)
        assert run.status == "passed"
        assert files_read(run) == 1


class TestAge:
    @pytest.fixture(autouse=True)
    def read_long_ago(self, lab, data):
        shards(data)
        lab.register()
        lab.audit("pipeline")
        set_back(lab, tables.shard_results.c.read_at, days=10)

    def test_the_gate_holds_it_against_the_oldest_read(self, lab):
        lab.audit("pipeline", changed=True)
        assert "some files were last read 10 d ago" in lab.gate(max_age="7d").reason
        assert lab.gate(max_age="7d").answer == "unknown"
        assert lab.gate(max_age="11d").go
        assert lab.gate(max_age="7d", depth="stat").go

    def test_a_recent_scan_vouches_at_its_own_depth(self, lab):
        lab.audit("scan")
        lab.audit("pipeline", changed=True)
        assert lab.gate(max_age="7d").go
        assert "Another pass has read all of it since" in lab.gate(max_age="7d").reason
        assert not lab.gate(max_age="7d", depth="pipeline").go

    def test_an_alert_says_when_every_file_was_last_good(self, lab, data, mailbox):
        lab.register(notify=TEAM)
        passed = lab.audit("pipeline", changed=True)
        flip(next(data.iterdir()), 99)
        lab.run("audit", "toy", "--notify", code=1, SMTP_URL=mailbox.url)
        assert f"Last good: {passed.oldest_read_at:%Y-%m-%d %H:%M}" in body(mail_number(mailbox, 1))

    def test_a_moment_between_two_failures_with_a_pass_between_is_unknown(self, lab, data):
        flip(path := next(data.iterdir()), 99)
        lab.audit("scan")
        moment = now().isoformat()
        flip(path, 99)
        lab.audit("pipeline", changed=True)
        flip(path, 99)
        lab.audit("scan")
        assert lab.json("status", "toy", "--at", moment)["status"] == "unknown"

    def test_a_moment_is_vouched_for_once_every_file_has_been_read_since(self, lab):
        moment = now().isoformat()
        lab.audit("pipeline", changed=True)
        assert lab.json("status", "toy", "--at", moment)["status"] == "unknown"
        lab.audit("pipeline")
        assert lab.json("status", "toy", "--at", moment)["status"] == "passed"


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
