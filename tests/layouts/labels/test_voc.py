"""Pascal VOC's lists, XML files and masks."""

import shutil

import pytest

from tests.support.lab import codes, files, found, only
from tests.support.labelled import images, mask, put, replace_in, voc, voc_xml
from tests.support.writers import write

XML = "Annotations/train_0.xml"


@pytest.mark.parametrize("inside", ["", "VOCdevkit/VOC2012"])
def test_trainval_and_the_lists_of_classes_are_no_splits(lab, inside):
    put(lab.data / inside, voc() | {"ImageSets/Main/val.txt": "# a comment\nval_0\nval_1\n"})
    run = lab.check()
    assert (run.format, found(run), run.findings) == ("voc", {"train": 4, "val": 2}, ())
    assert run.splits[0].profile["boxes"] == {"count": 4, "classes": {"cat": 2, "dog": 2}}


@pytest.mark.parametrize(
    ("of_image", "of_xml"), [("train/{}.jpg", "train/{}.xml"), ("images/{}.jpg", "Annotations/{}.xml")]
)
def test_exports_without_lists_are_paired_by_name(lab, of_image, of_xml):
    put(lab.data, images(*map(of_image.format, "abc")) | {of_xml.format(each): voc_xml(each) for each in "abc"})
    run = lab.check("scan")
    assert (run.format, found(run), run.findings) == ("voc", {"train": 3}, ())


@pytest.mark.parametrize("lost", ["JPEGImages/val_1.jpg", XML, "ImageSets/Main/val.txt"])
def test_a_lost_file_is_named_once(lab, lost):
    put(lab.data, voc())
    (lab.data / lost).unlink()
    assert files(lab.check("scan"), "file_missing") == [lost]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<width>64", "<width>640", "says 640x48"),
        ("<xmax>24", "<xmax>2", "negative"),
        ("<xmax>24", "<xmax>240", "does not fit"),
        ("<ymin>5", "<ymin>five", "four numbers"),
        (
            "4</xmin><ymin>5</ymin><xmax>24</xmax><ymax>15",
            ".1</xmin><ymin>.1</ymin><xmax>.4</xmax><ymax>.3",
            "fractions",
        ),
        ("<name>cat", "<name>", "no <name>"),
        ("<name>cat", "<name>cow", "not in labelmap.txt"),
    ],
)
def test_an_error_names_the_file_and_the_image(lab, old, new, words):
    put(lab.data, voc() | {"labelmap.txt": "# label:color_rgb:parts:actions\ncat:1,2,3::\ndog:4,5,6::\n"})
    replace_in(lab.data / XML, old, new)
    fault = only(lab.check("scan"), "annotation_invalid")
    assert (fault.severity, fault.file) == ("error", XML)
    assert words in fault.message
    assert "JPEGImages/train_0.jpg" in fault.message


def test_the_parts_of_a_person_are_no_objects(lab):
    put(lab.data, voc())
    replace_in(lab.data / XML, "</object>", "<part><name>hand</name></part></object>")
    run = lab.check("scan")
    assert (run.findings, run.splits[0].profile["boxes"]["count"]) == ((), 4)


@pytest.mark.parametrize("entity", ['"cat"', 'SYSTEM "file://{folder}/secret"'])
def test_an_entity_is_never_expanded(lab, entity):
    put(lab.data, voc() | {"../secret": "hunter2"})
    doctype = f"<!DOCTYPE annotation [<!ENTITY e {entity.format(folder=lab.folder)}>]>"
    write(lab.data / XML, doctype.encode() + voc_xml("train_0", "&e;"))
    run = lab.check("scan")
    assert "entity" in only(run, "annotation_invalid").message
    assert "hunter2" not in repr(run)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_way_of_saving_changes_nothing(lab, encoding):
    texts = {name: content.decode() for name, content in voc().items() if not name.endswith(".jpg")}
    put(
        lab.data, voc() | {name: f"\n{text}".replace("\n", "\r\n\r\n").encode(encoding) for name, text in texts.items()}
    )
    run = lab.check("scan")
    assert (found(run), run.findings) == ({"train": 4, "val": 2}, ())


def test_masks_are_checked_and_not_counted(lab):
    masks = {name: mask(name) for name in ("SegmentationClass/train_0.png", "SegmentationClass/train_1.png")}
    put(lab.data, voc() | masks | {"ImageSets/Segmentation/train.txt": "train_0\ntrain_1\n"})
    run = lab.check()
    assert (found(run), run.findings) == ({"train": 4, "val": 2}, ())
    write(lab.data / "SegmentationClass/train_0.png", mask("small", (32, 24)))
    (lab.data / "SegmentationClass/train_1.png").unlink()
    assert codes(lab.check("scan")) == ["annotation_invalid", "file_missing"]


@pytest.mark.parametrize("folder", ["Annotations", "SegmentationClass", "JPEGImages"])
def test_a_lost_folder_fails(lab, folder):
    dataset = voc() | {"SegmentationClass/val_0.png": mask("a"), "ImageSets/Segmentation/val.txt": "val_0"}
    put(lab.data, {name: content for name, content in dataset.items() if not name.startswith(folder)})
    run = lab.check("stat")
    assert (codes(run), sorted(found(run))) == (["file_missing"], ["train", "val"])


@pytest.mark.parametrize("text", ["", "train_0\n"])
def test_a_cut_list_shows_against_trainval(lab, text):
    put(lab.data, voc() | {"ImageSets/Main/train.txt": text})
    assert files(lab.check("stat"), "metadata_invalid") == ["ImageSets/Main/trainval.txt"]


def test_without_lists_an_xml_file_needs_its_image(lab):
    put(lab.data, images("images/a.png") | {f"annotations/{each}.xml": voc_xml(each) for each in "ab"})
    run = lab.check("stat")
    assert (run.status, files(run, "file_missing")) == ("failed", ["images/b.png"])


def test_datumaro_writes_no_xml_for_a_background_or_for_classification(lab):
    put(lab.data, voc() | {"labelmap.txt": "cat:1,2,3::\ndog:4,5,6::\n"})
    (lab.data / XML).unlink()
    assert only(lab.check("scan"), "file_missing").severity == "warning"
    shutil.rmtree(lab.data / "Annotations")
    assert not lab.check("scan").findings


def test_labelme_is_not_voc(lab):
    put(lab.data, images("a.jpg") | {"a.xml": "<annotation><imagesize></imagesize><object/></annotation>"})
    run = lab.check("scan")
    assert (run.format, run.status) == ("imagefolder", "passed")
