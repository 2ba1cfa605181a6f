"""Runs a command inside the test's process, on its warm workers. That spares seconds of imports each time."""

import logging
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from click.testing import CliRunner

from auditor.app import api
from auditor.app.cli import baselines, coverage, discover, gate, main, overlap, session, upkeep
from auditor.run.engine import pool


class _Borrowed:
    """The pool of the Python API, which a command may not close."""

    def __init__(self, workers=None):
        self._pool = api._pool(os.getpid())

    def __getattr__(self, name):
        return getattr(self._pool, name)

    def close(self):
        pass


@contextmanager
def _borrowing():
    with ExitStack() as stack:
        for module in (baselines, coverage, discover, gate, overlap, pool, session, upkeep):
            stack.enter_context(patch.object(module, "Pool", _Borrowed))
        yield


def run_here(arguments, environment, text):
    with (
        _borrowing(),
        patch.object(sys, "argv", ["auditor", *arguments]),
        patch.object(logging.root, "handlers", [logging.NullHandler()]),
        patch.dict(os.environ, environment),
        CliRunner().isolation() as (stdout, stderr, _),
    ):
        code = main._exit_code()
        sys.stdout.flush()
        sys.stderr.flush()
        output = [each.getvalue().decode() if text else each.getvalue() for each in (stdout, stderr)]
    return subprocess.CompletedProcess(arguments, code, *output)
