"""Has a release write the databases that test_releases.py opens.

    python -m tests.history.upgrade.record FOLDER COMMAND...

COMMAND is that release's `auditor`, which must know every key in ENTRIES.
The data lies at ROOT meanwhile, so that the dumps name no path of yours.
"""

import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support import labelled, postgres, stores
from tests.support.damage import flip, relabel
from tests.support.writers import framed, picture, records, shards, tar, tfds, write

ROOT = Path("/srv/datasets")
ENTRIES = {
    "accepted": {"splits": {"train": 8}, "features": {"label": {"type": "int", "max": 9}}},
    "broken": {},
    "leaky": {"duplicates": {"max_overlap": 0}},
    "versions": {},
    "pets": {},
    "stations": {},
    "hub": {},
    "staged": {"changes": "allow", "splits": {"train": 4}},
    "feed": {"changes": "append"},
    "sparse": {"header": False},
    "bag": {"manifest": "bagit.txt"},
    "waived": {"waive": {"code": "record_undecodable", "reason": "known"}},
    "linked": {"path": "linked/set"},
    "tree": {"format": "files"},
    "masks": {},
    "boxes": {},
    "listed": {},
    "scans": {},
    "table": {},
    "built": {},
    "fetched": {},
    "cached": {"splits": {"train": {"files": "snapshots/*/train.csv"}}},
    "scraped": {"format": "tar"},
    "archive": {},
    "chats": {},
    "repository": {},
    "captions": {"changes": "append"},
    "coco": {"changes": "append"},
    "array": {"changes": "append"},
    "daily": {"feed": {"every": "1d", "late": "99y", "timezone": "Asia/Tokyo"}},
    "made": {"factory": "made/feed.py:make"},
    "corpus": {},
    "japanese": {},
    "unread": {},
}


def write_data():
    for name in ("accepted", "broken"):
        shards(ROOT / name, records(8), 2)
        write(ROOT / name / "labels.txt", "cat\ndog\n")
    shards(ROOT / "leaky", train := records(4), 1)
    shards(ROOT / "leaky", train[:1], 1, "test")
    for version in ("1.0.0", "2.0.0"):
        tfds(ROOT / "versions", records(4), version=version)
    for split in ("train", "val"):
        for label in ("cat", "dog"):
            write(ROOT / "pets" / split / label / "0.png", picture())
    write(ROOT / "pets/labels.csv", "file,label\n0.png,1\n")
    for name in ("a", "b", "c", "train_station"):
        write(ROOT / f"stations/{name}.png", picture())
    hub = (f"hub/data/{name}-00000-of-00001" for name in ("train_sft", "train_gen", "unsupervised"))
    for name in (*hub, "staged/part-0", "staged/_staging/part-0"):
        pq.write_table(pa.table({"id": [f"{name}{row}" for row in range(2)]}), write(ROOT / f"{name}.parquet", b""))
    for name in ("part-0.tfrecord", "part-1.tfrecord.tmp"):
        write(ROOT / "feed" / name, framed(records(2)))
    write(ROOT / "sparse/train.csv", "é,,\nb,,\nc,1,2\nd,3,4\n".encode("latin-1"))
    bagged = {"data/train.jsonl": '{"a": 1}\n', "data/vocab.txt": "a\n"}
    for name, text in (bagged | {"bagit.txt": "BagIt-Version: 1.0\n"}).items():
        write(ROOT / "bag" / name, text)
    for algorithm in ("md5", "sha256"):
        lines = (f"{hashlib.new(algorithm, text.encode()).hexdigest()}  {name}\n" for name, text in bagged.items())
        write(ROOT / f"bag/manifest-{algorithm}.txt", "".join(lines))
    shards(ROOT / "waived", records(8, at3=b"\xff\xff"), 1)
    write(ROOT / "linked/set/val/cat/0.png", picture())
    write(ROOT / "linked/other/cat/0.png", picture())
    (ROOT / "linked/set/test").symlink_to("val")
    (ROOT / "linked/set/val/cat/up").symlink_to("../../..")
    for name in ("train/a.wav", "train/b.wav", "train/make.py", "notes.txt"):
        write(ROOT / "tree" / name, name)
    labelled.put(ROOT / "masks", labelled.segmentation({"train": 2}, "images/{stem}.jpg", ["masks/{stem}.png"]))
    labelled.put(ROOT / "boxes", labelled.yolo({"train": 1, "val": 1}))
    labelled.put(
        ROOT / "listed", {"a.png": picture(), "b.png": picture(), "metadata.csv": "file_name\na.png\nb.png\nc.png\n"}
    )
    write_stores()
    write_growing()
    write(ROOT / "made/feed.py", "import tensorflow as tf\ndef make(): return tf.data.Dataset.range(3)\n")
    labelled.put(ROOT / "corpus", {f"{at}.py": f"print({at})\n" for at in range(21)} | {"index.jsonl": "[1]\n"})
    write(ROOT / "japanese/train.csv", "text,label\n山の上の小さな家,0\n".encode("shift_jis"))
    write(ROOT / "unread/train.jsonl", "[1]\n")
    entries = {name: {"path": name} | entry for name, entry in ENTRIES.items()}
    write(ROOT / "registry.yaml", json.dumps({"datasets": entries}, indent=1))


def write_stores():
    stores.hdf5(ROOT / "scans/train.h5")
    stores.delta(ROOT / "table")
    stores.delta(ROOT / "table", range(5, 8), "overwrite")
    stores.build(ROOT / "built", {"train": [2], "unsupervised": [3]})
    stores.downloaded(ROOT / "fetched", {"train.csv": b"a,b\n1,2\n", "README.md": b"Notes"})
    stores.zipped(ROOT / "fetched/source.zip", stores.pictures(1))
    stores.snapshot(ROOT / "cached", {"train.csv": b"a,b\n1,2\n"})
    write(ROOT / "scraped/0.tar", tar(stores.pictures(2)))
    write(ROOT / "chats/train.jsonl", '{"a": 1}\n')
    write(ROOT / "chats/test.json", '[{"a": 2}]')
    tables = {f"data/{name}.parquet": stores.parquet(range(len(name))) for name in ("train", "test")}
    stores.snapshot(ROOT / "repository", tables | {"README.md": b"Some notes on it."})
    stores.tar_of_files(ROOT / "archive/set.tar.gz")


def write_growing():
    labelled.put(ROOT / "captions", {"a.png": picture(), "metadata.csv": "file_name,text\na.png,a cat\n"})
    labelled.put(ROOT / "coco", labelled.coco({"train": 1}))
    stores.zarr_store(ROOT / "array", {"x": stores.noise(6, 2)})
    for day in (1, 2):
        write(ROOT / f"daily/2023-11-0{day}.jsonl", f"[{day}]\n")


def live_through(run):
    """A history with an accepted change, two open failures, a pause and a second site. It leaves the data as it was."""
    harmed = ROOT / "accepted/train-00000-of-00002", ROOT / "broken/train-00001-of-00002"
    relabel(harmed[0])
    flip(harmed[1], 99)
    run("audit", *(name for name in ENTRIES if name != "unread"))
    run("audit", "unread", "--depth", "stat")
    run("audit", "pets", AUDITOR_SITE="paris")
    relabel(harmed[0])
    flip(harmed[1], 99)
    run("audit", "accepted", "broken", "--depth", "scan")
    run("accept", "accepted", "--reason", "relabelled")
    run("audit", "accepted")
    run("ack", "1")
    run("pause", "leaky", "--for", "99y", "--reason", "known")


def answers(run):
    asked = {"incidents": run("incidents"), "status": run("status")["datasets"]}
    for name in ENTRIES:
        asked[name] = {command: run(command, name, "--site", "local") for command in ("gate", "history", "manifest")}
    return asked


def main(folder, *command):
    folder = Path(folder).absolute()
    ROOT.mkdir()  # which fails if it is somebody's
    try:
        write_data()
        flip(ROOT / "broken/train-00001-of-00002", 99)
        for path in ROOT.rglob("*"):
            os.utime(path, (1_700_000_000, 1_700_000_000), follow_symlinks=False)
        with tempfile.TemporaryDirectory() as scratch, postgres.Server() as server:
            for kind, location in (("sqlite", f"{scratch}/audits.db"), ("postgresql", server.new_database())):
                settings = {"AUDITOR_DB": location, "AUDITOR_REGISTRY": f"{ROOT}/registry.yaml", "SUDO_USER": "root"}

                def run(*words, settings=settings, **more):
                    call = [*command, *words, "--json"]
                    done = subprocess.run(
                        call, env=os.environ | settings | more, cwd=scratch, capture_output=True, check=False
                    )
                    return json.loads(done.stdout or "null")

                live_through(run)
                write(folder / f"{kind}.json", json.dumps(answers(run), separators=(",", ":")) + "\n")
                write(folder / f"{kind}.sql", dump(kind, location))
        with tarfile.open(folder / "datasets.tar.gz", "w:gz") as archive:
            archive.add(ROOT, ".")
    finally:
        shutil.rmtree(ROOT)


def dump(kind, location):
    if kind == "sqlite":
        with closing(sqlite3.connect(location)) as connection:
            return "\n".join(connection.iterdump()) + "\n"
    text = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", "--no-privileges", location], text=True)
    return "".join(
        line for line in text.splitlines(keepends=True) if line.strip() and not line.startswith(("--", "\\"))
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
