import bz2
import io
import lzma
import os
import subprocess
import tarfile

import numpy as np
import pytest
import zstandard

import auditor
from tests.readers.specimens import MEMBERS
from tests.support.lab import codes, found, only, warnings
from tests.support.needs import program
from tests.support.writers import picture, tar, write

DECLARED = {"png": {"type": "image"}, "label": {"type": "int", "max": 11}}


def offset_of(content, member):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return archive.getmembers()[member].offset


@pytest.mark.parametrize("compress", [bytes, bz2.compress, lzma.compress, zstandard.compress])
@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_samples_are_counted_and_not_members(lab, data, compress, form):
    members = [(f"v1.0/{'é' * 120}{name}", content) for name, content in MEMBERS] + [
        ("._0.png", b"x"),
        ("LICENSE", b"x"),
    ]
    write(data / "train-0.tar", compress(tar(members, form)))
    run = lab.check(features=DECLARED)
    assert run.findings == ()
    assert found(run) == {"train": 12}


def test_a_cut_between_members(lab, data):
    write(data / "train.tar", tar(MEMBERS)[: offset_of(tar(MEMBERS), 10)])
    run = lab.check("scan")
    assert codes(run) == ["file_truncated"]
    assert found(run) == {"train": 5}


def test_a_missing_end_marker_is_an_oddity_if_the_count_is_confirmed(lab, data):
    write(data / "train.tar", tar(MEMBERS)[: offset_of(tar(MEMBERS), 23) + 1024])
    run = lab.check("scan", splits={"train": 12})
    assert run.status == "passed"
    assert warnings(run) == ["oddity"]


@pytest.mark.parametrize("junk", [bytes(512), b"x" * 20])
def test_a_bad_header_in_the_middle_is_no_end(lab, data, junk):
    content = bytearray(tar(MEMBERS))
    at = offset_of(content, 10)
    content[at : at + len(junk)] = junk
    write(data / "train.tar", content)
    run = lab.check("scan")
    assert only(run, "file_corrupt").offset == at
    assert run.splits[0].found == 12
    assert run.splits[0].complete is False


@pytest.mark.parametrize(
    ("change", "declared", "code"),
    [
        ({"7.label": None}, DECLARED, "schema_mismatch"),
        ({"7.label": b"seven"}, DECLARED, "schema_mismatch"),
        ({"7.label": b"70"}, DECLARED, "value_out_of_range"),
        ({"7.png": picture()[:-30]}, {}, "record_undecodable"),
    ],
)
def test_members_are_decoded_and_checked(lab, data, change, declared, code):
    write(data / "train.tar", tar((name, content) for name, content in (dict(MEMBERS) | change).items() if content))
    assert only(lab.check(features=declared), code).record == 7


def test_members_that_are_not_together_are_pointed_out(lab, data):
    write(data / "train.tar", tar(MEMBERS[::2] + MEMBERS[1::2]))
    assert only(lab.check("scan"), "oddity").record == 12


def test_a_json_member_must_parse(lab, data):
    write(data / "train.tar", tar([("a.json", b"{}"), ("b.json", b'{"cut')]))
    assert only(lab.check(), "record_undecodable").record == 1


@pytest.mark.parametrize(
    "form", ["--format=gnu", *(f"--format=posix --sparse-version={each}" for each in ("0.0", "0.1", "1.0"))]
)
def test_sparse_members_are_read_with_their_holes(lab, data, form):
    for key in range(2):
        with write(lab.folder / f"{key}.bin", b"").open("r+b") as file:
            for piece in range(30):  # more than one header's map holds
                file.seek(piece << 16)
                file.write(b"piece %d" % key)
            file.truncate(31 << 16)
    command = [program("tar"), "--sparse", *form.split(), "-cf", data / "train.tar", "0.bin", "1.bin"]
    subprocess.run(command, cwd=lab.folder, check=True)
    assert (data / "train.tar").stat().st_size < 31 << 16
    run = lab.check()
    assert run.findings == ()
    assert found(run) == {"train": 2}
    batch = next(iter(auditor.open_split(data, "train").pipeline))
    assert batch["bin"][1].numpy() == (lab.folder / "1.bin").read_bytes()


@pytest.mark.parametrize("wrong", [b"\n65536\n4095\n", b"\n00001\n4096\n", b"\n6553x\n4096\n"])
def test_a_sparse_map_that_does_not_fit_is_damage(lab, data, wrong):
    with write(lab.folder / "0.bin", b"first").open("r+b") as file:
        file.seek(1 << 16)
        file.write(b"second")
        file.truncate(1 << 18)
    command = [program("tar"), "--sparse", "--format=posix", "-c", "0.bin"]
    sound = subprocess.run(command, cwd=lab.folder, check=True, capture_output=True).stdout
    assert sound.count(b"\n65536\n4096\n") == 1
    write(data / "train.tar", sound.replace(b"\n65536\n4096\n", wrong))
    assert "the map of a sparse member" in only(lab.check(format="webdataset"), "file_corrupt").message


def test_hard_links_are_skipped_as_loaders_skip_them_but_not_silently(lab, data):
    os.link(write(lab.folder / "0.txt", "same"), lab.folder / "1.txt")
    subprocess.run([program("tar"), "-cf", data / "train.tar", "0.txt", "1.txt"], cwd=lab.folder, check=True)
    run = lab.check("scan")
    assert found(run) == {"train": 1}
    assert "1 link, such as 1.txt" in only(run, "oddity").message


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["._0.cls", "0.cls", "._0.txt", "0.txt"], []),
        (["./._0.cls", "./0.cls", "./._0.txt", "./0.txt"], []),
        (["imgs/._0.cls", "imgs/0.cls"], ["oddity"]),
        (["imgs/._0.cls", "imgs/0.cls", "imgs/._0.txt", "imgs/0.txt"], ["file_corrupt"]),
    ],
)
def test_side_files_of_macos_matter_where_loaders_take_them_for_samples(lab, data, names, expected):
    write(data / "train.tar", tar((name, b"1") for name in names))
    assert [each.code for each in lab.check("scan").findings] == expected


@pytest.mark.parametrize(("member", "keep"), [("npy", -1), ("npy", 20), ("npy", 0), ("cls", 0), ("json", 0)])
def test_an_undeclared_member_that_loaders_cannot_decode(lab, data, member, keep):
    np.save(array := io.BytesIO(), np.ones(50))
    sample = {"npy": array.getvalue(), "cls": b"1", "json": b"{}", "txt": b""}
    samples = [sample, sample | {member: sample[member][:keep]}, sample]
    write(data / "a.tar", tar([(f"{at}.{key}", each[key]) for at, each in enumerate(samples) for key in each]))
    run = lab.check()
    assert only(run, "record_undecodable").record == 1
    assert found(run) == {"train": 2}
