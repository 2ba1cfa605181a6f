"""What the tests of alerts share."""

from datetime import timedelta

import sqlalchemy as sa

from auditor.core.text import now
from tests.support.needs import eventually

TEAM = "team@example.org"
WATCHED = {"schedule": {"scan": "every 1s"}, "splits": {"train": 40}, "notify": TEAM}


def set_back(lab, column, **span):
    with lab.database.write() as connection:
        connection.execute(sa.update(column.table).values({column: now() - timedelta(**span)}))


def mail_number(mailbox, count):
    eventually(lambda: len(mailbox.mails) >= count)
    assert len(mailbox.mails) == count, mailbox.subjects
    return mailbox.mails[-1]


def incidents(lab):
    return [(each["dataset"], each["state"]) for each in lab.json("incidents")["incidents"]]
