"""`demo`."""

import shlex
from pathlib import Path

import click

from auditor.app import demo as samples
from auditor.app.cli import options
from auditor.app.cli.serve import serve
from auditor.app.cli.session import Session
from auditor.core.errors import UsageError
from auditor.core.vocabulary import Depth


def _prepare(folder: Path) -> None:
    """Writes the demo's data, but only into a new or empty folder, or an earlier demo's."""
    registry = folder / "registry.yaml"
    try:
        ours = registry.is_file() and samples.MARK.encode() in registry.read_bytes().partition(b"\n")[0]
        if folder.exists() and not ours and any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty. Name a new folder for the demo.")
        for leftover in folder.glob("audits.db*"):
            leftover.unlink()
        samples.write_sound(folder)
    except OSError as error:
        raise UsageError(f"the demo cannot be written to {folder}: {error.strerror}.") from None


@click.command()
@click.argument("folder", default="auditor-demo", type=click.Path(path_type=Path))
@click.option("--serve", "keep_serving", is_flag=True, help="Then keep auditing, and show the dashboard.")
@click.option("--listen", default="127.0.0.1:8750", show_default=True, metavar="HOST:PORT", help="For --serve.")
@click.option("--db", metavar="URL", help="[default: audits.db in FOLDER]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def demo(folder: Path, keep_serving: bool, listen: str, db: str | None, as_json: bool) -> None:
    registry, location = folder / "registry.yaml", db or str(folder / "audits.db")
    given = options.Given(registry=str(registry), db=location, json=as_json)
    session = Session(given, Depth.PIPELINE)
    _prepare(folder)
    specs, database = list(given.targets.datasets.values()), given.database()
    options.say(f"Made sample datasets in {folder}. Auditing them, damaging four, and auditing them again.", err=True)
    session.audit(specs, database, quietly=True)
    samples.damage(folder)
    session.audit(specs, database)
    session.finish()
    if not as_json:
        flags = shlex.join(["--db", database.shown if db else location])
        click.echo("\nThe damage is on purpose. Next:")
        for command in (
            f"status {flags}",
            f"show street-signs {flags}",
            shlex.join(["demo", str(folder), "--serve"]),
            "audit PATH/TO/YOUR/DATA",
        ):
            options.say(f"  auditor {command}")
    if keep_serving:
        session.close()
        click.get_current_context().invoke(serve, listen=listen, registry=str(registry), db=location, is_demo=True)
