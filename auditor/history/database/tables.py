"""The tables. They are private: the views that the migrations create are the stable surface."""

import json
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    column,
    table,
    text,
)

from auditor.core.text import storable


class Words(TypeDecorator[str]):
    """Text with invalid UTF-8 escaped, which both databases refuse, and NUL, which PostgreSQL refuses."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return None if value is None else storable(str(value))


class Json(TypeDecorator[Any]):
    """JSON stored as ASCII text, so that any file name survives."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Any) -> Any:
        return None if value is None else json.loads(value)


class Moment(TypeDecorator[datetime]):
    """SQLite drops time zones, so everything is stored in UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)
Id = BigInteger().with_variant(Integer, "sqlite")
MAX_ID = (1 << 63) - 1
NEVER_READ = "No run of all splits at scan depth or deeper is stored."


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _owner(name: str, parent: str, **options: Any) -> Column[Any]:
    return Column(name, Id, ForeignKey(f"{parent}.id", ondelete="CASCADE"), nullable=False, **options)


def _numbered(name: str, *parts: Any) -> Table:
    return Table(name, metadata, Column("id", Id, primary_key=True), *parts, sqlite_autoincrement=True)


def _partial(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


# One row for each (dataset, site). It holds the present, so that an overview never searches the history.
copies = _numbered(
    "copies",
    _required("dataset", Words),
    _required("site", Words),
    _required("path", Words),
    _required("registered", Boolean),
    _required("watched", Boolean, default=False),  # in a daemon's registry
    _required("retired", Boolean, default=False),  # has left its registry
    Column("retirement_unnotified", Boolean),
    _required("notify", Json, default=[]),
    _required("problems", Json, default=[]),
    Column("status", Words),
    Column("last_verdict", Words),
    Column("depth", Words),
    Column("finished_at", Moment),
    Column("run_id", Id),
    Column("fingerprint", Words),
    Column("baseline_id", Id),
    Column("overdue_at", Moment),
    Column("paused_until", Moment),
    Column("pause_reason", Words),
    # What lay under its path when it was last listed.
    Column("files", BigInteger),
    Column("bytes", BigInteger),
    Column("unguarded_files", BigInteger),
    Column("unguarded_bytes", BigInteger),
    Column("ignored_bytes", BigInteger),
    Column("bytes_read", BigInteger, default=0),  # by all runs, pruned ones too
    Column("keeps_baseline", Boolean),
    Column("why_unknown", Words, default=NEVER_READ),  # what the gate would answer, judging by stored runs
    Column("entry_has_changed", Boolean),  # since the last deep run
    Column("waiting_since", Moment),  # since when its deep runs have held errors back for a writer
    Column("real_folder", Words),  # that holds the files of its last failure, once links are followed
    Index("one_copy_per_site", "dataset", "site", unique=True),
)

# For each depth of a copy: its schedule, its latest run of all splits, and how its reading goes.
depths = Table(
    "depths",
    metadata,
    _owner("copy_id", "copies", primary_key=True),
    Column("depth", Words, primary_key=True),
    Column("expression", Words),
    Column("timezone", Words),
    Column("since", Moment),
    Column("slack", Float),  # seconds for which a window may hold a run back
    Column("last_slot", Moment),
    Column("run_id", Id),
    Column("finished_at", Moment),
    Column("passed_at", Moment),
    Column("cycle", Float),
    Column("cycle_since", Moment),
    Column("oldest_read_at", Moment),  # of the latest run that left no file unread
    Column("workload", Json),
    Column("pace", Json),
)

# Compressed JSON, stored once under its digest.
blobs = Table("blobs", metadata, Column("digest", Words, primary_key=True), _required("data", LargeBinary))

blob_parts = Table(
    "blob_parts",
    metadata,
    Column("whole", Words, ForeignKey("blobs.digest", ondelete="CASCADE"), primary_key=True),
    Column("part", Words, ForeignKey("blobs.digest"), primary_key=True, index=True),
)

# Both the queue and the history.
runs = _numbered(
    "runs",
    _owner("copy_id", "copies"),
    _required("depth", Words),
    _required("deep", Boolean),
    _required("state", Words),  # queued, running or done
    _required("started_by", Words),  # schedule, change, recheck, check, request or command
    Column("slot", Moment),
    _required("attempt", Integer, default=0),
    Column("daemon", Words),
    Column("lease_until", Moment),
    Column("bytes_done", BigInteger),
    Column("bytes_total", BigInteger),
    Column("path", Words),
    Column("format", Words),
    Column("status", Words),
    Column("cause", Words),
    Column("standing", Words),  # the copy's status after this run
    Column("partial", Boolean),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Column("fingerprint", Words),
    Column("bytes_read", BigInteger),  # of a deep run at the copy's own path
    Column("oldest_read_at", Moment),
    Column("obstacle", Words),
    Column("terms", Words),  # the config digest
    Column("crashes", Integer),  # how many attempts in a row have ended abruptly
    Column("snapshot", Words, ForeignKey("blobs.digest")),
    Column("details", Words, ForeignKey("blobs.digest")),
    Index("slot_fires_once", "copy_id", "depth", "slot", unique=True),
    _partial("one_run_per_lane", "copy_id", "deep", where="state = 'running'", unique=True),
    _partial("queue", "copy_id", "depth", where="state <> 'done'"),
    Index("history_of_copy", "copy_id", "finished_at"),
    _partial("partial_runs", "copy_id", "depth", where="partial"),  # with the depth, or SQLite takes a full index
    _partial("runs_of_snapshot", "snapshot", where="snapshot IS NOT NULL"),
    _partial("runs_of_details", "details", where="details IS NOT NULL"),
)

UNFINISHED = text("runs.state <> 'done'")  # spelled out, or the partial index would not be used
PARTIAL = text("runs.partial")  # likewise

splits = Table(
    "splits",
    metadata,
    _owner("run_id", "runs", primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("name", Words),
    _required("status", Words),
    Column("expected", BigInteger),
    Column("expected_from", Words),
    _required("expected_is_minimum", Boolean),
    Column("found", BigInteger),
    _required("complete", Boolean),
    _required("shards", BigInteger),
    _required("bytes", BigInteger),
    Column("batches", BigInteger),
    Column("fingerprint", Words),
)

findings = Table(
    "findings",
    metadata,
    _owner("run_id", "runs", primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("code", Words),
    _required("severity", Words),
    _required("message", Words),
    Column("split", Words),
    Column("file", Words),
    Column("record", BigInteger),
    Column("offset", BigInteger),
    _required("count", BigInteger),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    _owner("run_id", "runs", primary_key=True),
    Column("key", Words, primary_key=True),
    _required("observation", Json),
)

# The last result of each shard at each deep depth. It is updated in place.
shard_results = Table(
    "shard_results",
    metadata,
    _owner("copy_id", "copies", primary_key=True),
    Column("depth", Words, primary_key=True),
    Column("key", Text, primary_key=True),
    _required("read_at", Moment),
    _required("terms", Text),
    _required("content", Text),
    _required("checksum", Text),  # of the rest, so that an unchanged result is not written again
    _required("data", LargeBinary),
    Column("hashes", LargeBinary),
)

# Under `append`: the rows of each file that may be written again, as the baseline and the latest run have it.
row_hashes = Table(
    "row_hashes",
    metadata,
    _owner("copy_id", "copies", primary_key=True),
    Column("key", Text, primary_key=True),
    _required("data", LargeBinary),
)

baselines = _numbered(
    "baselines",
    _owner("copy_id", "copies", index=True),
    Column("run_id", Id, ForeignKey("runs.id"), nullable=False, index=True),
    Column("snapshot", Words, ForeignKey("blobs.digest"), nullable=False, index=True),
    Column("fingerprint", Words),
    _required("origin", Words),  # unreviewed, appended or accepted
    _required("created_at", Moment),
    Column("accepted_by", Words),
    Column("reason", Words),
)

incidents = _numbered(
    "incidents",
    Column("copy_id", Id, ForeignKey("copies.id", ondelete="CASCADE"), index=True),  # none for the registry's
    _required("site", Words),
    _required("kind", Words),
    _required("summary", Words),
    _required("codes", Json),
    Column("first_run_id", Id),
    Column("run_id", Id),
    _required("opened_at", Moment),
    Column("acknowledged_at", Moment),
    Column("acknowledged_by", Words),
    Column("resolved_at", Moment),
    Column("thread", Words),  # the id of its first message
    Column("extents", Json),  # what was notified, and what was found
    Column("announced_at", Moment),
    _required("settled", Boolean, default=False),  # resolved, with nothing left to notify
    _partial("one_open_incident", "copy_id", "kind", where="resolved_at IS NULL", unique=True),
    Index("incidents_to_announce", "settled", "site"),
)

incident_events = _numbered(
    "incident_events",
    _owner("incident_id", "incidents", index=True),
    _required("at", Moment),
    _required("event", Words),
    _required("detail", Words),
    Column("run_id", Id),
)

outbox = _numbered(
    "outbox",
    _required("site", Words),
    _required("recipient", Words),
    _required("thread", Words, index=True),
    _required("message", Json),
    _required("created_at", Moment),
    _required("attempts", Integer, default=0),
    _required("next_attempt_at", Moment),
    Column("daemon", Words),  # the daemon that is sending it now
    Column("error", Words),
    Column("sent_at", Moment),
    _partial("undelivered", "site", where="sent_at IS NULL"),
)

daemons = Table(
    "daemons",
    metadata,
    Column("name", Words, primary_key=True),
    _required("site", Words),
    _required("host", Words),
    _required("pid", Integer),
    _required("seen_at", Moment),
    _required("stopped", Boolean, default=False),
)

# What a daemon has told of the data under a root that no entry covers.
roots = Table(
    "roots",
    metadata,
    Column("site", Words, primary_key=True),
    Column("path", Words, primary_key=True),
    _required("told", Json),
    _required("told_at", Moment),
)

# Questions to the gate that reached a server of another site.
gate_requests = Table(
    "gate_requests",
    metadata,
    Column("id", Text, primary_key=True),
    _required("site", Words),
    _required("question", Json),
    _required("expires_at", Moment),
    _required("taken", Boolean, default=False),
    Column("reply", Json),
)

# Signing out adds a row. Signing in needs none, so a dashboard that cannot write still lets people in.
ended_sessions = Table(
    "ended_sessions", metadata, Column("id", Text, primary_key=True), _required("expires_at", Moment)
)

dataset_status = table(
    "dataset_status", *(column(name, Words) for name in ("dataset", "site", "status", "unverified", "cause"))
)
dataset_coverage = table(
    "dataset_coverage",
    column("dataset", Words),
    column("site", Words),
    *(column(name, BigInteger) for name in ("files", "bytes", "unguarded_files", "unguarded_bytes")),
    column("oldest_read_at", Moment),
)
