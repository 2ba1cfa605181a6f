"""`coverage`."""

from collections.abc import Sequence
from contextlib import closing
from datetime import timedelta
from typing import Any

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.app.config.targets import bare
from auditor.app.operations import inventory
from auditor.app.report import terminal
from auditor.core.text import byte_size, duration, moment, now, plural
from auditor.run.engine.pool import Pool
from auditor.storage.unregistered import Unregistered

_MOST_SHOWN = 50


@click.command()
@click.argument("roots", metavar="[ROOT]...", nargs=-1)
@click.option(
    "--since",
    metavar="DURATION",
    default="30d",
    show_default=True,
    callback=options.seconds,
    help="How far back to add up what was read.",
)
@options.shared("site", "registry", "db", "json")
def coverage(given: Given, roots: tuple[str, ...], since: float) -> int:
    start, specs = now() - timedelta(seconds=since), given.targets.registered
    with given.database().read() as connection:
        rows = inventory.datasets(connection, specs, settings.site(), start)
        paths = inventory.registered_paths(connection, specs, settings.site())
    rows = [row for row in rows if given.site in (None, row["site"])]
    with closing(Pool(1)) as pool:
        unregistered, unreadable = inventory.leftovers([bare(root).path for root in roots], paths, specs, pool)
    errors = [f"{path} cannot be listed: {why}." for path, why in unreadable.items()]
    if given.json:
        places = [each._asdict() for each in unregistered]
        options.print_json(since=start, datasets=rows, unregistered=places, **({"errors": errors} if errors else {}))
    else:
        _print_datasets(rows, duration(since))
        _print_unregistered(unregistered, roots)
    for error in errors:
        options.say(f"auditor: {error}", err=True)
    return options.EXIT_CODES["inconclusive" if errors else "passed"]


def _amount(files: int | None, size: int) -> str | None:
    if not files:
        return None if files is None else "none"
    return f"{byte_size(size)} in {plural(files, 'file')}"


def _print_datasets(rows: Sequence[dict[str, Any]], span: str) -> None:
    if not rows:
        options.say("No dataset is registered or has been audited.")
        return
    lines = (
        (
            row["dataset"],
            row["site"],
            _amount(row["files"], row["bytes"]),
            _amount(row["unguarded_files"], row["unguarded_bytes"]),
            byte_size(row["bytes_read"]),
            moment(row["oldest_read_at"]),
        )
        for row in rows
    )
    terminal.table(("dataset", "site", "holds", "unguarded", f"read in {span}", "all read since"), lines)
    held, unguarded, read = (sum(row[key] or 0 for row in rows) for key in ("bytes", "unguarded_bytes", "bytes_read"))
    options.say(
        f"Added up: {byte_size(held)} held, {byte_size(unguarded)} unguarded, {byte_size(read)} read in {span}."
    )


def _print_unregistered(places: Sequence[Unregistered], roots: Sequence[str]) -> None:
    options.say("")
    if not roots:
        options.say("To see what is in no dataset, name a folder: auditor coverage ROOT")
    elif not places:
        options.say("Every file that was listed there is in a dataset.")
    else:
        shown = ((each.path, each.files, byte_size(each.bytes)) for each in places[:_MOST_SHOWN])
        terminal.table(("in no dataset", "files", "size"), shown)
        if len(places) > _MOST_SHOWN:
            options.say(f"{len(places) - _MOST_SHOWN} more: use --json")
        total = _amount(sum(each.files for each in places), sum(each.bytes for each in places))
        options.say(f"In all: {total}. `auditor discover ROOT` writes entries for the data among them.")
