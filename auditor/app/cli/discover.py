"""`discover`."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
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
from auditor.core.text import plural, sentences
from auditor.history import retiring
from auditor.run.engine.pool import Pool

_REMARKS = {"registered": "Already registered", "left_out": "Left out", "unrecognised": "Not recognised"}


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


@dataclass
class _Report:
    """What was found under all roots."""

    proposals: list[Proposal] = field(default_factory=list)
    remarks: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in _REMARKS})
    text: str = ""

    def add(self, root: RootSpec, proposals: Sequence[Proposal], under: UnderRoot, registry: Registry) -> None:
        is_one_dataset = [each.path for each in proposals] == [root.shown_path]
        is_listed = lies_in(root.shown_path, *(each.shown_path for each in registry.roots))
        remarks = {title: getattr(under, name) for name, title in _REMARKS.items()}
        self.text += registry_text(root, proposals, remarks, states_the_root=not (is_one_dataset or is_listed))
        self.proposals += proposals
        for name, lines in self.remarks.items():
            lines += getattr(under, name)

    def print_json(self) -> None:
        datasets = [
            {name: getattr(each, name) for name in ("name", "path", "format", "catalog", "bytes", "cycle", "notes")}
            | {"splits": [dict(zip(("name", "size", "source"), split, strict=True)) for split in each.splits]}
            for each in self.proposals
        ]
        options.print_json(datasets=datasets, **self.remarks, registry=self.text)

    def print_additions(self) -> None:
        for each in self.proposals:
            options.say(sentences(f"Added {each.name} ({each.path}).", *each.notes[:1]))
        for name in ("left_out", "unrecognised"):
            for line in self.remarks[name]:
                options.say(f"{_REMARKS[name]}: {line}")

    def summary(self) -> str:
        flagged = sum(bool(each.notes) for each in self.proposals)
        known, unknown = len(self.remarks["registered"]), len(self.remarks["unrecognised"])
        details = f"{flagged} damaged or unchecked, {known} already registered, {unknown} not recognised"
        return f"Found {plural(len(self.proposals), 'dataset')} ({details})."


@click.command()
@click.argument("root", required=False)
@click.option("--update", is_flag=True, help="Add them to the registry. Without ROOT, look under its `roots`.")
@click.option(
    "--exclude", metavar="PATTERN", multiple=True, callback=_patterns, help="Leave this out. May be repeated."
)
@options.shared("workers", "registry", "db", "json")
def discover(given: Given, root: str | None, update: bool, exclude: tuple[str, ...]) -> int:
    if not (root or update):
        raise click.UsageError("name a ROOT, or give --update for the registry's `roots`.")
    # `discover ROOT > registry.yaml` has just made the registry an empty file.
    location = given.targets.location
    is_new = (location.is_file() and not location.stat().st_size) or not (given.registry or update or location.exists())
    registry = Registry({}, ()) if is_new else given.targets.registry
    removed = set() if is_new else _removed(given, registry)
    if root and not any(bare(root).shown_path == each.shown_path for each in registry.roots):
        removed.discard(bare(root).shown_path)  # it is asked for by name
    found, errors = _Report(), []
    with closing(Pool(given.workers or settings.workers())) as pool:
        for each in _roots(given, registry, root, exclude):
            try:
                under = look_under(each, registry.roots, registry.datasets, removed, pool)
            except UsageError as error:
                if root:
                    raise
                errors.append(str(error))  # one dead mount must not keep the other roots' data out
                continue
            proposals = proposals_for(under, set(registry.datasets), pool, progress_bar)
            proposals = [replace(proposal, notify=each.notify_as_written) for proposal in proposals]
            found.add(each, proposals, under, registry)
            if update and proposals:
                add_entries(Path(str(each.file)), entries_text(proposals))
                registry = read(location)  # the next root may lie in this one
    if given.json:
        found.print_json()
    elif update:
        found.print_additions()
    else:
        click.echo(found.text if is_new else f"\n{found.text}", nl=False)  # the registry may end in an open line
    for line in (found.summary(), *(f"auditor: {each}" for each in errors)):
        options.say(line, err=True)
    return 2 if errors else 0
