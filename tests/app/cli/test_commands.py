import json
import os
import pty
import re
import shlex
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support.damage import flip
from tests.support.lab import COMMAND
from tests.support.needs import without_privileges
from tests.support.writers import NOISE, example, picture, shards, tfds, write


@pytest.fixture
def three(lab, data):
    shards(data / "good")
    shards(data / "short")
    lab.register_all(
        {
            name: {"path": f"data/{name}", "splits": {"train": size}}
            for name, size in (("good", 40), ("short", 50), ("gone", 1))
        }
    )


def tree_state(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in (folder, *folder.rglob("*"))}


@pytest.mark.parametrize(
    ("targets", "status", "code"),
    [(["good"], "passed", 0), (["good", "gone"], "inconclusive", 3), (["--all"], "failed", 1)],
)
@pytest.mark.usefixtures("cold_start")
def test_the_worst_status_decides_the_exit_code(lab, three, targets, status, code):
    assert lab.json("audit", *targets, "--depth", "scan", code=code)["status"] == status


@pytest.mark.usefixtures("cold_start")
def test_audit_show_history_and_status_tell_one_story_and_nothing_writes_to_the_data(lab, data, three):
    before = tree_state(data)
    done = lab.run("audit", "short", "--json", code=1)
    report = json.loads(done.stdout)
    (run,) = report["runs"]
    assert report["schema"] == 1
    assert done.stderr == ""
    assert run["site"] == "local"
    assert run["finished_at"][-1] == "Z"
    assert tree_state(data) == before
    assert {
        key: run["splits"][0][key] for key in ("expected", "expected_from", "found", "complete", "shards", "batches")
    } == {
        "expected": 50,
        "expected_from": "registry",
        "found": 40,
        "complete": True,
        "shards": 4,
        "batches": 1,
    }
    lab.run("audit", "short", "--depth", "stat")
    assert run.items() <= lab.json("show", "short").items() == lab.json("show", run["id"]).items()
    assert [each["depth"] for each in lab.json("history", "short")["runs"]] == ["stat", "pipeline"]
    assert [(each["dataset"], each["status"], each["run_id"]) for each in lab.json("status")["datasets"]] == [
        ("short", "failed", run["id"]),
        ("gone", "never_audited", None),
        ("good", "never_audited", None),
    ]
    assert re.search(r"label +int64 +\[null\] +min 0, max 9, mean 4.5; classes 0: 4", lab.run("show", "short").stdout)


@pytest.mark.usefixtures("cold_start")
def test_a_bare_path_needs_no_registry_and_uses_the_state_folder(lab, data):
    shards(data)
    assert (
        "nothing was compared" in lab.run("audit", "data", "--depth", "scan", "--no-record", REGISTRY="", DB="").stdout
    )
    assert not (lab.folder / "state").exists()
    lab.run("audit", "data", "--depth", "scan", REGISTRY="", DB="")
    assert lab.json("history", "data", DB=lab.folder / "state/dataset-auditor/auditor.db")["runs"][0]["dataset"] == str(
        data
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("audit", "--all"),
        ("audit god", "Did you mean `good`?"),
        ("audit good --depth stat --split tran", "It has: train"),
        ("audit good --depth stat --db mysql://x", "not supported"),
        ("audit good --depth stat --registry none.yaml", "no registry"),
        ("audit good --junit no/where.xml", "absent"),
        ("verify --dataset cifar", "cifar10"),
        ("show 99999999999999999999999", "no run"),
        ("history nothing", "no results"),
        ("status good --at yesterday", "2026-12-03"),
        ("pause good --for 6 --reason x", "unit"),
        ("ack 7", "no incident"),
        ("db prune", "AUDITOR_RETENTION"),
        ("serve --listen 0.0.0.0:0", "AUDITOR_TOKEN"),
        ("serve --listen nonsense", "HOST:PORT"),
        ("demo data", "not empty"),
    ],
)
def test_a_users_error_is_a_message_and_exit_code_2(lab, three, arguments, words):
    assert words in lab.run(*arguments.split(), code=2).stderr


@pytest.mark.parametrize(("name", "code"), [("good", 3), ("short", 1)])
@pytest.mark.parametrize("problem", ["read-only", "no database", "no folder"])
def test_a_result_is_printed_although_it_cannot_be_stored(lab, three, name, code, problem):
    location = lab.folder / ("registry.yaml/a.db" if problem == "no folder" else "a.db")
    if problem == "read-only":
        lab.run("db", "upgrade", DB=location)
        location.chmod(0o444)
    elif problem == "no database":
        write(location, "some other file, which must survive" * 9)
    done = lab.run("audit", name, "--depth", "scan", "--json", code=code, prefix=without_privileges(), DB=location)
    assert json.loads(done.stdout)["runs"][0]["splits"][0]["found"] == 40
    assert "not recorded" in done.stderr


def test_a_terminal_gets_a_progress_bar_and_no_control_characters_from_names(lab, data):
    flip(shards(data, [NOISE.randbytes(300_000) for _ in range(8)], prefix="\x1b]0;x\x07[red]")[0], 99)
    lab.register(max_read_rate="2MB/s")
    ours, theirs = pty.openpty()
    environment = lab.environment() | {"TERM": "xterm", "COLUMNS": "120"}
    shown = b""
    with (
        subprocess.Popen([*COMMAND, "audit", "toy", "--depth", "scan"], env=environment, stdout=theirs, stderr=theirs),
        open(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        with pytest.raises(OSError, match="Input/output"):  # noqa: PT012
            while True:
                shown += screen.read(4096)
    assert re.search(rb"MB/s.*\d:\d\d:\d\d", shown)
    assert b"\\x1b]0;x\\x07[red]" in shown
    assert b"\x1b]0;" not in shown
    assert "\x1b" not in lab.run("show", "toy").stdout


def test_verify_takes_the_classic_flags_and_exits_1_on_a_mismatch(lab, data):
    tfds(data / "cifar10", name="cifar10", version="3.0.2")
    tfds(data / "cifar10", name="cifar10", version="9.0.0")
    run = lab.json("verify", "--dataset-path", data, "--depth", "scan", code=1)["runs"][0]
    assert run["path"] == str(data / "cifar10/3.0.2")
    assert run["splits"][0]["expected_from"] == "catalog"
    assert "Expected 50000, found 40" in run["findings"][0]["message"]
    assert (
        "path_unavailable"
        in lab.run("verify", "--dataset", "mnist", "--dataset-path", data, "--depth", "scan", code=3).stdout
    )


def test_verify_passes_a_dataset_of_the_published_size(lab, data):
    images = [picture(size=(28, 28), mode="L") for _ in range(10)]
    home = tfds(data / "mnist", name="mnist", version="3.0.1", shape=(28, 28, 1))
    for split, size, count in (("train", 60000, 4), ("test", 10000, 1)):
        records = [example(image=image, label=label) for label, image in enumerate(images)]
        shards(home, [NOISE.choice(records) for _ in range(size)], count, f"mnist-{split}.tfrecord")
    splits = [{"name": "train", "shardLengths": [15000] * 4}, {"name": "test", "shardLengths": [10000]}]
    write(home / "dataset_info.json", json.dumps({"name": "mnist", "version": "3.0.1", "splits": splits}))
    assert lab.json("verify", "--dataset", "mnist", "--dataset-path", data)["runs"][0]["findings"] == []


def test_verify_knows_the_classic_imagenet_whose_test_is_validation(lab, data):
    shards(
        data,
        [example(**{"image/encoded": picture("JPEG"), "image/class/label": n}) for n in range(128)],
        128,
        "validation",
    )
    run = lab.json("verify", "--dataset", "imagenet", "--dataset-path", data, "--split", "test", code=1)["runs"][0]
    assert [(each["split"], each["code"]) for each in run["findings"] if each["severity"] == "error"] == [
        ("validation", "size_mismatch"),
        ("validation", "value_out_of_range"),
    ]


def test_junit(lab, data, three):
    write(data / "short/train-\x01<&", "junk")
    lab.run("audit", "--all", "--depth", "scan", "--junit", "report.xml", code=1)
    root = ElementTree.parse("report.xml").getroot()
    assert root.get("failures") == "1"
    assert root.get("errors") == "1"
    assert [suite.get("name") for suite in root] == ["good", "short", "gone"]
    assert "Expected 50, found 40" in root.find(".//failure").get("message")


def test_the_demo_exits_0_shows_every_status_and_can_run_again(lab):
    for _ in range(2):
        report = lab.json("demo", "here")
    assert sorted(run["status"] for run in report["runs"]) == ["failed"] * 4 + ["inconclusive", "passed", "passed"]
    assert "annotation_invalid" in {each["code"] for run in report["runs"] for each in run["findings"]}


def test_the_command_that_the_demo_prints_runs_as_printed(lab):
    printed = lab.run("demo", "here").stdout.split("Once it is mended: auditor ")[1].splitlines()[0]
    assert "file_truncated" in lab.run(*shlex.split(printed), code=1).stdout


@pytest.mark.usefixtures("cold_start")
def test_version_and_doctor_name_the_scanner_and_doctor_finds_trouble(lab, three):
    scanner = lab.run("--version").stdout.strip().partition("scanner: ")[2]
    assert scanner.startswith("native") or not os.environ.get("CI")
    checks = lab.json("doctor", code=1)["checks"]
    assert checks[0]["detail"].startswith(scanner)
    assert [each["detail"][:5] for each in checks if each["status"] == "error"] == ["gone:"]


@pytest.fixture
def no_tensorflow(lab, cold_start, monkeypatch):
    """Makes importing it an error, in a command and in its workers."""
    write(lab.folder / "trap/tensorflow/__init__.py", "raise ImportError('TensorFlow was imported')")
    monkeypatch.setenv("PYTHONPATH", str(lab.folder / "trap"))


def test_only_pipeline_depth_imports_tensorflow(lab, data, no_tensorflow):
    tfds(data)
    lab.register(duplicates={})
    for command in ("audit toy --depth stat", "audit toy --depth scan", "status", "gate toy", "discover data"):
        lab.run(*command.split())
    assert "TensorFlow was imported" in lab.run("audit", "toy", code=3).stdout
