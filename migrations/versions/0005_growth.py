"""Gives each failure its cause, and remembers what was told of the data under roots."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

STATUS_VIEW = """
    SELECT dataset, site,
           CASE WHEN paused_until > {now} THEN 'paused'
                WHEN status = 'failed' THEN status
                WHEN overdue_at < {now} THEN 'overdue'
                ELSE COALESCE(status, 'never_audited') END AS status,
           depth, finished_at, run_id, last_verdict, path, fingerprint,
           CASE WHEN status = 'failed' THEN NULL
                WHEN why_unknown IS NOT NULL THEN why_unknown
                WHEN entry_has_changed
                THEN 'The entry has changed, or a waiver has ended, since the files were last read.'
           END AS unverified,
           CASE WHEN status = 'failed' THEN (SELECT r.cause FROM runs r WHERE r.id = copies.run_id) END AS cause
    FROM copies WHERE NOT retired"""
# These are the runs that `accept` refuses.
CAUSES = """
    UPDATE runs SET cause = CASE
        WHEN obstacle IS NOT NULL
          OR id IN (SELECT run_id FROM findings WHERE message LIKE '%as with silent corruption%')
        THEN 'damaged' ELSE 'changed' END
    WHERE status = 'failed'"""


def _execute(statement: str, **values: Any) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def _cause_of(run_id: int) -> str:
    return _execute("SELECT cause FROM runs WHERE id = :id", id=run_id).scalar() or "damaged"


def _convert_open_failures() -> None:
    """What was told counts as told with its cause, so that the upgrade is no news."""
    for copy_id, stored in _execute("SELECT id, problems FROM copies WHERE status = 'failed'").all():
        problems = [
            each | {"cause": _cause_of(each["run_id"]) if each["status"] == "failed" else None}
            for each in json.loads(stored)
        ]
        _execute("UPDATE copies SET problems = :problems WHERE id = :id", problems=json.dumps(problems), id=copy_id)
        cause = "damaged" if any(each["cause"] == "damaged" for each in problems) else "changed"
        query = "SELECT id, extents FROM incidents WHERE copy_id = :id AND kind = 'failure' AND resolved_at IS NULL"
        for incident_id, extents in _execute(query, id=copy_id).all():
            both = {name: each and each | {"cause": cause} for name, each in json.loads(extents).items()}
            _execute("UPDATE incidents SET extents = :both WHERE id = :id", both=json.dumps(both), id=incident_id)


def upgrade() -> None:
    op.create_table(
        "roots",
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("told", sa.Text(), nullable=False),
        sa.Column("told_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("site", "path", name="pk_roots"),
    )
    op.execute("ALTER TABLE runs RENAME COLUMN cause TO started_by")
    op.add_column("runs", sa.Column("cause", sa.Text()))
    op.add_column("copies", sa.Column("real_folder", sa.Text()))
    op.add_column("copies", sa.Column("waiting_since", sa.DateTime(timezone=True)))
    _execute(CAUSES)
    _convert_open_failures()
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    now = "strftime('%Y-%m-%d %H:%M:%f', 'now')" if is_sqlite else "CURRENT_TIMESTAMP"
    if is_sqlite:
        op.execute("DROP VIEW dataset_status")
    # Replacing it keeps what PostgreSQL's users have granted on it, and built on it.
    create = "CREATE" if is_sqlite else "CREATE OR REPLACE"
    op.execute(sa.text(f"{create} VIEW dataset_status AS {STATUS_VIEW.format(now=now)}".replace(":", r"\:")))
