import json
import shutil
import warnings

import numpy as np
import pytest
import zarr

import auditor
from tests.support.damage import cut, flip
from tests.support.lab import codes, files, found, levels, only
from tests.support.stores import noise, parquet, zarr_store
from tests.support.writers import picture, write


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"version": 2}, "x/2.1"),
        ({"version": 2, "chunk_key_encoding": {"name": "v2", "separator": "/"}, "compressors": None}, "x/2/1"),
        ({"compressors": zarr.codecs.BloscCodec()}, "x/c/2/1"),
        (
            {"compressors": zarr.codecs.GzipCodec(), "chunk_key_encoding": {"name": "default", "separator": "."}},
            "x/c.2.1",
        ),
        ({"shards": (8, 16)}, "x/c/1/0"),
    ],
)
def test_a_cut_chunk_is_named(lab, data, depth, options, name):
    zarr_store(data, {"x": noise(12, 16)}, chunks=(4, 8), **options)
    run = lab.check(depth)
    assert (run.findings, found(run)) == ((), {"train": 12})
    cut(data / name, -3)
    assert files(lab.check(depth), "file_corrupt") == [name]


def test_many_chunks_of_unequal_heights_are_shared_out_and_come_in_order(lab, data):
    group = zarr.open_group(str(data), mode="w")
    for name, rows in (("a", 2), ("b", 3)):
        group.create_array(name, data=np.arange(1, 1502), chunks=(rows,))
    run = lab.check()
    assert (run.findings, run.splits[0].shards, levels(run)) == ((), 2, {"decoded": 1252, "parsed": 3})
    (batch,) = auditor.open_split(data, "train", batch_size=2000).pipeline
    assert batch["a"].numpy().tolist() == batch["b"].numpy().tolist() == list(range(1, 1502))


def test_a_lost_chunk_is_an_oddity_at_first_sight_and_an_error_later(lab, data):
    zarr_store(data)
    lab.register()
    lab.audit()
    (data / "x/c/1/0").unlink()
    assert files(lab.audit("stat"), "file_missing") == ["x/c/1/0"]
    run = lab.check()
    assert (run.status, files(run, "oddity"), found(run)) == ("passed", ["x/c/1/0"], {"train": 12})


def test_a_chunk_under_the_name_of_an_unwritten_one_is_lost(lab, data):
    zarr_store(data, {"x": np.arange(12) // 8}, version=2)
    lab.register()
    lab.audit()
    (data / "x/2").rename(data / "x/0")
    assert files(lab.audit(), "file_missing") == ["x/2"]


def test_equal_chunks_and_a_huge_empty_array_are_in_order(lab, data):
    group = zarr_store(data, {"ones": np.ones((3000, 2))}, rows=1)
    group.create_array("empty", shape=(3000, 1 << 40), chunks=(1, 8), dtype="u1")
    run = lab.check()
    assert (run.status, found(run)) == ("passed", {"train": 3000})


@pytest.mark.parametrize(("version", "name"), [(2, "y/.zarray"), (3, "y/zarr.json")])
def test_an_arrays_metadata_is_guarded_and_its_loss_shows(lab, data, version, name):
    zarr_store(data, version=version)
    cut(data / name, -5)
    assert files(lab.check("stat"), "metadata_invalid") == [name]
    (data / name).unlink()
    assert files(lab.check("stat"), "file_missing") == [name]
    zarr_store(data, version=version)
    with warnings.catch_warnings(action="ignore"):
        zarr.consolidate_metadata(str(data))
    shutil.rmtree(data / "y")
    assert files(lab.check("stat"), "file_missing") == [name]


def test_arrays_that_disagree_make_the_store_one_record_and_are_all_read(lab, data):
    zarr_store(data, {"heat": noise(8, 5), "time": np.arange(1, 9), "place": np.arange(1, 6), "unit": np.array(3)})
    run = lab.check()
    assert (run.findings, found(run)) == ((), {"train": 1})
    assert found(lab.check(features={"time": "int"})) == {"train": 8}
    assert codes(lab.check(record="file", features={"place": {"type": "int", "shape": [5], "max": 4}})) == [
        "value_out_of_range"
    ]
    cut(data / "place/c/1", 5)
    assert files(lab.check("scan"), "file_corrupt") == ["place/c/1"]


def test_text_is_checked_and_embedded_images_are_decoded(lab, data):
    with warnings.catch_warnings(action="ignore"):
        group = zarr.open_group(str(data), mode="w")
        group.create_array("text", shape=(3,), dtype=str)[:] = ["a", "b", "c"]
        images = group.create_array("image", shape=(3,), dtype=zarr.dtype.VariableLengthBytes())
        images[:] = np.array([picture(), picture()[:-30], picture()], object)
    assert only(lab.check(), "record_undecodable").record == 1
    assert (
        only(lab.check(features={"text": {"type": "string", "values": ["a", "b"]}}), "value_out_of_range").record == 2
    )


@pytest.mark.parametrize(
    "change", [{"filters": [{"id": "pickle", "protocol": 2}], "compressor": None}, {"compressor": {"id": "unheard"}}]
)
def test_pickles_and_unknown_codecs_are_digested_and_never_decoded(lab, data, change):
    zarr_store(data, {"x": noise(4)}, version=2)
    write(data / "x/.zarray", json.dumps(json.loads((data / "x/.zarray").read_text()) | change))
    write(data / "x/0", b"cos\nmkdir\n(V%b\ntR." % bytes(lab.folder / "ran"))
    run = lab.check()
    assert (run.status, found(run), levels(run).keys()) == ("passed", {"train": 4}, {"digested"})
    assert "not checked" in only(run, "oddity").message
    assert not (lab.folder / "ran").exists()


def test_under_append_the_last_chunk_may_fill_up_but_no_other_may_change(lab, data):
    array = zarr_store(data, {"x": noise(6, 4)}, compressors=None)["x"]
    lab.register(changes="append", schedule={"scan": "every 1d"})
    lab.audit()
    for rows in (7, 8, 9):
        array.append(noise(1, 4))
        run = lab.audit()
        assert (run.findings, found(run)) == ((), {"train": rows})
    array[5] = 7
    flip(data / "x/c/2/0", 0)
    assert files(lab.audit(), "file_changed") == ["x/c/1/0", "x/c/2/0"]


def test_each_store_is_in_the_split_that_its_name_says(lab, data):
    for name in ("train_a", "train_b", "val"):
        zarr_store(data / f"{name}.zarr")
    assert found(lab.check("scan")) == {"train": 24, "val": 12}
    assert found(lab.check("scan", splits={"all": {"files": "*.zarr"}})) == {"all": 36}


@pytest.mark.parametrize(
    "change",
    [
        lambda array, _: array.__setitem__(5, 7),
        lambda array, _: array.resize((6, 3)),
        lambda _, path: write(path, path.read_text().replace("uint8", "int8")),
    ],
    ids=["overwritten", "shrunk", "retyped"],
)
def test_under_append_an_array_that_did_not_grow_may_not_change(lab, data, change):
    array = zarr_store(data, {"x": noise(6, 4)})["x"]
    lab.register(changes="append")
    lab.audit()
    change(array, data / "x/zarr.json")
    assert codes(lab.audit()) == ["file_changed"]


def test_only_the_rows_of_a_damaged_chunk_are_lost(lab, data):
    zarr_store(data)
    cut(data / "y/c/1", 5)
    for depth in ("scan", "pipeline"):
        run = lab.check(depth)
        assert (found(run), [each.file for each in run.findings]) == ({"train": 8}, [None, "y/c/1"])


def test_named_axes_must_fit_their_coordinates(lab, data):
    group = zarr.open_group(str(data), mode="w")
    for name, axes, shape in (
        ("heat", ("time", "place"), (8, 5)),
        ("time", ("time",), (8,)),
        ("place", ("place",), (5,)),
    ):
        group.create_array(name, data=noise(*shape), dimension_names=axes)
    run = lab.check("scan", record="row")
    assert (run.findings, found(run)) == ((), {"train": 8})
    group["heat"].append(noise(1, 5))
    assert files(lab.check("stat"), "shard_size_mismatch") == ["heat/zarr.json"]


def test_metadata_that_lags_behind_is_an_oddity(lab, data):
    array = zarr_store(data, {"x": noise(8, 4)}, version=2)["x"]
    zarr.consolidate_metadata(str(data))
    older = (data / "x/.zarray").read_text()
    array.append(noise(4, 4))
    assert files(lab.check("stat"), "oddity") == [".zmetadata"]
    write(data / "x/.zarray", older)
    assert "past its end" in only(lab.check("stat"), "oddity").message


def test_a_store_that_lost_its_own_metadata_is_neither_dropped_nor_counted_twice(lab, data):
    for name in ("train.zarr", "val.zarr", "plain"):
        zarr_store(data / name, version=2)
    (data / "plain/.zgroup").unlink()
    run = lab.check("scan", path="data/plain")
    assert (files(run, "oddity"), found(run)) == ([".zgroup"], {"train": 12})
    (data / "val.zarr/.zgroup").unlink()
    assert files(lab.check("stat"), "file_missing") == ["val.zarr/.zgroup"]
    for path in list(data.glob("val.zarr/*/.z*")):
        path.unlink()
    (data / "val.zarr/.zattrs").unlink(missing_ok=True)
    assert codes(lab.check("stat")) == ["file_missing"]


def test_inputs_and_targets_side_by_side_are_one_store(lab, data):
    for name in ("images", "labels"):
        zarr.create_array(str(data / f"{name}.zarr"), data=noise(12, 2))
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"train": 12})


def test_a_store_that_is_one_record_may_grow_too(lab, data):
    group = zarr_store(data, {"heat": noise(6, 5), "place": np.arange(1, 4)})
    lab.register(changes="append")
    lab.audit()
    group["heat"].append(noise(5, 5))
    assert lab.audit().findings == ()


def test_splits_that_share_their_coordinates_do_not_overlap(lab, data):
    for seed, name in enumerate(("train", "test")):
        zarr_store(data / f"{name}.zarr", {"across": np.arange(1, 4), "heat": noise(8, 3, seed=seed)})
    assert lab.check("scan").findings == ()


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
@pytest.mark.parametrize(
    ("others", "records"),
    [(["metadata.parquet"], 48), (["samples.parquet"], 3), ([f"images/{each}.png" for each in range(8)], 8)],
)
def test_its_chunks_are_checked_whatever_lies_beside_it(lab, data, depth, others, records):
    zarr_store(data / "store.zarr", {"x": noise(48, 64)}, chunks=(4, 64), version=2)
    for name in others:
        write(data / name, picture() if name.endswith(".png") else parquet(range(3)))
    run = lab.check(depth)
    assert (run.status, found(run)) == ("passed", {"train": records})
    cut(data / "store.zarr/x/2.0", -3)
    assert files(lab.check(depth), "file_corrupt") == ["store.zarr/x/2.0"]


@pytest.mark.parametrize(("name", "is_told"), [("test.csv", True), ("train_labels.csv", False), ("stats.csv", False)])
def test_a_split_of_another_type_is_not_left_out_in_silence(lab, data, name, is_told):
    zarr_store(data / "train.zarr", {"x": noise(48, 64)}, chunks=(4, 64), version=2)
    write(data / name, b"a,b\n1,2\n")
    run = lab.check("scan")
    assert (run.status, found(run)) == ("passed", {"train": 48})
    assert files(run, "file_unexpected") == [name] * is_told
