"""Where an alert goes."""

import hashlib
from collections.abc import Iterable
from urllib.parse import urlsplit


def is_mail(address: str) -> bool:
    return "://" not in address


def has_a_host(url: str) -> bool:
    """True if the URL has a host and a valid port. Hides the parser's errors, which may quote the password."""
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def label_of(address: str) -> str:
    """A name that is safe to store and log: a webhook's URL is its secret."""
    if is_mail(address):
        return address
    scheme = address.partition("://")[0]
    host = urlsplit(address).hostname if scheme in ("http", "https") else ""
    return f"{scheme}://{host}/#{hashlib.sha256(address.encode()).hexdigest()[:12]}"


def distinct(addresses: Iterable[str]) -> tuple[str, ...]:
    """Removes duplicate addresses, ignoring the case of mail domains. Keeps the first spelling."""
    first: dict[str, str] = {}
    for address in addresses:
        user, _, domain = address.rpartition("@")
        first.setdefault(f"{user}@{domain.lower()}" if is_mail(address) else address, address)
    return tuple(first.values())
