"""The web app: its routes, the guard in front of them, and its errors."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from auditor.app.daemon.gatekeeper import Gatekeeper
from auditor.app.web import actions, api, gate, monitoring, signing
from auditor.app.web.access import Access
from auditor.app.web.addresses import as_asked, url
from auditor.app.web.context import Context
from auditor.app.web.pages import dataset, downloads, incidents, overview, review, runs
from auditor.app.web.rendering import error, for_the_web, is_for_programs
from auditor.core.errors import Refused, StoreError, UsageError
from auditor.core.version import VERSION
from auditor.history.database.copies import NotFound
from auditor.history.database.database import Database

MAX_BODY_BYTES = 16 << 10
MAX_URL_BYTES = 8 << 10
_OPEN_TO_ALL = ("/healthz", "/static/")
_WITH_THEIR_OWN_CHECK = ("/signin", "/signout", "/actions/")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _refusal(request: Request, access: Access) -> Response | None:
    path, length = request.scope["path"], request.headers.get("content-length", "0")
    if not access.knows_host(request):
        return JSONResponse({"error": "unknown Host. Behind a proxy, set AUDITOR_PUBLIC_URL."}, 400)
    if len(path) + len(request.scope["query_string"]) > MAX_URL_BYTES:
        return JSONResponse({"error": f"the URL is longer than {MAX_URL_BYTES} bytes."}, 414)
    if "transfer-encoding" in request.headers or len(length) > 9 or int(length) > MAX_BODY_BYTES:
        return error(request, 413, f"a request needs a Content-Length of at most {MAX_BODY_BYTES} bytes.")
    if request.method not in ("GET", "HEAD") and access.is_cross_site(request):
        return error(request, 403, "requests from other sites are refused.")
    return None if path.startswith(_OPEN_TO_ALL) else _refusal_of_strangers(request, access)


def _refusal_of_strangers(request: Request, access: Access) -> Response | None:
    try:
        request.state.session = signing.live_session(request)
    except StoreError:  # no detail, since the session may have been signed out
        return error(request, 503, "the database cannot be read.")
    may_read = (access.open_reads and access.on_loopback) or access.bearer(request) or request.state.session
    if may_read or request.scope["path"].startswith(_WITH_THEIR_OWN_CHECK):
        return None
    if is_for_programs(request):
        return error(
            request,
            401,
            "send `Authorization: Bearer` with AUDITOR_READ_TOKEN, or the token that the daemon's log names.",
        )
    return RedirectResponse(url("/signin", back=as_asked(request)), 303)


def _explain(request: Request, problem: Any) -> Response:
    if isinstance(problem, RequestValidationError):
        return error(request, 422, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in problem.errors()))
    if isinstance(problem, HTTPException) and problem.status_code == 303:
        return Response(None, 303, problem.headers)
    if isinstance(problem, HTTPException):
        return error(request, problem.status_code, problem.detail)
    if isinstance(problem, StoreError):
        return error(request, 503, str(problem))
    if isinstance(problem, Refused):
        return error(request, 409, for_the_web(problem))
    if isinstance(problem, UsageError):
        code = 404 if isinstance(problem, NotFound) else 400
        return error(request, code, for_the_web(problem))
    return error(request, 500, "something went wrong. The daemon's log has the details.")


def create_app(
    database: Database, access: Access, trouble: Callable[[], str | None], gatekeeper: Gatekeeper | None = None
) -> FastAPI:
    # The usual documentation pages would load scripts from a CDN.
    app = FastAPI(title="dataset-auditor", version=VERSION, docs_url=None, redoc_url=None)
    app.state.context = Context(database, access, trouble, gatekeeper)
    for module in (api, gate, monitoring, signing, actions, overview, dataset, review, runs, incidents, downloads):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(packages=[("auditor.app.web", "static")]))
    for kind in (RequestValidationError, HTTPException, StoreError, Refused, UsageError, Exception):
        app.add_exception_handler(kind, _explain)

    @app.middleware("http")
    async def guard(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await run_in_threadpool(_refusal, request, access) or await call_next(request)
        response.headers.update(_HEADERS)
        return response

    return app
