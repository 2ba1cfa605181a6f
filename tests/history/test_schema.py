import sqlite3
from contextlib import closing
from importlib.resources import files

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from auditor.history.database import tables
from auditor.history.database.database import REVISIONS
from tests.support.writers import shards

VIEWS = {
    "dataset_status": "dataset, site, status, depth, finished_at, run_id",
    "split_history": "run_id, dataset, site, split, depth, status, expected, found, finished_at",
    "finding_history": "run_id, dataset, site, split, code, severity, file, message, finished_at",
    "incident_history": "id, dataset, site, summary, opened_at, acknowledged_at, resolved_at",
    "dataset_coverage": "dataset, site, files, bytes, unguarded_files, unguarded_bytes, oldest_read_at",
    "read_history": "run_id, dataset, site, depth, status, finished_at, bytes_read, oldest_read_at",
}


def test_migrations_and_tables_agree(any_lab):
    with any_lab.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    assert [each.revision for each in ScriptDirectory(str(files("auditor.migrations"))).walk_revisions()] == list(
        reversed(REVISIONS)
    )


@pytest.mark.parametrize("view", VIEWS)
def test_the_views_have_their_columns(any_lab, view):
    shards(any_lab.data)
    any_lab.register(splits={"train": 41})
    any_lab.audit()
    (row,) = any_lab.sql(f"SELECT {VIEWS[view]} FROM {view}")
    assert {"toy", "local"} < set(row)


def test_first_use_by_several_processes_at_once(any_lab):
    reports = any_lab.at_once(4, "status", REGISTRY="")
    assert [each["datasets"] for each in reports] == [[]] * 4


def test_a_database_from_a_newer_version_is_refused_untouched(lab):
    with closing(sqlite3.connect(lab.location)) as connection:
        connection.executescript(
            "CREATE TABLE alembic_version (version_num TEXT); INSERT INTO alembic_version VALUES ('9999');"
        )
    before = (lab.folder / "audits.db").read_bytes()
    shards(lab.data)
    for command in (["audit", "data", "--depth", "scan"], ["status"], ["db", "upgrade"]):
        assert "newer version" in lab.run(*command, code=2, REGISTRY="").stderr
    assert (lab.folder / "audits.db").read_bytes() == before
