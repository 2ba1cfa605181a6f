"""Redacts record values from mail, webhooks and logs, which reach people who may not read the data."""

import re
from collections.abc import Iterable

from auditor.core.commands import COMMAND, RESTORING

WITHHELD = "[withheld]"
# A string as `repr` writes it, perhaps cut short. A quote after a space always opens a string.
_QUOTED = r"""(?<!\w)b?(?P<mark>['"])(?:\\.|.)*?(?:(?<![\s(\[{])(?P=mark)(?!\w)|(?P=mark)(?=, )|$)"""
_NUMBER = r"(?<=` is )-?\d[\d.]*(?:e[-+]\d+)?(?=,)"
_SOURCE_FILE = r'(?<=  File )"[^"\n]*"(?=, line \d)'


def withheld(text: str, names: Iterable[str | None] = ()) -> str:
    """Redacts quoted values and numbers. `names` are file and split names to keep, which may contain quotes."""
    odd = sorted({name for name in names if name and re.search("['\"]", name)}, key=len, reverse=True)
    kept = "|".join((COMMAND.pattern, RESTORING.pattern, _SOURCE_FILE, *map(re.escape, odd)))
    return re.sub(f"(?P<kept>{kept})|{_QUOTED}|{_NUMBER}", lambda found: found["kept"] or WITHHELD, text, flags=re.M)
