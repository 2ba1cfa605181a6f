"""Domains as they go over the wire."""

import idna


def in_ascii(domain: str) -> str:
    """Raises ValueError. Python's own codec follows the old standard, which sends straße.de to strasse.de."""
    return domain if domain.isascii() else idna.encode(domain, uts46=True).decode()
