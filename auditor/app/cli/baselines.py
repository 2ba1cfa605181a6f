"""`diff`, `accept` and `manifest`."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.core.commands import command
from auditor.core.errors import UsageError
from auditor.core.snapshot import DIGEST
from auditor.core.spec import DatasetSpec
from auditor.core.text import moment, printable, raw, some
from auditor.history import comparing
from auditor.history.database import baselines, blobs, history
from auditor.run.engine.pool import Pool

_SILENT = " (under its old size and time, as with silent corruption)"


def _feature_lines(split: Mapping[str, Any]) -> Iterator[str]:
    for each in split["features"] or ():
        if each["drift"]:
            chance = "" if each["significant"] else ", which may be chance"
            yield f"{each['feature']} moved by {each['drift']:.2f}{chance}: {each['summary']}"
    if still := [each["feature"] for each in split["features"] or () if not each["drift"]]:
        yield f"no movement in {some(still, 10)}"
    for each in split["blanks"]:
        yield f"{each['feature']} is blank: {each['before']:.1%} -> {each['after']:.1%}"


def _heading(before: Any, after: Any, baseline: Mapping[str, Any] | None) -> str:
    start = f"Run {after.id} ({moment(after.finished_at)}) against"
    if not baseline:
        return f"{start} run {before.id} ({moment(before.finished_at)})"
    accepted = baseline["accepted_by"] and f"accepted by {baseline['accepted_by']}: {baseline['reason']}"
    return f"{start} the baseline from run {before.id} ({accepted or baseline['origin']})"


@click.command()
@click.argument("target")
@click.option("--from", "start", metavar="STATE", help="A run's id, a fingerprint or a date.  [default: the baseline]")
@click.option("--to", "end", metavar="STATE", help="Likewise.  [default: the latest deep run]")
@options.shared("site", "db", "json")
def diff(given: Given, target: str, start: str | None, end: str | None) -> None:
    with given.database().read() as connection:
        found = comparing.diff(connection, given.copy_of(connection, target), start, end)
        before, after = (history.row_of(connection, found[each]) for each in ("from_run_id", "run_id"))
    if given.json:
        options.print_json(**found)
        return
    options.say(_heading(before, after, baseline := found["baseline"]))
    if found["unsettled"]:
        options.say(f"Its counts leave out files that were still being written: {some(found['unsettled'], 3)}.")
    for split in found["splits"]:
        options.say(
            f"{split['name']}: {split['before']} -> {split['after']} records"
            if split["before"] != split["after"]
            else f"{split['name']}: {split['after']} records, as before"
        )
        for each in split["classes"]:
            options.say(f"  {each['feature']} {each['class']}: {each['before']} -> {each['after']}")
        for text in _feature_lines(split):
            options.say(f"  {text}")
    if any(split["features"] is None and split["before"] and split["after"] for split in found["splits"]):
        options.say("Features are compared only where both sides were read at pipeline depth.")
    if baseline and baseline["origin"] == "appended" and any(split["features"] for split in found["splits"]):
        options.say(
            "Features are compared with the first or the last accepted baseline, since appends do not move them."
        )
    for each in found["files"]:
        remark = f" (was {each['was']})" if each["was"] else _SILENT if each["silent"] else ""
        options.say(f"{each['change']:8} {each['file']}{remark}")
    if not found["files"]:
        has_moved = baseline and any(split["classes"] for split in found["splits"])
        options.say("No file differs" + (", since the baseline already includes the changes." if has_moved else "."))


@click.command()
@click.argument("target")
@click.option(
    "--reason",
    required=True,
    callback=options.filled,
    help="Why the data changed. It is kept with your name and the time.",
)
@click.option(
    "--include",
    metavar="PATTERN",
    multiple=True,
    help="Also accept these files if they changed under their old size and time. May be repeated.",
)
@options.shared("site", "registry", "db", "json")
def accept(given: Given, target: str, reason: str, include: tuple[str, ...]) -> None:
    from auditor.app.operations.accept import accept as accept_run

    database = given.database()
    with database.read() as connection:
        copy = given.copy_of(connection, target)
    with closing(Pool(1)) as pool:
        done = accept_run(database, copy.id, _entry_of(given, copy), pool, options.user(), reason, include)
    if given.json:
        with database.read() as connection:
            baseline = baselines.of_copy(connection, copy.id, 1)[0]
        options.print_json(dataset=copy.dataset, site=copy.site, baseline=baseline, queued_run_id=done.queued_run_id)
        return
    options.say(f"Run {done.run_id} is now the baseline of {copy.dataset}.")
    if done.queued_run_id:
        options.say(
            "The files may have changed since that run, or a deeper run found more. So the failure stays "
            f"until run {done.queued_run_id}, now queued, passes. "
            f"Without a daemon, run `{command('audit', [copy.dataset], site=copy.site)}`."
        )


def _entry_of(given: Given, copy: Any) -> DatasetSpec | None:
    """The copy's registry entry. None at another site, or if the registry is broken, which must not stop `accept`."""
    if copy.site != settings.site():
        return None
    try:
        return given.targets.datasets.get(copy.dataset)
    except UsageError:
        return None


@click.command()
@click.argument("target")
@options.shared("site", "db", "json")
def manifest(given: Given, target: str) -> None:
    with given.database().read() as connection:
        baseline = comparing.baseline_of(connection, given.copy_of(connection, target))
        known = blobs.get_snapshot(connection, baseline.snapshot).files().values()
    files = sorted(state for state in known if state.digest)
    if given.json:
        options.print_json(
            algorithm=DIGEST, files=[{"file": each.name, "size": each.size, "digest": each.digest} for each in files]
        )
        return
    for state in files:
        name = state.name.replace("\\", "\\\\").replace("\n", "\\n")
        escape_mark = "" if name == state.name else "\\"
        line = f"{escape_mark}{state.digest}  {name}"
        sys.stdout.buffer.write(raw(printable(line) if sys.stdout.isatty() else line) + b"\n")
