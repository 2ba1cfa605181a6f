"""YOLO's label files, masks, depth maps and data.yaml."""

import shutil

import pytest

from tests.support.damage import cut
from tests.support.lab import codes, files, found, only
from tests.support.labelled import depth_map, image, images, mask, put, replace_in, yolo, yolo_maps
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
def test_labels_are_read_however_they_were_saved(lab, encoding):
    dataset = LAYOUTS["lists"]()
    for name, content in dataset.items():
        if not name.endswith(".jpg"):
            text = content if isinstance(content, str) else content.decode()
            dataset[name] = ("\n" + text).replace("\n", " \r\n\r\n").encode(encoding)
    put(lab.data, dataset)
    run = lab.check("scan")
    assert (found(run), run.status, run.splits[0].profile["boxes"]["count"]) == ({"train": 4, "val": 2}, "passed", 4)
    assert ["Ultralytics drops" in each.message for each in run.findings] == [True, True] * (encoding == "utf-16")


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


@pytest.mark.parametrize(
    "layout", [yolo, lambda: yolo_maps("nc: 3", "masks"), lambda: yolo_maps("nc: 1", "depth", "npy")]
)
@pytest.mark.parametrize(("lost", "severity"), [(1, "warning"), (3, "error")])
def test_labels_without_images_fail_once_they_are_most(lab, layout, lost, severity):
    put(lab.data, layout())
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


DEPTH = "names: {0: depth}\n"
MAPS = {
    "masks_dir": ("nc: 3\nmasks_dir: annotations\n", "annotations"),
    "the default folder": ("nc: 3\n", "masks"),
    "SPLIT/masks": ("nc: 3\nmasks_dir: ./gt/\n", "gt", "png", "{split}/{kind}"),
    "depth in PNG": (f"{DEPTH}depth_scale: 256\n", "depth"),
    "depth in NPY": ("nc: 1\n", "depth", "npy"),
}


def maps_in(dataset, split):
    return [name for name in dataset if f"/{split}_" in name and "images/" not in name]


@pytest.mark.parametrize("layout", MAPS.values(), ids=MAPS)
def test_each_image_needs_its_whole_mask_or_depth_map_and_no_label_file(lab, layout):
    put(lab.data, dataset := yolo_maps(*layout))
    run = lab.check("scan")
    assert (run.format, found(run), run.findings) == ("yolo", {"train": 4, "val": 2}, ())
    first, second = maps_in(dataset, "val")
    cut(lab.data / first, len(dataset[first]) - 30)
    assert files(lab.check("scan"), "file_truncated") == [first]
    write(lab.data / first, b"")
    assert files(lab.check("scan"), "file_empty") == [first]
    write(lab.data / first, b"Something else entirely")
    assert [each.file for each in lab.check("scan").findings if each.severity == "error"] == [first]
    (lab.data / first).unlink()
    assert files(lab.check("stat"), "file_missing") == [first]
    (lab.data / second).unlink()
    assert codes(lab.check("stat")) == ["file_missing"]


@pytest.mark.parametrize("layout", MAPS.values(), ids=MAPS)
def test_masks_and_depth_maps_do_not_stand_in_for_lost_images(lab, layout):
    put(lab.data, yolo_maps(*layout))
    for split in ("val", "train"):
        shutil.rmtree(next(lab.data.rglob(f"{split}_0.jpg")).parent)
        assert set(codes(lab.check("stat"))) == {"split_missing"}


def test_a_listed_image_is_not_found_among_the_masks(lab):
    dataset = yolo_maps("", "masks", of_images="png")
    lists = "".join(f"./{name}\n" for name in dataset if name.startswith("images/train"))
    put(lab.data, with_yaml(dataset, "train: train.txt\nval: images/val\n") | {"train.txt": lists})
    assert lab.check("scan").findings == ()
    (lab.data / "images/train/train_1.png").unlink()
    assert [each.file for each in lab.check("stat").findings if each.severity == "error"] == [
        "images/train/train_1.png"
    ]


def test_a_mask_needs_its_images_size(lab):
    put(lab.data, yolo_maps("nc: 3\n", "masks") | {"masks/val/val_0.png": mask("a", (32, 24))})
    assert files(lab.check("scan"), "annotation_invalid") == ["masks/val/val_0.png"]


@pytest.mark.parametrize("ending", ["png", "npy"])
@pytest.mark.parametrize(
    ("keys", "words"), [({"size": (32, 24)}, None), ({"size": (48, 64)}, "proportions"), ({"dtype": "uint8"}, "map")]
)
def test_a_depth_map_needs_its_type_and_only_its_images_proportions(lab, ending, keys, words):
    name = f"depth/val/val_0.{ending}"
    put(lab.data, yolo_maps(DEPTH, "depth", ending) | {name: depth_map(name, **keys)})
    run = lab.check("scan")
    assert words in only(run, "annotation_invalid").message if words else run.findings == ()


def test_a_depth_map_is_held_against_its_image_as_exif_turns_it_and_again_when_that_changes(lab):
    name = "images/val/val_0.jpg"
    put(lab.data, yolo_maps(DEPTH, "depth") | {name: image(name, (48, 64), orientation=6)})
    lab.register(changes="allow")
    assert lab.audit().findings == ()
    put(lab.data, {name: image(name, (48, 64))})
    assert files(lab.audit(changed=True), "annotation_invalid") == ["depth/val/val_0.png"]


@pytest.mark.parametrize("folder", ["masks", "depth"])
def test_maps_may_be_linked_ignored_or_absent_from_a_test_split(lab, folder):
    put(lab.data, yolo_maps(f"test: images/test\n{DEPTH if folder == 'depth' else 'nc: 3'}", folder))
    put(lab.data, images("images/test/a.jpg"))
    assert not lab.check("scan", ignore=folder).findings
    (lab.data / folder).rename(lab.data / "v2")
    (lab.data / folder).symlink_to("v2")
    run = lab.check("scan")
    assert (run.status, found(run)) == ("passed", {"train": 4, "val": 2, "test": 1})


def test_depth_maps_beside_boxes_do_not_make_up_for_lost_labels(lab):
    put(lab.data, yolo_maps("", "depth", "npy") | yolo())
    assert lab.check("scan").status == "passed"
    shutil.rmtree(lab.data / "labels")
    assert codes(lab.check("stat")) == ["file_missing"]
