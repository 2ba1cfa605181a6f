"""A command as a process of its own, forked from one that has done its imports. It can be signalled and killed."""

import multiprocessing
import os
import signal
import sys

from auditor.app.cli.main import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        __name__,
        "alembic.command",
        "auditor.app.operations.gate",
        "auditor.app.cli.serve",
        "auditor.app.config.registry",
        "auditor.app.daemon.loops",
        "auditor.app.web.app",
        "auditor.app.web.server",
        "psycopg",
        "sqlalchemy.dialects.postgresql",
        "sqlalchemy.dialects.sqlite",
    ]
)


def _become(arguments, environment, stdout, stderr):
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(stdout.fileno(), 1)
    os.dup2(stderr.fileno(), 2)
    sys.stdout, sys.stderr = os.fdopen(1, "w"), os.fdopen(2, "w", buffering=1)
    sys.argv = ["auditor", *arguments]
    main()


def _pipe():
    """A text file to read, and the end that a child can be handed."""
    ours, theirs = _CONTEXT.Pipe(duplex=False)
    with ours:
        return open(os.dup(ours.fileno())), theirs


class Forked:
    """As much of subprocess.Popen as the tests use."""

    def __init__(self, arguments, environment):
        (self.stdout, stdout), (self.stderr, stderr) = _pipe(), _pipe()
        with stdout, stderr:
            self._process = _CONTEXT.Process(target=_become, args=(arguments, environment, stdout, stderr))
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def communicate(self):
        with self.stdout, self.stderr:
            return self.stdout.read(), self.stderr.read()
