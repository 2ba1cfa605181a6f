"""The docs' examples are run, and their tables are held against the code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from auditor.app.cli.main import _COMMANDS
from auditor.app.config.format_keys import format_names
from auditor.app.config.registry import load
from auditor.app.config.schema import keys_at
from auditor.core.vocabulary import Code
from tests.support.damage import keep_records
from tests.support.writers import shards, write

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def test_the_ready_sql_answers_on_both_databases(any_lab):
    path = shards(any_lab.data)[0]
    write(any_lab.data / "labels.txt", "cat\n")
    any_lab.register_all({"photos": {"splits": {"train": {"size": 40, "files": "train-*"}}}})
    any_lab.audit(name="photos")
    keep_records(path, 1)
    any_lab.audit(name="photos")
    queries = blocks(page("sql.md"), "sql")
    assert len(queries) > 4
    assert [query for query in queries if not any_lab.sql(query)] == []


def test_the_examples_for_training_code_and_ci_run(lab):
    text = page("training.md")
    shards(lab.folder / "photos")
    write(lab.registry, blocks(text, "yaml")[0])
    feed, *scripts = blocks(text, "python")
    write(lab.folder / "feed.py", feed)
    environment = lab.environment() | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-e", "-c", "\n".join(blocks(text, "sh"))], env=environment, check=True)
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(scripts)], env=environment, check=True, capture_output=True, text=True
    )
    assert "40 40" in done.stdout
    assert 'failures="0"' in (lab.folder / "audit.xml").read_text()


@pytest.mark.parametrize("module", ["toy.py", "toybox.py"])
def test_the_page_on_formats_shows_the_example_that_is_tested(module):
    assert (ROOT / "tests/plugin/src/auditor_toy" / module).read_text() in blocks(page("plugins.md"), "python")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_registries_load_and_links_lead_somewhere(lab, path):
    for block in blocks(path.read_text(), "yaml"):
        assert load(write(lab.registry, block))
    assert [
        link for link in re.findall(r"\]\(([^)#:]+)[)#]", path.read_text()) if not (path.parent / link).exists()
    ] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [("findings.md", Code), ("formats.md", format_names()), ("registry.md", keys_at(())), ("commands.md", _COMMANDS)],
)
def test_nothing_is_undocumented(name, words):
    assert [word for word in words if not re.search(rf"`{word}[` ]", page(name))] == []


def test_the_architecture_names_only_files_that_exist():
    named = re.findall(r"`((?:\w+/)+\w+\.py)`", page("architecture.md"))
    assert len(named) > 20
    assert [each for each in named if not ((ROOT / each).exists() or (ROOT / "auditor" / each).exists())] == []
