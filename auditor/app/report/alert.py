"""Alert messages that let someone act at 3 a.m."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from auditor.app.report.alert_lines import lines_of, news_first, news_text
from auditor.app.report.as_json import SCHEMA, plain
from auditor.app.report.grouping import grouped
from auditor.app.report.markup import with_code
from auditor.app.report.withholding import WITHHELD, withheld
from auditor.core.alert import Case, Envelope, Event, IncidentKind, Message, NewData, Retirement, shortened
from auditor.core.commands import command, with_options
from auditor.core.finding import unadvised
from auditor.core.run import Run
from auditor.core.summary import located, recheck_command
from auditor.core.text import brief, byte_size, moment, plural, printable, some
from auditor.core.vocabulary import Cause, Severity

_MOST_GROUPS = 25
_MOST_CASES = 10  # in full; the others are only named
_MOST_CHAT_CHARACTERS = 3500
_STATES = {
    IncidentKind.FAILURE: "failed its audit",
    IncidentKind.BLOCKED: "could not be audited",
    IncidentKind.OVERDUE: "overdue for an audit",
    IncidentKind.REGISTRY: "is broken; the last good one stays in use",
}
_LEADS = {Event.CHANGED: "New findings", Event.REMINDER: "Still open"}
_ENDS = {
    IncidentKind.BLOCKED: "can be audited again",
    IncidentKind.OVERDUE: "no longer overdue",
}
_NO_DATABASE = "The database cannot be written, so results are not stored, and the gate may go by older ones."
_UNTIL_THEN = "See whether its disk is full, or its server is down."
_RED, _AMBER, _GREEN = "#b42318", "#855400", "#1a7f37"


class _Content(NamedTuple):
    title: str
    detail: str  # follows the title in the subject
    colour: str
    cases: Sequence[Mapping[str, Any]]
    others: Sequence[str]  # only named
    steps: Sequence[tuple[str, str]] = ()


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("auditor.app.report"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_code"] = with_code
    return environment


def _step(label: str, line: str, envelope: Envelope) -> tuple[str, str]:
    return label, with_options(line, envelope.alerting.options)


def _described(case: Case, kind: IncidentKind, event: Event, envelope: Envelope, most: int) -> dict[str, Any]:
    severity, run = Severity.ERROR if kind is IncidentKind.FAILURE else Severity.BLOCKED, case.run
    is_over, url = event is Event.RECOVERED, envelope.alerting.public_url
    findings = tuple(each for each in run.findings if each.severity is severity) if run and not is_over else ()
    groups = news_first(grouped(findings), case.news)
    lines, steps = lines_of(groups[:most], envelope.alerting.options) or case.summary.split("\n")[:most], []
    if run and run.id and len(groups) > most:
        steps.append(_step(f"{len(groups) - most} more findings", f"auditor show {run.id}", envelope))
    elif run and run.id and groups and any(WITHHELD in line for line in lines):
        steps.append(_step("What was withheld", f"auditor show {run.id}", envelope))
    if case.cause == Cause.CHANGED and case.incident_id and run and run.depth.deep and not is_over:
        steps.append(_step("See what changed", command("diff", [run.dataset], site=run.site), envelope))
    if not is_over:
        check = "auditor doctor" if case.dataset else "auditor registry check"
        if run:
            check = recheck_command(replace(run, depth=case.recheck_depth or run.depth), findings)
        steps.append(_step("Check again", check, envelope))
    if case.incident_id and not is_over:
        steps.append(_step("Stop the reminders", f"auditor ack {case.incident_id}", envelope))
    lead = f"Resolved. It was open since {moment(case.opened_at)}, for:" if is_over else ""
    return {
        "dataset": case.dataset or "The registry",
        "path": case.path,
        "lead": news_text(case.news) if case.news else lead,
        "lines": lines,
        "names": [each.file for each in findings if each.file],
        "note": _note(case, is_over=is_over),
        "steps": steps,
        "link": url and case.incident_id and f"{url}/incidents/{case.incident_id}",
        "headline": _withheld(located(unadvised(groups[0][0])), run) if groups and case.news else case.summary,
    }


def _withheld(text: str, run: Run | None) -> str:
    return withheld(text, (name for each in run.findings for name in (each.file, each.split)) if run else ())


def _but(kind: IncidentKind, summary: str) -> str:
    return f"But it {_STATES[kind]}: {withheld(summary)}"


def _note(case: Case, *, is_over: bool) -> str | None:
    if case.remaining:
        return _but(*case.remaining)
    if is_over:
        return case.resolution
    if not case.incident_id:
        return f"{_NO_DATABASE} {_UNTIL_THEN}"
    return case.dataset and f"Last good: {moment(case.last_good)}"


def _who(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names)} datasets ({some(names, 2)})"


def _lead(event: Event, cause: str | None) -> str:
    words = filter(None, (cause and cause.capitalize(), _LEADS.get(event)))
    return "".join(f"{each}: " for each in words)


def compose(kind: IncidentKind, event: Event, cases: Sequence[Case], envelope: Envelope) -> Message:
    cases = sorted(cases, key=lambda each: not each.remaining)
    cases = [replace(each, summary=_withheld(each.summary, each.run)) if each.dataset else each for each in cases]
    names, is_over = [each.dataset or "The registry" for each in cases], event is Event.RECOVERED
    who = f"{_who(names)} at {envelope.site}"
    title = f"{who} {_outcome(kind, cases)}" if is_over else f"{_lead(event, cases[0].cause)}{who} {_STATES[kind]}"
    most = _MOST_GROUPS if len(cases) == 1 else 1
    described = [_described(case, kind, event, envelope, most) for case in cases[:_MOST_CASES]]
    detail = f": {described[0]['headline']}" if kind is IncidentKind.FAILURE and not is_over else ""
    incidents = [
        {
            "id": each.incident_id,
            "dataset": each.dataset,
            "path": each.path,
            "summary": each.summary,
            "cause": each.cause,
        }
        for each in cases
    ]
    payload = {"event": event, "kind": kind, "incidents": incidents}
    steps = []
    if len(cases) > 1 and not is_over:
        line = f"auditor ack {cases[0].incident_id} --thread"
        steps.append(_step("Stop the reminders for all that were announced together", line, envelope))
    is_mild = cases[0].remaining if is_over else cases[0].cause == Cause.CHANGED
    colour = _AMBER if is_mild else _GREEN if is_over else _RED
    return _message(_Content(title, detail, colour, described, names[_MOST_CASES:], steps), payload, envelope)


def _outcome(kind: IncidentKind, cases: Sequence[Case]) -> str:
    """The title's ending once an incident is resolved. It never says "recovered" of a dataset that is still bad."""
    for remaining in (IncidentKind.FAILURE, IncidentKind.BLOCKED):
        if names := [each.dataset or "" for each in cases if each.remaining and each.remaining[0] is remaining]:
            who = "it" if len(cases) == 1 else _who(names)
            state = _STATES[remaining] if len(names) == 1 else _STATES[remaining].replace("its", "their")
            return f"{_ENDS[kind]}, but {who} {state}"
    return "recovered"


def retirement_notice(retirements: Sequence[Retirement], envelope: Envelope) -> Message:
    names = [each.dataset for each in retirements]
    title = f"{_who(names)} at {envelope.site} retired: no longer in the registry, and no longer audited"
    worst_first = sorted(retirements, key=lambda each: not each.incidents)
    described = [_retired(each, envelope) for each in worst_first[:_MOST_CASES]]
    incidents = [
        {"id": number, "dataset": each.dataset, "path": each.path, "summary": withheld(summary)}
        for each in retirements
        for number, summary, _ in each.incidents
    ]
    payload = {"event": Event.RETIRED, "kind": IncidentKind.REGISTRY, "incidents": incidents, "datasets": names}
    others = [each.dataset for each in worst_first[_MOST_CASES:]]
    return _message(_Content(title, "", _AMBER, described, others), payload, envelope)


def _retired(retirement: Retirement, envelope: Envelope) -> dict[str, Any]:
    name, successor = retirement.dataset, retirement.successor
    steps = [_step("Its history", command("history", [name], site=envelope.site), envelope)]
    note = "If this is not meant, put its entry back. Its baseline is kept."
    if successor:
        note = f"{successor} has this path now, and is audited in its place."
        note += f" {_but(*retirement.remaining)}" if retirement.remaining else ""
        rename = command("rename", [name, successor], site=envelope.site)
        steps.append(_step(f"If it is now called {successor}", rename, envelope))
    return {
        "dataset": name,
        "path": retirement.path,
        "lead": "These incidents were closed, but nothing says that they were mended:" if retirement.incidents else "",
        "lines": [withheld(summary) for _, summary, _ in retirement.incidents],
        "names": [],
        "note": note,
        "steps": steps,
        "link": None,
    }


def new_data_notice(places: Iterable[NewData], envelope: Envelope) -> Message:
    largest = sorted(places, key=lambda each: (-each.bytes, each.path))
    lines = [f"{each.path}: {plural(each.files, 'file')}, {byte_size(each.bytes)}" for each in largest[:_MOST_GROUPS]]
    described = {
        "dataset": "New data",
        "path": None,
        "lead": "Nothing guards these yet:",
        "lines": lines,
        "names": [each.path for each in largest[:_MOST_GROUPS]],
        "note": "This is said once. To leave one out for good, list it under its root's `exclude`.",
        "steps": [_step("Add them to the registry", command("discover", [], ["--update"], envelope.site), envelope)],
        "link": None,
    }
    title = f"New data at {envelope.site}: {plural(len(largest), 'dataset')} that no entry covers"
    payload = {"event": Event.NEW_DATA, "kind": IncidentKind.REGISTRY, "incidents": [], "new_data": largest}
    others = [each.path for each in largest[_MOST_GROUPS:]]
    return _message(_Content(title, "", _AMBER, [described], others), payload, envelope)


def outage(why: str, envelope: Envelope) -> Message:
    case = {"dataset": "The database", "path": None, "lead": _NO_DATABASE, "lines": [why], "names": [], "link": None}
    described = case | {"note": _UNTIL_THEN, "steps": [_step("Check again", "auditor doctor", envelope)]}
    title = f"Audits at {envelope.site} cannot be recorded"
    payload = {"event": Event.OPENED, "kind": IncidentKind.BLOCKED, "incidents": []}
    return _message(_Content(title, "", _RED, [described], ()), payload, envelope)


def _message(content: _Content, payload: Mapping[str, Any], envelope: Envelope) -> Message:
    listing = [_step("All incidents", "auditor incidents", envelope)] if content.others and payload["incidents"] else []
    values = content._asdict() | {"site": envelope.site, "steps": [*content.steps, *listing]}
    text, html = (_templates().get_template(name).render(values) for name in ("alert.txt", "alert.html"))
    whole = plain({"schema": SCHEMA, **_for_chat(text), "id": envelope.message_id, "site": envelope.site, **payload})
    subject = brief(printable(f"[auditor] {content.title}{content.detail}"), 200)
    return Message(envelope.message_id, envelope.reply_to, subject, text, html, whole, envelope.now)


def _for_chat(text: str) -> dict[str, Any]:
    """The text for chat, shortened and escaped: Slack would read <!channel> and <url|label> as markup."""
    short = shortened(text, _MOST_CHAT_CHARACTERS)
    return {"text": short.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"), "mrkdwn": False}


def trial(envelope: Envelope) -> Message:
    site, message_id = envelope.site, envelope.message_id
    text = f"This is a test from dataset-auditor at {printable(site)}. Alerts will reach you here."
    html = _templates().from_string("<p>{{ text }}</p>").render(text=text)
    payload = {"schema": SCHEMA, **_for_chat(text), "id": message_id, "event": "test", "site": site}
    return Message(message_id, None, printable(f"[auditor] Test from {site}"), text, html, payload, envelope.now)
