import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from auditor.app.config.targets import bare
from auditor.core.scratch import sweep
from auditor.core.vocabulary import Depth
from auditor.run.audit import Audit
from auditor.run.engine.executor import TaskFailed, Watch
from auditor.run.engine.pool import Pool
from auditor.run.engine.process import Worker
from auditor.storage.local import LocalFile
from tests.support.damage import hanging
from tests.support.executors import InProcess
from tests.support.lab import COMMAND, codes, files, found, is_running, only
from tests.support.needs import eventually
from tests.support.writers import example, framed, shards, write


@pytest.fixture
def timeouts(monkeypatch):
    """One entry for each worker that had to be killed."""
    killed, discard = [], Pool._discard
    monkeypatch.setattr(Pool, "_discard", lambda *arguments: killed.append(discard(*arguments)))
    return killed


@pytest.mark.parametrize(("depth", "hung"), [("scan", 3), ("pipeline", 0), ("pipeline", 3)])
def test_a_read_that_hangs_costs_one_shard_and_one_timeout(lab, data, timeouts, depth, hung):
    paths = shards(data, [example(number=index) for index in range(10, 50)])
    with hanging(paths[hung]):
        run = lab.check(depth, format="tfrecord", splits={"train": {"size": 40, "files": "train-*"}}, timeout="2s")
    assert run.status == "inconclusive"
    assert codes(run) == ["timeout"]
    assert files(run, "timeout") == [paths[hung].name]
    assert found(run) == {"train": 30}
    assert len(timeouts) == 1


@dataclass
class Exit:
    kind: str = "light"

    def run(self, channel):
        print("last words", flush=True)
        signal.raise_signal(signal.SIGSEGV)


@dataclass
class Sleep:
    seconds: float
    kind: str = "light"

    def run(self, channel):
        time.sleep(self.seconds)
        return "woke"


@dataclass
class Meet:
    """Says that it has begun, and ends when it is told to."""

    begun: Path
    may_end: Path
    kind: str = "light"

    def run(self, channel):
        self.begun.touch()
        return eventually(self.may_end.exists)


def test_a_crash_fails_one_task_and_no_other(tmp_path):
    task = Meet(tmp_path / "begun", tmp_path / "may end")
    with closing(Pool(2)) as pool, ThreadPoolExecutor() as threads:
        other = threads.submit(pool.run, task, Watch("a", 120))
        eventually(task.begun.exists)
        with pytest.raises(TaskFailed) as raised:
            pool.run(Exit(), Watch("a", 60))
        task.may_end.touch()
        assert "signal 11" in raised.value.why
        assert "last words" in raised.value.why
        assert other.result() is True
        assert pool.run(Sleep(0), Watch("a", 60)) == "woke"


def test_readers_that_cannot_be_killed_do_not_pile_up(monkeypatch):
    survivors, kill = [], Worker.kill
    with closing(Pool(1)) as pool:
        with monkeypatch.context() as patch:  # no test can put a process into uninterruptible sleep
            patch.setattr(
                Worker, "kill", lambda worker: survivors.append(worker) if worker in pool._busy else kill(worker)
            )
            patch.setattr(Worker, "release", lambda worker: None)
            for _ in range(7):
                with pytest.raises(TaskFailed):
                    pool.run(Sleep(60), Watch("dead mount", 0.1))
        assert len(survivors) == 4
        assert pool.run(Sleep(0), Watch("other path", 60)) == "woke"
        for worker in survivors:
            worker.kill()
            worker.wait(5)
            worker.release()
        assert pool.run(Sleep(0), Watch("dead mount", 60)) == "woke"


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_process_is_left_behind_even_in_a_hanging_read(lab, data, number, code):
    paths = shards(data)
    lab.register(format="tfrecord", splits={"train": {"files": "train-*"}})
    with (
        hanging(paths[0]) as reached,
        subprocess.Popen(
            # A shell's background job ignores SIGINT, and so would all that it starts.
            ["env", "--default-signal=INT", *COMMAND, "audit", "toy"],
            env=lab.environment(WORKERS=2),
            stderr=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        eventually(reached)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        assert process.wait(20) == code
        assert "Traceback" not in process.stderr.read()
        assert workers
        eventually(lambda: not any(map(is_running, workers)), 20)


def test_a_file_that_changes_during_a_read_is_no_alarm(data):
    path = write(data / "train.tfrecord", framed([bytes(400_000)] * 3)[:-9])

    def append():
        with path.open("ab") as file:
            file.write(b"x")

    run = Audit(bare(str(data)), Depth.SCAN, InProcess(append)).run().run
    assert run.status == "inconclusive"
    assert codes(run) == ["changed_while_reading"]


def test_damage_is_read_again_past_the_cache_and_a_misread_is_an_oddity(data, monkeypatch):
    shards(data, count=1)
    executor, read_at = InProcess(), LocalFile.read_at

    def flaky(file, offset, into):
        count = read_at(file, offset, into)
        if len(executor.reads) == 1 and count > 2000:
            into[1500] ^= 1
        return count

    monkeypatch.setattr(LocalFile, "read_at", flaky)
    run = Audit(bare(str(data)), Depth.SCAN, executor).run().run
    assert run.status == "passed"
    assert found(run) == {"train": 40}
    assert "second read" in only(run, "oddity").message
    assert [task.options.uncached for task in executor.reads] == [False, True, True]


def test_tiny_shards_share_tasks_and_sound_ones_are_read_once(data):
    shards(data, [b"%d" % n for n in range(1000)], count=1000)
    executor = InProcess()
    assert found(Audit(bare(str(data)), Depth.SCAN, executor).run().run) == {"train": 1000}
    assert len(executor.reads) == 4
    assert sum(len(task.shards) for task in executor.reads) == 1000


def test_a_killed_audits_hashes_are_swept_and_a_live_ones_are_not(lab, data, monkeypatch):
    paths = shards(data, count=20)
    lab.register(format="tfrecord", duplicates={})
    (scratch := lab.folder / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    command, environment = [*COMMAND, "audit", "toy", "--depth", "scan"], lab.environment() | {"TMPDIR": str(scratch)}
    with hanging(paths[10]) as reached, subprocess.Popen(command, env=environment) as process:
        eventually(reached)
        sweep()
        left = list(scratch.iterdir())
        process.kill()
    assert len(left) == 1
    assert lab.audit().status == "passed"
    assert list(scratch.iterdir()) == []
