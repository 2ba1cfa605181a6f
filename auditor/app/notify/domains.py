"""Converts domain names to ASCII (IDNA)."""

import idna


def in_ascii(domain: str) -> str:
    """Raises ValueError. Not Python's codec, which follows IDNA 2003 and turns straße.de into strasse.de."""
    return domain if domain.isascii() else idna.encode(domain, uts46=True).decode()
