"""Hugging Face's caches, and what img2dataset leaves."""

import json
import os
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.damage import flip, overwrite
from tests.support.lab import codes, files, found, levels, only, warnings
from tests.support.labelled import put
from tests.support.stores import build, downloaded, git_hash, img2dataset, parquet, snapshot
from tests.support.writers import picture, tar, write

TABLE = b"id,text\n1,one\n2,two\n"
FILES = {"train.csv": TABLE, "test.csv": b"id,text\n3,three\n", "README.md": b"Some notes."}
REVISION = f"snapshots/{'a' * 40}"


@pytest.mark.parametrize(
    "entry", [{}, {"path": f"data/{REVISION}"}, {"format": "files"}, {"splits": {"train": {"files": "train.csv"}}}]
)
def test_a_first_audit_holds_each_byte_against_its_blobs_name(lab, data, entry):
    blobs = snapshot(data, FILES)
    assert lab.check("scan", **entry).status == "passed"
    overwrite(blobs["train.csv"], 10, b"O")
    assert any(each.endswith("train.csv") for each in files(lab.check("scan", **entry), "file_changed"))


def test_a_card_is_held_against_gits_hash(lab, data):
    flip(snapshot(data, FILES)["README.md"], 3)
    assert "git-sha1" in only(lab.check("scan"), "file_changed").message


def test_a_copy_without_links_is_held_against_the_repositorys_listing(lab, data):
    snapshot(lab.folder / "cache", FILES)
    shutil.copytree(lab.folder / "cache", data, dirs_exist_ok=True)
    listed = {name: {"size": len(content), "blob_id": git_hash(content)} for name, content in FILES.items()}
    write(data / f"trees/{'a' * 40}.json", json.dumps({"files": listed}))
    assert lab.check("scan").findings == ()
    overwrite(data / REVISION / "train.csv", 10, b"O")
    assert files(lab.check("scan"), "file_changed") == ["train.csv"]


def test_only_the_snapshot_that_main_names_counts_and_a_baseline_follows_it(lab, data):
    snapshot(data, FILES)
    lab.register()
    lab.audit()
    snapshot(data, FILES, "b" * 40)
    run = lab.audit()
    assert (run.findings, found(run)) == ((), {"train": 2, "test": 1})
    assert levels(run) == {"parsed": 3, "ignored": 7}
    snapshot(data, FILES | {"train.csv": TABLE.replace(b"one", b"uno")}, "0" * 40)
    assert files(lab.audit(), "file_changed") == ["train.csv"]


def test_a_lost_blob_or_snapshot_is_missing_and_an_unfinished_blob_is_harmless(lab, data):
    blobs = snapshot(data, FILES)
    write(data / f"blobs/{'0' * 64}.incomplete", b"half")
    assert lab.check("scan").findings == ()
    blobs["test.csv"].unlink()
    assert files(lab.check("stat"), "file_missing") == ["test.csv"]
    write(data / "refs/main", "c" * 40)
    assert files(lab.check("stat"), "file_missing") == [f"snapshots/{'c' * 40}"]


def test_what_is_meant_must_be_clear(lab, data):
    for revision in "ab":
        snapshot(data / "datasets--a--b", FILES, revision * 40)
    assert "datasets--a--b" in only(lab.check("stat"), "ambiguous").message
    (data / "datasets--a--b/refs/main").unlink()
    assert REVISION in only(lab.check("stat", path="data/datasets--a--b"), "ambiguous").message


def test_a_config_that_nobody_fetched_is_no_loss_but_a_split_of_a_fetched_one_is(lab, data):
    configs = [
        {"config_name": name, "data_files": [{"split": each, "path": f"{name}/{each}*"} for each in ("train", "test")]}
        for name in ("en", "fr")
    ]
    card = f"---\nconfigs: {json.dumps(configs)}\n---\n".encode()
    snapshot(data, {"README.md": card, "en/train.csv": TABLE, "en/test.csv": TABLE})
    run = lab.check("scan")
    assert (run.status, found(run)) == ("passed", {"en/train": 2, "en/test": 2})
    assert "fr/train" in only(run, "oddity").message
    (data / REVISION / "en/test.csv").unlink()
    assert codes(lab.check("scan")) == ["split_missing"]


def test_an_entry_that_names_files_from_the_caches_own_folder_still_does(lab, data):
    snapshot(data, FILES)
    assert found(lab.check("scan", splits={"train": {"files": "snapshots/*/train.csv"}})) == {"train": 2}


def test_a_downloads_record_holds_until_the_file_is_written_again(lab, data):
    downloaded(data, FILES)
    overwrite(data / "train.csv", 10, b"O")
    assert files(lab.check("scan"), "file_changed") == ["train.csv"]
    os.utime(data / "train.csv", (0, (data / "train.csv").stat().st_mtime + 5))
    assert lab.check("scan").findings == ()


@pytest.mark.parametrize("path", ["data/en", "data/en/train.csv"])
def test_a_part_of_a_download_is_held_to_its_records_too(lab, data, path):
    downloaded(data, {"en/train.csv": TABLE})
    assert lab.check("scan", path=path).findings == ()
    overwrite(data / "en/train.csv", 10, b"O")
    assert files(lab.check("scan", path=path), "file_changed") == ["train.csv"]


def test_a_downloaded_table_may_not_vanish_but_an_archive_may(lab, data):
    downloaded(data, FILES | {"source.zip": b"PK"})
    (data / "source.zip").unlink()
    run = lab.check("scan")
    assert (run.status, warnings(run)) == ("passed", ["file_missing"])
    (data / "test.csv").unlink()
    assert codes(lab.check("scan")) == ["file_missing"]


def test_records_of_a_download_leave_a_stored_pass_valid(lab, data):
    downloaded(data, FILES)
    (data / ".cache").rename(lab.folder / "records")
    lab.register()
    lab.audit()
    (lab.folder / "records").rename(data / ".cache")
    assert lab.gate(depth="scan").go
    assert lab.audit().findings == ()


def test_a_build_is_held_against_its_info(lab, data):
    home = build(data, {"train": [3, 4], "unsupervised": [2]})
    write(home / "cache-0123456789abcdef.arrow", b"of a map")
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"train": 7, "unsupervised": 2})
    shutil.copy(home / "my-notes-unsupervised.arrow", home / "my-notes-train-00001-of-00002.arrow")
    assert codes(lab.check("scan")) == ["shard_size_mismatch", "size_mismatch"]
    (home / "my-notes-unsupervised.arrow").unlink()
    assert only(lab.check("stat"), "file_missing").split == "unsupervised"
    (home / "dataset_info.json").unlink()
    assert only(lab.check("stat"), "file_missing").file.endswith("dataset_info.json")


def test_of_several_builds_the_newest_of_each_config_counts_and_all_are_checked(lab, data):
    older = build(data, {"train": [3]})
    build(data, {"train": [5]}, f"default/1.0.0/{'1' * 40}")
    build(data, {"train": [2]}, f"fr/0.0.0/{'2' * 40}")
    run = lab.check("scan")
    assert (run.status, found(run)) == ("passed", {"train": 5, "fr/train": 2})
    write(older / "my-notes-train.arrow", b"")
    assert codes(lab.check("scan")) == ["file_empty"]


WITHOUT_HASH = "generator/default-0123456789abcdef/0.0.0"


@pytest.mark.parametrize("level", range(4))
def test_what_from_generator_built_is_read_from_any_level(lab, data, level):
    home = build(data, {"validation": [3, 4]}, WITHOUT_HASH)
    path = "/".join(["data", *WITHOUT_HASH.split("/")[:level]])
    run = lab.check("scan", path=path)
    assert (run.format, run.findings, found(run)) == ("arrow", (), {"validation": 7})
    info = (home / "dataset_info.json").rename(lab.folder / "info")
    assert only(lab.check("stat", path=path), "file_missing").file.endswith("dataset_info.json")
    info.rename(home / "dataset_info.json")
    for shard in home.glob("*.arrow"):
        shard.unlink()
    assert len(files(lab.check("stat", path=path), "file_missing")) == 2


def test_discovery_gives_each_config_an_entry_with_or_without_a_hash(lab, data):
    configs = ["csv/default-0123456789abcdef", "generator/default-fingerprint=a", "imdb/plain_text"]
    for config, rest in zip(configs, ["0.0.0", "0.0.0", f"0.0.0/{'e' * 40}"], strict=True):
        build(data, {"train": [3]}, f"{config}/{rest}")
    entries = lab.json("discover", "data")["datasets"]
    assert [(each["name"], each["format"]) for each in entries] == [(config, "arrow") for config in configs]


def test_a_build_does_not_hide_a_tfds_dataset_beside_it(lab, data):
    build(data, {"train": [3]}, WITHOUT_HASH)
    put(data / "mnist/1.0.0", {"dataset_info.json": "{}", "mnist-train.tfrecord-00000-of-00001": b"a"})
    assert "tfds" in only(lab.check("stat"), "ambiguous").message


def test_img2datasets_statistics_promise_each_tar_and_its_count(lab, data):
    img2dataset(data, 3)
    run = lab.check()
    assert (run.findings, run.splits[0].expected, found(run)) == ((), 18, {"train": 18})
    write(data / "00001.tar", tar([("a.png", picture()), ("a.txt", b"a")]))
    assert files(lab.check("scan"), "shard_size_mismatch") == ["00001.tar"]
    (data / "00002.tar").unlink()
    assert files(lab.check("stat"), "file_missing") == ["00002.tar"]


def test_a_tar_without_statistics_may_be_unfinished(lab, data):
    img2dataset(data)
    (data / "00001_stats.json").unlink()
    write(data / "00001.parquet", parquet(range(2)))
    assert only(lab.check("scan"), "oddity").file == "00001.tar"


def test_a_whole_shard_that_is_gone_leaves_a_gap(lab, data):
    img2dataset(data, 4)
    for path in data.glob("00002*"):
        path.unlink()
    assert "skip 1 number" in only(lab.check("stat"), "oddity").message


@pytest.mark.parametrize(
    ("images", "lost"), [({}, ["00000.tar", "00001.tar"]), ({"jpg": [picture()]}, ["00001.parquet"])]
)
def test_the_tables_say_whether_there_were_tars(lab, data, images, lost):
    pq.write_table(pa.table({"url": ["a"], "key": ["0"], "status": ["success"]} | images), data / "00000.parquet")
    for shard in range(2):
        write(data / f"0000{shard}_stats.json", '{"successes": 1}')
    assert files(lab.check("stat"), "file_missing") == lost


def test_a_cache_without_data_says_why(lab, data):
    snapshot(data, {"README.md": b"Notes"})
    assert "holds no data" in only(lab.check("stat"), "ambiguous").message
    write(data / f"blobs/{'0' * 64}.incomplete", b"half")
    assert codes(lab.check("stat")) == ["incomplete"]
    shutil.rmtree(data / "snapshots")
    assert files(lab.check("stat"), "file_missing") == [REVISION]


@pytest.mark.parametrize("place", [f"default/0.0.0/{'e' * 40}", WITHOUT_HASH])
def test_a_build_that_never_finished_fails(lab, data, place):
    home = build(data, {"train": [3]}, place)
    home.rename(f"{home}.incomplete")
    assert codes(lab.check("stat")) == ["incomplete"]


def test_an_entry_may_change_over_from_the_whole_folder_to_its_snapshot(lab, data):
    blobs = snapshot(data, FILES)
    lab.register(format="files")
    lab.audit()
    lab.register(format="csv")
    assert codes(lab.audit()) == ["file_missing", "file_unexpected"]  # its files have other names now
    lab.run("accept", "toy", "--reason", "one revision")
    overwrite(blobs["train.csv"], 10, b"O")
    assert files(lab.audit(), "file_changed") == ["train.csv"]
