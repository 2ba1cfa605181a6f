"""Pruning and backing up."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.errors import StoreError, UsageError
from auditor.core.private import keep_to_its_group
from auditor.core.text import brief
from auditor.core.vocabulary import Status
from auditor.history.database import standings
from auditor.history.database.database import Database, clock
from auditor.history.database.incidents import OPEN
from auditor.history.database.tables import (
    baselines,
    blob_parts,
    blobs,
    copies,
    incident_events,
    incidents,
    outbox,
    runs,
)

_RUNS_AT_ONCE = 2000  # short transactions, so that results can be written in between
_COPIES_AT_ONCE = 500


def _needed_runs(connection: Connection) -> set[int | None]:
    needed: set[int | None] = set(connection.scalars(sa.select(baselines.c.run_id)))
    # A baseline follows some changes in place, but a job may have logged the fingerprint of any state that passed.
    passes = sa.select(sa.func.min(runs.c.id)).join(copies).where(runs.c.deep, runs.c.status == Status.PASSED)
    of_states = passes.where(copies.c.baseline_id.is_not(None)).group_by(runs.c.copy_id, runs.c.fingerprint)
    needed.update(connection.scalars(of_states))
    unsettled = OPEN | ~incidents.c.settled
    for query in (sa.select(incidents.c.run_id), sa.select(incident_events.c.run_id).join(incidents)):
        needed.update(connection.scalars(query.where(unsettled)))
    for batch in connection.execute(sa.select(copies)).partitions(_COPIES_AT_ONCE):
        needed.update(*standings.run_ids_of(connection, batch).values())
    return needed


def prune(database: Database, keep_seconds: float) -> int:
    """Deletes old runs that no past or present baseline, open incident or status refers to. Returns how many."""
    with database.write() as connection:
        cutoff = clock(connection) - timedelta(seconds=keep_seconds)
        connection.execute(sa.delete(outbox).where(outbox.c.sent_at < cutoff))
        connection.execute(sa.delete(incidents).where(incidents.c.settled, incidents.c.resolved_at < cutoff))
    removed = last = 0
    while True:
        with database.write() as connection:
            old = sa.select(runs.c.id).where(runs.c.id > last, runs.c.finished_at < cutoff).order_by(runs.c.id)
            if not (batch := connection.scalars(old.limit(_RUNS_AT_ONCE)).all()):
                break
            removed += connection.execute(
                sa.delete(runs).where(runs.c.id.in_(set(batch) - _needed_runs(connection)))
            ).rowcount
            last = batch[-1]
    users = (runs.c.snapshot, runs.c.details, baselines.c.snapshot, blob_parts.c.part)
    unused = sa.delete(blobs).where(*(~sa.exists().where(column == blobs.c.digest) for column in users))
    with database.write() as connection:
        while connection.execute(unused).rowcount:  # a blob that goes may free its parts
            pass
    return removed


def backup(database: Database, target: Path) -> None:
    """Writes a consistent backup, even while a daemon writes. The target appears only once it is complete."""
    if target.exists():
        raise UsageError(f"{target} exists. Name a new file.")
    if database.file and not database.file.exists():
        raise UsageError(f"there is no database at {database.file}.")
    database.prepare()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
            partial = Path(folder, target.name)
            if database.file:
                with closing(sqlite3.connect(database.file, 60)) as source, closing(sqlite3.connect(partial)) as copy:
                    source.backup(copy)
            else:
                _dump(database.url, partial)
            keep_to_its_group(partial)
            partial.replace(target)
    except (OSError, sqlite3.Error) as error:
        raise StoreError(
            f"the backup cannot be written to {target}: {getattr(error, 'strerror', None) or error}"
        ) from None


def _dump(url: sa.URL, target: Path) -> None:
    if not (program := shutil.which("pg_dump")):
        raise UsageError("backing up PostgreSQL needs `pg_dump`, which is not on PATH.")
    from psycopg.conninfo import make_conninfo

    # Keywords, since libpq does not read a URL's options as SQLAlchemy writes them.
    keywords = url.get_dialect()().create_connect_args(url)[1]
    password = keywords.pop("password", None)
    environment = os.environ | ({"PGPASSWORD": str(password)} if password else {})  # arguments are public
    command = [program, "--format=custom", "--no-password", f"--file={target}", f"--dbname={make_conninfo(**keywords)}"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise StoreError(f"pg_dump failed: {brief(done.stderr)}")
