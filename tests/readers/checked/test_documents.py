"""XML, YAML and text beside the records, and whatever is compressed."""

import bz2
import gzip
import lzma

import pytest
import zstandard

from auditor.core import limits
from tests.readers.checked.files import flipped, holed, verdict
from tests.readers.checked.specimens import XML
from tests.readers.specimens import LINES, RNG

ENTITIES = "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(12))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (XML, "parsed"),
        (b"\n" + XML, "parsed"),
        ("<a>é</a>".encode("utf-16"), "parsed"),
        (f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><a>&e12;</a>'.encode(), "parsed"),
        (b'<!DOCTYPE a SYSTEM "absent.dtd"><a>&known;</a>', "parsed"),
        (b"<doc>one</doc>\n<doc>two</doc>\n", "digested"),
        ('<?xml version="1.0" encoding="GBK"?><a>中</a>'.encode("gbk"), "digested"),
        (b"<a>R&D</a>", "oddity"),
        (XML[:-7], "file_truncated"),
        (XML[:300], "file_truncated"),
        (b"<doc>one</doc>\n<doc>tw", "file_truncated"),
        (holed(XML, 200), "file_corrupt"),
    ],
)
def test_xml_is_whole(tmp_path, content, expected):
    assert verdict(tmp_path, "a.xml", content) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"names: [cat, dog]\n---\nsecond: !!python/object/apply:os.mkdir [ran]\n", "parsed"),
        (b"%YAML:1.0\nK: !!opencv-matrix\n  rows: 3\n", "digested"),
        (b"{% if a %}\nb: 1\n{% endif %}\n", "digested"),
        (b"names: [cat]\nnc:2\n", "digested"),
        (b"names: [cat]\nn", "file_truncated"),
        (b"names: [cat,\n", "file_truncated"),
        (b"names: [cat, do", "file_truncated"),
        (b'name: "ca', "file_truncated"),
        (holed(b"key: value\n" * 30, 100), "file_corrupt"),
    ],
)
def test_yaml_is_whole(tmp_path, content, expected):
    assert verdict(tmp_path, "a.yaml", content) == expected
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("start", "middle", "end"), [(b'<a b="', b"xxx", b'"/>'), (b"", b"<a>", b"<a/>")])
def test_of_xml_that_would_swamp_the_parser_only_the_end_is_checked(tmp_path, start, middle, end):
    content = start + middle * (7 << 20) + end
    assert verdict(tmp_path, "a.xml.gz", gzip.compress(content, 1)) == "digested"
    assert verdict(tmp_path, "a.xml.gz", gzip.compress(content[:-1], 1)) == "file_truncated"


def test_a_list_beside_the_records_is_checked_as_text(tmp_path):
    assert verdict(tmp_path, "vocab.txt", LINES) == "parsed"
    assert verdict(tmp_path, "vocab.txt", holed(LINES, 300)) == "file_corrupt"
    assert verdict(tmp_path, "caption.txt", b"a dog on a" + bytes(30)) == "file_corrupt"


@pytest.mark.parametrize(
    ("ending", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", zstandard.ZstdCompressor(write_checksum=True).compress),
    ],
)
@pytest.mark.parametrize("inside", ["a.unknown", "a.txt", "a.xml", "a.pkl"])
def test_a_wrapper_is_read_to_its_end_whatever_it_holds(tmp_path, ending, compress, inside):
    content = {"a.txt": LINES, "a.xml": XML, "a.pkl": b"\x80\x02K\x01." + LINES}.get(inside, RNG.randbytes(999))
    name, packed = f"{inside}.{ending}", compress(content)
    assert verdict(tmp_path, name, packed) in ("parsed", "digested")
    assert verdict(tmp_path, name, packed[:-2]) == "file_truncated"
    assert verdict(tmp_path, name, flipped(packed, len(packed) - 3)) == "file_corrupt"


def test_a_wrapper_that_grows_without_measure_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPANDED_BYTES", 1 << 20)
    assert verdict(tmp_path, "a.dat.bz2", bz2.compress(b"\1" * (4 << 20))) == "limit_exceeded"
