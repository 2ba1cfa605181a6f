"""The initial schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)
VIEWS = {
    "dataset_status": """
        SELECT dataset, site,
               CASE WHEN paused_until > {now} THEN 'paused'
                    WHEN status = 'failed' THEN status
                    WHEN overdue_at < {now} THEN 'overdue'
                    ELSE COALESCE(status, 'never_audited') END AS status,
               depth, finished_at, run_id, last_verdict, path, fingerprint
        FROM copies WHERE NOT retired""",
    "split_history": """
        SELECT r.id AS run_id, c.dataset, c.site, s.name AS split, r.depth, s.status, s.expected, s.found,
               r.finished_at, r.started_at, s.complete, s.shards, s.bytes, s.fingerprint
        FROM splits s JOIN runs r ON r.id = s.run_id JOIN copies c ON c.id = r.copy_id""",
    "finding_history": """
        SELECT r.id AS run_id, c.dataset, c.site, f.split, f.code, f.severity, f.file, f.message, r.finished_at,
               f.count
        FROM findings f JOIN runs r ON r.id = f.run_id JOIN copies c ON c.id = r.copy_id""",
    "incident_history": """
        SELECT i.id, c.dataset, i.site, i.summary, i.opened_at, i.acknowledged_at, i.resolved_at, i.kind
        FROM incidents i LEFT JOIN copies c ON c.id = i.copy_id""",
}


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_blobs"),
    )
    op.create_table(
        "copies",
        sa.Column("id", ID, nullable=False),
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("registered", sa.Boolean(), nullable=False),
        sa.Column("watched", sa.Boolean(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("notify", sa.Text(), nullable=False),
        sa.Column("problems", sa.Text(), nullable=False),
        sa.Column("status", sa.Text()),
        sa.Column("last_verdict", sa.Text()),
        sa.Column("depth", sa.Text()),
        sa.Column("finished_at", MOMENT),
        sa.Column("run_id", ID),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("baseline_id", ID),
        sa.Column("overdue_at", MOMENT),
        sa.Column("paused_until", MOMENT),
        sa.Column("pause_reason", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_copies"),
        sqlite_autoincrement=True,
    )
    op.create_index("one_copy_per_site", "copies", ["dataset", "site"], unique=True)
    op.create_table(
        "daemons",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("seen_at", MOMENT, nullable=False),
        sa.Column("stopped", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_daemons"),
    )
    op.create_table(
        "outbox",
        sa.Column("id", ID, nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("recipient", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("next_attempt_at", MOMENT, nullable=False),
        sa.Column("daemon", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.Column("sent_at", MOMENT),
        sa.PrimaryKeyConstraint("id", name="pk_outbox"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "undelivered",
        "outbox",
        ["site"],
        sqlite_where=sa.text("sent_at IS NULL"),
        postgresql_where=sa.text("sent_at IS NULL"),
    )
    op.create_table(
        "blob_parts",
        sa.Column("whole", sa.Text(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["part"], ["blobs.digest"], name="fk_blob_parts_part"),
        sa.ForeignKeyConstraint(["whole"], ["blobs.digest"], name="fk_blob_parts_whole", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("whole", "part", name="pk_blob_parts"),
    )
    op.create_index("ix_blob_parts_part", "blob_parts", ["part"])
    op.create_table(
        "depths",
        sa.Column("copy_id", ID, nullable=False),
        sa.Column("depth", sa.Text(), nullable=False),
        sa.Column("expression", sa.Text()),
        sa.Column("timezone", sa.Text()),
        sa.Column("since", MOMENT),
        sa.Column("slack", sa.Float()),
        sa.Column("last_slot", MOMENT),
        sa.Column("run_id", ID),
        sa.Column("finished_at", MOMENT),
        sa.Column("passed_at", MOMENT),
        sa.ForeignKeyConstraint(["copy_id"], ["copies.id"], name="fk_depths_copy_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("copy_id", "depth", name="pk_depths"),
    )
    op.create_table(
        "incidents",
        sa.Column("id", ID, nullable=False),
        sa.Column("copy_id", ID),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("codes", sa.Text(), nullable=False),
        sa.Column("first_run_id", ID),
        sa.Column("run_id", ID),
        sa.Column("opened_at", MOMENT, nullable=False),
        sa.Column("acknowledged_at", MOMENT),
        sa.Column("acknowledged_by", sa.Text()),
        sa.Column("resolved_at", MOMENT),
        sa.Column("thread", sa.Text()),
        sa.Column("announced_codes", sa.Text()),
        sa.Column("announced_at", MOMENT),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["copy_id"], ["copies.id"], name="fk_incidents_copy_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_incidents"),
        sqlite_autoincrement=True,
    )
    op.create_index("incidents_to_announce", "incidents", ["settled", "site"])
    op.create_index("ix_incidents_copy_id", "incidents", ["copy_id"])
    op.create_index(
        "one_open_incident",
        "incidents",
        ["copy_id", "kind"],
        unique=True,
        sqlite_where=sa.text("resolved_at IS NULL"),
        postgresql_where=sa.text("resolved_at IS NULL"),
    )
    op.create_table(
        "runs",
        sa.Column("id", ID, nullable=False),
        sa.Column("copy_id", ID, nullable=False),
        sa.Column("depth", sa.Text(), nullable=False),
        sa.Column("deep", sa.Boolean(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("slot", MOMENT),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("daemon", sa.Text()),
        sa.Column("lease_until", MOMENT),
        sa.Column("bytes_done", sa.BigInteger()),
        sa.Column("bytes_total", sa.BigInteger()),
        sa.Column("path", sa.Text()),
        sa.Column("format", sa.Text()),
        sa.Column("status", sa.Text()),
        sa.Column("standing", sa.Text()),
        sa.Column("partial", sa.Boolean()),
        sa.Column("started_at", MOMENT),
        sa.Column("finished_at", MOMENT),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("obstacle", sa.Text()),
        sa.Column("terms", sa.Text()),
        sa.Column("snapshot", sa.Text()),
        sa.Column("details", sa.Text()),
        sa.ForeignKeyConstraint(["copy_id"], ["copies.id"], name="fk_runs_copy_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["details"], ["blobs.digest"], name="fk_runs_details"),
        sa.ForeignKeyConstraint(["snapshot"], ["blobs.digest"], name="fk_runs_snapshot"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sqlite_autoincrement=True,
    )
    op.create_index("history_of_copy", "runs", ["copy_id", "finished_at"])
    op.create_index(
        "one_run_per_lane",
        "runs",
        ["copy_id", "deep"],
        unique=True,
        sqlite_where=sa.text("state = 'running'"),
        postgresql_where=sa.text("state = 'running'"),
    )
    op.create_index(
        "queue",
        "runs",
        ["copy_id", "depth"],
        sqlite_where=sa.text("state <> 'done'"),
        postgresql_where=sa.text("state <> 'done'"),
    )
    op.create_index(
        "runs_of_details",
        "runs",
        ["details"],
        sqlite_where=sa.text("details IS NOT NULL"),
        postgresql_where=sa.text("details IS NOT NULL"),
    )
    op.create_index(
        "runs_of_snapshot",
        "runs",
        ["snapshot"],
        sqlite_where=sa.text("snapshot IS NOT NULL"),
        postgresql_where=sa.text("snapshot IS NOT NULL"),
    )
    op.create_index("slot_fires_once", "runs", ["copy_id", "depth", "slot"], unique=True)
    op.create_table(
        "baselines",
        sa.Column("id", ID, nullable=False),
        sa.Column("copy_id", ID, nullable=False),
        sa.Column("run_id", ID, nullable=False),
        sa.Column("snapshot", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("accepted_by", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.ForeignKeyConstraint(["copy_id"], ["copies.id"], name="fk_baselines_copy_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_baselines_run_id"),
        sa.ForeignKeyConstraint(["snapshot"], ["blobs.digest"], name="fk_baselines_snapshot"),
        sa.PrimaryKeyConstraint("id", name="pk_baselines"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_baselines_copy_id", "baselines", ["copy_id"])
    op.create_index("ix_baselines_run_id", "baselines", ["run_id"])
    op.create_index("ix_baselines_snapshot", "baselines", ["snapshot"])
    op.create_table(
        "checkpoints",
        sa.Column("run_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("observation", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_checkpoints_run_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "key", name="pk_checkpoints"),
    )
    op.create_table(
        "findings",
        sa.Column("run_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("split", sa.Text()),
        sa.Column("file", sa.Text()),
        sa.Column("record", sa.BigInteger()),
        sa.Column("offset", sa.BigInteger()),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_findings_run_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "position", name="pk_findings"),
    )
    op.create_table(
        "incident_events",
        sa.Column("id", ID, nullable=False),
        sa.Column("incident_id", ID, nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("run_id", ID),
        sa.ForeignKeyConstraint(
            ["incident_id"], ["incidents.id"], name="fk_incident_events_incident_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_incident_events"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_incident_events_incident_id", "incident_events", ["incident_id"])
    op.create_table(
        "splits",
        sa.Column("run_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("expected", sa.BigInteger()),
        sa.Column("expected_from", sa.Text()),
        sa.Column("expected_is_minimum", sa.Boolean(), nullable=False),
        sa.Column("found", sa.BigInteger()),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.Column("shards", sa.BigInteger(), nullable=False),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        sa.Column("batches", sa.BigInteger()),
        sa.Column("fingerprint", sa.Text()),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_splits_run_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "position", name="pk_splits"),
    )
    now = "strftime('%Y-%m-%d %H:%M:%f', 'now')" if op.get_bind().dialect.name == "sqlite" else "CURRENT_TIMESTAMP"
    for name, query in VIEWS.items():
        op.execute(sa.text(f"CREATE VIEW {name} AS {query.format(now=now)}".replace(":", r"\:")))
