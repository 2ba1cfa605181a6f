"""Alert messages that let someone act at 3 a.m."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from auditor.model.alert import Case, Event, IncidentKind, Message
from auditor.model.text import brief, moment, printable, some
from auditor.model.vocabulary import Severity
from auditor.report.as_json import SCHEMA, plain
from auditor.report.summary import located, recheck_command

_MOST_FINDINGS = 25
_MOST_CHAT_CHARACTERS = 3500
_STATES = {
    IncidentKind.FAILURE: "failed its audit",
    IncidentKind.BLOCKED: "could not be audited",
    IncidentKind.OVERDUE: "overdue for an audit",
    IncidentKind.REGISTRY: "is broken; the last good one stays in use",
}
_LEADS = {Event.OPENED: "", Event.CHANGED: "New findings: ", Event.REMINDER: "Still open: "}


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("auditor.report"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        finalize=lambda value: printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _described(case: Case, kind: IncidentKind, event: Event, public_url: str | None, most: int) -> dict[str, Any]:
    severity = Severity.ERROR if kind is IncidentKind.FAILURE else Severity.BLOCKED
    run = case.run
    findings = (
        tuple(each for each in run.findings if each.severity is severity)
        if run and event is not Event.RECOVERED
        else ()
    )
    lines = [line for each in findings[:most] for line in located(each).split("\n")[:12]]
    if not lines:
        lines = case.summary.split("\n")[:most]
    if run:
        command = recheck_command(run, findings)
    elif case.dataset is None:
        command = "auditor registry check"
    else:
        command = "auditor doctor"
    return {
        "incident": case.incident_id,
        "dataset": case.dataset or "The registry",
        "path": case.path,
        "lines": lines,
        "more": max(0, len(findings) - most),
        "run": run and run.id,
        "opened": moment(case.opened_at),
        "last_good": moment(case.last_good) if case.dataset else None,
        "command": command,
        "link": public_url and (f"{public_url}/runs/{run.id}" if run else f"{public_url}/incidents"),
    }


def compose(
    kind: IncidentKind,
    event: Event,
    site: str,
    cases: Sequence[Case],
    public_url: str | None,
    message_id: str,
    reply_to: str | None,
    now: datetime,
) -> Message:
    who = (
        cases[0].dataset or "The registry"
        if len(cases) == 1
        else f"{len(cases)} datasets ({some((each.dataset for each in cases), 2)})"
    )
    title = (
        f"{who} at {site} recovered" if event is Event.RECOVERED else f"{_LEADS[event]}{who} at {site} {_STATES[kind]}"
    )
    detail = f": {cases[0].summary}" if kind is IncidentKind.FAILURE and event is not Event.RECOVERED else ""
    most = _MOST_FINDINGS if len(cases) == 1 else 1
    described = [_described(case, kind, event, public_url, most) for case in cases]
    values = {"title": title, "site": site, "cases": described, "recovered": event is Event.RECOVERED}
    text, html = (_templates().get_template(name).render(values) for name in ("alert.txt", "alert.html"))
    incidents = [
        {"id": each.incident_id, "dataset": each.dataset, "path": each.path, "summary": each.summary} for each in cases
    ]
    payload = {"id": message_id, "event": event, "kind": kind, "site": site, "incidents": incidents}
    subject = brief(printable(f"[auditor] {title}{detail}"), 200)
    return Message(
        message_id, reply_to, subject, text, html, plain({"schema": SCHEMA, **_for_chat(text), **payload}), now
    )


def _for_chat(text: str) -> dict[str, Any]:
    """Slack reads <!channel> and <url|label> as markup, and these three escapes are how it takes them as text."""
    short = text if len(text) <= _MOST_CHAT_CHARACTERS else text[:_MOST_CHAT_CHARACTERS] + "..."
    return {"text": short.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"), "mrkdwn": False}


def trial(site: str, message_id: str, now: datetime) -> Message:
    text = f"This is a test from dataset-auditor at {printable(site)}. Alerts will reach you here."
    html = _templates().from_string("<p>{{ text }}</p>").render(text=text)
    payload = {"schema": SCHEMA, **_for_chat(text), "id": message_id, "event": "test", "site": site}
    return Message(message_id, None, printable(f"[auditor] Test from {site}"), text, html, payload, now)
