"""Templates, with every value escaped."""

import re
from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from auditor.model import text
from auditor.model.version import VERSION
from auditor.report import summary
from auditor.report.as_json import SCHEMA, plain
from auditor.web.context import context_of

_FOR_PROGRAMS = ("/api/", "/metrics", "/healthz", "/openapi.json")


def _relative(moment: datetime) -> str:
    seconds = (text.now() - moment).total_seconds()
    span = text.duration(max(1, round(abs(seconds))))
    return f"{span} ago" if seconds >= 0 else f"in {span}"


def _shown(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return "\n".join(map(text.printable, value.split("\n")))
    return value


def _prose(message: str) -> Markup:
    """Shows what stands in backticks as code."""
    parts = re.split(r"`([^`\n]+)`", _shown(message))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


def dataset_url(name: str, site: str | None = None) -> str:
    return f"/datasets/{quote(name, safe='')}" + (f"?{urlencode({'site': site})}" if site else "")


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("auditor.web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "relative": _relative,
        "prose": _prose,
        "moment": text.moment,
        "bytes": text.byte_size,
        "duration": text.duration,
        "shape": text.shape_text,
        "plural": text.plural,
        "coverage": summary.coverage_text,
        "profile": summary.profile_text,
        "number": lambda count: "\u2013" if count is None else f"{count:,}",
    }
    environment.globals |= {"dataset_url": dataset_url, "recheck": summary.recheck_command, "version": VERSION}
    return environment


def page(request: Request, name: str, code: int = 200, **values: Any) -> HTMLResponse:
    access = context_of(request).access
    signed_in = access.signed_in(request)
    here = quote(request.url.path) + (f"?{request.url.query}" if request.url.query else "")
    session = {
        "signed_in": signed_in,
        "writable": bool(access.token),
        "key": access.form_key(request) if signed_in else "",
    }
    return HTMLResponse(
        _templates().get_template(name).render(values, session=session, here=here if request.method == "GET" else "/"),
        code,
    )


def as_json(code: int = 200, /, **fields: Any) -> JSONResponse:
    return JSONResponse(plain({"schema": SCHEMA, **fields}), code)


def is_for_programs(request: Request) -> bool:
    return str(request.scope["path"]).startswith(_FOR_PROGRAMS)


def error(request: Request, code: int, message: str) -> Response:
    response = (
        as_json(code, error=message)
        if is_for_programs(request)
        else page(request, "error.html", code, status=code, message=message)
    )
    if code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
