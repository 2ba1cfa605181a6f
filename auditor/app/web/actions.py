"""What the pages' forms do."""

from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from auditor.app.web.addresses import dataset_url
from auditor.app.web.context import MAX_REASON, WEB_USER, Shared, checked_reason, registered
from auditor.app.web.pages.review import review_page
from auditor.app.web.rendering import for_the_web
from auditor.app.web.signing import Back, Field
from auditor.core import user_input
from auditor.core.errors import Refused, UsageError
from auditor.core.text import moment, now
from auditor.core.vocabulary import Depth
from auditor.history.database import copies, incidents
from auditor.history.database.rows import Copy
from auditor.history.watching import queue_deep_run

router = APIRouter(prefix="/actions", include_in_schema=False)
Number = Annotated[int, Form()]
Reason = Annotated[str, Form(max_length=MAX_REASON)]


@router.get("/{_action}")
def opened_from_the_history(_action: str) -> Response:
    return RedirectResponse("/", 303)


@router.post("/audit")
def audit_now(_: Back, context: Shared, dataset: Field, site: Field, depth: Annotated[Depth, Form()]) -> Response:
    return RedirectResponse(f"/runs/{context.request_audit(dataset, site, depth)}", 303)


@router.post("/check")
def check_what_changed(back: Back, context: Shared, dataset: Field, site: Field) -> Response:
    with context.database.write() as connection:
        queue_deep_run(connection, registered(connection, dataset, site).id, None, "check")
    return RedirectResponse(back, 303)


@router.post("/accept")
def accept(
    _: Back,
    request: Request,
    context: Shared,
    dataset: Field,
    site: Field,
    run_id: Number,
    reason: Reason = "",
    include: Field = "",
) -> Response:
    try:
        patterns = [each.strip() for each in include.split(",") if each.strip()]
        copy, done = context.accept(dataset, site, run_id, reason, patterns)
    except Refused as refusal:
        return review_page(request, context, dataset, site, reason=reason, refusal=for_the_web(refusal))
    if not done.queued_run_id:  # warnings of drift would stay until the next deep run
        with context.database.write() as connection:
            queue_deep_run(connection, copy.id, None, "check")
    return RedirectResponse(dataset_url(dataset, site), 303)


def _refuse_another_pause(copy: Copy, seen_until: datetime | None) -> None:
    if copy.paused_until and copy.paused_until > now() and copy.paused_until != seen_until:
        raise Refused(
            f"nothing was done, since someone has meanwhile paused the alerts until {moment(copy.paused_until)}: "
            f"{copy.pause_reason}"
        )


@router.post("/pause")
def pause(back: Back, context: Shared, dataset: Field, site: Field, duration: Field, reason: Reason = "") -> Response:
    try:
        until = now() + timedelta(seconds=user_input.seconds(duration))
    except ValueError as error:
        raise UsageError(str(error)) from None
    with context.database.write() as connection:
        copy = copies.locked(connection, registered(connection, dataset, site).id)
        _refuse_another_pause(copy, None)
        copies.pause(connection, copy.id, until, checked_reason(reason))
    return RedirectResponse(back, 303)


@router.post("/unpause")
def unpause(back: Back, context: Shared, dataset: Field, site: Field, until: Annotated[datetime, Form()]) -> Response:
    with context.database.write() as connection:
        copy = copies.locked(connection, registered(connection, dataset, site).id)
        _refuse_another_pause(copy, until)
        copies.pause(connection, copy.id, None, None)
    return RedirectResponse(back, 303)


@router.post("/ack")
def acknowledge(
    back: Back, context: Shared, incident: Number, news: Number, thread: Annotated[bool, Form()] = False
) -> Response:
    """`news` is how many changes the page has shown."""
    with context.database.write() as connection:
        if sum(each["event"] == "changed" for each in incidents.one(connection, incident)["timeline"]) > news:
            raise Refused("nothing was done, since the incident has changed after the page was loaded.")
        incidents.acknowledge(connection, incident, WEB_USER)
        for other in incidents.announced_with(connection, incident) if thread else ():
            incidents.acknowledge(connection, other, WEB_USER)
    return RedirectResponse(back, 303)
