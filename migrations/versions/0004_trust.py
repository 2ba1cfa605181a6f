"""Adds row hashes and reasons for `unverified`, gives each fact its column, and converts the older shapes."""

import json
import os
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op
from blake3 import blake3

revision = "0004"
down_revision = "0003"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
VIEWS = {
    "dataset_status": """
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
               END AS unverified
        FROM copies WHERE NOT retired""",
    "dataset_coverage": """
        SELECT dataset, site, files, bytes, unguarded_files, unguarded_bytes,
               (SELECT max(d.oldest_read_at) FROM depths d WHERE d.copy_id = c.id) AS oldest_read_at
        FROM copies c WHERE NOT retired""",
    "read_history": """
        SELECT r.id AS run_id, c.dataset, c.site, r.depth, r.status, r.finished_at, r.bytes_read, r.oldest_read_at
        FROM runs r JOIN copies c ON c.id = r.copy_id WHERE r.bytes_read IS NOT NULL""",
}
SIZES = ("files", "bytes", "unguarded_files", "unguarded_bytes", "ignored_bytes", "bytes_read")
NEW_COLUMNS: dict[str, dict[str, Any]] = {
    "runs": {"crashes": sa.Integer(), "bytes_read": sa.BigInteger(), "oldest_read_at": sa.DateTime(timezone=True)},
    "copies": dict.fromkeys(SIZES, sa.BigInteger())
    | dict.fromkeys(("keeps_baseline", "retirement_unnotified", "entry_has_changed"), sa.Boolean())
    | {"why_unknown": sa.Text()},
    "depths": {"cycle": sa.Float(), "workload": sa.Text(), "pace": sa.Text()}
    | dict.fromkeys(("cycle_since", "oldest_read_at"), sa.DateTime(timezone=True)),
}
FILLINGS = (
    "UPDATE runs SET crashes = CAST(terms AS INTEGER), terms = NULL WHERE state <> 'done'",
    """UPDATE runs SET (bytes_read, oldest_read_at) =
       (SELECT bytes, oldest_read_at FROM run_reads WHERE run_id = runs.id) WHERE deep""",
    "UPDATE runs SET oldest_read_at = finished_at WHERE deep AND bytes_read IS NULL AND status <> 'inconclusive'",
    """UPDATE copies SET ({0}, keeps_baseline) =
       (SELECT {0}, keeps_baseline FROM holdings WHERE copy_id = copies.id)""".format(", ".join(SIZES)),
    """UPDATE depths SET ({0}) =
       (SELECT {0} FROM depth_reads r WHERE r.copy_id = depths.copy_id AND r.depth = depths.depth)""".format(
        ", ".join(NEW_COLUMNS["depths"])
    ),
    "UPDATE copies SET retirement_unnotified = watched, watched = false WHERE retired",
    """UPDATE copies SET why_unknown = 'No run of all splits at scan depth or deeper is stored.'
       WHERE id NOT IN (SELECT copy_id FROM depths WHERE depth <> 'stat' AND run_id IS NOT NULL)""",
    "ALTER TABLE incidents RENAME COLUMN announced_codes TO extents",
)
# What copies are compared by. Runs keep their fingerprints, which experiments have logged.
RUNS_BEHIND = {
    "copies": """
        SELECT c.id, max(r.id) FROM copies c JOIN runs r ON r.copy_id = c.id AND r.fingerprint = c.fingerprint
        GROUP BY c.id""",
    "baselines": "SELECT id, run_id FROM baselines WHERE id IN (SELECT baseline_id FROM copies)",
}
SNAPSHOTS = {
    "runs": "SELECT snapshot, format, depth, max(id) FROM runs WHERE snapshot IS NOT NULL GROUP BY 1, 2, 3",
    "baselines": """
        SELECT b.snapshot, r.format, r.depth, max(r.id) FROM baselines b JOIN runs r ON r.id = b.run_id
        GROUP BY 1, 2, 3""",
}
STRAYS = """
    SELECT file FROM findings
    WHERE run_id = :id AND code = 'file_unexpected' AND severity = 'warning' AND file IS NOT NULL"""
INCIDENTS = """
    SELECT i.id, i.kind = 'failure' AND i.resolved_at IS NULL, i.codes, i.extents, c.problems
    FROM incidents i LEFT JOIN copies c ON c.id = i.copy_id"""
HUB_REVISION = re.compile(r"snapshots/[0-9a-f]{40}/(.*)", re.S)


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


def _execute(statement: str, **values: Any) -> None:
    op.get_bind().execute(sa.text(statement), values)


def _put_blob(value: Any, parts: Iterable[str] = ()) -> str:
    data = json.dumps(value, separators=(",", ":")).encode()
    digest = blake3(data).hexdigest(16)
    if not _rows("SELECT 1 FROM blobs WHERE digest = :digest", digest=digest):
        _execute("INSERT INTO blobs (digest, data) VALUES (:digest, :data)", digest=digest, data=zlib.compress(data, 3))
        for part in set(parts):
            _execute("INSERT INTO blob_parts (whole, part) VALUES (:whole, :part)", whole=digest, part=part)
    return digest


def _pattern_for(name: str) -> str:
    """For the files of its kind."""
    ending = os.path.splitext(name)[1]
    return f"**/*{ending}" if re.fullmatch(r"\.[A-Za-z]\w*", ending) else re.sub(r"\d+(?=[^/]*$)", "*", name)


def _reach_of_format_1(whole: dict[str, Any], run_id: int) -> dict[str, Any]:
    """It guarded only files of the splits' own kind, and not those that it warned of as being in no split."""
    splits = {
        name: sorted({_pattern_for(row[0]) for bucket in buckets for row in _blob(bucket)})
        for name, (_, _, buckets, _) in whole["splits"].items()
    }
    strays = {re.sub(r"\d+", "*", f"/{name}") for (name,) in _rows(STRAYS, id=run_id)}
    return {"splits": {name: own or ["**"] for name, own in splits.items()}, "guard": [], "ignore": sorted(strays)}


def _of_format_1(old: dict[str, Any], read_as: str | None, depth: str) -> dict[str, Any]:
    """Its counts were those of its run's depth, and its only supporting files were metadata."""
    splits = {}
    for name, (found, classes, buckets, *counts) in old["splits"].items():
        of_the_run = {depth: found} if depth != "stat" and found is not None else {}
        splits[name] = [found, classes, buckets, counts[0] if counts else of_the_run]
    supporting = [_put_blob(sorted(old["metadata"]))] if old["metadata"] else []
    whole = {"splits": splits, "supporting": supporting, "strays": [], "shelf": [[], []]}
    return whole | {"algorithm": "blake3", "format": read_as}


def _converted(whole: dict[str, Any], run_id: int, read_as: str | None, depth: str) -> dict[str, Any]:
    if "metadata" in whole:
        whole = _of_format_1(whole, read_as, depth)
    if not whole.get("reach"):
        whole = whole | {"reach": _reach_of_format_1(whole, run_id)}
    elif any(whole["reach"]["splits"].values()):
        return whole
    return _named_from_the_revision(whole)


def _named_from_the_revision(whole: dict[str, Any]) -> dict[str, Any]:
    """A repository of the hub cache that was read whole is now read in one revision, unless patterns say otherwise.

    The old names go on the shelf, where their digests still hold for an entry with such patterns.
    """
    firsts = (_blob(buckets[0])[0][0] for _, _, buckets, _ in whole["splits"].values() if buckets)
    if whole["format"] == "files" or not any(map(HUB_REVISION.match, firsts)):
        return whole

    def renamed(buckets: Sequence[str]) -> list[str]:
        rows = (row for bucket in buckets for row in _blob(bucket))
        inside = {match[1]: row[1:] for row in rows if (match := HUB_REVISION.match(row[0]))}
        return [_put_blob([[name, *rest] for name, rest in sorted(inside.items())])] if inside else []

    records = [*whole["strays"], *(bucket for split in whole["splits"].values() for bucket in split[2])]
    return whole | {
        "splits": {name: [*split[:2], renamed(split[2]), split[3]] for name, split in whole["splits"].items()},
        "supporting": renamed(whole["supporting"]),
        "strays": renamed(whole["strays"]),
        "shelf": [whole["shelf"][0] + records, whole["shelf"][1] + whole["supporting"]],
    }


def _convert_snapshots() -> None:
    for table, query in SNAPSHOTS.items():
        for digest, read_as, depth, run_id in _rows(query):
            old = _blob(digest)
            if (new := _converted(old, run_id, read_as, depth)) is not old:
                groups = (
                    *(split[2] for split in new["splits"].values()),
                    new["supporting"],
                    new["strays"],
                    *new["shelf"],
                )
                parts = (*(bucket for group in groups for bucket in group), *new.get("sketches", {}).values())
                alike = "depth = :depth" if table == "runs" else "(SELECT depth FROM runs WHERE id = run_id) = :depth"
                update = f"UPDATE {table} SET snapshot = :new WHERE snapshot = :old AND {alike}"
                _execute(update, new=_put_blob(new, parts), old=digest, depth=depth)


def _open_failures(problems: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The files and splits of an incident of format 1, which stored only its codes."""
    files, with_a_file = set[str](), set[str]()
    for problem in (each for each in problems if each["status"] == "failed"):
        query = "SELECT code, file, split FROM findings WHERE run_id = :id AND severity = 'error' AND file IS NOT NULL"
        named = _rows(query, id=problem["run_id"])
        details = _rows("SELECT details FROM runs WHERE id = :id", id=problem["run_id"])
        damaged = _blob(details[0][0]).get("damaged", []) if details and details[0][0] else []
        files |= set(damaged) - {file for _, file, _ in named}
        files |= {file for _, file, split in named if split == problem["split"]}
        with_a_file |= {code for code, _, _ in named}.intersection(problem["codes"])
    splits = {each["split"] for each in problems if each["status"] == "failed" and each["split"] is not None}
    return {
        "codes_of_files": sorted(with_a_file),
        "splits": sorted(splits),
        "files": sorted(files)[:200],
        "count": len(files),
    }


def _convert_incidents() -> None:
    for incident_id, is_open_failure, codes, extents, problems in _rows(INCIDENTS):
        if not isinstance(told := json.loads(extents or "null"), dict):
            more = _open_failures(json.loads(problems)) if is_open_failure else {}
            both = {"told": told and more | {"codes": told}, "found": more | {"codes": json.loads(codes)}}
            _execute("UPDATE incidents SET extents = :both WHERE id = :id", both=json.dumps(both), id=incident_id)


def _give_each_fact_its_column() -> None:
    for table, columns in NEW_COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    for statement in FILLINGS:
        op.execute(statement)
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    now = "strftime('%Y-%m-%d %H:%M:%f', 'now')" if is_sqlite else "CURRENT_TIMESTAMP"
    for name, query in VIEWS.items():
        if is_sqlite:
            op.execute(f"DROP VIEW {name}")
        # Replacing it keeps what PostgreSQL's users have granted on it, and built on it.
        create = "CREATE" if is_sqlite else "CREATE OR REPLACE"
        op.execute(sa.text(f"{create} VIEW {name} AS {query.format(now=now)}".replace(":", r"\:")))
    for table in ("run_reads", "depth_reads", "holdings"):
        op.drop_table(table)


def upgrade() -> None:
    op.create_table(
        "row_hashes",
        sa.Column("copy_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["copy_id"], ["copies.id"], name="fk_row_hashes_copy_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("copy_id", "key", name="pk_row_hashes"),
    )
    _give_each_fact_its_column()
    _convert_fingerprints()
    _convert_snapshots()
    _convert_incidents()
