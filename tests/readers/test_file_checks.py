"""A file that holds no records is checked as its own type."""

import gzip
import json

import numpy as np
import pytest

from auditor.core.read_options import ReadOptions
from auditor.layouts.installed import FORMATS
from auditor.plan.buckets import buckets
from auditor.storage.locations import tree_at
from tests.readers.checked.files import checked, damaged
from tests.readers.specimens import CSV, JSONL, SPECIMENS, written
from tests.support import stores
from tests.support.damage import cut
from tests.support.lab import codes, files, found, levels
from tests.support.writers import picture, shards, write

DOCUMENT = json.dumps({str(at): {"name": f"class {at}"} for at in range(50)}, indent=1).encode()
NPY = SPECIMENS["a.npy"].content
LARGE = written(lambda out: np.save(out, np.zeros(1 << 18)))
WHOLE = {name: each.content for name, each in SPECIMENS.items() if name not in ("a.dat", "a.txt")} | {
    "a.json": DOCUMENT,
    "a.json.gz": gzip.compress(DOCUMENT),
    "lines.json": JSONL,
    "a.npy.gz": gzip.compress(NPY),
    "large.npy": LARGE,
    "no-ending": SPECIMENS["a.parquet"].content,
    "a.xlsx": SPECIMENS["a.npz"].content,
    "a.csv": b"a,b,c\n" + b"1,2,3333\n" * 10 + b"1111,2222222,3\n",
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_whole_file_passes_and_a_cut_one_fails(tmp_path, name):
    content = WHOLE[name]
    seen = checked(tmp_path, {name: content})
    assert (seen.findings, list(seen.checked)) == ((), [name])
    end = -8 if name == "a.csv" else 1100 if name == "a.tar" else len(content) // 2 + 3
    assert damaged(checked(tmp_path, {name: content[:end]})) == [name]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.csv"])
def test_a_hole_in_text_is_damage(tmp_path, name):
    assert damaged(checked(tmp_path, {name: WHOLE[name][:80] + bytes(16) + WHOLE[name][96:]})) == [name]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", b'{\n // why\n "a": 1,\n}\n'),
        ("a.json", b"{'a': True}"),
        ("a.json", b'{"a": NaN}\n{"a": 2}\n'),
        ("a.json", '{"a": "é"}'.encode("latin-1")),
        ("a.json", '{"a": "é"}'.encode("utf-16")),
        ("a.json", b""),
        ("a.json", b"[section]\nkey = 1\n"),
        ("a.jsonl", b'{\n "a": 1\n}\n'),
        ("a.csv", b"a,b,c\n1,2\n1,2,3\n4,5"),
        ("a.csv", b'a,b\n1,"open\n2,3\nSource: the census'),
        ("a.csv", "a,b\n1,2\n3,4".encode("utf-16")),
        ("a.npy", b"raw values" * 9),
        ("a.npy", NPY + NPY),
        ("a.npy", written(lambda out: np.save(out, np.float32(1)))),
        ("a.npy", written(lambda out: np.save(out, np.array([{}])))),
        ("a.tar.gz.aa", WHOLE["a.tar.gz"][:500]),
        ("a.zip.001", WHOLE["a.npz"][:200]),
        ("a.bin", b"\xff\xfb\x90\x00" + bytes(99)),
        ("a.bin", b"\0\0\x08\x01\0\0\xff\xff"),
    ],
)
def test_a_looser_dialect_or_a_mere_name_is_no_damage(tmp_path, name, content):
    assert damaged(checked(tmp_path, {name: content})) == []


@pytest.mark.parametrize("content", [b"", b"something else entirely"])
def test_most_of_its_siblings_are_evidence(tmp_path, content):
    assert damaged(checked(tmp_path, {"0.npy": NPY, "1.npy": content, "2.npy": NPY})) == ["1.npy"]
    assert damaged(checked(tmp_path, {"0.npy": NPY, "1.npy": content, "2.npy": content})) == []


@pytest.mark.parametrize(("contents", "expected"), [((NPY, CSV, NPY), ["1.npy"]), ((NPY, CSV, CSV), [])])
def test_siblings_in_other_buckets_are_evidence_too(tmp_path, contents, expected):
    tree = tree_at(str(tmp_path))
    entries = [tree.stat(write(tmp_path / f"{at}.npy", each).name) for at, each in enumerate(contents)]
    _, shard, _ = buckets(entries, reader="files", most_bytes=1)
    list(FORMATS.read(reading := FORMATS.reading(tree, shard, ReadOptions())))
    assert damaged(reading.observation()) == expected
    assert [each.name for each in reading.consulted] == ["0.npy", "2.npy"]


def test_an_empty_table_beside_the_records_gets_a_warning(lab, data):
    shards(data)
    write(data / "labels.csv", "")
    write(data / "DONE", "")
    run = lab.check("stat")
    assert (run.status, files(run, "file_empty")) == ("passed", ["labels.csv"])


@pytest.mark.parametrize("name", ["a.json", "a.csv", "a.jsonl", "a.npy", "a.h5", "a.feather", "a.yaml", "a.pkl"])
def test_zeros_are_evidence_by_themselves(tmp_path, name):
    assert damaged(checked(tmp_path, {name: bytes(300), "empty.tar": bytes(10240), "raw.bin": bytes(300)})) == [name]


def test_text_does_not_start_with_a_hole(tmp_path):
    assert damaged(checked(tmp_path, {"a.csv": bytes(4096) + CSV})) == ["a.csv"]


def test_a_table_is_cut_inside_a_quote(tmp_path):
    assert damaged(checked(tmp_path, {"a.csv": b'id,text\n1,"a, b"\n2,"c, d"\n3,"e, '})) == ["a.csv"]


def test_counted_files_cannot_drop_out_of_the_count_unnoticed(lab, data):
    write(data / "train.csv", CSV)
    lab.register(changes="append")
    lab.audit()
    write(data / "train.parquet", stores.parquet(range(5)))
    assert "train.csv" in files(lab.audit(), "file_changed")


def test_an_unrelated_table_may_be_appended(lab, data):
    write(data / "movies.csv", CSV)
    lab.register(changes="append")
    lab.audit()
    write(data / "ratings.parquet", stores.parquet(range(5)))
    run = lab.audit()
    assert (run.findings, found(run)) == ((), {"movies": 12, "ratings": 5})


def test_an_opaque_file_is_only_digested(tmp_path):
    seen = checked(tmp_path, {"a.npy": NPY[:200], "b.npy": NPY[:200]}, opaque=("a.*",))
    assert damaged(seen) == ["b.npy"]


@pytest.mark.parametrize("data_files", [shards, lambda folder: write(folder / "cat/0.png", picture())])
def test_an_audit_fails_on_a_cut_side_file_until_it_is_opaque(lab, data, data_files):
    data_files(data)
    write(data / "label_map.json", DOCUMENT)
    assert "digested" not in levels(lab.check("scan"))
    cut(data / "label_map.json", -9)
    assert files(lab.check("scan"), "file_truncated") == ["label_map.json"]
    assert codes(lab.check("scan", opaque="*.json")) == []


def test_each_split_is_decoded_and_stored_with_its_own_format(lab, data):
    write(data / "train.parquet", stores.parquet(range(5)))
    write(data / "test.csv", CSV)
    lab.register()
    assert found(run := lab.audit("pipeline")) == {"train": 5, "test": 12}
    assert run.findings == ()
    stored = lab.json("history", "toy")["runs"][0]["splits"]
    assert {each["name"]: each["format"] for each in stored} == {"train": "parquet", "test": "csv"}


def test_the_first_line_says_when_nothing_was_looked_into(lab, data):
    write(data / "a.trace", b"\xfe\1")
    assert "their bytes were checked" in lab.run("audit", data, "--depth", "scan", REGISTRY="").stdout.splitlines()[0]


def test_an_empty_file_is_reported_once(lab, data):
    for at, content in enumerate((NPY, b"", LARGE)):
        write(data / f"{at}.npy", content)
    assert [each.severity for each in lab.check("scan", format="files").findings] == ["error"]
