"""`registry` and `catalog`."""

import json

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config.targets import Targets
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
