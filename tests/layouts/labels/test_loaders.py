"""Sound files that a trainer's loader would refuse, or drop."""

import json

import h5py
import numpy as np
import pyarrow as pa
import pytest

from tests.decode.contents.containers import CONTAINERS, lines
from tests.readers.specimens import written
from tests.support.lab import codes, only, warnings
from tests.support.labelled import coco, coco_document, edit_json, image, lerobot, parquet, put, yolo
from tests.support.stores import megatron
from tests.support.writers import tar, write

TRAIN = "annotations/instances_train2017.json"
POLYGON = "{label} 0.1 0.1 0.5 0.1 0.5 0.5\n"


def _without_sizes(document):
    for each in document["images"]:
        del each["width"], each["height"]


OF_COCO = {
    "its id is 0": lambda document: document["annotations"][1].update(id=0),
    "lacks `area` or `iscrowd`": lambda document: document["annotations"][1].pop("iscrowd"),
    "`segmentation` is empty": lambda document: document["annotations"][1].update(segmentation=[]),
    "needs to make its mask": _without_sizes,
}


@pytest.mark.parametrize("what", OF_COCO)
def test_pycocotools(lab, what):
    put(lab.data, coco())
    edit_json(lab.data / TRAIN, OF_COCO[what])
    assert ((run := lab.check("scan")).status, what in only(run, "annotation_invalid").message) == ("passed", True)


def test_boxes_alone_need_no_outlines(lab):
    put(lab.data, coco())
    edit_json(lab.data / TRAIN, lambda document: [each.update(segmentation=[]) for each in document["annotations"]])
    assert lab.check("scan").findings == ()


def test_an_annotation_file_that_no_split_uses_only_warns(lab):
    side = coco_document(["val_0.jpg", "val_1.jpg", "gone.jpg"])
    side["annotations"][0]["category_id"], side["images"][1]["width"] = 9, 65
    put(lab.data, coco() | {"annotations/instances_minival2017.json": json.dumps(side)})
    assert ((run := lab.check("scan")).status, warnings(run)) == ("passed", ["annotation_invalid", "file_missing"])


@pytest.mark.parametrize(
    ("what", "more"),
    [
        ("no key `val`", {"data.yaml": "train: images/train\nvalid: images/val\nnames: [cat, dog]\n"}),
        ("does not load .jfif", {"images/train/a.jfif": image("a")}),
        ("under 10 pixels", {"images/train/a.jpg": image("a", (9, 40))}),
        ("cannot train to segment", {"labels/train/train_1.txt": "0 0.5 0.5 0.2 0.2\n"}),
    ],
)
def test_ultralytics(lab, what, more):
    put(lab.data, yolo(row=POLYGON))
    assert lab.check("scan").findings == ()
    put(lab.data, more)
    assert [(each.severity, what in each.message) for each in lab.check("scan").findings] == [("warning", True)]


def _card(*names):
    features = [{"name": each, "dtype": "string"} for each in names]
    return f"---\ndataset_info: {json.dumps({'features': features, 'splits': [{'name': 'train'}]})}\n---\n"


@pytest.mark.parametrize("container", ["parquet", "csv", "jsonl"])
def test_the_card_must_list_the_columns(lab, container):
    rows = [{"id": at, "text": "words", "meta": {"url": "a"}} for at in range(9)]
    write(lab.data / f"data/train-00000-of-00001.{container}", CONTAINERS[container](rows))
    write(lab.data / "README.md", _card("id", "text", "meta", "__index_level_0__"))
    assert lab.check().findings == ()
    write(lab.data / "README.md", _card("id", "meta"))
    assert (codes(run := lab.check()), "has `text`" in run.findings[0].message) == (["schema_mismatch"], True)
    write(lab.data / "README.md", _card("id", "text", "meta", "label"))
    assert codes(lab.check()) == ["schema_mismatch"] * (container != "jsonl")


@pytest.mark.parametrize(
    ("name", "row", "how"),
    [
        ("test.jsonl", {"sentence": "a", "label": 1}, "has `sentence` and has no values in `text`"),
        ("val.jsonl", {"text": "a"}, "has no values in `label`"),
        ("train-2.jsonl", {"text": "a", "label": 1, "url": "b"}, "has `url`"),
        ("test.jsonl", {"text": "a"}, None),
    ],
)
def test_json_files_with_other_fields(lab, name, row, how):
    put(lab.data, {f"train-{at}.jsonl": lines([{"text": f"{at}", "label": 1}] * 9) for at in range(2)})
    write(lab.data / name, lines([row] * 9))
    assert [(each.severity, how in each.message) for each in lab.check().findings] == [("warning", True)] * bool(how)


ARCHIVE = written(lambda out: np.savez(out, x=np.arange(9)))


@pytest.mark.parametrize(
    ("ending", "sound", "bad"),
    [("cls", b"3\n", b"cat"), ("txt", "é".encode(), b"caf\xe9"), ("npz", ARCHIVE, ARCHIVE[:99])],
    ids=["cls", "txt", "npz"],
)
def test_webdataset(lab, ending, sound, bad):
    write(lab.data / "train.tar", tar((f"{at}.{ending}", bad if at == 2 else sound) for at in range(4)))
    assert only(lab.check(format="webdataset"), "record_undecodable").record == 2


def test_megatron_asserts_where_the_last_document_ends(lab):
    megatron(lab.data, documents=[0, 4, 11])
    assert "at sequence 11 of 12" in only(lab.check("scan"), "file_corrupt").message


def test_lerobot_takes_tasks_by_position(lab):
    put(
        lab.data,
        lerobot(3) | {"meta/tasks.parquet": parquet(pa.table({"task_index": [1, 0], "task": ["put", "pick"]}))},
    )
    assert "by position" in only(lab.check("scan"), "metadata_invalid").message


def test_an_hdf5_file_without_arrays(lab):
    for at in range(3):
        with h5py.File(lab.data / f"train_{at}.h5", "w") as file:
            file.create_group("batch").update({"cell": np.eye(3) + at, "atoms": np.arange(8)} if at else {})
    assert only(lab.check("scan", record="file"), "oddity").file == "train_0.h5"


def test_a_card_without_splits_promises_its_columns_unless_a_script_makes_them(lab):
    put(
        lab.data,
        {
            "train.parquet": parquet(pa.table({"id": [1]})),
            "README.md": "---\ndataset_info:\n  features: [{name: text}]\n---\n",
        },
    )
    assert codes(lab.check("scan")) == ["schema_mismatch"]
    write(lab.data / "toy.py", "import datasets\n")
    assert lab.check("scan").findings == ()
