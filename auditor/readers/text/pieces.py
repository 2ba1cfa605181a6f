"""Text in large pieces, which a quick parser may vouch for. The careful reader gets all others, and explains damage."""

import codecs
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, repeat
from typing import Any, NamedTuple, Protocol

from auditor.core.threads import in_order
from auditor.readers.compression import Content

FIRST_BYTES = 1 << 11  # for the careful reader, which takes titles and the header
_PARTS = 16
_CAREFUL_BYTES = 1 << 16


class Vouched(NamedTuple):
    """A piece in which the careful reader would find these records, and nothing to report."""

    records: int
    length: int  # in the unit that the careful reader's messages count: lines, or characters
    columns: Mapping[str, Any]
    numbers: Mapping[str, Any] = {}


class QuickParser(Protocol):
    piece_bytes: int
    least_bytes: int  # the careful reader is quicker on a smaller piece

    def cut(self, data: bytearray) -> int:
        """Where the last record that starts in the data probably starts, or 0."""

    def vouch(self, piece: bytearray) -> Vouched | None:
        """Parses a piece that starts with a record. It runs in a thread."""


def last_line_of(data: bytearray) -> int:
    """Where the last line that is not blank starts."""
    tail = data[-_CAREFUL_BYTES:]
    return data.rfind(b"\n", 0, len(data) - len(tail) + len(tail.rstrip(b" \t\r\n\x1a,;|"))) + 1


def _cut_up(content: Content, parser: QuickParser) -> Iterator[tuple[bytearray, bool]]:
    """Each piece, and whether it ends where the parser said. So the last record is never vouched for."""
    rest, size = bytearray(), FIRST_BYTES
    while True:
        left = size if content.size is None else max(0, min(size, content.size - content.tell()))
        piece = bytearray(len(rest) + left)
        piece[: len(rest)] = rest
        if not (count := content.readinto(memoryview(piece)[len(rest) :])):
            break
        piece = piece if count == left else piece[: len(rest) + count]
        if not (at := parser.cut(piece)) and len(piece) < parser.piece_bytes:  # the first record is long
            rest, size = piece, len(piece)
            continue
        rest, size = piece[at:] if at else bytearray(), parser.piece_bytes
        del piece[at or len(piece) :]
        yield piece, bool(at)
    yield rest, False


def _parts(piece: bytearray, parser: QuickParser) -> Iterator[bytearray]:
    start, step = 0, len(piece) // _PARTS
    while len(piece) - start > step and (at := parser.cut(piece[start : start + step])):
        yield piece[start : start + at]
        start += at
    yield piece[start:]


def _tried(parser: QuickParser, cut: tuple[bytearray, bool]) -> list[tuple[bytearray, Vouched | None]]:
    """A piece that is doubted is tried again in parts, so that one odd record leaves little to the careful reader."""
    piece, is_whole = cut
    vouched = parser.vouch(piece) if is_whole and len(piece) >= parser.least_bytes else None
    if vouched or not is_whole or len(piece) < _PARTS * parser.least_bytes:
        return [(piece, vouched)]
    return [(part, parser.vouch(part)) for part in _parts(piece, parser)]


class Pieces:
    def __init__(
        self, content: Content, encoding: str, errors: str, parser: QuickParser | None = None, threads: int = 1
    ) -> None:
        self._pieces: Iterator[tuple[bytes | bytearray, Vouched | None]] = (
            chain.from_iterable(in_order(partial(_tried, parser), _cut_up(content, parser), threads))
            if parser
            else zip(iter(partial(content.take, _CAREFUL_BYTES), b""), repeat(None))
        )
        self._decoder, self._doubted = codecs.getincrementaldecoder(encoding)(errors), memoryview(b"")
        self._failure: UnicodeError | None = None

    def text(self) -> str:
        """Some more text, or none at the end. Raises UnicodeError."""
        if self._failure:
            raise self._failure
        while rest := self._doubted or memoryview(next(self._pieces, [b""])[0]):
            self._doubted = rest[_CAREFUL_BYTES:]
            try:
                text = self._decoder.decode(rest[:_CAREFUL_BYTES])
            except UnicodeDecodeError as error:  # the text before it comes first, so that the right record is named
                self._failure = error
                return bytes(error.object[: error.start]).decode(error.encoding).removeprefix("\ufeff") or self.text()
            if text:
                return text
        return self._decoder.decode(b"", final=True)

    def vouched(self) -> Iterator[Vouched]:
        """The pieces that need no careful reading. Ask between two records, with all text so far used up."""
        if self._doubted or self._failure or self._decoder.getstate()[0]:
            return
        for piece, vouched in self._pieces:
            if not vouched:
                self._doubted = memoryview(piece)
                return
            yield vouched
