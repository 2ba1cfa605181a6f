"""The lines of a CSV file, and the sample that tells its shape."""

import re
from collections.abc import Iterator

from auditor.model.damage import Damage
from auditor.model.limits import MAX_KEYS
from auditor.model.vocabulary import Code
from auditor.reading import encodings
from auditor.reading.compression import Content
from auditor.reading.csv_shape import SEPARATORS
from auditor.reading.lines import Lines
from auditor.reading.shard import Reading

_QUOTED = re.compile(r'"[^"]*"')
_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 1 << 20


def _fields_at_least(line: str) -> int:
    return max(map(_QUOTED.sub("", line).count, SEPARATORS))


def lines_of(reading: Reading, content: Content, encoding: str | None) -> Iterator[str]:
    encoding = encoding or encodings.of_table(content.peek(_SAMPLE_CHARACTERS))
    for line in Lines(reading, content, "a CSV file", encoding, "set `encoding`"):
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
