import shutil

import pytest

import auditor
from auditor.core.names import split_of
from tests.support.lab import codes, files, found, only, warnings
from tests.support.needs import without_privileges
from tests.support.writers import LFS_POINTER, WEB_PAGE, framed, records, shards, write


@pytest.mark.parametrize(
    ("name", "declared", "split"),
    [
        ("Split-eval/data-0.gz", [], "eval"),
        ("latest/contest.csv", [], None),
        ("t10k-images", [], "test"),
        ("train/test_3.tfrecord", [], "train"),
        ("VAL2017.csv", [], "val"),
        ("train_test_split/valid.csv", [], "valid"),
        ("train_extra-0", ["train", "train_extra"], "train_extra"),
        ("fold10.csv", ["fold1"], None),
        ("env=dev/a.parquet", [], None),
        ("split=dev/a.parquet", [], "dev"),
    ],
)
def test_a_split_is_a_whole_token(name, declared, split):
    assert split_of(name, declared) == split


def test_job_output_with_side_files_and_empty_shards(lab, data):
    for index, payloads in enumerate((records(10), [], [])):
        write(data / f"part-{index:05d}-of-00003", framed(payloads))
    for name in ("_SUCCESS", ".part-00000-of-00003.crc", "README.md", "LICENSE", "SHA256SUMS", ".git/objects/ab"):
        write(data / name, "x")
    run = lab.check()
    assert run.status == "passed"
    assert warnings(run) == ["file_empty"]
    assert found(run) == {"train": 10}


@pytest.mark.parametrize("index", [0, 2, 3])
@pytest.mark.parametrize("dangling", [False, True])
def test_a_name_promises_its_siblings(lab, data, index, dangling):
    (lost := shards(data)[index]).unlink()
    if dangling:
        lost.symlink_to("nowhere")
    assert files(lab.check("stat"), "file_missing") == [lost.name]


@pytest.mark.parametrize(
    "names", [["a-1-of-2.tfrecord", "a-2-of-2.tfrecord"], ["a-0-of-2-9f8e7d6c.tfrecord", "a-1-of-2-1a2b3c4d.tfrecord"]]
)
def test_other_whole_sets(lab, data, names):
    for name in names:
        write(data / name, framed(records(2)))
    assert lab.check("scan").findings == ()


@pytest.mark.parametrize("name", ["train-00000-of-00002", "train-00001-of-00004.bak", "train-00009-of-00004"])
def test_a_file_that_a_loader_would_read_too(lab, data, name):
    shards(data)
    write(data / name, framed(records(3)))
    run = lab.check("stat", splits={"train": {"files": "train-*"}})
    assert run.status == "failed"
    assert files(run, "file_unexpected") == [name]


def test_patterns_may_divide_one_numbered_set(lab, data):
    shards(data, prefix="all")
    run = lab.check("scan", splits={"a": {"files": "all-0000[0-2]*"}, "b": {"files": ["all-00003*"]}})
    assert run.findings == ()
    assert found(run) == {"a": 30, "b": 10}


def test_a_gap_in_plain_numbers_is_an_oddity_and_shards_makes_it_an_error(lab, data):
    for index in (0, 1, 3):
        write(data / f"part-{index}", framed(records(2)))
    assert warnings(lab.check("stat")) == ["oddity"]
    assert codes(lab.check("stat", splits={"train": {"shards": 4}})) == ["file_missing"]


def test_a_file_that_the_registry_spells_out_is_promised(lab, data):
    write(data / "a.jsonl", "{}\n")
    assert files(lab.check("stat", splits={"train": {"files": ["a.jsonl", "b.jsonl"]}}), "file_missing") == ["b.jsonl"]


@pytest.mark.parametrize("content", [LFS_POINTER, bytes(900), b'{"a": ', b""])
def test_a_damaged_shard_is_known_by_its_siblings_extension(lab, data, content):
    write(data / "books.json", '{"a": 1}\n{"a": 2}\n')
    write(data / "dataset_stats.json", '{"rows": 2}')
    write(data / "news.json", content)
    run = lab.check("scan")
    assert run.status == "failed"
    assert {each.file for each in run.findings} == {"news.json"}


@pytest.mark.parametrize(
    "other", [".ipynb_checkpoints/train.csv", "_delta_log/1.csv", "a/_temporary/0/train.csv", "@eaDir/train.csv"]
)
def test_working_folders_hold_no_data(lab, data, other):
    for name in ("train.csv", other):
        write(data / name, "a,b\n1,2\n")
    run = lab.check("scan")
    assert run.status == "passed"
    assert found(run) == {"train": 1}
    assert bool(run.findings) == ("_temporary" in other)


def test_a_folder_that_all_splits_share_does_not_merge_them(lab, data):
    for name in ("train", "test"):
        write(data / f"train_data/{name}.csv", f"a,b\n1,{name}\n")
    assert found(lab.check("scan")) == {"train": 1, "test": 1}


@pytest.mark.parametrize("content", [bytes(900), WEB_PAGE])
def test_among_files_only_a_media_name_promises_content(lab, data, content):
    for name in ("a.wav", "b.html"):
        write(data / name, content)
    assert files(lab.check("scan", format="files"), "not_data") == ["a.wav"]


def test_a_declared_split_without_files(lab, data):
    shards(data)
    run = lab.check("scan", splits={"train": 40, "test": 10})
    assert only(run, "split_missing").split == "test"
    assert [each.status for each in run.splits] == ["passed", "failed"]


def test_data_in_no_split_is_pointed_out(lab, data):
    shards(data)
    write(data / "extra.tfrecord", framed(records(1)))
    run = lab.check("scan")
    assert run.status == "passed"
    assert files(run, "file_unexpected") == ["extra.tfrecord"]


@pytest.mark.parametrize("path", ["gone", "data"])
def test_an_absent_path_or_an_empty_mount_point_is_never_found_0(lab, data, path):
    (data / "lost+found").mkdir()
    run = lab.check(path=path, format="tfrecord", splits={"train": 40})
    assert run.status == "inconclusive"
    assert codes(run) == ["path_unavailable"]
    assert found(run) == {"train": None}


def test_one_file_is_a_dataset(data):
    path = write(data / "test.csv", "a,b\n1,2\n")
    run = auditor.audit(path, depth="scan")
    assert run.dataset == str(path)
    assert found(run) == {"test": 1}


def test_files_takes_any_tree_and_follows_links_without_looping(lab, data):
    for name in ("a/1.wav", "a/b/test tone.wav", "license_plate.txt", "x"):
        write(data / name, name)
    (data / "a/loop").symlink_to(data)
    assert found(lab.check(format="files")) == {"train": 4}


@pytest.mark.parametrize("closed", ["train/part", "train/part/a-00001-of-00004"])
def test_what_may_not_be_read_is_never_called_missing(lab, data, closed):
    shards(data / "train/part", prefix="a")
    shutil.copytree(data / "train/part", data / "test")
    lab.register(splits={"train": 40})
    assert lab.audit().status == "passed"
    (data / closed).chmod(0)
    run = lab.json("audit", "toy", "--depth", "scan", code=3, prefix=without_privileges())["runs"][0]
    (data / closed).chmod(0o700)
    assert [(each["code"], each["file"]) for each in run["findings"] if each["severity"] != "warning"] == [
        ("unreadable", closed)
    ]
