"""All the stores together."""

import os
import random
import tracemalloc

import pytest

from auditor.app.config.registry import load
from auditor.core.read_options import ReadOptions
from auditor.core.spec import DatasetSpec
from auditor.layouts.installed import FORMATS
from auditor.plan import planner
from auditor.storage.locations import tree_at
from auditor.storage.tree import unwatched
from tests.readers.specimens import SPECIMENS
from tests.support import labelled, stores
from tests.support.lab import found
from tests.support.needs import without_privileges
from tests.support.stores import EVERY_KIND
from tests.support.writers import tfds, write

pytestmark = pytest.mark.slow


def listing(folder):
    return {
        each: (own.st_size, own.st_mtime_ns, own.st_ctime_ns)
        for each in (folder, *folder.rglob("*"))
        if (own := each.lstat())
    }


@pytest.mark.usefixtures("cold_start")
def test_a_tree_that_is_read_only_passes_at_each_depth_and_stays_as_it_was(lab, data):
    for name, (_, fill) in EVERY_KIND.items():
        fill(data / name)
    for path in (data, *data.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    lab.register_all({name: {"path": f"data/{name}"} for name in EVERY_KIND})
    before = listing(data)
    for depth in ("stat", "scan", "pipeline"):
        runs = lab.json("audit", "--all", "--depth", depth, prefix=without_privileges())["runs"]
        assert {run["dataset"]: (run["format"], run["findings"]) for run in runs} == {
            name: (container, []) for name, (container, _) in EVERY_KIND.items()
        }
    assert {run["splits"][0]["found"] for run in runs} == {12}
    assert listing(data) == before


def test_discovery_gives_each_dataset_of_a_messy_tree_one_entry_and_leaves_nothing_unguarded(lab, data):
    wanted = {}
    for at, (name, (container, fill)) in enumerate(EVERY_KIND.items()):
        fill(home := data / ("", "team a", "team a/old runs")[at % 3] / f"{name} set")
        wanted[home] = container
    for container, specimen in {each.format: each for each in SPECIMENS.values()}.items():
        wanted[write(data / f"classic/{container} set/train" / specimen.name, specimen.content).parent.parent] = (
            container
        )
    for container, files in {
        "coco": labelled.coco({"train": 2}),
        "yolo": labelled.yolo({"train": 2}),
        "voc": labelled.voc({"train": 2}),
        "segmentation": labelled.segmentation({"train": 2}),
        "lerobot": labelled.lerobot(3),
    }.items():
        for name, content in files.items():
            write(data / f"labelled/{container} set" / name, content)
        wanted[data / f"labelled/{container} set"] = container
    tfds(data / "tensorflow_datasets/toy")
    wanted[data / "tensorflow_datasets/toy"] = "tfds"
    for split in ("train", "val"):
        stores.lmdb_store(data / f"in splits/scenes/{split}_lmdb")
        stores.mds(data / "in splits/web" / split, first=len(split) * 100)
        stores.lance_table(data / f"in splits/vectors/{split}.lance")
    wanted |= {
        data / "in splits" / name: each for name, each in (("scenes", "lmdb"), ("web", "mds"), ("vectors", "lance"))
    }
    wanted[stores.zipped(data / "pets.zip")] = "zip"
    wanted[stores.hdf5(data / "features.h5")] = "hdf5"
    wanted[stores.tar_of_files(data / "cifar-10-python.tar.gz")] = "tar"
    wanted[write(data / "chats.json", '[{"text": "hello"}]')] = "json"
    write(data / "team a/notes.txt", "Ask before deleting.")
    wanted[data / "team a"] = "files"
    assert set(wanted.values()) == FORMATS.built_in.keys()

    write(lab.registry, "")
    specs = load(write(lab.registry, lab.run("discover", "data").stdout))
    homes = {
        spec.path: max((each for each in wanted if f"{spec.path}/".startswith(f"{each}/")), key=str)
        for spec in specs.values()
    }
    assert sorted((homes[spec.path], spec.format) for spec in specs.values()) == sorted(wanted.items())
    report = lab.json("audit", "--all")
    assert report["status"] == "passed"
    assert [run["dataset"] for run in report["runs"] if run["coverage"]["unguarded"]["files"]] == []
    paths = [spec.path for spec in specs.values()]
    outside = [
        each for each in data.rglob("*") if each.is_file() and not any(each.is_relative_to(path) for path in paths)
    ]
    assert [each for each in outside if ".cache" not in each.parts] == []


def test_discovery_gives_a_table_with_a_damaged_log_its_entry(lab, data):
    stores.delta(data / "events")
    write(data / f"events/_delta_log/{0:020d}.json", "{")
    write(lab.registry, "")
    text = lab.run("discover", "data").stdout
    assert list(load(write(lab.registry, text))) == ["events"]
    assert "# DAMAGED: _delta_log/" in text


def test_a_store_beside_other_data_does_not_take_its_place(lab, data):
    for at in range(3):
        write(data / f"train-{at}.parquet", stores.parquet(range(at * 4, at * 4 + 4)))
    stores.lmdb_store(data / "cache")
    stores.zarr_store(data / "features.zarr")
    stores.zipped(data / "download.zip")
    stores.hdf5(data / "model.h5")
    write(data / "categories.json", '[{"id": 1}]')
    run = lab.check()
    assert (run.status, run.format, found(run)) == ("passed", "parquet", {"train": 12})


def _damaged(content, rng):
    at, mutant = rng.choice([rng.randrange(len(content)), rng.randrange(min(len(content), 200))]), bytearray(content)
    words = (b"-1", b"null", b"[]", b"1e999", b"9" * 19, b'""', b"{}")
    numbers = [each for each in range(len(content)) if content[each : each + 2] == b'":'] if len(content) < 9999 else []
    if numbers and rng.random() < 0.5:  # another value, so that it stays JSON
        start = rng.choice(numbers) + 2
        end = next((each for each in range(start, len(content)) if content[each] in b",}"), start)
        return content[:start] + rng.choice(words) + content[end:]
    patch = rng.choice([rng.randbytes(1), rng.randbytes(4), b"\xff\xff\xff\x7f", b"\xff" * 8, bytes(8), bytes(600)])
    mutant[at : at + len(patch)] = patch
    return bytes(mutant[: rng.choice([None, None, None, at])])


@pytest.mark.parametrize("kind", [each for each in EVERY_KIND if each not in ("hdf5", "lance")])
def test_damage_in_any_file_gives_findings_and_no_crash_or_large_allocation(data, kind):
    """Metadata too, which the conformance suite leaves alone. HDF5 and Lance are parsed by their own libraries."""
    container, fill = EVERY_KIND[kind]
    fill(data)
    rng, spec, noticed = random.Random(kind), DatasetSpec("toy", str(data), format=container), 0
    files = sorted(
        (each for each in data.rglob("*") if each.is_file() and each.stat().st_size),
        key=lambda each: (each.stat().st_size, each),
    )
    tracemalloc.start()
    try:
        for turn in range(int(os.environ.get("DAMAGE_TURNS", 60))):
            sound = (path := rng.choice(files)).read_bytes()
            path.write_bytes(_damaged(sound, rng))
            plan = planner.plan(spec, FORMATS, unwatched)
            findings = list(plan.findings)
            for shard in (each for split in plan.splits for each in split.shards):
                reading = FORMATS.reading(tree_at(plan.root), shard, ReadOptions(records=bool(turn % 2)))
                handed_on = sum(map(len, FORMATS.read(reading)))
                assert handed_on == reading.records * (turn % 2), (path, turn)
                findings += reading.findings()
            assert [each for each in findings if each.code == "reader_failed"] == [], (path, turn)
            noticed += any(each.severity == "error" for each in findings)
            path.write_bytes(sound)
        assert tracemalloc.get_traced_memory()[1] < 200 << 20
    finally:
        tracemalloc.stop()
    assert noticed > 6
