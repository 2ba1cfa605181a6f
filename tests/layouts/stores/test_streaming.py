"""MDS and LitData."""

import json
import struct

import numpy as np
import pytest
import zstandard

import auditor
from tests.support.damage import cut, flip
from tests.support.lab import codes, files, found, levels, only
from tests.support.stores import LITDATA_FORMS, PACKERS, litdata, mds, sized
from tests.support.writers import picture, write

PIXELS = struct.pack("<3I", 4, 2, 3) + b"RGB" + bytes(24)


@pytest.mark.parametrize("compression", [None, "zstd:7", *PACKERS])
@pytest.mark.parametrize("algorithm", ["sha1", "xxh3_64"])
def test_an_mds_shard_is_held_to_its_size_and_hash(lab, data, compression, algorithm):
    path = mds(data, compression=compression, hashes=[algorithm])
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"train": 12})
    flip(path, path.stat().st_size - 2, 1)
    assert files(lab.check("scan"), "file_changed") == [path.name]
    cut(path, -1)
    assert files(lab.check("stat"), "file_truncated") == [path.name]
    path.unlink()
    assert files(lab.check("stat"), "file_missing") == [path.name]


def test_a_cache_may_hold_a_shard_unpacked_or_in_both_forms(lab, data):
    packed = mds(data, compression="zstd")
    plain = write(packed.with_suffix(""), zstandard.decompress(packed.read_bytes()))
    run = lab.check("scan")
    assert (run.findings, found(run), levels(run)["parsed"]) == ((), {"train": 12}, 4)
    packed.unlink()
    assert lab.check("scan").findings == ()
    mds(data, compression="zstd")
    flip(plain, 0, 1)
    assert files(lab.check("scan"), "file_corrupt") == [plain.name]


def test_a_merged_index_counts_each_shard_once_and_knows_what_it_left_out(lab, data):
    shards = []
    for part in ("0", "1", "2"):
        mds(data / "train" / part, first=int(part) * 20)
        for shard in json.loads((data / "train" / part / "index.json").read_text())["shards"] if part != "2" else ():
            shards.append(
                shard | {"raw_data": shard["raw_data"] | {"basename": f"{part}/{shard['raw_data']['basename']}"}}
            )
    mds(data / "val", first=99)
    assert found(lab.check("scan")) == {"train": 36, "val": 12}
    write(data / "train/index.json", json.dumps({"shards": shards, "version": 2}))
    run = lab.check("scan")
    assert (run.status, found(run)) == ("passed", {"train": 24, "val": 12})
    assert files(run, "file_unexpected") == ["train/2/shard.00000.mds"]
    cut(data / "train/index.json", 0)
    assert files(lab.check("stat"), "metadata_invalid") == ["train/index.json"]


@pytest.mark.parametrize("fill", [mds, litdata])
def test_shards_without_their_index_fail(lab, data, fill):
    fill(data)
    cut(data / "index.json", 30)
    assert codes(lab.check("stat")) == ["metadata_invalid"]
    (data / "index.json").unlink()
    assert files(lab.check("stat"), "file_missing") == ["index.json"]


@pytest.mark.parametrize(
    ("encoding", "content", "value"),
    [
        ("str", "é".encode(), "é".encode()),
        ("str_int", b"-12", -12),
        ("float16", np.float16(1.5).tobytes(), 1.5),
        ("json", b"[1, 2]", [1, 2]),
        ("ndarray:int32:2", struct.pack("<2i", 7, 8), [7, 8]),
        ("ndarray:uint16", bytes([1 << 2, 2]) + struct.pack("<2H", 7, 8), [7, 8]),
        ("ndarray", bytes([34, 2 << 2, 1, 2]) + struct.pack("<2f", 7, 8), [[7, 8]]),
        ("pil", PIXELS, np.zeros((2, 4, 3)).tolist()),
    ],
)
def test_mds_values_are_decoded_and_a_cut_one_is_not(lab, data, encoding, content, value):
    mds(data, [[sized(content)] * 3], {"x": (encoding, None)})
    (batch,) = auditor.open_split(data, "train").pipeline
    assert np.asarray(batch["x"][0].numpy()).tolist() == value
    mds(data, [[sized(content), sized(content), sized(content[:1])]], {"x": (encoding, None)})
    assert only(lab.check(), "record_undecodable").record == 2


def test_images_in_lists_are_decoded(lab, data):
    def images(*each):
        return sized(struct.pack("<II", 0, len(each)) + sized(*each))

    mds(data, [[images(picture()), images(picture(), picture()[:-30])]], {"x": ("list[png]", None)})
    assert only(lab.check(), "record_undecodable").record == 1


@pytest.mark.parametrize(
    "fill",
    [
        lambda data, chunks: mds(data, chunks, {"x": ("pkl", None)}),
        lambda data, chunks: litdata(data, chunks, {"x": "pickle"}),
    ],
)
def test_pickles_are_never_loaded(lab, data, fill):
    fill(data, [[sized(b"cos\nmkdir\n(V%b\ntR." % bytes(lab.folder / "ran"))]])
    run = lab.check()
    assert (run.status, found(run)) == ("passed", {"train": 1})
    assert "never loaded" in only(run, "oddity").message
    assert not (lab.folder / "ran").exists()


@pytest.mark.parametrize("form", LITDATA_FORMS)
def test_each_form_of_litdata_chunk_gives_its_named_fields(lab, data, form):
    litdata(data, form=form)
    words = [f"text {at}" for at in range(11)]
    assert only(lab.check(features={"text": {"type": "string", "values": words}}), "value_out_of_range").record == 5


def test_a_sample_whose_sizes_do_not_add_up_fails_a_scan(lab, data):
    litdata(data, [[sized(b"a"), sized(b"b") + b"?"]], {"text": "str"})
    assert only(lab.check("scan"), "file_corrupt").record == 1


def test_litdatas_tokens_are_held_to_the_index(lab, data):
    chunks, fields = [[struct.pack("<3i", 1, 2, 3), struct.pack("<2i", 4, 99)]], {"ids": "no_header_tensor:16"}
    litdata(data, chunks, fields, dim=5, item_loader="TokensLoader")
    declared = {"ids": {"type": "int", "shape": [None], "max": 50}}
    assert only(lab.check(features=declared), "value_out_of_range").record == 1
    litdata(data, chunks, fields, dim=6, item_loader="TokensLoader")
    assert codes(lab.check("scan")) == ["shard_size_mismatch"]


def test_encrypted_chunks_are_not_called_damaged(lab, data):
    litdata(data, encryption={"algorithm": "fernet"})
    assert codes(lab.check()) == ["ambiguous"]


def test_a_name_that_no_file_can_have_is_missing(lab, data):
    mds(data)
    write(data / "index.json", (data / "index.json").read_text().replace("shard.00000", r"shard\u0000"))
    assert codes(lab.check("stat")) == ["file_missing"]
