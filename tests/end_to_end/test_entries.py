"""Entries are renamed, moved and taken out."""

import json
import shutil

import pytest

from tests.support.damage import edit, flip, hanging, relabel
from tests.support.lab import codes
from tests.support.needs import eventually
from tests.support.servers import body
from tests.support.timelines import TEAM, WATCHED, incidents, mail_number
from tests.support.writers import shards, write

pytestmark = pytest.mark.slow


def listed(lab):
    return lab.sql("SELECT dataset, status FROM dataset_status ORDER BY dataset")


def history(lab, name):
    return sorted(each["id"] for each in lab.json("history", name)["runs"])


def test_an_emptied_file_is_told_of_once_and_its_incident_reads_retired(any_lab, mailbox, webhook):
    lab = any_lab
    shards(lab.data)
    lab.registry, entry = lab.folder / "registry", WATCHED | {"path": "../data", "notify": [TEAM, webhook.url]}
    content = json.dumps({"datasets": {"sound": entry, "toy": entry | {"splits": {"train": 41}}}})
    team = write(lab.registry / "team.yaml", content)
    write(lab.registry / "other.yaml", "datasets: {other: {path: ../elsewhere, schedule: never}}")
    daemon = lab.serve(SMTP_URL=mailbox.url)
    opened = mail_number(mailbox, 1)
    mailbox.stop()
    write(team, "")
    eventually(lambda: len(webhook.posts) == 2 and lab.sql("SELECT 1 FROM outbox WHERE error IS NOT NULL"))
    assert (webhook.posts[1]["event"], webhook.posts[1]["datasets"]) == ("retired", ["sound", "toy"])
    assert incidents(lab) == [("toy", "retired")]
    assert lab.sql("SELECT summary FROM incident_history")[0][0].startswith("Retired: train: Expected 41")
    assert "retired" in daemon.get("/incidents").text
    daemon.kill()
    mailbox.start()
    lab.serve(SMTP_URL=mailbox.url)
    notice = mail_number(mailbox, 2)
    assert "2 datasets (sound, toy) at local retired" in notice["Subject"]
    assert "Expected 41" in body(notice)
    assert notice["In-Reply-To"].strip() == opened["Message-ID"].strip()
    write(team, content)
    assert "toy at local failed" in mail_number(mailbox, 3)["Subject"]


def test_an_entry_that_left_while_no_daemon_ran_is_retired_but_not_another_registrys(lab, data, mailbox, webhook):
    shards(data)
    lab.register_all({"toy": {}, "gone": {"notify": [TEAM, webhook.url]}}, schedule="never")
    lab.run("audit", "--all", "--depth", "stat")
    lab.run("audit", "mine", "--depth", "stat", REGISTRY=write(lab.folder / "mine.yaml", "datasets: {mine: data}"))
    lab.register(schedule="never")
    assert "`auditor forget gone`" in lab.run("status").stdout
    daemon = lab.serve(SMTP_URL=mailbox.url)
    assert "gone at local retired" in mail_number(mailbox, 1)["Subject"]
    assert listed(lab) == [("mine", "passed"), ("toy", "passed")]
    eventually(lambda: "alert_dropped" in daemon.log and not lab.json("status")["undelivered"])  # the URL is unknown


def test_cron_retires_what_has_left_the_registry(lab, data, mailbox):
    shards(data)
    lab.register_all({"toy": {}, "gone": {"notify": TEAM}})
    for _ in range(3):
        lab.run("audit", "--all", "--depth", "stat", "--notify", SMTP_URL=mailbox.url)
        lab.register()
    assert listed(lab) == [("toy", "passed")]
    assert "gone at local retired" in mail_number(mailbox, 1)["Subject"]


def test_forget(any_lab):
    lab = any_lab
    flip(shards(lab.data)[0], 99)
    lab.register()
    run = lab.audit()
    assert "still in the registry" in lab.run("forget", "toy", code=2).stderr
    assert "Did you mean `toy`" in lab.run("forget", "tyo", code=2).stderr
    assert lab.run("forget", "unheard-of", code=2).stderr.strip().endswith("has no dataset `unheard-of`.")
    lab.register_all({"other": {"path": "elsewhere"}})
    for _ in range(2):
        lab.run("forget", "toy")
    assert listed(lab) == []
    assert incidents(lab) == [("toy", "retired")]
    assert history(lab, "toy") == [run.id]


@pytest.mark.parametrize("edited_first", [False, True])
def test_rename_moves_history_baseline_incident_and_gate(any_lab, edited_first):
    lab, path = any_lab, shards(any_lab.data)[0]
    lab.register_all({"old": {}})
    lab.audit(name="old")
    relabel(path)
    lab.audit(name="old")
    if edited_first:
        lab.register()
        assert "Did you mean `toy`" in lab.run("rename", "old", "tyo", code=2).stderr
    lab.run("rename", "old", "toy")
    lab.register()
    assert history(lab, "toy") == [1, 2]
    assert incidents(lab) == [("toy", "open")]
    assert lab.gate().answer == "no-go"
    assert codes(lab.audit()) == ["file_changed"]
    lab.run("history", "old", code=2)


def test_a_new_name_for_the_path_inherits_the_baseline_unless_it_is_another_view(lab, data):
    path = shards(data)[0]
    lab.register_all({"old": {}})
    lab.audit(name="old")
    edit(path)
    lab.register_all({"old": {}, "twin": {"format": "tfrecord", "splits": {"part": {"files": path.name}}}})
    lab.run("audit", "twin", "--depth", "scan", "--no-record")
    lab.register()
    lab.run("audit", "toy", "--depth", "scan", "--no-record", code=1)
    assert [codes(lab.audit()) for _ in range(2)] == [["file_changed"]] * 2
    lab.run("rename", "old", "toy")
    assert history(lab, "toy") == [1, 2, 3]
    assert listed(lab) == [("toy", "failed")]
    lab.run("accept", "toy", "--reason", "relabelled")
    assert lab.gate().go


def test_a_rename_after_a_move_takes_back_the_new_names_first_pass(any_lab):
    lab, path = any_lab, shards(any_lab.data)[0]
    lab.register_all({"old": {}})
    lab.audit(name="old")
    relabel(shutil.copytree(lab.data, lab.folder / "moved") / path.name)
    lab.register(path="moved")
    assert lab.audit().status == "passed"
    assert "No audit of toy has been held against that baseline" in lab.run("rename", "old", "toy").stdout
    assert (lab.status(), lab.gate().answer) == ("never_audited", "unknown")
    assert codes(lab.audit()) == ["file_changed"]
    assert lab.json("diff", "toy")["baseline"]["run_id"] == 1


def test_rename_does_not_merge_two_datasets(lab, data):
    shards(data)
    shards(lab.folder / "other")
    lab.register_all({"toy": {}, "other": {"path": "other"}})
    for name in ("other", "toy"):
        lab.audit(name=name)
    assert "has both" in lab.run("rename", "toy", "other", code=2).stderr
    lab.register_all({"other": {"path": "other"}})
    assert "is another dataset" in lab.run("rename", "toy", "other", code=2).stderr
    assert "cannot be a dataset's name" in lab.run("rename", "toy", "/data", code=2).stderr
    assert [history(lab, name) for name in ("other", "toy")] == [[1], [2]]


def test_an_entry_is_renamed_while_its_run_is_in_flight(any_lab, mailbox):
    lab, paths = any_lab, shards(any_lab.data, count=20)
    entry = {"format": "tfrecord", "schedule": {"scan": "every 7d"}, "notify": TEAM}
    lab.register_all({"old": entry})
    lab.audit(name="old")
    relabel(paths[0])
    with hanging(paths[10]) as reached:
        daemon = lab.serve(SMTP_URL=mailbox.url)
        eventually(reached)
        assert "a daemon at local watches" in lab.run("rename", "old", "toy", code=2).stderr
        lab.register(**entry)
        assert "auditor rename old toy" in body(mail_number(mailbox, 1))
        lab.run("rename", "old", "toy")
    assert "differs from the baseline" in mail_number(mailbox, 2)["Subject"]
    assert listed(lab) == [("toy", "failed")]
    assert history(lab, "toy")[0] == 1
    assert "ERROR" not in daemon.log
    assert "KeyError" not in daemon.log


def test_a_run_does_not_outlive_its_path_and_a_new_path_is_read(lab, data):
    paths, moved = shards(data, count=20), shards(lab.folder / "moved")
    entry = {"format": "tfrecord", "schedule": {"scan": "every 7d"}}
    lab.register(**entry)
    with hanging(paths[10]) as reached:
        lab.serve()
        eventually(reached)
        lab.register(**entry, path="moved")
        eventually(lambda: lab.status() == "passed")
    assert [each["file"] for each in lab.json("manifest", "toy")["files"]] == [each.name for each in moved]
    eventually(lambda: not lab.sql("SELECT 1 FROM runs WHERE state <> 'done'"))
    relabel(shutil.copytree(lab.folder / "moved", lab.folder / "bad copy") / moved[0].name)
    lab.register(**entry, path="bad copy")
    eventually(lambda: lab.status() == "failed")
    assert lab.finished(path=str(data)) == []


def test_a_name_that_starts_with_a_tilde_is_no_path(lab, data):
    shards(data)
    lab.register_all({"~draft": {}})
    assert lab.json("audit", "~draft", "--depth", "scan")["runs"][0]["dataset"] == "~draft"
