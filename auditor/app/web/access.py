"""Who may read and who may write."""

import hashlib
import hmac
import ipaddress
import secrets
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

SESSION_SECONDS = 12 * 3600


def _same(given: str, wanted: str) -> bool:
    """Compares digests in constant time, so that not even the length leaks."""
    return hmac.compare_digest(*(hashlib.sha256(each.encode("utf-8", "replace")).digest() for each in (given, wanted)))


def _signed(token: str, text: str) -> str:
    return hmac.new(token.encode(), text.encode("utf-8", "replace"), "sha256").hexdigest()


@dataclass(frozen=True)
class Session:
    id: str
    expires_at: datetime
    form_key: str
    may_write: bool

    def has_made(self, form_key: str) -> bool:
        return _same(form_key, self.form_key)


def session_of(request: HTTPConnection) -> Session | None:
    """The session that the `guard` middleware found for this request."""
    return getattr(request.state, "session", None)


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    read_token: str | None = field(default=None, repr=False)
    on_loopback: bool = True
    open_reads: bool = False  # on loopback
    public_url: str | None = None

    @property
    def tokens(self) -> list[str]:
        return [each for each in (self.token, self.read_token) if each]

    def own_token(self, given: str) -> str | None:
        return next((each for each in self.tokens if _same(given.strip(), each)), None)

    def bearer(self, request: HTTPConnection) -> str | None:
        """The request's bearer token, if it is one of ours."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        return self.own_token(given) if scheme.lower() == "bearer" else None

    def cookie_name(self, request: HTTPConnection) -> str:
        """Browsers share cookies between the ports of a host, so each dashboard needs its own name."""
        address = f"{request.headers.get('host')} {self.public_url}"
        return f"auditor_session_{_signed(str(self.token or self.read_token), f'cookie {address}')[:12]}"

    def new_cookie(self, request: HTTPConnection, token: str) -> str:
        """A session cookie's value: a signed id and expiry, never the token."""
        claim = f"{secrets.token_hex(16)}.{int(time.time()) + SESSION_SECONDS}"
        return f"{claim}.{_signed(token, f'{self.cookie_name(request)} {claim}')}"

    def claimed_session(self, request: HTTPConnection) -> Session | None:
        """The session of a valid, unexpired cookie. Only the database knows whether it has been signed out."""
        name = self.cookie_name(request)
        claim, _, signature = request.cookies.get(name, "").rpartition(".")
        token = next((each for each in self.tokens if _same(signature, _signed(each, f"{name} {claim}"))), None)
        session_id, _, expiry = claim.partition(".")
        if not (token and int(expiry) > time.time()):
            return None
        expires_at = datetime.fromtimestamp(int(expiry), UTC)
        return Session(session_id, expires_at, _signed(token, f"form {session_id}"), token == self.token)

    def knows_host(self, request: HTTPConnection) -> bool:
        """Whether the Host header is allowed. This stops DNS rebinding, since reads may be open on loopback."""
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
