"""Mail, webhooks and logs reach people who may not read the data, so they quote no record."""

import re
from collections.abc import Iterable

from auditor.core.commands import COMMAND

WITHHELD = "[withheld]"
# As `repr` writes it. It may have been cut short, and a quote after a space opens one, whatever came before.
_QUOTED = r"""(?<!\w)b?(?P<mark>['"])(?:\\.|.)*?(?:(?<![\s(\[{])(?P=mark)(?!\w)|(?P=mark)(?=, )|$)"""
_NUMBER = r"(?<=` is )-?\d[\d.]*(?:e[-+]\d+)?(?=,)"
_SOURCE_FILE = r'(?<=  File )"[^"\n]*"(?=, line \d)'


def withheld(text: str, names: Iterable[str | None] = ()) -> str:
    """`names` are those of files and splits, which may have quotes of their own."""
    odd = sorted({name for name in names if name and re.search("['\"]", name)}, key=len, reverse=True)
    kept = "|".join((COMMAND.pattern, _SOURCE_FILE, *map(re.escape, odd)))
    return re.sub(f"(?P<kept>{kept})|{_QUOTED}|{_NUMBER}", lambda found: found["kept"] or WITHHELD, text, flags=re.M)
