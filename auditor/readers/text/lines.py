"""Text, by its lines, or only its start."""

import io
import re
from collections import deque
from collections.abc import Iterator

from auditor.core.damage import Damage, too_large
from auditor.core.limits import MAX_LINE_BYTES
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, content_of
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.text import encodings
from auditor.readers.text.pieces import Pieces, QuickParser, Vouched
from auditor.storage.stream import Stream

TEXT_BYTES = 1 << 16
_STEP = 1 << 18
HOLE = bytes(8)  # more than any character has
_FEW_BYTES = 32
_CONTROLS = bytes((*range(0x08), *range(0x0E, 0x1A), *range(0x1C, 0x20)))
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}  # so that rows which differ in one stay apart


class Lines:
    """Iterates over lines with their endings. `number` and `last` describe the one that was handed out last."""

    def __init__(self, reading: Reading, content: Content, expected: str, encoding: str, advice: str) -> None:
        """A byte order mark overrides `encoding`. `advice` is shown for a line that is not in that encoding."""
        head = content.peek(HEAD_BYTES)
        if head and (not any(head) or reading.other_type(head, text_too=False)):
            raise reading.not_a(expected, head, offset=0)
        self._reading, self._content, self._advice = reading, content, advice
        self.encoding = encodings.by_mark(head) or {"utf-16": "utf-16-le"}.get(encoding, encoding)
        self._pieces = Pieces(content, self.encoding, "surrogateescape")
        self._held, self._begun = deque[str](), ""  # whole lines, and the start of the next
        self.number, self.last = 0, ""

    def use(self, parser: QuickParser) -> None:
        """Lets a parser vouch for runs of lines. Call this before the first line is taken."""
        self._pieces = Pieces(self._content, self.encoding, "surrogateescape", parser, self._reading.threads)

    def vouched(self) -> Iterator[Vouched]:
        """Takes the runs of lines that come next and were vouched for. Ask only between two records."""
        for piece in () if self._held or self._begun else self._pieces.vouched():
            self.number += piece.length
            yield piece

    def _has_more(self) -> bool:
        """Reads on until a line is whole, or too long. A carriage return may yet be followed by a line feed."""
        parts, length = [self._begun], len(self._begun)
        while length <= MAX_LINE_BYTES and (text := self._pieces.text()):
            length += len(text)
            lines = list(io.StringIO(text, newline=""))
            if parts[-1].endswith("\r") and lines[0] != "\n":
                lines.insert(0, "")
            self._begun = "" if text.endswith("\n") else lines.pop()
            if lines:
                self._held.extend(["".join((*parts, lines[0])), *lines[1:]])
                return True
            parts.append(self._begun)
        self._begun = ""
        self._held.extend(filter(None, ["".join(parts)]))
        return bool(self._held)

    def __iter__(self) -> Iterator[str]:
        name = self.encoding.removesuffix("-sig").upper()
        try:
            while self._held or self._has_more():
                line = self._held.popleft()
                self.number += 1
                if "\0" in line:
                    self._report_corrupt(f"has NUL bytes in line {self.number}, as a zeroed block or UTF-16 text has.")
                    self._reading.complete = False
                if len(line) > MAX_LINE_BYTES:
                    raise too_large("a line", MAX_LINE_BYTES, record=self._reading.records)
                if not line.isascii() and _STRAY_BYTE.search(line):
                    if self.encoding != encodings.WESTERN:  # Windows takes its five unused bytes as Latin-1 does
                        self._report_corrupt(f"is not {name} in line {self.number}.")
                    line = line.translate(_AS_LATIN_1)
                self.last = line
                yield line
        except UnicodeError as error:
            self._content.check_end()
            what = f"is not {name} after line {self.number}: {getattr(error, 'reason', error)}."
            raise Damage(Code.FILE_CORRUPT, what, record=self._reading.records) from None

    @property
    def ended_mid_line(self) -> bool:
        return not self.last.endswith(("\n", "\r"))

    def _report_corrupt(self, what: str) -> None:
        advice = f"Restore the file, or {self._advice}."
        self._reading.report(Code.FILE_CORRUPT, self._content.name, what, self._reading.records, advice=advice)


def without_holes(content: Content) -> bytes:
    """Checks text of any encoding for zeroed blocks, and returns its last bytes. Raises Damage."""
    last = b""
    while piece := content.take(_STEP):
        last = last[-_STEP:] + piece
        if (at := last.find(HOLE)) >= 0:
            offset = content.tell() - len(last) + at
            raise Damage(Code.FILE_CORRUPT, f"has NUL bytes at byte {offset}, as a zeroed block has.", offset=offset)
    content.check_end()
    return last


def as_text(head: bytes) -> str:
    """Text for telling what a file is. `Lines` decodes more carefully."""
    return head.decode(encodings.by_mark(head) or encodings.UTF8, "replace")


def controls_in(data: bytes | bytearray) -> int:
    """How many control characters it has that text does not."""
    return len(data) - len(data.translate(None, _CONTROLS))


def is_text(head: bytes) -> bool:
    """Whether a file starts as text does, in whatever encoding. One odd byte does not say otherwise."""
    start = as_text(head[:HEAD_BYTES]).encode()
    allowed = len(start) // 100 + (len(start) > _FEW_BYTES)
    return bool(start) and controls_in(start) <= allowed and not start.startswith(b"%PDF")


def text_at_start(stream: Stream, size: int = TEXT_BYTES) -> str:
    return as_text(content_of(stream).take(size))
