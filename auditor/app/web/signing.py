"""Signing in and out, and the check in front of every form."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from auditor.app.web.access import SESSION_SECONDS, Session, session_of
from auditor.app.web.addresses import local, url
from auditor.app.web.context import Shared, context_of
from auditor.app.web.rendering import page
from auditor.history.database import sessions

router = APIRouter(include_in_schema=False)
Field = Annotated[str, Form()]


def live_session(request: Request) -> Session | None:
    context = context_of(request)
    if not (session := context.access.claimed_session(request)):
        return None
    with context.database.read() as connection:
        return None if sessions.has_ended(connection, session.id) else session


def _check_key(session: Session, key: str) -> None:
    if not session.has_made(key):
        raise HTTPException(403, "the page is from before you last signed in, so nothing was done. Try again.")


def _way_back(request: Request, key: Field = "", back: Field = "/") -> str:
    request.state.back = local(back)  # for the error page's link
    if not (session := session_of(request)):
        raise HTTPException(303, headers={"Location": url("/signin", back=local(back), ended="yes")})
    if not session.may_write:
        raise HTTPException(403, "the read token cannot write, so nothing was done.")
    _check_key(session, key)
    return local(back)


Back = Annotated[str, Depends(_way_back)]
"""The page that a form is on. As a dependency, it admits only a signed-in visitor's own form."""


@router.get("/signin")
def sign_in_page(request: Request, context: Shared, back: str = "/", ended: str = "") -> Response:
    if (session := session_of(request)) and (session.may_write or not context.access.token):
        return RedirectResponse(local(back), 303)
    return page(request, "signin.html", live=False, back=local(back), refused=False, ended=bool(ended))


@router.post("/signin")
def sign_in(request: Request, context: Shared, token: Field = "", back: Field = "/") -> Response:
    access = context.access
    if not (own := access.own_token(token)):
        return page(request, "signin.html", 403, live=False, back=local(back), refused=True, ended=False)
    response = RedirectResponse(local(back), 303)
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
    name, value = access.cookie_name(request), access.new_cookie(request, own)
    # A strict cookie would not come along with a link in webmail. No GET changes anything.
    response.set_cookie(name, value, SESSION_SECONDS, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/signout")
def sign_out(request: Request, context: Shared, key: Field = "") -> Response:
    if session := session_of(request):
        _check_key(session, key)
        with context.database.write() as connection:
            sessions.end(connection, session.id, session.expires_at)
    response = RedirectResponse("/", 303)
    response.delete_cookie(context.access.cookie_name(request))
    return response
