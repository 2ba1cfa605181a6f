"""`incidents`, `ack`, `pause`, `unpause` and `notify-test`."""

from datetime import timedelta
from typing import Any

import click

from auditor.app.cli import options
from auditor.app.config import settings
from auditor.app.config.targets import Targets
from auditor.core.alert import Alerting, Envelope
from auditor.core.errors import UsageError
from auditor.core.text import moment, now, plural


def _state(incident: dict[str, Any]) -> str:
    return f"{incident['state']}, paused" if incident["paused_until"] else str(incident["state"])


@click.command()
@click.option("--open", "only_open", is_flag=True, help="Leave out those that are resolved.")
@click.option("--limit", type=click.IntRange(1, 10_000), default=100, show_default=True, metavar="N", help="How many.")
@options.site
@options.db
@options.as_json
def incidents(only_open: bool, limit: int, site: str | None, db: str | None, as_json: bool) -> None:
    """List incidents, the open ones first."""
    from auditor.history.database.incidents import page

    with options.database(db).read() as connection:
        listed = page(connection, limit, is_open=only_open or None, site=site)
    if as_json:
        options.print_json(incidents=listed)
    elif not listed:
        options.say("There are no incidents.")
    else:
        from auditor.app.report import terminal

        rows = (
            (each["id"], each["dataset"], each["site"], _state(each), moment(each["opened_at"]), each["summary"])
            for each in listed
        )
        terminal.table(("id", "dataset", "site", "state", "opened", "summary"), rows)


@click.command()
@click.argument("incident_id", metavar="ID", type=int)
@click.option("--thread", is_flag=True, help="Also those that were announced with it, as for one dead mount.")
@options.db
@options.as_json
def ack(incident_id: int, thread: bool, db: str | None, as_json: bool) -> None:
    """Acknowledge an incident, which stops its reminders."""
    from auditor.history.database.incidents import acknowledge, announced_with

    with options.database(db).write() as connection:
        incident = acknowledge(connection, incident_id, options.user())
        others = announced_with(connection, incident_id) if thread else []
        for each in others:
            acknowledge(connection, each, options.user())
    state = f"already {incident['state']}" if incident["resolved_at"] else "acknowledged"
    more = f" Acknowledged {plural(len(others), 'other incident')} of its thread." if thread else ""
    options.report(as_json, f"Incident {incident_id} is {state}.{more}", **incident)


@click.command()
@click.argument("target")
@click.option("--for", "seconds", required=True, metavar="DURATION", callback=options.seconds, help="Such as 6h.")
@click.option("--reason", required=True, callback=options.filled, help="Shown wherever the dataset is.")
@options.site
@options.registry
@options.db
@options.as_json
def pause(
    target: str,
    seconds: float,
    reason: str | None,
    site: str | None,
    registry: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Silence a dataset's alerts for a while."""
    from auditor.history.database import copies

    until, targets = now() + timedelta(seconds=seconds) if seconds else None, Targets(registry)
    with options.database(db).write() as connection:
        try:
            copy = options.copy_of(connection, target, site)
        except copies.NotFound:
            if not (spec := targets.registered.get(target)):
                raise
            copy = copies.locked(connection, copies.ensure(connection, spec, site or settings.site()))
        copies.pause(connection, copy.id, until, reason)
    state = f"paused until {moment(until)}. Audits go on." if until else "on again."
    fields = {"dataset": copy.dataset, "site": copy.site, "paused_until": until, "pause_reason": reason}
    options.report(as_json, f"Alerts for {copy.dataset} are {state}", **fields)


@click.command()
@click.argument("target")
@options.site
@options.registry
@options.db
@options.as_json
def unpause(**given: Any) -> None:
    """End a pause early."""
    click.get_current_context().invoke(pause, seconds=0, reason=None, **given)


@click.command("notify-test")
@options.registry
@options.as_json
def notify_test(registry: str | None, as_json: bool) -> int:
    """Send a test message to every address in the registry."""
    from auditor.app.daemon.dispatcher import addresses_of
    from auditor.app.notify.errors import Undelivered
    from auditor.app.notify.transports import deliver
    from auditor.app.report.alert import trial

    addresses, smtp, results = addresses_of(Targets(registry).datasets.values()), settings.smtp(), []
    if not addresses:
        raise UsageError("the registry has no `notify` addresses.")
    for label, address in addresses.items():
        error = None
        try:
            deliver(address, trial(Envelope(settings.site(), Alerting(), now())), smtp)
        except Undelivered as failure:
            error = str(failure)
        results.append({"recipient": label, "sent": not error, "error": error})
        if not as_json:
            options.say(f"NOT sent to {label}: {error}" if error else f"Sent to {label}")
    if as_json:
        options.print_json(messages=results)
    return int(any(each["error"] for each in results))
