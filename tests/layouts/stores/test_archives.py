"""JSON arrays, zip, tar and CIFAR."""

import gzip
import json
import pickle
import struct
import zipfile

import numpy as np
import pytest

import auditor
from tests.support.damage import cut, flip, overwrite
from tests.support.lab import codes, files, found, levels, only
from tests.support.media import wav
from tests.support.stores import cifar, cifar_batch, noise, pictures, tar_of_files, zipped
from tests.support.writers import picture, tar, write

ROWS = [{"text": f"é {at}", "score": at / 2, "turns": [{"role": "user"}]} for at in range(5)]


@pytest.mark.parametrize("container", [None, "json", "jsonl"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS).encode(),
        json.dumps(ROWS, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-16"),
        f"\ufeff\n[{json.dumps(ROWS[0])}\n,{json.dumps(ROWS[1:])[1:]}\n".encode(),
        gzip.compress(json.dumps(ROWS).encode()),
    ],
    ids=["one line", "windows", "leading commas", "gzip"],
)
def test_an_array_counts_its_elements_however_it_is_saved(lab, data, container, content):
    write(data / "chats.json", content)
    run = lab.check(format=container, features={"text": "string", "score": {"type": "float", "max": 1.5}})
    assert (found(run), only(run, "value_out_of_range").record) == ({"train": 5}, 4)


def test_a_last_comma_is_no_cut(lab, data):
    write(data / "a.json", '[{"a": 1},]')
    assert "at character 10" in only(lab.check("scan"), "file_corrupt").message


def test_lines_that_are_arrays_stay_lines(lab, data):
    for lines in (1, 3):
        write(data / "a.jsonl", (json.dumps(list(range(300_000))) + "\n") * lines)
        assert found(lab.check("scan")) == {"train": lines}
    write(data / "a.jsonl", (json.dumps(ROWS) + "\n") * 2)
    assert found(lab.check("scan")) == {"train": 2}


def test_an_array_beside_lines_is_counted_where_it_adds_a_split(lab, data):
    write(data / "train.jsonl", "".join(json.dumps(each) + "\n" for each in ROWS))
    for name in ("test.json", "topics.json"):
        write(data / name, json.dumps(ROWS[:2]))
    run = lab.check("scan")
    assert (files(run, "file_unexpected"), found(run)) == (["topics.json"], {"train": 5, "test": 2})


def test_an_element_that_nests_too_deep_is_refused(lab, data):
    write(data / "a.json", '[{"a": 1}, ' + '{"a":' * 150 + "1" + "}" * 150 + "]")
    assert only(lab.check(), "limit_exceeded").record == 1


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_scan_holds_each_member_to_its_crc(lab, data, method):
    path = zipped(data / "a.zip", [(f"{at}.raw", noise(3000, seed=at).tobytes()) for at in range(3)], method)
    with zipfile.ZipFile(path) as archive:
        listed_crc = archive.start_dir + 16
    assert lab.check("scan").findings == ()
    flip(path, listed_crc)
    flip(path, listed_crc - 500)
    run = lab.check("scan")
    assert [each.code for each in run.findings] == ["file_corrupt"] * 2
    assert found(run) == {"train": 1}


@pytest.mark.parametrize(
    "pack",
    [lambda path, members: zipped(path / "a.zip", members), lambda path, members: write(path / "a.tar", tar(members))],
)
def test_media_members_are_decoded_and_named(lab, data, pack):
    members = [
        ("README", b"notes"),
        ("LICENSE", b"free"),
        ("a.wav", wav()),
        ("__MACOSX/._a.wav", b"junk"),
        *pictures(2),
    ]
    pack(data, members)
    run = lab.check()
    assert (run.findings, found(run)) == ((), {"train": 5})
    pack(data, [*members, ("cat/cut.png", picture()[:-30])])
    assert "(cat/cut.png)" in only(lab.check(), "record_undecodable").message
    pack(data, [*members, ("cat/empty.png", b"")])
    assert "cat/empty.png" in only(lab.check("scan"), "record_undecodable").message


def test_a_zip_that_would_expand_past_the_limit_is_refused_unread(lab, data):
    with zipfile.ZipFile(path := zipped(data / "a.zip")) as archive:
        overwrite(path, archive.start_dir + 24, struct.pack("<I", 3 << 30))
    assert codes(lab.check("scan")) == ["limit_exceeded"]


@pytest.mark.parametrize(("at", "value"), [(8, b"\1\0"), (10, b"\x09\0")], ids=["encrypted", "deflate64"])
def test_a_member_that_we_cannot_unpack_still_counts(lab, data, at, value):
    with zipfile.ZipFile(path := zipped(data / "a.zip")) as archive:
        overwrite(path, archive.start_dir + at, value)
    run = lab.check()
    assert (run.status, found(run), levels(run)) == ("passed", {"train": 12}, {"digested": 1})
    assert "cat/0.png" in only(run, "oddity").message


def test_a_zip_is_the_data_beside_its_labels_but_not_beside_what_it_unpacks_to(lab, data):
    write(data / "labels.csv", "name,label\n0.png,cat\n")
    zipped(data / "pets.zip")
    assert lab.check("scan").format == "zip"
    for name, content in pictures():
        write(data / name, content)
    assert lab.check("scan").format == "imagefolder"


def test_a_tar_is_an_archive_of_files_unless_its_members_form_samples(lab, data):
    tar_of_files(data / "a.tar.gz")
    for container, meant, count in ((None, "tar", 12), ("tar", "tar", 12), ("webdataset", "webdataset", 2)):
        run = lab.check("scan", format=container)
        assert (run.format, found(run)) == (meant, {"train": count})
    write(data / "a.tar.gz", gzip.compress(tar([("0.png", picture()), ("0.cls", b"1")])))
    run = lab.check("scan", format="tar")
    assert (run.format, found(run)) == ("webdataset", {"train": 1})


@pytest.mark.parametrize("protocol", range(6))
def test_cifar_images_come_as_pixels_from_any_pickle(data, protocol):
    labels = list(np.arange(3)) if protocol % 2 else np.arange(3)
    write(data / "data_batch_1", cifar_batch(3, protocol=protocol, labels=labels))
    (batch,) = auditor.open_split(data, "train").pipeline
    assert (batch["image"].numpy() == noise(3, 3072).reshape(3, 3, 32, 32).transpose(0, 2, 3, 1)).all()
    assert batch["label"].numpy().tolist() == [0, 1, 2]


def test_a_pickle_of_python_2_is_read_as_the_published_ones_are(lab, data):
    array = b"cnumpy.core.multiarray\n_reconstruct\nq\3cnumpy\nndarray\nK\0\x85U\1b\x87R(K\1K\1M\0\x0c\x86"
    dtype = b"cnumpy\ndtype\nU\2u1K\0K\1\x87R(K\3U\1|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb"
    content = b"\x80\2}q\1(U\4data" + array + dtype + b"\x89T\0\x0c\0\0" + noise(3072).tobytes() + b"tbU\6labels]K\6au."
    write(data / "test_batch", content)
    run = lab.check()
    assert (run.findings, found(run), run.splits[0].profile["label"]["classes"]) == ((), {"test": 1}, {"6": 1})


def test_a_batch_is_never_run(lab, data):
    write(data / "data_batch_1", b"\x80\2cos\nmkdir\n(V%b\ntR." % bytes(lab.folder / "ran"))
    assert codes(lab.check()) == ["file_corrupt"]
    assert not (lab.folder / "ran").exists()


def test_cifar_is_held_to_its_metadata(lab, data):
    write(cifar(data) / "data_batch_2", cifar_batch(2, labels=[1, 10]))
    write(data / "data_batch_3", cifar_batch(2, labels=[1]))
    (data / "data_batch_5").unlink()
    assert [(each.code, each.file) for each in lab.check("scan").findings] == [
        ("file_missing", "data_batch_5"),
        ("value_out_of_range", "data_batch_2"),
        ("shard_size_mismatch", "data_batch_3"),
    ]


def test_cifar_100_has_two_labels_in_either_form(lab, data):
    batch = {"data": noise(2, 3072), "fine_labels": [99, 98], "coarse_labels": [19, 18]}
    write(data / "python/train", pickle.dumps(batch))
    write(data / "python/meta", pickle.dumps({"fine_label_names": list(map(str, range(100)))}))
    write(data / "cifar-100-binary/train.bin", bytes([19, 99]) + bytes(3072) + bytes([18, 98]) + bytes(3072))
    declared = {"label": {"type": "int", "min": 98}, "coarse_label": {"type": "int", "max": 19}}
    for form in ("python", "cifar-100-binary"):
        run = lab.check(path=f"data/{form}", features=declared)
        assert (run.findings, found(run)) == ((), {"train": 2})
    assert codes(lab.check()) == ["ambiguous"]


def test_verify_finds_cifar_in_torchvisions_folder(lab, data):
    home = cifar(data / "cifar-10-batches-py", 10_000)
    tar_of_files(data / "cifar-10-python.tar.gz")
    write(data / "MNIST/raw/train-images-idx3-ubyte", b"")
    command = ("verify", "--dataset", "cifar10", "--dataset-path", data, "--no-record")
    (run,) = lab.json(*command)["runs"]
    assert ({each["name"]: each["found"] for each in run["splits"]}, run["findings"]) == (
        {"train": 50_000, "test": 10_000},
        [],
    )
    cut(home / "test_batch", -100)
    assert "test_batch ends at byte" in lab.run(*command, "--depth", "scan", code=1).stdout


@pytest.mark.parametrize(
    "members", [pictures(40), [(f"{at}.{kind}", picture()) for at in range(20) for kind in ("a.png", "b.png")]]
)
def test_a_tar_whose_tail_is_zeros_was_cut_unless_its_count_is_confirmed(lab, data, members):
    content = tar(members)
    whole = found(lab.check("scan", path=str(write(data / "a.tar", content))))
    write(data / "a.tar", content[:2048].ljust(len(content), b"\0"))
    assert "bytes of zeros" in only(lab.check("scan"), "file_truncated").message
    write(data / "a.tar", content.ljust(1 << 20, b"\0"))  # as `tar -b 2048` pads it
    assert lab.check("scan").findings == ()
    write(data / "a.tar", content + bytes(50 * 1024))
    assert lab.check("scan", splits=whole).status == "passed"


def test_dots_in_members_names_make_no_samples(lab, data):
    write(data / "a.tar", tar((f"train/{kind}.{at}.png", picture()) for kind in ("cat", "dog") for at in range(10)))
    assert found(lab.check("scan")) == {"train": 20}
    write(data / "a.tar", tar([*pictures(120), ("labels.json", b"{}\n{}\n")]))
    assert lab.check(format="tar").findings == ()


def test_a_slight_file_does_not_decide_the_format(lab, data):
    write(data / "kaggle/sample_submission.csv", "id,label\n1,0\n")
    write(data / "kaggle/train.json", json.dumps(ROWS)[:-9])
    write(data / "zipped/preview.png", picture())
    cut(zipped(data / "zipped/train.zip", pictures(30)), -9)
    assert [codes(lab.check("scan", path=f"data/{each}")) for each in ("kaggle", "zipped")] == [["file_truncated"]] * 2


def test_a_cut_zip_beside_the_data_is_noticed_even_under_append(lab, data):
    write(data / "chats.json", json.dumps(ROWS * 20))
    path = zipped(data / "images.zip", pictures(2))
    lab.register(changes="append")
    run = lab.audit()
    assert (run.format, run.findings, levels(run)) == ("json", (), {"parsed": 2})
    cut(path, -9)
    assert codes(lab.audit()) == ["file_changed", "file_truncated"]


def test_an_emptied_array_beside_lines_is_missed(lab, data):
    write(data / "train.jsonl", '{"a": 1}\n')
    write(data / "test.json", "")
    assert codes(lab.check("scan")) == ["file_empty"]


def test_binary_cifar_of_zeros_is_damage(lab, data):
    write(data / "data_batch_1.bin", bytes(3073 * 20))
    assert codes(lab.check("scan")) == ["file_corrupt"]


def test_discovery_tells_unrelated_downloads_apart(lab, data):
    zipped(data / "downloads/pets.zip")
    tar_of_files(data / "downloads/signs.tar.gz")
    write(data / "downloads/alpaca.json", json.dumps(ROWS))
    write(lab.registry, "")
    assert sorted(each["format"] for each in lab.json("discover", "data")["datasets"]) == ["json", "tar", "zip"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test_results.json", '{"acc": 1}'),
        ("test_scores.json", '{\n"acc": 1}'),
        ("train_ids.json", "[1, 2]"),
        ("assets/a.png", picture()),
    ],
    ids=["object", "indented", "ids", "picture"],
)
def test_side_files_neither_join_arrays_nor_take_their_place(lab, data, name, content):
    write(data / "train.json", json.dumps(ROWS * 9))
    write(data / "test.json", json.dumps(ROWS))
    write(data / name, content)
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"train": 45, "test": 5})
    write(data / "test.json", bytes(300))
    assert codes(lab.check("scan")) == ["not_data"]
