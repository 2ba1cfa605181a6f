"""A folder of data, a registry and a database, with the ways in which a user works on them."""

import json
import os
import subprocess
import sys
import threading
from functools import cached_property

import httpx
import psutil
import sqlalchemy as sa

import auditor
from auditor.history.database.database import Database
from tests.support.commands import run_here
from tests.support.forked import Forked
from tests.support.needs import eventually

COMMAND = [sys.executable, "-m", "auditor"]


def codes(run, *severities):
    return sorted({str(each.code) for each in run.findings if each.severity in (severities or ("error", "blocked"))})


def warnings(run):
    return codes(run, "warning")


def found(run):
    return {split.name: split.found for split in run.splits}


def levels(run):
    """How many files are at each level that has any."""
    return {level: tally["files"] for level, tally in run.coverage.items() if tally["files"]}


def files_read(run):
    return sum(run.coverage[level]["files"] for level in ("decoded", "parsed", "digested"))


def only(run, code):
    matching = [each for each in run.findings if each.code == code]
    assert len(matching) == 1, run.findings
    return matching[0]


def files(run, code):
    return sorted(each.file for each in run.findings if each.code == code)


class Lab:
    starts_warm = False  # commands run in this process, and daemons are forked

    def __init__(self, folder, location):
        self.folder, self.location, self.registry = folder, location, folder / "registry.yaml"
        self.data, self.database, self._daemons = folder / "data", Database(location), []
        self.data.mkdir(exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for daemon in self._daemons:
            daemon.kill()
        self.database.close()

    def register(self, **entry):
        """As the dataset `toy`."""
        self.register_all({"toy": entry})

    def register_all(self, datasets, **defaults):
        self.registry.write_text(
            json.dumps({"defaults": {"path": "data"} | defaults, "datasets": datasets}, ensure_ascii=False)
        )

    def check(self, depth="pipeline", **entry):
        """A first look: nothing is stored."""
        self.register(**entry)
        return auditor.audit("toy", registry=self.registry, depth=depth)

    def audit(self, depth="scan", name="toy", changed=False):
        return auditor.audit(name, registry=self.registry, depth=depth, db=self.location, changed=changed)

    def gate(self, **options):
        return auditor.gate("toy", registry=self.registry, db=self.location, **options)

    def environment(self, **settings):
        own = {"DB": self.location, "REGISTRY": self.registry} | settings
        return os.environ | {f"AUDITOR_{name}": str(value) for name, value in own.items()}

    def run(self, *arguments, code=0, prefix=(), text=True, **settings):
        arguments, environment = list(map(str, arguments)), self.environment(**settings)
        if prefix or arguments[0] == "serve" or not self.starts_warm:
            command = [*prefix, *COMMAND, *arguments]
            done = subprocess.run(command, env=environment, capture_output=True, text=text, timeout=240, check=False)
        else:
            done = run_here(arguments, environment, text)
        assert done.returncode == code or code is None, (done.stdout, done.stderr)
        assert "Traceback" not in str(done.stderr)
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def at_once(self, count, *arguments, **settings):
        """The JSON of so many processes that run one command side by side."""
        started = [Forked([*arguments, "--json"], self.environment(**settings)) for _ in range(count)]
        outputs = [each.communicate() for each in started]
        assert [each.wait() for each in started] == [0] * count, outputs
        return [json.loads(stdout) for stdout, _ in outputs]

    def sql(self, query, **values):
        with (
            self.database.read()
            if query.lstrip().upper().startswith(("SELECT", "WITH"))
            else self.database.write() as connection
        ):
            result = connection.execute(sa.text(query), values)
            return [tuple(row) for row in result] if result.returns_rows else None

    def status(self, name="toy"):
        return next(
            (row[0] for row in self.sql("SELECT status FROM dataset_status WHERE dataset = :name", name=name)), None
        )

    def finished(self, name="toy", **equal):
        """The ids of finished runs."""
        conditions = "".join(f" AND r.{column} = :{column}" for column in equal)
        query = (
            "SELECT r.id FROM runs r JOIN copies c ON c.id = r.copy_id WHERE c.dataset = :name AND state = "
            f"'done'{conditions}"
        )
        return [row[0] for row in self.sql(query, name=name, **equal)]

    def more_runs(self, count, name="toy", **equal):
        target = len(self.finished(name, **equal)) + count
        eventually(lambda: len(self.finished(name, **equal)) >= target)

    def serve(self, *arguments, wait=True, **settings):
        arguments = ["serve", "--listen", "127.0.0.1:0", *arguments]
        environment = self.environment(**{"SITE": "local", "OPEN_READS": "true"} | settings)
        if self.starts_warm:
            daemon = Daemon(Forked(arguments, environment))
        else:
            daemon = Daemon(
                subprocess.Popen([*COMMAND, *arguments], env=environment, stderr=subprocess.PIPE, text=True)
            )
        self._daemons.append(daemon)
        if wait:
            eventually(lambda: daemon.url or daemon.process.poll() is not None)
            assert daemon.url, daemon.log
        return daemon


class Daemon:
    def __init__(self, process):
        self.process = process
        self.log, self.url = "", None
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stderr as lines:
            for line in lines:
                self.log += line
                if "The dashboard is at " in line:
                    self.url = line.split("The dashboard is at ")[1].split('"')[0].strip()

    @cached_property
    def client(self):
        """Of a visitor who brings no token."""
        return httpx.Client(base_url=self.url, timeout=60)

    def get(self, path):
        return httpx.get(self.url + path, timeout=60)

    def workers(self):
        return [child for child in psutil.Process(self.process.pid).children(recursive=True) if is_running(child)]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._reader.join()


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
