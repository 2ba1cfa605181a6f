import base64
import hashlib
import json
import subprocess

import pytest
from blake3 import blake3

from auditor.app.config.registry import load
from auditor.core.vocabulary import Depth
from auditor.run.audit import Audit
from tests.support.damage import relabel
from tests.support.executors import InProcess
from tests.support.lab import codes, files, only, warnings
from tests.support.needs import program
from tests.support.writers import shards, write


def digest(path, algorithm):
    return (blake3 if algorithm == "blake3" else getattr(hashlib, algorithm))(path.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("name", "algorithm", "line"),
    [
        ("MD5SUMS", "md5", "{sum}  {name}\n"),
        ("sums.txt", "sha256", "{sum} *./{name}\r\n"),
        ("sums.txt", "sha512", "SHA512 ({name}) = {sum}\n"),
        ("B3SUMS", "blake3", "{sum}  {name}\n"),
        ("sums.txt", "blake3", "{sum}  {name}\n"),
    ],
)
def test_checksum_lists(lab, data, name, algorithm, line):
    paths = shards(data)
    write(data / name, "".join(line.format(sum=digest(path, algorithm), name=path.name) for path in paths))
    assert lab.check("scan", manifest=name).findings == ()
    relabel(paths[3])
    assert files(lab.check(manifest=name), "file_changed") == [paths[3].name]


def test_a_signed_list(lab, data):
    sums = "".join(f"{digest(path, 'sha256')}  {path.name}\n" for path in shards(data))
    write(
        data / "SHA256SUMS",
        f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{sums}-----BEGIN PGP SIGNATURE-----\nab",
    )
    assert lab.check("scan", manifest="SHA256SUMS").findings == ()


def test_listed_files_outside_the_splits_are_checked_too(lab, data):
    listed = [*shards(data), write(data / "notes.txt", "a"), write(data / "gone.txt", "b")]
    write(data / "SUMS", "".join(f"{digest(path, 'md5')}  {path.name}\n" for path in listed[1:]))
    write(data / "notes.txt", "c")
    (data / "gone.txt").unlink()
    run = lab.check("scan", manifest="SUMS")
    assert files(run, "file_changed") == ["notes.txt"]
    assert files(run, "file_missing") == ["gone.txt"]
    assert warnings(run) == ["file_unexpected"]


@pytest.mark.parametrize("name", ["../registry.yaml", "/etc/passwd", "a/../../x", "..\\x"])
def test_paths_that_lead_outside_are_refused(lab, data, name):
    shards(data)
    write(data / "SUMS", f"{'0' * 32}  {name}\n")
    run = lab.check("scan", manifest="SUMS")
    assert codes(run) == ["metadata_invalid"]
    assert "outside" in only(run, "metadata_invalid").message


@pytest.mark.parametrize("content", [None, "", "not a checksum\n", '{"name": "no distribution"}'])
def test_a_manifest_that_cannot_be_used_never_passes(lab, data, content):
    shards(data)
    if content is not None:
        write(data / "SUMS", content)
    assert codes(lab.check("stat", manifest="SUMS")) == ["metadata_invalid"]


def test_a_bag_must_list_its_whole_payload(lab, data):
    payload, declaration = write(data / "data/100%.bin", "x"), write(data / "bagit.txt", "BagIt-Version: 1.0\n")
    write(data / "manifest-sha512.txt", f"{digest(payload, 'sha512')}  data/100%25.bin\n")
    write(data / "tagmanifest-md5.txt", f"{digest(declaration, 'md5')} bagit.txt\n")
    entry = {"format": "files", "manifest": "manifest-sha512.txt"}
    assert lab.check("scan", **entry).findings == ()
    write(data / "data/README", "not listed")
    write(declaration, "BagIt-Version: 0.9\n")
    assert codes(lab.check("scan", **entry)) == ["file_changed", "file_unexpected"]


def test_croissant(lab, data):
    paths = shards(data / "v1")
    objects = [
        {"contentUrl": f"https://example.org/set/v1/{path.name}", "sha256": digest(path, "sha256")} for path in paths
    ]
    write(
        data / "metadata.json",
        json.dumps({"distribution": [*objects, {"contentUrl": "https://example.org/a.zip", "md5": "0" * 32}]}),
    )
    assert lab.check("scan", manifest="metadata.json").findings == ()
    relabel(paths[0])
    assert files(lab.check("scan", manifest="metadata.json"), "file_changed") == [f"v1/{paths[0].name}"]


def test_b3sum_and_we_both_accept_the_manifest_that_we_print(lab, data):
    for name in ("a b.wav", "sub/é.wav", "two\nlines.wav"):
        write(data / name, name)
    lab.register(format="files")
    lab.audit()
    sums = write(lab.folder / "B3SUMS", lab.run("manifest", "toy", text=False).stdout)
    checked = subprocess.run([program("b3sum"), "--check", sums], cwd=data, capture_output=True, text=True, check=True)
    assert checked.stdout.count(": OK") == 3
    assert lab.check("scan", format="files", manifest="B3SUMS").findings == ()


@pytest.mark.parametrize(
    ("name", "command", "reads"),
    [
        ("cub200.sha512", "sha512sum", 1),
        ("imdb3.sha256", "sha256sum", 1),
        ("B2SUMS", "b2sum", 1),
        ("sums.txt", "b2sum --tag", 1),
        ("sums.txt", "b2sum --tag -l 256", 1),
        ("sums.txt", "sha384sum --tag", 1),
        ("sums.txt", "openssl dgst -sha256", 1),
        ("sums.txt", "openssl dgst -sha3-256", 1),
        ("sums.txt", "openssl dgst -sha512-256", 2),
        ("sums.txt", "b2sum", 2),
        ("sums.txt", "openssl dgst -r -sha3-512", 2),
    ],
)
def test_the_algorithm_is_found_whatever_the_list_is_called(lab, data, name, command, reads):
    (path,) = shards(data, count=1)
    tool, *flags = command.split()
    write(
        data / name,
        subprocess.run([program(tool), *flags, path.name], cwd=data, capture_output=True, check=True).stdout,
    )
    lab.register(manifest=name)
    executor = InProcess()
    assert Audit(load(lab.registry)["toy"], Depth.SCAN, executor).run().run.findings == ()
    assert sum(shard.name == path.name for task in executor.reads for shard in task.shards) == reads
    relabel(path)
    assert files(lab.check("scan", manifest=name), "file_changed") == [path.name]


def test_an_algorithm_that_we_lack_is_no_mismatch(lab, data):
    write(data / "SUMS", f"WHIRLPOOL ({shards(data, count=1)[0].name}) = {'0' * 128}\n")
    assert codes(lab.check("scan", manifest="SUMS")) == ["unreadable"]


@pytest.mark.parametrize("wrong", ["md5", "sha256"])
def test_every_manifest_of_a_bag_counts(lab, data, wrong):
    payload, other = write(data / "data/a.bin", "x"), write(data / "bagit.txt", "BagIt-Version: 1.0\n")
    for algorithm in ("md5", "sha256"):
        listed = digest(other if algorithm == wrong else payload, algorithm)
        write(data / f"manifest-{algorithm}.txt", f"{listed}  data/a.bin\n")
    assert wrong in only(lab.check("scan", format="files", manifest="bagit.txt"), "file_changed").message


@pytest.mark.parametrize("algorithm", ["md5", "sha256"])
def test_croissant_sums_may_be_base64(lab, data, algorithm):
    (path,) = shards(data, count=1)
    listed = {"contentUrl": path.name, algorithm: base64.b64encode(bytes.fromhex(digest(path, algorithm))).decode()}
    write(data / "metadata.json", json.dumps({"distribution": [listed]}))
    assert lab.check("scan", manifest="metadata.json").findings == ()
    relabel(path)
    assert codes(lab.check("scan", manifest="metadata.json")) == ["file_changed"]
