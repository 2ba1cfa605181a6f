"""Timelines, with a real daemon, mail server and webhook receiver."""

import re

import pytest

from auditor.history.database import tables
from tests.support.damage import flip, keep_records
from tests.support.needs import eventually
from tests.support.servers import body
from tests.support.timelines import TEAM, WATCHED, mail_number, set_back
from tests.support.writers import shards, write

pytestmark = pytest.mark.slow


def test_an_incident_from_its_opening_to_its_recovery(any_lab, mailbox, webhook):
    lab, (other, path, *_) = any_lab, shards(any_lab.data)
    sound = path.read_bytes()
    lab.register(**WATCHED | {"notify": ["nobody@example.org", TEAM, webhook.url]})
    daemon = lab.serve(SMTP_URL=mailbox.url, SITE="oslo", PUBLIC_URL="https://audits.example.org/")
    eventually(lambda: lab.status() == "passed")

    keep_records(path, 6)
    lab.more_runs(10, status="failed")
    opened = mail_number(mailbox, 1)
    assert "toy at oslo failed its audit: train: Expected 40, found 36" in opened["Subject"]
    wanted = (
        str(lab.data),
        f"{path.name} differs",
        "Last good: 20",
        "AUDITOR_SITE=oslo auditor audit toy --depth scan",
        "https://audits.example.org/incidents/",
    )
    assert all(text in body(opened, kind) for text in wanted for kind in ("plain", "html"))

    flip(other, 99)
    assert "fails its checksum" in body(mail_number(mailbox, 2))

    set_back(lab, tables.incidents.c.announced_at, days=1)
    assert "Still open" in mail_number(mailbox, 3)["Subject"]
    lab.run("ack", next(each["id"] for each in lab.json("incidents")["incidents"] if each["kind"] == "failure"))
    set_back(lab, tables.incidents.c.announced_at, days=1)
    lab.more_runs(3)

    flip(other, 99)
    write(lab.folder / "restored", sound).replace(path)
    assert "recovered" in mail_number(mailbox, 4)["Subject"]
    assert {mail["In-Reply-To"].strip() for mail in mailbox.mails[1:]} == {opened["Message-ID"].strip()}
    eventually(lambda: len(webhook.posts) == 4)
    assert [post["event"] for post in webhook.posts] == ["opened", "changed", "reminder", "recovered"]
    assert "SECRET" not in daemon.log


def test_mail_server_down_daemon_killed_both_back_exactly_one_mail(any_lab, mailbox):
    lab = any_lab
    keep_records(shards(lab.data)[0], 1)
    lab.register(**WATCHED)
    mailbox.stop()
    daemon = lab.serve(SMTP_URL=mailbox.url)
    eventually(lambda: lab.sql("SELECT 1 FROM outbox WHERE attempts > 1 AND error IS NOT NULL"))
    daemon.kill()
    assert "1 alert undelivered" in lab.run("status").stdout
    set_back(lab, tables.outbox.c.next_attempt_at, hours=-1)
    mailbox.start()
    lab.serve(SMTP_URL=mailbox.url)
    mail_number(mailbox, 1)
    lab.more_runs(3)
    assert len(mailbox.mails) == 1
    assert lab.json("status")["undelivered"] == []


def test_sixty_datasets_on_one_dead_mount_make_one_mail(lab, data, mailbox):
    for index in range(60):
        write(data / f"set{index}/train.csv", "a,b\n1,2\n")
    datasets = {f"set{index}": {"path": f"data/set{index}"} for index in range(60)}
    datasets["set0"]["schedule"] = {"stat": "every 1s"}
    datasets["set1"]["splits"] = {"train": 1, "test": 1}
    lab.register_all(datasets, schedule={"stat": "every 7d"}, notify=TEAM)
    lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1h")
    eventually(lambda: len(lab.sql("SELECT 1 FROM dataset_status WHERE last_verdict IS NOT NULL")) == 60)
    assert "set1" in mail_number(mailbox, 1)["Subject"]

    data.rename(lab.folder / "unmounted")
    eventually(lambda: len(lab.sql("SELECT 1 FROM incident_history WHERE kind = 'blocked'")) == 60)
    lab.more_runs(2, "set0")
    assert len(mailbox.mails) == 1
    set_back(lab, tables.incidents.c.opened_at, hours=1)
    assert "60 datasets" in mail_number(mailbox, 2)["Subject"]
    assert lab.sql("SELECT last_verdict, count(*) FROM dataset_status GROUP BY 1 ORDER BY 1") == [
        ("failed", 1),
        ("passed", 59),
    ]

    (ack,) = re.findall(r"announced together: auditor (.*)", body(mailbox.mails[1]))
    assert "59 other incidents" in lab.run(*ack.split()).stdout
    assert lab.sql("SELECT kind FROM incident_history WHERE acknowledged_at IS NULL") == [("failure",)]

    (lab.folder / "unmounted").rename(data)
    recovered = mail_number(mailbox, 3)
    assert re.search("60 datasets .* can be audited again, but set1 failed its audit", recovered["Subject"])
    assert recovered["In-Reply-To"].strip() == mailbox.mails[1]["Message-ID"].strip()


def test_a_mount_that_is_back_within_the_grace_period_makes_no_mail(lab, data, mailbox):
    lab.register(**WATCHED)
    lab.serve(SMTP_URL=mailbox.url)
    eventually(lambda: lab.status() == "inconclusive")
    shards(lab.folder / "mounted")[0].parent.replace(data)
    lab.more_runs(3, status="passed")
    assert mailbox.mails == []
    assert lab.sql("SELECT count(*) FROM incident_history WHERE resolved_at IS NULL") == [(0,)]


def test_an_overdue_audit_alerts(any_lab, mailbox):
    lab = any_lab
    shards(lab.data)
    lab.register(**WATCHED | {"schedule": {"scan": "every 7d"}})
    lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1s")
    eventually(lambda: lab.status() == "passed")
    set_back(lab, tables.copies.c.overdue_at, minutes=1)
    assert "overdue" in mail_number(mailbox, 1)["Subject"]
    assert lab.status() == "overdue"
    lab.audit()
    assert "recovered" in mail_number(mailbox, 2)["Subject"]


def test_an_alert_to_a_mistyped_address_reaches_the_corrected_one(lab, data, mailbox):
    keep_records(shards(data)[0], 1)
    lab.register(**WATCHED | {"notify": "nobody@example.org"})
    lab.serve(SMTP_URL=mailbox.url)
    eventually(lambda: lab.sql("SELECT 1 FROM outbox WHERE error IS NOT NULL"))
    lab.register(**WATCHED)
    assert mail_number(mailbox, 1)["To"] == TEAM
    eventually(lambda: not lab.sql("SELECT 1 FROM outbox WHERE sent_at IS NULL"))


def test_an_audit_from_another_registry_does_not_take_the_recipients_away(lab, data, mailbox):
    path = shards(data)[0]
    lab.register(**WATCHED | {"schedule": "never"})
    lab.serve(SMTP_URL=mailbox.url)
    keep_records(path, 1)
    other = write(lab.folder / "other.yaml", "datasets: {toy: {path: data, splits: {train: 40}}}")
    lab.run("audit", "toy", "--depth", "scan", code=1, REGISTRY=other)
    assert "Expected 40" in mail_number(mailbox, 1)["Subject"]


def test_a_pause_holds_an_alert_back_but_does_not_lose_it(lab, data, mailbox):
    keep_records(shards(data)[0], 1)
    lab.register(**WATCHED)
    lab.run("pause", "toy", "--for", "1h", "--reason", "copying")
    lab.serve(SMTP_URL=mailbox.url)
    lab.more_runs(3, status="failed")
    assert mailbox.mails == []
    assert lab.status() == "paused"
    set_back(lab, tables.copies.c.paused_until, seconds=1)
    assert "Expected 40" in mail_number(mailbox, 1)["Subject"]


def test_a_mail_that_waits_for_a_retry_waits_for_a_pause_too(lab, data, mailbox, webhook):
    keep_records(shards(data)[0], 1)
    lab.register(**WATCHED)
    mailbox.stop()
    daemon = lab.serve(SMTP_URL=mailbox.url)
    eventually(lambda: lab.sql("SELECT 1 FROM outbox WHERE error IS NOT NULL AND daemon IS NULL"))
    lab.run("pause", "toy", "--for", "1h", "--reason", "on it")
    daemon.kill()
    mailbox.start()
    lab.serve(SMTP_URL=mailbox.url, HEARTBEAT_URL=webhook.url)
    lab.more_runs(3)
    assert mailbox.mails == []
    assert webhook.gets == 1
    lab.run("unpause", "toy")
    assert "Expected 40" in mail_number(mailbox, 1)["Subject"]


def flip_and_notify(lab, path, mailbox, code=1):
    flip(path, 99)
    lab.run("audit", "toy", "--depth", "scan", "--notify", code=code, SMTP_URL=mailbox.url)


def test_a_second_alarm_waits_for_the_recovery_from_the_first(any_lab, mailbox):
    lab, path = any_lab, shards(any_lab.data)[0]
    lab.register(**WATCHED)
    mailbox.refuses = lambda mail: "451 later" if "recovered" in mail["Subject"] else None
    for code in (1, 0, 1):
        flip_and_notify(lab, path, mailbox, code)
    assert len(mailbox.mails) == 1
    mailbox.refuses = lambda mail: None
    lab.serve(SMTP_URL=mailbox.url)
    eventually(lambda: len(mailbox.mails) == 3)
    assert ["recovered" in each for each in mailbox.subjects] == [False, True, False]


@pytest.mark.parametrize("takes_recoveries", [True, False])
def test_a_refused_recovery_never_arrives_after_the_next_alarm(lab, data, mailbox, takes_recoveries):
    path = shards(data)[0]
    lab.register(**WATCHED)
    mailbox.refuses = lambda mail: "554 no" if "recovered" in mail["Subject"] else None
    flip_and_notify(lab, path, mailbox)
    flip_and_notify(lab, path, mailbox, code=0)
    if takes_recoveries:
        mailbox.refuses = lambda mail: None
    flip_and_notify(lab, path, mailbox)
    wanted = [False, True, False] if takes_recoveries else [False, False]
    assert ["recovered" in each for each in mailbox.subjects] == wanted
    assert lab.json("status")["undelivered"] == []


def test_a_dataset_that_comes_back_damaged_is_not_called_recovered(lab, data, mailbox):
    path = shards(data)[0]
    lab.register(**WATCHED)
    lab.audit()
    data.rename(away := lab.folder / "unmounted")
    lab.run("audit", "toy", "--depth", "scan", "--notify", code=3, SMTP_URL=mailbox.url)
    away.rename(data)
    flip_and_notify(lab, path, mailbox)
    assert not any("recovered" in each for each in mailbox.subjects)
    (back,) = [each for each in mailbox.mails if "can be audited again, but it failed its audit" in each["Subject"]]
    assert "Expected 40, found 39" in body(back)


def test_an_address_that_is_added_hears_of_what_is_open(lab, data, mailbox):
    flip(shards(data)[0], 99)
    lab.register(**WATCHED | {"notify": []})
    lab.serve(SMTP_URL=mailbox.url)
    eventually(lambda: lab.sql("SELECT 1 FROM incidents WHERE announced_at IS NOT NULL"))
    lab.register(**WATCHED | {"notify": [TEAM, TEAM.replace("example", "Example")]})
    assert "toy at local failed its audit" in mail_number(mailbox, 1)["Subject"]
    lab.more_runs(3)
    assert len(mailbox.mails) == 1


def test_a_broken_registry_alerts_and_leaves_the_last_good_one_running(lab, data, mailbox):
    shards(data)
    lab.register(**WATCHED)
    lab.serve(SMTP_URL=mailbox.url)
    write(lab.registry, "datasets:\n  toy: {pth: data}\n")
    assert "registry.yaml:2:" in body(mail_number(mailbox, 1))
    lab.more_runs(2, status="passed")
    lab.register_all({"toy": WATCHED, "added": WATCHED})
    assert "recovered" in mail_number(mailbox, 2)["Subject"]
    eventually(lambda: lab.status("added") == "passed")


def test_the_heartbeat_is_pinged_only_while_all_is_well(lab, data, webhook):
    keep_records(shards(data)[0], 1)
    lab.register(**WATCHED | {"notify": []})
    daemon = lab.serve(HEARTBEAT_URL=webhook.url)
    eventually(lambda: webhook.gets)
    daemon.process.terminate()
    daemon.process.wait()
    lab.register(**WATCHED)
    lab.audit()
    set_back(lab, tables.incidents.c.announced_at, days=1)
    lab.run("audit", "toy", "--depth", "scan", "--notify", code=1)  # there is no mail server, so this stays undelivered
    pings = webhook.gets
    lab.serve(HEARTBEAT_URL=webhook.url)
    lab.more_runs(3)
    assert webhook.gets == pings
