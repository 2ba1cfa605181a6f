"""Reading only what is due, on both databases."""

import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import psycopg

from auditor.app.daemon import runner
from auditor.core import text
from tests.benchmarks import workloads
from tests.benchmarks.measure import MB, Figure, audit, best, quickest, run_command
from tests.support import postgres
from tests.support.calendar import calendar_of
from tests.support.damage import cut
from tests.support.lab import Lab
from tests.support.writers import NOISE, framed, write

_TURNS = 7
_DAY = 86400


@contextmanager
def _databases():
    """For each kind, a function that makes a new one."""
    with tempfile.TemporaryDirectory() as scratch, postgres.Server() as server:
        yield {"SQLite": lambda: f"{tempfile.mkdtemp(dir=scratch)}/a.db", "PostgreSQL": server.new_database}


def _after_a_mend(folder, depth, database):
    """The best times of the re-check and of a `stat`."""
    shard, turns = sorted((folder / "data").iterdir())[0], []
    content, stat = shard.read_bytes(), audit(folder, "stat", "--db", database)
    run_command(changed := audit(folder, depth, "--db", database, "--changed"))
    for _ in range(_TURNS):
        try:
            cut(shard, 50)
            run_command(changed, code=1)
        finally:
            shard.write_bytes(content)
        turns.append(best(1, changed, stat))
    return map(min, zip(*turns, strict=True))


def changed(root):
    many, one = (workloads.tfrecord(root, "tiny", 10 * count, count) for count in (10_000, 1))
    with _databases() as kinds:
        for kind, new in kinds.items():
            for depth in ("scan", "pipeline"):
                alone = new()
                deep, listed = best(_TURNS, *(audit(one, each, "--db", alone) for each in (depth, "stat")))
                recheck, stat = _after_a_mend(many, depth, new())
                shard = max(0, deep - listed)
                what = f"{kind}, {depth}: {recheck:.2f} s, less the shard's {shard:.2f}, over `stat`"
                yield Figure(what, (recheck - shard) / stat, "x", most=1.5)


def _ninety_days(lab, outage):
    """For each day on which a daemon ran: the share of the bytes that it read, and the longest wait that it ended."""
    sizes = {
        (name := f"train-{at:04d}.tfrecord"): write(
            lab.data / name, framed([NOISE.randbytes(NOISE.randint(500, 1500))])
        )
        .stat()
        .st_size
        for at in range(1024)
    }
    lab.register(cycle="30d", schedule={"scan": "0 2 * * *"})
    days, read_at = {}, {}
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        for day in range(91):
            calendar.turn_to(2)
            if day not in outage:
                names = calendar.start_a_daemon()
                assert lab.status() == "passed"
                wait = (text.now() - min(read_at.values(), default=text.now())).total_seconds() / _DAY
                days[day] = sum(map(sizes.get, names)) / sum(sizes.values()), wait
                read_at |= dict.fromkeys(names, text.now())
    assert days.pop(0)[0] == 1
    return days


def cycle(root):
    with _databases() as kinds:
        for kind, new in kinds.items():
            for outage in (range(0), range(40, 47)):
                with tempfile.TemporaryDirectory() as scratch, Lab(Path(scratch), new()) as lab:
                    days = _ninety_days(lab, outage)
                name = f"{kind}, {'a week' if outage else 'no day'} lost"
                yield Figure(
                    f"{name}: the busiest day over the even share",
                    30 * max(share for share, _ in days.values()),
                    "x",
                    most=1.5,
                )
                if outage:
                    last_late = max(day for day, (_, wait) in days.items() if round(wait) > 30)
                    yield Figure(f"{name}: runs until no file is late", last_late - outage[-1], "", most=14)
                else:
                    yield Figure(
                        f"{name}: the longest wait of a file", max(wait for _, wait in days.values()), "d", most=30
                    )


def _size(lab):
    if not lab.database.file:
        return lab.sql("SELECT pg_database_size(current_database())")[0][0]
    lab.database.close()  # which folds the log into the file
    return sum(path.stat().st_size for path in lab.database.file.parent.iterdir())


def _vacuum_checkpoints(lab):
    """Autovacuum would, in the day between two runs. Here the next follows within a second."""
    if not lab.database.file:
        with psycopg.connect(lab.location, autocommit=True) as connection:
            connection.execute("VACUUM checkpoints")


@patch.object(runner, "_RENEW_SECONDS", 0.1)  # so that these short runs write checkpoints, as real ones do
def _growth_in_1000_days(lab, entry):
    with calendar_of(lab) as calendar:
        lab.register(**entry)
        calendar.start_a_daemon()
        before = _size(lab)
        for _ in range(1000):
            calendar.turn_to(2)
            calendar.start_a_daemon()
            _vacuum_checkpoints(lab)
        assert len(lab.finished(status="passed")) == 1000
        return _size(lab) - before


def growth(root):
    entry = {"path": str(workloads.tfrecord(root, "tiny", 10_240, 1024) / "data"), "schedule": {"scan": "0 2 * * *"}}
    with _databases() as kinds:
        for kind, new in kinds.items():
            for how, keys in (("full runs", {}), ("runs of a cycle", {"cycle": "30d"})):
                with tempfile.TemporaryDirectory() as scratch, Lab(Path(scratch), new()) as lab:
                    added = _growth_in_1000_days(lab, entry | keys)
                yield Figure(f"{kind}: 1,024 unchanged shards, 1,000 {how}", added / MB, "MB", most=5)


def appends(_):
    rows = [f"img_{at}.jpg,{at % 7},{at / 977:.6f}\n" for at in range(1_000_000)]
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder), f"{folder}/audits.db") as lab:
        write(lab.data / "train.tfrecord", framed([b"a"]))
        lab.register(changes="append", format="tfrecord")

        def append():
            rows.insert(0, f"new_{len(rows)}.jpg,0,0.5\n")
            write(lab.data / "meta/labels.csv", "file,label,score\n" + "".join(rows))
            assert lab.audit(changed=True).status == "passed"

        append()
        yield Figure("rows of a CSV file that was written again, a second", len(rows) / quickest(2, append)[0], "")
