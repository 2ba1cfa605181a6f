import os
import shutil
import subprocess
import sys

import pytest

from tests.layouts.plugins.plugins import EXAMPLE, Site


@pytest.fixture(scope="session")
def installed_example(tmp_path_factory):
    """The folder into which pip installed it."""
    folder = tmp_path_factory.mktemp("example")
    shutil.copytree(EXAMPLE, folder / "source")
    offline = ["--no-index", "--no-build-isolation", "--target", folder / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *offline, folder / "source"], check=True)
    return folder / "site"


@pytest.fixture
def site(installed_example, cold_start, tmp_path, monkeypatch):
    """Commands see the example, and whatever a test adds. This process does not."""
    own = Site(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, (installed_example, own.folder))))
    return own
