"""Checks of the installation and its surroundings."""

import importlib.util
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from auditor.app.config import settings
from auditor.app.config.targets import Targets
from auditor.app.notify import mail
from auditor.core.address import is_mail
from auditor.core.clock import SKEW
from auditor.core.errors import StoreError, Undelivered, UsageError
from auditor.core.pace import Pace, Workload
from auditor.core.spec import DatasetSpec
from auditor.core.text import duration, moment, now, plural
from auditor.core.vocabulary import Depth, Severity
from auditor.history.database import copies, daemons, outbox, reads, schedules
from auditor.history.database.database import Connection, Database, clock
from auditor.layouts.installed import FORMATS, SCANNER
from auditor.rules.pacing import shortfalls
from auditor.run.control import Control
from auditor.run.engine.executor import Executor
from auditor.run.jobs import in_parallel
from auditor.run.workers import Workers

_PATH_SECONDS = 10.0


@dataclass(frozen=True)
class Check:
    name: str
    status: str  # ok, warning or error
    detail: str


def _guarded(name: str, checks: Callable[[], Iterator[Check]]) -> Iterator[Check]:
    try:
        yield from checks()
    except (UsageError, StoreError, Undelivered) as error:
        yield from (Check(name, "error", line) for line in str(error).split("\n"))


def examine(targets: Targets, location: str, executor: Executor) -> list[Check]:
    specs: dict[str, DatasetSpec] = {}

    def registry() -> Iterator[Check]:
        if not targets.has_registry:
            yield Check("registry", "warning", f"there is no {targets.location}")
            return
        specs.update(targets.datasets)
        yield Check("registry", "ok", f"{plural(len(specs), 'dataset')} in {targets.location}")

    slow = "python, which is many times slower. Install a C compiler, then dataset-auditor again"
    checks = [Check("scanner", "warning", slow) if SCANNER == "python" else Check("scanner", "ok", SCANNER)]
    installed = importlib.util.find_spec("tensorflow")
    checks.append(
        Check("tensorflow", "ok", "installed") if installed else Check("tensorflow", "error", "not installed")
    )
    checks += _formats()
    checks += _guarded("registry", registry)
    paces: dict[str, Mapping[Depth, Pace]] = {}
    checks += _guarded("database", lambda: _database(location, paces))
    checks += _guarded("mail", lambda: _mail(specs))
    of_entries = in_parallel(
        lambda spec: _entry(spec, paces.get(spec.name, {}), executor), list(specs.values()), 8, Control()
    )
    return checks + [check for each in of_entries for check in each]


def _formats() -> Iterator[Check]:
    problems = (each.problem() for each in FORMATS.candidates())
    return (Check("formats", "warning", each.message) for each in problems if each)


def _database(location: str, paces: dict[str, Mapping[Depth, Pace]]) -> Iterator[Check]:
    """Checks the database, and fills `paces` with how fast each dataset at this site has been read."""
    with Database(location) as database, database.write() as connection:
        paces |= {
            each.dataset: reads.paces(connection, each.id) for each in copies.at_site(connection, settings.site())
        }
        yield Check("database", "ok", database.shown)
        if encoding := database.narrow_encoding():
            yield Check("database", "warning", f"its encoding, {encoding}, cannot hold every file name. Use UTF8")
        yield from _clock(connection)
        for each in daemons.by_site(connection):
            state = "is running" if each["alive"] else f"was last seen {moment(each['seen_at'])}"
            yield Check("daemon", "ok" if each["alive"] else "warning", f"at site {each['site']} {state}")
        waiting = outbox.undelivered(connection)
        for each in waiting[:10]:
            detail = (
                f"undelivered to {each['recipient']} since {moment(each['created_at'])}: "
                f"{each['error'] or 'not tried yet'}"
            )
            yield Check("alerts", "error" if each["error"] else "warning", detail)
        if not waiting:
            yield Check("alerts", "ok", "none are waiting")


def _clock(connection: Connection) -> Iterator[Check]:
    if (gap := abs(clock(connection) - now())) > SKEW:
        yield Check("clock", "error", f"this host and the database disagree by {duration(gap.total_seconds())}")
    if ahead := schedules.ahead_of_the_clock(connection):
        detail = f"{plural(len(ahead), 'dataset')} last ran in the future. Is the clock right?"
        yield Check("clock", "warning", detail)


def _mail(specs: Mapping[str, DatasetSpec]) -> Iterator[Check]:
    if smtp := settings.smtp():
        with mail.session(smtp) as client:
            client.noop()
        yield Check("mail", "ok", f"{smtp.host}:{smtp.port} answers")
    elif any(is_mail(address) for spec in specs.values() for address in spec.notify):
        yield Check("mail", "error", "the registry has mail addresses, but AUDITOR_SMTP_URL is not set")
    else:
        yield Check("mail", "ok", "not in use")


def _entry(spec: DatasetSpec, paces: Mapping[Depth, Pace], executor: Executor) -> list[Check]:
    plan = Workers(replace(spec, timeout=min(spec.timeout, _PATH_SECONDS)), executor).plan()
    if blocked := [each for each in plan.findings if each.severity is Severity.BLOCKED]:
        path = Check("path", "error", f"{spec.name}: {blocked[0].message}")
    else:
        path = Check("path", "ok", f"{spec.name}: {plan.format} at {spec.shown_path}")
    lacks = shortfalls(spec, Workload.of(plan), paces, now())
    return [path, *(Check("schedule", "warning", f"{spec.name}: {each}") for each in lacks)]
