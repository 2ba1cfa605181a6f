"""The daemon beside people who are still writing, and after an edit of the entry."""

import os
from unittest.mock import patch

import pytest

from auditor.app.config.registry import load
from auditor.history import watching
from auditor.history.database import queue
from tests.support.calendar import calendar_of
from tests.support.damage import cut, flip
from tests.support.executors import InProcess
from tests.support.growing import Classes, Delta, JsonLines, TFRecords
from tests.support.labelled import coco, put
from tests.support.timelines import TEAM
from tests.support.writers import framed, records, shards, write

ENTRY = {"path": "data/set", "schedule": {"stat": "every 1h", "scan": "every 1d"}, "notify": TEAM}


@pytest.fixture
def calendar(lab):
    with calendar_of(lab) as turned:
        turned.turn(days=30)  # so that only the files which a test stamps are recent
        yield turned


def watched(lab, calendar, kind, **entry):
    dataset = kind(lab.data / "set")
    lab.register(**ENTRY | {"changes": "append"} | entry)
    calendar.start_a_daemon()
    assert lab.gate().go
    return dataset


def an_hour_later(calendar, *just_written):
    calendar.turn(hours=1)
    calendar.stamp(*just_written, minutes=1)
    return calendar.start_a_daemon(300)


def told(calendar):
    return [each["subject"].split()[1] for each in calendar.messages()]


@pytest.mark.parametrize("kind", [TFRecords, JsonLines])
def test_a_file_is_left_to_its_writer_and_then_read(lab, calendar, kind):
    dataset = watched(lab, calendar, kind)
    dataset.grow()
    content = (path := dataset.record_files()[-1]).read_bytes()
    cut(path, len(content) - 9)
    calendar.turn(days=1)
    assert path.name not in an_hour_later(calendar, path)
    assert (lab.status(), lab.gate().answer) == ("passed", "unknown")
    assert path.name in lab.json("status")["datasets"][0]["unverified"]
    path.write_bytes(content)
    assert an_hour_later(calendar) == [path.name]
    assert lab.gate().go
    assert told(calendar) == []


def test_a_writer_that_begins_during_the_read_raises_no_alarm(lab, calendar):
    dataset = watched(lab, calendar, JsonLines)
    calendar.turn(days=1)
    with patch("tests.support.calendar.InProcess", lambda: InProcess(before_read=dataset.grow)):
        calendar.start_a_daemon()
    assert (lab.status(), lab.gate().answer, told(calendar)) == ("passed", "unknown", [])
    an_hour_later(calendar)
    assert lab.gate().go


def test_a_writer_that_never_finishes_has_left_damage(lab, calendar):
    dataset = watched(lab, calendar, TFRecords)
    dataset.grow()
    cut(path := dataset.record_files()[-1], 700)
    calendar.turn(days=1)
    an_hour_later(calendar, path)
    an_hour_later(calendar)
    assert told(calendar) == ["Damaged:"]


def test_a_steady_writer_hides_no_damage_and_holds_up_no_other_file(lab, calendar):
    dataset = watched(lab, calendar, TFRecords)
    for _ in range(3):
        dataset.grow()
        an_hour_later(calendar, dataset.record_files()[-1])
    assert [each["file"] for each in lab.json("manifest", "toy")["files"]] == [
        each.name for each in dataset.record_files()[:-1]
    ]
    dataset.grow()
    flip(dataset.record_files()[4], 99)
    an_hour_later(calendar, dataset.record_files()[-1])
    assert told(calendar) == ["Damaged:"]


def test_a_writer_hides_nothing_in_the_files_that_are_read_with_its_own(lab, calendar):
    dataset = watched(lab, calendar, Classes)
    dataset.grow()
    new, old = (dataset.folder / f"train/cat/{number}.jpg" for number in (3, 0))
    for path in (new, old):
        cut(path, 700)
    an_hour_later(calendar, new)
    (message,) = calendar.messages()
    assert message["subject"].startswith("[auditor] Damaged:")
    assert ("cat/0.jpg" in message["text"], "cat/3.jpg" in message["text"]) == (True, False)


def test_a_run_that_left_a_known_file_unread_cannot_be_accepted(lab, calendar):
    dataset = watched(lab, calendar, TFRecords)
    first, second, _ = dataset.record_files()
    dataset.put(0)
    second.write_bytes(framed(records(30)))
    an_hour_later(calendar, second)
    assert f"no verdict on {second.name}" in lab.run("accept", "toy", "--reason", "the first", code=1).stderr
    assert lab.json("diff", "toy")["unsettled"] == [second.name]
    assert {each.file for each in lab.audit(changed=True).findings} == {first.name, second.name}


def test_files_that_arrive_under_old_times_make_no_half_baseline(lab):
    for path in shards(lab.data / "set"):
        os.utime(path, (1e9, 1e9))
    lab.register(**ENTRY, settle="10m")
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        assert (lab.gate().answer, lab.sql("SELECT * FROM baselines")) == ("unknown", [])
        an_hour_later(calendar)
        assert lab.gate().go


def test_a_failure_is_not_settled_by_leaving_its_file_alone(lab, calendar):
    dataset = watched(lab, calendar, TFRecords)
    dataset.grow()
    cut(path := dataset.record_files()[-1], 700)
    lab.audit()
    calendar.turn(days=1)
    an_hour_later(calendar, path)
    assert lab.status() == "failed"


def test_labels_may_arrive_before_their_image_but_not_for_ever(lab, calendar):
    watched(lab, calendar, lambda folder: put(folder, coco({"train": 3})))
    files = coco({"train": 5})
    put(lab.data / "set", {name: content for name, content in files.items() if "train_4" not in name})
    calendar.turn(days=1)
    an_hour_later(calendar, lab.data / "set/train2017/train_3.jpg")
    assert (told(calendar), lab.gate().answer) == ([], "unknown")
    an_hour_later(calendar)
    assert told(calendar) == ["Damaged:"]


def test_a_steady_writer_holds_an_error_back_for_a_day_at_most(lab, calendar):
    watched(lab, calendar, lambda folder: put(folder, coco({"train": 3})))
    heard = []
    for count in range(5, 9):
        files = coco({"train": count}).items()
        put(lab.data / "set", {name: content for name, content in files if "train_3" not in name})
        calendar.turn(hours=12)
        an_hour_later(calendar, lab.data / f"set/train2017/train_{count - 1}.jpg")
        heard.append((told(calendar), lab.status()))
    assert heard == [([], "passed"), ([], "passed"), (["Damaged:"], "failed"), ([], "failed")]


def test_waiting_for_a_writer_does_not_take_a_loss_into_the_baseline(lab, calendar):
    dataset = watched(lab, calendar, Delta)
    before = set(dataset.folder.rglob("*"))
    dataset.revise()
    calendar.turn(days=1)
    an_hour_later(calendar, *set(dataset.folder.rglob("*")) - before)
    an_hour_later(calendar)
    assert told(calendar) == ["Changed:"]


def test_a_dataset_that_is_being_copied_gets_no_half_baseline(lab, calendar):
    paths = shards(lab.data / "set")
    lab.register(**ENTRY, settle="10m", splits={"train": 40})
    content = paths[3].read_bytes()
    cut(paths[3], 700)
    an_hour_later(calendar, *paths[2:])
    assert (lab.gate().answer, lab.sql("SELECT * FROM baselines")) == ("unknown", [])
    paths[3].write_bytes(content)
    an_hour_later(calendar)
    assert lab.gate().go
    assert told(calendar) == []


@pytest.mark.parametrize("entry", [{"settle": 0}, {"changes": "forbid"}])
def test_without_settle_everything_is_read(lab, calendar, entry):
    dataset = watched(lab, calendar, TFRecords, **entry)
    dataset.grow()
    cut(path := dataset.record_files()[-1], 700)
    an_hour_later(calendar, path)
    (message,) = calendar.messages()
    assert message["subject"].startswith("[auditor] Damaged: toy")
    assert "written moments ago" in message["text"]


def test_a_file_that_is_dated_far_ahead_is_read(lab, calendar):
    dataset = watched(lab, calendar, TFRecords)
    dataset.grow()
    os.utime(path := dataset.record_files()[-1], (4e9, 4e9))
    assert an_hour_later(calendar) == [path.name]


def test_an_edit_is_judged_at_once_from_what_is_stored_whatever_the_window(lab, calendar):
    calendar.turn_to(12)
    shards(lab.data / "set")
    entry = ENTRY | {"window": "22:00-06:00", "schedule": {"scan": "0 2 * * *"}}
    lab.register(**entry, splits={"train": 39})
    assert "`min_size` lets it grow" in lab.audit().findings[0].message
    lab.register(**entry, splits={"train": {"min_size": 39}})
    assert calendar.start_a_daemon() == []
    assert lab.gate().go
    lab.register(**entry, splits={"train": {"min_size": 41}})
    assert (calendar.start_a_daemon(), lab.gate().answer) == ([], "no-go")


def test_choosing_append_settles_an_append(lab, calendar):
    dataset = watched(lab, calendar, JsonLines, changes="forbid")
    dataset.grow()
    an_hour_later(calendar)
    assert told(calendar) == ["Changed:"]
    lab.register(**ENTRY, changes="append")
    calendar.start_a_daemon()
    assert lab.gate().go


def test_an_edit_that_needs_everything_read_waits_for_the_window(lab):
    write(lab.data / "set/train", framed(records()))
    lab.register(**ENTRY, splits={"train": 39})
    lab.audit()
    lab.register(**ENTRY, duplicates={})
    with lab.database.write() as connection:
        watching.sync(connection, "local", str(lab.registry), load(lab.registry))
        assert [each.started_by for each in queue.unfinished(connection)] == ["change"]
