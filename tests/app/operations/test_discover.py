import json
import pickle
from hashlib import md5

import pytest

from auditor.app.config.registry import load
from tests.readers.specimens import SPECIMENS
from tests.support.damage import cut, flip
from tests.support.lab import codes, only
from tests.support.media import wav
from tests.support.writers import LFS_POINTER, image_folders, shards, tfds, write


def discovered(lab):
    write(lab.registry, "")  # as the shell's `>` leaves it
    text = lab.run("discover", "data").stdout
    return text, load(write(lab.registry, text))


def test_its_output_passes_the_check_and_then_the_audit(lab, data):
    for name, specimen in SPECIMENS.items():
        write(data / "zoo" / name.replace(".", "_") / "train" / name, specimen.content)
    tfds(data / "tensorflow_datasets/toy/small")
    tfds(data / "tensorflow_datasets/toy/large")
    image_folders(data / "pets: #1 é")
    write(data / "late surprise.csv", "n,m\n" + "".join(f"{n},1\n" for n in range(5000)) + "many,1\n")
    write(data / "misc/notes.xyz", b"\xfe\1")
    text, specs = discovered(lab)
    assert len(specs) == len(SPECIMENS) + 5
    assert all(
        words in text
        for words in (
            "train: {min_size: 40}  # from the metadata",
            "train: {min_size: 12}  # merely counted",
            "notes.xyz",
            "image: {type: image}",
        )
    )
    assert [each.name for each in specs["late surprise.csv"].features] == ["m"]
    lab.run("registry", "check")
    assert lab.json("audit", "--all")["status"] == "passed"


@pytest.mark.parametrize("harm", [lambda path: cut(path, -9), lambda path: cut(path, 0), lambda path: path.unlink()])
def test_a_damaged_datasets_count_is_not_written_down(lab, data, harm):
    harm(shards(data / "set", [b"%d" % n for n in range(40)])[1])
    text, specs = discovered(lab)
    assert specs["set"].splits[0].min_size is None
    assert "# DAMAGED: train-00001-of-00004" in text


def test_tfds_is_taken_from_metadata_alone_and_published_sizes_are_recognised(lab, data):
    home = tfds(data / "mnist", name="mnist", version="3.0.1")
    flip(next(home.glob("*train*")), 99)
    splits = [{"name": "train", "shardLengths": [15000] * 4}, {"name": "test", "shardLengths": [10000]}]
    write(home / "dataset_info.json", json.dumps({"name": "mnist", "version": "3.0.1", "splits": splits}))
    text, specs = discovered(lab)
    assert specs["mnist"].catalog.name == "mnist"
    assert "train: 60000  # published" in text
    assert "DAMAGED" not in text


def test_what_is_registered_is_skipped(lab, data):
    tfds(data / "old")
    tfds(data / "new")
    lab.register(path="data/old/1.0.0")
    report = lab.json("discover", "data")
    assert [each["name"] for each in report["datasets"]] == ["new"]
    assert report["registered"] == [f"{data}/old/1.0.0 (as toy)"]


def test_an_absent_root_is_a_usage_error(lab):
    assert "No such file" in lab.run("discover", "gone", code=2, REGISTRY="").stderr


def messy_server(data):
    image_folders(data / "yolo/images", classes=[""])
    write(data / "yolo/labels/train/0.txt", "0 0.5 0.5 0.1 0.1\n")
    write(data / "yolo/data.yaml", "names: [cat]\n")
    image_folders(data / "kaggle", [("train_images", 3)], [""])
    write(data / "kaggle/train.csv", "id,label\n0,1\n1,0\n")
    image_folders(data / "coco", [("train2017", 2), ("val2017", 1)], [""])
    write(data / "coco/annotations/instances.json", "{}")
    for name in "abc":
        write(data / f"speech/clips/{name}.wav", wav())
    for name in ("transcripts/all.tsv", "download.log"):
        write(data / "speech" / name, f"{name}\t1\n")
    write(data / "speech/DONE", "")
    shards(data / "corpus/shards", [b"%d" % n for n in range(40)])
    write(data / "corpus/vocab.txt", "a\nb\n")
    write(data / "scans/2020/a.xyz", b"\xfe\1")
    write(data / "only-side-files/README.md", "soon")
    write(data / "loose.csv", "a,b\n1,2\n")
    write(data / "inventory.txt", "what is here")
    for link in ("latest", "also/current"):
        (data / link).parent.mkdir(exist_ok=True)
        (data / link).symlink_to(data / "corpus")


def test_labels_stay_with_their_data_and_nothing_is_left_unguarded(lab, data):
    messy_server(data)
    text, specs = discovered(lab)
    assert set(specs) == {"data", "loose.csv", "coco", "corpus", "kaggle", "scans", "speech", "yolo"}
    assert "DAMAGED" not in text
    runs = lab.json("audit", "--all", "--depth", "scan")["runs"]
    assert {run["status"] for run in runs} == {"passed"}
    assert sum(run["coverage"]["unguarded"]["files"] for run in runs) == 0
    guarded = [path for path in data.rglob("*") if path.is_file() and path.suffix not in (".log", ".md")]
    assert sum(run["coverage"][level]["files"] for run in runs for level in ("parsed", "digested")) == len(guarded)


def test_a_second_discovery_finds_only_what_is_new(lab, data):
    messy_server(data)
    discovered(lab)
    write(lab.registry, lab.registry.read_text().replace(f"{data}/corpus", f"{data}/latest"))
    tfds(data / "new")
    write(data / "new.csv", "a,b\n1,3\n")
    assert [each["name"] for each in lab.json("discover", "data")["datasets"]] == ["new"]


def test_damage_beside_a_split_is_noted_and_leaves_its_size(lab, data):
    image_folders(data / "pets")
    write(data / "pets/labels.json", LFS_POINTER)
    text, specs = discovered(lab)
    assert "# DAMAGED: labels.json is a Git LFS pointer" in text
    assert [split.min_size for split in specs["pets"].splits] == [6, 4]


def test_a_bag_is_one_entry_with_its_manifests(lab, data):
    payload = write(data / "bag/data/train.jsonl", "[1]\n[2]\n")
    write(data / "bag/bagit.txt", "BagIt-Version: 1.0\n")
    write(data / "bag/manifest-md5.txt", f"{md5(payload.read_bytes()).hexdigest()}  data/train.jsonl\n")
    assert list(discovered(lab)[1]) == ["bag"]
    assert "not compared" in only(lab.audit(name=data / "bag"), "oddity").message
    write(payload, "[1]\n[3]\n")
    assert codes(lab.audit(name="bag")) == ["file_changed"]


def test_logs_and_scripts_that_may_be_the_data_are_mentioned(lab, data):
    write(data / "hdfs/HDFS.log", "received block\n" * 100)
    write(data / "hdfs/anomalies.csv", "block,label\n1,0\n")
    write(data / "code/p1/a.py", "x = 1\n")
    shards(data / "plain")
    write(data / "plain/download.sh", "true\n")
    write(lab.registry, "")
    code, hdfs = lab.json("discover", "data")["unrecognised"]
    assert "a.py" in code
    assert "HDFS.log" in hdfs


def test_unrelated_tables_in_one_folder_are_splits_of_one_entry(lab, data):
    write(data / "films/movies.csv", "movie,title,year\n1,Up,2009\n")
    write(data / "films/ratings.csv", "user,movie,stars\n1,1,5\n2,1,4\n")
    write(data / "films/genres.txt", "comedy\n")
    for name, rows in (("north", "1,2"), ("south", "3,4")):
        write(data / f"sales/{name}.csv", f"day,sum\n{rows}\n")
    text, specs = discovered(lab)
    sizes = {name: {split.name: split.min_size for split in spec.splits} for name, spec in specs.items()}
    assert sizes == {"films": {"movies": 1, "ratings": 2}, "sales": {"train": 2}}
    assert "DAMAGED" not in text
    assert {run["status"] for run in lab.json("audit", "--all", "--depth", "scan")["runs"]} == {"passed"}


def test_one_entry_where_a_person_sees_one_dataset(lab, data):
    for at in range(40):
        write(data / f"patients/P{at:03d}/vitals.csv", f"minute,pulse\n0,{at}\n")
    for task in ("algebra", "biology", "chemistry", "drama", "ethics"):
        for split in ("dev", "test"):
            write(data / f"exams/{task}/{split}.jsonl", json.dumps({"question": task + split}) + "\n")
    clips = [write(data / f"speech/wavs/{at}.wav", wav(at)) for at in range(3)]
    write(data / "speech/lists_v2/all.jsonl", "".join(f'{{"audio_filepath": "wavs/{at}.wav"}}\n' for at in range(3)))
    for subject in ("art", "law", "war"):
        write(
            data / f"quiz/test/{subject}.csv",
            "".join(f"{subject} {at}?,yes {subject},no {subject},A\n" for at in "xyz"),
        )
    image_folders(data / "birds/images", [("", 2)])
    write(data / "birds/parts/places.csv", "part,x\nbeak,1\n")
    for version in ("v1", "v2", "v3"):
        write(data / f"releases/{version}/all.csv", f"a,b\n{version},1\n")
    text, specs = discovered(lab)
    assert set(specs) == {"patients", "exams", "speech", "quiz", "birds", "releases/v1", "releases/v2", "releases/v3"}
    assert ("DAMAGED" in text, specs["quiz"].split("test").min_size) == (False, 9)
    clips[1].unlink()
    assert "file_missing" in codes(lab.audit(name=data / "speech"))


def test_nan_and_absence_are_allowed_only_where_they_were_seen(lab, data):
    rows = [
        {"clean": at / 7, "holed": at / 7, "rare": at, "messages": [{"role": "user", "content": "hi"}]}
        for at in range(3000)
    ]
    rows[2900]["holed"] = float("nan")
    del rows[2950]["rare"]
    rows[2999]["messages"] += [{"role": "assistant", "content": "ho"}, {"role": "user", "content": "hi"}]
    rows[5]["messages"] += [{"role": "assistant", "content": None, "tool_calls": [{"id": "a"}]}]
    write(data / "chats/train.jsonl", "".join(json.dumps(each) + "\n" for each in rows))
    write(lab.registry, text := lab.run("discover", data).stdout)
    assert text.partition("every record\n")[2].split("\n")[:5] == [
        "      clean: {type: float}",
        "      holed: {type: float, allow_nan: true}  # some are NaN or infinite: is that meant?",
        "      rare: {type: int, optional: true}",
        "      messages/role: {type: string, shape: [null]}",
        "      messages/content: {type: string, shape: [null], optional: true}",
    ]
    assert lab.audit("pipeline", "chats").findings == ()


def test_files_that_are_checked_as_their_type_are_recognised(lab, data):
    for at in range(3):
        write(data / f"graphs/{at}.pkl", pickle.dumps(at))
    found = lab.json("discover", "data")
    assert ([each["format"] for each in found["datasets"]], found["unrecognised"]) == (["files"], [])
