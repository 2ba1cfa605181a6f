from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa

from auditor.core.run import Outcome, Run, Scope
from auditor.core.snapshot import Reference
from auditor.core.spec import DatasetSpec
from auditor.core.text import now
from auditor.core.vocabulary import Depth, Status
from auditor.history import watching
from auditor.history.database import copies, queue, schedules, tables
from auditor.history.runs import record_run

SPEC = DatasetSpec("toy", "/nowhere", schedule={Depth.SCAN: "every 1h"})


@pytest.fixture
def write(any_lab):
    def transact(work, *arguments):
        with any_lab.database.write() as connection:
            return work(connection, *arguments)

    transact(watching.sync, "local", "/registry", {"toy": SPEC})
    return transact


def available(write):
    return write(queue.available, "local", lambda lease: True)


def commit(write, lease):
    outcome = Outcome(
        Run(None, "toy", "local", "/nowhere", None, lease.depth, Status.PASSED, now(), now()), Scope("/nowhere")
    )
    return write(record_run, SPEC, outcome, Reference(), lease)


def at_once(work):
    with ThreadPoolExecutor(6) as threads:
        return sorted(threads.map(work, range(6)))


def test_a_slot_fires_once_and_is_claimed_once(write):
    slot = now()
    assert at_once(lambda _: write(schedules.fire, "toy", "local", Depth.SCAN, slot)) == [False] * 5 + [True]
    (lease,) = available(write)
    assert at_once(lambda n: write(queue.take, lease, f"daemon {n}")) == [False] * 5 + [True]


def test_one_deep_run_at_a_time_and_stat_in_a_lane_of_its_own(write):
    copy_id = write(copies.at, "toy", "local").id
    for depth in (Depth.SCAN, Depth.SCAN, Depth.PIPELINE, Depth.STAT):
        write(queue.enqueue, copy_id, depth, "schedule")
    deep, shallow = available(write)
    assert deep.depth == "scan"
    assert shallow.depth == "stat"
    assert write(queue.take, deep, "a")
    assert available(write) == [shallow]
    commit(write, deep)
    assert [lease.depth for lease in available(write)] == ["pipeline", "stat"]


def test_a_lapsed_lease_is_taken_over_and_its_old_holder_is_fenced_off(write):
    write(schedules.fire, "toy", "local", Depth.SCAN, now())
    (first,) = available(write)
    write(queue.take, first, "a")
    assert available(write) == []
    write(
        lambda connection: connection.execute(sa.update(tables.runs).values(lease_until=now() - timedelta(seconds=1)))
    )
    (second,) = available(write)
    assert write(queue.take, second, "b")
    assert not write(queue.renew, first, 0, 0, {})
    assert commit(write, first) is None
    assert commit(write, second).id == first.run_id
    assert commit(write, second) is None


def test_a_restart_keeps_a_schedules_rhythm_and_a_removed_dataset_leaves_the_status(write, any_lab):
    assert write(watching.sync, "local", "/registry", {"toy": SPEC}) == write(
        watching.sync, "local", "/registry", {"toy": SPEC}
    )
    assert any_lab.status() == "never_audited"
    write(watching.sync, "local", "/registry", {})
    assert any_lab.status() is None
