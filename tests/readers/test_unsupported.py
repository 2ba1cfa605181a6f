"""What we cannot interpret, and what goes wrong on our side, is not damage."""

import io
import struct
import zlib

import numpy as np
import pytest
import tensorflow as tf
import tifffile
from PIL import Image

import auditor
from auditor.core.damage import Damage, library_errors
from auditor.readers.tables import arrow_batches
from tests.readers.reading import observe
from tests.readers.specimens import SPECIMENS
from tests.support.lab import codes, found, only
from tests.support.writers import picture, write


def bands(count=13, dtype="u2", **options):
    out = io.BytesIO()
    pixels = np.random.default_rng(0).integers(0, 200, (32, 24, count)).astype(dtype)
    tifffile.imwrite(out, pixels, photometric="minisblack", planarconfig="contig", **options)
    return out.getvalue()


@pytest.mark.parametrize("content", [bands(), bands(4, "f4", compression="zlib"), bands(2, "i4", tile=(16, 16))])
def test_a_tiff_of_many_bands_is_decoded_and_a_cut_one_is_not(lab, data, content):
    write(data / "a.tif", content)
    run = lab.check()
    assert run.findings == ()
    assert found(run) == {"train": 1}
    assert run.splits[0].profile["image"]["height"] == [32, 32]
    for keep in (6, 60, len(content) - 9):
        write(data / "a.tif", content[:keep])
        assert codes(lab.check()) == ["record_undecodable"], keep


def test_training_code_is_told_how_to_get_such_a_tiff(lab, data):
    write(data / "a.tif", bands())
    with pytest.raises(tf.errors.OpError, match="type: bytes"):
        auditor.open_split(data, "train").evaluate_size()
    lab.register(features={"image": "bytes"})
    assert auditor.open_split("toy", "train", registry=lab.registry).evaluate_size() == 1


def test_a_codec_that_we_lack_still_counts(lab, data):
    with tifffile.TiffFile(write(data / "a.tif", bands()), mode="r+b") as file:
        file.pages.first.tags["Compression"].overwrite(34887)  # LERC
    run = lab.check()
    assert run.status == "passed"
    assert found(run) == {"train": 1}
    assert "imagecodecs" in only(run, "oddity").message


def test_damage_in_a_codec_that_only_pillow_has_is_still_damage(lab, data):
    Image.open(io.BytesIO(picture(size=(64, 64)))).save(out := io.BytesIO(), "TIFF", compression="tiff_lzw")
    write(data / "a.tif", out.getvalue()[:99] + b"\xff" * 2000 + out.getvalue()[2099:])
    assert codes(lab.check()) == ["record_undecodable"]


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (ValueError, "file_corrupt"),
        (NotImplementedError, "ambiguous"),
        (MemoryError, "limit_exceeded"),
        (AttributeError, "reader_failed"),
        (ImportError, "reader_failed"),
    ],
)
def test_only_a_rejection_by_the_library_is_damage(error, code):
    with pytest.raises(Damage) as raised, library_errors("a page"):
        raise error
    assert raised.value.code == code


@pytest.mark.parametrize("name", ["a.parquet", "stream.arrow", "file.arrow"])
def test_a_bug_of_ours_between_two_batches_is_not_blamed_on_the_file(data, monkeypatch, name):
    write(data / name, SPECIMENS[name].content)
    monkeypatch.setattr(arrow_batches, "_as_block", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        observe(data, name, SPECIMENS[name].format, records=True)


def gzip_member(content, fields=b"", flags=0):
    packer = zlib.compressobj(0, wbits=-15)
    body = packer.compress(content) + packer.flush() + struct.pack("<II", zlib.crc32(content), len(content))
    return b"\x1f\x8b\x08" + bytes([flags]) + bytes(6) + fields + body


def test_a_gzip_header_may_lie_across_two_reads(data):
    second = gzip_member(b"2\n", b"\x04\0xxxxa_long_name.jsonl\0and a comment\0", flags=28)
    for short in range(20, 110, 3):
        write(data / "a.jsonl.gz", gzip_member(b"1" + b" " * ((1 << 17) - short) + b"\n") + second)
        seen = observe(data, "a.jsonl.gz", "jsonl", records=False)
        assert seen.findings == (), short
        assert seen.records == 2, short


def stack(**options):
    out = io.BytesIO()
    pages = np.random.default_rng(0).integers(0, 9999, (5, 16, 16), "u2")
    tifffile.imwrite(out, pages, photometric="minisblack", **options)
    return out.getvalue()


def frames(kind, **options):
    out, rng = io.BytesIO(), np.random.default_rng(0)
    first, *rest = (Image.fromarray(rng.integers(0, 255, (16, 16), "u1")) for _ in range(4))
    first.save(out, kind, save_all=True, append_images=rest, **options)
    return out.getvalue()


@pytest.mark.parametrize(
    ("extension", "content"),
    [
        ("tif", stack()),
        ("tif", stack(compression="zlib")),
        ("tif", stack(bigtiff=True, byteorder=">")),
        ("tif", stack(imagej=True)),
        ("tif", frames("TIFF", compression="tiff_lzw")),
        ("gif", frames("GIF")),
        ("webp", frames("WEBP")),
        ("avif", frames("AVIF")),
    ],
    ids=["pages", "zlib", "bigtiff", "imagej", "lzw", "gif", "webp", "avif"],
)
def test_a_cut_after_the_first_frame_is_found(lab, data, extension, content):
    write(data / f"whole.{extension}", content)
    assert lab.check().findings == ()
    cuts = [f"{tenths}.{extension}" for tenths in range(3, 10)]
    for tenths, name in enumerate(cuts, 3):
        write(data / name, content[: len(content) * tenths // 10])
    run = lab.check()
    assert sorted(each.file for each in run.findings if each.severity == "error") == cuts
    assert found(run) == {"train": 1}


def test_tiff_pages_that_form_a_ring_end(lab, data):
    content = bytearray(bands())
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        struct.pack_into("<I", content, file.pages.next_page_offset, file.pages.first.offset)
    write(data / "a.tif", bytes(content))
    assert "ring" in only(lab.check(), "record_undecodable").message
