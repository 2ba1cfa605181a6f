"""Images and their masks."""

import shutil

import pytest

from tests.support.lab import codes, files, found, only
from tests.support.labelled import SPLITS, images, mask, put, segmentation
from tests.support.writers import write

LAYOUTS = {
    "plain": ("images/{split}/{stem}.jpg", ["masks/{split}/{stem}.png"]),
    "splits first": ("{split}/images/{stem}.jpg", ["{split}/labels/{stem}.png"]),
    "ADE20K": ("images/{split}/ADE_{stem}.jpg", ["annotations/{split}/ADE_{stem}.png"]),
    "MMSegmentation": ("img_dir/{split}/{stem}.jpg", ["ann_dir/{split}/{stem}.png"]),
    "CamVid": ("{split}/{stem}.png", ["{split}annot/{stem}.png"]),
    "Carvana": ("{split}/{stem}.jpg", ["{split}_masks/{stem}_mask.png"]),
    "Roboflow": ("{split}/{stem}.jpg", ["{split}/{stem}_mask.png"]),
    "LoveDA": ("{split}/Rural/images_png/{stem}.png", ["{split}/Rural/masks_png/{stem}.png"]),
    "Penn-Fudan": ("{split}/PNGImages/{stem}.png", ["{split}/PedMasks/{stem}_mask.png"]),
    "ISIC": ("Task1-2_{split}_Input/{stem}.jpg", ["Task1_{split}_GroundTruth/{stem}_segmentation.png"]),
    "Cityscapes": (
        "leftImg8bit/{split}/ulm/{stem}_leftImg8bit.png",
        [f"gtFine/{{split}}/ulm/{{stem}}_gtFine_{kind}.png" for kind in ("labelIds", "color")],
    ),
}
layouts = pytest.mark.parametrize(("of_image", "of_masks"), LAYOUTS.values(), ids=LAYOUTS)


def second(pattern):
    return pattern.format(split="train", stem="scene_t001")


@layouts
def test_masks_are_not_counted_and_a_test_split_needs_none(lab, of_image, of_masks):
    put(lab.data, segmentation(SPLITS, of_image, of_masks) | segmentation({"test": 2}, of_image, ()))
    run = lab.check("scan")
    assert (run.format, found(run), run.findings) == ("segmentation", SPLITS | {"test": 2}, ())


@layouts
@pytest.mark.parametrize("side", ["image", "mask"])
def test_a_lost_half_is_named(lab, of_image, of_masks, side):
    put(lab.data, segmentation(SPLITS, of_image, of_masks))
    (lab.data / (lost := second(of_image if side == "image" else of_masks[0]))).unlink()
    run = lab.check("stat")
    assert (run.status, files(run, "file_missing")) == ("failed", [lost])


@layouts
def test_a_mask_of_another_size_is_named_with_its_image(lab, of_image, of_masks):
    put(lab.data, segmentation(SPLITS, of_image, of_masks))
    write(lab.data / second(of_masks[0]), mask("small", (32, 24)))
    fault = only(lab.check("scan"), "annotation_invalid")
    assert fault.message.startswith(f"{second(of_masks[0])} is 32x24, but {second(of_image)} is 64x48.")


@pytest.mark.parametrize("folder", ["masks/val", "images/val"])
@pytest.mark.parametrize("ignore", [[], ["*.bak"]])
def test_a_lost_folder_fails(lab, folder, ignore):
    put(lab.data, segmentation())
    shutil.rmtree(lab.data / folder)
    run = lab.check("stat", ignore=ignore)
    assert codes(run) == ["file_missing"]
    assert all(name.startswith(("images/val", "masks/val")) for name in files(run, "file_missing"))


@pytest.mark.parametrize("ignored", ["images/val", "images/train/scene_t001.jpg"])
def test_the_masks_of_ignored_images_are_no_error(lab, ignored):
    put(lab.data, segmentation())
    assert codes(lab.check("scan", ignore=ignored)) == []


def test_classes_that_are_named_like_masks_stay_classes(lab):
    put(lab.data, images(*(f"train/{label}/{at}.jpg" for label in ("with_mask", "without_mask") for at in range(3))))
    run = lab.check("scan")
    assert (run.format, found(run), run.findings) == ("imagefolder", {"train": 6}, ())


def test_an_emptied_folder_of_masks_fails(lab):
    put(lab.data, images("images/a.jpg", "images/b.jpg"))
    (lab.data / "masks").mkdir()
    assert codes(lab.check("stat")) == ["file_missing"]


def test_a_kind_of_mask_that_another_split_has_throughout_is_needed(lab):
    put(lab.data, segmentation(SPLITS, *LAYOUTS["Cityscapes"]))
    for path in sorted(lab.data.glob("gtFine/train/*/*labelIds.png"))[:3]:
        path.unlink()
    assert len(files(lab.check("stat"), "file_missing")) == 3


@pytest.mark.parametrize("folder", ["pred_masks", "masks_old"])
def test_predictions_and_backups_are_no_masks(lab, folder):
    put(lab.data, segmentation() | {f"{folder}/train/scene_t{at:03d}.png": mask(at, (8, 8)) for at in range(3)})
    run = lab.check("scan")
    assert (run.status, found(run)) == ("passed", SPLITS)


def test_a_class_may_be_called_labels(lab):
    put(lab.data, images(*(f"{label}/{at}.png" for label in ("bills", "labels", "photos", "tickets") for at in "01")))
    assert lab.check("stat").format == "imagefolder"
