"""Options and helpers that commands share."""

import getpass
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any

import click

from auditor.app.config import settings
from auditor.app.config.targets import Targets, bare
from auditor.core import user_input
from auditor.core.text import printable
from auditor.core.vocabulary import Depth

if TYPE_CHECKING:
    from auditor.history.database.database import Database

EXIT_CODES = {"passed": 0, "go": 0, "failed": 1, "no-go": 1, "inconclusive": 3, "unknown": 3}
DEPTHS = click.Choice([str(depth) for depth in Depth], case_sensitive=False)

_SHARED: dict[str, dict[str, Any]] = {
    "site": {"metavar": "NAME", "help": "Needed where a dataset has copies at several sites."},
    "workers": {
        "type": click.IntRange(1, 1024),
        "metavar": "N",
        "help": "Worker processes.  [default: AUDITOR_WORKERS, one for each core]",
    },
    "cluster": {"metavar": "ADDRESS", "help": "A Dask scheduler to send shards to.  [default: AUDITOR_CLUSTER]"},
    "registry": {"metavar": "PATH", "help": "A YAML file or a folder.  [default: AUDITOR_REGISTRY, ./registry.yaml]"},
    "db": {"metavar": "URL", "help": "A SQLAlchemy URL or a file.  [default: AUDITOR_DB, SQLite in the state folder]"},
    "json": {"is_flag": True, "help": "Print JSON."},
}


@dataclass(frozen=True)
class Given:
    """The shared options of one command."""

    site: str | None = None
    workers: int | None = None
    cluster: str | None = None
    registry: str | None = None
    db: str | None = None
    json: bool = False

    @cached_property
    def targets(self) -> Targets:
        return Targets(self.registry)

    def database(self, *, read_only: bool = False) -> "Database":
        from auditor.history.database.database import Database

        return click.get_current_context().with_resource(Database(settings.database(self.db), read_only=read_only))

    def copy_of(self, connection: Any, target: str) -> Any:
        from auditor.history.database import copies

        return copies.one(connection, names_of(target), self.site, settings.named_site())

    def for_this_shell(self, database: "Database | None") -> tuple[str, ...]:
        """The options that a suggested command needs in the same shell."""
        words = ("--registry", self.registry) if self.registry else ()
        return (*words, "--db", database.without_secrets) if self.db and database else words

    def for_any_shell(self, database: "Database") -> tuple[str, ...]:
        """The options that it needs in any folder, under the same environment variables."""
        location = self.targets.location.absolute()
        is_named = not self.registry and os.path.isabs(os.environ.get("AUDITOR_REGISTRY", ""))
        registry = None if is_named or not location.exists() else str(location)
        return replace(self, registry=registry).for_this_shell(database)

    def report(self, text: str, **fields: Any) -> None:
        if self.json:
            print_json(**fields)
        else:
            say(text)


def shared(*used: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Adds these options to a command, which gets them first, as a `Given`.

    --registry and --db are accepted even where they are not used, since scripts pass the same flags to all commands.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def command(**values: Any) -> Any:
            given = Given(**{name: values.pop(name) for name in _SHARED if name in values})
            return function(given, **values)

        for name in (each for each in reversed(_SHARED) if each in (*used, "registry", "db")):
            click.option(f"--{name}", hidden=name not in used, **_SHARED[name])(command)
        return command

    return decorate


def seconds(_: click.Context, __: click.Parameter, value: str | None) -> float | None:
    try:
        return None if value is None else user_input.seconds(value)
    except ValueError as error:
        raise click.BadParameter(printable(str(error))) from None


def filled(_: click.Context, __: click.Parameter, value: str) -> str:
    if not value.strip():
        raise click.BadParameter("it must not be empty.")
    return value


def names_of(target: str) -> list[str]:
    """The names that a target may have in the database: as given, or as an absolute path."""
    return [target, bare(target).name]


def user() -> str:
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"


def print_json(**fields: Any) -> None:
    from auditor.app.report.as_json import document

    click.echo(document(**fields))


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)
