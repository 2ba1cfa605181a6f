"""What is known of a path outlives the name that it had."""

import shutil

import pytest

from tests.support.damage import edit, flip, hanging, relabel
from tests.support.lab import codes
from tests.support.needs import eventually
from tests.support.servers import body
from tests.support.timelines import WATCHED, incidents, mail_number
from tests.support.writers import example, picture, records, shards, write

pytestmark = pytest.mark.slow

IMAGES = {"features": {"image": {"type": "image"}}}
RESTING = {"format": "tfrecord", "schedule": {"scan": "0 0 1 1 *"}}


def with_images_that_do_not_decode(folder):
    shards(folder, records(at13=example(image=picture()[:60], label=3)))


def is_idle(lab):
    return not lab.sql("SELECT 1 FROM runs WHERE state <> 'done'")


@pytest.mark.parametrize("order", [("toy", "v1"), ("v1", "toy")])
def test_a_name_that_goes_to_newer_data_leaves_its_baseline_with_the_path(any_lab, order):
    lab, path = any_lab, shards(any_lab.data)[0]
    lab.register()
    lab.audit()
    relabel(path)
    shards(lab.folder / "v2", records(44))
    lab.register_all({"toy": {"path": "v2"}, "v1": {}})
    for name in order:
        run = lab.audit(name=name)
        assert "file_changed" in codes(run)
        if name == "toy":
            lab.run("accept", "toy", "--reason", "the second version")
        else:
            assert [each.file for each in run.findings if each.severity == "error"] == [path.name]
    assert (lab.status("toy"), lab.status("v1")) == ("passed", "failed")
    relabel(path)
    assert lab.audit(name="v1").status == "passed"


def test_a_daemon_hands_the_baseline_over_before_the_name_moves_on(any_lab):
    lab, path = any_lab, shards(any_lab.data)[0]
    shutil.copytree(lab.data, lab.folder / "v2")
    lab.register(**RESTING)
    lab.audit()
    relabel(path)
    lab.register_all({"toy": {"path": "v2"}, "v1": {}}, **RESTING)
    lab.serve()
    eventually(lambda: lab.status("v1") == "failed" and is_idle(lab))
    assert lab.status() == "passed"


@pytest.mark.parametrize("everything", [False, True])
def test_a_shallower_pass_under_a_new_name_settles_no_failure(any_lab, everything):
    lab = any_lab
    with_images_that_do_not_decode(lab.data)
    lab.register_all({"old": IMAGES})
    assert codes(lab.audit("pipeline", "old")) == ["record_undecodable"]
    lab.run("ack", 1)
    lab.run("pause", "old", "--for", "1h", "--reason", "mending")
    lab.register(**IMAGES)
    lab.run("audit", "--all" if everything else "toy", "--depth", "scan")
    assert (lab.status("old"), lab.status(), lab.gate().answer) == (None, "paused", "no-go")
    assert incidents(lab) == [("toy", "acknowledged")]
    shards(lab.data)
    lab.audit("pipeline")
    assert lab.gate().go
    assert incidents(lab) == [("toy", "resolved")]


def test_another_registrys_failure_is_not_handed_over(lab, data):
    shards(data)
    theirs = write(lab.folder / "theirs.yaml", "datasets: {old: {path: data, splits: {train: 41}}}")
    lab.run("audit", "old", "--depth", "scan", code=1, REGISTRY=theirs)
    lab.register()
    lab.run("forget", "old")
    lab.audit()
    assert lab.gate().go


def test_an_entry_is_renamed_and_moved_before_it_has_been_read(lab, data):
    paths = shards(data, count=20)
    relabel(shutil.copytree(data, lab.folder / "moved") / paths[0].name)
    lab.register_all({"old": RESTING})
    lab.audit(name="old")
    lab.serve()
    with hanging(paths[10]) as reached:
        lab.register(**RESTING)
        eventually(reached)
        lab.register(**RESTING, path="moved")
        eventually(lambda: lab.finished(depth="scan"))
    assert lab.status() == "failed"


def test_a_name_that_returns_takes_what_became_of_the_data_meanwhile(any_lab):
    lab, path = any_lab, shards(any_lab.data)[0]
    lab.register()
    lab.audit()
    edit(path)
    lab.audit()
    lab.register_all({"interim": {}})
    lab.audit(name="interim")
    lab.run("accept", "interim", "--reason", "relabelled")
    lab.register()
    assert lab.audit().status == "passed"
    lab.register_all({"interim": {}})
    relabel(path)
    assert codes(lab.audit(name="interim")) == ["file_changed"]
    lab.register()
    assert lab.gate().answer == "no-go"


def test_a_failure_keeps_its_thread_under_the_new_name(any_lab, mailbox):
    lab, path = any_lab, shards(any_lab.data)[0]
    flip(path, 99)
    lab.register_all({"old": WATCHED})
    lab.serve(SMTP_URL=mailbox.url)
    opened = mail_number(mailbox, 1)
    lab.register(**WATCHED)
    assert "toy has this path now, and is audited in its place. But it failed" in body(mail_number(mailbox, 2))
    lab.more_runs(2)
    flip(path, 99)
    recovered = mail_number(mailbox, 3)
    assert "toy at local recovered" in recovered["Subject"]
    assert recovered["In-Reply-To"].strip() == opened["Message-ID"].strip()


def test_an_entry_that_was_mended_in_its_retirement_returns_without_an_alarm(lab, data):
    paths = shards(data, count=20)
    flip(paths[0], 99)
    entry = {"format": "tfrecord", "schedule": {"stat": "every 1s", "scan": "0 0 1 1 *"}}
    lab.register(**entry)
    lab.audit()
    lab.register_all({"other": {"path": "elsewhere"}})
    lab.run("forget", "toy")
    flip(paths[0], 99)
    lab.register(**entry)
    assert "not been audited since it came back. Its last verdict: failed." in lab.run("status").stdout
    with hanging(paths[0]) as reached:
        lab.serve()
        eventually(reached)
        lab.more_runs(2, depth="stat")
    eventually(lambda: lab.status() == "passed")
    assert incidents(lab) == [("toy", "retired")]


def test_a_failure_follows_the_same_bytes_to_another_path(lab, data):
    with_images_that_do_not_decode(data)
    lab.register(**IMAGES)
    lab.audit("pipeline")
    shutil.copytree(data, lab.folder / "moved")
    lab.register(**IMAGES, path="moved")
    assert "`auditor audit toy --depth pipeline` and, once that passes" in lab.audit().findings[-1].message
    assert lab.gate().answer == "no-go"
    shards(lab.folder / "sound")
    lab.register(**IMAGES, path="sound")
    lab.audit()
    assert lab.gate().go


def test_a_new_name_that_is_added_before_the_old_one_leaves(lab, data):
    path = shards(data)[0]
    lab.register_all({"old": {}})
    lab.audit(name="old")
    relabel(path)
    lab.register_all({"old": {}, "toy": {}})
    assert codes(lab.audit()) == ["file_changed"]
    lab.register()
    lab.run("audit", "--all", "--depth", "scan", code=1)
    relabel(path)
    assert lab.audit().status == "passed"


def test_two_entries_that_swap_their_paths_lose_no_failure(any_lab):
    lab = any_lab
    with_images_that_do_not_decode(lab.data)
    shards(lab.folder / "sound")
    lab.register_all({"other": {}, "toy": {"path": "sound"}}, **IMAGES)
    lab.run("audit", "--all", "--depth", "scan")
    lab.audit("pipeline", "other")
    lab.register_all({"other": {"path": "sound"}, "toy": {}}, **IMAGES)
    assert lab.gate().answer == "no-go"
    lab.run("audit", "--all", "--depth", "scan", code=1)
    assert "cannot be accepted" in lab.run("accept", "toy", "--reason", "swapped", code=1).stderr
    shards(lab.data)
    lab.audit("pipeline")
    lab.run("accept", "toy", "--reason", "swapped")
    assert lab.gate().go


def test_a_farewell_waits_for_the_alarm_before_it(lab, data, mailbox):
    flip(shards(data)[0], 99)
    lab.register_all({"old": WATCHED})
    mailbox.refuses = lambda mail: None if "retired" in mail["Subject"] else "451 later"
    lab.serve(SMTP_URL=mailbox.url)
    eventually(lambda: lab.sql("SELECT 1 FROM outbox WHERE error IS NOT NULL"))
    lab.register(**WATCHED)
    lab.more_runs(2)
    mailbox.refuses = lambda mail: None
    eventually(lambda: len(mailbox.mails) == 2)
    assert ["retired" in each for each in mailbox.subjects] == [False, True]
