"""Volumes and their masks."""

import json

import pytest
import tensorflow as tf

import auditor
from tests.support.lab import codes, files, found
from tests.support.labelled import edit_json, put
from tests.support.scans import nnunet, organs, packed, voxels

MASK, CHANNEL = "labelsTr/limb_001.nii.gz", "imagesTr/limb_001_0001.nii.gz"


def changed(contents, changes):
    return {name: each for name, each in (contents | changes).items() if each is not None}


def test_a_case_is_one_record_and_tests_need_no_masks(lab, data):
    put(data, nnunet() | {f"imagesTs/limb_009_{at:04d}.nii.gz": packed() for at in range(2)})
    run = lab.check()
    assert (run.format, run.findings, found(run)) == ("segmentation", (), {"train": 4, "test": 1})


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        (MASK, None, "file_missing"),
        (CHANNEL, None, "file_missing"),
        (CHANNEL, packed()[:-9], "file_truncated"),
        (MASK, packed(organs((8, 8, 5))), "annotation_invalid"),
        (MASK, packed(organs(), origin=3), "annotation_invalid"),
        (MASK, packed(organs(), spacing=1.2), "annotation_invalid"),
        (MASK, packed(organs(value=2)), "annotation_invalid"),
        (CHANNEL, packed(voxels((8, 7, 6))), "annotation_invalid"),
    ],
    ids=["no mask", "no channel", "cut", "shape", "origin", "spacing", "value", "shape of a channel"],
)
def test_a_fault_is_named_by_its_file(lab, data, name, content, code):
    put(data, changed(nnunet(), {name: content}))
    run = lab.check()
    assert codes(run) == [code]
    assert name in files(run, code)
    with pytest.raises(tf.errors.OpError, match="limb_001"):
        list(auditor.open_split("toy", "train", registry=lab.registry).pipeline)


def test_rounding_is_no_other_placement(lab, data):
    put(data, nnunet() | {MASK: packed(organs(), spacing=1.0001, origin=0.001)})
    assert lab.check().findings == ()


def test_a_case_that_is_lost_whole_falls_short_of_the_promise(lab, data):
    put(data, {name: each for name, each in nnunet().items() if "limb_003" not in name})
    assert codes(lab.check("scan")) == ["size_mismatch"]


def test_the_decathlon_has_all_channels_in_one_file(lab, data):
    stated = {"modality": {"0": "T1", "1": "T2"}, "labels": {"0": "background", "1": "organ"}, "numTraining": 3}
    put(data, {"dataset.json": json.dumps(stated)})
    for at in range(1000, 1003):
        put(
            data, {f"imagesTr/b_{at}.nii.gz": packed(voxels((8, 8, 6, 2))), f"labelsTr/b_{at}.nii.gz": packed(organs())}
        )
    run = lab.check()
    assert (run.findings, found(run)) == ((), {"train": 3})


@pytest.mark.parametrize(
    ("volumes", "mask"),
    [
        (["case_{0}/case_{0}_t1.nii.gz", "case_{0}/case_{0}_flair.nii.gz"], "case_{0}/case_{0}_seg.nii.gz"),
        (["case_{0}/imaging.nii.gz"], "case_{0}/segmentation.nii.gz"),
        (["volume-{0}.nii.gz"], "segmentation-{0}.nii.gz"),
        (["images/{0}.nii.gz"], "labels/{0}.nii.gz"),
        (["s{0}/ct.nii.gz"], "s{0}/segmentations/liver.nii.gz"),
        (["imagesTr/a-{0}__CT.nii.gz", "imagesTr/a-{0}__PT.nii.gz"], "labelsTr/a-{0}.nii.gz"),
    ],
    ids=["BraTS", "KiTS", "LiTS", "folders", "TotalSegmentator", "HECKTOR"],
)
def test_masks_are_told_by_their_names(lab, data, volumes, mask):
    for at in range(10):
        put(data, {each.format(at): packed() for each in volumes} | {mask.format(at): packed(organs())})
    run = lab.check()
    assert (run.format, run.findings, found(run)) == ("segmentation", (), {"train": 10})
    put(data, {mask.format(2): packed(organs((8, 8, 7)))})
    (data / mask.format(4)).unlink()
    run = lab.check()
    assert (files(run, "annotation_invalid"), files(run, "file_missing")) == ([mask.format(2)], [mask.format(4)])
    for each in volumes:
        (data / each.format(6)).unlink()
    assert set(files(lab.check("stat"), "file_missing")) & {each.format(6) for each in volumes}


def test_cases_without_masks_are_a_split_of_their_own(lab, data):
    for split, parts in (("Training", ("t1", "t2", "seg")), ("Validation", ("t1", "t2"))):
        put(
            data,
            {f"{split}Data/b_{split}_{at}/b_{split}_{at}_{each}.nii.gz": packed() for at in range(4) for each in parts},
        )
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"training": 4, "validation": 4})


def test_a_promised_split_may_not_be_lost_whole(lab, data):
    put(data, nnunet())
    edit_json(data / "dataset.json", lambda stated: stated.update(numTest=2))
    assert codes(lab.check("scan")) == ["size_mismatch"]
