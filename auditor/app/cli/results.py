"""`status`, `history` and `show`."""

import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.app.config.targets import Targets
from auditor.app.report import as_json
from auditor.core import user_input
from auditor.core.commands import command
from auditor.core.errors import UsageError
from auditor.core.spec import DatasetSpec
from auditor.core.summary import good_copies_text, good_file_text
from auditor.core.text import moment, plural, printable, raw, some
from auditor.core.vocabulary import Status
from auditor.history import bad_records, retiring
from auditor.history import pairs as stored_pairs
from auditor.history.copy_status import with_good_copies
from auditor.history.database import copies, daemons, outbox, overview
from auditor.history.database import history as stored
from auditor.history.database.rows import Copy
from auditor.history.verified import entry_has_changed
from auditor.rules import status_at


def _time(_: click.Context, __: click.Parameter, value: str | None) -> datetime | None:
    try:
        return None if value is None else user_input.moment(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.argument("target", required=False)
@click.option(
    "--at", metavar="TIME", callback=_time, help="Was the data fine then? ISO 8601; UTC unless it says otherwise."
)
@options.shared("site", "registry", "db", "json")
def status(given: Given, target: str | None, at: datetime | None) -> None:
    if at:
        _status_at(given, target, at)
        return
    with given.database().read() as connection:
        entries, specs = overview.datasets(connection), _registered(given.targets)
        known = {each["dataset"] for each in entries}
        entries += [
            overview.unlisted(connection, each.name, settings.site(), each.shown_path)
            for each in specs
            if each.name not in known
        ]
        entries = overview.worst_first(_under_their_entries(connection, entries, specs))
        entries = [
            each
            for each in entries
            if given.site in (None, each["site"]) and (not target or each["dataset"] in options.names_of(target))
        ]
        if target and not entries:
            copies.named(connection, options.names_of(target), given.site)
            raise UsageError(f"`{target}` is no longer in the registry. `{command('history', [target])}` has its runs.")
        undelivered, watchers = outbox.undelivered(connection, given.site), daemons.by_site(connection)
        gone = retiring.departed(connection, settings.site(), specs)
    if given.json:
        options.print_json(datasets=entries, undelivered=undelivered, daemons=watchers)
    else:
        _print_status(entries, undelivered, watchers)
        for name in sorted({each.dataset for each in gone} & {each["dataset"] for each in entries}):
            forget = command("forget", [name], site=settings.site())
            options.say(f"{name} has left the registry, so nothing audits it. To retire it, run `{forget}`.")


def _under_their_entries(
    connection: Any, entries: Sequence[dict[str, Any]], specs: Sequence[DatasetSpec]
) -> list[dict[str, Any]]:
    """Marks passed datasets whose entry was edited. Without a daemon, the database learns that only at the next run."""
    by_name, rows = {spec.name: spec for spec in specs}, copies.at_site(connection, settings.site())
    own = (each for each in rows if each.dataset in by_name and each.status == Status.PASSED)
    edited = {(each.dataset, each.site) for each in own if entry_has_changed(connection, each, by_name[each.dataset])}
    return [
        overview.with_another_entry(each) if (each["dataset"], each["site"]) in edited else each for each in entries
    ]


def _registered(targets: Targets) -> list[DatasetSpec]:
    try:
        return list(targets.registered.values())
    except UsageError:
        options.say(f"auditor: the registry {targets.location} cannot be used; see `auditor registry check`.", err=True)
        return []


def _print_status(
    entries: Sequence[dict[str, Any]], undelivered: Sequence[dict[str, Any]], daemons: Sequence[dict[str, Any]]
) -> None:
    from auditor.app.report import terminal

    if not entries:
        options.say("No dataset has a status. Try `auditor audit PATH`, or `auditor demo`.")
        return
    rows = (
        (
            each["dataset"],
            each["site"],
            terminal.state(
                "unverified" if each["unverified"] and each["status"] == "passed" else each["status"], each["cause"]
            ),
            each["depth"],
            moment(each["finished_at"]),
            each["run_id"],
            terminal.counts_text(each["splits"]),
        )
        for each in entries
    )
    terminal.table(("dataset", "site", "status", "depth", "finished", "run", "found/expected"), rows)
    notes = []
    for each in entries:
        name = f"{each['dataset']} at {each['site']}"
        verdict = (
            f" Its last verdict: {each['last_verdict']}."
            if each["last_verdict"] and each["status"] not in ("passed", "failed")
            else ""
        )
        if each["summary"]:
            notes.append(f"{name}: {each['summary'].rstrip('.')}.{verdict}")
        if each["conditions"][0] == "unverified":
            notes.append(f"{name} is unverified. {each['unverified']}")
        if each["good_copies"]:
            notes.append(f"{name}: {good_copies_text(each['good_copies'])}")
        notes += [f"{name}: {good_file_text(good)}" for good in each["good_files"][:1]]
        if each["paused_until"]:
            notes.append(f"{name} is paused until {moment(each['paused_until'])}: {each['pause_reason']}")
        if each["differs_from"]:
            notes.append(f"{name} differs from the copy at {some(each['differs_from'])}.")
    notes += [
        f"No daemon is running at {each['site']}; one was last seen {moment(each['seen_at'])}."
        for each in daemons
        if not each["alive"]
    ]
    if undelivered:
        first = undelivered[0]
        notes.append(
            f"{plural(len(undelivered), 'alert')} undelivered, the oldest to {first['recipient']}: "
            f"{first['error'] or 'not tried yet'}."
        )
    if notes:
        options.say("")
    for note in notes:
        options.say(note)


def _status_at(given: Given, target: str | None, at: datetime) -> None:
    if not target:
        raise click.UsageError("--at needs a TARGET.")
    with given.database().read() as connection:
        copy = given.copy_of(connection, target)
        before, after, failure = stored.around(connection, copy.id, at)
        read = (stored.snapshot_of(connection, run.id) if run and run.id else None for run in (before, after))
        same = status_at.same_fingerprint(*read)
    answer, reason = status_at.answer(before, after, failure, same)
    if given.json:
        entry = {"dataset": copy.dataset, "site": copy.site, "status": answer}
        options.print_json(**entry, at=at, reason=reason, before=before, after=after, same_fingerprint=same)
        return
    options.say(f"{copy.dataset} on {moment(at)}: {answer}. {reason}")
    for side, run in (("before", before), ("after", after)):
        if run:
            options.say(
                f"  {side:6}  run {run.id} {run.status} on {moment(run.finished_at)}, "
                f"fingerprint {run.fingerprint or 'none'}"
            )


@click.command()
@click.argument("target")
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=50, show_default=True, metavar="N", help="How many runs."
)
@options.shared("site", "db", "json")
def history(given: Given, target: str, limit: int) -> None:
    with given.database().read() as connection:
        copy = given.copy_of(connection, target)
        runs = stored.page(connection, limit, dataset=copy.dataset, site=copy.site)
    if given.json:
        options.print_json(runs=runs)
        return
    from auditor.app.report import terminal

    rows = (
        (
            run.id,
            moment(run.finished_at),
            run.depth,
            terminal.state(run.status, run.cause),
            terminal.counts_text(run.splits),
            some(dict.fromkeys(each.code for each in run.findings), 3) or None,
        )
        for run in runs
    )
    terminal.table(("run", "finished", "depth", "status", "found/expected", "findings"), rows)


@click.command()
@click.argument("which", metavar="RUN|TARGET")
@click.option("--files", is_flag=True, help="Only the damaged paths, for rsync --files-from.")
@click.option("--records", is_flag=True, help="Only the bad records, as JSON Lines. Exits 3 if there may be more.")
@click.option("--pairs", is_flag=True, help="Only the records that match others, likewise.")
@click.option("--null", "-0", is_flag=True, help="With --files: end each path with NUL, for rsync --from0.")
@options.shared("site", "registry", "db", "json")
def show(given: Given, which: str, files: bool, records: bool, pairs: bool, null: bool) -> int:
    if files + records + pairs > 1:
        raise click.UsageError("give only one of --files, --records and --pairs.")
    if records or pairs:
        return _print_lines(*(_pairs if pairs else _bad_records)(given, which))
    with (database := given.database()).read() as connection:
        run_ids = _runs_meant(given, connection, which)
        run = with_good_copies(connection, stored.run(connection, run_ids[0]))
        damaged = sorted({name for run_id in run_ids for name in stored.account_of(connection, run_id).damaged})
    if files and given.json:
        options.print_json(path=run.path, files=damaged)
    elif files:
        _print_paths(damaged, null)
    elif given.json:
        options.print_json(**vars(run), runs=[run])
    else:
        from auditor.app.report import terminal

        terminal.run(run, given.for_this_shell(database), everything=True)
    return 0


def _meant(given: Given, connection: Any, which: str) -> Copy | int:
    """A dataset, or else a run's id."""
    try:
        copy: Copy = given.copy_of(connection, which)
    except copies.NotFound:
        if which.isascii() and which.isdigit():
            return int(which[:30])
        raise
    return copy


def _runs_meant(given: Given, connection: Any, which: str) -> list[int]:
    """The run to show, then the others whose failures are open."""
    if isinstance(copy := _meant(given, connection, which), int):
        return [copy]
    if not copy.run_id:
        raise UsageError(f"`{copy.dataset}` has not been audited yet.")
    return [copy.run_id, *(problem.run_id for problem in copies.problems_of(copy))]


def _bad_records(given: Given, which: str) -> tuple[Sequence[Any], str | None]:
    with given.database().read() as connection:
        if isinstance(meant := _meant(given, connection, which), int):
            bad = bad_records.of_run(connection, stored.run(connection, meant))
        else:
            bad = bad_records.of_copy(connection, meant)
    return bad_records.rows_of(bad)


def _pairs(given: Given, which: str) -> tuple[Sequence[Any], str | None]:
    with given.database().read() as connection:
        if isinstance(meant := _meant(given, connection, which), int):
            found = stored_pairs.of_run(connection, stored.run(connection, meant))
        else:
            found = stored_pairs.of_copy(connection, meant)
    return list(found), found.incomplete


def _print_lines(rows: Sequence[Any], incomplete: str | None) -> int:
    sys.stdout.writelines(as_json.lines(rows, "\n"))
    sys.stdout.write("\n" * bool(rows))
    if incomplete:
        options.say(f"auditor: the list is not complete. {incomplete}", err=True)
    return options.EXIT_CODES["unknown"] if incomplete else 0


def _print_paths(names: Sequence[str], null: bool) -> None:
    for name in names:
        if sys.stdout.isatty():
            click.echo(printable(name))
        elif not null and ("\n" in name or "\r" in name):
            options.say(f"auditor: {name} has a line break in its name, so it is left out. Use --null.", err=True)
        else:
            looks_like_a_comment = name.startswith(("#", ";"))  # to rsync
            line = f"./{name}" if looks_like_a_comment else name
            sys.stdout.buffer.write(raw(line) + (b"\0" if null else b"\n"))
