"""What history costs, to store and to have."""

import tempfile
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import sqlalchemy as sa

import auditor
from auditor.history.database import tables
from tests.benchmarks import workloads
from tests.benchmarks.measure import Figure, audit, quickest, run_command
from tests.support.lab import COMMAND, Lab
from tests.support.writers import write


def _added_by(folder, runs):
    command = audit(folder, "scan")
    with tempfile.TemporaryDirectory() as scratch:
        sizes = []
        for count in (1, runs):
            for _ in range(count):
                run = auditor.audit(
                    "toy", registry=command[command.index("--registry") + 1], depth="scan", db=f"{scratch}/a.db"
                )
                assert run.status == "passed"
            sizes.append(sum(path.stat().st_size for path in Path(scratch).iterdir()))
        return sizes[1] - sizes[0]


def growth(root):
    yield Figure(
        "200,000 unchanged images, for each of 3 runs",
        _added_by(workloads.image_folder(root, 200_000), 3) / 3000,
        "kB",
        most=20,
    )


def _fill(lab, total):
    """Copies the first run of each dataset into the past."""
    with lab.database.write() as connection:
        runs, splits = (
            connection.execute(sa.select(table).where(column <= 200)).mappings().all()
            for table, column in ((tables.runs, tables.runs.c.id), (tables.splits, tables.splits.c.run_id))
        )
        for turn in range(1, total // 200):
            older = [
                {**row, "id": row["id"] + 200 * turn, "finished_at": row["finished_at"] - timedelta(hours=turn)}
                for row in runs
            ]
            connection.execute(sa.insert(tables.runs), older)
            connection.execute(
                sa.insert(tables.splits), [{**row, "run_id": row["run_id"] + 200 * turn} for row in splits]
            )


@contextmanager
def _with_history(total):
    with tempfile.TemporaryDirectory() as scratch, Lab(Path(scratch), f"{scratch}/a.db") as lab:
        write(lab.data / "train.csv", "a,b\n1,2\n")
        lab.register_all({f"set{index}": {} for index in range(200)})
        lab.run("audit", "--all", "--depth", "scan")
        _fill(lab, total)
        server = lab.serve("--no-audits")
        yield {
            "the overview": lambda: server.get("/").raise_for_status(),
            "`status`": lambda: run_command([*COMMAND, "status", "--db", lab.location]),
            "dataset_status": lambda: lab.sql("SELECT * FROM dataset_status"),
        }


def reading(root):
    with _with_history(10_000) as short, _with_history(1_000_000) as long:
        for name in short:
            few, many = quickest(15, short[name], long[name])
            yield Figure(f"{name}, a million runs ({1000 * many:.0f} ms) over ten thousand", many / few, "x", most=1.5)
