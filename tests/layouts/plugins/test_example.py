"""The example plug-in, installed by pip and used as any other format is."""

import ast
import json
import subprocess
import sys

import pytest

from auditor import plugin
from tests.layouts.plugins.plugins import EXAMPLE, audited, counts, listed, said, toy_file, toys
from tests.support.damage import flip
from tests.support.needs import eventually
from tests.support.writers import write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("site")]


def toybox(folder):
    write(folder / "a.toy", toys(7))
    write(folder / "b.toy", toys(5, 7))
    write(folder / "c.toy", toys(3, 12))
    write(folder / "toybox.json", json.dumps({"train": {"a.toy": 7, "b.toy": 5}, "test": {"c.toy": 3}}))


def test_its_own_tests_pass():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-c", "pyproject.toml", "tests"]
    done = subprocess.run(command, cwd=EXAMPLE, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "33 passed" in done.stdout


def test_it_imports_only_the_public_module():
    nodes = [node for path in EXAMPLE.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    ours = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "auditor"]
    assert {node.module for node in ours} == {"auditor.plugin"}
    assert {alias.name for node in ours for alias in node.names} == set(plugin.__all__)


def test_it_is_listed_beside_the_built_in_formats(lab):
    formats = listed(lab)
    assert formats["toy"] == {"name": "toy", "record": "a label and a text", "source": "auditor-toy", "available": True}
    assert formats["tfrecord"]["source"] == "built-in"
    assert "auditor-toy" in lab.run("formats").stdout


def test_workers_read_it_and_tf_data_counts_it(lab, data):
    for number in range(3):
        write(data / f"train-{number}.toy", toys(10, 10 * number))
    write(data / "test.toy", toys(4, 30))
    lab.register(splits={"train": 30, "test": 4}, features={"label": {"type": "int", "max": 2}}, batch_size=8)
    run = audited(lab, "--workers", 2, depth="pipeline")
    assert run["findings"] == []
    assert counts(run) == {"train": 30, "test": 4}
    assert run["splits"][0]["element_spec"]["label"]["dtype"] == "int64"
    assert "4 toy files" in run["detection"]

    write(data / "test.toy", toy_file([(0, b"a"), (1, b"b"), (2, b"c"), (9, b"d")]))
    findings = audited(lab, depth="pipeline", code=1)["findings"]
    (too_high,) = (each for each in findings if each["code"] == "value_out_of_range")
    assert too_high["feature"] == "label"
    assert too_high["record"] == 3


def test_a_daemon_finds_its_damage(lab, data):
    path = write(data / "train.toy", toys(10))
    lab.register(schedule={"scan": "every 1s"})
    lab.serve()
    eventually(lambda: lab.status() == "passed")
    flip(path, 40)
    eventually(lambda: lab.sql("SELECT file FROM finding_history WHERE code = 'file_corrupt'"))


def test_its_option_is_checked_and_reaches_the_reader(lab, data):
    write(data / "train.toy", toy_file([(0, "café".encode("latin-1")), (1, b"tea")]))
    lab.register(format="toy")
    assert "set `toy_charset`" in said(audited(lab, code=1))["record_undecodable"]
    lab.register(format="toy", toy_charset="latin-1")
    assert counts(audited(lab)) == {"train": 2}
    lab.run("gate", "toy")
    write(data / "toybox.json", '{"train": {"train.toy": 2}}')
    lab.register(format="toybox", toy_charset="latin-1")
    assert counts(audited(lab, "--no-record")) == {"train": 2}
    (data / "toybox.json").unlink()
    lab.register(format="toy")
    assert "entry" in lab.run("gate", "toy", code=3).stdout
    lab.register(format="toy", toy_charset="klingon")
    assert "latin-1" in lab.run("audit", "toy", code=2).stderr
    lab.register(toy_charset="latin-1")
    assert "format: toy" in lab.run("audit", "toy", code=2).stderr


def test_what_its_layout_promises_is_held_at_first_sight(lab, data):
    toybox(data)
    lab.register()
    run = audited(lab, "--no-record")
    assert counts(run) == {"train": 12, "test": 3}
    assert "toybox.json" in run["detection"]

    write(data / "a.toy", toys(6))
    (data / "c.toy").unlink()
    write(data / "old.toy", toys(2, 50))
    findings = {(each["code"], each["file"]) for each in audited(lab, "--no-record", code=1)["findings"]}
    assert findings >= {("shard_size_mismatch", "a.toy"), ("file_missing", "c.toy"), ("file_unexpected", "old.toy")}

    write(data / "toybox.json", '{"train": {"a.t')
    assert "toybox.json is not JSON" in said(audited(lab, "--no-record", code=1))["metadata_invalid"]


def test_a_file_that_is_listed_twice_and_one_without_its_signature(lab, data):
    write(data / "a.toy", toys(7))
    write(data / "b.toy", "some text")
    write(data / "toybox.json", json.dumps({"train": {"a.toy": 7, "./a.toy": 7, "b.toy": 1}}))
    lab.register()
    messages = said(audited(lab, code=1))
    assert "a.toy is listed 2 times" in messages["oddity"]
    assert "not a toy file ('TOY1'...)" in messages["not_data"]


def test_discovery_finds_it_as_the_planner_does(lab, data):
    toybox(data / "boxed")
    write(data / "loose/train.toy", toys(9))
    lab.register_all({})
    write(lab.registry, lab.run("discover", data).stdout)
    runs = lab.json("audit", "--all", "--depth", "scan")["runs"]
    assert {run["format"]: counts(run) for run in runs} == {"toybox": {"train": 12, "test": 3}, "toy": {"train": 9}}
