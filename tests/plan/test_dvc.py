"""DVC's records, written as DVC 2.58 and 3.68 write them."""

import hashlib
import json
import os

import pytest

from auditor.storage.digests import DVC_TEXT, new_digest
from tests.support.lab import codes, files, warnings
from tests.support.writers import write

FILES = {
    f"{split}/part-{at}.jsonl": b'{"text": "%s %d"}\r\n' % (split.encode(), at) * 9
    for split in ("train", "test")
    for at in (0, 1)
}


def md5(content, version=3):
    return hashlib.md5(content if version == 3 else content.replace(b"\r\n", b"\n")).hexdigest()


def tracked(repository, version=3, cache=".dvc/cache"):
    """Tracks the folder `set`, and returns its entry in `outs`."""
    (repository / ".dvc").mkdir(exist_ok=True)
    for name, content in FILES.items():
        write(repository / "set" / name, content)
    listing = json.dumps([{"md5": md5(FILES[name], version), "relpath": name} for name in sorted(FILES)]).encode()
    digest = f"{md5(listing)}.dir"
    write(repository / cache / ("files/md5" if version == 3 else "") / digest[:2] / digest[2:], listing)
    output = {"md5": digest, "size": sum(map(len, FILES.values())), "nfiles": len(FILES), "path": "set"}
    output |= {"hash": "md5"} if version == 3 else {}
    write(repository / "set.dvc", json.dumps({"outs": [output]}).encode())
    return output


def change(repository):
    write(repository / "set/train/part-0.jsonl", FILES["train/part-0.jsonl"].replace(b"0", b"7"))


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("path", ["data", "data/set", "data/set/train", "data/set/train/part-0.jsonl"])
def test_a_directory_vouches_for_its_files_from_wherever_the_entry_starts(lab, data, version, path):
    tracked(data, version)
    assert lab.check("scan", path=path).findings == ()
    change(data)
    assert [os.path.basename(each) for each in files(lab.check("scan", path=path), "file_changed")] == ["part-0.jsonl"]


def test_the_cache_may_lie_elsewhere_and_a_stage_may_have_made_the_files(lab, data):
    output = tracked(data, cache="../shared")
    write(data / ".dvc/config.local", b"[cache]\n    dir = ../../shared\n")
    (data / "set.dvc").unlink()
    stages = {
        "renamed": {"outs": [{"path": "set/test/part-0.jsonl", "md5": "0" * 32}]},
        "prepare@a": {"outs": [output]},
    }
    write(data / "dvc.lock", json.dumps({"schema": "2.0", "stages": stages}).encode())
    write(data / "dvc.yaml", b"stages:\n  prepare:\n    foreach: [a]\n    do: {cmd: make}\n")
    assert lab.check("scan", path="data/set").findings == ()
    change(data)
    assert codes(lab.check("scan", path="data/set")) == ["file_changed"]


@pytest.mark.parametrize("cache", [".dvc/cache", "../not-pulled"])
def test_a_lost_file_is_an_error_at_first_sight(lab, data, cache):
    tracked(data, cache=cache)
    assert lab.check("stat", path="data/set").findings == ()
    (data / "set/test/part-1.jsonl").unlink()
    assert codes(lab.check("stat", path="data/set")) == ["file_missing"]


def test_an_output_that_was_never_pulled_is_one_warning(lab, data):
    write(data / "train.jsonl", b'{"a": 1}\n')
    write(data / "raw.dvc", b"outs:\n- {md5: 0123.dir, size: 9, nfiles: 3, hash: md5, path: raw}\n")
    assert (codes(run := lab.check("scan")), warnings(run)) == ([], ["file_missing"])


@pytest.mark.parametrize("text", [b"<<<<<<< HEAD\nouts: [", b"outs: 3", b"- a", b"outs:\n- md5: 1\n", b"\xff\x00"])
def test_a_record_that_cannot_be_read_is_said_and_fails_nothing(lab, data, text):
    write(data / "train.jsonl", b'{"a": 1}\n')
    write(data / "train.jsonl.dvc", text)
    assert (codes(run := lab.check("scan")), warnings(run)) == ([], ["oddity"])


def test_work_that_dvc_has_yet_to_record_is_a_change_like_any_other(lab, data):
    tracked(data)
    lab.register(path="data/set")
    lab.audit()
    change(data)
    assert lab.audit().cause == "changed"
    lab.run("accept", "toy", "--reason", "relabelled")
    assert (codes(run := lab.audit()), warnings(run)) == ([], ["file_changed"])


def test_the_older_hash_is_taken_a_mebibyte_at_a_time():
    text = b"a" * ((1 << 20) - 1) + b"\r\nb\r\n"
    for content, hashed in ((text, text[:-2] + b"\n"), (b"\0" + text, b"\0" + text), (b"", b"")):
        digest = new_digest(DVC_TEXT, len(content))
        for start in range(0, len(content), 300_000):
            digest.update(memoryview(content)[start : start + 300_000])
        assert digest.hexdigest() == md5(hashed)
