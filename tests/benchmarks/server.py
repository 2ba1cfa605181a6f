"""A year of work and faults on a shared server."""

import logging
import tempfile
from pathlib import Path

from tests.benchmarks.measure import Figure
from tests.support.lab import Lab
from tests.support.server_year import REMOVAL, played, wrong_outcomes


def year(_):
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder), f"{folder}/audits.db") as lab:
        lab.starts_warm = True
        server = played(lab, seed=2027, datasets=30, days=365, events_a_day=3, newcomers=4)
        yield Figure("runs", lab.sql("SELECT count(*) FROM runs")[0][0], "")
    for what, (wrong, every) in wrong_outcomes(server.events).items():
        print(*wrong, sep="\n", end="\n" * bool(wrong))
        yield Figure(f"{what}, of {len(every)}", len(wrong), "", most=0)
    yield Figure("messages about nothing", len(server.unasked), "", most=0)
    yield Figure("new datasets told of once, of 4", list(server.new_data.values()).count(1), "", least=4)
    removals = [each.told[:1] for each in server.events if each.kind == REMOVAL]
    for cause in ("damaged", "changed"):
        yield Figure(f"removed files told as {cause}, of {len(removals)}", removals.count((cause,)), "")
