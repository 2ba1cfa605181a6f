"""The dashboard's own URLs. A dataset's URL always names the site."""

import re
from urllib.parse import quote, urlencode

from fastapi import Request


def url(path: str, **query: object) -> str:
    """Builds a URL, leaving out empty query values."""
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


def dataset_url(name: str, site: str, **query: object) -> str:
    return url(f"/datasets/{quote(name, safe='')}", site=site, **query)


def review_url(name: str, site: str, **query: object) -> str:
    return url(f"/review/{quote(name, safe='')}", site=site, **query)


def as_asked(request: Request) -> str:
    """The path and query as sent. `request.url` would take a decoded # or ? for the end of the path."""
    path, query = (quote(request.scope[part], safe="/%&=+") for part in ("raw_path", "query_string"))
    return f"{path}?{query}" if query else path


def local(address: str) -> str:
    """The address if it is a local path, else "/". This prevents open redirects."""
    return address if re.fullmatch(r"/(?![/\\])[!-~]*", address) else "/"
