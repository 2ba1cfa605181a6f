import os

import pytest

from tests.support import postgres, servers
from tests.support.lab import Lab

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


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AUDITOR_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path, str(tmp_path / "audits.db")) as made:
        yield made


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
