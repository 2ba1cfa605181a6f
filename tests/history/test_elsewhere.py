"""Datasets that share files through links, or hold copies of each other's."""

import re
import shutil
import subprocess

import pytest

from tests.support.calendar import calendar_of
from tests.support.damage import cut, edit, flip
from tests.support.timelines import TEAM, incidents
from tests.support.writers import framed, records, shards, write

SCHEDULE = {"stat": "every 1h", "scan": "every 7d"}


@pytest.fixture(params=["its path", "a folder", "each file"])
def linked(request, lab, data):
    """The shards of `real`, which `view` reaches through links."""
    paths = shards(data / "real/train")
    if request.param == "its path":
        (data / "view").symlink_to("real")
    elif request.param == "a folder":
        (data / "view").mkdir()
        (data / "view/train").symlink_to("../real/train")
    else:
        (data / "view/train").mkdir(parents=True)
        for path in paths:
            (data / "view/train" / path.name).symlink_to(path)
    lab.register_all({"real": "data/real", "view": "data/view"}, schedule=SCHEDULE, notify=TEAM)
    lab.run("audit", "--all", "--depth", "scan")
    return paths


def an_hour_later(calendar):
    calendar.turn(hours=1)
    calendar.start_a_daemon(300)
    return [each["subject"].split()[1] for each in calendar.messages()]


def test_one_change_is_one_incident_and_one_accept(lab, linked):
    with calendar_of(lab) as calendar:
        edit(linked[0])
        assert an_hour_later(calendar) == ["Changed:"]
        assert [lab.status(name) for name in ("real", "view")] == ["failed"] * 2
        ((name, _),) = incidents(lab)
        lab.run("accept", name, "--reason", "relabelled")
        assert an_hour_later(calendar) == []
    assert [lab.status(name) for name in ("real", "view")] == ["passed"] * 2
    assert incidents(lab) == [(name, "resolved")]


def test_a_change_that_was_accepted_before_the_link_saw_it(lab, linked):
    edit(linked[0])
    lab.audit(name="real")
    lab.run("accept", "real", "--reason", "relabelled")
    with calendar_of(lab) as calendar:
        assert an_hour_later(calendar) == []
        assert lab.status("view") == "passed"
        edit(linked[0])
        assert an_hour_later(calendar) == ["Changed:"]


def test_damage_is_told_once_and_its_repair_too(lab, linked):
    content = linked[0].read_bytes()
    with calendar_of(lab) as calendar:
        cut(linked[0], 700)
        assert an_hour_later(calendar) == ["Damaged:"]
        assert [each["good_files"] for each in lab.json("status")["datasets"]] == [[], []]
        linked[0].write_bytes(content)
        assert len(an_hour_later(calendar)) == 1
    assert [lab.status(name) for name in ("real", "view")] == ["passed"] * 2
    assert len(incidents(lab)) == 1


def test_other_people_are_told_and_decide_for_themselves(lab, linked):
    datasets = {"real": "data/real", "view": {"path": "data/view", "notify": "others@example.org"}}
    lab.register_all(datasets, schedule=SCHEDULE, notify=TEAM)
    with calendar_of(lab) as calendar:
        edit(linked[0])
        assert an_hour_later(calendar) == ["Changed:"] * 2
        lab.run("accept", "real", "--reason", "relabelled")
        an_hour_later(calendar)
    assert lab.status("view") == "failed"


def test_a_pause_silences_only_its_own_dataset(lab, linked):
    lab.run("pause", "real", "--for", "1d", "--reason", "work")
    cut(linked[0], 700)
    for name in ("real", "view"):
        lab.audit(name=name)
    assert ("view", "open") in incidents(lab)


def test_the_link_is_no_good_copy(lab, linked):
    flip(linked[0], 99)
    assert "To restore" not in lab.audit(name="real").findings[0].message


def test_a_fault_of_its_own_gets_its_own_incident(lab, data):
    paths, own = shards(data / "real/train"), shards(data / "view/test", prefix="test")
    (data / "view/train").symlink_to("../real/train")
    lab.register_all({"real": "data/real", "view": "data/view"}, notify=TEAM)
    lab.run("audit", "--all", "--depth", "scan")
    for path in (paths[0], own[0]):
        cut(path, 700)
        lab.run("audit", "--all", "--depth", "scan", code=1)
    assert sorted(incidents(lab)) == [("real", "open"), ("view", "open")]


@pytest.fixture
def copied(lab, data):
    """A shard of `toy` that `other` has too, under another name."""
    path = shards(data / "toy's set/train")[0]
    shutil.copy2(path, write(data / "other/it's a copy.tfrecord", b""))
    lab.register_all({"toy": "data/toy's set", "other": "data/other"}, notify=TEAM)
    lab.run("audit", "--all", "--depth", "scan")
    return path


@pytest.mark.parametrize(
    "fault", [lambda path: cut(path, 700), lambda path: flip(path, 99), lambda path: path.unlink()]
)
def test_the_command_in_the_mail_restores_the_file(lab, copied, fault):
    fault(copied)
    lab.audit()
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        (command,) = re.findall("To restore it, run `(.*?)`", calendar.messages()[0]["text"])
    assert lab.json("status")["datasets"][0]["good_files"][0]["command"] == command
    subprocess.run(["sh", "-c", command], check=True)
    assert lab.audit().status == "passed"


def test_a_file_at_another_site_is_named_until_that_fails(lab, data, copied):
    shutil.move(data / "other", data / "far")
    lab.register_all({"toy": "data/toy's set", "mirror": "data/far"})
    lab.run("audit", "mirror", "--depth", "scan", SITE="paris")
    cut(copied, 700)
    assert f"'paris:{data}/far/it'" in lab.audit().findings[0].message
    cut(data / "far/it's a copy.tfrecord", 5)
    lab.run("audit", "mirror", "--depth", "scan", SITE="paris", code=1)
    assert "paris" not in lab.run("show", "toy").stdout


@pytest.mark.parametrize("work", [edit, lambda path: path.write_bytes(framed(records(30))[:-9])])
def test_no_command_overwrites_new_work(lab, copied, work):
    work(copied)
    assert lab.audit().status == "failed"
    assert "To restore" not in lab.run("show", "toy").stdout
