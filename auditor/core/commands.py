"""Commands for people to paste. Each runs as printed."""

import re
import shlex
from collections.abc import Sequence

_WORD = r"""(?:[^\s`'"]|'[^']*'|"'")+"""  # as shlex writes one
COMMAND = re.compile(rf"(?<=`)(?:AUDITOR_SITE={_WORD} )?auditor(?: {_WORD})+(?=`)")
"""Matches an `auditor` command between backticks in a message."""
RESTORING = re.compile(rf"(?<=run `)(?:cp|rsync|mkdir)(?: {_WORD})+(?=`)")
"""Matches a command that restores a file."""


def command(verb: str, names: Sequence[str], options: Sequence[str] = (), site: str = "local") -> str:
    words = [*options, "--", *names] if any(name.startswith("-") for name in names) else [*names, *options]
    setting = f"AUDITOR_SITE={shlex.quote(site)} " if site != "local" else ""
    return setting + shlex.join(["auditor", verb, *words])


def with_options(line: str, options: Sequence[str]) -> str:
    """Adds options to a command line, before the `--` if it has one."""
    words = shlex.split(line)
    names = f" {shlex.join(words[words.index('--') :])}" if "--" in words else ""
    return f"{line.removesuffix(names)} {shlex.join(options)}{names}" if options else line
