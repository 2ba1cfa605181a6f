"""The lines of a CSV file, and the sample that tells its shape."""

import re
from collections.abc import Iterator

from auditor.core.damage import Damage
from auditor.core.limits import MAX_KEYS
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content
from auditor.readers.reading import Reading
from auditor.readers.text import encodings
from auditor.readers.text.csv.csv_shape import SEPARATORS
from auditor.readers.text.lines import Lines

_QUOTED = re.compile(r'"[^"]*"')
# In every encoding that is guessed, a character ends at a low byte that has an odd offset.
_WHOLE_CHARACTERS = re.compile(rb"(?:..)*.[\0-/]", re.S)
_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 1 << 20
_ENCODING_BYTES = 1 << 18


def _fields_at_least(line: str) -> int:
    return max(map(_QUOTED.sub("", line).count, SEPARATORS))


def upcoming_text(content: Content, size: int) -> bytes:
    """Peeks at up to `size` bytes, cut at a character boundary where possible."""
    ahead = content.peek(size)
    may_be_cut = len(ahead) == size and not ahead.isascii()
    return whole[0] if may_be_cut and (whole := _WHOLE_CHARACTERS.match(ahead)) else ahead


def text_of(reading: Reading, content: Content, encoding: str | None) -> Lines:
    encoding = encoding or encodings.of_table(upcoming_text(content, _ENCODING_BYTES))
    return Lines(reading, content, "a CSV file", encoding, "set `encoding`")


def lines_of(reading: Reading, content: Content, encoding: str | None) -> Iterator[str]:
    return within_limits(reading, text_of(reading, content, encoding))


def within_limits(reading: Reading, lines: Lines) -> Iterator[str]:
    for line in lines:
        if len(line) > MAX_KEYS and _fields_at_least(line) > MAX_KEYS:
            what = f"has a row with more than the limit of {MAX_KEYS} fields, so it was not checked."
            raise Damage(Code.LIMIT_EXCEEDED, what, None, record=reading.records)
        yield line


def first_lines(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line)
        if len(sample) == _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) > 2):
            break
    return sample
