"""The interpreters of training jobs, which `make jobs` sets up."""

import sys
from pathlib import Path

from tests.support.needs import need


def job_python(name):
    """`torch` has PyTorch alone, without NumPy. `loaders` also has Hugging Face's datasets, Grain and Pillow."""
    jobs = Path(sys.prefix, "jobs")
    need((jobs / "installed").exists(), "`make jobs`")
    return str(jobs / name / "bin/python")
