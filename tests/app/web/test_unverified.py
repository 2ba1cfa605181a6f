"""Wherever the gate would say unknown for all that is stored, nothing shows a dataset as plainly passed."""

import pytest

from tests.app.web.visiting import words
from tests.support.damage import flip
from tests.support.labelled import put, yolo
from tests.support.needs import eventually
from tests.support.writers import shards, write


def signs(lab, web):
    """Whether each place says so."""
    (entry,), (row,) = lab.json("status")["datasets"], lab.sql("SELECT unverified FROM dataset_status")
    return {
        "gate": lab.gate().answer == "unknown",
        "json": "unverified" in entry["conditions"],
        "reason": bool(entry["unverified"]),
        "terminal": "unverified" in lab.run("status").stdout,
        "view": bool(row[0]),
        "api": "unverified" in web.get("/api/v1/datasets").json()["datasets"][0]["conditions"],
        "metric": 'auditor_dataset_unverified{dataset="toy",site="local"} 1' in web.get("/metrics").text,
        "overview": "Every dataset passed" not in web.get("/").text,
        "page": "The gate would say unknown" in words(web.get("/datasets/toy")),
    }


def agree(lab, web):
    said = signs(lab, web)
    assert len(set(said.values())) == 1, said
    return said["gate"]


def test_never_read(any_lab, connect):
    lab, web = any_lab, connect(database=any_lab.database)
    shards(lab.data)
    lab.register()
    assert lab.audit("stat").status == "passed"
    assert agree(lab, web)
    lab.audit()
    assert not agree(lab, web)


def test_labels_rewritten_at_the_same_size(lab, data, connect):
    put(data, yolo())
    lab.register()
    lab.audit(), lab.audit("stat")
    assert not agree(lab, web := connect())
    label = data / "labels/train/train_0.txt"
    write(label, label.read_text())
    for _ in range(2):
        assert lab.audit("stat").status == "passed"
        assert agree(lab, web)
    lab.audit(changed=True)
    assert not agree(lab, web)


@pytest.mark.parametrize("noticed_by", ["a listing", "the daemon"])
def test_a_tightened_entry(lab, data, connect, noticed_by):
    write(data / "train.csv", "a\n1\n")
    lab.register(schedule="never")
    lab.audit("pipeline")
    lab.register(schedule="never", features={"a": {"type": "int", "max": 5}})
    if noticed_by == "a listing":
        lab.audit("stat")
    else:
        lab.serve()
        eventually(lambda: lab.sql("SELECT unverified FROM dataset_status") != [(None,)])
    assert agree(lab, web := connect())
    lab.audit("pipeline")
    assert not agree(lab, web)


def test_damage_that_was_found_under_another_name(lab, data, connect):
    path = shards(data)[0]
    lab.register(ignore_ctime=True)
    lab.audit()
    flip(path, 99)
    lab.audit(name=data)
    assert lab.gate().answer == "unknown"
    assert lab.sql("SELECT unverified FROM dataset_status WHERE dataset = 'toy'") == [(lab.gate().reason,)]


@pytest.mark.parametrize("part", ["", "train"])
@pytest.mark.parametrize("settle", [("accept", "toy", "--reason", "meant"), ("forget", "toy")], ids=lambda s: s[0])
def test_a_bare_path_of_a_dataset_that_has_failed(lab, data, part, settle):
    def doubts():
        rows = lab.sql("SELECT dataset, unverified FROM dataset_status WHERE status = 'passed'")
        return [name for name, why in rows if why]

    write(data / "train/a.csv", "a\n1\n")
    write(data / "drafts/a.csv", "a\n1\n")
    lab.register(ignore=["drafts/**"])
    lab.audit()
    write(data / "train/a.csv", "a\n1\n2\n")
    assert [lab.audit(name=each).status for each in ("toy", data / part, data / "drafts")] == [
        "failed",
        "passed",
        "passed",
    ]
    assert doubts() == [str(data / part)]
    if settle[0] == "forget":
        lab.register_all({"other": {"path": "elsewhere"}})
    assert lab.run(*settle).returncode == 0
    assert doubts() == []
