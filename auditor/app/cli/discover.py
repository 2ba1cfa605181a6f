"""`discover`."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.cli.progress import progress_bar
from auditor.app.config import fields, settings
from auditor.app.config.editing import add_entries
from auditor.app.config.registry import DISCOVERED, Registry, read
from auditor.app.config.targets import bare
from auditor.app.operations.discover import proposals_for
from auditor.app.operations.new_data import UnderRoot, look_under
from auditor.app.report.registry_text import Proposal, entries_text, registry_text
from auditor.core.errors import StoreError, UsageError
from auditor.core.names import lies_in
from auditor.core.spec import RootSpec
from auditor.core.text import plural
from auditor.history import retiring
from auditor.run.engine.pool import Pool


def _patterns(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    try:
        return tuple(map(fields.pattern, values))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _roots(given: Given, registry: Registry, path: str | None, exclude: Sequence[str]) -> list[RootSpec]:
    roots, location = list(registry.roots), given.targets.location
    if path:
        unlisted = RootSpec(bare(path).path, file=str(location / DISCOVERED if location.is_dir() else location))
        listed = next((each for each in roots if each.shown_path == unlisted.shown_path), unlisted)
        roots = [replace(listed, path=unlisted.path)]
    if not roots:
        raise UsageError(f"the registry {location} has no `roots`. Add some, or name a ROOT.")
    return [replace(each, exclude=(*each.exclude, *exclude)) for each in roots]


def _removed(given: Given, registry: Registry) -> set[str]:
    """Without a database, nothing is known of them."""
    with suppress(StoreError), given.database(read_only=True).read() as connection:
        return retiring.removed_paths(connection, settings.site(), registry.datasets.values())
    return set()


def _print_json(proposals: Sequence[Proposal], under: UnderRoot, text: str) -> None:
    datasets = [
        {name: getattr(each, name) for name in ("name", "path", "format", "catalog", "bytes", "cycle", "notes")}
        | {"splits": [dict(zip(("name", "size", "source"), split, strict=True)) for split in each.splits]}
        for each in proposals
    ]
    remarks = {name: getattr(under, name) for name in ("registered", "left_out", "unrecognised")}
    options.print_json(datasets=datasets, **remarks, registry=text)


@click.command()
@click.argument("root", required=False)
@click.option("--update", is_flag=True, help="Add them to the registry. Without ROOT, look under its `roots`.")
@click.option(
    "--exclude", metavar="PATTERN", multiple=True, callback=_patterns, help="Leave this out. May be repeated."
)
@options.shared("workers", "registry", "db", "json")
def discover(given: Given, root: str | None, update: bool, exclude: tuple[str, ...]) -> None:
    if not (root or update):
        raise click.UsageError("name a ROOT, or give --update for the registry's `roots`.")
    # `discover ROOT > registry.yaml` has just made the registry an empty file.
    location = given.targets.location
    is_new = (location.is_file() and not location.stat().st_size) or not (given.registry or update or location.exists())
    registry = Registry({}, ()) if is_new else given.targets.registry
    removed = set() if is_new else _removed(given, registry)
    proposals, texts, whole = list[Proposal](), [], UnderRoot()
    with closing(Pool(given.workers or settings.workers())) as pool:
        for each in _roots(given, registry, root, exclude):
            under = look_under(each, registry.datasets, removed - {each.shown_path} if root else removed, pool)
            own = proposals_for(under, set(registry.datasets), pool, progress_bar)
            own = [replace(proposal, notify=each.notify_as_written) for proposal in own]
            if update and own:
                add_entries(Path(str(each.file)), entries_text(own))
                registry = read(location)  # the next root may lie in this one
            is_one_dataset = [proposal.path for proposal in own] == [each.shown_path]
            is_listed = any(lies_in(each.shown_path, other.shown_path) for other in registry.roots)
            remarks = {
                "Already registered": under.registered,
                "Left out": under.left_out,
                "Not recognised": under.unrecognised,
            }
            texts.append(registry_text(each, own, remarks, states_the_root=not (is_one_dataset or is_listed)))
            proposals += own
            for name in ("registered", "left_out", "unrecognised"):
                getattr(whole, name).extend(getattr(under, name))
    if given.json:
        _print_json(proposals, whole, "".join(texts))
    elif update:
        for line in (
            *(f"Added {each.name}: {each.path}" for each in proposals),
            *(f"Left out {each}" for each in whole.left_out),
        ):
            options.say(line)
    else:
        click.echo("".join(texts), nl=False)
    flagged, known, unknown = (
        sum(bool(each.notes) for each in proposals),
        len(whole.registered),
        len(whole.unrecognised),
    )
    summary = f"{flagged} damaged or unchecked, {known} already registered, {unknown} not recognised"
    options.say(f"Found {plural(len(proposals), 'dataset')} ({summary}).", err=True)
