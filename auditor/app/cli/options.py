"""Options and helpers that commands share."""

import getpass
import os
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

registry = click.option(
    "--registry", metavar="PATH", help="A YAML file or a folder.  [default: AUDITOR_REGISTRY, ./registry.yaml]"
)
db = click.option(
    "--db", metavar="URL", help="A SQLAlchemy URL or a file.  [default: AUDITOR_DB, SQLite in the state folder]"
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
site = click.option("--site", metavar="NAME", help="Needed where a dataset has copies at several sites.")
workers = click.option(
    "--workers",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Worker processes.  [default: AUDITOR_WORKERS, one for each core]",
)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="A Dask scheduler to send shards to.  [default: AUDITOR_CLUSTER]"
)


def seconds(_: click.Context, __: click.Parameter, value: str | None) -> float | None:
    try:
        return None if value is None else user_input.seconds(value)
    except ValueError as error:
        raise click.BadParameter(printable(str(error))) from None


def filled(_: click.Context, __: click.Parameter, value: str) -> str:
    if not value.strip():
        raise click.BadParameter("it must not be empty.")
    return value


def database(location: str | None, *, read_only: bool = False) -> "Database":
    from auditor.history.database.database import Database

    return click.get_current_context().with_resource(Database(settings.database(location), read_only=read_only))


def beyond_the_environment(registry: str | None, database: "Database", db: str | None) -> tuple[str, ...]:
    """The options that a command needs, in the same environment, to find what this one was given."""
    location = Targets(registry).location.absolute()
    is_named = not registry and os.path.isabs(os.environ.get("AUDITOR_REGISTRY", ""))
    words = () if is_named or not location.exists() else ("--registry", str(location))
    return (*words, "--db", database.without_secrets) if db else words


def as_given(registry: str | None, database: "Database | None", db: str | None) -> tuple[str, ...]:
    """The options that a suggested command needs in the same shell."""
    words = ("--registry", registry) if registry else ()
    return (*words, "--db", database.without_secrets) if db and database else words


def names_of(target: str) -> list[str]:
    """The names that a target may have in the database: as given, or as an absolute path."""
    return [target, bare(target).name]


def copy_of(connection: Any, target: str, chosen_site: str | None) -> Any:
    from auditor.history.database import copies

    return copies.one(connection, names_of(target), chosen_site, settings.named_site())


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


def report(as_json: bool, text: str, **fields: Any) -> None:
    if as_json:
        print_json(**fields)
    else:
        say(text)
