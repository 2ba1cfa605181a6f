"""Every file under the path is at one level, and what is guarded cannot vanish unnoticed."""

import itertools
import os
import random

import pytest

from auditor.core import side_files
from auditor.core.coverage import Level
from tests.readers.specimens import SPECIMENS
from tests.support.damage import cut
from tests.support.lab import codes, files, found, levels, only, warnings
from tests.support.needs import without_privileges
from tests.support.writers import LFS_POINTER, framed, image_folders, picture, records, shards, tfds, write

SUPPORTING = ["labels.txt", "meta/attributes.json", "meta/deep/vocab.model", "DONE", "splits.yaml", "a b/é.xml"]
IGNORED = [
    "README.md", ".hidden", ".cache/x", "run.log", "job.log.1", "prepare.py", "a.ipynb", "labels.cache", "db.lock",
    "part-9.tfrecord.tmp", "big.crdownload", "x.tmp/part-0.parquet", "__pycache__/a.pyc", "scratch/a.json", ".git",
]  # fmt: skip


def random_tree(rng, folder):
    """Returns the entry, and the files that are neither ignored nor unguarded."""
    kind = rng.choice(["tfrecord", "images", "tfds", "csv", "files"])
    if kind == "tfrecord":
        shards(folder, records(4), 2)
        write(folder / "extra.tfrecord", framed(records(1)))
    elif kind == "images":
        image_folders(folder, [("train", 1), ("val", 1)])
        write(folder / "preview.png", picture())
    elif kind == "tfds":
        for version in rng.sample(["1.0.0", "2.0.0"], rng.randint(1, 2)):
            tfds(folder, records(4), version=version)
    else:
        for index, name in enumerate(("train-0.csv", "train-1.csv", "other.csv")):
            write(folder / name, f"a,b\n{index},1\n")
    entry = {"ignore": ["scratch"], "changes": rng.choice(["forbid", "append"])}
    beside = [write(folder / name, "" if name == "DONE" else name) for name in rng.sample(SUPPORTING, 3)]
    guarded = [path for path in folder.rglob("*") if path.is_file()]
    extras = [write(folder / name, name) for name in rng.sample(IGNORED, 5)]
    if kind == "files":
        hidden = ("README", ".", "__pycache__", "scratch")
        guarded += [path for path in extras if not str(path.relative_to(folder)).startswith(hidden)]
        entry["format"] = "files"
    elif kind in ("tfrecord", "csv") and rng.random() < 0.5:
        entry |= {"splits": {"train": {"files": "train-*"}}, "guard": [str(beside[0].relative_to(folder))]}
        guarded = [beside[0], *folder.glob("train-*")]
    return entry, sorted(guarded)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_levels_add_up_and_no_guarded_file_vanishes_unnoticed(lab, data, seed):
    rng = random.Random(seed)
    entry, guarded = random_tree(rng, data)
    lab.register(**entry)
    listing = [path.stat().st_size for path in data.rglob("*") if path.is_file()]
    for depth in ("stat", "scan"):
        run = lab.audit(depth)
        assert run.status == "passed"
        assert list(run.coverage) == list(Level)
        assert sum(each["files"] for each in run.coverage.values()) == len(listing)
        assert sum(each["bytes"] for each in run.coverage.values()) == sum(listing)
        assert sum(levels(run).get(level, 0) for level in ("parsed", "digested", "listed")) == len(guarded)
    for path in guarded:
        assert lab.gate().go
        path.rename(away := lab.folder / "away")
        assert not lab.gate().go, path
        assert str(path.relative_to(data)) in files(lab.audit(rng.choice(["stat", "scan"])), "file_missing")
        away.rename(path)
        assert lab.audit().status == "passed"


@pytest.mark.parametrize(
    ("depth", "expected"),
    [
        ("stat", {"listed": 6}),
        ("scan", {"parsed": 4, "digested": 2}),
        ("pipeline", {"decoded": 3, "parsed": 1, "digested": 2}),
    ],
)
def test_a_file_is_at_the_level_that_it_reached(lab, data, depth, expected):
    cut(shards(data, records(at3=b"\xff\xff"))[1], -5)
    shards(data, count=1, prefix="test")
    write(data / "labels.dat", "cat")
    write(data / "README", "toy")
    assert levels(lab.check(depth)) == expected | {"ignored": 1}


def test_records_that_mean_nothing_to_us_are_not_called_decoded(lab, data):
    shards(data, [b"\xff%d" % n for n in range(8)])
    assert levels(lab.check()) == {"parsed": 4}


def test_text_gate_and_history_say_what_was_not_checked_in_full(lab, data):
    shards(data)
    shards(data, prefix="test", count=1)
    write(data / "labels.dat", "cat")
    lab.register()
    lab.audit("pipeline")
    line = "5 files decoded"
    assert line in lab.run("show", "toy").stdout
    assert "1 file only digested (3 bytes)" in lab.gate().reason
    assert lab.json("history", "toy")["runs"][0]["coverage"]["digested"] == {"files": 1, "bytes": 3}
    assert "5 files only listed" in lab.run("audit", "toy", "--split", "test", "--depth", "scan").stdout


@pytest.mark.parametrize("name", ["a.tfrecord", "a.parquet", "a.tar", "a.jsonl", "a.npy", "a.csv.gz"])
def test_a_file_in_no_split_is_read_like_the_others(lab, data, name):
    content, stray = SPECIMENS[name].content, name.replace("a.", "extra.", 1)
    write(data / name.replace("a.", "test.", 1), content)
    write(data / stray, content)
    run = lab.check()
    assert run.status == "passed"
    assert found(run) == {"test": 12}
    assert levels(run) == {"decoded": 2}
    assert files(run, "file_unexpected") == [stray]
    write(data / stray, content[: len(content) // 2 - 3])
    assert {each.file for each in lab.check().findings if each.severity == "error"} == {stray}


def test_a_stray_table_need_not_have_the_declared_features_or_a_clear_header(lab, data):
    write(data / "train.csv", "id,label\n1,2\n")
    write(data / "sample_submission.csv", "0,1,2\n7,7,7\n")
    run = lab.check(features={"label": "int"})
    assert run.status == "passed"
    assert levels(run) == {"decoded": 1, "digested": 1}


def test_where_every_split_names_its_files_the_rest_is_unguarded_until_guard_names_it(lab, data):
    shards(data)
    cut(write(data / "other/a.tfrecord", framed(records(2))), -5)
    write(data / "meta/labels.txt", "cat")
    closed = {"splits": {"train": {"files": "train-*"}}}
    assert levels(run := lab.check("scan", **closed)) == {"parsed": 4, "unguarded": 2}
    assert run.status == "passed"
    assert files(run, "file_unexpected") == ["other/a.tfrecord"]
    run = lab.check("scan", **closed, guard="*.txt", ignore="other")
    assert run.findings == ()
    assert levels(run) == {"parsed": 5, "ignored": 1}
    assert levels(lab.check("scan", guard=[], ignore="/other/*")) == {"parsed": 4, "unguarded": 1, "ignored": 1}


@pytest.mark.parametrize(
    ("entry", "count"),
    [({}, 1), ({"splits": {"train": {"files": "*"}}}, 1), ({"splits": {"train": {"files": ["*.jsonl", "*.log"]}}}, 2)],
)
def test_a_pattern_takes_a_log_only_by_its_suffix(lab, data, entry, count):
    write(data / "a.jsonl", '{"a": 1}\n')
    write(data / "b.log", '{"a": 2}\n')
    assert found(lab.check("scan", **entry)) == {"train": count}


def test_logs_are_the_data_where_there_is_nothing_else(lab, data):
    write(data / "monday.log", '{"a": 1}\n{"a": 2}\n')
    assert found(lab.check("scan")) == {"train": 2}


@pytest.mark.parametrize("harm", [lambda path: write(path, LFS_POINTER), lambda path: path.symlink_to("nowhere")])
def test_labels_that_never_arrived_fail_at_first_sight(lab, data, harm):
    image_folders(data)
    harm(data / "labels.json")
    assert [each.file for each in lab.check("scan").findings if each.severity == "error"] == ["labels.json"]


def test_a_stray_split_word_among_free_names_makes_no_split(lab, data):
    for name in ("a", "b", "c", "train_station", "test_tube"):
        write(data / f"{name}.png", picture())
    assert found(lab.check("scan")) == {"train": 5}


def test_folders_that_all_link_to_each_other_are_read_once(lab, data):
    for index in range(30):
        write(data / f"f{index}/part.tfrecord", framed(records(1)))
        for other in range(30):
            (data / f"f{index}/to{other}").symlink_to(f"../f{other}")
    run = lab.check("scan")
    assert run.status == "passed"
    assert found(run) == {"train": 30}
    assert levels(run) == {"parsed": 30}


@pytest.mark.parametrize("target", ["..", "/", "."])
def test_a_link_upwards_pulls_nothing_in(lab, data, target):
    shards(data / "mine")
    shards(data / "sibling")
    (data / "mine/up").symlink_to(target)
    run = lab.check("scan", path="data/mine")
    assert found(run) == {"train": 40}
    assert only(run, "oddity").file == "up"


def test_a_split_that_is_a_link_to_another_is_counted_but_its_files_are_covered_once(lab, data):
    image_folders(data)
    (data / "test").symlink_to("val")
    run = lab.check("scan")
    assert found(run) == {"train": 6, "val": 4, "test": 4}
    assert levels(run) == {"parsed": 10}
    assert warnings(run) == ["split_overlap"]


@pytest.mark.parametrize(("store", "entry"), [("v3", {"splits": {"train": {"files": "latest/*"}}}), (".store", {})])
def test_a_link_may_be_the_only_way_into_a_split(lab, data, store, entry):
    shards(data / store)
    (data / "latest").symlink_to(store)
    run = lab.check("scan", **entry)
    assert run.findings == ()
    assert found(run) == {"train": 40}
    assert levels(run) == {"parsed": 4}


def unprivileged(lab, code):
    return lab.json("audit", "toy", "--depth", "scan", code=code, prefix=without_privileges())["runs"][0]


@pytest.mark.parametrize("folder", ["train", "train/cat", "."])
def test_a_folder_that_can_be_listed_but_not_entered_is_no_loss(lab, data, folder):
    image_folders(data)
    lab.register(splits={"train": 6, "val": 4})
    lab.audit()
    os.chmod(data / folder, 0o444)
    assert {each["code"] for each in unprivileged(lab, 3)["findings"]} == {"unreadable"}
    os.chmod(data / folder, 0o755)


@pytest.mark.parametrize(
    ("folder", "entry"),
    [
        (".Trash-1000", {}),
        ("lost+found", {}),
        ("private", {"ignore": "private"}),
        ("private", {"splits": {"train": {"files": "train-*"}}}),
    ],
)
def test_an_unreadable_folder_that_would_not_be_read_does_not_matter(lab, data, folder, entry):
    shards(data)
    write(data / folder / "a", "x").parent.chmod(0)
    lab.register(**entry)
    assert unprivileged(lab, 0)["findings"] == []
    (data / folder).chmod(0o755)


def test_an_unreadable_supporting_file_blocks_only_where_it_matters(lab, data):
    shards(data)
    lab.register()
    labels = write(data / "labels.txt", "cat")
    labels.chmod(0)
    assert "`ignore`" in unprivileged(lab, 3)["findings"][0]["message"]
    labels.chmod(0o644)
    lab.audit()
    write(data / "private.txt", "x").chmod(0)
    assert unprivileged(lab, 0)["coverage"]["listed"]["files"] == 1
    labels.chmod(0)
    unprivileged(lab, 3)


def test_a_catalogs_sizes_hold_for_class_folders_too(lab, data):
    image_folders(data)
    run = lab.check(catalog="imagenet")
    assert found(run) == {"train": 6, "validation": 4}
    assert codes(run) == ["classes_mismatch", "size_mismatch"]


def test_the_quick_test_of_names_agrees_with_the_thorough_one():
    folders = ["", "a/", "a b/7/", ".git/", "_temporary/", "a/__MACOSX/", "a.tmp/", "Beam-Temp-1/", "lost+found/", "é/"]
    bases = ["a", "._a", "~$a", "_SUCCESS", "MD5SUMS", "sha256sum", "b3sums", "CHECKSUM", "README", "a.tmp", "README-a"]
    names = ["".join(each) for each in itertools.product(folders, bases, [".jpg", ".WAV", ".jpg.part", ".txt", ""])]
    assert set(side_files.unlike_media(names)) >= {name for name in names if not side_files.is_plain(name)}


@pytest.mark.parametrize("ending", ["py", "ipynb", "log"])
@pytest.mark.parametrize("lost", [40, 195])
def test_many_scripts_or_logs_that_outweigh_the_rest_are_the_data(lab, data, ending, lost):
    corpus = [write(data / f"files/{at}.{ending}", f"print({at})\n" * 9) for at in range(200)]
    write(data / "index.jsonl", "".join(f'{{"id": {at}}}\n' for at in range(200)))
    lab.register()
    assert lab.audit().findings == ()
    for path in corpus[:lost]:
        path.unlink()
    assert not lab.gate().go
    assert [codes(lab.audit(depth)) for depth in ("stat", "scan")] == [["file_missing"]] * 2


def test_those_that_only_made_the_data_may_come_and_go(lab, data):
    shards(data)
    scripts = [write(data / f"tools/{at}.py", "pass") for at in range(30)]
    lab.register()
    lab.audit()
    scripts[0].unlink()
    assert lab.audit().findings == ()
