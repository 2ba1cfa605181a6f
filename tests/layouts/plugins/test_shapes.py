"""The shapes of formats that the interface is meant to carry."""

import json
import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.layouts.plugins.plugins import audited, counts, said
from tests.support.damage import flip
from tests.support.writers import picture, write

pytestmark = pytest.mark.slow


def test_a_pair_of_files_whose_index_is_data(lab, data, site):
    site.add(
        "pair",
        """
        def claim(self, folder):
            return Claim("train.idx" in folder.files, "of train.idx")

        def plan(self, folder):
            return [Shard(folder.split_of("train.bin"), ["train.bin", "train.idx"])]

        def records(self, file, options):
            for length in file.companions[0].read():
                yield {"tokens": list(file.take(length))}
        """,
    )
    write(data / "train.bin", b"abcdef")
    write(data / "train.idx", bytes([1, 2, 3]))
    lab.register()
    assert counts(audited(lab, depth="pipeline")) == {"train": 3}
    write(data / "train.idx", bytes([3, 2, 1]))
    assert "train.idx" in said(audited(lab, code=1))["file_changed"]
    (data / "train.idx").unlink()
    lab.register(format="pair")
    assert "train.idx" in said(audited(lab, code=1))["file_missing"]


def test_a_log_in_a_dotfile_chooses_among_files_of_two_built_in_formats(lab, data, site):
    site.add(
        "logged",
        """
        def claim(self, folder):
            return Claim(".log" in folder.files, "of .log")

        def plan(self, folder):
            live = __import__("json").loads(folder.read(".log"))
            return [Shard("train", live, reader="parquet"), Shard(None, ["frame.png"], reader="imagefolder")]
        """,
    )
    for name, rows in (("live.parquet", 4), ("replaced.parquet", 9)):
        pq.write_table(pa.table({"x": range(rows)}), data / name)
    frame = write(data / "frame.png", picture("PNG"))
    write(data / ".log", json.dumps(["live.parquet"]))
    lab.register()
    assert counts(audited(lab, depth="pipeline")) == {"train": 4}
    write(frame, frame.read_bytes()[:60])
    assert "frame.png" in said(audited(lab, "--db", "fresh.db", depth="pipeline", code=1))["file_truncated"]


def test_a_library_that_needs_a_path(lab, data, site):
    site.add(
        "kv",
        """
        def records(self, file, options):
            with file.local_path() as path:
                rows = __import__("sqlite3").connect(f"file:{path}?immutable=1", uri=True).execute("SELECT x FROM t")
                yield from ({"x": x} for (x,) in rows)
        """,
    )
    with closing(sqlite3.connect(data / "train.kv")) as connection:
        connection.executescript("CREATE TABLE t (x); INSERT INTO t VALUES (1), (2), (3);")
    lab.register()
    assert counts(audited(lab)) == {"train": 3}
    flip(data / "train.kv", 5000)
    assert "file_changed" in said(audited(lab, code=1))


def test_each_file_is_a_record_and_its_images_are_decoded(lab, data, site):
    site.add(
        "card",
        """
        files_are_records = True

        def records(self, file, options):
            yield {"image": file.read()}
        """,
    )
    for number in range(4):
        write(data / f"train/{number}.card", picture("PNG", size=(8 + number, 8)))
    lab.register(features={"image": "image"})
    assert counts(audited(lab, depth="stat")) == {"train": 4}
    write(data / "train/2.card", picture("PNG")[:60])
    assert "record_undecodable" in said(audited(lab, depth="pipeline", code=1))


def test_values_as_libraries_give_them(lab, data, site):
    """Each file holds the expression of its records."""
    site.add(
        "literal",
        "def records(self, file, options):\n    return eval(file.read())",
        before="import datetime, decimal, numpy",
    )
    sound, cut = picture("PNG"), picture("PNG")[:60]
    records = {
        "typed": "[{'day': datetime.date(2020, 1, 2), 'price': decimal.Decimal('1.5'), 'x': numpy.ones((2, 3))}]",
        "alien": "[{'x': {1, 2}}]",
        "frames": repr([{"frames": []}, {"frames": [{"image": sound, "mask": b"raw"}]}]),
        "cut_frame": repr([{"frames": [{"image": sound}, {"image": cut}]}]),
        "late_image": f"[{{'images': []}}] * 2000 + [{{'images': [{cut!r}]}}]",
    }
    for name, text in records.items():
        write(data / name / "train.literal", text)
    entries = {name: {"path": f"data/{name}"} for name in records}
    entries["typed"]["features"] = {
        "day": {"type": "string", "values": ["2020-01-02"]},
        "price": {"type": "float", "min": 1.5, "max": 1.5},
        "x": {"type": "float", "shape": [2, 3]},
    }
    lab.register_all(entries)
    runs = {run["dataset"]: said(run) for run in lab.json("audit", "--all", code=1)["runs"]}
    assert runs["typed"] == runs["frames"] == {}
    assert "of the type set" in runs["alien"]["reader_failed"]
    assert "`frames/image`" in runs["cut_frame"]["record_undecodable"]
    assert "record 2000" in runs["late_image"]["record_undecodable"]
