"""COCO files against their images."""

import json

import pytest

from tests.support.lab import codes, files, found, levels, only, warnings
from tests.support.labelled import coco, coco_document, edit_json, image, images, mask, put
from tests.support.writers import write

TRAIN = "annotations/instances_train2017.json"


def exported(json_name, folder, written=""):
    dataset = {}
    for split in ("train", "test"):
        dataset |= images(*(f"{folder.format(split)}/{at}.jpg" for at in range(3)))
        dataset[json_name.format(split)] = json.dumps(
            coco_document(f"{written.format(split)}{at}.jpg" for at in range(3))
        )
    return dataset


EXPORTS = {
    "Roboflow": ("{}/_annotations.coco.json", "{}"),
    "CVAT and Datumaro": ("annotations/instances_{}.json", "images/{}"),
    "FiftyOne": ("{}/labels.json", "{}/data"),
    "paths from the root": ("{}.json", "images/{}", "images/{}/"),
    "paths from Windows": ("annotations/{}.json", "{}", "C:\\Users\\me\\set\\{}\\"),
    "an unpacked archive": ("coco/annotations/instances_{}2017.json", "coco/images/{}2017"),
}


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
def test_an_export_passes_and_a_lost_image_is_not_found_in_another_split(lab, export):
    put(lab.data, exported(*export))
    run = lab.check("scan")
    assert (run.format, found(run), run.findings) == ("coco", {"train": 3, "test": 3}, ())
    (lab.data / (lost := f"{export[1].format('train')}/1.jpg")).unlink()
    assert files(lab.check("stat"), "file_missing") == [lost]


def test_label_studios_export_has_one_split(lab):
    names = [f"images/ab{at}-photo.jpg" for at in range(3)]
    put(lab.data, images(*names) | {"result.json": json.dumps(coco_document(names), indent=2)})
    run = lab.check()
    assert (run.format, found(run), run.findings) == ("coco", {"train": 3}, ())
    assert levels(run) == {"decoded": 3, "parsed": 1}


def test_several_files_of_a_split_count_it_once_and_a_test_split_needs_none(lab):
    put(lab.data, coco() | images("test2017/a.jpg"))
    document = json.loads((lab.data / TRAIN).read_text())
    captions = [{"id": at, "image_id": 1, "caption": "A cat."} for at in range(5)]
    write(
        lab.data / "annotations/captions_train2017.json",
        json.dumps({"images": document["images"], "annotations": captions}),
    )
    people = [{"id": 1, "name": "person", "keypoints": ["nose", "eye"]}]
    poses = [document["annotations"][1] | {"keypoints": [5, 6, 2, 0, 0, 0]}]
    write(
        lab.data / "annotations/person_keypoints_train2017.json",
        json.dumps(document | {"annotations": poses, "categories": people}),
    )
    run = lab.check("scan")
    assert (found(run), run.findings) == ({"train": 4, "val": 2, "test": 1}, ())
    assert next(each.profile for each in run.splits if each.name == "train") == {
        "boxes": {"count": 4, "classes": {"cat": 2, "dog": 2}},
        "captions": {"count": 5},
        "keypoints": {"count": 1, "classes": {"person": 1}},
    }


ERRORS = {
    "an unknown image": ({"image_id": 99}, "no image has the id 99"),
    "an id as text": ({"image_id": "2"}, "no image has the id '2'"),
    "an unknown class": ({"category_id": 0}, "no category has the id 0"),
    "a repeated id": ({"id": 101}, "the same id"),
    "a negative size": ({"bbox": [30, 5, -10, 10]}, "negative"),
    "three numbers": ({"bbox": [1, 2, 3]}, "not four numbers"),
    "numbers as text": ({"bbox": ["1", "2", "3", "4"]}, "not four numbers"),
    "NaN": ({"bbox": [1, 2, float("nan"), 4]}, "not four numbers"),
    "a box of a larger image": ({"bbox": [100, 80, 50, 50]}, "does not fit"),
    "an odd polygon": ({"segmentation": [[1, 2, 3, 4, 5, 6, 7]]}, "no pairs"),
    "a flat polygon": ({"segmentation": [1, 2, 3, 4, 5, 6]}, "neither lists"),
    "runs of another size": ({"segmentation": {"size": [64, 48], "counts": "abc"}}, "run-length"),
    "too few runs": ({"segmentation": {"size": [48, 64], "counts": [5, 5]}}, "covers 10 pixels"),
    "no box": ({"bbox": None}, "no `bbox`"),
    "an area as text": ({"area": "x"}, "`area`"),
    "a polygon of a larger image": ({"segmentation": [[500, 500, 900, 500, 900, 900]]}, "wholly outside"),
    "broken keypoints": ({"keypoints": [1, 2]}, "triples"),
}


@pytest.mark.parametrize(("change", "words"), ERRORS.values(), ids=ERRORS)
def test_what_a_trainer_would_reject_is_an_error(lab, change, words):
    put(lab.data, coco())
    edit_json(lab.data / TRAIN, lambda document: document["annotations"][1].update(change))
    fault = only(lab.check("scan"), "annotation_invalid")
    assert (fault.severity, fault.file, fault.split) == ("error", TRAIN, "train")
    assert words in fault.message
    assert "image_id" in change or "train_1.jpg" in fault.message


@pytest.mark.parametrize(
    "change", [{"bbox": [4, 5, 0, 10]}, {"bbox": [50, 40, 15, 9]}, {"segmentation": [[1, 2, 3, 4]]}]
)
def test_the_blemishes_of_published_sets_make_one_warning(lab, change):
    put(lab.data, coco())
    edit_json(lab.data / TRAIN, lambda document: [each.update(change) for each in document["annotations"]])
    fault = only(run := lab.check("scan"), "annotation_invalid")
    assert (run.status, fault.severity, fault.count) == ("passed", "warning", 4)


@pytest.mark.parametrize(
    ("size", "orientation", "wanted"),
    [
        ((48, 64), 6, []),
        ((64, 48), 8, []),
        ((48, 64), 3, ["annotation_invalid"]),
        ((32, 24), None, ["annotation_invalid"]),
    ],
)
@pytest.mark.parametrize("depth", ["scan", "pipeline"])
def test_sizes_are_held_against_the_image_as_stored_or_as_turned(lab, size, orientation, wanted, depth):
    put(lab.data, coco() | {"train2017/train_1.jpg": image("a.jpg", size, orientation)})
    assert codes(lab.check(depth)) == wanted


def test_a_size_past_any_float_is_survived(lab):
    put(lab.data, coco())
    edit_json(lab.data / TRAIN, lambda document: document["images"][1].update(height=10**400))
    assert "height" in only(lab.check("scan"), "annotation_invalid").message


def test_an_unlisted_image_warns_and_is_not_counted(lab):
    put(lab.data, coco() | images("train2017/new.jpg"))
    run = lab.check("scan")
    assert (run.status, found(run)["train"], files(run, "file_unexpected")) == ("passed", 4, ["train2017/new.jpg"])


@pytest.mark.parametrize("order", [("annotations", "categories", "images"), ("categories", "annotations", "images")])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_order_of_keys_and_the_way_of_saving_change_nothing(lab, order, encoding):
    put(lab.data, coco())
    before, document = lab.check("scan"), json.loads((lab.data / TRAIN).read_text())
    text = json.dumps({key: document[key] for key in order}, indent=1).replace("\n", "\r\n\r\n")
    write(lab.data / TRAIN, text.encode(encoding))
    after = lab.check("scan")
    assert (after.findings, [each.profile for each in after.splits]) == ((), [each.profile for each in before.splits])


@pytest.mark.parametrize(("share", "code"), [(0, "file_empty"), (0.1, "file_truncated"), (0.9, "file_truncated")])
def test_a_cut_file_is_named(lab, share, code):
    put(lab.data, dataset := coco())
    write(lab.data / TRAIN, dataset[TRAIN][: int(share * len(dataset[TRAIN]))])
    run = lab.check("scan")
    assert (codes(run), files(run, code)) == ([code], [TRAIN])


def test_training_images_without_their_file_fail(lab):
    put(lab.data, coco())
    (lab.data / TRAIN).unlink()
    assert codes(lab.check("stat")) == ["file_missing"]


@pytest.mark.parametrize("path", ["../../outside.jpg", "{folder}/outside.jpg"])
def test_a_path_never_leads_outside(lab, path):
    put(lab.data, coco() | {"../outside.jpg": image("outside.jpg")})
    edit_json(lab.data / TRAIN, lambda document: document["images"][0].update(file_name=path.format(folder=lab.folder)))
    run = lab.check("scan")
    assert (codes(run), found(run)["train"]) == (["file_missing"], 3)


def test_splits_that_number_their_classes_differently_fail(lab):
    put(lab.data, coco())
    swapped = [{"id": 1, "name": "dog"}, {"id": 2, "name": "cat"}]
    edit_json(lab.data / TRAIN, lambda document: document.update(categories=swapped))
    assert codes(lab.check("scan")) == ["classes_mismatch"]
    assert not lab.check("scan", classes="independent").findings


def test_panoptic_masks_are_needed_and_not_counted(lab):
    put(lab.data, coco({"train": 3}))
    document, folder = json.loads((lab.data / TRAIN).read_text()), lab.data / "annotations/panoptic_train2017"
    segment = {"id": 7, "category_id": 1, "bbox": [0, 0, 9, 9]}
    own = [{"image_id": 1 + at, "file_name": f"train_{at}.png", "segments_info": [segment]} for at in range(3)]
    write(folder.with_suffix(".json"), json.dumps(document | {"annotations": own}))
    put(folder, {each["file_name"]: mask(each["file_name"]) for each in own})
    run = lab.check()
    assert (found(run), codes(run), warnings(run)) == ({"train": 3}, [], [])
    (folder / "train_0.png").unlink()
    write(folder / "train_1.png", mask("small", (32, 24)))
    assert codes(lab.check("scan")) == ["annotation_invalid", "file_missing"]


@pytest.mark.parametrize("lost", ["train", "test"])
@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
def test_a_lost_split_is_not_found_in_one_with_equal_names(lab, export, lost):
    put(
        lab.data,
        {name: content for name, content in exported(*export).items() if not (lost in name and ".jpg" in name)},
    )
    run = lab.check("stat")
    assert (codes(run), found(run)[lost]) == (["file_missing"], 0)


def test_splits_may_share_a_folder(lab):
    put(lab.data, images(*(f"train/{at}.jpg" for at in range(5))))
    for split, own in (("train", "012"), ("val", "34")):
        write(lab.data / f"{split}.json", json.dumps(coco_document(f"{at}.jpg" for at in own)))
    run = lab.check("scan")
    assert (found(run), run.findings) == ({"train": 3, "val": 2}, ())


def test_captions_do_not_make_up_for_lost_boxes(lab):
    put(lab.data, coco())
    captions = [{"id": 1, "image_id": 1, "caption": "A cat."}]
    listed = json.loads((lab.data / TRAIN).read_text())["images"]
    write(lab.data / "annotations/captions_train2017.json", json.dumps({"images": listed, "annotations": captions}))
    edit_json(lab.data / TRAIN, lambda document: document.update(annotations=[]))
    fault = only(lab.check("scan"), "annotation_invalid")
    assert (fault.severity, fault.file) == ("error", TRAIN)


def test_datumaros_captions_and_lists_of_images_need_no_classes(lab):
    put(lab.data, coco({"train": 2}))
    document = json.loads((lab.data / TRAIN).read_text()) | {"categories": []}
    (lab.data / TRAIN).unlink()
    write(lab.data / "annotations/image_info_train2017.json", json.dumps(document | {"annotations": []}))
    assert not lab.check("scan").findings
    captions = [{"id": 1, "image_id": 1, "category_id": 0, "caption": "A cat."}]
    write(file := lab.data / "annotations/captions_train2017.json", json.dumps(document | {"annotations": captions}))
    assert not lab.check("scan").findings
    file.unlink()
    put(lab.data, coco({"val": 2}))
    assert codes(lab.check("scan")) == ["annotation_invalid"]


@pytest.mark.parametrize("elsewhere", ["rejected", "runs/detect/predict"])
def test_an_image_that_was_moved_away_is_missing(lab, elsewhere):
    put(lab.data, dataset := coco())
    (lab.data / "train2017/train_1.jpg").unlink()
    write(lab.data / elsewhere / "train_1.jpg", dataset["train2017/train_1.jpg"])
    assert files(lab.check("stat"), "file_missing") == ["train2017/train_1.jpg"]


def test_exports_side_by_side_keep_to_their_own_images(lab):
    for task in ("a", "b"):
        put(lab.data / task, images("images/0.jpg", "images/1.jpg"))
        write(lab.data / task / "annotations/instances_default.json", json.dumps(coco_document(["0.jpg", "1.jpg"])))
    assert found(lab.check("stat", format="coco")) == {"train": 4}
    (lab.data / "b/images/1.jpg").unlink()
    assert files(lab.check("stat", format="coco"), "file_missing") == ["b/images/1.jpg"]


def test_a_backup_is_only_guarded(lab):
    put(lab.data, coco() | {"annotations/instances_train2017_old.json": json.dumps(coco_document(["gone.jpg"]))})
    assert not lab.check("scan").findings
