"""Lines of text, in the encodings that people save them in."""

import codecs
import io
import re
from collections.abc import Iterator

from auditor.formats.compression import Content
from auditor.formats.reading import RESTORE, Damage, Reading, too_large
from auditor.formats.signatures import HEAD_BYTES, not_a, other_type
from auditor.model.limits import MAX_LINE_BYTES
from auditor.model.text import raw
from auditor.model.vocabulary import Code

_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(head: bytes) -> str:
    if re.match(rb"([^\0]\0){3}", head):
        return "utf-16-le"
    if re.match(rb"(\0[^\0]){3}", head):
        return "utf-16-be"
    return next((name for mark, name in _MARKS if head.startswith(mark)), "utf-8-sig")


class Lines:
    """Iterates over lines with their endings. `number` and `last` describe the one that was handed out last."""

    def __init__(self, reading: Reading, content: Content, expected: str) -> None:
        head = content.peek(HEAD_BYTES)
        if head and (not any(head) or other_type(head, text_too=False)):
            raise Damage(*not_a(expected, head), offset=0)
        self._reading, self._content = reading, content
        self.encoding = encoding_of(head)
        self.number, self.last = 0, ""

    def __iter__(self) -> Iterator[str]:
        errors = "surrogateescape" if self.encoding == "utf-8-sig" else "strict"
        text = io.TextIOWrapper(io.BufferedReader(self._content, 1 << 16), self.encoding, errors, newline="")
        utf8_lines = other_lines = first_other = 0
        try:
            while line := text.readline(MAX_LINE_BYTES + 1):
                self.number += 1
                if "\0" in line:
                    self._fault(f"has NUL bytes in line {self.number}, as a zeroed block leaves them.")
                    self._reading.complete = False
                if len(line) > MAX_LINE_BYTES:
                    raise too_large("a line", MAX_LINE_BYTES, record=self._reading.records)
                if not line.isascii():
                    if _NOT_UTF8.search(line):
                        other_lines, first_other = other_lines + 1, first_other or self.number
                        line = raw(line).decode("cp1252", "replace")
                    else:
                        utf8_lines += 1
                self.last = line
                yield line
        except UnicodeDecodeError as error:
            self._content.check_end()
            what = f"is not valid {self.encoding} after line {self.number}: {error.reason}. {RESTORE}"
            raise Damage(Code.FILE_CORRUPT, what, record=self._reading.records) from None
        if 0 < other_lines < utf8_lines:  # otherwise the whole file is in an older encoding
            self._fault(f"is UTF-8, except in line {first_other}.")

    @property
    def ended_mid_line(self) -> bool:
        return not self.last.endswith(("\n", "\r"))

    def _fault(self, what: str) -> None:
        self._reading.fault(Code.FILE_CORRUPT, self._content.name, f"{what} {RESTORE}", self._reading.records)
