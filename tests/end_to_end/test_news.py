"""One alert for one fault, and another when it grows."""

import pytest

from auditor.core.text import now
from tests.support.damage import cut, edit, flip, hanging
from tests.support.needs import eventually
from tests.support.servers import body
from tests.support.timelines import TEAM, WATCHED, incidents, mail_number
from tests.support.writers import framed, records, shards, write

pytestmark = pytest.mark.slow


def test_damage_that_grows_after_an_acknowledgement_is_told(any_lab, mailbox):
    lab, train, test = any_lab, shards(any_lab.data, count=10), shards(any_lab.data, prefix="test")
    lab.register(**WATCHED)
    flip(train[0], 99)
    lab.serve(SMTP_URL=mailbox.url)
    mail_number(mailbox, 1)
    lab.run("ack", 1)
    lab.run("pause", "toy", "--for", "1h", "--reason", "so that no run sees half of it")
    for path in train[1:]:
        flip(path, 99)
    lab.more_runs(2)
    lab.run("unpause", "toy")
    assert f"New since the last message: 9 more files ({train[1].name}, " in body(mail_number(mailbox, 2))
    assert incidents(lab) == [("toy", "open")]
    lab.run("ack", 1)
    flip(test[3], 99)
    third = mail_number(mailbox, 3)
    assert "it has reached the split test" in body(third)
    assert test[3].name in third["Subject"]


def test_a_change_that_turns_out_to_be_damage_is_news(lab, data, mailbox):
    path, entry = shards(data)[0], {"schedule": {"stat": "every 1s"}, "notify": TEAM}
    lab.register(**entry, window=f"{(now().hour + 2) % 24:02}:00-{(now().hour + 3) % 24:02}:00")
    lab.audit()
    cut(path, 700)
    lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1s")
    assert body(first := mail_number(mailbox, 1)).startswith("Changed: toy at local")
    assert "accept" not in body(first)
    lab.run("ack", 1)
    lab.register(**entry)
    second = mail_number(mailbox, 2)
    assert second["Subject"].startswith("[auditor] Damaged: New findings: toy at local")
    assert "the data is damaged, not merely changed" in body(second)
    lab.more_runs(3, depth="stat")
    assert "accept" not in lab.run("show", "toy").stdout
    assert incidents(lab) == [("toy", "open")]
    assert len(mailbox.mails) == 2


def test_accept_settles_at_once_and_a_run_in_flight_does_not_undo_it(any_lab, mailbox, webhook):
    lab, paths = any_lab, shards(any_lab.data, count=20)
    lab.register(**WATCHED | {"format": "tfrecord", "notify": [TEAM, webhook.url]})
    lab.audit()
    edit(paths[0])
    lab.audit()
    with hanging(paths[10]) as reached:
        lab.serve(SMTP_URL=mailbox.url)
        eventually(reached)
        mail_number(mailbox, 1)
        assert lab.json("accept", "toy", "--reason", "relabelled")["queued_run_id"] is None
        assert lab.status() == "passed"
        assert lab.gate().go
        assert [each["status"] for each in lab.json("status")["datasets"][0]["splits"]] == ["passed"]
    lab.more_runs(2, status="passed")
    eventually(lambda: len(webhook.posts) == 2)
    assert [(each["event"], each["incidents"][0]["cause"]) for each in webhook.posts] == [
        ("opened", "changed"),
        ("recovered", "changed"),
    ]
    assert "relabelled" in webhook.posts[1]["text"]
    assert lab.sql("SELECT count(*) FROM outbox WHERE recipient = :team", team=TEAM) == [(1,)]
    assert incidents(lab) == [("toy", "resolved")]


def test_accept_queues_a_run_if_the_files_have_changed_since(lab, data):
    path = shards(data)[0]
    lab.register(schedule="never")
    lab.audit()
    edit(path)
    lab.audit()
    path.touch()
    queued = lab.json("accept", "toy", "--reason", "relabelled")["queued_run_id"]
    assert (lab.status(), lab.gate().answer) == ("failed", "no-go")
    lab.serve()
    assert eventually(lambda: lab.finished(started_by="check", status="passed")) == [queued]
    assert lab.gate().go


def test_accept_settles_what_each_depth_saw_and_the_gate_still_guards(lab, data):
    shards(data)
    lab.register()
    lab.audit()
    added = write(data / "train-extra", framed(records(3)))
    assert [lab.audit(depth).status for depth in ("pipeline", "scan", "stat")] == ["failed"] * 3
    lab.run("accept", "toy", "--reason", "more")
    assert lab.gate(depth="pipeline").go
    assert "found only accepted changes" in lab.gate().reason
    flip(added, 99)
    lab.audit()
    assert lab.gate(depth="pipeline").answer == "no-go"
    lab.run("accept", "toy", "--reason", "more", code=1)
