"""Patterns for file names: `*` stays within a folder and `**` crosses folders.

Not wcmatch, whose `**` must be a whole part of a path: registries have `data/**.parquet`, as Hugging Face takes it.
"""

import re
from functools import cache

_PIECE = re.compile(r"\*\*/|\*\*|\*|\?|\[!?[^\]]+\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def _translate(piece: str) -> str:
    if piece in _WILDCARDS:
        return _WILDCARDS[piece]
    if len(piece) == 1:
        return re.escape(piece)
    members = re.escape(piece[1:-1].removeprefix("!")).replace(r"\-", "-")
    return f"[{'^' if piece[1] == '!' else ''}{members}]"


@cache
def matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Use `fullmatch`. A pattern also matches its own text, and everything in a folder that it spells out."""
    options = []
    for pattern in patterns:
        pattern = pattern.removeprefix("./").rstrip("/")
        options += ["".join(map(_translate, _PIECE.findall(pattern))), re.escape(pattern) + "(?:/.*)?"]
    return re.compile("|".join(options), re.DOTALL)


@cache
def anywhere(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """As in .gitignore: a pattern without a slash matches in any folder, and a folder stands for all that it holds."""
    options = []
    for pattern in patterns:
        start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
        options.append(f"{start}(?:{matcher((pattern.lstrip('/'),)).pattern})(?:/.*)?")
    return re.compile("|".join(options), re.DOTALL)


def fixed_start(pattern: str) -> str:
    """What every match starts with."""
    return re.split(r"[*?\[]", pattern.removeprefix("./"))[0]
