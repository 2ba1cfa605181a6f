"""`incidents`, `ack`, `pause`, `unpause` and `notify-test`."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.app.report import terminal
from auditor.core.alert import Alerting, Envelope
from auditor.core.errors import UsageError
from auditor.core.text import moment, now, plural
from auditor.history.database import copies
from auditor.history.database.incidents import acknowledge, announced_with, page


def _state(incident: dict[str, Any]) -> str:
    return f"{incident['state']}, paused" if incident["paused_until"] else str(incident["state"])


@click.command()
@click.option("--open", "only_open", is_flag=True, help="Leave out those that are resolved.")
@click.option("--limit", type=click.IntRange(1, 10_000), default=100, show_default=True, metavar="N", help="How many.")
@options.shared("site", "db", "json")
def incidents(given: Given, only_open: bool, limit: int) -> None:
    with given.database().read() as connection:
        listed = page(connection, limit, is_open=only_open or None, site=given.site)
    if given.json:
        options.print_json(incidents=listed)
    elif not listed:
        options.say("There are no incidents.")
    else:
        rows = (
            (each["id"], each["dataset"], each["site"], _state(each), moment(each["opened_at"]), each["summary"])
            for each in listed
        )
        terminal.table(("id", "dataset", "site", "state", "opened", "summary"), rows)


@click.command()
@click.argument("incident_id", metavar="ID", type=int)
@click.option("--thread", is_flag=True, help="Also those that were announced with it, as for one dead mount.")
@options.shared("db", "json")
def ack(given: Given, incident_id: int, thread: bool) -> None:
    with given.database().write() as connection:
        incident = acknowledge(connection, incident_id, options.user())
        others = announced_with(connection, incident_id) if thread else []
        for each in others:
            acknowledge(connection, each, options.user())
    state = f"already {incident['state']}" if incident["resolved_at"] else "acknowledged"
    more = f" Acknowledged {plural(len(others), 'other incident')} of its thread." if thread else ""
    given.report(f"Incident {incident_id} is {state}.{more}", **incident)


@click.command()
@click.argument("target")
@click.option("--for", "seconds", required=True, metavar="DURATION", callback=options.seconds, help="Such as 6h.")
@click.option("--reason", required=True, callback=options.filled, help="Shown wherever the dataset is.")
@options.shared("site", "registry", "db", "json")
def pause(given: Given, target: str, seconds: float, reason: str | None) -> None:
    until = now() + timedelta(seconds=seconds) if seconds else None
    with given.database().write() as connection:
        try:
            copy = given.copy_of(connection, target)
        except copies.NotFound:
            if not (spec := given.targets.registered.get(target)):
                raise
            copy = copies.locked(connection, copies.ensure(connection, spec, given.site or settings.site()))
        copies.pause(connection, copy.id, until, reason)
    state = f"paused until {moment(until)}. Audits go on." if until else "on again."
    fields = {"dataset": copy.dataset, "site": copy.site, "paused_until": until, "pause_reason": reason}
    given.report(f"Alerts for {copy.dataset} are {state}", **fields)


@click.command()
@click.argument("target")
@options.shared("site", "registry", "db", "json")
def unpause(given: Given, target: str) -> None:
    click.get_current_context().invoke(pause, target=target, seconds=0, reason=None, **asdict(given))


@click.command("notify-test")
@options.shared("registry", "json")
def notify_test(given: Given) -> int:
    from auditor.app.daemon.dispatcher import addresses_of
    from auditor.app.notify.transports import deliver
    from auditor.app.report.alert import trial
    from auditor.core.errors import Undelivered

    datasets, roots = given.targets.registry
    addresses, smtp, results = addresses_of((*datasets.values(), *roots)), settings.smtp(), []
    if not addresses:
        raise UsageError("the registry has no `notify` addresses.")
    for label, address in addresses.items():
        error = None
        try:
            deliver(address, trial(Envelope(settings.site(), Alerting(), now())), smtp)
        except Undelivered as failure:
            error = str(failure)
        results.append({"recipient": label, "sent": not error, "error": error})
        if not given.json:
            options.say(f"NOT sent to {label}: {error}" if error else f"Sent to {label}")
    if given.json:
        options.print_json(messages=results)
    return int(any(each["error"] for each in results))
