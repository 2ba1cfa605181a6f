"""YOLO's label files and data.yaml."""

import shutil

import pytest

from tests.support.lab import codes, files, found, only
from tests.support.labelled import images, put, replace_in, yolo
from tests.support.writers import write

LABEL = "labels/train/train_1.txt"
ROW = "0 0.5 0.5 0.2 0.2\n"


def with_yaml(dataset, text):
    return dataset | {"data.yaml": f"{text}nc: 2\nnames: ['cat', 'dog']\n"}


def listed(prefix, dataset):
    lists = {
        f"{split}.txt": "".join(f"{prefix}{name}\n" for name in dataset if split in name and name.endswith(".jpg"))
        for split in ("train", "val")
    }
    return dataset | lists


def darknet():
    dataset = {name: content for name, content in yolo(place="obj_{split}_data").items() if name != "data.yaml"}
    return listed("data/", dataset) | {"obj.names": "cat\ndog\n", "obj.data": "classes = 2\n"}


LAYOUTS = {
    "images/SPLIT": yolo,
    "SPLIT/images": lambda: yolo(place="{split}/{kind}"),
    "Roboflow": lambda: with_yaml(
        yolo({"train": 4, "valid": 2}, "{split}/{kind}"),
        "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n",
    ),
    "another machine": lambda: with_yaml(yolo(), "path: /content/sets/pets\ntrain: images/train\nval: images/val\n"),
    "Windows": lambda: with_yaml(yolo(), "train: D:\\pets\\images\\train\nval: D:\\pets\\images\\val\n"),
    "lists": lambda: with_yaml(listed("./", yolo()), "train: train.txt\nval: val.txt\n"),
    "CVAT's Darknet": darknet,
    "polygons": lambda: yolo(row="{label} 0.1 0.1 0.9 0.1 0.5 0.8\n"),
    "oriented boxes": lambda: yolo(row="{label} 0.1 0.1 0.9 0.2 0.8 0.9 0.05 0.8\n"),
    "poses": lambda: with_yaml(
        yolo(row="{label} 0.5 0.5 0.2 0.2 0.5 0.5 2 0 0 0\n"),
        "train: images/train\nval: images/val\nkpt_shape: [2, 3]\n",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_passes_and_its_labels_are_read(lab, layout):
    put(lab.data, layout())
    run = lab.check("scan")
    assert (run.format, found(run), run.findings) == ("yolo", {"train": 4, "val": 2}, ())
    assert run.splits[0].profile["boxes"] == {"count": 4, "classes": {"cat": 2, "dog": 2}}


def test_label_studios_export_needs_no_yaml(lab):
    put(lab.data, images("images/a.jpg", "images/b.jpg") | {"classes.txt": "cat\n", "notes.json": "{}"})
    put(lab.data, {"labels/a.txt": ROW, "labels/b.txt": "1 0.5 0.5 0.2 0.2"})
    run = lab.check("scan")
    assert (run.format, found(run), files(run, "annotation_invalid")) == ("yolo", {"train": 2}, ["labels/b.txt"])


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("2 0.5 0.5 0.2 0.2", "the class is 2"),
        ("-1 0.5 0.5 0.2 0.2", "no whole number"),
        ("cat 0.5 0.5 0.2 0.2", "not numbers"),
        ("0 0,5 0,5 0,2 0,2", "not numbers"),
        ("0 32 24 10 10", "not between 0 and 1"),
        ("0 0.5 0.5 0.2", "4 numbers"),
        ("0 0.5 0.5 0.2 0.2 0.9", "6 numbers"),
        ("0 0.5 nan 0.2 0.2", "NaN"),
        ("0 0.1 0.1 0.9 0.1 0.5 0.8", "mixes"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_image(lab, row, words):
    put(lab.data, yolo() | {LABEL: f"{ROW}\n{row}\n"})
    fault = only(lab.check("scan"), "annotation_invalid")
    assert (fault.severity, fault.split) == ("error", "train")
    assert fault.message.startswith(f"{LABEL}, line 3, for images/train/train_1.jpg")
    assert words in fault.message


@pytest.mark.parametrize("row", [ROW, "1 0.5 0.5 0 0.2", "1 0.95 0.5 0.2 0.2", "1 0.5 0.5 1.005 0.2"])
def test_a_blemish_only_warns(lab, row):
    put(lab.data, yolo() | {LABEL: ROW + row})
    assert only(lab.check("scan"), "annotation_invalid").severity == "warning"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_way_of_saving_changes_nothing(lab, encoding):
    dataset = LAYOUTS["lists"]()
    for name, content in dataset.items():
        if not name.endswith(".jpg"):
            text = content if isinstance(content, str) else content.decode()
            dataset[name] = ("\n" + text).replace("\n", " \r\n\r\n").encode(encoding)
    put(lab.data, dataset)
    run = lab.check("scan")
    assert (found(run), run.findings, run.splits[0].profile["boxes"]["count"]) == ({"train": 4, "val": 2}, (), 4)


def test_the_share_of_backgrounds_is_reported(lab):
    put(lab.data, yolo() | {LABEL: ""})
    (lab.data / "labels/train/train_2.txt").unlink()
    run = lab.check()
    assert (run.findings, run.splits[0].profile["backgrounds"]) == ((), {"count": 2, "share": 0.5})


def test_a_training_split_without_labels_fails_whether_they_are_lost_or_empty(lab):
    put(lab.data, yolo())
    for path in (lab.data / "labels/train").iterdir():
        write(path, "")
    assert codes(lab.check("scan")) == ["annotation_invalid"]
    shutil.rmtree(lab.data / "labels/train")
    assert codes(lab.check("stat")) == ["file_missing"]


def test_a_list_names_a_lost_image(lab):
    put(lab.data, LAYOUTS["lists"]())
    (lab.data / "images/val/val_1.jpg").unlink()
    errors = [each for each in lab.check("stat").findings if each.severity == "error"]
    assert [(each.file, "val.txt" in each.message) for each in errors] == [("images/val/val_1.jpg", True)]


@pytest.mark.parametrize(("ignore", "wanted"), [([], ["split_missing"]), (["*.bak"], ["split_missing"]), (["val"], [])])
def test_a_lost_split_fails_unless_it_is_ignored(lab, ignore, wanted):
    put(lab.data, yolo())
    shutil.rmtree(lab.data / "images/val")
    assert codes(lab.check("stat", ignore=ignore)) == wanted


@pytest.mark.parametrize(("old", "new"), [("  1: dog", "  2: dog"), ("names:", "nc: 3\nnames:"), ("val:", "val: [")])
def test_an_unusable_yaml_is_named_and_the_images_are_still_counted(lab, old, new):
    put(lab.data, yolo())
    replace_in(lab.data / "data.yaml", old, new)
    run = lab.check("scan")
    assert (files(run, "metadata_invalid"), found(run)) == (["data.yaml"], {"train": 4, "val": 2})


def test_captions_beside_images_are_no_labels(lab):
    put(lab.data, images("a.jpg", "b.jpg") | {"a.txt": "2 cats on a sofa", "b.txt": "A dog."})
    run = lab.check("scan")
    assert (run.format, run.status) == ("imagefolder", "passed")


@pytest.mark.parametrize(
    ("row", "status"),
    [
        ("0 .5 .5 .2 .2", "passed"),
        ("0.0e+00 5.0e-01 5.0e-01 2.0e-01 2.0e-01", "passed"),
        ("0 32 24 10 10", "failed"),
        ("0 0,5 0,5 0,2 0,2", "failed"),
        ("", "failed"),
    ],
)
def test_without_a_yaml_it_is_detected_even_if_every_label_is_wrong(lab, row, status):
    put(lab.data, yolo(row=row))
    (lab.data / "data.yaml").unlink()
    run = lab.check("scan")
    assert (run.format, run.status) == ("yolo", status)


@pytest.mark.parametrize(("lost", "severity"), [(1, "warning"), (3, "error")])
def test_labels_without_images_fail_once_they_are_most(lab, lost, severity):
    put(lab.data, yolo())
    for at in range(lost):
        (lab.data / f"images/train/train_{at}.jpg").unlink()
    fault = only(lab.check("stat"), "file_missing")
    assert (fault.severity, fault.count) == (severity, lost)


def test_dotas_rows_beside_a_yaml_are_no_lost_labels(lab):
    dataset = yolo(place="{split}/{kind}", row="1 1 9 1 9 9 1 9 cat 0")
    put(lab.data, {name.replace("labels", "labelTxt"): content for name, content in dataset.items()})
    run = lab.check("scan")
    assert (run.format, run.status) == ("imagefolder", "passed")


@pytest.mark.parametrize(
    ("folder", "target"),
    [("labels", "v2"), ("labels", "store/labels"), ("images", "JPEGImages"), ("images/train", "v2")],
)
def test_a_link_gives_its_files_their_names(lab, folder, target):
    put(lab.data, yolo() | {LABEL: "7 0.5 0.5 0.2 0.2"})
    (lab.data / "store").mkdir()
    (lab.data / folder).rename(lab.data / target)
    (lab.data / folder).symlink_to(lab.data / target)
    run = lab.check("scan")
    assert (found(run), [each.file for each in run.findings]) == ({"train": 4, "val": 2}, [LABEL])


def test_a_path_with_a_typing_error_fails(lab):
    put(lab.data, yolo())
    replace_in(lab.data / "data.yaml", "images/val", "images/vall")
    assert "images/vall" in only(lab.check("stat"), "metadata_invalid").message


def test_images_in_a_folder_that_trainers_do_not_pair_with_labels_fail(lab):
    put(lab.data, {name.replace("images", "imgs"): content for name, content in yolo().items()})
    write(lab.data / "data.yaml", "train: imgs/train\nval: imgs/val\nnc: 2\n")
    assert codes(lab.check("stat")) == ["file_missing"]


def test_flips_must_fit_the_keypoints(lab):
    put(lab.data, LAYOUTS["poses"]())
    replace_in(lab.data / "data.yaml", "nc:", "flip_idx: [1, 0]\nnc:")
    assert not lab.check("stat").findings
    replace_in(lab.data / "data.yaml", "[1, 0]", "[1, 0, 2]")
    assert "flip_idx" in only(lab.check("stat"), "metadata_invalid").message


def test_without_a_yaml_a_split_that_lost_all_its_images_fails(lab):
    put(lab.data, {name: content for name, content in yolo().items() if not name.startswith(("data", "images/val"))})
    assert codes(lab.check("stat")) == ["file_missing"]


def test_labels_that_are_ignored_are_not_missed(lab):
    put(lab.data, yolo() | {LABEL: "wrong"})
    assert not lab.check("scan", ignore="labels").findings


@pytest.mark.parametrize(
    ("points", "severity"),
    [
        ("0.9 0.4 1.2 0.42 0.7 0.5", "warning"),
        ("-0.1 0.4 0.3 -0.05 0.2 0.5", "warning"),
        ("0.9 0.4 1.3 0.42 1.2 0.5", "error"),
        ("-0.1 0.4 1.1 0.42 0.5 0.5", "error"),
        ("10 10 40 12 20 30", "error"),
    ],
)
def test_a_polygon_may_reach_over_the_edge_as_long_as_its_box_fits(lab, points, severity):
    put(lab.data, yolo() | {LABEL: f"0 {points}\n"})
    assert only(lab.check("scan"), "annotation_invalid").severity == severity
