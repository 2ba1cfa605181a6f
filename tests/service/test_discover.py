import json

import pytest

from auditor.config.registry import load
from tests.formats.specimens import SPECIMENS
from tests.support.damage import cut, flip
from tests.support.writers import image_folders, shards, tfds, write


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
    assert len(specs) == len(SPECIMENS) + 4
    assert all(
        words in text
        for words in (
            "train: 40  # from the metadata",
            "train: 12  # merely counted",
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
    assert (specs["set"].splits[0].size, "# DAMAGED: train-00001-of-00004" in text) == (None, True)


def test_tfds_is_taken_from_metadata_alone_and_published_sizes_are_recognised(lab, data):
    home = tfds(data / "mnist", name="mnist", version="3.0.1")
    flip(next(home.glob("*train*")), 99)
    splits = [{"name": "train", "shardLengths": [15000] * 4}, {"name": "test", "shardLengths": [10000]}]
    write(home / "dataset_info.json", json.dumps({"name": "mnist", "version": "3.0.1", "splits": splits}))
    text, specs = discovered(lab)
    assert (specs["mnist"].catalog.name, "train: 60000  # published" in text, "DAMAGED" in text) == (
        "mnist",
        True,
        False,
    )


def test_what_is_registered_is_skipped(lab, data):
    tfds(data / "old")
    tfds(data / "new")
    lab.register(path="data/old/1.0.0")
    report = lab.json("discover", "data")
    assert ([each["name"] for each in report["datasets"]], report["registered"]) == (["new"], [f"{data}/old (as toy)"])


def test_an_absent_root_is_a_usage_error(lab):
    assert "No such file" in lab.run("discover", "gone", code=2, REGISTRY="").stderr
