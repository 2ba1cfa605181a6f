"""What a field's name says of its values."""

import re
from functools import lru_cache

_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z0-9])(?=[A-Z])")
_IDENTIFIER = re.compile(
    r"(.* )?(id|uid|uuid|guid|idx|index|key|pk|seq|serial)|[qsdp]id|(doc|user|row|item)id|row (no|num|number)"
    r"|unnamed \d+|index level \d+|(id|uuid) .*"
)
_CLASS = re.compile(r"(.* )?(label|class|cls|category|target|answer) (id|idx|index|key)")
_TIMESTAMP = re.compile(r"(.* )?(timestamp|ts|date|datetime|dt|at|created|updated|modified)( (utc|s|ms|us|ns))?|time")
_CALENDAR = re.compile(r"(.* )?(hour|minute|day|weekday|dow|week|month|quarter|year)|(hour|day|week) of \w+|ds")


def _words(name: str) -> str:
    """Of the innermost name, so that `user/orderId` gives "order id"."""
    return " ".join(filter(None, _BREAK.split(name.rpartition("/")[2]))).lower()


@lru_cache(maxsize=4096)
def is_identifier_or_timestamp(name: str) -> bool:
    words = _words(name)
    return bool((_IDENTIFIER.fullmatch(words) and not _CLASS.fullmatch(words)) or _TIMESTAMP.fullmatch(words))


def is_part_of_a_date(name: str) -> bool:
    words = _words(name)
    return bool(_CALENDAR.fullmatch(words)) and " per " not in words
