"""Spares each test's new database the work that is the same for all: compiling its statements, and migrating SQLite."""

import sqlite3
from collections import defaultdict
from contextlib import closing

import sqlalchemy as sa

from auditor.history.database.database import Database


class _ForEveryEngine(dict):
    """A cache of compiled statements. SQLAlchemy's keys start with the engine's own dialect, which is left out."""

    def get(self, key):
        return super().get(key[1:])

    def __setitem__(self, key, compiled):
        super().__setitem__(key[1:], compiled)


def install(patch, folder):
    create_engine, migrate, compiled = sa.create_engine, Database._migrate, defaultdict(_ForEveryEngine)
    with Database(str(folder / "empty.db")) as empty:
        empty._migrate()

    def engine_for(url, **options):
        shared = {"compiled_cache": compiled[sa.make_url(url).drivername]}
        return create_engine(url, **{"execution_options": shared} | options)

    def copy_or_migrate(database):
        if not database.file or database.file.stat().st_size:
            return migrate(database)
        with closing(sqlite3.connect(empty.file)) as source, closing(sqlite3.connect(database.file)) as target:
            return source.backup(target)

    patch.setattr(sa, "create_engine", engine_for)
    patch.setattr(Database, "_migrate", copy_or_migrate)
