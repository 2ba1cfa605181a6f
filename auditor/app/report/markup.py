"""A message as HTML."""

import re
from collections.abc import Iterable

from markupsafe import Markup

from auditor.core.text import printable

_CODE = r"(?<![^\s(])`[^`]+`(?=[.,;:)?]*(?:\s|$))"  # as our messages write it: a word of its own


def with_code(line: str, names: Iterable[str | None] = ()) -> Markup:
    """Turns `backticks` into <code>, except those that are part of one of the `names`."""
    own = {printable(each) for each in names if each and "`" in each}
    kept = map(re.escape, sorted(own, key=len, reverse=True))
    pieces = re.split(f"({'|'.join([*kept, _CODE])})", printable(line))
    return Markup().join(
        Markup("<code>{}</code>").format(piece[1:-1]) if index % 2 and piece not in own else piece
        for index, piece in enumerate(pieces)
    )
