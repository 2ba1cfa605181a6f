"""`registry`, `catalog` and `discover`."""

import json
from contextlib import closing

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.app.config.targets import Targets, bare
from auditor.app.report import terminal
from auditor.core.text import plural
from auditor.layouts.catalog import entries

registry = click.Group("registry")


@registry.command()
@click.argument("path", required=False)
@options.shared("registry", "json")
def check(given: Given, path: str | None) -> int:
    """Report every error in the registry. No dataset is touched."""
    from auditor.app.config.registry import RegistryError

    targets = Targets(path or given.registry)
    try:
        names = list(targets.datasets)
    except RegistryError as error:
        if not given.json:
            raise
        options.print_json(valid=False, datasets=[], errors=error.problems)
        return 2
    text = f"{targets.location} is valid: {plural(len(names), 'dataset')}."
    given.report(text, valid=True, datasets=names, errors=[])
    return 0


@registry.command()
@click.option("--json", hidden=True, is_flag=True, expose_value=False)
@options.shared()
def schema(_: Given) -> None:
    """Print the registry's JSON Schema, for editors."""
    from auditor.app.config.schema import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


@click.command()
@options.shared("json")
def catalog(given: Given) -> None:
    listed = [
        {name: getattr(each, name) for name in ("name", "version", "image", "classes", "source")}
        | {"splits": {split.name: split.size for split in each.splits}}
        for each in entries().values()
    ]
    if given.json:
        options.print_json(datasets=listed)
        return
    rows = (
        (
            each["name"],
            each["version"],
            ", ".join(f"{name} {size}" for name, size in each["splits"].items()),
            each["image"] and "x".join(str(length or "any") for length in each["image"]),
            each["classes"],
        )
        for each in listed
    )
    terminal.table(("dataset", "version", "splits", "image", "classes"), rows)


@click.command()
@click.argument("root")
@options.shared("workers", "registry", "json")
def discover(given: Given, root: str) -> None:
    from auditor.app.cli.progress import progress_bar
    from auditor.app.operations.discover import discover as propose
    from auditor.app.report.registry_text import registry_text
    from auditor.run.engine.pool import Pool

    targets, place = given.targets, bare(root)
    # `discover ROOT > registry.yaml` has just made the registry an empty file.
    empty = targets.location.is_file() and not targets.location.stat().st_size
    registered = targets.datasets if (given.registry or targets.location.exists()) and not empty else {}
    with closing(Pool(given.workers or settings.workers())) as pool:
        proposals, skipped, unrecognised = propose(place.path, registered, pool, progress_bar)
    text = registry_text(place.shown_path, proposals, skipped, unrecognised)
    if given.json:
        datasets = [
            {name: getattr(each, name) for name in ("name", "path", "format", "catalog", "bytes", "cycle", "notes")}
            | {"splits": [dict(zip(("name", "size", "source"), split, strict=True)) for split in each.splits]}
            for each in proposals
        ]
        options.print_json(datasets=datasets, registered=skipped, unrecognised=unrecognised, registry=text)
    else:
        click.echo(text, nl=False)
    flagged = sum(bool(each.notes) for each in proposals)
    summary = f"{flagged} damaged or unchecked, {len(skipped)} already registered, {len(unrecognised)} not recognised"
    options.say(f"Found {plural(len(proposals), 'dataset')} ({summary}).", err=True)
