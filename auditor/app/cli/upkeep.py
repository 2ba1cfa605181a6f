"""`db` and `doctor`."""

from contextlib import closing
from pathlib import Path

import click

from auditor.app.cli import options
from auditor.app.config import settings
from auditor.app.config.targets import Targets
from auditor.core.text import now, plural


@click.group()
def db() -> None:
    """Upgrade, back up or prune the database."""


@db.command()
@options.db
@options.as_json
def upgrade(db: str | None, as_json: bool) -> None:
    """Create or migrate the schema. Other commands do so too when they need to."""
    database = options.database(db)
    database.prepare()
    options.report(as_json, f"{database.shown} is up to date.", database=database.shown)


@db.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@options.db
@options.as_json
def backup(file: Path | None, db: str | None, as_json: bool) -> None:
    """Write a consistent copy to a new FILE, even while the daemon runs."""
    from auditor.history.database import upkeep

    database = options.database(db)
    file = file or Path(f"auditor-{now():%Y%m%d-%H%M%S}.{'db' if database.file else 'dump'}")
    upkeep.backup(database, file)
    options.report(as_json, f"Wrote {file}.", file=str(file))


@db.command()
@click.option(
    "--older-than", metavar="DURATION", callback=options.seconds, help="Such as 90d.  [default: AUDITOR_RETENTION]"
)
@options.db
@options.as_json
def prune(older_than: float | None, db: str | None, as_json: bool) -> None:
    """Remove old runs, except those that a baseline, an open incident or a status refers to."""
    from auditor.history.database import upkeep

    if not (seconds := older_than or settings.retention()):
        raise click.UsageError("Give --older-than, or set AUDITOR_RETENTION.")
    removed = upkeep.prune(options.database(db), seconds)
    options.report(as_json, f"Removed {plural(removed, 'run')}.", removed=removed)


@click.command()
@options.registry
@options.db
@options.as_json
def doctor(registry: str | None, db: str | None, as_json: bool) -> int:
    """Check the database, mail, paths and the native scanner."""
    from auditor.app.operations.doctor import examine
    from auditor.app.report import terminal
    from auditor.run.engine.pool import Pool

    with closing(Pool()) as pool:
        checks = examine(Targets(registry), settings.database(db), pool)
    if as_json:
        options.print_json(checks=checks)
    else:
        terminal.table(
            ("status", "check", "detail"),
            ((terminal.state(each.status), each.name, each.detail) for each in checks),
            titled=False,
        )
    return int(any(each.status == "error" for each in checks))
