"""NIfTI and DICOM."""

import gzip
import struct
import zlib

import nibabel
import pytest
from pydicom import encaps, uid

from tests.readers.checked.files import flipped, holed, verdict
from tests.support.lab import codes, files, found, only
from tests.support.media import saved, scene
from tests.support.scans import PATIENT, SERIES, dicom, nifti, packed, voxels
from tests.support.writers import write

SYNTAXES = (
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGBaseline8Bit,
    uid.JPEG2000Lossless,
)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_a_volume_has_all_its_voxels(tmp_path, kind):
    content = nifti(kind=kind)
    assert verdict(tmp_path, "a.nii", content) == "parsed"
    assert verdict(tmp_path, "a.nii", content[:-1]) == "file_truncated"
    assert verdict(tmp_path, "a.nii", content[:200]) == "file_truncated"
    assert verdict(tmp_path, "a.nii.gz", gzip.compress(content[:-1])) == "file_truncated"


def test_the_checksum_behind_the_voxels_is_read(tmp_path):
    assert verdict(tmp_path, "a.nii.gz", flipped(packed(), -6)) == "file_corrupt"


def test_a_small_volume_that_claims_terabytes_is_cut(tmp_path):
    huge = nifti()[:42] + struct.pack("<3h", 32000, 32000, 32000) + nifti()[48:]
    assert verdict(tmp_path, "a.nii.gz", gzip.compress(huge)) == "file_truncated"


def test_a_header_is_held_against_its_file_of_voxels(tmp_path):
    nibabel.save(nibabel.Nifti1Pair(voxels(), None), tmp_path / "a.hdr")
    header = (tmp_path / "a.hdr").read_bytes()
    assert verdict(tmp_path, "a.hdr", header) == "parsed"
    write(tmp_path / "a.img", voxels().tobytes()[:-2])
    assert verdict(tmp_path, "a.hdr", header) == "file_truncated"


@pytest.mark.parametrize("name", ["a.dcm", "IM0001", "1.2.840.113619.2.5.17"])
@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda each: each.keyword)
def test_a_slice_is_decoded_whatever_its_name_and_fails_when_cut(tmp_path, name, syntax):
    content = dicom(syntax=syntax, side=64)
    assert verdict(tmp_path, name, content) == "decoded"
    for keep in (len(content) - 20, len(content) * 2 // 3, 401):
        assert verdict(tmp_path, name, content[:keep]) in ("file_truncated", "file_corrupt"), keep


def test_pixels_are_held_to_their_shape_and_their_codec(tmp_path):
    jpeg = dicom(syntax=uid.JPEGBaseline8Bit, side=128)
    assert verdict(tmp_path, "a.dcm", dicom(Rows=60000)) == "file_truncated"
    assert verdict(tmp_path, "a.dcm", dicom(syntax=uid.RLELossless, NumberOfFrames=2)) == "file_truncated"
    assert verdict(tmp_path, "a.dcm", dicom(syntax=uid.RLELossless, Rows=60000, Columns=60000)) == "limit_exceeded"
    assert verdict(tmp_path, "a.dcm", holed(jpeg, len(jpeg) - 900, 600)) in ("file_corrupt", "record_undecodable")


def test_pixels_that_no_decoder_here_knows_are_an_oddity(tmp_path):
    frames = encaps.encapsulate([saved(scene(0, (32, 32)), "PNG")])
    assert verdict(tmp_path, "a.dcm", dicom(syntax=uid.MPEG4HP41, PixelData=frames)) == "oddity"


def test_jpeg_2000_that_its_decoder_rejects_is_damage_only_with_a_cut_or_a_hole(tmp_path):
    frame = saved(scene(0, (64, 64)).convert("L"), "JPEG2000")
    tile = frame.index(b"\xff\x90\0\x0a")
    odd = frame[: tile + 10] + b"\3\1" + frame[tile + 12 :]  # the fourth part of a tile that has one
    for content, expected in ((odd, "oddity"), (frame[:-300], "failed"), (holed(frame, tile - 20, 300), "failed")):
        own = dicom(syntax=uid.JPEG2000Lossless, side=64, PixelData=encaps.encapsulate([content]))
        said = verdict(tmp_path, "a.dcm", own)
        assert ("failed" if said in ("record_undecodable", "file_truncated") else said) == expected


def series(folder, places, **tags):
    for at, place in enumerate(places):
        write(folder / f"IM{at:04d}", dicom(place, **tags))


@pytest.mark.parametrize(
    "places",
    [range(8), [0, 1, 2, 3, 8, 13, 18], [0, 0, 2, 2, 4, 4, 6, 6], [0, 50], [0, 0.62, 1.25, 1.87, 2.5]],
    ids=["even", "two spacings", "two echoes", "scouts", "rounded"],
)
def test_a_whole_series_is_quiet(lab, data, places):
    series(data / "case", places)
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"train": len(places)})


def test_a_gap_is_named_by_the_files_beside_it(lab, data):
    series(data / "case", [5, 0, 1, 2, 6, 7])
    assert "gap of 2 slices between case/IM0003 and case/IM0000" in only(lab.check("scan"), "oddity").message


def test_a_gap_is_still_known_when_no_file_is_read_again(lab, data):
    series(data / "case", [0, 1, 2, 4, 5])
    lab.register()
    lab.audit()
    assert files(lab.audit(changed=True), "oddity") == ["case/IM0003"]


def test_a_slice_that_ends_just_before_its_pixels_is_cut(lab, data):
    series(data / "case", range(5))
    write(data / "case/IM0002", dicom(2, PixelData=None))
    assert files(lab.check("scan"), "file_truncated") == ["case/IM0002"]


def test_no_tag_is_shown_or_stored(lab, data):
    series(data / "case", [0, 1, 2, 4, 5])
    whole = dicom(6)
    for at in range(132, whole.index(b"\xe0\x7f\x10\0"), 5):
        write(data / f"broken/{at}.dcm", flipped(whole, at))
    lab.register()
    done = [lab.run("audit", "toy", *more, code=1) for more in ((), ("--json",))]
    assert codes(lab.audit("pipeline"))
    shown = "".join(each.stdout + each.stderr for each in done).encode()
    stored = b"".join(_stored_values(lab))
    assert b"case/IM0003" in shown
    assert b"case/IM0003" in stored
    assert [each for each in (PATIENT[:6], PATIENT[7:], SERIES[:20]) if each.encode() in shown + stored] == []


def _stored_values(lab):
    for (table,) in lab.sql("SELECT name FROM sqlite_master WHERE type = 'table'"):
        for value in (each for row in lab.sql(f"SELECT * FROM {table}") for each in row):
            yield zlib.decompress(value) if isinstance(value, bytes) else str(value).encode()
