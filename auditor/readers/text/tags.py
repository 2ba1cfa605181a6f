"""Tells CoNLL by its lines."""

import re
from itertools import pairwise

_TAGGED = re.compile(r"\S+([ \t]+\S+)*[ \t]+(O|[BIESLUM](-\S+)?)\s*|(?=.*\t_)[\d.-]+(\t[^\t]*){9}")
_LINES_LOOKED_AT = 200


def has_tags(start: str) -> bool:
    """Whether the text has blocks of lines that end with a tag, or that have the ten columns of CoNLL-U."""
    lines = start.splitlines()[:_LINES_LOOKED_AT]
    tokens = [each for each in lines if each.strip() and not each.startswith("# ")]
    ends_of_blocks = sum(bool(line.strip()) and not after.strip() for line, after in pairwise(lines[:-1]))
    has_blocks = 0 < ends_of_blocks < 0.75 * len(tokens)
    return has_blocks and sum(bool(_TAGGED.fullmatch(each)) for each in tokens) > 0.9 * len(tokens) > 0
