"""How old a pass is, where not every file was read."""

import pytest

from auditor.core.text import now
from auditor.history.database import tables
from tests.support.damage import flip
from tests.support.servers import body
from tests.support.timelines import TEAM, mail_number, set_back
from tests.support.writers import shards


class TestAge:
    @pytest.fixture(autouse=True)
    def read_long_ago(self, lab, data):
        shards(data)
        lab.register(ignore_ctime=True)
        lab.audit("pipeline")
        set_back(lab, tables.shard_results.c.read_at, days=10)

    def test_the_gate_holds_it_against_the_oldest_read(self, lab):
        lab.audit("pipeline", changed=True)
        assert "some files were last read 10 d ago" in lab.gate(max_age="7d").reason
        assert lab.gate(max_age="7d").answer == "unknown"
        assert lab.gate(max_age="11d").go
        assert lab.gate(max_age="7d", depth="stat").go

    def test_a_recent_scan_vouches_at_its_own_depth(self, lab):
        lab.audit("scan")
        lab.audit("pipeline", changed=True)
        assert lab.gate(max_age="7d").go
        assert "Another pass has read all of it since" in lab.gate(max_age="7d").reason
        assert not lab.gate(max_age="7d", depth="pipeline").go

    def test_an_alert_says_when_every_file_was_last_good(self, lab, data, mailbox):
        lab.register(notify=TEAM)
        passed = lab.audit("pipeline", changed=True)
        flip(next(data.iterdir()), 99)
        lab.run("audit", "toy", "--notify", code=1, SMTP_URL=mailbox.url)
        assert f"Last good: {passed.oldest_read_at:%Y-%m-%d %H:%M}" in body(mail_number(mailbox, 1))

    def test_a_moment_between_two_failures_with_a_pass_between_is_unknown(self, lab, data):
        flip(path := next(data.iterdir()), 99)
        lab.audit("scan")
        moment = now().isoformat()
        flip(path, 99)
        lab.audit("pipeline", changed=True)
        flip(path, 99)
        lab.audit("scan")
        assert lab.json("status", "toy", "--at", moment)["status"] == "unknown"

    def test_rot_may_be_older_than_the_last_pass(self, lab, data):
        flip(next(data.iterdir()), 99)
        passed, moment = lab.audit("pipeline", changed=True), now().isoformat()
        lab.audit("pipeline")
        assert f"lies after {passed.oldest_read_at:%Y-%m-%d}" in lab.json("status", "toy", "--at", moment)["reason"]

    def test_a_moment_is_vouched_for_once_every_file_has_been_read_since(self, lab):
        moment = now().isoformat()
        lab.audit("pipeline", changed=True)
        assert lab.json("status", "toy", "--at", moment)["status"] == "unknown"
        lab.audit("pipeline")
        assert lab.json("status", "toy", "--at", moment)["status"] == "passed"
