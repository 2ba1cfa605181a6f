"""The interpreters of training jobs, which `make jobs` sets up."""

import os
import sys
from pathlib import Path

from tests.support.needs import need


def job_python(name):
    """`torch` has PyTorch alone, without NumPy. `loaders` also has Hugging Face's datasets, Grain and MLflow."""
    jobs = Path(sys.prefix, "jobs")
    need((jobs / "installed").exists(), "`make jobs`")
    return str(jobs / name / "bin/python")


def plain_python():
    """An interpreter that needs no library. CI also runs these tests with the oldest that is supported."""
    return os.environ.get("JOB_PYTHON", sys.executable)
