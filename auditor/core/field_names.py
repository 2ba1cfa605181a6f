"""What a field's name says of its values."""

import re
from functools import lru_cache

_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z0-9])(?=[A-Z])")
_IDENTIFIER = re.compile(
    r"(.* )?(id|uid|uuid|guid|idx|key|pk|serial)|[qsdp]id|(doc|user|row|item)id|(id|uuid) .*"
    r"|((row|record|sample|example|frame|episode|orig|original|source) )?index|row (no|num|number)"
    r"|unnamed \d+|index level \d+"  # what pandas calls an index
)
_FILE = re.compile(r"(.* )?(file|path|filename|filepath|basename|url)|(file )?name|file names")
_CLASS = re.compile(r"(.* )?(label|class|cls|category|target|answer) (id|idx|index|key)")
_TIMESTAMP = re.compile(r"(.* )?(timestamp|ts|date|datetime|dt|at|created|updated|modified)( (utc|s|ms|us|ns))?|time")
_PROSE = re.compile(
    r"(.* )?(text|content|sentence|question|query|prompt|instruction|input|premise|review|message|utterance|txt)s?\d?"
)
_QUESTION = re.compile(r"(.* )?(question|query|prompt|problem|instruction)s?( (text|body|stem|\d+)|\d)?")
_ANSWER = re.compile(r"\b(answer|solution|response|output|target|choice|option|explanation)s?\b")
_CALENDAR = re.compile(r"(.* )?(hour|minute|day|weekday|dow|week|month|quarter|year)|(hour|day|week) of \w+|ds")
_STATISTIC = re.compile(
    r"(.* )?(count|total|size|length|byte|shape|mean|std|min|max|sum|stat|statistic|version|history|fingerprint)s?"
    r"|(n|nb|num|number|total|last|latest)( .*)?"
)
_MASK = re.compile(r"(?<![a-z])(mask|label|annot|seg|gt(?![a-z])|target|y$)", re.I)


def _words(name: str) -> str:
    """Splits a field's innermost name into words: `user/orderId` gives "order id"."""
    return " ".join(filter(None, _BREAK.split(name.rpartition("/")[2]))).lower()


def _is_identifier(words: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(words) and not _CLASS.fullmatch(words))


@lru_cache(maxsize=4096)
def is_identifier_or_timestamp(name: str) -> bool:
    return _is_identifier(words := _words(name)) or bool(_TIMESTAMP.fullmatch(words))


@lru_cache(maxsize=4096)
def is_prose(name: str) -> bool:
    return bool(_PROSE.fullmatch(_words(name)))


@lru_cache(maxsize=4096)
def is_question(name: str) -> bool:
    return bool(_QUESTION.fullmatch(_words(re.sub(r"(/\d+)+$", "", name))))  # pandas puts a row's number last


@lru_cache(maxsize=4096)
def is_answer(name: str) -> bool:
    """Also of all that lies inside such a field."""
    return bool(_ANSWER.search(_words(name.replace("/", " "))))


def is_part_of_a_date(name: str) -> bool:
    words = _words(name)
    return bool(_CALENDAR.fullmatch(words)) and " per " not in words


@lru_cache(maxsize=4096)
def is_statistic(name: str) -> bool:
    """True for names such as `num_rows` or `updated_at`, which outside of rows describe a whole dataset."""
    return bool(_STATISTIC.fullmatch(words := _words(name)) or _TIMESTAMP.fullmatch(words))


@lru_cache(maxsize=4096)
def names_a_record(name: str) -> bool:
    return _is_identifier(words := _words(name)) or bool(_FILE.fullmatch(words))


def is_mask(name: str) -> bool:
    """Of a field or a file that holds images."""
    return bool(_MASK.search(name))
