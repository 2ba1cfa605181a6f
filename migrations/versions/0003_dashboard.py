"""Sessions that were signed out, what is not guarded, and the indexes that pages need."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "ended_sessions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_ended_sessions"),
    )
    op.add_column("holdings", sa.Column("ignored_bytes", sa.BigInteger()))
    op.add_column("holdings", sa.Column("keeps_baseline", sa.Boolean()))
    of_some_splits = sa.text("partial")
    op.create_index(
        "partial_runs", "runs", ["copy_id", "depth"], sqlite_where=of_some_splits, postgresql_where=of_some_splits
    )
    op.create_index("ix_outbox_thread", "outbox", ["thread"])
