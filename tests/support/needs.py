"""What some tests need of the machine, and waiting for other processes."""

import os
import shutil
import socket
import subprocess
import time

import pytest


def need(found, what):
    """Skips with a reason, except in CI, which must have everything."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def program(name):
    return need(shutil.which(name), f"`{name}` on PATH")


def without_privileges():
    """A command prefix under which file permissions hold, even for root."""
    dropped = "-dac_override,-dac_read_search"
    return [program("setpriv"), f"--bounding-set={dropped}", f"--inh-caps={dropped}"] if os.geteuid() == 0 else []


def loopback_only():
    """A command prefix for a network namespace with nothing but loopback."""
    flags = "-n" if os.geteuid() == 0 else "-rn"
    prefix = [program("unshare"), flags, "sh", "-c", f'{program("ip")} link set lo up && exec "$@"', "sh"]
    need(subprocess.run([*prefix, "true"], check=False).returncode == 0, "network namespaces")
    return prefix


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=90, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result
