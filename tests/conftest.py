import gc
import math
import os
import shutil

import pytest

from auditor.app import api
from auditor.run.engine import pool
from tests.support import postgres, servers, warm_databases
from tests.support.lab import Lab
from tests.support.needs import need

pytest_plugins = ["pytester"]
collect_ignore = ["plugin"]  # its tests run once it is installed

os.environ |= {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "CUDA_VISIBLE_DEVICES": "-1",
    # Cloud clients would otherwise look for credentials at metadata addresses.
    "NO_GCE_CHECK": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_PROXY": "127.0.0.1,localhost",
    "no_proxy": "127.0.0.1,localhost",
}


TIERS = ("quick", "usual", "all")


def pytest_addoption(parser):
    parser.addoption("--tier", choices=TIERS, default="all", help="run the tests of this tier, and of those before it")


def _tier_of(item):
    """A quick test runs no audit, and a slow one goes through many seeds, specimens or processes."""
    if item.get_closest_marker("slow"):
        return "all"
    return "quick" if {"lab", "any_lab", "postgres_lab"}.isdisjoint(item.fixturenames) else "usual"


def pytest_collection_modifyitems(config, items):
    wanted = TIERS[: TIERS.index(config.getoption("tier")) + 1]
    config.hook.pytest_deselected(items=[each for each in items if _tier_of(each) not in wanted])
    # Each file runs in one process, so a long one that starts last would keep the others waiting.
    items[:] = sorted((each for each in items if _tier_of(each) in wanted), key=lambda each: _tier_of(each) != "all")


def pytest_collection_finish():
    gc.freeze()  # TensorFlow has been imported by now, and each full collection would go through all of it
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def _warm_workers(tmp_path_factory):
    """Audits in this process share its workers. TensorFlow takes seconds to start, so they stay between tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "_IDLE_SECONDS", math.inf)
        patch.delenv("AUDITOR_WORKERS", raising=False)
        patch.setattr(pool, "cores", lambda: 2)
        patch.setattr(Lab, "starts_warm", True)
        warm_databases.install(patch, tmp_path_factory.mktemp("warm"))
        api._pool(os.getpid())
        yield


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AUDITOR_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AUDITOR_WORKERS", "1")  # for other processes; this one has two
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path, str(tmp_path / "audits.db")) as made:
        yield made


@pytest.fixture
def cold_start(monkeypatch):
    """Each command starts as a user's would, for tests of the process itself or of what it imports."""
    monkeypatch.setattr(Lab, "starts_warm", False)


@pytest.fixture
def data(lab):
    return lab.data


@pytest.fixture(scope="session")
def postgres_server():
    with postgres.Server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def any_lab(request, tmp_path):
    """A lab on each of the two databases."""
    on_file = request.param == "sqlite"
    location = str(tmp_path / "audits.db") if on_file else request.getfixturevalue("postgres_server").new_database()
    with Lab(tmp_path, location) as made:
        yield made


@pytest.fixture
def postgres_lab(postgres_server, tmp_path):
    with Lab(tmp_path, postgres_server.new_database()) as made:
        yield made


@pytest.fixture
def mailbox():
    with servers.Mailbox() as box:
        yield box


@pytest.fixture
def webhook():
    with servers.Webhook() as hook:
        yield hook


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need(path, "Chromium on PATH"), args=quiet)
