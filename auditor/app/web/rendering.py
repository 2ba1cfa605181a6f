"""Templates, with every value escaped."""

from datetime import datetime
from functools import cache
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from auditor.app.report.as_json import SCHEMA, plain
from auditor.app.report.markup import with_code
from auditor.app.web import addresses
from auditor.app.web.access import session_of
from auditor.app.web.context import context_of
from auditor.core import summary, text
from auditor.core.commands import command
from auditor.core.finding import fact_of
from auditor.core.version import VERSION

_FOR_PROGRAMS = ("/api/", "/metrics", "/healthz", "/openapi.json")


def _relative(moment: datetime) -> str:
    seconds = (text.now() - moment).total_seconds()
    span = text.duration(max(1, round(abs(seconds))))
    return f"{span} ago" if seconds >= 0 else f"in {span}"


def _shown(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(text.printable, value.split("\n")))
    return value


def _prose(message: str, *names: str | None) -> Markup:
    return Markup("\n").join(with_code(line, names) for line in message.split("\n"))


def _number(count: int | None) -> str:
    return "\u2013" if count is None else f"{count:,}"


def _plural(count: int, noun: str) -> str:
    return text.plural(count, noun).replace(str(count), _number(count), 1)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("auditor.app.web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "relative": _relative,
        "prose": _prose,
        "sentence": lambda message: message[:1].upper() + message[1:],
        "number": _number,
        "plural": _plural,
        "fact": fact_of,
        "moment": text.moment,
        "bytes": text.byte_size,
        "duration": text.duration,
        "shape": text.shape_text,
        "some": text.some,
        "coverage": summary.coverage_text,
        "good_file": summary.good_file_text,
        "good_copies": summary.good_copies_text,
        "holdouts": summary.holdouts_text,
        "overlap": summary.overlap_text,
        "profile": summary.profile_text,
    }
    environment.globals |= {
        "url": addresses.url,
        "dataset_url": addresses.dataset_url,
        "review_url": addresses.review_url,
        "command": command,
        "version": VERSION,
    }
    return environment


def page(
    request: Request, name: str, code: int = 200, *, here: str | None = None, live: bool = True, **values: Any
) -> HTMLResponse:
    """Renders a page. `here` is the URL that it refreshes from and its forms return to; by default the request's."""
    context, session = context_of(request), session_of(request)
    visit = {
        "here": here or (addresses.as_asked(request) if request.method == "GET" else "/"),
        "live": live,
        "now": text.now(),
        "session": session,
        "key": session.form_key if session and session.may_write else None,
        "writable": bool(context.access.token),
        "has_read_token": bool(context.access.read_token),
        "trouble": context.trouble(),
    }
    return HTMLResponse(_templates().get_template(name).render(values, visit=visit), code)


def as_json(code: int = 200, /, **fields: Any) -> JSONResponse:
    return JSONResponse(plain({"schema": SCHEMA, **fields}), code)


def for_the_web(problem: Exception) -> str:
    """The error's text, with command-line flags replaced by request parameters."""
    return str(problem).replace("with --site", "with ?site=").replace("with --include PATTERN", "under `include`")


def is_for_programs(request: Request) -> bool:
    return str(request.scope["path"]).startswith(_FOR_PROGRAMS)


def error(request: Request, code: int, message: str) -> Response:
    if is_for_programs(request):
        response: Response = as_json(code, error=message)
    else:
        back, may_pass = getattr(request.state, "back", None), request.method == "GET" and code >= 500
        response = page(request, "error.html", code, here=back, live=may_pass, status=code, message=message, back=back)
    if code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
