"""`rename` and `forget`."""

import time
from collections.abc import Collection

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.app.config.registry import name_problem
from auditor.core.commands import command
from auditor.core.errors import UsageError
from auditor.core.text import suggestion
from auditor.history import renaming, retiring
from auditor.history.database import copies
from auditor.history.database.database import Database
from auditor.history.database.rows import Copy

_RELOAD_SECONDS = 10.0  # time for a daemon to notice an edit of its registry


def _looked_up(given: Given, database: Database, name: str) -> tuple[Copy, Collection[str] | None]:
    """The copy, and the registry's dataset names. Those are None without a registry, or for a copy at another site."""
    with database.read() as connection:
        if not any(copies.of_dataset(connection, each) for each in options.names_of(name)):
            raise UsageError(f"the database has no dataset `{name}`.{suggestion(name, copies.all_names(connection))}")
        copy = given.copy_of(connection, name)
    targets = given.targets
    return copy, targets.datasets if targets.has_registry and copy.site == settings.site() else None


def _await_the_daemon(database: Database, copy: Copy, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        with database.read() as connection:
            if not copies.is_watched(connection, copies.by_id(connection, copy.id)):
                return
        if time.monotonic() >= deadline:
            raise UsageError(f"a daemon at {copy.site} watches `{copy.dataset}`. Edit its registry first.")
        time.sleep(0.2)


@click.command()
@click.argument("old")
@click.argument("new")
@options.shared("site", "registry", "db", "json")
def rename(given: Given, old: str, new: str) -> None:
    if problem := name_problem(new):
        raise UsageError(f"{problem}.")
    database = given.database()
    copy, entries = _looked_up(given, database, old)
    is_listed = entries is not None and copy.dataset in entries
    if entries is not None and old != new and is_listed == (new in entries):
        if is_listed:
            raise UsageError(f"the registry has both `{old}` and `{new}`. Take the old one out first.")
        raise UsageError(f"the registry has neither `{old}` nor `{new}`.{suggestion(new, entries)}")
    _await_the_daemon(database, copy, 0.0 if is_listed else _RELOAD_SECONDS)
    with database.write() as connection:
        renamed = renaming.rename(connection, copy.id, new)
    if given.json:
        options.print_json(dataset=new, site=copy.site, was=copy.dataset)
    else:
        reminder = " Now rename its entry in the registry." if is_listed else ""
        options.say(f"The history and baseline of {copy.dataset} now belong to {new}.{reminder}")
        if renamed.baseline_id and not renamed.status:
            audit = command("audit", [new], site=copy.site)
            options.say(f"No audit of {new} has been held against that baseline yet. A daemon does it, or `{audit}`.")


@click.command()
@click.argument("name")
@options.shared("site", "registry", "db", "json")
def forget(given: Given, name: str) -> None:
    database = given.database()
    copy, entries = _looked_up(given, database, name)
    if entries and copy.dataset in entries:
        raise UsageError(f"`{copy.dataset}` is still in the registry. Take it out first.")
    _await_the_daemon(database, copy, _RELOAD_SECONDS)
    with database.write() as connection:
        retiring.retire(connection, copy.id)
    text = f"{copy.dataset} is retired. Its history stays."
    given.report(text, dataset=copy.dataset, site=copy.site, retired=True)
