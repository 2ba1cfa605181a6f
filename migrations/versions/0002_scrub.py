"""Stored results of shards, and what is known of coverage and reading."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)
VIEWS = {
    "dataset_coverage": """
        SELECT c.dataset, c.site, h.files, h.bytes, h.unguarded_files, h.unguarded_bytes,
               (SELECT max(d.oldest_read_at) FROM depth_reads d WHERE d.copy_id = c.id) AS oldest_read_at
        FROM copies c LEFT JOIN holdings h ON h.copy_id = c.id WHERE NOT c.retired""",
    "read_history": """
        SELECT r.id AS run_id, c.dataset, c.site, r.depth, r.status, r.finished_at, s.bytes AS bytes_read,
               s.oldest_read_at
        FROM run_reads s JOIN runs r ON r.id = s.run_id JOIN copies c ON c.id = r.copy_id""",
}
# Every deep run so far read all that it could.
FILLINGS = (
    """INSERT INTO run_reads (run_id, bytes, oldest_read_at)
       SELECT r.id, COALESCE((SELECT sum(s.bytes) FROM splits s WHERE s.run_id = r.id), 0), r.finished_at
       FROM runs r WHERE r.deep AND r.status <> 'inconclusive'""",
    """INSERT INTO depth_reads (copy_id, depth, oldest_read_at)
       SELECT copy_id, depth, passed_at FROM depths WHERE depth <> 'stat'""",
    "INSERT INTO holdings (copy_id, bytes_read) SELECT id, 0 FROM copies",
)


def _create(name: str, owner: str, parent: str, keys: tuple[str, ...], *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column(owner, ID, nullable=False),
        *(sa.Column(key, sa.Text(), nullable=False) for key in keys),
        *columns,
        sa.ForeignKeyConstraint([owner], [f"{parent}.id"], name=f"fk_{name}_{owner}", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint(owner, *keys, name=f"pk_{name}"),
    )


def upgrade() -> None:
    _create(
        "shard_results",
        "copy_id",
        "copies",
        ("depth", "key"),
        sa.Column("read_at", MOMENT, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("terms", "content", "checksum")),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.Column("hashes", sa.LargeBinary()),
    )
    _create(
        "run_reads",
        "run_id",
        "runs",
        (),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        sa.Column("oldest_read_at", MOMENT),
    )
    _create(
        "depth_reads",
        "copy_id",
        "copies",
        ("depth",),
        sa.Column("cycle", sa.Float()),
        sa.Column("cycle_since", MOMENT),
        sa.Column("oldest_read_at", MOMENT),
        sa.Column("workload", sa.Text()),
        sa.Column("pace", sa.Text()),
    )
    _create(
        "holdings",
        "copy_id",
        "copies",
        (),
        *(sa.Column(name, sa.BigInteger()) for name in ("files", "bytes", "unguarded_files", "unguarded_bytes")),
        sa.Column("bytes_read", sa.BigInteger(), nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # A full run updates every row. With room for that in each page, the table stays small between vacuums.
        op.execute("ALTER TABLE shard_results SET (fillfactor = 45)")
    for statement in (*FILLINGS, *(f"CREATE VIEW {name} AS {query}" for name, query in VIEWS.items())):
        op.execute(statement)
