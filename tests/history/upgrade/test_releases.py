"""A database that a release wrote opens whole, and raises no alarm on the data that it describes."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

import auditor
from tests.history.upgrade.record import ENTRIES, ROOT
from tests.support.damage import flip, relabel
from tests.support.lab import codes, files, files_read, found, levels
from tests.support.needs import program
from tests.support.writers import framed, picture, records, write

pytestmark = pytest.mark.slow

of_each_format = pytest.mark.parametrize("version", [1, 2])
of_format_2 = pytest.mark.parametrize("version", [2])
# Other files count now, so their splits have other fingerprints.
READ_OTHERWISE = {
    1: {"linked", "hub", "stations", "feed", "masks", "table", "built", "fetched", "chats", "repository"},
    2: set(),
}


@pytest.fixture
def version():
    return 1


@pytest.fixture
def lab(any_lab, version):
    lab, kind = any_lab, "sqlite" if any_lab.database.file else "postgresql"
    release = Path(__file__).parent / f"format-{version}"
    subprocess.run([program("tar"), "-xf", release / "datasets.tar.gz", "--no-same-owner", "-C", lab.data], check=True)
    lab.registry = lab.data / "registry.yaml"
    dump, answers = (
        (release / f"{kind}.{end}").read_text().replace(str(ROOT), str(lab.data)) for end in ("sql", "json")
    )
    unmigrated(lab, dump)
    lab.before = json.loads(answers)
    lab.names = [name for name in ENTRIES if name in lab.before]
    # What a factory's pass rests on has its absolute path, which is another here.
    # `listed` lacks a file, and the size in the entry of `staged` counts files that loaders skip.
    lab.sound = [
        name for name in lab.names if lab.before[name]["gate"]["go"] and name not in ("made", "listed", "staged")
    ]
    return lab


def unmigrated(lab, script):
    if lab.database.file:
        with closing(sqlite3.connect(lab.location)) as connection:
            connection.executescript(script)
    else:
        with psycopg.connect(lab.location) as connection:
            connection.execute(script)


def is_kept(before, after):
    """Later releases may add keys."""
    if isinstance(before, dict):
        return all(key in after and is_kept(value, after[key]) for key, value in before.items())
    if isinstance(before, list):
        return len(before) == len(after) and all(map(is_kept, before, after))
    return before == after


def lasting(entry):
    """A fingerprint has come to cover supporting files, and what was never read is unverified."""
    return {key: value for key, value in entry.items() if key not in ("fingerprint", "conditions")}


def by_name(entries, before):
    order = [(each["dataset"], each["site"]) for each in before["status"]]
    return sorted(entries, key=lambda each: order.index((each["dataset"], each["site"])))


def gate(lab, name):
    return auditor.gate(name, registry=lab.registry, db=lab.location)


@pytest.fixture(autouse=True)
def _at_the_first_site(_own_settings, monkeypatch):
    monkeypatch.setenv("AUDITOR_SITE", "local")


@of_each_format
def test_gate_answers_history_incidents_and_baselines_are_intact(lab, version):
    assert len(lab.sound) >= 22
    too_early = gate(lab, "accepted")
    assert (too_early.answer, "auditor db upgrade" in too_early.reason) == ("unknown", True)
    lab.run("db", "upgrade")
    for name in set(lab.names) - {"made"}:
        before, now = lab.before[name]["gate"], gate(lab, name)
        is_void = version == 1 and before["go"]  # it stored too little of the entry that passed
        assert now.answer == ("unknown" if is_void else before["answer"]), (name, now.reason)
        assert now.run_id == before["run_id"]
        assert now.fingerprint == before["fingerprint"]
    assert is_kept(lab.before["incidents"], lab.json("incidents"))
    assert is_kept(list(map(lasting, lab.before["status"])), by_name(lab.json("status")["datasets"], lab.before))
    assert lab.json("status", "broken", "--site", "local")["datasets"][0]["cause"] == "damaged"
    causes = {(each["status"], each["cause"]) for each in lab.json("history", "accepted")["runs"]}
    assert causes == {("passed", None), ("failed", "damaged")}  # it was relabelled under its old time
    for name in ("accepted", "broken", "versions"):
        for command in ("history", "manifest"):
            assert is_kept(lab.before[name][command], lab.json(command, name)), (name, command)


@of_each_format
def test_unchanged_data_raises_no_alarm(lab, version):
    depths = ("stat", "scan", "pipeline") if lab.database.file else ("pipeline", "stat")
    for name in lab.sound:
        before = lab.before[name]["history"]["runs"][0]
        for depth in depths:
            run = lab.audit(depth, name)
            assert run.status == "passed", (name, depth, run.findings)
            assert "new supporting file" not in str(run.findings)
            if depth == "pipeline" and name not in READ_OTHERWISE[version]:
                then = {each["name"]: each["fingerprint"] for each in before["splits"]}
                assert {each.name: each.fingerprint for each in run.splits} == then, name
        assert gate(lab, name).go, name
    assert len(lab.json("incidents")["incidents"]) == len(lab.before["incidents"]["incidents"])
    assert lab.json("diff", "accepted")["baseline"]["reason"] == "relabelled"


def test_it_starts_with_a_full_read_and_knows_when_it_was_last_read(lab):
    before = lab.before["accepted"]["history"]["runs"][0]
    lab.run("db", "upgrade")
    unrecorded = lab.json("audit", "accepted", "--changed", "--no-record")["runs"][0]
    assert unrecorded["coverage"]["listed"]["files"] == 0
    row = next(each for each in lab.json("coverage", "--since", "99y")["datasets"] if each["dataset"] == "accepted")
    assert row["oldest_read_at"] == before["finished_at"]
    assert row["bytes_read"] >= sum(split["bytes"] for split in before["splits"])
    assert "listed" not in levels(lab.audit("pipeline", "accepted", changed=True))
    assert files_read(lab.audit("pipeline", "accepted", changed=True)) == 0


def test_old_baselines_still_guard_and_take_in_the_supporting_files(lab, data):
    lab.audit("stat", "accepted")
    relabel(data / "accepted/train-00000-of-00002")
    (data / "accepted/labels.txt").unlink()
    assert not gate(lab, "accepted").go
    run = lab.audit("scan", "accepted")
    assert files(run, "file_changed") == ["train-00000-of-00002"]
    assert files(run, "file_missing") == ["labels.txt"]
    write(data / "pets/train/cat/1.png", (data / "stations/a.png").read_bytes())
    assert "file_unexpected" in codes(lab.audit("scan", "pets"))


@of_each_format
def test_the_pages_draw_its_runs(lab, version):
    dashboard = lab.serve("--no-audits")
    for name in lab.names:
        assert [dashboard.get(f"/{page}/{name}?site=local").status_code for page in ("datasets", "review")] == [
            200,
            200,
        ]
    has_map = 'aria-label="train-00001-of-00002: damaged' in dashboard.get("/datasets/broken").text
    assert has_map == (version > 1)
    assert "file_corrupt" in dashboard.get(f"/runs/{lab.before['status'][0]['run_id']}/findings.csv").text


def test_old_failures_are_settled_by_the_same_rules(lab, data):
    lab.run("audit", "leaky", "--split", "test", "--depth", "scan", code=1)
    flip(data / "broken/train-00001-of-00002", 99)
    lab.audit("scan", "broken")
    assert lab.status("leaky") == "failed"
    assert lab.status("broken") == "passed"


def test_no_entry_keeps_an_earlier_reading(lab):
    now = {name: lab.audit("scan", name) for name in ("hub", "masks", "table", "chats")}
    assert {name: (run.format, found(run), codes(run)) for name, run in now.items()} == {
        "hub": ("parquet", {"train_gen": 2, "train_sft": 2, "unsupervised": 2}, []),
        "masks": ("segmentation", {"train": 2}, []),
        "table": ("delta", {"train": 3}, []),
        "chats": ("jsonl", {"train": 1, "test": 1}, []),
    }


@pytest.mark.parametrize("name", ["hub", "masks", "repository", "cached"])
def test_digests_hold_by_file_name_where_the_reading_has_changed(lab, data, name):
    victim = min((data / name).rglob("*train*.*" if name != "masks" else "*.jpg"))
    victim.write_bytes(victim.read_bytes() + b"3,4\n")
    assert "file_changed" in codes(lab.audit("stat", name))


def test_a_temporary_file_in_an_old_baseline_may_be_finished(lab, data):
    lab.audit("pipeline", "feed")
    write(data / "feed/part-1.tfrecord.tmp", framed(records(3))).rename(data / "feed/part-1.tfrecord")
    run = lab.audit("pipeline", "feed")
    assert run.findings == ()
    assert found(run) == {"train": 5}


def test_an_incident_that_the_release_announced_makes_no_mail_until_it_grows(lab, data, mailbox):
    unmigrated(
        lab,
        "UPDATE incidents SET announced_codes = codes, announced_at = opened_at, acknowledged_at = opened_at;"
        "UPDATE copies SET retired = true, notify = '[\"team@example.org\"]' WHERE dataset = 'pets'",
    )
    lab.register_all({"broken": {"path": "broken", "notify": "team@example.org"}})
    lab.run("audit", "broken", "--depth", "scan", "--notify", code=1, SMTP_URL=mailbox.url)
    assert mailbox.subjects == []
    flip(data / "broken/train-00000-of-00002", 99)
    lab.run("audit", "broken", "--depth", "scan", "--notify", code=1, SMTP_URL=mailbox.url)
    assert ["New findings" in subject for subject in mailbox.subjects] == [True]


def test_a_row_that_never_had_its_file_is_found(lab):
    assert files(lab.audit("scan", "listed"), "file_missing") == ["c.png"]


@of_format_2
def test_only_what_was_never_read_is_unverified(lab):
    doubted = {each["dataset"] for each in lab.json("status")["datasets"] if "unverified" in each["conditions"]}
    assert doubted - {"made"} == {"unread"}


@of_format_2
def test_fingerprints_are_converted_so_that_equal_copies_stay_equal(lab):
    stored = {each["dataset"]: each["fingerprint"] for each in lab.json("status")["datasets"]}
    assert stored["accepted"] != lab.before["accepted"]["gate"]["fingerprint"]
    for name in ("accepted", "captions", "coco", "array", "pets"):
        assert lab.audit("scan", name).fingerprint == stored[name], name
    assert not any(each["differs_from"] for each in lab.json("status")["datasets"])


@of_format_2
def test_old_rows_are_guarded_from_the_first_run_on(lab, data):
    listing = data / "captions/metadata.csv"
    write(data / "captions/b.png", picture())
    write(listing, listing.read_text() + "b.png,a dog\n")
    for _ in range(2):  # the first is at another path than the release's, and so moves no baseline
        assert lab.audit("scan", "captions").findings == ()
    write(listing, "file_name,text\nb.png,a dog\na.png,a cat\n")
    assert lab.audit("scan", "captions").findings == ()
    write(listing, "file_name,text\nb.png,a dog\na.png,a horse\n")
    assert files(lab.audit("scan", "captions"), "file_changed") == ["metadata.csv"]
