"""What the pages' forms do."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from auditor.config import values
from auditor.model.vocabulary import Depth
from auditor.store import incidents
from auditor.web.access import COOKIE, SESSION_SECONDS
from auditor.web.context import WEB_USER, Shared
from auditor.web.rendering import dataset_url, page

router = APIRouter(include_in_schema=False)
Field = Annotated[str, Form()]


def _local(path: str) -> str:
    return path if re.fullmatch(r"/(?![/\\])[!-~]*", path) else "/"


def _signed_form(request: Request, context: Shared, key: Field = "") -> None:
    if not context.access.accepts_form(request, key):
        raise HTTPException(403, "sign in, and then try again.")


_GUARDED = [Depends(_signed_form)]


@router.get("/signin")
def sign_in_page(request: Request, back: str = "/") -> Response:
    return page(request, "signin.html", back=_local(back), refused=False)


@router.post("/signin")
def sign_in(request: Request, context: Shared, token: Field = "", back: Field = "/") -> Response:
    if not context.access.is_token(token.strip()):
        return page(request, "signin.html", 403, back=_local(back), refused=True)
    response = RedirectResponse(_local(back), 303)
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
    response.set_cookie(
        COOKIE, context.access.new_session(), SESSION_SECONDS, httponly=True, samesite="strict", secure=secure
    )
    return response


@router.post("/signout", dependencies=_GUARDED)
def sign_out() -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE)
    return response


@router.post("/actions/audit", dependencies=_GUARDED)
def audit_now(context: Shared, dataset: Field, site: Field, depth: Annotated[Depth, Form()]) -> Response:
    return RedirectResponse(f"/runs/{context.request_audit(dataset, site, depth)}", 303)


@router.post("/actions/pause", dependencies=_GUARDED)
def pause(
    context: Shared, dataset: Field, site: Field, duration: Field, reason: Annotated[str, Form(max_length=500)]
) -> Response:
    try:
        context.pause(dataset, site, values.seconds(duration), reason)
    except ValueError as error:
        raise HTTPException(400, str(error)) from None
    return RedirectResponse(dataset_url(dataset, site), 303)


@router.post("/actions/unpause", dependencies=_GUARDED)
def unpause(context: Shared, dataset: Field, site: Field) -> Response:
    context.pause(dataset, site, None, None)
    return RedirectResponse(dataset_url(dataset, site), 303)


@router.post("/actions/ack", dependencies=_GUARDED)
def acknowledge(context: Shared, incident: Annotated[int, Form()], back: Field = "/incidents") -> Response:
    with context.database.write() as connection:
        incidents.acknowledge(connection, incident, WEB_USER)
    return RedirectResponse(_local(back), 303)
