"""Plug-ins, and data for them."""

import runpy
import textwrap
from pathlib import Path

from tests.support.writers import write

EXAMPLE = Path(__file__).parents[2] / "plugin"
toy_file = runpy.run_path(str(EXAMPLE / "tests/test_toy.py"))["toy_file"]
LINES = """
    def records(self, file, options):
        yield from ({"line": line} for line in file)
"""


def toys(count, start=0):
    return toy_file((number % 3, b"text %d" % number) for number in range(start, start + count))


class Site:
    def __init__(self, folder):
        self.folder = folder

    def add(self, name, body="pass", *, before="", package=None):
        """Installs a format as pip would. `body` goes on its class, and `before` at the top of its module."""
        package = package or f"auditor_{name}"
        head = f"from auditor.plugin import *\n{textwrap.dedent(before)}\nclass It(Format):\n"
        members = f"name, record, extensions = {name!r}, 'a line', ({name!r},)\n{textwrap.dedent(body)}"
        write(self.folder / f"{package}.py", head + textwrap.indent(members, "    "))
        info = self.folder / f"{package}-1.0.dist-info"
        write(info / "METADATA", f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        write(info / "entry_points.txt", f"[auditor.formats]\n{name} = {package}:It\n")


def audited(lab, *arguments, code=0, depth="scan"):
    """The run of the dataset `toy`, as JSON."""
    return lab.json("audit", "toy", "--depth", depth, *arguments, code=code)["runs"][0]


def counts(run):
    return {split["name"]: split["found"] for split in run["splits"]}


def said(run):
    return {each["code"]: each["message"] for each in run["findings"]}


def listed(lab):
    return {each["name"]: each for each in lab.json("formats")["formats"]}
