"""Databases as they are found on real servers."""

import os
from urllib.parse import quote

import pytest
import sqlalchemy as sa

from tests.support.damage import flip
from tests.support.lab import Lab
from tests.support.needs import program
from tests.support.writers import shards


def test_sqlite_is_never_asked_for_returning(lab, data):
    """RHEL 9 has SQLite 3.34."""
    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    lab.database.prepare()  # Alembic asks the server what it can do
    path = shards(data)[0]
    lab.register(notify="team@example.org")
    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        lab.audit()
        flip(path, 99)
        lab.run("audit", "toy", "--depth", "scan", "--notify", code=1)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    assert any("INSERT INTO incidents" in each for each in statements)
    assert [each for each in statements if "RETURNING" in each] == []


def test_a_sql_ascii_database_holds_any_name(tmp_path, postgres_server):
    with Lab(tmp_path, postgres_server.new_database("SQL_ASCII")) as lab:
        flip(path := shards(lab.data, prefix="größe-猫")[0], 99)
        lab.register()
        lab.audit()
        assert lab.sql("SELECT file FROM finding_history") == [(path.name,)]
        assert "encoding" not in lab.run("doctor").stdout


def test_doctor_warns_of_an_encoding_that_cannot_hold_every_name(tmp_path, postgres_server):
    with Lab(tmp_path, postgres_server.new_database("LATIN1")) as lab:
        assert "LATIN1" in lab.run("doctor", REGISTRY="").stdout


def test_a_urls_options_reach_pg_dump(postgres_lab):
    program("pg_dump")
    options = f"options={quote('-c statement_timeout=60s -c work_mem=8MB')}&application_name={quote('''it's a b''')}"
    postgres_lab.run("db", "backup", "copy", DB=f"{postgres_lab.location}?{options}")
    assert "TABLE public runs" in os.popen("pg_restore --list copy").read()


@pytest.mark.parametrize("password", ["hun@ter2", "hun@ter2/x"])
def test_an_at_sign_in_the_password_is_not_shown_as_a_host(lab, password):
    refusal = lab.run("status", code=2, DB=f"postgresql://auditor:{password}@127.0.0.1:9/audits").stderr
    assert "%40" in refusal
    assert "ter2" not in refusal
