import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import loopback_only

pytestmark = pytest.mark.slow


def test_a_real_scheduler_with_two_workers(tmp_path):
    """Dask may open a socket towards a public address to learn its own, so it gets a network with no way out."""
    scenarios = Path(__file__).with_name("cluster_scenarios.py")
    command = [
        *loopback_only(),
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        f"--basetemp={tmp_path}/inner",
        scenarios,
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stdout[-6000:]
    assert "6 passed" in done.stdout, done.stdout[-6000:]
