"""`db` and `doctor`."""

from contextlib import closing
from pathlib import Path

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.app.report import terminal
from auditor.core.text import now, plural
from auditor.history.database import upkeep
from auditor.run.engine.pool import Pool

db = click.Group("db")


@db.command()
@options.shared("db", "json")
def upgrade(given: Given) -> None:
    """Create or migrate the schema. Other commands do so too when they need to."""
    database = given.database()
    database.prepare()
    given.report(f"{database.shown} is up to date.", database=database.shown)


@db.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@options.shared("db", "json")
def backup(given: Given, file: Path | None) -> None:
    """Write a consistent copy to a new FILE, even while the daemon runs."""
    database = given.database()
    file = file or Path(f"auditor-{now():%Y%m%d-%H%M%S}.{'db' if database.file else 'dump'}")
    upkeep.backup(database, file)
    given.report(f"Wrote {file}.", file=str(file))


@db.command()
@click.option(
    "--older-than", metavar="DURATION", callback=options.seconds, help="Such as 90d.  [default: AUDITOR_RETENTION]"
)
@options.shared("db", "json")
def prune(given: Given, older_than: float | None) -> None:
    """Remove old runs, except those that a baseline, an open incident or a status refers to."""
    if not (seconds := older_than or settings.retention()):
        raise click.UsageError("Give --older-than, or set AUDITOR_RETENTION.")
    removed = upkeep.prune(given.database(), seconds)
    given.report(f"Removed {plural(removed, 'run')}.", removed=removed)


@click.command()
@options.shared("registry", "db", "json")
def doctor(given: Given) -> int:
    from auditor.app.operations.doctor import examine

    with closing(Pool()) as pool:
        checks = examine(given.targets, settings.database(given.db), pool)
    if given.json:
        options.print_json(checks=checks)
    else:
        terminal.table(
            ("status", "check", "detail"),
            ((terminal.state(each.status), each.name, each.detail) for each in checks),
            titled=False,
        )
    return int(any(each.status == "error" for each in checks))
