import bz2
import io
import lzma
import tarfile

import pytest
import zstandard

from tests.formats.specimens import MEMBERS
from tests.support.lab import codes, found, only, warnings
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
    assert (run.findings, found(run)) == ((), {"train": 12})


def test_a_cut_between_members(lab, data):
    write(data / "train.tar", tar(MEMBERS)[: offset_of(tar(MEMBERS), 10)])
    run = lab.check("scan")
    assert (codes(run), found(run)) == (["file_truncated"], {"train": 5})


def test_a_missing_end_marker_is_an_oddity_if_the_count_is_confirmed(lab, data):
    write(data / "train.tar", tar(MEMBERS)[: offset_of(tar(MEMBERS), 23) + 1024])
    run = lab.check("scan", splits={"train": 12})
    assert (run.status, warnings(run)) == ("passed", ["oddity"])


@pytest.mark.parametrize("junk", [bytes(512), b"x" * 20])
def test_a_bad_header_in_the_middle_is_no_end(lab, data, junk):
    content = bytearray(tar(MEMBERS))
    at = offset_of(content, 10)
    content[at : at + len(junk)] = junk
    write(data / "train.tar", content)
    run = lab.check("scan")
    assert (only(run, "file_corrupt").offset, run.splits[0].found, run.splits[0].complete) == (at, 12, False)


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
