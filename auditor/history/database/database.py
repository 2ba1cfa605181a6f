"""Connections, transactions and the schema's version."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa
from sqlalchemy import Connection as Connection  # other layers name the type, and only pass it on
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, SQLAlchemyError, StatementError

from auditor.core import private, text
from auditor.core.errors import StoreError, UsageError

QueryFailed = SQLAlchemyError  # inside a transaction, which ends with a StoreError

# Oldest first. They are known without Alembic, which is slow to import.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006")
_BUSY_SECONDS = 20
_WITHOUT_THE_LOG = "ro&immutable=1"
_KEYS_PER_QUERY = 500
_MIGRATION_LOCK = 0x61756469746F72
# A host that dies inside a transaction would otherwise hold its locks for hours.
_BOUNDED_LOCKS = (
    "SELECT set_config('idle_in_transaction_session_timeout', '40s', true), set_config('lock_timeout', '20s', true)"
)
_POSTGRESQL_OPTIONS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "tcp_user_timeout": "30000",
    "client_encoding": "utf8",  # a SQL_ASCII database would answer in bytes
}


def _url_of(location: str) -> sa.URL:
    if "://" not in location:
        return sa.URL.create("sqlite", database=os.path.abspath(os.path.expanduser(location)))
    try:
        url = sa.make_url(location)
    except (SQLAlchemyError, ValueError):
        raise UsageError("the database setting is neither a file's path nor a SQLAlchemy URL.") from None
    if "@" in f"{url.host}{url.database}" and url.password:  # the rest of the password would be shown as a host
        raise UsageError("the database URL has more than one @. In a password, write it as %40.")
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg", query=_POSTGRESQL_OPTIONS | dict(url.query))
    if url.get_backend_name() != "sqlite":
        raise UsageError(f"`{url.drivername}` is not supported. Use SQLite, or postgresql://.")
    if url.database in (None, "", ":memory:"):
        raise UsageError("a database in memory would lose its results. Name a file, or use --no-record.")
    return _url_of(str(url.database))


def clock(connection: Connection) -> datetime:
    """The database's time, on which several hosts agree."""
    if connection.dialect.name == "sqlite":
        return text.now()
    moment: datetime = connection.execute(sa.text("SELECT clock_timestamp()")).scalar_one()
    return moment


def insert_row(connection: Connection, table: sa.Table, **values: Any) -> int:
    """Inserts a row and returns its id, without RETURNING, which SQLite before 3.35 (as in RHEL 9) lacks."""
    key = connection.execute(sa.insert(table).values(values)).inserted_primary_key
    assert key
    return int(key[0])


def in_batches(keys: Sequence[str]) -> Iterator[Sequence[str]]:
    return (keys[start : start + _KEYS_PER_QUERY] for start in range(0, len(keys), _KEYS_PER_QUERY))


def insert_new(connection: Connection, table: sa.Table) -> Any:
    """An INSERT that leaves out the rows which are there already."""
    if connection.dialect.name == "sqlite":
        return table.insert().prefix_with("OR IGNORE")
    from sqlalchemy.dialects.postgresql import insert

    return insert(table).on_conflict_do_nothing()


def _is_about_the_values(error: Exception) -> bool:
    if isinstance(error, DBAPIError):
        exceeds_a_limit = (getattr(error.orig, "sqlstate", None) or "").startswith("54")
        return exceeds_a_limit or isinstance(error, DataError | IntegrityError)
    return isinstance(error, StatementError | OverflowError)


def _make_private(file: Path) -> None:
    """Restricts the database file's mode. Call it before SQLite opens the file, so the log gets the same mode."""
    if file.parent == private.state_folder().absolute():
        private.made_state_folder()
    file.parent.mkdir(parents=True, exist_ok=True)
    if not file.exists():  # closing one that is in use would drop SQLite's locks
        with suppress(FileExistsError):
            os.close(os.open(file.resolve(), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o660))
    for ending in ("", "-wal", "-shm"):
        private.keep_to_its_group(Path(f"{file.resolve()}{ending}"))


class Database:
    def __init__(self, location: str, *, read_only: bool = False) -> None:
        url = _url_of(location)
        self.file = Path(str(url.database)) if url.drivername == "sqlite" else None
        self.shown = str(
            self.file or f"postgresql://{url.host or ''}{f':{url.port}' if url.port else ''}/{url.database}"
        )
        self.url, self._read_only, self._checked = url, read_only, False
        try:
            if self.file:
                # Connections are renewed, since one that was opened without the log would never see a change.
                self._engine = sa.create_engine(url, creator=self._connect_to_sqlite, max_overflow=-1, pool_recycle=30)
            else:
                self._engine = sa.create_engine(url, pool_pre_ping=True, max_overflow=20, hide_parameters=True)
        except ImportError:
            raise UsageError("PostgreSQL needs a driver. Install dataset-auditor's `postgresql` extra.") from None

    @property
    def without_secrets(self) -> str:
        """The database's location without passwords, for a command in a message."""
        if self.file:
            return str(self.file)
        url, hidden = self.url, [*_POSTGRESQL_OPTIONS, "password", "sslpassword"]
        address = sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database, url.query)
        return address.difference_update_query(hidden).render_as_string()

    def _connect_to_sqlite(self) -> sqlite3.Connection:
        assert self.file
        mode = "rwc"
        if self.file.exists() and not (os.access(self.file, os.W_OK) and os.access(self.file.parent, os.W_OK)):
            # A reader that may not create the log can do without it, as long as no writer has one.
            mode = "ro" if Path(f"{self.file}-wal").exists() else _WITHOUT_THE_LOG
        elif self._read_only:
            mode = "rw"
        else:
            _make_private(self.file)
        return self._opened(mode)

    def _opened(self, mode: str) -> sqlite3.Connection:
        address = f"file:{quote(os.fsencode(str(self.file)))}?mode={mode}"
        connection = sqlite3.connect(
            address, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA query_only = {int(self._read_only)}")
        return connection

    @contextmanager
    def _transaction(self, *, writing: bool, engine: sa.Engine | None = None) -> Iterator[Connection]:
        try:
            with (engine or self._engine).begin() as connection:
                if self.file:  # a writer that takes its lock late loses updates
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
                elif writing:
                    connection.exec_driver_sql(_BOUNDED_LOCKS)
                yield connection
        except (SQLAlchemyError, sqlite3.Error, OSError, OverflowError) as error:
            cause = text.brief(getattr(error, "orig", None) or error)
            if self.url.password:
                cause = cause.replace(self.url.password, "***") if len(self.url.password) > 3 else cause
            cause += ", as when its disk is full" if cause == "disk I/O error" else ""
            failure = StoreError(f"the database {self.shown} cannot be {'written' if writing else 'read'}: {cause}")
            failure.lasting = _is_about_the_values(error)
            raise failure from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        engine = None
        try:
            self.prepare()
        except StoreError as error:
            if self._read_only or not self._has_no_room_for_a_log(error):
                raise
            engine = sa.create_engine(self.url, creator=lambda: self._opened(_WITHOUT_THE_LOG), poolclass=sa.NullPool)
        with self._transaction(writing=False, engine=engine) as connection:
            yield connection

    def _has_no_room_for_a_log(self, error: StoreError) -> bool:
        """True if the disk is too full for a log and none holds changes. An audit may then read; the gate must not."""
        name, log = getattr(getattr(error.__cause__, "orig", None), "sqlite_errorname", ""), Path(f"{self.file}-wal")
        return name.startswith("SQLITE_IOERR_SHM") and not (log.exists() and log.stat().st_size)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        self.prepare()
        with self._transaction(writing=True) as connection:
            yield connection

    def _revision(self, connection: Connection) -> str | None:
        if not connection.dialect.has_table(connection, "alembic_version"):
            return None
        revision: str | None = connection.execute(sa.text("SELECT version_num FROM alembic_version")).scalar()
        if revision not in (None, *REVISIONS):
            advice = "Upgrade dataset-auditor, or name another database. It was left untouched."
            raise UsageError(f"the database {self.shown} is from a newer version (schema {revision}). {advice}")
        return revision

    def prepare(self) -> None:
        """Creates or migrates the schema, once. A read-only database must already be up to date."""
        if self._checked:
            return
        with self._transaction(writing=False) as connection:
            revision = self._revision(connection)
        if revision != REVISIONS[-1]:
            if self._read_only:
                state = "is from an earlier version" if revision else "is empty"
                raise StoreError(f"the database {self.shown} {state}. Run `auditor db upgrade`.")
            self._migrate()
        if self.file and not self._read_only:
            self._use_write_ahead_log()
        self._checked = True

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", str(files("auditor.migrations")).replace("%", "%%"))
        with self._transaction(writing=True) as connection:
            if not self.file:
                connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    def _use_write_ahead_log(self) -> None:
        """Switches to WAL mode, retrying since that ignores the busy timeout. The database also works without it."""
        for _ in range(20):
            with suppress(sqlite3.Error), closing(self._connect_to_sqlite()) as connection:
                if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal" and os.access(
                    str(self.file), os.W_OK
                ):
                    connection.execute("PRAGMA journal_mode = WAL")
                return
            time.sleep(0.05)

    def narrow_encoding(self) -> str | None:
        """The server's encoding, if it cannot hold every file name."""
        if self.file:
            return None
        with self.read() as connection:
            encoding: str = connection.exec_driver_sql("SHOW server_encoding").scalar_one()
        return None if encoding in ("UTF8", "SQL_ASCII") else encoding

    def close(self) -> None:
        self._engine.dispose()

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
