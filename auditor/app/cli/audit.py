"""`audit` and `verify`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.cli.session import Session
from auditor.app.config import settings
from auditor.app.config.targets import bare
from auditor.core.alert import Alerting
from auditor.core.errors import StoreError, UsageError
from auditor.core.spec import DatasetSpec
from auditor.core.vocabulary import Code, Depth

if TYPE_CHECKING:
    from auditor.history.database.database import Database

depth_option = click.option(
    "--depth",
    type=options.DEPTHS,
    default="pipeline",
    show_default=True,
    help="Names and sizes; every byte; or every record through tf.data.",
)
split_option = click.option(
    "--split", "splits", metavar="NAME", multiple=True, help="Only this split. May be repeated."
)
no_record_option = click.option("--no-record", is_flag=True, help="Store nothing.")


def _database(given: Given, no_record: bool) -> "Database | None":
    """Opens the database. With --no-record it is read-only, for the baseline, and None if its file is absent."""
    if no_record and "://" not in (chosen := settings.database(given.db).removeprefix("sqlite:///")):
        if not os.path.exists(os.path.expanduser(chosen)):
            return None
    return given.database(read_only=no_record)


@click.command()
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every dataset in the registry.")
@depth_option
@split_option
@click.option("--changed", is_flag=True, help="Read only files that are new, changed or were last found bad.")
@click.option(
    "--fail-on",
    type=click.Choice([str(each) for each in Code], case_sensitive=False),
    metavar="CODE",
    multiple=True,
    help="Report warnings of this code as errors. May be repeated.",
)
@no_record_option
@click.option("--notify", is_flag=True, help="Send the alerts that are due, as the daemon would.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write a JUnit XML report.")
@options.shared("workers", "cluster", "registry", "db", "json")
def audit(
    given: Given,
    targets: tuple[str, ...],
    everything: bool,
    depth: str,
    splits: tuple[str, ...],
    changed: bool,
    fail_on: tuple[str, ...],
    no_record: bool,
    notify: bool,
    junit: Path | None,
) -> int:
    if everything == bool(targets):
        raise click.UsageError("Name datasets or paths, or give --all.")
    if notify and no_record:
        raise click.UsageError("--notify needs the database, so it cannot go with --no-record.")
    if junit and not os.access(junit.absolute().parent, os.W_OK):
        raise UsageError(f"--junit: the folder {junit.absolute().parent} is absent, or cannot be written.")
    session, known = Session(given, Depth(depth), changed, tuple(map(Code, fail_on))), given.targets
    specs = (
        list(known.datasets.values()) if everything else [known.resolve(target) for target in dict.fromkeys(targets)]
    )
    if not specs:
        raise UsageError(f"the registry {known.location} has no datasets.")
    smtp, database = settings.smtp() if notify else None, _database(given, no_record)
    alerting = Alerting(0.0, settings.public_url(), given.for_any_shell(database)) if notify and database else None
    if everything and database and not no_record:
        _retire_the_departed(database, specs)
    session.audit(specs, database, record=not no_record, only_splits=splits)
    if alerting and database:
        _notify(session, specs, list(known.registered.values()), database, alerting, smtp)
    if junit:
        from auditor.app.report.junit import junit as as_junit

        try:
            junit.write_bytes(as_junit(session.runs))
        except OSError as error:
            session.fail(f"{junit} cannot be written: {error.strerror}")
    return session.finish()


def _retire_the_departed(database: "Database", specs: Sequence[DatasetSpec]) -> None:
    """Retires unwatched datasets that left the registry. Database errors are left for the audits to report."""
    from auditor.history import retiring, succession
    from auditor.history.database import copies

    with suppress(StoreError), database.write() as connection:
        departed = retiring.departed(connection, settings.site(), specs)
        succession.by_command(connection, settings.site(), specs)
        for copy in departed:
            if not copies.is_watched(connection, copy):
                retiring.retire(connection, copy.id)
                options.say(f"auditor: {copy.dataset} has left the registry, and is retired.", err=True)


def _notify(
    session: Session,
    audited: Sequence[DatasetSpec],
    known: Sequence[DatasetSpec],
    database: "Database",
    alerting: Alerting,
    smtp: settings.Smtp | None,
) -> None:
    from auditor.app.daemon import logs
    from auditor.app.daemon.one_shot_alerts import send_alerts

    logs.configure(settings.json_logs())
    runs = list(zip(audited, session.runs, strict=True))
    if error := send_alerts(runs, known, database, alerting, smtp, next(iter(session.errors), None)):
        session.fail(f"the outbox could not be used: {error}")


@click.command()
@click.option("--dataset", default="cifar10", show_default=True, metavar="NAME", help="A name from `auditor catalog`.")
@click.option(
    "--dataset-path", default=".", show_default=True, metavar="DIR", help="TFDS's data folder, or the dataset's own."
)
@depth_option
@split_option
@no_record_option
@options.shared("workers", "db", "json")
def verify(given: Given, dataset: str, dataset_path: str, depth: str, splits: tuple[str, ...], no_record: bool) -> int:
    from auditor.layouts import catalog
    from auditor.layouts.installed import published_place

    try:
        published = catalog.lookup(dataset)
    except ValueError as error:
        raise UsageError(str(error)) from None
    session, database = Session(given, Depth(depth)), _database(given, no_record)
    session.audit(
        [bare(published_place(published, dataset_path), published)],
        database,
        record=not no_record,
        only_splits=splits,
    )
    return session.finish()
