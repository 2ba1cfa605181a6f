import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from auditor.app.config.registry import load
from auditor.app.daemon.attempt import Shared
from auditor.app.daemon.last_resort import LastResort
from auditor.app.daemon.logs import Outage
from auditor.app.daemon.mount_sweeps import MountSweeps
from auditor.app.daemon.runner import Runner
from auditor.app.notify import announcements
from auditor.core.alert import Alerting
from auditor.core.errors import StoreError
from auditor.core.vocabulary import Depth
from auditor.history import reconciling
from auditor.history.database import blobs, copies, history, queue, upkeep
from tests.support.damage import flip, keep_records, relabel
from tests.support.executors import InProcess
from tests.support.needs import eventually, program
from tests.support.writers import example, framed, image_folders, picture, records, shards, write


@pytest.fixture
def lab(any_lab):
    any_lab.register()
    return any_lab


def open_incidents(lab):
    return [row[0] for row in lab.sql("SELECT kind FROM incident_history WHERE resolved_at IS NULL ORDER BY id")]


def test_a_run_reads_back_as_it_was_written(lab, data):
    flip(shards(data)[1], 99)
    run = lab.audit("pipeline")
    with lab.database.read() as connection:
        assert history.run(connection, run.id) == run


def test_names_and_values_that_databases_refuse(lab, data):
    name = os.fsdecode(b"caf\xe9'; DROP TABLE runs;--.tfrecord")
    write(data / name, framed([example(word=b"\0", x=float("nan"))]))
    lab.register(features={"word": {"type": "string", "values": ["a"]}, "x": "float"})
    lab.audit("pipeline")
    assert lab.sql("SELECT DISTINCT file FROM finding_history WHERE severity = 'error'") == [
        ("caf\\xe9'; DROP TABLE runs;--.tfrecord",)
    ]
    assert lab.run("show", "toy", "--files", text=False).stdout == os.fsencode(name) + b"\n"


def test_a_run_and_its_findings_commit_together(lab, data, monkeypatch):
    flip(shards(data)[1], 99)
    monkeypatch.setattr(
        reconciling, "with_problems", lambda connection, *_: connection.exec_driver_sql("SELECT no_such_column")
    )
    with pytest.raises(StoreError) as raised:
        lab.audit()
    assert raised.value.run.status == "failed"
    assert [lab.sql(f"SELECT count(*) FROM {table}") for table in ("runs", "findings")] == [[(0,)]] * 2


def test_a_message_that_cannot_be_written_costs_neither_the_result_nor_the_alert(lab, data, monkeypatch):
    flip(shards(data)[1], 99)
    lab.register(notify="team@example.org")
    specs = load(lab.registry)
    with lab.database.write() as connection:
        queue.enqueue(connection, copies.ensure(connection, specs["toy"], "local"), Depth.SCAN, "request")
    mounts, last_resort = MountSweeps(lab.database, "local"), LastResort(lab.database, "local", Alerting(), None)
    shared = Shared(lab.database, InProcess(), "local", Alerting(), Outage("down"), mounts, last_resort, specs)
    runner = Runner(shared, "one", lambda: None)
    with monkeypatch.context() as patch:
        patch.setattr(announcements, "compose", lambda *_: int("a bug in a template"))
        runner.tick()
        eventually(lambda: lab.status() == "failed")
    assert lab.sql("SELECT recipient FROM outbox") == []

    with lab.database.write() as connection:
        announcements.announce(connection, "local", Alerting())
    assert lab.sql("SELECT recipient FROM outbox") == [("team@example.org",)]


def test_only_a_run_that_completed_the_failed_check_resolves_it(lab, data):
    shards(data, records(at3=b"\xff\xff"))
    shards(data, prefix="test")
    assert lab.audit("pipeline").status == "failed"
    shards(data)
    assert [lab.audit(depth).status for depth in ("stat", "scan")] == ["passed"] * 2
    lab.run("audit", "toy", "--split", "test")
    data.rename(away := lab.folder / "away")
    assert lab.audit("pipeline").status == "inconclusive"
    assert lab.status() == "failed"
    assert open_incidents(lab) == ["failure", "blocked"]
    away.rename(data)
    lab.audit("stat")
    assert lab.status() == "failed"
    assert open_incidents(lab) == ["failure"]
    lab.audit("pipeline")
    assert lab.status() == "passed"
    assert open_incidents(lab) == []


def test_mending_one_split_and_checking_it_resolves_its_failure(lab, data):
    path = shards(data)[0]
    shards(data, prefix="test")
    flip(path, 99)
    lab.audit()
    flip(path, 99)
    lab.run("audit", "toy", "--split", "train", "--depth", "scan")
    assert lab.status() == "passed"


def test_an_incident_keeps_the_deep_runs_account_when_stat_sees_the_same_fault(lab, data):
    path = shards(data)[0]
    lab.audit()
    keep_records(path, 6)
    assert [lab.audit(depth).status for depth in ("scan", "stat")] == ["failed"] * 2
    assert "Expected 40, found 36" in lab.sql("SELECT summary FROM incident_history")[0][0]


def test_one_sound_split_does_not_make_a_dataset_passed(lab, data):
    flip(shards(data)[0], 99)
    shards(data, prefix="test")
    lab.run("audit", "toy", "--split", "test", "--depth", "scan")
    assert lab.status() == "never_audited"


def test_a_bare_path_has_no_baseline_and_no_incidents(lab, data):
    path = shards(data)[0]
    lab.audit(name=str(data))
    relabel(path)
    assert lab.audit(name=str(data)).status == "passed"
    flip(path, 99)
    lab.audit(name=str(data))
    assert lab.status(str(data)) == "failed"
    assert open_incidents(lab) == []


def test_only_changes_are_stored(lab, data):
    image_folders(data, [("train", 10)], "abcdefgh")
    lab.register(changes="append")
    stored = []
    for change in (None, None, "train/a/new.png"):
        if change:
            write(data / change, picture())
        lab.audit()
        stored.append(lab.sql("SELECT count(*) FROM blobs")[0][0])
    # One bucket, the profile, the map, and the run's and the baseline's lists of buckets: there it is provisional.
    assert stored[1] - stored[0] == 0
    assert stored[2] - stored[1] == 5


def test_copies_at_two_sites_are_compared(lab, data, monkeypatch):
    path = shards(data)[0]
    shutil.copytree(data, lab.folder / "mirror")
    for site, folder in (("paris", "mirror"), ("oslo", "data")):
        monkeypatch.setenv("AUDITOR_SITE", site)
        lab.register(path=folder)
        lab.audit()
    assert [each["differs_from"] for each in lab.json("status")["datasets"]] == [[], []]
    relabel(path)
    assert f"A good copy is at site paris ({lab.folder}/mirror)" in lab.audit().findings[0].message
    monkeypatch.delenv("AUDITOR_SITE")
    assert "toy at oslo differs from the copy at paris" in lab.run("status").stdout
    assert "--site: oslo, paris" in lab.run("history", "toy", code=2).stderr
    assert lab.run("show", "toy", "--site", "oslo", "--files").stdout == f"{path.name}\n"


def test_a_copy_that_has_failed_is_no_longer_called_good(lab, data, monkeypatch):
    path = shards(data)[0]
    shutil.copytree(data, lab.folder / "mirror")

    def audit(site, folder):
        monkeypatch.setenv("AUDITOR_SITE", site)
        lab.register(path=folder)
        lab.audit()

    def named():
        shown = lab.run("show", "toy", "--site", "oslo").stdout, dashboard.get("/datasets/toy?site=oslo").text
        return ["A good copy is at site paris" in " ".join(each.split()) for each in shown]

    audit("paris", "mirror"), audit("oslo", "data")
    relabel(path)
    audit("oslo", "data")
    dashboard = lab.serve("--no-audits")
    assert named() == [True, True]
    (lab.folder / "mirror" / path.name).unlink()
    audit("paris", "mirror")
    assert named() == [False, False]


def test_pruning_keeps_what_a_baseline_or_an_open_incident_refers_to(lab, data):
    paths = shards(data)
    runs = [lab.audit(), lab.audit()]
    for count in (9, 8, 7):
        keep_records(paths[0], count)
        runs.append(lab.audit())
    assert upkeep.prune(lab.database, 3600) == 0
    blobs = lab.sql("SELECT count(*) FROM blobs")
    assert lab.json("db", "prune", "--older-than", "1ms")["removed"] == 2
    assert sorted(lab.finished()) == [runs[0].id, runs[2].id, runs[4].id]
    assert lab.sql("SELECT count(*) FROM blobs") < blobs
    assert lab.json("diff", "toy")["files"][0]["file"] == paths[0].name


def test_a_backup_holds_the_runs_and_overwrites_nothing(lab, data):
    shards(data)
    lab.audit()
    if not lab.database.file:
        program("pg_dump")
    lab.run("db", "backup", "copy")
    assert "exists" in lab.run("db", "backup", "copy", code=2).stderr
    if lab.database.file:
        with closing(sqlite3.connect("copy")) as connection:
            assert connection.execute("SELECT found FROM split_history").fetchall() == [(40,)]
    else:
        assert "toy\tlocal" in os.popen("pg_restore --data-only --table copies --file - copy").read()


def test_an_unchanged_listing_takes_over_its_buckets_and_a_changed_one_does_not(any_lab, monkeypatch):
    paths = [write(any_lab.data / f"{at % 3}/{at}.bin", b"x") for at in range(1200)]
    any_lab.register(format="files")
    sorted_into_buckets, buckets_of = [], blobs.buckets_of
    monkeypatch.setattr(blobs, "buckets_of", lambda files: sorted_into_buckets.append(len(files)) or buckets_of(files))

    def stored_sizes():
        run = any_lab.audit("stat")
        with any_lab.database.read() as connection:
            return [each.size for each in history.snapshot_of(connection, run.id).splits["train"].files]

    assert stored_sizes() == stored_sizes() == [1] * 1200
    assert sorted_into_buckets.count(1200) == 1
    write(paths[0], b"xy")
    assert stored_sizes() == [2] + [1] * 1199
