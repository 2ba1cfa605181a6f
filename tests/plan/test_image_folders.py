import shutil
import struct
import zlib

import pytest

from tests.support.damage import cut, overwrite
from tests.support.lab import codes, files, found, only, warnings
from tests.support.writers import WEB_PAGE, image_folders, picture, write


@pytest.fixture(autouse=True)
def _folders(data):
    image_folders(data)


def test_splits_and_classes_come_from_the_folders(lab, data):
    write(data / "labels.txt", "cat\ndog\n")
    run = lab.check()
    assert run.findings == ()
    assert found(run) == {"train": 6, "val": 4}
    assert run.splits[0].profile["label"]["classes"] == {"cat": 3, "dog": 3}


def test_other_files_beside_the_images_are_pointed_out_and_change_nothing_else(lab, data):
    for name in ("extra.h5", "model.h5", *(f"labels/{index}.txt" for index in range(11))):
        write(data / name, "x")
    run = lab.check("stat")
    assert run.format == "imagefolder"
    assert found(run) == {"train": 6, "val": 4}
    assert files(run, "file_unexpected") == ["extra.h5"]


def test_stat_counts_the_files(lab):
    assert codes(lab.check("stat", splits={"train": 7})) == ["size_mismatch"]


def test_train_among_class_folders_is_a_class(lab, data):
    image_folders(data, [("vehicles", 2)], ["boat", "train", "tram"])
    write(data / "vehicles/train/.ipynb_checkpoints/0.jpg", picture("JPEG"))
    assert found(lab.check("scan", path="data/vehicles")) == {"train": 6}


def test_a_macs_side_files_give_one_warning(lab, data):
    for name in ("train/cat/._0.jpg", "train/dog/._1.jpg", ".DS_Store", "__MACOSX/train/._cat"):
        write(data / name, b"\0\5\x16\7")
    run = lab.check()
    assert [(each.code, each.count) for each in run.findings] == [("oddity", 4)]
    assert found(run)["train"] == 6


@pytest.mark.parametrize("content", [picture("PNG"), picture("JPEG", mode="CMYK")])
def test_usable_oddities(lab, data, content):
    write(data / "train/dog/1.jpg", content)
    run = lab.check()
    assert run.status == "passed"
    assert files(run, "oddity") == ["train/dog/1.jpg"]


def test_valid_images_that_tensorflow_rejects(lab, data):
    write(data / "train/dog/a.tiff", picture("TIFF"))
    write(data / "train/dog/b.BMP", picture("BMP", mode="1"))
    write(data / "train/dog/c.jpg", picture("JPEG") + b"\n\n")
    write(data / "train/dog/d.webp", picture("WEBP", mode="RGBA"))
    run = lab.check()
    assert run.findings == ()
    assert found(run)["train"] == 10


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
def test_empty_half_and_foreign_files_are_each_named(lab, data, depth):
    cut(data / "train/cat/0.jpg", 0)
    cut(data / "train/cat/1.jpg", 3000)
    write(data / "train/dog/2.jpg", WEB_PAGE)
    run = lab.check(depth)
    faults = {(each.code, each.file[6:]) for each in run.findings}
    assert faults == {("file_empty", "cat/0.jpg"), ("file_truncated", "cat/1.jpg"), ("not_data", "dog/2.jpg")}
    assert found(run)["train"] == 3


def test_a_zeroed_jpeg_tail_which_pillow_would_pass(lab, data):
    path = data / "val/cat/0.jpg"
    overwrite(path, path.stat().st_size - 900, bytes(900))
    assert lab.check().status == "failed"


def test_half_a_tiff(lab, data):
    write(data / "train/dog/a.tiff", picture("TIFF", (64, 64))[:5000])
    assert files(lab.check(), "record_undecodable") == ["train/dog/a.tiff"]


def test_too_many_pixels_is_not_corruption(lab, data):
    content = bytearray(picture())
    content[16:24] = struct.pack(">II", 15_000, 15_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    write(data / "train/dog/huge.png", content)
    run = lab.check()
    assert run.status == "inconclusive"
    assert files(run, "limit_exceeded") == ["train/dog/huge.png"]


@pytest.mark.parametrize("folder", ["train/.ipynb_checkpoints", "val/fox"])
def test_an_extra_folder_would_shift_the_labels(lab, data, folder):
    (data / folder).mkdir()
    assert folder.partition("/")[2] in only(lab.check("stat"), "classes_mismatch").message
    assert lab.check("stat", classes="independent").status == "passed"


def test_a_split_without_class_folders_is_left_out_of_the_comparison(lab, data):
    write(data / "test/0.jpg", picture("JPEG"))
    run = lab.check()
    assert run.findings == ()
    assert found(run)["test"] == 1


def test_equal_images_are_repeats_and_not_overwritten_shards(lab, data):
    for name in ("train/dog/0.jpg", "val/dog/0.jpg"):
        write(data / name, (data / "train/cat/0.jpg").read_bytes())
    run = lab.check("scan")
    assert run.status == "passed"
    assert warnings(run) == ["duplicate_records", "split_overlap"]


@pytest.mark.parametrize("test", ["test/test/cat", "test/images", "test/unknown"])
def test_a_splits_only_folder_is_no_class_where_it_just_wraps_the_split(lab, data, test):
    shutil.rmtree(data)
    folders = ["train/train/cat", "train/train/dog", test, test.replace("cat", "dog")]
    for at, folder in enumerate(folders):
        write(data / folder / f"{at}.png", picture())
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"train": 2, "test": 2})
    (data / "train/train/dog").rename(data / "train/train/Dog")
    assert lab.check("scan").status == ("failed" if "cat" in test else "passed")


@pytest.mark.parametrize(("folder", "is_a_class"), [("images", False), ("cats", True)])
def test_a_folder_beside_all_the_images_is_no_empty_class(lab, data, folder, is_a_class):
    shutil.rmtree(data)
    for at in range(3):
        write(data / f"{folder}/{at}.png", picture())
        write(data / f"truth/{at}.seg", f"0 0 {at} 11\n")
    assert ["hold no records" in each.message for each in lab.check("scan").findings] == [True] * is_a_class
