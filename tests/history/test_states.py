"""`diff` between any two stored states."""

from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from auditor.history.database import tables, upkeep
from tests.support.growing import TFRecords
from tests.support.writers import write


@pytest.fixture
def states(any_lab):
    """The runs of the first days of March, April and May, each with one more shard."""
    dataset, runs = TFRecords(any_lab.data / "set"), []
    any_lab.register(path="data/set", changes="append")
    for month in (3, 4, 5):
        for day in (1, 2):
            run, at = any_lab.audit(), datetime(2026, month, day, 12, tzinfo=UTC)
            with any_lab.database.write() as connection:
                connection.execute(sa.update(tables.runs).filter_by(id=run.id).values(finished_at=at))
            runs += [run] * (day == 1)
        dataset.grow()
    return runs


def sizes(lab, *options):
    (split,) = lab.json("diff", "toy", *options)["splits"]
    return split["before"], split["after"]


def test_states_are_named_by_run_fingerprint_or_date(any_lab, states):
    march, april, _ = states
    for start in (march.id, march.fingerprint, march.fingerprint[:12].upper(), "2026-03-01", "2026-04-01T11:00"):
        assert sizes(any_lab, "--from", start) == (60, 100)
    assert sizes(any_lab, "--from", "2026-04-01", "--to", "2026-04-01") == (60, 80)
    assert sizes(any_lab, "--to", april.id) == (100, 80)
    said = any_lab.run("diff", "toy", "--from", march.fingerprint, "--to", april.id).stdout
    assert "added    train-0003.tfrecord" in said
    assert "0004" not in said


def test_what_names_no_state_is_refused(any_lab, states):
    listing, other = any_lab.audit("stat"), any_lab.json("audit", any_lab.data / "set", "--depth", "scan")["runs"][0]
    for start, words in {
        "March": "is no run id",
        "2026-04-01+06:00": "is no run id",
        "2026-02-01": f"The first is run {states[0].id}",
        "f" * 64: "no stored run",
        "999": "no run 999",
        listing.id: "did not read all",
        other["id"]: "not of `toy`",
    }.items():
        assert words in any_lab.run("diff", "toy", "--from", start, code=2).stderr


def test_pruning_keeps_every_state_that_a_job_may_have_logged(any_lab, states):
    for number in range(3):  # which the baseline follows in place
        write(any_lab.data / "set/notes.txt", "a line\n" * (number + 1))
        states.append(any_lab.audit())
    assert upkeep.prune(any_lab.database, 0) == 3
    assert [sizes(any_lab, "--from", each.fingerprint)[0] for each in states] == [60, 80, 100, 120, 120, 120]
    assert sizes(any_lab, "--from", "2026-04-20") == (80, 120)
