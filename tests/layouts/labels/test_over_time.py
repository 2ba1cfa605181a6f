"""Labels with discovery, baselines and training code."""

import pytest
import tensorflow as tf

import auditor
from auditor.app.config.registry import load
from tests.support.lab import codes, files, found, only, warnings
from tests.support.labelled import coco, edit_json, images, lerobot, put, replace_in, segmentation, voc, yolo
from tests.support.media import wav
from tests.support.writers import write

LABEL = "labels/train/train_1.txt"


def competition():
    ids = [f"a{index}f" for index in range(12)]
    pictures = images(*(f"train_images/{each}.jpg" for each in ids), "test_images/b1.jpg")
    return pictures | {"train.csv": "id,label\n" + "".join(f"{each},1\n" for each in ids)}


def test_discover_writes_one_entry_for_each_and_they_pass(lab):
    manifest = "".join(f'{{"audio_filepath": "wavs/{at}.wav", "duration": 0.5}}\n' for at in range(3))
    datasets = {
        "coco": ("coco", coco()),
        "yolo": ("yolo", yolo()),
        "roboflow": ("yolo", yolo(place="{split}/{kind}")),
        "voc": ("voc", voc()),
        "masks": ("segmentation", segmentation()),
        "arm2": ("lerobot", lerobot(2)),
        "arm3": ("lerobot", lerobot(3)),
        "contest": ("imagefolder", competition()),
        "speech": ("audiofolder", {f"wavs/{at}.wav": wav(at) for at in range(3)} | {"train_manifest.json": manifest}),
    }
    for name, (_, dataset) in datasets.items():
        put(lab.data / "team" / name, dataset)
    write(lab.registry, lab.run("discover", lab.data, REGISTRY="").stdout)
    assert sorted(spec.path for spec in load(lab.registry).values()) == sorted(
        str(lab.data / "team" / each) for each in datasets
    )
    runs = lab.json("audit", "--all", "--depth", "scan")["runs"]
    assert sorted(run["format"] for run in runs) == sorted(kind for kind, _ in datasets.values())
    assert [run["findings"] for run in runs] == [[]] * len(datasets)


@pytest.mark.parametrize("dataset", [coco, yolo, voc, segmentation])
@pytest.mark.parametrize("name", ["cats", "coco", "data", "test"])
def test_a_folder_of_two_datasets_is_not_taken_for_one(lab, dataset, name):
    put(lab.data / name, dataset())
    put(lab.data / "dogs", dataset())
    write(lab.registry, lab.run("discover", lab.data, REGISTRY="").stdout)
    assert sorted(load(lab.registry)) == sorted([name, "dogs"])


def test_diff_shows_boxes_for_each_class_and_accept_settles_it(lab):
    put(lab.data, yolo())
    lab.register()
    lab.audit()
    write(lab.data / LABEL, "0 0.5 0.5 0.25 0.25\n0 0.2 0.2 0.1 0.1\n")
    assert files(lab.audit(), "file_changed") == [LABEL]
    shown = lab.run("diff", "toy").stdout
    assert "boxes" in shown
    assert "cat" in shown
    lab.run("accept", "toy", "--reason", "relabelled")
    assert lab.audit().status == "passed"
    assert lab.gate().go


@pytest.mark.parametrize("changes", ["forbid", "append"])
def test_a_changed_class_list_fails_until_it_is_accepted(lab, changes):
    put(lab.data, yolo())
    lab.register(changes=changes)
    lab.audit()
    replace_in(lab.data / "data.yaml", "0: cat\n  1: dog", "0: dog\n  1: cat")
    assert "0: cat" in only(lab.audit(), "classes_mismatch").message
    lab.run("accept", "toy", "--reason", "they were swapped")
    assert not lab.audit().findings


def test_images_are_appended_with_their_labels(lab):
    put(lab.data, yolo())
    lab.register(changes="append")
    lab.audit()
    put(lab.data, images("images/train/new.jpg") | {"labels/train/new.txt": "1 0.5 0.5 0.1 0.1\n"})
    run = lab.audit()
    assert (found(run)["train"], run.findings) == (5, ())
    (lab.data / LABEL).unlink()
    assert files(lab.audit(), "file_missing") == [LABEL]


def test_a_run_of_one_split_reads_its_labels_alone_and_settles_them(lab):
    put(lab.data, dataset := yolo())
    lab.register()
    write(lab.data / LABEL, "7 0.5 0.5 0.25 0.25\n")
    lab.run("audit", "toy", "--depth", "scan", "--split", "val")
    lab.run("audit", "toy", "--depth", "scan", "--split", "train", code=1)
    assert lab.status() == "failed"
    write(lab.data / LABEL, dataset[LABEL])
    lab.run("audit", "toy", "--depth", "scan", "--split", "train")
    assert lab.status() != "failed"


def test_a_wrong_label_can_be_waived(lab):
    put(lab.data, yolo() | {LABEL: "7 0.5 0.5 0.25 0.25\n"})
    run = lab.check("scan", waive={"code": "annotation_invalid", "files": LABEL, "reason": "known"})
    assert (run.status, codes(run, "note")) == ("passed", ["annotation_invalid"])


def test_changing_over_to_a_format_with_labels_raises_no_alarm(lab):
    put(lab.data, segmentation())
    lab.register(format="imagefolder")
    assert lab.audit().status == "passed"
    lab.register(format="segmentation")
    run = lab.audit()
    assert (codes(run), warnings(run), found(run)) == ([], [], {"train": 4, "val": 2})


@pytest.mark.parametrize("change", [{"width": 65}, {"id": 2}])
def test_training_code_is_stopped_by_a_wrong_label(lab, change):
    put(lab.data, coco())
    lab.register()
    edit_json(lab.data / "annotations/instances_train2017.json", lambda document: document["images"][0].update(change))
    assert auditor.open_split("toy", "val", registry=lab.registry).evaluate_size() == 2
    with pytest.raises(tf.errors.OpError, match="instances_train2017"):
        auditor.open_split("toy", "train", registry=lab.registry).evaluate_size()


def test_training_output_is_no_data_and_does_not_stop_the_gate(lab):
    put(lab.data, yolo())
    lab.register()
    lab.audit()
    put(lab.data, images("runs/detect/train/results.png") | {"runs/detect/predict/labels/a.txt": "0 .5 .5 .1 .1"})
    assert lab.gate().go
    assert not lab.audit().findings


def test_the_gate_does_not_vouch_for_a_label_that_no_run_has_read(lab):
    put(lab.data, yolo())
    lab.register(changes="append")
    lab.audit()
    write(lab.data / LABEL, (lab.data / LABEL).read_text() + "0 0.5 0.5 0.1 0.1")
    assert lab.gate().answer == "unknown"
    lab.audit()
    assert lab.gate().go
