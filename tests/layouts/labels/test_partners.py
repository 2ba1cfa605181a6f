"""Files that belong together are learnt from their names, and what they agree on from the pairs."""

import numpy as np
import pytest
from PIL import Image

from tests.decode.contents.containers import npy
from tests.support import scans
from tests.support.lab import codes, found, only
from tests.support.labelled import SIZE, image, images, mask, put, yolo_maps
from tests.support.media import film, saved, wav


def sized(at, scale=1):
    return (40 + 4 * at) * scale, 32 * scale


def _frames(folder, count):
    return {f"{folder}/{at:04d}.jpg": image(f"{folder}{at}", (16, 16)) for at in range(count)}


PAIRS = {
    "scales": lambda at, off: {
        f"HR/{at:04d}.png": image(f"{at}.png", sized(at, 2)),
        f"LR/X2/{at:04d}x2.png": image(f"{at}.png", sized(at + off)),
    },
    "suffixes": lambda at, off: {
        f"{at}_left.jpg": image(f"l{at}", sized(at)),
        f"{at}_right.jpg": image(f"r{at}", sized(at + off)),
    },
    "cases": lambda at, off: {
        f"case{at:02d}/ct.dcm": scans.dicom(side=8 + at),
        f"case{at:02d}/roi.dcm": scans.dicom(1, side=8 + at + off),
    },
    "sounds": lambda at, off: {
        f"clean/p{at}.wav": wav(at, 0.3 + at / 10),
        f"noisy/p{at}.wav": wav(at + 50, 0.3 + at / 10 + off / 2),
    },
    "features": lambda at, off: {
        f"wav/{at}.wav": wav(at, 0.5 + at / 10),
        f"mel/{at}.npy": npy(np.ones((20, 51 + 10 * at + 30 * off))),
    },
    "lines of a film": lambda at, off: {
        f"{at}.mp4": film("mp4", at, 8 + at, (32, 32)),
        f"{at}.txt": "walk\n" * (8 + at - off),
    },
    "lines of frames": lambda at, off: (
        _frames(f"clip{at}/img", 3 + at) | {f"clip{at}/boxes.txt": "1,2,3,4\n" * (3 + at - off)}
    ),
}


@pytest.mark.parametrize("kind", PAIRS)
def test_the_pair_that_disagrees_is_named(lab, kind):
    for at in range(12):
        put(lab.data, PAIRS[kind](at, 0))
    assert lab.check().findings == ()
    put(lab.data, odd := PAIRS[kind](7, 1))
    run = lab.check()
    assert (run.status, len(run.findings), run.findings[0].file in odd) == ("passed", 1, True)


def test_what_no_pairs_agree_on_is_no_rule(lab):
    for at in range(14):
        put(lab.data, {f"cat/{at}.jpg": image(f"c{at}", sized(at)), f"cat/{at}.txt": "a cat\n" * (1 + (at == 3))})
        put(
            lab.data, {f"dog/{at}.jpg": image(f"d{at}", sized(at * 5 % 7)), f"dog/{at}.txt": "a dog"} if at < 13 else {}
        )
    assert lab.check().findings == ()


def test_a_lost_caption_is_named(lab):
    put(lab.data, images(*(f"{at}.jpg" for at in range(12))) | {f"{at}.txt": "a cat" for at in range(12) if at != 4})
    assert (only(lab.check("scan"), "file_missing").file, lab.check("stat").findings) == ("4.txt", ())


@pytest.mark.parametrize("suffix", ["_masks", "-gt", "_lesion"])
def test_the_suffix_of_masks_is_learnt(lab, suffix):
    for at in range(6):
        put(lab.data, images(f"train/{at}_img.png") | {f"train/{at}{suffix}.png": mask(f"{at}")})
    assert (found(run := lab.check("scan")), run.findings) == ({"train": 6}, ())
    put(lab.data, {f"train/4{suffix}.png": mask("4", (9, 9))})
    assert codes(lab.check("scan")) == ["annotation_invalid"]


def test_a_suffix_of_photographs_makes_no_masks(lab):
    put(lab.data, images(*(f"train/{at}{suffix}.png" for at in range(6) for suffix in ("", "_flipped"))))
    assert found(lab.check("scan")) == {"train": 12}


def test_only_one_folder_need_name_the_split(lab):
    for at in range(4):
        put(lab.data, images(f"Training_Images/{at}.jpg") | {f"Ground_Truth/{at}.png": mask(f"{at}")})
    assert found(lab.check("scan")) == {"training": 4}


def test_where_most_break_a_guess_it_warns_once(lab):
    for clip in "abcd":
        put(lab.data, _frames(f"JPEGImages/{clip}", 5) | {f"Annotations/{clip}/0000.png": mask(clip, (16, 16))})
    assert ((run := lab.check("scan")).status, len(run.findings)) == ("passed", 1)
    assert codes(lab.check("scan", format="segmentation")) == ["file_missing"]


def test_masks_at_another_scale_warn_once_and_are_held_to_it(lab):
    for at in range(10):
        put(
            lab.data, images(f"images/{at}.jpg") | {f"masks/{at}.png": mask(f"{at}", (20, 24) if at == 6 else (32, 24))}
        )
    assert ((run := lab.check("scan")).status, [each.count for each in run.findings]) == ("passed", [10, 1])
    assert run.findings[1].file == "masks/6.png"


def _mask_of(values, seed):
    return saved(Image.fromarray(np.random.default_rng(seed).choice(values, SIZE[::-1]).astype("u1")), "PNG")


def _with_one_mask(lab, usual, odd):
    for at in range(12):
        put(lab.data, images(f"images/{at}.jpg") | {f"masks/{at}.png": _mask_of(odd if at == 5 else usual, at)})


@pytest.mark.parametrize(
    ("usual", "odd", "is_named"),
    [
        ([0, 1, 2], range(200), True),
        ([0, 255], [0, 63, 127, 255], True),
        ([0, 1], [0, 255], True),
        ([0, 255], [0, 1], True),
        ([0, 1, 2], [0, 1, 77], True),
        ([0, 1, 2], [0, 3], False),
        ([0, 1], [0, 1, 255], False),
        ([0, 1], [0], False),
        (range(200), [0, 1], False),
    ],
)
def test_a_mask_is_held_against_the_others(lab, usual, odd, is_named):
    _with_one_mask(lab, usual, odd)
    assert [(each.code, each.file) for each in lab.check().findings] == [("value_unusual", "masks/5.png")] * is_named


def test_a_mask_is_held_against_the_class_list(lab):
    _with_one_mask(lab, [0, 1, 2, 255], [0, 3])
    put(lab.data, {"classes.txt": "background\ncat\ndog\n"})
    assert "does not list: 3" in only(lab.check(), "annotation_invalid").message
    put(lab.data, {"classes.txt": "cat\n"})  # most break it
    assert lab.check().findings == ()


def test_ultralytics_masks_are_held_against_its_names(lab):
    put(lab.data, yolo_maps("masks_dir: masks\nnames: [sky, road, car]\n", "masks"))
    put(lab.data, {"masks/val/val_0.png": _mask_of([0, 3], 0)})
    assert (codes(lab.check()), only(lab.check(), "annotation_invalid").file) == (
        ["annotation_invalid"],
        "masks/val/val_0.png",
    )


@pytest.mark.parametrize(("folders", "count"), [(("cat", "dog"), 0), (("input", "target"), 2)])
def test_of_images_of_one_size_only_the_folders_tell_partners_from_classes(lab, folders, count):
    put(lab.data, images(*(f"{folder}/{at}.jpg" for folder in folders for at in range(20))))
    put(lab.data, {f"{folders[1]}/3.jpg": image("odd", (16, 16))})
    (lab.data / f"{folders[1]}/9.jpg").unlink()
    assert len(lab.check("scan").findings) == count


def test_a_blank_caption_is_named(lab):
    put(lab.data, images(*(f"{at}.jpg" for at in range(12))) | {f"{at}.txt": "a cat" * (at != 4) for at in range(12)})
    assert only(lab.check("scan"), "value_unusual").file == "4.txt"


def test_clips_with_labels_for_their_frames_are_no_classes(lab):
    for at, split in enumerate(["train"] * 4 + ["val"] * 2):
        put(lab.data, _frames(f"{split}/clip{at}", 3) | {f"{split}/clip{at}/groundtruth.txt": "1,2,3,4\n" * 3})
    assert (found(run := lab.check("scan")), run.findings) == ({"train": 12, "val": 6}, ())


def test_a_clip_may_have_a_mask_for_its_first_frame_alone(lab):
    for clip, masks in zip("abcd", (5, 5, 5, 1), strict=True):
        put(
            lab.data,
            _frames(f"JPEGImages/{clip}", 5)
            | {f"Annotations/{clip}/{at:04d}.png": mask(f"{clip}{at}", (16, 16)) for at in range(masks)},
        )
    assert ((run := lab.check("scan")).status, len(run.findings)) == ("passed", 1)
    (lab.data / "Annotations/b/0003.png").unlink()
    assert codes(lab.check("scan")) == ["file_missing"]
