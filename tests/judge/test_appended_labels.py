"""Under `append`, what was said of the old records stays as it was."""

import io
import json
import random

import numpy as np
import pyarrow as pa
import pytest

from auditor.reading.row_hashes import as_text, hashed
from tests.support.feeds import day
from tests.support.lab import codes, files, warnings
from tests.support.labelled import image, parquet, put
from tests.support.writers import shards, write


def lines(count, form="{}\n", start=0):
    return "".join(form.format(at % 7, at) for at in range(start, count))


def saved(values):
    np.save(out := io.BytesIO(), values)
    return out.getvalue()


NAMED = "img_{1}.jpg,{0}\n"
ROWS = [{"id": at, "label": at % 3, "weight": 1.0} for at in range(9)]
BEFORE = {
    "labels.txt": lines(1200),
    "notes/index.csv": "file,label\n" + lines(9, NAMED),
    "notes/index.json": json.dumps({"num_rows": 8, "classes": ["a", "b"], "rows": ROWS[:8]}),
    "notes/index.parquet": parquet(pa.Table.from_pylist(ROWS[:8])),
    "notes/labels.npy": saved(np.arange(20, dtype="u1")),
    "notes/tokenizer.model": random.Random(0).randbytes(400),
    "stats.json": '{"mean": 0.123456789}',
}
KEPT = [
    ("labels.txt", lines(1300)),
    ("labels.txt", lines(1300).replace("\n", "\r\n")),
    ("notes/index.csv", "file,label\n" + lines(12, NAMED, 4) + lines(4, NAMED)),
    ("notes/index.csv", "\ufefflabel,file\r\n" + lines(12, '{0}.0,"img_{1}.jpg"\r\n')),
    ("notes/index.json", json.dumps({"rows": ROWS[::-1], "classes": ["a", "b", "c"], "num_rows": 9}, indent=1)),
    ("notes/index.parquet", parquet(pa.Table.from_pylist(ROWS))),
    ("notes/labels.npy", saved(np.arange(300))),
    ("stats.json", '{"mean": 0.1}'),
]
LOST = [
    ("labels.txt", lines(120)),
    ("labels.txt", ""),
    ("labels.txt", lines(1301, start=1)),
    ("labels.txt", "0\n" * 1300),
    ("notes/index.csv", "file,label\n" + lines(30, NAMED, 1)),
    ("notes/index.csv", "file,label\n" + lines(30, "img_{1}.jpg,0\n")),
    ("notes/index.json", json.dumps({"num_rows": 9, "classes": ["b", "a"], "rows": ROWS})),
    ("notes/index.json", json.dumps({"num_rows": 9, "classes": ["a", "b"], "rows": ROWS})[:-1] + " " * 99),
    ("notes/index.parquet", parquet(pa.Table.from_pylist([row | {"label": 0} for row in ROWS]))),
    ("notes/labels.npy", saved(np.zeros(300, "u1"))),
    ("notes/tokenizer.model", random.Random(0).randbytes(396)),
]


@pytest.fixture
def grown(lab, data):
    def grow(name, content):
        shards(data)
        write(data / name, BEFORE[name])
        lab.register(changes="append", format="tfrecord")
        assert codes(lab.audit()) == []
        write(data / name, content)
        return lab.audit(changed=True)

    return grow


def _name(value):
    return value if value in BEFORE else ""


@pytest.mark.parametrize(("name", "content"), KEPT, ids=_name)
def test_a_file_may_be_written_again_with_all_that_it_said(grown, name, content):
    run = grown(name, content)
    assert (run.status, "oddity" in warnings(run)) == ("passed", False)


@pytest.mark.parametrize(("name", "content"), LOST, ids=_name)
def test_a_loss_fails_and_stays_out_of_the_baseline_until_it_is_accepted(lab, grown, name, content):
    assert files(grown(name, content), "file_changed") == [name]
    assert files(lab.audit(), "file_changed") == [name]
    assert [each["file"] for each in lab.json("diff", "toy")["files"]] == [name]
    if "file_corrupt" not in codes(lab.audit()):
        lab.run("accept", "toy", "--reason", "meant")
        assert codes(lab.audit()) == []


def test_a_file_without_rows_may_grow_and_a_rewrite_is_told(lab, grown):
    run = grown("notes/tokenizer.model", random.Random(1).randbytes(500))
    assert (run.status, warnings(run)) == ("passed", ["oddity"])


def test_a_listing_sees_a_loss_by_its_size(lab, data):
    shards(data)
    write(data / "labels.txt", lines(1200))
    lab.register(changes="append")
    lab.audit()
    write(data / "labels.txt", lines(120))
    assert files(lab.audit("stat"), "file_changed") == ["labels.txt"]


def test_an_old_days_listing_in_a_feed(lab, data):
    for ago in (3, 2, 1):
        put(data / str(day(ago)), {"a.png": image(f"{ago}.png"), "metadata.csv": "file_name,text\na.png,a cat\n"})
    lab.register(feed={"every": "1d"})
    assert codes(lab.audit()) == []
    write(data / f"{day(3)}/metadata.csv", "file_name,text\na.png,a horse\n")
    assert files(lab.audit(changed=True), "file_changed") == [f"{day(3)}/metadata.csv"]


def test_the_hashes_that_are_stored_stay_the_same():
    assert as_text({"b": [1.0, 2.5], "a": "é", "c": None}) == '{"a":"\\u00e9","b":[1,2.5]}'
    assert hashed(' 0 {"a":1}') == 4463575259333570438
