"""Under `append`, what was said of the old records stays as it was."""

import hashlib
import io
import json
import random
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pytest

from tests.support import stores
from tests.support.feeds import day
from tests.support.lab import codes, files, warnings
from tests.support.labelled import image, parquet, put
from tests.support.writers import shards, write


def lines(count, form="{}\n", start=0):
    return "".join(form.format(at % 7, at) for at in range(start, count))


def saved(values):
    np.save(out := io.BytesIO(), values)
    return out.getvalue()


def feather(rows):
    pyarrow.feather.write_feather(pa.Table.from_pylist(rows), out := io.BytesIO())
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
    "notes/pandas.csv": ",file,label,ok\n0,b.jpg,None,True\n1,c.jpg,Mild,False\n",
    "notes/columns.json": json.dumps({"file": ["b.jpg", "c.jpg"], "label": [0, 1]}),
    "notes/labels.feather": feather(ROWS[:8]),
    "unended.txt": "0\n1",
    "class_counts.csv": "label,count\n0,5\n",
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
    ("notes/pandas.csv", ",file,label,ok\n0,a.jpg,Mild,true\n1,b.jpg,None,true\n2,c.jpg,Mild,false\n"),
    ("notes/columns.json", json.dumps({"file": ["a.jpg", "b.jpg", "c.jpg"], "label": [2, 0, 1]})),
    ("notes/labels.feather", feather(ROWS)),
    ("unended.txt", "0\n1\n2"),
    ("class_counts.csv", "label,count\n0,6\n"),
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
    ("notes/pandas.csv", ",file,label,ok\n0,b.jpg,,True\n1,c.jpg,Mild,False\n2,d.jpg,Mild,False\n"),
    ("notes/columns.json", json.dumps({"file": ["a.jpg", "b.jpg", "c.jpg"], "label": [0, 1, 2]})),
    ("notes/labels.feather", feather([row | {"label": 0} for row in ROWS])),
    ("unended.txt", "0\n12\n0"),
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
    if codes(lab.audit()) == ["file_changed"]:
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


def test_writers_spell_numbers_in_their_own_way(lab, data):
    shards(data)
    write(data / "notes/scores.csv", "file,score\na.jpg,1e-05\nb.jpg,0.30000000000000004\nc.jpg,1200\n")
    lab.register(changes="append", format="tfrecord")
    lab.audit()
    write(data / "notes/scores.csv", "file,score\na.jpg,0.00001\nb.jpg,0.3\nc.jpg,1.2E+03\nd.jpg,1\n")
    assert codes(lab.audit()) == []
    write(data / "notes/scores.csv", "file,score\na.jpg,1e-06\nb.jpg,0.3\nc.jpg,1200\nd.jpg,1\ne.jpg,1\n")
    assert codes(lab.audit()) == ["file_changed"]


def test_an_old_days_listing_in_a_feed(lab, data):
    for ago in (3, 2, 1):
        put(data / str(day(ago)), {"a.png": image(f"{ago}.png"), "metadata.csv": "file_name,text\na.png,a cat\n"})
    lab.register(feed={"every": "1d"})
    assert codes(lab.audit()) == []
    write(data / f"{day(3)}/metadata.csv", "file_name,text\na.png,a horse\n")
    assert files(lab.audit(changed=True), "file_changed") == [f"{day(3)}/metadata.csv"]


def test_the_hashes_that_are_stored_stay_the_same(lab, data):
    """Or an upgrade would find every row changed."""
    shards(data)
    put(data, BEFORE)
    lab.register(changes="append", format="tfrecord")
    lab.audit()
    stored = sorted(row[0] for row in lab.sql("SELECT data FROM row_hashes"))
    assert (len(stored), hashlib.md5(b"".join(stored)).hexdigest()) == (10, "d6a909e5f72ef67a3bcd1b9f901685d3")


def test_names_may_not_move_away_from_labels_that_go_by_their_place(lab, data):
    shards(data)
    names = write(data / "files.txt", "b.jpg\nc.jpg\n")
    write(data / "notes/labels.npy", saved(np.arange(2)))
    lab.register(changes="append", format="tfrecord")
    lab.audit()
    write(data / "notes/labels.npy", saved(np.arange(3)))
    write(names, "a.jpg\nb.jpg\nc.jpg\n")
    assert files(lab.audit(), "file_changed") == ["files.txt"]
    write(names, "b.jpg\nc.jpg\na.jpg\n")
    assert codes(lab.audit()) == []


def test_a_manifest_of_any_name_may_be_made_anew(lab, data):
    shards(data)
    lab.register(changes="append", manifest="sums.txt")
    for count in (5, 6):
        write(data / "labels.txt", lines(count))
        sums = (f"{hashlib.md5(each.read_bytes()).hexdigest()}  {each.name}\n" for each in data.glob("[tl]*"))
        write(data / "sums.txt", "".join(sums))
        assert codes(lab.audit()) == []


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(("old_row", "expected"), [(None, []), (0, ["file_changed"]), (9, ["file_changed"])])
def test_rows_of_zarr_that_had_no_file_are_old_rows_too(lab, data, version, old_row, expected):
    labels = np.array([0] * 4 + [1] * 4 + [0] * 2)
    group = stores.zarr_store(data, {"x": stores.noise(10, 2), "y": labels}, version, fill_value=0)
    lab.register(changes="append")
    lab.audit()
    group["x"].append(stores.noise(5, 2))
    group["y"].append(np.ones(5, int))
    if old_row is not None:
        group["y"][old_row] = 2
    assert [codes(lab.audit(changed=True)), codes(lab.audit())] == [expected] * 2


def test_room_that_was_set_aside_in_zarr_may_be_filled(lab, data):
    array = stores.zarr_store(data, {"x": np.array([1] * 4 + [0] * 8)}, fill_value=0)["x"]
    lab.register(changes="append")
    lab.audit()
    array[4:8] = 1
    assert codes(lab.audit()) == []


def test_a_column_of_lance_that_was_replaced_before_a_cleanup(lab, data):
    table = stores.lance_table(data, columns={"label": range(30)})
    lab.register(changes="append")
    lab.audit()
    table.drop_columns(["label"])
    table.add_columns({"label": "id * 0"})
    stores.lance_table(data, range(30, 35), "append", {"label": range(5)}).cleanup_old_versions(timedelta(0))
    assert codes(lab.audit()) == ["file_changed"]
