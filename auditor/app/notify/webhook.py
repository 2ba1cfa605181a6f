"""JSON over HTTP. Errors never quote the URL, which is a secret."""

import base64
import json
import re
import string
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import HTTPError
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from auditor.app.notify.domains import in_ascii
from auditor.core.errors import Undelivered
from auditor.core.text import raw
from auditor.core.version import VERSION

_TIMEOUT = 15
_ERROR_IN_A_200 = re.compile(rb"Teams endpoint returned HTTP error (\d{3})")  # how Teams connectors report throttling


class _NoRedirects(HTTPRedirectHandler):
    """Refuses redirects: following one would turn the POST into a GET, and lose the message with a 200."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _on_the_wire(parts: SplitResult) -> str:
    """The URL in ASCII, without the login."""
    host, colon, port = parts.netloc.rpartition("@")[2].partition(":")
    return quote(raw(parts._replace(netloc=f"{in_ascii(host)}{colon}{port}").geturl()), safe=string.punctuation)


def _start_of(answer: HTTPResponse) -> bytes:
    with suppress(OSError, HTTPException):  # the message was accepted, and must not be sent again
        return answer.read(2048)
    return b""


def _refusal(parts: SplitResult, code: int) -> Undelivered:
    return Undelivered(f"{parts.hostname} answered {code}", permanent=code < 500 and code not in (408, 429))


def request(url: str, payload: Mapping[str, Any] | None = None) -> None:
    """A POST with a payload, and a GET without."""
    parts, headers = urlsplit(url), {"User-Agent": f"dataset-auditor/{VERSION}", "Content-Type": "application/json"}
    if parts.username:
        login = unquote_to_bytes(raw(f"{parts.username}:{parts.password or ''}"))
        headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
    body = None if payload is None else json.dumps(payload).encode()
    opener = build_opener(_NoRedirects) if body else build_opener()
    try:
        with opener.open(Request(_on_the_wire(parts), body, headers), timeout=_TIMEOUT) as answer:
            if inner := _ERROR_IN_A_200.search(_start_of(answer)):
                raise _refusal(parts, int(inner[1]))
    except HTTPError as error:
        error.close()
        raise _refusal(parts, error.code) from None
    except OSError as error:
        raise Undelivered(f"{parts.hostname} cannot be reached: {getattr(error, 'reason', error)}") from None
    except (HTTPException, ValueError) as error:
        raise Undelivered(f"the request to {parts.hostname} failed with {type(error).__name__}") from None
