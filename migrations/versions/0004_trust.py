"""Row hashes for `append`, why a dataset is unverified, and fingerprints that cover supporting files."""

import json
import os
import unicodedata
import zlib
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from alembic import op
from blake3 import blake3

revision = "0004"
down_revision = "0003"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DATASET_STATUS = """
    {create} VIEW dataset_status AS
    SELECT dataset, site,
           CASE WHEN paused_until > {now} THEN 'paused'
                WHEN status = 'failed' THEN status
                WHEN overdue_at < {now} THEN 'overdue'
                ELSE COALESCE(status, 'never_audited') END AS status,
           depth, finished_at, run_id, last_verdict, path, fingerprint,
           CASE WHEN status = 'failed' THEN NULL
                WHEN h.unverified IS NOT NULL THEN h.unverified
                WHEN h.entry_has_changed
                THEN 'The entry has changed, or a waiver has ended, since the files were last read.' END AS unverified
    FROM copies c LEFT JOIN holdings h ON h.copy_id = c.id WHERE NOT retired"""
NEVER_READ = """
    UPDATE holdings SET unverified = 'No run of all splits at scan depth or deeper is stored.'
    WHERE copy_id NOT IN (SELECT copy_id FROM depths WHERE depth <> 'stat' AND run_id IS NOT NULL)"""
# What copies are compared by. Runs keep their fingerprints, which experiments have logged.
RUNS_BEHIND = {
    "copies": """
        SELECT c.id, max(r.id) FROM copies c JOIN runs r ON r.copy_id = c.id AND r.fingerprint = c.fingerprint
        GROUP BY c.id""",
    "baselines": "SELECT id, run_id FROM baselines WHERE id IN (SELECT baseline_id FROM copies)",
}


def _combined(named: Iterable[tuple[str, str]]) -> str:
    lines = (f"{name}\0{value}\0".encode("utf-8", "surrogateescape") for name, value in sorted(named))
    return blake3(b"".join(lines)).hexdigest()


def _rows(query: str, **values: Any) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query), values))


def _blob(digest: str) -> Any:
    return json.loads(zlib.decompress(_rows("SELECT data FROM blobs WHERE digest = :digest", digest=digest)[0][0]))


def _fingerprint(run_id: int, snapshot: str | None) -> str | None:
    """None where it stays as it is. Format version 1 did not read supporting files."""
    whole = _blob(snapshot) if snapshot else {}
    buckets = (*whole.get("supporting", ()), *whole.get("strays", ()))
    digests = {row[0]: row[3] for bucket in buckets for row in _blob(bucket) if row[3]}
    splits = _rows("SELECT name, fingerprint FROM splits WHERE run_id = :run_id AND shards > 0", run_id=run_id)
    if not (digests and splits and all(fingerprint for _, fingerprint in splits)):
        return None
    shared = os.path.commonprefix(list(digests)).rfind("/") + 1
    others = _combined((unicodedata.normalize("NFC", name[shared:]), digest) for name, digest in digests.items())
    return _combined([("", others), *map(tuple, splits)])


def _convert_fingerprints() -> None:
    for table, query in RUNS_BEHIND.items():
        for own_id, run_id in _rows(query):
            source = ("baselines", own_id) if table == "baselines" else ("runs", run_id)
            snapshot = _rows(f"SELECT snapshot FROM {source[0]} WHERE id = :id", id=source[1])[0][0]
            if fingerprint := _fingerprint(run_id, snapshot):
                update = sa.text(f"UPDATE {table} SET fingerprint = :fingerprint WHERE id = :id")
                op.get_bind().execute(update, {"fingerprint": fingerprint, "id": own_id})


def upgrade() -> None:
    op.create_table(
        "row_hashes",
        sa.Column("copy_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["copy_id"], ["copies.id"], name="fk_row_hashes_copy_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("copy_id", "key", name="pk_row_hashes"),
    )
    op.add_column("holdings", sa.Column("unverified", sa.Text()))
    op.add_column("holdings", sa.Column("entry_has_changed", sa.Boolean()))
    op.execute(NEVER_READ)
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    now = "strftime('%Y-%m-%d %H:%M:%f', 'now')" if is_sqlite else "CURRENT_TIMESTAMP"
    if is_sqlite:
        op.execute("DROP VIEW dataset_status")
    # Replacing it keeps what PostgreSQL's users have granted on it, and built on it.
    create = "CREATE" if is_sqlite else "CREATE OR REPLACE"
    op.execute(sa.text(DATASET_STATUS.format(create=create, now=now).replace(":", r"\:")))
    _convert_fingerprints()
