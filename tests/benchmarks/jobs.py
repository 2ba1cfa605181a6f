"""What training jobs use: the gate's route, the audit of a loader, and the list of bad records."""

import json
import logging
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tests.benchmarks.measure import Figure, audit, best, quickest, run_command
from tests.support.client import CLIENT, auditor_gate
from tests.support.jobs import job_python
from tests.support.lab import COMMAND, Lab
from tests.support.writers import picture, write

FEEDS = Path(__file__).with_name("job_feeds.py")
CALLERS = 100


def _ask(url, targets):
    with ThreadPoolExecutor(len(targets)) as ranks:
        assert all(ranks.map(lambda each: auditor_gate.gate(each, server=url), targets))


def callers(_):
    logging.disable(logging.WARNING)
    for files in (CALLERS, 200_000):
        with tempfile.TemporaryDirectory() as folder, Lab(Path(folder), f"{folder}/audits.db") as lab:
            paths = [write(lab.data / f"{number % 100}/{number}.bin", str(number)) for number in range(files)]
            lab.register(format="files", schedule={"stat": "never", "pipeline": "never"})
            lab.run("audit", "toy", "--depth", "scan")
            daemon = lab.serve()
            asking = [partial(_ask, daemon.url, each) for each in (["toy"], ["toy"] * CALLERS, paths[:CALLERS])]
            one, by_name, by_path = quickest(3, *asking)
            before = daemon.log.count("go: toy.")
            asking[1]()
            client = [sys.executable, CLIENT / "auditor_gate.py", "toy", "--server", daemon.url]
            local = [*COMMAND, "gate", "toy", "--registry", lab.registry, "--db", lab.location]
            listings, (remote, direct) = daemon.log.count("go: toy.") - before, best(3, client, local)
        yield Figure(f"{files} files: {CALLERS} callers over one ({one:.2f} s)", by_name / one, "x")
        yield Figure(f"{files} files: their listings", listings, "", most=2)
        yield Figure(f"{files} files: {CALLERS} callers with a path each, over one", by_path / one, "x")
        yield Figure(f"{files} files: the client ({remote:.2f} s) over `auditor gate`", remote / direct, "x")


def loaders(root):
    folder, python, rng = root / "loaders", job_python("loaders"), random.Random(0)
    for number in range(200):
        write(folder / f"data/{number}.jpg", picture("JPEG", (500, 375), rng=rng))
    write(folder / "entry.json", json.dumps({"path": "data", "python": python}))
    for name, records, most in (
        ("photos", 8000, 1.2),
        ("tensors", 3_000_000, 1.2),
        ("token_batches", 200_000, 1.2),
        ("tokens", 800_000, 1.2),
        ("grain_batches", 40_000, 1.2),
        ("numbers", 1_000_000, None),
    ):
        entry = {"factory": f"{FEEDS}:{name}", "args": {"records": records}, "splits": {"train": records}}
        ours = audit(folder, "pipeline", batched=name == "grain_batches", **entry)
        audited, alone = best(2, ours, [python, FEEDS, name, folder / "data", str(records)])
        yield Figure(f"{name}: an audit over iterating alone ({alone:.1f} s)", audited / alone, "x", most=most)


def bad_records(root):
    folder, rows = root / "bad-records", 2_000_000
    for name, labels in (("sound", (0, 1)), ("bad", (0, 7))):
        write(
            folder / name / "data/train.csv", "id,label\n" + "".join(f"{at},{labels[at % 2]}\n" for at in range(rows))
        )
        write(
            folder / name / "entry.json", json.dumps({"path": "data", "features": {"label": {"type": "int", "max": 1}}})
        )
    with tempfile.TemporaryDirectory() as scratch:
        database = Path(scratch, "audits.db")
        sound = partial(run_command, audit(folder / "sound", "pipeline"))
        bad = partial(run_command, audit(folder / "bad", "pipeline", "--db", database), 1)
        times = quickest(2, sound, bad, partial(run_command, [*COMMAND, "show", "toy", "--records", "--db", database]))
        yield Figure("a million bad labels: the audit over that of sound ones", times[1] / times[0], "x", most=2)
        yield Figure("listing them", times[2], "s")
        yield Figure("the database after two audits", database.stat().st_size / 1e6, "MB")
