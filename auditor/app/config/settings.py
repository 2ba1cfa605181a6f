"""Settings from the environment, each read when it is first needed."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from auditor.core import user_input
from auditor.core.address import has_a_host
from auditor.core.errors import UsageError
from auditor.core.private import state_folder
from auditor.core.text import printable

T = TypeVar("T")
_SMTP_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


@dataclass(frozen=True)
class Smtp:
    scheme: str
    host: str
    port: int
    sender: str
    user: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)


def text(name: str) -> str | None:
    """AUDITOR_<name>, or the content of the file that AUDITOR_<name>_FILE names."""
    variable = f"AUDITOR_{name}"
    value, file = os.environ.get(variable), os.environ.get(f"{variable}_FILE")
    if value and file:
        raise UsageError(f"{variable} and {variable}_FILE are both set. Keep one.")
    try:
        value = Path(file).read_text(encoding="utf-8-sig") if file else value
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"{variable}_FILE: cannot read {file}: {getattr(error, 'strerror', 'not UTF-8')}") from None
    return (value or "").strip() or None


def _parsed(name: str, parse: Callable[[str], T]) -> T | None:
    value = text(name)
    try:
        return None if value is None else parse(value)
    except ValueError as error:
        raise UsageError(f"AUDITOR_{name}: {error}") from None


def database(given: str | os.PathLike[str] | None = None) -> str:
    return os.fspath(given or text("DB") or state_folder() / "auditor.db")


def open_reads() -> bool:
    if (chosen := (text("OPEN_READS") or "false").lower()) not in ("true", "false", "1", "0", "yes", "no"):
        raise UsageError(f"AUDITOR_OPEN_READS: `{chosen}` is neither `true` nor `false`.")
    return chosen in ("true", "1", "yes")


def named_site() -> str | None:
    return _parsed("SITE", printable)


def site() -> str:
    return named_site() or "local"


def workers() -> int | None:
    return _parsed("WORKERS", user_input.count) or None


def retention() -> float | None:
    return _parsed("RETENTION", user_input.seconds)


def alert_grace() -> float:
    return _parsed("ALERT_GRACE", user_input.seconds) or 300.0


def json_logs() -> bool:
    if (chosen := (text("LOG_FORMAT") or "text").lower()) not in ("text", "json"):
        raise UsageError(f"AUDITOR_LOG_FORMAT: `{chosen}` is neither `text` nor `json`.")
    return chosen == "json"


def _web_address(value: str) -> str:
    if not (has_a_host(value) and urlsplit(value).scheme in ("http", "https")):
        raise ValueError("must start with http:// or https:// and a host.")
    return value


def public_url() -> str | None:
    return _parsed("PUBLIC_URL", lambda value: _web_address(value).rstrip("/"))


def heartbeat_url() -> str | None:
    return _parsed("HEARTBEAT_URL", _web_address)


def _smtp(value: str) -> Smtp:
    import socket

    scheme, _, rest = value.partition("://")
    login, _, place = rest.rpartition("@")  # by hand, so that a password may hold any character
    if scheme.lower() not in _SMTP_PORTS or not has_a_host(f"//{place}"):
        raise ValueError("must be smtp://, smtp+starttls:// or smtps:// with [user:password@]host[:port].")
    url = urlsplit(f"{scheme}://{place}")
    user, _, password = (unquote(each, errors="surrogateescape") for each in login.partition(":"))
    sender = printable(text("MAIL_FROM") or f"dataset-auditor@{socket.gethostname()}")
    return Smtp(url.scheme, str(url.hostname), url.port or _SMTP_PORTS[url.scheme], sender, user or None, password)


def smtp() -> Smtp | None:
    return _parsed("SMTP_URL", _smtp)
