import fcntl

import h5py
import numpy as np
import pytest

import auditor
from tests.support.damage import cut, flip, overwrite
from tests.support.lab import codes, files, found, levels, only
from tests.support.stores import hdf5, noise
from tests.support.writers import picture, write


def virtual(path, sources, rows=12):
    layout = h5py.VirtualLayout((rows * len(sources), 8, 8), "u1")
    for at, source in enumerate(sources):
        layout[at * rows : (at + 1) * rows] = h5py.VirtualSource(source, "images", (rows, 8, 8))
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("images", layout)


@pytest.mark.parametrize("options", [{"compression": "gzip"}, {"fletcher32": True}])
@pytest.mark.parametrize("depth", ["scan", "pipeline"])
def test_every_chunk_of_every_array_is_read(lab, data, options, depth):
    arrays = {"a/x": noise(40, 30), "y": noise(40, 30, seed=1)}
    for name, at in (("a/x", 0), ("y", 11)):
        with h5py.File(hdf5(data / "a.h5", arrays, chunks=(10, 10), **options)) as file:
            offset = file[name].id.get_chunk_info(at).byte_offset
        flip(data / "a.h5", offset + 50)
        assert f"`{name}`" in only(lab.check(depth), "file_corrupt").message


def test_rows_reach_training_code_in_order_whatever_the_chunks(data):
    arrays = {"x": noise(70_001, 3, dtype=">i2"), "y": np.arange(70_001)}
    with h5py.File(data / "a.h5", "w") as file:
        file.create_dataset("x", data=arrays["x"], chunks=(999, 2), compression="lzf")
        file.create_dataset("y", data=arrays["y"], chunks=(50_000,), compression="gzip")
    (batch,) = auditor.open_split(data, "train", batch_size=80_000).pipeline
    assert all((batch[name].numpy() == values).all() for name, values in arrays.items())


def test_features_are_checked_and_embedded_images_are_decoded(lab, data):
    with h5py.File(data / "a.h5", "w") as file:
        file["score"], file["text"], file["version"] = [0.5, np.nan, 1.0], ["a", "é", "c"], 3
        file["point"] = np.zeros(3, [("x", "f4"), ("y", "i2")])
        images = file.create_dataset("image", (3,), h5py.vlen_dtype("u1"))
        for at, content in enumerate((picture(), picture(), picture()[:-30])):
            images[at] = np.frombuffer(content, "u1")
    assert only(lab.check(), "record_undecodable").record == 2
    run = lab.check(features={"score": "float", "text": "string", "point/y": "int"})
    assert only(run, "value_out_of_range").record == 1
    assert "schema_mismatch" not in codes(run)


def test_what_a_record_is_is_decided_once_for_a_split(lab, data):
    hdf5(data / "train_0.h5", {"volume": noise(3, 4, 4), "spacing": np.ones(3)})
    hdf5(data / "train_1.h5", {"volume": noise(9, 4, 4), "spacing": np.ones(3)})
    hdf5(data / "test.h5")
    run = lab.check()
    assert (run.findings, found(run)) == ((), {"train": 2, "test": 12})
    assert found(lab.check(record="file")) == {"train": 2, "test": 1}
    (data / "test.h5").unlink()
    assert found(lab.check(features={"volume": {"type": "int", "shape": [4, 4]}})) == {"train": 12}
    whole = {"volume": {"type": "int", "shape": [None, 4, 4], "max": 5}}
    assert codes(lab.check(record="file", features=whole)) == ["value_out_of_range"]


def test_arrays_that_should_agree_and_do_not(lab, data):
    hdf5(data / "part_9.h5", {"images": noise(12, 8, 8), "labels": np.arange(7)})
    assert "12 rows in `images`, but 7 in `labels`" in only(lab.check("scan"), "oddity").message
    assert lab.check("scan", record="file").findings == ()
    assert codes(lab.check("scan", record="row")) == ["shard_size_mismatch"]
    for at in range(5, 9):
        hdf5(data / f"part_{at}.h5", seed=at)
    assert files(lab.check("scan"), "shard_size_mismatch") == ["part_9.h5"]


def test_a_shard_that_lacks_an_array_is_unlike_the_others(lab, data):
    hdf5(data / "part_0.h5")
    hdf5(data / "part_1.h5", seed=1)
    hdf5(data / "part_2.h5", {"images": noise(12, 8, 8)})
    assert files(lab.check("scan"), "schema_mismatch") == ["part_2.h5"]


def test_inputs_and_targets_in_files_of_their_own_are_counted_once(lab, data):
    hdf5(data / "scans_train_x.h5", {"x": noise(12, 4)})
    hdf5(data / "scans_train_y.h5", {"y": np.arange(12)})
    run = lab.check()
    assert (run.findings, found(run)) == ((), {"train": 12})
    hdf5(data / "scans_train_y.h5", {"y": np.arange(11)})
    assert codes(lab.check("scan")) == ["shard_size_mismatch"]


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
def test_what_was_never_written_is_an_oddity_however_large(lab, data, depth):
    with h5py.File(data / "a.h5", "w") as file:
        file.create_dataset("x", (20, 1 << 20, 1 << 20), "f4", chunks=(1, 64, 64), compression="gzip")[0, 0, 0] = 1
        file.create_dataset("y", (20,), "i4")
    run = lab.check(depth)
    assert (run.status, found(run)) == ("passed", {"train": 20})
    assert [each.code for each in run.findings] == ["oddity"] * 2


def test_an_external_link_gives_the_other_files_array_and_must_exist(lab, data):
    other = hdf5(lab.folder / "elsewhere/b.h5", {"labels": np.arange(12) + 100})
    with h5py.File(hdf5(data / "a.h5"), "a") as file:
        file["more"] = h5py.ExternalLink("../elsewhere/b.h5", "/labels")
    assert lab.check(features={"more": {"type": "int", "min": 100}}).findings == ()
    hdf5(other, {"renamed": np.arange(12)})
    assert "does not exist" in only(lab.check("scan"), "file_corrupt").message
    other.unlink()
    assert files(lab.check("scan"), "file_missing") == ["../elsewhere/b.h5"]


@pytest.mark.parametrize("how", [{}, {"chunks": (4, 500), "compression": "gzip"}])
@pytest.mark.parametrize("user_block", [0, 1024])
def test_a_linked_array_may_be_larger_than_the_file_that_links_to_it(lab, data, how, user_block):
    with h5py.File(lab.folder / "source.h5", "w", userblock_size=user_block) as file:
        file.create_dataset("x", data=noise(12, 500), **how)
    data.mkdir(exist_ok=True)
    with h5py.File(data / "train.h5", "w", userblock_size=user_block) as file:
        file["x"], file["y"] = h5py.ExternalLink("../source.h5", "/x"), np.arange(12)
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"train": 12})


def test_a_soft_link_must_lead_somewhere(lab, data):
    with h5py.File(hdf5(data / "a.h5"), "a") as file:
        file["y"] = h5py.SoftLink("/labels")
    assert lab.check("scan").findings == ()
    with h5py.File(data / "a.h5", "a") as file:
        del file["labels"]
    assert codes(lab.check("scan")) == ["file_corrupt"]


def test_virtual_rows_are_counted_once_and_their_sources_must_hold_them(lab, data):
    for at in range(2):
        hdf5(data / f"part_{at}.h5", seed=at)
    virtual(data / "all.h5", ["part_0.h5", "part_1.h5"])
    for entry in ({}, {"path": "data/all.h5", "features": {"images": {"type": "int", "shape": [8, 8], "min": 1}}}):
        run = lab.check(**entry)
        assert (run.status, found(run)) == ("passed", {"train": 24})
    hdf5(data / "part_1.h5", {"images": noise(5, 8, 8), "labels": np.arange(5)})
    assert files(lab.check("scan"), "file_corrupt") == ["all.h5"]
    (data / "part_1.h5").unlink()
    assert files(lab.check("scan"), "file_missing") == ["part_1.h5"]


def test_a_filter_that_we_lack_is_no_damage(lab, data):
    with h5py.File(data / "a.h5", "w") as file:
        options = {"compression": 305, "allow_unknown_filter": True}
        file.create_dataset("x", (4,), "u1", chunks=(4,), **options).id.write_direct_chunk((0,), b"abcd")
    run = lab.check()
    assert (run.status, found(run), levels(run)) == ("passed", {"train": 4}, {"digested": 1})
    assert "filter 305" in only(run, "oddity").message
    assert codes(lab.check(features={"x": "int"})) == ["ambiguous"]


def test_the_filters_of_the_extra_are_decoded(lab, data):
    hdf5plugin = pytest.importorskip("hdf5plugin")
    hdf5(data / "a.h5", **hdf5plugin.Zstd())
    assert levels(lab.check()) == {"decoded": 1}


def test_a_cut_and_a_lost_start_are_told_apart(lab, data):
    cut(hdf5(data / "a.h5"), -1)
    assert codes(lab.check("scan")) == ["file_truncated"]
    overwrite(hdf5(data / "a.h5"), 0, bytes(1024))
    assert codes(lab.check("scan")) == ["not_data"]


def test_a_writers_lock_is_neither_taken_nor_waited_for(lab, data):
    hdf5(lab.folder / "b.h5")
    virtual(data / "a.h5", ["../b.h5"])
    with open(data / "a.h5") as first, open(lab.folder / "b.h5") as second:
        for file in (first, second):
            fcntl.flock(file, fcntl.LOCK_EX)
        assert lab.check(features={"images": {"type": "int", "shape": [8, 8], "min": 1}}).findings == ()


def test_training_data_may_not_lose_the_targets_that_other_splits_have(lab, data):
    for name in ("train_x", "valid_x", "valid_y", "test_x"):
        hdf5(data / f"scans_{name}.h5", {name[-1]: noise(12, seed=len(name))})
    assert only(lab.check("stat"), "file_missing").split == "train"


def test_several_splits_in_one_file_are_pointed_out(lab, data):
    hdf5(data / "a.h5", {"x_train": noise(12, 2), "x_test": noise(3, 2)})
    assert "several splits" in only(lab.check("scan"), "oddity").message


@pytest.mark.parametrize(
    "laid_out",
    [
        lambda each: {f"image_{at}": np.void(content) for at, content in enumerate(each)},
        lambda each: {f"image_{at}": np.frombuffer(content, "u1") for at, content in enumerate(each)},
        lambda each: {"padded": np.array([list(content.ljust(2000, b"\0")) for content in each], "u1")},
        lambda each: {"text": np.array(each), "classes": np.arange(2)},
    ],
)
def test_images_are_decoded_however_they_are_laid_out(lab, data, laid_out):
    sound = [picture("JPEG", (20 + at, 20)) for at in range(3)]
    hdf5(data / "a.h5", laid_out(sound))
    assert lab.check().status == "passed"
    hdf5(data / "a.h5", laid_out([*sound[:2], sound[2][:-90]]))
    assert codes(lab.check()) == ["record_undecodable"]


def test_a_hole_among_strings_is_damage_and_no_hang(lab, data):
    with h5py.File(path := data / "a.h5", "w") as file:
        file["text"] = [f"sentence number {at}" for at in range(3000)]
    overwrite(path, path.read_bytes().index(b"sentence number 2000"), bytes(600))
    assert codes(lab.check("scan", timeout="20s")) == ["file_corrupt"]


def test_a_link_to_a_table_in_a_neighbour_takes_no_rows_away(lab, data):
    hdf5(data / "part_0.h5")
    with h5py.File(hdf5(data / "part_1.h5", {"images": noise(5, 8, 8), "labels": np.arange(5)}), "a") as file:
        file["first_labels"] = h5py.ExternalLink("part_0.h5", "/labels")
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"train": 17})


def test_a_model_or_statistics_beside_the_data_are_no_shards(lab, data):
    for name in ("model.h5", "stats.h5", "checkpoints/epoch_1.h5"):
        hdf5(data / name, {"kernel": noise(3, 3), "bias": noise(5, seed=len(name))})
    table = write(data / "housing.csv", "a,b\n1,2\n")
    assert lab.check("scan").format == "csv"
    table.unlink()
    for at in range(2):
        hdf5(data / f"part_{at}.h5", seed=at)
    for container in (None, "hdf5"):
        run = lab.check("scan", format=container)
        assert (run.findings, found(run)) == ((), {"train": 24})


def test_a_list_of_classes_does_not_hide_the_rows(lab, data):
    hdf5(data / "a.h5", {"set_x": noise(40, 2), "set_y": noise(40), "list_classes": noise(2)})
    assert found(lab.check("scan")) == {"train": 40}


def test_large_gzip_chunks_give_the_values_that_the_library_does(lab, data):
    values = np.random.default_rng(0).random((70, 1500)).astype(">f8")
    path = hdf5(data / "a.h5", {"x": values}, chunks=(64, 1000), compression="gzip")
    lab.register(features={"x": {"type": "float", "shape": [1500]}})
    batches = auditor.open_split("toy", "train", registry=lab.registry).pipeline
    assert np.allclose(np.concatenate([each["x"] for each in batches]), values)
    flip(path, path.stat().st_size // 3)
    assert codes(lab.check("scan")) == ["file_corrupt"]
