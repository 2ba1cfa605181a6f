"""Who may read and who may write."""

import hashlib
import hmac
import ipaddress
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

COOKIE = "auditor_session"
SESSION_SECONDS = 12 * 3600


def _same(given: str, wanted: str) -> bool:
    """Digests are compared, so that not even the length shows in the time taken."""
    return hmac.compare_digest(*(hashlib.sha256(each.encode("utf-8", "replace")).digest() for each in (given, wanted)))


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    on_loopback: bool = True
    public_url: str | None = None

    def _signed(self, text: str) -> str:
        return hmac.new(str(self.token).encode(), text.encode("utf-8", "replace"), "sha256").hexdigest()

    def is_token(self, given: str) -> bool:
        return self.token is not None and _same(given, self.token)

    def has_bearer(self, request: HTTPConnection) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.is_token(given.strip())

    def new_session(self) -> str:
        """The cookie holds a signed expiry, never the token."""
        expiry = str(int(time.time()) + SESSION_SECONDS)
        return f"{expiry}.{self._signed(f'session {expiry}')}"

    def signed_in(self, request: HTTPConnection) -> bool:
        expiry, _, signature = request.cookies.get(COOKIE, "").partition(".")
        return (
            self.token is not None and _same(signature, self._signed(f"session {expiry}")) and int(expiry) > time.time()
        )

    def form_key(self, request: HTTPConnection) -> str:
        return self._signed(f"form {request.cookies.get(COOKIE)}")

    def accepts_form(self, request: HTTPConnection, key: str) -> bool:
        return self.signed_in(request) and _same(key, self.form_key(request))

    def may_read(self, request: HTTPConnection) -> bool:
        return self.on_loopback or self.has_bearer(request) or self.signed_in(request)

    def knows_host(self, request: HTTPConnection) -> bool:
        """On loopback reads need no token, so a page must not reach us by pointing its own name at 127.0.0.1."""
        if not self.on_loopback:
            return True
        try:
            host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
            return (
                host in ("localhost", urlsplit(self.public_url or "").hostname)
                or ipaddress.ip_address(host).is_loopback
            )
        except ValueError:
            return False

    def is_cross_site(self, request: HTTPConnection) -> bool:
        if site := request.headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        origin = request.headers.get("origin")
        ours = (request.headers.get("host"), urlsplit(self.public_url or "").netloc or None)
        return origin is not None and origin.partition("://")[2] not in ours
